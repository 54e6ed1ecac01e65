//! Events and profiles. Times are only compared with one another, never with a number.

use crate::streams::{assert_fault, elsewhere, mix, spoil};
use ka::prelude::*;
use ka::random::{normal, random};
use ka::{ErrorKind, Profile, Span};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

#[ka::kernel]
fn draw(out: &mut [[f32; 2]]) {
    out[global_id()] = [random(), normal()];
}

#[test]
fn the_device_times_its_own_work() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let device = Device::best()?;
    let (mut out, start) = (device.alloc(8)?, device.record()?);
    let work = || (0..2).try_for_each(|seed| device.launch(8, draw(&mut out).seed(seed)));
    let (done, profile) = device.profile(work)?;
    let end = device.record()?;
    end.synchronize().and(done)?;
    assert!(end.is_done()? && profile.spans()[0].duration() <= end.duration_since(&start)?);
    assert_eq!(Vec::from_iter(profile.spans().iter().map(|span| span.name())), ["draw", "draw"]);
    let mut trace = Vec::new();
    profile.write_trace(&mut trace)?; // Perfetto opens it
    assert!(profile.to_string().contains("draw") && String::from_utf8(trace)?.contains("\"draw\""));
    Ok(())
}

/// Some drivers give times as 32-bit floats.
const ROUNDING: Duration = Duration::from_micros(50);

fn names(profile: &Profile) -> Vec<&str> {
    profile.spans().iter().map(Span::name).collect()
}

#[test]
fn events_tell_the_time_between_them() -> ka::Result<()> {
    let device = Device::best()?;
    let side = device.stream()?;
    let (mut x, y) = (device.zeros::<u32>(1 << 16)?, device.zeros(1 << 16)?);
    let (began, start) = (Instant::now(), device.record()?);
    device.launch(x.len(), mix(&mut x, &y))?;
    side.wait_for(&device.record()?)?;
    let end = side.record()?;
    while !end.is_done()? {
        std::thread::yield_now();
    }
    assert!(start.is_done()?);
    let time = end.duration_since(&start)?;
    assert!(!time.is_zero() && time <= began.elapsed().mul_f64(1.1), "{time:?}");
    assert_eq!([start.duration_since(&end)?, end.duration_since(&end)?], [Duration::ZERO; 2]);

    let foreign = Device::open("interpreter")?.record()?;
    assert_eq!(end.duration_since(&foreign).unwrap_err().kind(), ErrorKind::InvalidInput);
    device.wait_for(&foreign)
}

#[test]
fn a_profile_has_the_work_of_every_stream_and_thread_in_order() -> ka::Result<()> {
    let device = Device::best()?;
    let side = device.stream()?;
    let (mut x, mut y, mut host) = (device.zeros::<u32>(256)?, device.zeros(256)?, device.pinned(256)?);
    let (outcome, profile) = device.profile(|| {
        side.copy(&mut x, &host)?;
        elsewhere(|| device.launch(256, mix(&mut y, &x)))?;
        side.copy(&mut x, &y)?;
        x.fill(1)?;
        side.copy(&mut host, &x)
    })?;
    outcome?;
    let expected = ["copy to the device", "mix", "copy on the device", "fill a buffer", "copy to the host"];
    assert_eq!(names(&profile), expected);
    let spans = profile.spans();
    assert!(spans.windows(2).all(|it| it[0].start() + it[0].duration() <= it[1].start() + ROUNDING), "{spans:?}");
    assert!(spans[0].start().is_zero() && spans[1].stream() == 0 && spans[0].stream() == spans[4].stream());
    assert_eq!(profile.to_string().lines().count(), 2 + expected.len(), "{profile}");

    let mut trace = Vec::new();
    profile.write_trace(&mut trace).unwrap();
    let trace: serde_json::Value = serde_json::from_slice(&trace).unwrap();
    let events = Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X"));
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["name"])), expected);
    assert_eq!(events[0]["args"]["bytes"], 1024);
    let microseconds = events[1]["dur"].as_f64().unwrap();
    assert!(Duration::from_secs_f64(microseconds / 1e6).abs_diff(spans[1].duration()) <= ROUNDING);
    Ok(())
}

#[test]
fn profiles_nest_and_leave_faults_and_panics_alone() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut x, y) = (device.zeros::<u32>(4)?, device.zeros(4)?);
    assert!(catch_unwind(AssertUnwindSafe(|| device.profile(|| panic!("on purpose")))).is_err());
    let (_, empty) = device.profile(|| ())?;
    assert!(empty.spans().is_empty() && empty.to_string().contains(device.name()));

    let (inner, outer) = device.profile(|| {
        (0..300).try_for_each(|_| device.launch(4, mix(&mut x, &y)))?;
        device.profile(|| spoil(&device, &mut x, &y))
    })?;
    let (launched, inner) = inner?;
    assert_eq!((names(&inner), names(&outer)), (vec!["mix"], vec!["mix"; 301]));
    assert!(outer.spans().is_sorted_by_key(Span::start));
    assert_fault(launched.and(device.synchronize()));
    Ok(())
}
