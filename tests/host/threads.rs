//! Many threads on one device.

use crate::{scale, shift};
use ka::ErrorKind;
use ka::prelude::*;
use std::sync::Barrier;
use std::thread;

const THREADS: usize = 16;

fn on_each_thread(work: impl Fn(u32) -> ka::Result<()> + Sync) -> ka::Result<()> {
    let (start, work) = (&Barrier::new(THREADS), &work);
    thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|id| {
            scope.spawn(move || {
                start.wait();
                work(id as u32)
            })
        });
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn threads_launch_reflect_and_clear_the_cache_at_once() -> ka::Result<()> {
    for device in Device::all() {
        on_each_thread(|id| {
            let mut x = device.zeros::<u32>(100)?;
            for round in 0..4 {
                let mut text = String::new();
                ka::device_code_typed!(to = &mut text, {
                    ka::device_code_llvm!(to = &mut String::new(), device.launch(100, shift(&mut x, id)))?;
                    if id % 4 == round {
                        device.clear_cache();
                    }
                    if id % 2 == 0 {
                        device.launch(100, scale(&mut x, 2))?;
                    }
                });
                let shown = ["shift", "scale"].map(|name| text.matches(&format!("; kernel {name}<u32>")).count());
                assert_eq!(shown, [1, usize::from(id % 2 == 0)], "{text}");
            }
            assert_eq!(x.to_vec()?, [if id % 2 == 0 { 30 * id } else { 4 * id }; 100], "{device}");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn threads_share_one_compile_and_each_hears_only_of_its_own_fault() -> ka::Result<()> {
    for device in Device::all() {
        on_each_thread(|id| {
            let (len, faults) = (id as usize + 1, id % 2 == 1);
            let mut x = device.zeros::<u32>(len)?;
            for _ in 0..20 {
                device.launch(len + usize::from(faults), shift(&mut x, 1))?;
                match device.synchronize() {
                    Ok(()) => assert!(!faults, "{device}"),
                    Err(error) => {
                        assert!(faults && error.kind() == ErrorKind::Fault, "{device}: {error}");
                        assert!(error.to_string().ends_with(&format!("the index is {len}")), "{device}: {error}");
                    }
                }
            }
            Ok(())
        })?;
        assert_eq!(device.stats().compiles, 1);
    }
    Ok(())
}
