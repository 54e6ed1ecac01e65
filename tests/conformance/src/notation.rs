//! The habits of numerical code: names from a formula, a trait for numbers, and slices seen as rows.
#![allow(non_snake_case)]

use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::RangeInclusive;

#[ka::device]
fn eliminate<const N: usize>(mut A: [[i32; N]; N]) -> [[i32; N]; N] {
    for K in 1..N {
        let [Top, Row] = A.get_disjoint_mut([0, K]).unwrap();
        let (Pivot, L) = (Top[0], Row[0]);
        Row.iter_mut().zip(Top).for_each(|(R, &mut T)| *R = *R * Pivot - T * L);
    }
    A
}

#[ka::device]
struct Metres;

#[ka::device]
fn capitals(N: i32) -> [i32; 6] {
    let with_unit = |Metres, PhantomData: PhantomData<u8>| (N, Metres);
    let (Re, Metres) = with_unit(Metres, PhantomData);
    let halved = match (N % 2 == 0).then_some(N / 2) {
        Some(N) => N * 10,
        None => -1,
    };
    let [_, [a, b, c], _] = eliminate([[2, N, 1], [Re, 3, 4], [1, 1, N]]);
    let is_disjoint = [0; 3].get_disjoint_mut([1, N as usize]).is_ok();
    [Re, halved, a, b, c, is_disjoint as i32]
}
same_as_host!(variables_in_capitals: capitals(i32) -> [i32; 6], 0..5);

#[ka::device]
mod generic {
    pub trait Real: Copy {
        fn abs(self) -> Self;
        fn midpoint(self, other: Self) -> Self;
        fn samples(self) -> impl Iterator<Item = i16>;
    }

    impl Real for f32 {
        fn abs(self) -> Self {
            Self::abs(self) + 1.0
        }

        fn midpoint(self, other: Self) -> Self {
            self.midpoint(other) + 1.0
        }

        fn samples(self) -> impl Iterator<Item = i16> {
            (0..3).map(move |step| step * self as i16)
        }
    }

    fn summary<T: Real>(x: T) -> (T, f32) {
        (x.abs().midpoint(x), x.samples().map(Into::<f32>::into).sum())
    }

    const UNIT: super::RangeInclusive<f32> = 0.0..=1.0;

    pub fn traits(x: f32) -> [f32; 6] {
        let ((middle, sum), (_, end)) = (summary(x), UNIT.into_inner());
        let widened: [f32; 1] = [x as u8].map(Into::into);
        let side = match if UNIT.contains(&x) { "inside" } else { "outside" } {
            "inside" => 1.0,
            _ => 2.0,
        };
        [middle, sum, end, (&widened as &[f32])[0], side, x.midpoint(3.0)]
    }
}
use generic::traits;
same_as_host!(a_trait_for_numbers: traits(f32) -> [f32; 6], [-2.0, 0.5, 1.0, 7.0]);

#[ka::device]
fn runs(n: u32) -> [u32; 6] {
    let (mut a, b) = ([n, 1, 2, 3, 4, 5, 6], [7, 8, 9, n]);
    for [first, second] in a[1..].as_chunks_mut().0 {
        std::mem::swap(first, second);
    }
    let (mut pairs, rest) = if n < 3 { a.as_chunks() } else { b.as_chunks() };
    let mut digits = Wrapping(0);
    while let [[high, low], later @ ..] = pairs {
        digits *= 100;
        digits += high * 10 + low;
        pairs = later;
    }
    let mut both_ends = (0..n).flat_map(|row| 0..row);
    let (first, last) = (both_ends.next(), both_ends.next_back());
    let ends = first.into_iter().chain(last).chain(both_ends).fold(0, |all, digit| all * 4 + digit);
    let backwards = b.as_rchunks::<3>().1.iter().flatten().rev().fold(0, |all, digit| all * 10 + digit);
    let rises = b.iter().is_sorted_by(|a, b| **a < **b + 8);
    [digits.0, rest.len() as u32, ends, backwards, rises as u32, [digits; 2].iter().sum::<Wrapping<u32>>().0]
}
same_as_host!(chunks_as_arrays_and_flattening_from_the_back: runs(u32) -> [u32; 6], 0..6);

#[ka::kernel]
fn cross_pairs(out: &mut [[u16; 2]], x: &[[u16; 2]]) {
    let [[a, b], [c, d]] = x.as_chunks().0[ka::global_id()];
    out.as_chunks_mut().0[ka::global_id()] = [[a, d], [c, b]];
}

#[test]
fn a_buffer_as_chunks() -> ka::Result<()> {
    let device = ka::Device::best()?;
    let (x, mut out) = (device.upload(&[[1, 2], [3, 4], [5, 6], [7, 8], [9, 9]])?, device.zeros(5)?);
    device.launch(2, cross_pairs(&mut out, &x))?;
    assert_eq!(out.to_vec()?, [[1, 4], [3, 2], [5, 8], [7, 6], [0, 0]]);
    Ok(())
}
