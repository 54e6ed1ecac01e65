//! A library as its author would write it, with `#[cfg_attr(feature = "ka", ..)]` as its only word of `ka`.
#![no_std]
#![forbid(unsafe_code, missing_docs, missing_debug_implementations)]

mod lerp;

pub use lerp::lerp;

/// Two numbers.
#[cfg_attr(feature = "ka", ka::device)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pair {
    /// The first.
    pub a: f32,
    /// The second.
    pub b: f32,
}

/// Where in a [`Pair`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "ka", derive(ka::Value))]
pub enum At {
    /// At `a`.
    Start,
    /// At this fraction of the way to `b`.
    Fraction(f32),
}

#[cfg_attr(feature = "ka", ka::device)]
impl Pair {
    /// The number at a place.
    pub fn at(self, place: At) -> f32 {
        assert_eq!(self.a.min(self.b), self.a, "a pair is in order");
        match place {
            At::Start => self.a,
            At::Fraction(t) => lerp(self.a, self.b, t),
        }
    }

    /// Its parts, with their names.
    #[cfg_attr(feature = "ka", ka::host)]
    pub fn describe(&self, mut note: impl FnMut(&dyn core::fmt::Display)) {
        note(&format_args!("a = {}, b = {}", self.a, self.b));
    }
}
