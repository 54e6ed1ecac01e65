//! The less common functions of std. Each kernel gives one number for each, to compare with the host's.
use std::cmp::{self, Ordering};
use std::iter;
use std::num::{FpCategory, Wrapping};
use std::ops::ControlFlow;

/// A number that tells most sequences of bytes apart.
#[ka::device]
fn digest(bytes: impl AsRef<[u8]>) -> u32 {
    bytes.as_ref().iter().fold(1, |sum: u32, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

#[ka::device]
fn overflows([a, b]: [i32; 2]) -> [i32; 28] {
    let (c, d, none) = (a as u32, b as u32, 77);
    let flagged = |(value, flag): (i32, bool)| value ^ i32::from(flag) << 20;
    let unsigned = |(value, flag): (u32, bool)| flagged((value as i32, flag));
    [
        flagged(a.overflowing_neg()),
        unsigned(c.overflowing_neg()),
        flagged(a.overflowing_abs()),
        flagged(a.overflowing_div(b | 1)),
        flagged(a.overflowing_rem(b | 1)),
        flagged(a.overflowing_shl(d)),
        flagged(a.overflowing_shr(d)),
        flagged(a.overflowing_pow(d % 5)),
        unsigned(c.overflowing_add_signed(b)),
        a.unbounded_shl(d),
        a.unbounded_shr(d),
        c.unbounded_shr(d) as i32,
        a.wrapping_add_unsigned(d),
        a.checked_add_unsigned(d).unwrap_or(none),
        a.checked_sub_unsigned(d).unwrap_or(none),
        a.checked_div_euclid(b).unwrap_or(none),
        a.checked_rem_euclid(b).unwrap_or(none),
        a.checked_ilog(b).map_or(none, |log| log as i32),
        a.checked_ilog2().map_or(none, |log| log as i32),
        a.checked_ilog10().map_or(none, |log| log as i32),
        a.checked_isqrt().unwrap_or(none),
        c.checked_next_power_of_two().map_or(none, |power| power as i32),
        c.checked_next_multiple_of(d).map_or(none, |multiple| multiple as i32),
        a.saturating_add_unsigned(d),
        a.saturating_sub_unsigned(d),
        a.saturating_div(b | 1),
        (-Wrapping(a) / Wrapping(b | 1) + !Wrapping(a) % Wrapping(b | 1)).0,
        [a, b].map(Wrapping).into_iter().sum::<Wrapping<i32>>().0,
    ]
}
const EDGES: [i32; 8] = [i32::MIN, -7, -1, 0, 1, 3, 32, i32::MAX];
same_as_host!(overflow: overflows([i32; 2]) -> [i32; 28], EDGES.into_iter().flat_map(|a| EDGES.map(|b| [a, b])));

#[ka::device]
fn float_bits(bits: u32) -> [u32; 5] {
    let x = f32::from_be_bytes(bits.to_be_bytes());
    let rank = match x.classify() {
        FpCategory::Nan => return [0; 5],
        class => u32::from(class == FpCategory::Subnormal) + 2 * class as u32,
    };
    let middle = if x.is_normal() { x.midpoint(x / 2.0) } else { 0.0 };
    [rank, digest(x.to_le_bytes()), x.next_up().to_bits(), x.next_down().to_bits(), middle.to_bits()]
}
same_as_host!(the_bits_of_floats: float_bits(u32) -> [u32; 5],
    [0.0, -0.0, 1.0, -2.5, 1e-45, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN].map(f32::to_bits), needs StrictFloats);

#[ka::device]
fn characters(byte: u8) -> [u32; 8] {
    let (letter, mut word) = (char::from(byte), [b' ', byte, b'x', byte]);
    word.make_ascii_uppercase();
    let tests = [
        byte.is_ascii_punctuation(),
        byte.is_ascii_graphic(),
        letter.is_ascii_control(),
        letter.is_digit(8),
        word.is_ascii(),
        word[1..3].eq_ignore_ascii_case(b"ax"),
    ];
    [
        digest(tests.map(u8::from)),
        letter.to_digit(36).unwrap_or(99),
        char::from_digit(byte.into(), 16).map_or(0, u32::from),
        char::try_from(u32::from(byte) << 9).map_or(0, char::len_utf8) as u32,
        digest(word.trim_ascii()),
        digest("0123456789".as_bytes()),
        "aeiou".bytes().position(|vowel| vowel == byte).unwrap_or("none".len()) as u32,
        (b'x'..).contains(&byte).into(),
    ]
}
same_as_host!(text: characters(u8) -> [u32; 8], 0..=255);

#[ka::device]
fn slices(n: u32) -> [u32; 12] {
    let items: [u8; 7] = std::array::from_fn(|k| (n >> (2 * k) & 3) as u8);
    let (mut a, mut b, mut next) = (items, [0; 7], 0);
    b.fill_with(|| std::mem::replace(&mut next, 9));
    a[..2].swap_with_slice(&mut b[..2]);
    a.copy_within(3.., n as usize % 4);
    b.chunks_exact_mut(3).into_remainder()[0] = 5;
    b.rchunks_mut(3).for_each(|chunk| chunk[0] += 1);
    let mut rest = items.iter();
    rest.next();
    let mix = |sum: u32, part: &[u8]| sum.rotate_left(7) ^ digest(part);
    [
        digest(a),
        digest(b),
        digest(rest.as_slice()),
        items.rchunks(3).fold(0, mix),
        items.split(|&item| item == 0).fold(0, mix),
        items.chunk_by(|a, b| a == b).fold(0, mix),
        items.strip_prefix(&[1, 0]).map_or(0, digest),
        items.strip_suffix(&[0]).map_or(0, digest),
        items.last_chunk::<2>().map_or(0, digest),
        items[n as usize % 7..].split_first_chunk::<3>().map_or(0, |(head, tail)| digest(head) - tail.len() as u32),
        u32::from(items.is_sorted_by(|a, b| a >= b)) + 2 * u32::from(items.is_sorted_by_key(|item| item / 2)),
        (*{ items }.select_nth_unstable(3).1).into(),
    ]
}
same_as_host!(parts_of_slices: slices(u32) -> [u32; 12], (0..200).map(|n| n * n % 16_384));

#[ka::device]
fn iterators(n: u32) -> [u32; 14] {
    let (mut left, mut seen, mut state) = (n, 0, n);
    let digits = iter::from_fn(|| (left > 0).then(|| std::mem::replace(&mut left, 0) % 10));
    let doubling = iter::repeat_with(|| {
        state *= 2;
        state
    });
    let mut peeking = [n % 2, 1, 2].into_iter().peekable();
    let stop_at_square = |k: u32| if k * k == n { ControlFlow::Break(k) } else { ControlFlow::Continue(()) };
    [
        digits.fuse().chain(iter::empty()).sum(),
        doubling.take(3).sum(),
        (0..n).inspect(|k| seen += k).filter(|k| k % 3 == 0).count() as u32 + seen,
        u32::from((0..n).eq(0..4)) + 2 * u32::from([n, 5, 7].iter().is_sorted()),
        ((0..n).cmp([0, 1, 3]) as i32 + 1) as u32,
        (0..n).nth_back(2).unwrap_or(99),
        (0..n % 5).rfold(0, |sum, k| sum * 10 + k),
        (1..4).map(|k| n.checked_sub(k)).sum::<Option<u32>>().unwrap_or(99),
        (1..4).map(|k| n.checked_sub(k).ok_or(k)).product::<Result<u32, u32>>().unwrap_or_else(|k| k + 99),
        [n * 30, 7].into_iter().flat_map(u8::try_from).map(u32::from).sum(),
        peeking.next_if_eq(&1).unwrap_or(9),
        (0..5).try_for_each(stop_at_square).break_value().unwrap_or(99),
        cmp::min_by_key(n, 8, |k| k % 4) + 100 * cmp::max_by_key(n, 8, |k| k % 4),
        cmp::min_by(n, 8, |_, _| Ordering::Equal) + 100 * cmp::max_by(n, 8, |_, _| Ordering::Equal),
    ]
}
same_as_host!(more_iterators: iterators(u32) -> [u32; 14], 0..20);

#[ka::device]
fn wrappers(n: u32) -> [u32; 8] {
    let (mut slot, parsed): (Option<u32>, Result<u32, u32>) = (n.into(), if n < 3 { Ok(n) } else { Err(n) });
    let taken = slot.take_if(|n| *n % 2 == 0);
    *slot.insert(4) += taken.iter().sum::<u32>();
    let (low, high) = taken.map(|n| <(u32, u32)>::from([n % 4, n / 4])).unzip();
    let (mut copy, mut items) = (0..0, [1, 2].into_iter().peekable());
    copy.clone_from(&(n..9));
    *items.peek_mut().unwrap() += copy.start;
    [
        items.sum(),
        u32::from((1, 2, 3, 4, n) < (1, 2, 3, 4, 5)) + 2 * u32::from((..3).contains(&n)),
        slot.unwrap(),
        low.unwrap_or(8) + 10 * high.unwrap_or(9),
        taken.map(|_| parsed).transpose().map_or(9, |inner| inner.unwrap_or(8)),
        parsed.map(|_| taken).transpose().map_or(9, |inner| inner.unwrap_or(8)),
        parsed.and(Ok(5)).or(Err(6)).unwrap_or_else(|n| n) + u32::from(parsed.is_err_and(|n| n > 4)),
        *parsed.as_ref().unwrap_or(&7),
    ]
}
same_as_host!(options_and_results: wrappers(u32) -> [u32; 8], 0..8);

#[ka::device]
fn taken(n: u32) -> [u32; 3] {
    let mut pairs = [0; 6];
    let mut unwritten = &mut pairs[..];
    for k in 0..n % 4 {
        let (pair, rest) = std::mem::take(&mut unwritten).split_at_mut(2);
        pair.fill(k + 1);
        unwritten = rest;
    }
    let mut range = 1..n;
    [pairs.iter().sum(), std::mem::take(&mut range).sum(), range.end]
}
same_as_host!(take_leaves_a_default: taken(u32) -> [u32; 3], 0..8);
