//! References, slices and arrays.
#![allow(clippy::all)]
use ka::prelude::*;

#[ka::device]
fn longer<'a>(a: &'a [u32], b: &'a [u32]) -> &'a [u32] {
    if a.len() >= b.len() { a } else { b }
}

#[ka::device]
fn chosen(x: u32) -> [u32; 6] {
    static TABLE: [u32; 5] = [5, 4, 3, 2, 1];
    let (mut a, mut b, fixed) = (x, 10, [x, 2 * x, 7]);
    *(if x % 2 == 0 { &mut a } else { &mut b }) += 100;
    let mut best = &0;
    for item in fixed.iter().chain(&TABLE) {
        if item % 7 > best % 7 {
            best = item;
        }
    }
    let mut rest = longer(&fixed[x as usize % 3..], &TABLE[x as usize % 5..]);
    let mut hash = 0;
    while let [first, others @ ..] = rest {
        (hash, rest) = (hash * 10 + first, others);
    }
    let rows: [&[u32]; 3] = [&fixed, &TABLE, &[]];
    let twice: &u32 = &&&a;
    [a, b, *best, hash, rows[x as usize % 3].iter().sum(), *twice + **&&b]
}
same_as_host!(a_reference_may_lead_to_one_of_several_places: chosen(u32) -> [u32; 6], 0..20);

#[ka::kernel]
fn ping_pong(front: &mut [u32], back: &mut [u32], steps: u32) {
    let i = global_id();
    let (mut from, mut to) = (front, back);
    for _ in 0..steps + i as u32 {
        to[i] = from[i] * 2 + 1;
        std::mem::swap(&mut from, &mut to);
    }
}

#[test]
fn buffers_are_swapped_in_a_loop() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut front, mut back) = (device.upload(&[1, 1, 1])?, device.zeros(3)?);
    device.launch(3, ping_pong(&mut front, &mut back, 1))?;
    assert_eq!([front.to_vec()?, back.to_vec()?], [[1, 7, 7], [3, 3, 15]]);
    Ok(())
}

#[derive(Clone, Copy, ka::Value)]
struct Cell {
    weight: u8,
    links: [u16; 3],
    parent: Option<u32>,
}

#[ka::device]
fn big_arrays(x: u32) -> [u32; 4] {
    let mut cells = [Cell { weight: 1, links: [0; 3], parent: None }; 40];
    for (k, cell) in cells.iter_mut().enumerate().skip(x as usize % 5) {
        cell.links[k % 3] = k as u16;
        cell.parent = (k % 4 == 1).then_some(k as u32 / 2);
    }
    let before = cells;
    cells.swap(x as usize, 39);
    cells[5].weight += x as u8;
    let mut grid = [[0u32; 9]; 7];
    grid[x as usize % 7] = std::array::from_fn(|k| k as u32 + x);
    grid[0] = grid[x as usize % 7];
    let squares: [u32; 50] = std::array::from_fn(|k| (k * k) as u32);
    let hash = |cells: [Cell; 40]| {
        let part = |cell: &Cell| cell.weight as u32 + cell.links[1] as u32 + cell.parent.unwrap_or(3);
        cells.iter().fold(0u32, |hash, cell| hash.wrapping_mul(31).wrapping_add(part(cell)))
    };
    [hash(before), hash(cells), grid.iter().flatten().sum(), squares.map(|n| n + x)[x as usize]]
}
same_as_host!(large_arrays_are_values_too: big_arrays(u32) -> [u32; 4], 0..40);

