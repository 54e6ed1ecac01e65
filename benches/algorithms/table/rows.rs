//! The data of each row, and its two forms.

use super::{Result, Table, Work, peers};
use ka::{Number, algorithms, closure};
use rayon::prelude::*;

pub fn all(table: &mut Table<'_>, len: usize) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let longs = Vec::from_iter((0..len).map(|_| rng.u64(..)));
    let words = Vec::from_iter(longs.iter().map(|&long| long as u32));
    // One in 16 is 1, so every order of adding them gives the same float.
    let ones = Vec::from_iter(words.iter().map(|word| u32::from(word % 16 == 0)));
    let floats = Vec::from_iter(ones.iter().map(|&one| one as f32));

    sums(table, ["reduce u32", "scan u32"], &ones)?;
    sums(table, ["reduce f32", "scan f32"], &floats)?;
    other_reductions(table, &floats)?;
    let (device, is_even) = (table.device, closure!(|word: u32| word & 1 == 0));
    table.row(
        Work { name: "filter u32, half", input: &words, output_len: 0, traffic: 1.5 },
        |x, out| algorithms::filter(device, x, is_even).map(|kept| *out = kept),
        |x, out| *out = x.par_iter().copied().filter(|word| word & 1 == 0).collect(),
    )?;
    sorts(table, &words, &longs)
}

fn sums<T: Number + peers::Summand>(
    table: &mut Table<'_>,
    [reduce, scan]: [&'static str; 2],
    input: &[T],
) -> Result<()> {
    let (device, plus) = (table.device, closure!(|a: T, b: T| a + b));
    table.row(
        Work { name: reduce, input, output_len: 1, traffic: 1.0 },
        |x, out| algorithms::reduce(device, out, x, T::ZERO, plus),
        |x, out| out[0] = peers::sum(x),
    )?;
    table.row(
        in_place(scan, input),
        |x, _| algorithms::inclusive_scan(device, x, plus),
        |x, _| peers::inclusive_scan(x),
    )
}

fn other_reductions(table: &mut Table<'_>, input: &[f32]) -> Result<()> {
    let (device, plus) = (table.device, closure!(|a: f32, b: f32| a + b));
    let (half, width) = (input.len() / 2, 1 << input.len().ilog2().div_ceil(2));
    let shape = [input.len() / width, width];
    table.row(
        Work { name: "map_reduce, dot", input, output_len: 1, traffic: 1.0 },
        |x, out| {
            let (a, b) = x.split_at_mut(half)?;
            let (a, b) = (a.as_view(), b.as_view());
            algorithms::map_reduce(device, out, half, closure!(|i| a[i] * b[i]), 0.0, plus)
        },
        |x, out| out[0] = peers::dot(&x[..half], &x[half..]),
    )?;
    table.row(
        Work { name: "reduce_axis, rows", input, output_len: shape[0], traffic: 1.0 },
        |x, out| algorithms::reduce_axis(device, out, x.view(shape)?, 1, 0.0, plus),
        |x, out| peers::row_sums(out, x),
    )?;
    table.row(
        Work { name: "reduce_axis, columns", input, output_len: width, traffic: 1.0 },
        |x, out| algorithms::reduce_axis(device, out, x.view(shape)?, 0, 0.0, plus),
        |x, out| *out = peers::column_sums(x, width),
    )
}

fn sorts(table: &mut Table<'_>, words: &[u32], longs: &[u64]) -> Result<()> {
    let device = table.device;
    let small = Vec::from_iter(words.iter().map(|word| word % 1000));
    let descending = Vec::from_iter((0..words.len() as u32).rev());
    for (name, input) in [("sort u32", words), ("sort u32, below 1000", &small), ("sort u32, descending", &descending)]
    {
        table.row(in_place(name, input), |x, _| algorithms::sort(device, x), |x, _| x.par_sort_unstable())?;
    }
    let floats = Vec::from_iter(words.iter().map(|&word| word as i32 as f32));
    table.row(
        in_place("sort f32", &floats),
        |x, _| algorithms::sort(device, x),
        |x, _| x.par_sort_unstable_by(f32::total_cmp),
    )?;
    table.row(in_place("sort u64", longs), |x, _| algorithms::sort(device, x), |x, _| x.par_sort_unstable())?;
    table.row(
        Work { name: "argsort u32", input: words, output_len: words.len(), traffic: 2.0 },
        |x, order| algorithms::argsort(device, order, x),
        |x, order| peers::argsort(order, x),
    )?;
    table.row(
        in_place("sort_by u32", words),
        |x, _| algorithms::sort_by(device, x, closure!(|a: u32, b: u32| b.cmp(&a))),
        |x, _| x.par_sort_by(|a, b| b.cmp(a)),
    )
}

fn in_place<'a, T>(name: &'static str, input: &'a [T]) -> Work<'a, T> {
    Work { name, input, output_len: 0, traffic: 2.0 }
}
