//! A cached launch allocates nothing.

use crate::scale;
use ka::prelude::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Launches `times` times, and gives the number of allocations that this thread made.
fn allocations(times: usize, mut launch: impl FnMut() -> ka::Result<()>) -> ka::Result<u64> {
    let before = ALLOCATIONS.get();
    (0..times).try_for_each(|_| launch())?;
    Ok(ALLOCATIONS.get() - before)
}

#[ka::kernel]
fn one_argument(x: &mut [u32]) {
    x[global_id()] += 1;
}

#[ka::kernel]
#[rustfmt::skip]
#[allow(clippy::too_many_arguments)]
fn forty_arguments(
    sum: &mut [u32], a0: &[u32], a1: &[u32], a2: &[u32], a3: &[u32], a4: &[u32], a5: &[u32], a6: &[u32], a7: &[u32],
    a8: &[u32], a9: &[u32], b0: &[u32], b1: &[u32], b2: &[u32], b3: &[u32], b4: &[u32], b5: &[u32], b6: &[u32],
    b7: &[u32], b8: &[u32], b9: &[u32], c0: u32, c1: u32, c2: u32, c3: u32, c4: u32, c5: u32, c6: u32, c7: u32,
    c8: u32, c9: u32, d0: u32, d1: u32, d2: u32, d3: u32, d4: u32, d5: u32, d6: u32, d7: u32, d8: u32,
) {
    sum[0] += a0[0] + a1[0] + a2[0] + a3[0] + a4[0] + a5[0] + a6[0] + a7[0] + a8[0] + a9[0];
    sum[0] += b0[0] + b1[0] + b2[0] + b3[0] + b4[0] + b5[0] + b6[0] + b7[0] + b8[0] + b9[0];
    sum[0] += c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7 + c8 + c9 + d0 + d1 + d2 + d3 + d4 + d5 + d6 + d7 + d8;
}

#[test]
fn with_one_argument_even_when_the_queue_fills() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.zeros::<u32>(2)?;
        assert!(allocations(1, || device.launch(2, one_argument(&mut x)))? > 0, "a compile allocates");
        assert_eq!(allocations(10_000, || device.launch(2, one_argument(&mut x)))?, 0, "{device}");
        assert_eq!(x.to_vec()?, [10_001; 2]);
    }
    Ok(())
}

#[test]
fn on_streams_that_wait_for_one_another() -> ka::Result<()> {
    for device in Device::all() {
        let (streams, mut turn) = ([device.stream()?, device.stream()?, device.clone()], 0);
        let mut x = device.zeros::<u32>(20)?;
        let mut launch = || {
            turn += 1;
            streams[turn % 3].launch(2, one_argument(&mut x.slice_mut(turn % 19..)?.slice_mut(..2)?))
        };
        (0..3).try_for_each(|_| launch())?;
        assert_eq!(allocations(6_000, launch)?, 0, "{device}");
        assert_eq!(x.to_vec()?.iter().sum::<u32>(), 2 * 6_003);
    }
    Ok(())
}

#[test]
fn with_forty_arguments() -> ka::Result<()> {
    for device in Device::all() {
        let (mut sum, x) = (device.zeros::<u32>(1)?, &device.upload(&[100u32])?);
        #[rustfmt::skip]
        let mut launch = || device.launch(1, forty_arguments(
            &mut sum, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x,
            1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
        ));
        assert!(allocations(1, &mut launch)? > 0, "a compile allocates");
        assert_eq!(allocations(99, &mut launch)?, 0, "{device}");
        assert_eq!(sum.to_vec()?, [100 * (2000 + 190)]);
    }
    Ok(())
}

#[test]
fn with_slices_and_new_sizes() -> ka::Result<()> {
    for device in Device::all() {
        let (mut x, mut len) = (device.upload(&[1u32; 8])?, 9);
        let mut launch = || {
            len -= 1;
            device.launch(len, scale(&mut x.slice_mut(8 - len..)?, 2))
        };
        launch()?;
        assert_eq!(allocations(7, launch)?, 0, "{device}");
        assert_eq!(x.to_vec()?, [2, 4, 8, 16, 32, 64, 128, 256]);
    }
    Ok(())
}
