//! The interpreter finds bugs that are planted in kernels, and none in those of two examples and the benchmark.
//!
//! Each planted line ends with a comment that names it, so that a report can be held against the source.

#[path = "checker/handovers.rs"]
mod handovers;
#[allow(clippy::needless_range_loop)]
#[path = "../benches/kernels/kernels.rs"]
mod kernels;
#[allow(dead_code)]
#[path = "../examples/mandelbrot.rs"]
mod mandelbrot_example;
#[path = "../benches/kernels/more_kernels.rs"]
mod more_kernels;
#[allow(dead_code)]
#[path = "../examples/squares.rs"]
mod squares_example;

use ka::prelude::*;

const ITEMS: usize = 16;

/// Launches a kernel on a buffer of `ITEMS` different numbers. In `parts`, `@name` is the line with that name.
macro_rules! finds {
    ($test:ident: |$x:ident| $kernel:expr, $parts:expr) => {
        #[test]
        fn $test() -> ka::Result<()> {
            let device = Device::open("interpreter")?;
            let $x = &mut device.upload(&Vec::from_iter(100..100 + ITEMS as u32))?;
            device.launch(ITEMS, $kernel)?;
            assert_says(&device.synchronize().unwrap_err(), &$parts);
            Ok(())
        }
    };
}

#[track_caller]
fn assert_says(error: &ka::Error, parts: &[&str]) {
    assert_eq!(error.kind(), ka::ErrorKind::Fault, "{error}");
    for part in parts {
        let expected = part.split_once('@').map_or(part.to_string(), |(text, name)| {
            let position = include_str!("checker.rs").lines().position(|line| line.ends_with(&format!("// {name}")));
            format!("{text}{}:{}", file!(), position.expect("a line has that name") + 1)
        });
        assert!(error.to_string().contains(&expected), "{expected:?} is missing from: {error}");
    }
}

#[ka::kernel]
fn plain_total(x: &mut [u32]) {
    let old = x[0]; // total read
    x[0] = old + 1; // total written
}
finds!(a_sum_without_atomics: |x| plain_total(x), ["buffer `x`", "item 15 read it at @total read", "item 0 wrote it at @total written"]);

#[ka::kernel]
fn overlapping(x: &mut [u32]) {
    let i = global_id();
    x[i] = 1; // own
    x[(i + 1) % ITEMS] = 2; // next
}
finds!(stores_that_overlap: |x| overlapping(x), ["item 1 wrote it at @own", "item 0 wrote it at @next"]);

#[ka::device]
fn left_of(row: &[u32], i: usize) -> u32 {
    row[i.max(1) - 1] // left
}

#[ka::kernel]
fn stencil_in_place(x: &mut [u32]) {
    let left = left_of(x, global_id());
    x[global_id()] = left; // in place
}
finds!(a_stencil_in_place: |x| stencil_in_place(x), ["item 1 read it at @left", "item 0 wrote it at @in place"]);

#[ka::kernel]
fn wrong_axis(mut grid: ViewMut<u32, 2>) {
    let (row, column) = (global_id() / 4, global_id() % 4);
    grid[[row, row]] = column as u32; // diagonal
}
finds!(a_view_with_the_wrong_index: |x| wrong_axis(x.view_mut([4, 4])?), ["item 0 wrote it at @diagonal", "item 1 wrote it at @diagonal"]);

#[ka::kernel(group = 8)]
fn across_groups(x: &mut [u32]) {
    x[global_id()] = 1; // before the barrier
    barrier();
    let other = x[global_id() % 8]; // first group's
    assert!(other > 0);
}
finds!(a_barrier_between_groups: |x| across_groups(x), ["item 0 wrote it at @before the barrier", "item 8 read it at @first group's"]);

#[ka::kernel(group = 8)]
fn no_barrier(x: &mut [u32]) {
    let tile = shared::<[u32; 8]>();
    tile[local_id()] = x[global_id()]; // fill
    x[global_id()] = tile[7 - local_id()]; // mirror
}
finds!(a_missing_barrier: |x| no_barrier(x), ["shared memory", "item 7 wrote it at @fill", "item 0 read it at @mirror", "`barrier()`"]);

#[ka::kernel(group = 8)]
fn tile_reused(x: &mut [u32]) {
    let tile = shared::<[u32; 8]>();
    for round in 0..2 {
        tile[local_id()] = x[global_id()] + round; // refill
        barrier();
        x[global_id()] += tile[7 - local_id()]; // use
    }
}
finds!(a_missing_barrier_at_the_end_of_a_loop: |x| tile_reused(x), ["item 7 read it at @use", "item 0 wrote it at @refill"]);

