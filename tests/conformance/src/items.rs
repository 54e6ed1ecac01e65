//! Traits, generics, macros and the other items that device code is made of.
#![allow(clippy::all)]
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

#[ka::device]
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Pair<T>(T, T);

#[ka::device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Pair(self.0 + other.0, self.1 + other.1)
    }
}

#[ka::device]
impl<T: AddAssign + Copy> AddAssign<&Pair<T>> for Pair<T> {
    fn add_assign(&mut self, other: &Self) {
        self.0 += other.0;
        self.1 += other.1;
    }
}

#[ka::device]
impl Mul<Pair<i32>> for i32 {
    type Output = Pair<i32>;
    fn mul(self, pair: Pair<i32>) -> Pair<i32> {
        Pair(self * pair.0, self * pair.1)
    }
}

#[ka::device]
impl<T> Neg for &Pair<T>
where
    T: Neg<Output = T> + Copy,
{
    type Output = Pair<T>;
    fn neg(self) -> Pair<T> {
        Pair(-self.0, -self.1)
    }
}

#[ka::device]
impl<T: Add<Output = T> + Default> std::iter::Sum for Pair<T> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |sum, item| sum + item)
    }
}

#[ka::device]
fn operators(x: i32) -> [i32; 4] {
    let mut pair = 3 * Pair(x, 1) + Pair::default();
    pair += &-&Pair(2, x);
    let Pair(Pair(a, _), Pair(_, b)) = (0..x).map(|k| Pair(pair, Pair(k, k))).sum();
    [pair.0, a, b, (pair < Pair(4, 0)) as i32 + 2 * (pair != Pair(1, 0)) as i32]
}
same_as_host!(operators_in_generic_impls: operators(i32) -> [i32; 4], -3..8);

#[ka::device]
struct Grid<const W: usize, const H: usize> {
    cells: [[Pair<u32>; W]; H],
    writes: u32,
}

#[ka::device]
impl<const W: usize, const H: usize> Index<(usize, usize)> for Grid<W, H> {
    type Output = Pair<u32>;
    fn index(&self, (x, y): (usize, usize)) -> &Pair<u32> {
        &self.cells[y % H][x % W]
    }
}

#[ka::device]
impl<const W: usize, const H: usize> IndexMut<(usize, usize)> for Grid<W, H> {
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut Pair<u32> {
        self.writes += 1;
        &mut self.cells[y % H][x % W]
    }
}

#[ka::device]
impl Pair<u32> {
    const UNIT: Self = Pair(1, 0);

    fn flip(&mut self) {
        (self.0, self.1) = (self.1, self.0);
    }

    fn total(&self) -> u32 {
        self.0 + 10 * self.1
    }
}

#[ka::device]
fn indexed(x: u32) -> [u32; 2] {
    let (mut grid, k) = (Grid { cells: [[Pair::UNIT; 3]; 2], writes: 0 }, x as usize);
    grid[(k, 1)].0 += x;
    grid[(2, k)].flip();
    let borrowed = &mut grid;
    borrowed[(0, 0)] = Pair(5, 5);
    [grid[(k, 1)].total() + grid[(2, 0)].total(), grid.writes]
}
same_as_host!(index_and_index_mut_are_told_apart: indexed(u32) -> [u32; 2], 0..9);

/// Its methods have the names of the floats' own, as in most numeric crates.
#[ka::device]
trait Real: Copy + Add<Output = Self> + Mul<Output = Self> {
    type Count: Into<u64>;
    const HALF: Self;
    fn sqrt(self) -> Self;
    fn abs(&self) -> Self;
    fn count() -> Self::Count;
    fn norm(self, other: Self) -> Self {
        (self * self + other * other).sqrt().abs() * Self::HALF
    }
}

#[ka::device]
impl Real for f32 {
    type Count = u8;
    const HALF: f32 = 0.5;
    fn sqrt(self) -> f32 {
        f32::sqrt(self)
    }
    fn abs(&self) -> f32 {
        (*self).abs() + 1.0
    }
    fn count() -> u8 {
        4
    }
}

#[ka::device]
fn counted<T: Real>(x: T) -> (T, u64) {
    (x.norm(T::HALF), T::count().into())
}

#[ka::device]
fn reals(x: f32) -> [f32; 4] {
    let (norm, count) = counted(x);
    [norm + count as f32, x.abs(), (&x).abs(), <f32 as Real>::sqrt(x * x)]
}
same_as_host!(a_trait_may_reuse_the_names_of_inherent_methods: reals(f32) -> [f32; 4], [-2.0, 0.0, 3.5]);

/// A body that a macro wrote, in which two variables and two labels are spelled alike.
macro_rules! hygienic {
    ($name:ident, $variable:ident, $label:lifetime, $factor:expr) => {
        #[ka::device]
        fn $name(input: u32) -> u32 {
            let mut $variable = 1;
            let x = input * $factor;
            $label: for _ in 0..3 {
                'inner: for _ in 0..3 {
                    $variable += x;
                    if input == 1 {
                        break $label;
                    }
                    continue 'inner;
                }
            }
            $variable
        }
    };
}
hygienic!(spelled_alike, x, 'inner, 2 + 3);
same_as_host!(macro_hygiene_and_grouping_hold: spelled_alike(u32) -> u32, 0..4);

#[test]
fn the_attribute_keeps_a_fragments_grouping_on_the_host() {
    assert_eq!(spelled_alike(2), 1 + 9 * 2 * (2 + 3));
}

#[ka::device]
macro_rules! mix {
    ($x:ident) => { mix!($x, 1) };
    ($x:ident, $($amount:expr),+) => {{
        let t = 7;
        $($x = $x.rotate_left($amount * 2) ^ t;)+
    }};
}

#[ka::device]
macro_rules! declare {
    ($name:ident = $value:expr) => {
        let doubled = $value * 2;
        let $name = doubled + 1;
    };
}

#[ka::device]
fn macros(x: u32) -> u32 {
    macro_rules! square {
        ($value:expr) => {
            $value * $value
        };
    }
    let (mut t, doubled) = (x, 1000);
    mix!(t);
    mix!(t, 1 + 1, x % 4);
    declare!(odd = x + 1);
    t ^ (odd + doubled) ^ square!(x + 2)
}
same_as_host!(marked_macros_expand_in_a_body: macros(u32) -> u32, 0..9);

#[ka::device]
fn configured(x: u32) -> u32 {
    fn nested<const N: u32>(x: u32) -> u32 {
        x * N + const { N * N }
    }
    #[cfg(not(panic = "unwind"))]
    let x = no_such_function(x);
    #[cfg(panic = "unwind")]
    let x = x + 1;
    let arm = match x {
        #[cfg(not(panic = "unwind"))]
        1 => 500,
        _ => 0,
    };
    debug_assert!(x < 100);
    nested::<3>(x) + cfg!(panic = "unwind") as u32 + size_of::<Pair<u16>>() as u32 + arm
}
same_as_host!(nested_items_and_cfg: configured(u32) -> u32, 0..4);