#[ka::device]
fn slice_methods(x: u32) -> [u32; 14] {
    let mut row = [x * 7 % 10, 3, x % 4, 9, x * x % 13, 3, 0];
    let unsorted = row;
    row.rotate_left(x as usize % 8);
    row[1..=4].reverse();
    let (low, high) = row.split_at_mut(3);
    std::mem::swap(&mut low[1], high.last_mut().unwrap());
    high[..2].copy_from_slice(&low[1..]);
    let mut sorted = unsorted;
    sorted.sort();
    let mut keyed = unsorted;
    keyed.sort_by_key(|n| n % 3);
    let digits = |row: &[u32]| row.iter().fold(0, |number, digit| number * 13 + digit);
    let pair: [u32; 2] = row[2..4].try_into().unwrap();
    [
        digits(&row),
        digits(&sorted),
        digits(&keyed),
        digits(&pair),
        sorted.binary_search(&(x % 10)).map_or_else(|at| 100 + at as u32, |at| sorted[at]),
        sorted.partition_point(|&n| n < x) as u32,
        row.get(x as usize).copied().unwrap_or(77),
        row.get(x as usize..5).map_or(88, digits),
        row.contains(&x) as u32 + 2 * row.starts_with(&[3]) as u32 + 4 * row.is_sorted() as u32,
        (row == unsorted) as u32 + 2 * (row < unsorted) as u32 + 4 * (row[..1] == [3]) as u32,
        row.windows(3).map(|three| three[0] * three[2]).sum(),
        row.chunks(x as usize % 4 + 1).map(|chunk| chunk.len() as u32 * chunk[0]).sum(),
        digits(row.chunks_exact(3).remainder()),
        ((x, 1) < (4, x)) as u32 + 2 * (Some(x) > Some(5)) as u32,
    ]
}
same_as_host!(methods_of_slices: slice_methods(u32) -> [u32; 14], 0..24);

#[derive(Clone, Copy, Debug, PartialEq, ka::Value, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Mixed {
    id: u64,
    tags: [[u8; 3]; 2],
    count: i16,
    weights: [f32; 2],
}

#[ka::device]
fn stir(mixed: &mut Mixed, k: usize) {
    mixed.tags[k % 2][k % 3] += 1;
    mixed.count -= mixed.tags.iter().flatten().map(|&tag| tag as i16).sum::<i16>();
    mixed.weights.swap(0, 1);
    mixed.id <<= k;
}

#[ka::kernel]
fn stir_all(all: &mut [Mixed]) {
    let (i, mut own) = (global_id(), all[global_id()]);
    // One reference, to a buffer's layout or to a private one.
    stir(if i % 2 == 0 { &mut all[i] } else { &mut own }, i);
    if i % 2 == 1 {
        all[i] = own;
    }
}

#[test]
fn a_buffer_has_the_hosts_layout() -> ka::Result<()> {
    let device = Device::best()?;
    let mixed =
        |k: u8| Mixed { id: u64::from(k) << 28, tags: [[k, 1, 2], [3, 4, k]], count: 9, weights: [0.5, k.into()] };
    let mut host = Vec::from_iter((0..33).map(mixed));
    let mut all = device.upload(&host)?;
    device.launch(32, stir_all(&mut all.slice_mut(1..)?))?;
    host[1..].iter_mut().enumerate().for_each(|(k, mixed)| stir(mixed, k));
    assert_eq!(all.to_vec()?, host);
    Ok(())
}

#[ka::kernel]
fn sixteen_kib(out: &mut [u32]) {
    let mut table = [0u32; 4096];
    for (k, entry) in table.iter_mut().enumerate() {
        *entry = (k * global_id()) as u32;
    }
    barrier();
    out[global_id()] = table[(out[global_id()] as usize + 3 * local_id()) % 4096];
}

#[test]
fn a_large_private_array_in_a_large_group_works_or_is_refused() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros::<u32>(2048)?;
    match device.launch(NdRange::groups(2).group(1024), sixteen_kib(&mut out)) {
        Ok(()) => assert_eq!(out.to_vec()?, Vec::from_iter((0..2048).map(|i| i * (3 * (i % 1024))))),
        Err(error) => {
            assert_eq!(error.kind(), ka::ErrorKind::LimitExceeded, "{error}");
            assert_eq!(out.to_vec()?, [0; 2048]);
        }
    }
    Ok(())
}
