//! The types and functions that random programs use.

use std::ops::Add;

/// What makes one item differ from another.
pub type Input = [i64; 4];

#[ka::device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Shape<T> {
    Empty,
    One(T),
    Two { a: T, b: T },
    Row([T; 4]),
}

#[ka::device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Stack<T> {
    pub first: T,
    pub rest: [T; 2],
    pub last: Option<T>,
}

#[ka::device]
impl<T: Copy + Add<Output = T>> Stack<T> {
    pub fn push(&mut self, value: T) {
        *self = Self { first: value, rest: [self.first, self.rest[0]], last: Some(self.rest[1]) };
    }

    pub fn pop(&mut self) -> Option<T> {
        self.rest = [self.rest[1], self.last.take()?];
        Some(self.first)
    }

    pub fn total(&self) -> T {
        self.rest.iter().chain(&self.last).fold(self.first, |sum, &item| sum + item)
    }
}

#[ka::device]
impl<T: Add<Output = T>> Add<T> for Stack<T> {
    type Output = Self;

    fn add(self, value: T) -> Self {
        Self { first: self.first + value, ..self }
    }
}

#[ka::device]
pub fn twice<T>(value: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(value);
    step(once)
}

/// Makes a result depend on all of `value`.
#[ka::device]
pub fn mix(hash: u64, value: impl Digest) -> u64 {
    (hash ^ value.digest()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[ka::device]
pub trait Digest: Copy {
    fn digest(self) -> u64;
}

macro_rules! digests {
    ($($($ty:ty)* => |$value:ident| $digest:expr;)*) => {$($(
        #[ka::device]
        impl Digest for $ty {
            fn digest(self) -> u64 {
                let $value = self;
                $digest
            }
        }
    )*)*};
}
digests! {
    i8 i16 i32 i64 isize u8 u16 u32 usize => |value| value as u64;
    u64 => |value| value;
    i128 u128 => |value| mix(value as u64, (value >> 64) as u64);
    f32 f64 => |value| if value.is_nan() { 1 } else { value.to_bits().digest() };
}

#[ka::device]
impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self) -> u64 {
        mix(mix(1, self.0), self.1)
    }
}

#[ka::device]
impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> u64 {
        self.into_iter().fold(2, mix)
    }
}

#[ka::device]
impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 {
        self.map_or(3, |value| mix(4, value))
    }
}

#[ka::device]
impl<T: Digest> Digest for Shape<T> {
    fn digest(self) -> u64 {
        match self {
            Self::Empty => 5,
            Self::One(value) => mix(6, value),
            Self::Two { a, b } => mix(7, (a, b)),
            Self::Row(row) => mix(8, row),
        }
    }
}

#[ka::device]
impl<T: Digest> Digest for Stack<T> {
    fn digest(self) -> u64 {
        (self.first, (self.rest, self.last)).digest()
    }
}
