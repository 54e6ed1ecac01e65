//! The rows of algorithms on integers: a sum, a scan, a filter and a sort.

use crate::measure::{Times, batch, check, clock, clock_host, race, words};
use ka::prelude::*;
use ka::{algorithms, closure};
use rayon::prelude::*;
use std::hint::black_box;

pub fn run_sum(d: &Device, n: usize) -> Times {
    let x = words(n, 4);
    let (bx, mut out) = (d.upload(&x)?, d.zeros(1)?);
    let mut ours = || {
        algorithms::reduce(d, &mut out, &bx, 0, closure!(|a: u32, b: u32| a.wrapping_add(b)))
            .and_then(|_| out.read_at(0))
    };
    let serial = || black_box(&x).iter().fold(0u32, |a, &b| a.wrapping_add(b));
    let parallel = || black_box(&x).par_iter().copied().reduce(|| 0, u32::wrapping_add);
    check(ours()? == serial() && serial() == parallel());
    race([
        &mut || clock(|| ours().map(|sum| _ = black_box(sum))),
        &mut || batch(n, || _ = black_box(serial())),
        &mut || clock_host(|| _ = black_box(parallel())),
    ])
}

pub fn run_scan(d: &Device, n: usize) -> Times {
    let (mut x1, mut x2) = (words(n, 5), words(n, 5));
    let mut bx = d.upload(&x1)?;
    let ours = |x: &mut Buffer<u32>| algorithms::inclusive_scan(d, x, closure!(|a: u32, b: u32| a.wrapping_add(b)));
    let serial = |x: &mut [u32], start: u32| {
        _ = x.iter_mut().fold(start, |sum, x| {
            *x = sum.wrapping_add(*x);
            *x
        })
    };
    let parallel = |x: &mut [u32]| {
        let piece = n.div_ceil(rayon::current_num_threads());
        let mut totals: Vec<u32> =
            x.par_chunks(piece).map(|x| x.iter().fold(0u32, |a, &b| a.wrapping_add(b))).collect();
        totals.insert(0, 0);
        serial(&mut totals, 0);
        x.par_chunks_mut(piece).zip(totals).for_each(|(x, start)| serial(x, start))
    };
    ours(&mut bx)?;
    serial(&mut x1, 0);
    parallel(&mut x2);
    check(bx.to_vec()? == x1 && x1 == x2);
    race([
        &mut || clock(|| ours(&mut bx).and_then(|_| d.synchronize())),
        &mut || batch(n, || serial(black_box(&mut x1), 0)),
        &mut || clock_host(|| parallel(black_box(&mut x2))),
    ])
}

/// Several inputs, which take turns so that the branch predictor can't learn a short one.
fn inputs(n: usize) -> Vec<Vec<u32>> {
    (0..(400_000 / n).max(1) as u64).map(|seed| words(n, 6 + seed)).collect()
}

pub fn run_filter(d: &Device, n: usize) -> Times {
    let all = inputs(n);
    let buffers = all.iter().map(|x| d.upload(x)).collect::<ka::Result<Vec<_>>>()?;
    let ours = |x: &Buffer<u32>| algorithms::filter(d, x, closure!(|x: u32| x & 1 == 0));
    let serial = |x: &[u32]| x.iter().copied().filter(|x| x & 1 == 0).collect::<Vec<_>>();
    let parallel = |x: &[u32]| x.par_iter().copied().filter(|x| x & 1 == 0).collect::<Vec<_>>();
    check(ours(&buffers[0])?.to_vec()? == serial(&all[0]) && serial(&all[0]) == parallel(&all[0]));
    let (mut a, mut b, mut c) = (buffers.iter().cycle(), all.iter().cycle(), all.iter().cycle());
    race([
        &mut || clock(|| ours(a.next().unwrap()).and_then(|_kept| d.synchronize())),
        &mut || batch(n, || _ = black_box(serial(b.next().unwrap()))),
        &mut || clock_host(|| _ = black_box(parallel(c.next().unwrap()))),
    ])
}

pub fn run_sort(d: &Device, n: usize) -> Times {
    let all = inputs(n);
    let (mut bx, mut x1, mut x2) = (d.upload(&all[0])?, all[0].clone(), all[0].clone());
    algorithms::sort(d, &mut bx)?;
    x1.sort_unstable();
    x2.par_sort_unstable();
    check(bx.to_vec()? == x1 && x1 == x2);
    let (mut a, mut b, mut c) = (all.iter().cycle(), all.iter().cycle(), all.iter().cycle());
    race([
        &mut || {
            bx.write(a.next().unwrap())
                .and_then(|_| clock(|| algorithms::sort(d, &mut bx).and_then(|_| d.synchronize())))
        },
        &mut || {
            x1.copy_from_slice(b.next().unwrap());
            clock_host(|| x1.sort_unstable())
        },
        &mut || {
            x2.copy_from_slice(c.next().unwrap());
            clock_host(|| x2.par_sort_unstable())
        },
    ])
}