#[ka::kernel(group = 8)]
fn lockstep_reduction(x: &mut [u32]) {
    let (part, l) = (shared::<[u32; 8]>(), local_id());
    part[l] = x[global_id()];
    barrier();
    for step in [4, 2, 1] {
        if l < step {
            let other = part[l + step]; // upper half
            part[l] += other; // lower half
        }
    }
    x[global_id()] = part[l];
}
finds!(a_reduction_that_relies_on_lockstep: |x| lockstep_reduction(x), ["item 2 wrote it at @lower half", "item 0 read it at @upper half"]);

#[ka::kernel(group = 8)]
fn leader_not_chosen(x: &mut [u32]) {
    let chosen = shared::<[(u32, f32); 1]>();
    chosen[0] = (x[global_id()], 1.0); // everyone
    barrier();
    x[global_id()] = chosen[0].0;
}
finds!(a_broadcast_by_every_item: |x| leader_not_chosen(x), ["shared memory", "item 0 wrote it at @everyone", "item 1 wrote it at @everyone"]);

#[ka::kernel(group = 8)]
fn halo_not_filled(x: &mut [u32]) {
    let tile = shared::<[u32; 9]>();
    tile[local_id()] = x[global_id()];
    barrier();
    x[global_id()] = tile[local_id() + 1]; // halo
}
finds!(a_halo_that_nobody_filled: |x| halo_not_filled(x), ["never written", "item [7]", "@halo"]);

#[ka::kernel(group = 8)]
fn counter_not_zeroed(x: &mut [u32]) {
    let count = shared::<[Atomic<u32>; 1]>();
    x[global_id()] = count[0].fetch_add(1); // count
}
finds!(a_shared_counter_that_nobody_zeroed: |x| counter_not_zeroed(x), ["never written", "item [0]", "@count"]);

#[ka::kernel(group = 8)]
fn flag_not_cleared(x: &mut [u32]) {
    let taken = shared::<[Atomic<u32>; 1]>();
    x[global_id()] = taken[0].swap(1); // take
}
finds!(a_shared_flag_that_nobody_cleared: |x| flag_not_cleared(x), ["never written", "item [0]", "@take"]);

#[ka::kernel(group = 8)]
fn counters_swapped(x: &mut [u32]) {
    let counts = shared::<[Atomic<u32>; 2]>();
    counts[local_id() % 2].store(0);
    barrier();
    x[global_id()] = counts[0].fetch_add(1); // atomic
    if local_id() == 0 {
        counts.swap(0, 1); // plain
    }
}
finds!(atomics_that_are_moved_while_in_use: |x| counters_swapped(x), ["atomically accessed it at @atomic", "item 0 read it at @plain"]);

#[ka::kernel]
fn past_the_buffer(x: &mut [u32]) {
    // SAFETY: there is none, which is the bug.
    unsafe { *x.get_unchecked_mut(global_id() + 1) = 0 }; // past the buffer
}
finds!(an_unchecked_index_past_a_buffer: |x| past_the_buffer(x), ["the len is 16 but the index is 16", "item [15]", "@past the buffer"]);

#[ka::kernel]
fn past_the_row(x: &[u32]) {
    // SAFETY: there is none, which is the bug.
    _ = unsafe { *x[..4].get_unchecked(global_id()) }; // past the row
}
finds!(an_unchecked_index_past_a_subslice: |x| past_the_row(x), ["the len is 4 but the index is 4", "item [4]", "@past the row"]);

#[ka::kernel]
fn past_the_axis(grid: View<u32, 2>) {
    // SAFETY: there is none, which is the bug.
    _ = unsafe { *grid.get_unchecked([0, global_id()]) }; // past the axis
}
finds!(an_unchecked_index_past_an_axis: |x| past_the_axis(x.view([2, 8])?), ["axis 1: the len is 8", "item [8]", "@past the axis"]);

#[ka::kernel]
fn same_flag(x: &mut [u32]) {
    x[0] = 1;
}

#[test]
fn items_that_store_the_same_value_do_not_race() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let mut x = device.zeros(1)?;
    device.launch(1000, same_flag(&mut x))?;
    assert_eq!(x.to_vec()?, [1]);
    Ok(())
}

#[ka::kernel]
fn racy_with_a_fence(x: &mut [u32]) {
    x[0] += 1;
    if x[0] == u32::MAX {
        ka::fence();
    }
}

#[test]
fn a_fence_does_not_turn_the_checker_off() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let mut x = device.zeros(1)?;
    let error = device.launch(1000, racy_with_a_fence(&mut x)).and_then(|_| device.synchronize()).unwrap_err();
    assert!(error.to_string().contains("race"));
    Ok(())
}

