//! `ka check`: a few kernels whose results the host knows.

use crate::{Result, verify};
use ka::prelude::*;
use ka::{ErrorKind, Feature};
use std::io::Write;

/// Several groups on any device, and a multiple of no vector's width.
const LEN: usize = 5003;
const GROUP: usize = 64;

struct Check {
    name: &'static str,
    needs: Option<Feature>,
    run: fn(&Device) -> Result,
}

const CHECKS: [Check; 8] = [
    Check { name: "transfers", needs: None, run: transfers },
    Check { name: "streams and pinned memory", needs: None, run: streams },
    Check { name: "integer arithmetic", needs: None, run: integers },
    Check { name: "f32 arithmetic", needs: None, run: floats::<f32> },
    Check { name: "f64 arithmetic", needs: Some(Feature::F64), run: floats::<f64> },
    Check { name: "barriers and shared memory", needs: None, run: barriers },
    Check { name: "atomics", needs: None, run: atomics },
    Check { name: "reporting a fault", needs: None, run: fault },
];

pub fn run(device: &Device, out: &mut dyn Write) -> Result {
    writeln!(out, "{device}")?;
    let mut failures = 0;
    for Check { name, needs, run } in CHECKS {
        write!(out, "  {name:<28}")?;
        out.flush()?;
        if let Some(feature) = needs.filter(|&feature| !device.info().has(feature)) {
            writeln!(out, "skipped: the device lacks {feature:?}")?;
        } else if let Err(error) = run(device) {
            failures += 1;
            writeln!(out, "FAILED: {error}")?;
        } else {
            writeln!(out, "ok")?;
        }
    }
    if failures > 0 {
        return Err(format!("{failures} of {} checks failed on {device}", CHECKS.len()).into());
    }
    Ok(writeln!(out, "The device passed.")?)
}

fn transfers(device: &Device) -> Result {
    let mut expected = verify::sample(LEN);
    let (from, mut to) = (device.upload(&expected)?, device.zeros(LEN)?);
    verify::equal(&to.to_vec()?, &vec![0; LEN])?;
    to.copy_from(&from)?;
    to.slice_mut(3..1000)?.fill(7)?;
    expected[3..1000].fill(7);
    verify::equal(&to.to_vec()?, &expected)
}

fn streams(device: &Device) -> Result {
    let (up, down, expected) = (device.stream()?, device.stream()?, verify::sample(LEN));
    let (mut input, mut output, mut buffer) = (device.pinned(LEN)?, device.pinned(LEN)?, device.zeros(LEN)?);
    input.as_mut_slice()?.copy_from_slice(&expected);
    up.copy(&mut buffer, &input)?;
    down.copy(&mut output, &buffer)?;
    verify::equal(output.as_slice()?, &expected)
}

#[ka::device]
fn mix_integer(x: u32) -> u32 {
    let wide = u64::from(x) * 0x9E37_79B9;
    let mut mixed = (wide >> 32) as u32 ^ (x as i32 / 7) as u32;
    for _ in 0..x % 5 {
        mixed = mixed.rotate_left(x % 32).wrapping_add(mixed.count_ones());
    }
    mixed % (x | 1)
}

#[ka::kernel]
fn mix_integers(x: &mut [u32]) {
    x[global_id()] = mix_integer(x[global_id()]);
}

fn integers(device: &Device) -> Result {
    let inputs = verify::sample(LEN);
    let mut x = device.upload(&inputs)?;
    device.launch(LEN, mix_integers(&mut x))?;
    verify::equal(&x.to_vec()?, &Vec::from_iter(inputs.into_iter().map(mix_integer)))
}

/// Two results: one that IEEE 754 fixes to the bit, and one that it does not.
#[ka::device]
fn mix_float<T: Float>(x: T) -> (T, T) {
    ((x * x + T::ONE).sqrt() / (x + T::ONE), x.exp() + x.sin())
}

#[ka::kernel]
fn mix_floats<T: Float>(exact: &mut [T], rounded: &mut [T], x: &[T]) {
    let i = global_id();
    (exact[i], rounded[i]) = mix_float(x[i]);
}

fn floats<T: Float>(device: &Device) -> Result {
    let inputs = Vec::from_iter((0..LEN).map(|i| T::from_f64(3.0 * i as f64 / LEN as f64)));
    let (mut exact, mut rounded) = (device.zeros(LEN)?, device.zeros(LEN)?);
    device.launch(LEN, mix_floats(&mut exact, &mut rounded, &device.upload(&inputs)?))?;

    let within = |error: T| move |&found: &T, &expected: &T| (found - expected).abs() <= error * expected;
    let errors = match device.info().has(Feature::StrictFloats) {
        true => [T::ZERO, T::from_f64(8.0) * T::EPSILON],
        false => [T::from_f64(1e-3); 2],
    };
    let expected: (Vec<T>, Vec<T>) = inputs.into_iter().map(mix_float).unzip();
    verify::alike(&exact.to_vec()?, &expected.0, within(errors[0]))?;
    verify::alike(&rounded.to_vec()?, &expected.1, within(errors[1]))
}

#[ka::kernel(group = GROUP)]
fn sum_groups(sums: &mut [u32], x: &[u32]) {
    let (parts, own) = (shared::<[u32; GROUP]>(), local_id());
    parts[own] = if global_id() < x.len() { x[global_id()] } else { 0 };
    let mut step = GROUP / 2;
    while step > 0 {
        barrier();
        if own < step {
            parts[own] = parts[own].wrapping_add(parts[own + step]);
        }
        step /= 2;
    }
    if own == 0 {
        sums[group_id()] = parts[0];
    }
}

fn barriers(device: &Device) -> Result {
    let inputs = verify::sample(LEN);
    let expected = Vec::from_iter(inputs.chunks(GROUP).map(|group| group.iter().copied().fold(0, u32::wrapping_add)));
    let mut sums = device.zeros(expected.len())?;
    device.launch(NdRange::groups(sums.len()), sum_groups(&mut sums, &device.upload(&inputs)?))?;
    verify::equal(&sums.to_vec()?, &expected)
}

#[ka::kernel]
fn take_tickets(tickets: &mut [u32], next: &[Atomic<u32>]) {
    tickets[global_id()] = next[0].fetch_add(1);
}

fn atomics(device: &Device) -> Result {
    let mut tickets = device.zeros(LEN)?;
    device.launch(LEN, take_tickets(&mut tickets, &mut device.zeros(1)?))?;
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    verify::equal(&tickets, &Vec::from_iter(0..LEN as u32))
}

fn fault(device: &Device) -> Result {
    device.launch(LEN + 1, mix_integers(&mut device.zeros(LEN)?))?;
    let message = format!("the len is {LEN} but the index is {LEN}");
    match device.synchronize() {
        Err(error) if error.kind() == ErrorKind::Fault && error.to_string().ends_with(&message) => {
            integers(device).map_err(|error| format!("after the fault, {error}").into())
        }
        Err(error) => Err(format!("a bad index gave the wrong error: {error}").into()),
        Ok(()) => Err("a bad index gave no error".into()),
    }
}
