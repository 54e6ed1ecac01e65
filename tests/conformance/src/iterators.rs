//! Iterators: std's adaptors and consumers, and users' own.
#![allow(clippy::all)]

/// Tells sequences apart by their items and their order.
#[ka::device]
fn hash(items: impl IntoIterator<Item = u32>) -> u32 {
    items.into_iter().fold(1, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

#[ka::device]
fn counted(x: u32) -> [u32; 12] {
    let (n, row) = (x as usize, [x, 4, 1, 5, 9, 2, 6]);
    [
        hash((3..x).rev()),
        hash((x as u16..=20).step_by(3).rev().map(u32::from)),
        hash((0..x).rev().step_by(n % 4 + 1).skip(1)),
        hash((x as u8 + 240..=255).map(u32::from)),
        hash((-5..x as i32 - 8).map(|k| k as u32)),
        hash(row.iter().copied().enumerate().rev().map(|(k, item)| k as u32 * item)),
        hash(row.into_iter().zip(x..).skip(n % 9).map(|(a, b)| a ^ b)),
        hash(row.iter().zip(0..x).rev().map(|(a, b)| a + b)),
        hash(row.iter().take(n).rev().cloned()),
        hash(std::iter::repeat(x).take(n % 3)),
        (2..x).len() as u32 + 100 * row.iter().skip(n).count() as u32,
        hash((x as u128..3).map(|k| k as u32)),
    ]
}
same_as_host!(adaptors_that_know_their_length: counted(u32) -> [u32; 12], 0..16);

#[ka::device]
fn uncounted(x: u32) -> [u32; 11] {
    let odd = || (0..x).filter(|k| k % 2 == 1);
    [
        hash(odd().rev()),
        hash(odd().enumerate().map(|(k, item)| k as u32 + item).skip(1).step_by(2)),
        hash((0..x).filter_map(|k| k.checked_sub(3)).zip(odd()).map(|(a, b)| a * b)),
        hash((0..x).flat_map(|k| k..x.min(k + 2))),
        hash((0..x).flat_map(|k| [k, 7]).take(5)),
        hash(odd().chain(std::iter::once(99)).chain(Some(x))),
        hash((1..).take_while(|k| k * k < x * 5).skip_while(|k| k % 3 != 0)),
        hash(odd().scan(0, |sum, k| {
            *sum += k;
            (*sum < 20).then_some(*sum)
        })),
        hash((0..x % 4).cycle().take(6)),
        hash(std::iter::successors(Some(x), |&k| (k > 1).then(|| k / 2))),
        hash((0..x).map_while(|k| 9u32.checked_sub(k))),
    ]
}
same_as_host!(adaptors_that_do_not: uncounted(u32) -> [u32; 11], 0..16);

#[ka::device]
fn consumed(x: u32) -> [u32; 10] {
    let row = [x % 5, 3, x % 7, 0, 3, x % 2];
    let (items, or_99) = (|| row.iter().copied(), |found: Option<usize>| found.unwrap_or(99) as u32);
    [
        items().min().unwrap() + 10 * items().max().unwrap(),
        or_99(items().enumerate().max_by_key(|&(_, item)| item).map(|(k, _)| k)),
        or_99(items().enumerate().min_by(|a, b| a.1.cmp(&b.1)).map(|(k, _)| k)),
        or_99(items().position(|item| item == 4)) + 100 * or_99(row.iter().rposition(|&item| item == 1)),
        items().any(|item| item == 6) as u32 + 2 * items().all(|item| item < 4) as u32,
        items().nth(x as usize).unwrap_or(50),
        items().filter(|&item| item > 3).last().unwrap_or(50),
        (1..=x % 8).product(),
        items().reduce(|a, b| a * 2 + b).unwrap(),
        row[..x as usize % 3].iter().map(|&item| item as f32).sum::<f32>().to_bits(),
    ]
}
same_as_host!(consumers: consumed(u32) -> [u32; 10], 0..16);

#[ka::device]
fn resumed(x: u32) -> [u32; 6] {
    let mut calls = 0;
    let skipped = hash(
        (0..x)
            .map(|k| {
                calls += 1;
                k
            })
            .skip(3),
    );
    let mut rest = (0..x).map(|k| k * 3);
    let found = rest.find(|k| k % 2 == 1).unwrap_or(0) + rest.next_back().unwrap_or(0);
    let taken = hash(rest.by_ref().take(2));
    let (mut runs, mut items) = (0, (0..x).map(|k| k / 3).peekable());
    while let Some(item) = items.next() {
        while items.next_if(|&other| other == item).is_some() {}
        runs += 1 + items.peek().is_some() as u32;
    }
    [skipped, calls, found, taken, hash(rest), runs]
}
same_as_host!(an_iterator_goes_on_where_it_stopped: resumed(u32) -> [u32; 6], 0..12);

#[ka::device]
fn ended(x: u32) -> [u32; 5] {
    let mut rest = 0..20;
    let mut small = rest.by_ref().take_while(|k| k % 7 != x % 7);
    // This may end it for good, although later items would pass.
    let first = small.next().unwrap_or(50);
    let (others, mut sum) = (hash(small), 0);
    for item in (0..x).map_while(|k| 12u32.checked_sub(k)) {
        match item {
            10 => continue,
            4 => break,
            _ => sum += item,
        }
    }
    let last = (0..=u64::MAX).rev().take_while(|&k| !k < u64::from(x));
    [first, others, hash(rest), sum, last.count() as u32]
}
same_as_host!(an_adaptor_that_has_ended_takes_no_more: ended(u32) -> [u32; 5], 0..14);

#[ka::device]
struct Collatz(u32);

#[ka::device]
impl Iterator for Collatz {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = if self.0 % 2 == 0 { self.0 / 2 } else { 3 * self.0 + 1 };
        (self.0 > 1).then_some(self.0)
    }
}

#[ka::device]
fn evens(items: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    items.filter(|item| item % 2 == 0)
}

#[ka::device]
fn own(x: u32) -> [u32; 3] {
    let mut visited = 0;
    'outer: for a in Collatz(x).take(9) {
        for b in evens(Collatz(a)).flat_map(|b| [b, b + 1]) {
            if b % 7 == 0 {
                continue 'outer;
            }
            if b > 150 {
                break 'outer;
            }
            visited += 1;
        }
    }
    [Collatz(x).count() as u32, evens(Collatz(x)).max().unwrap_or(0), visited]
}
same_as_host!(users_iterators_and_jumps_out_of_adaptors: own(u32) -> [u32; 3], 2..30);