#[test]
fn a_huge_range_is_checked_or_refused() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let mut x = device.zeros(1)?;
    for items in [u32::MAX as usize, 1 << 32, 1 << 40, usize::MAX] {
        device.launch(items, plain_total(&mut x))?;
        assert_says(&device.synchronize().unwrap_err(), &["data race", "item 0 wrote it at @total written"]);
    }
    let mut x = device.zeros(1)?;
    let refusal = device.launch((1 << 40) + 1, same_flag(&mut x)).unwrap_err();
    assert_eq!(x.to_vec()?, [0]);
    assert!(refusal.kind() == ka::ErrorKind::LimitExceeded && refusal.to_string().contains("a smaller range"));
    Ok(())
}

/// The second group's read falls between two of the first group's, which a barrier puts before the write.
#[ka::kernel(group = 2)]
fn read_while_others_poll(is_read: &[Atomic<u32>], x: &mut [u32]) {
    let mut sum = 0;
    if global_id() == 0 {
        sum += x[0];
    } else if global_id() == 2 {
        sum += x[0]; // other group's
        is_read[0].store(1);
    }
    while is_read[0].load() == 0 {}
    if global_id() == 1 {
        sum += x[0];
    }
    barrier();
    if global_id() == 0 {
        x[0] = sum; // after polling
    }
}
finds!(a_race_between_groups_that_poll: |x| read_while_others_poll(&mut x.device().zeros(1)?, x), ["item 2 read it at @other group's", "item 0 wrote it at @after polling"]);

#[test]
fn the_first_examples_kernels_are_clean() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let (mut squares, mut steps) = (device.zeros(3)?, device.zeros(3)?);
    device.launch([12, 16], mandelbrot_example::render(device.zeros(12 * 16)?.view_mut([12, 16])?))?;
    device.launch(3, squares_example::squares(&mut squares, &device.upload(&[1.0f32, 2.0, 3.0])?))?;
    device.launch(3, squares_example::chase(&mut steps, &device.upload(&[0, 0, 1])?))?;
    device.synchronize()?;
    assert_eq!((squares.to_vec()?, steps.to_vec()?), (vec![1.0, 4.0, 9.0], vec![0, 1, 2]));
    Ok(())
}

#[test]
fn the_benchmarks_kernels_are_clean() -> ka::Result<()> {
    use {kernels::*, more_kernels::*};
    const SIDE: usize = 32;
    const N: usize = SIDE * SIDE;
    let device = Device::open("interpreter")?;
    let floats = device.upload(&Vec::from_iter((0..N).map(|k| 1.0 + k as f32)))?;
    let words = device.upload(&Vec::from_iter((0..8 * N).map(|k| (k * 37 % N) as u32)))?;
    let starts = device.upload(&Vec::from_iter((0..=SIDE).map(|k| (k * k) as u32)))?;
    let (bytes, doubles) = (device.upload(&[7u8; N])?, device.upload(&[0.5f64; N])?);
    let (bodies, dust) = (device.upload(&[[1.0f32; 4]; SIDE])?, device.zeros::<Particle>(N)?);
    let (out, out_words) = (&mut device.zeros::<f32>(N)?, &mut device.zeros::<u32>(N)?);
    let (square, cube) = ([SIDE; 2], [4, 8, SIDE]);
    let matrix = floats.view(square)?;

    device.launch(N, triad(out, &floats, &floats, 2.0))?;
    device.launch(square, stencil(out.view_mut(square)?, matrix))?;
    device.launch(square, transpose(out.view_mut(square)?, matrix))?;
    device.launch(N, reduce(out, &floats))?;
    device.launch(N, scan(out_words, &words))?;
    device.launch(NdRange::groups(2), histogram(out_words, &words))?;
    device.launch(square, matmul(out.view_mut(square)?, matrix, matrix))?;
    device.launch(square, matmul_tiled(out.view_mut(square)?, matrix, matrix))?;
    device.launch(square, mandelbrot(out_words.view_mut(square)?, 0.1, 20))?;
    device.launch(SIDE, nbody(&mut device.zeros(SIDE)?, &bodies))?;
    device.launch(N, black_scholes(out, &floats, &floats, &floats))?;
    device.launch(cube, stencil_3d(out.view_mut(cube)?, floats.view(cube)?))?;
    device.launch(N, particles(&mut device.zeros(N)?, &dust, 0.1))?;
    device.launch(N, gather(out, &floats, &words))?;
    device.launch(SIDE, sparse_rows(out, &starts, &words, &floats, &floats))?;
    device.launch(square, blur_bytes(device.zeros(N)?.view_mut(square)?, bytes.view(square)?))?;
    device.launch(N, hash(out_words, &words, 3))?;
    device.launch(N, haversine(&mut device.zeros(N)?, &doubles, &doubles))?;
    device.launch(N, bitonic(out_words, &words))?;
    device.synchronize()?;
    assert!(out_words.to_vec()?.chunks(256).all(<[u32]>::is_sorted));
    Ok(())
}
