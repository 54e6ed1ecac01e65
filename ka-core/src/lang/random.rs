//! Random numbers that depend on a seed and a stream alone, so that they are the same on every device.

use super::for_devices;
use crate::stdlib::number::{Float, Number};
use crate::stdlib::primitives::hidden_state;
use ka_ir::Builtin;
use ka_macros::{Value, device, twins};

/// The counter-based generator Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
///
/// It works on the host and in kernels. The seed is its key, and the stream is the upper half of its counter.
#[device]
#[derive(Clone, Debug, Value)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of words that have been drawn.
    drawn: u64,
    /// The rest of the current block, next first.
    words: [u32; 4],
}

#[device]
impl Philox {
    /// The start of one of a seed's 2^64 streams.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, drawn: 0, words: [0; 4] }
    }

    /// An integer with every value alike, or a float in `0.0..1.0`.
    pub fn random<T: Random>(&mut self) -> T {
        T::draw(self)
    }

    /// A float from the standard normal distribution, by the method of Box and Muller.
    pub fn normal<T: Random + Float>(&mut self) -> T {
        let (unit, turns) = (T::ONE - self.random::<T>(), self.random::<T>());
        (T::from_f64(-2.0) * ln(unit)).sqrt() * cos_of_turns(turns)
    }

    fn word(&mut self) -> u32 {
        if self.drawn.is_multiple_of(4) {
            self.words = self.block(self.drawn / 4);
        }
        let [word, a, b, c] = self.words;
        (self.words, self.drawn) = ([a, b, c, 0], self.drawn.wrapping_add(1));
        word
    }

    fn block(&self, number: u64) -> [u32; 4] {
        let halves = |whole: u64| (whole as u32, (whole >> 32) as u32);
        let (((mut a, mut b), (mut c, mut d)), mut key) = ((halves(number), halves(self.stream)), halves(self.seed));
        for _ in 0..10 {
            let (first, second) = (halves(u64::from(a) * 0xd251_1f53), halves(u64::from(c) * 0xcd9e_8d57));
            (a, b, c, d) = (second.1 ^ b ^ key.0, second.0, first.1 ^ d ^ key.1, first.0);
            key = (key.0.wrapping_add(0x9e37_79b9), key.1.wrapping_add(0xbb67_ae85));
        }
        [a, b, c, d]
    }
}

/// A number that can be drawn: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
#[device]
pub trait Random: Number {
    #[doc(hidden)]
    fn draw(generator: &mut Philox) -> Self;
}

macro_rules! draws {
    ($($ty:ty: |$generator:ident| $value:expr;)*) => {$(
        #[device]
        impl Random for $ty {
            fn draw($generator: &mut Philox) -> Self {
                $value
            }
        }
    )*};
}
draws! {
    u32: |generator| generator.word();
    i32: |generator| generator.word() as i32;
    u64: |generator| u64::from(generator.word()) | u64::from(generator.word()) << 32;
    i64: |generator| generator.random::<u64>() as i64;
    f32: |generator| (generator.word() >> 8) as f32 / (1 << 24) as f32;
    f64: |generator| (generator.random::<u64>() >> 11) as f64 / (1u64 << 53) as f64;
}

// Each device has its own `ln` and `cos`. These use exact operations alone, so they give the same bits everywhere.

/// The logarithm of a number from 2^-53 to 1.
#[device]
fn ln<T: Float>(mut x: T) -> T {
    let mut halvings = 0;
    for step in [32, 16, 8, 4, 2, 1] {
        let scaled = x * (1u64 << step).cast::<T>();
        if scaled < T::from_f64(std::f64::consts::SQRT_2) {
            (x, halvings) = (scaled, halvings + step);
        }
    }
    // Now `s` is below 0.18, and ln x = 2 (s + s^3/3 + s^5/5 + ...).
    let s = (x - T::ONE) / (x + T::ONE);
    let terms = if size_of::<T>() == 4 { 5 } else { 11 };
    let series = (0..terms).rev().fold(T::ZERO, |sum, k| sum * (s * s) + T::from_usize(2 * k + 1).recip());
    (s + s) * series - T::from_usize(halvings) * T::from_f64(std::f64::consts::LN_2)
}

/// The cosine of a part of a full turn, from 0 to 1.
#[device]
fn cos_of_turns<T: Float>(turns: T) -> T {
    // The sine of an angle of at most a quarter turn, by its Taylor series.
    let angle = ((turns - T::from_f64(0.5)).abs() - T::from_f64(0.25)) * (T::PI + T::PI);
    let terms = if size_of::<T>() == 4 { 6 } else { 10 };
    let nest = |inner: T, k: usize| T::ONE - inner * (angle * angle) * T::from_usize(2 * k * (2 * k + 1)).recip();
    angle * (1..terms + 1).rev().fold(T::ONE, nest)
}

/// The launch's seed, and this item's row-major position. Only one dimension has a position with an offset.
#[twins]
fn seed_and_item() -> (u64, u64) {
    builtin!(|cx, []| {
        let (index, shape) = (cx.axes(Builtin::GlobalIndex), cx.axes(Builtin::GlobalShape));
        let item = if index.len() == 1 { cx.global_id()? } else { cx.row_major(&index, &shape) };
        Ok(crate::lower::Val::tuple([cx.seed(), item]))
    })
}

#[twins]
fn own_generator<'a>() -> &'a mut Philox {
    hidden_state(|| {
        let (seed, item) = seed_and_item();
        &mut Philox::new(seed, item)
    })
}

for_devices! {
    /// The next number of this item's own generator, `Philox::new(seed, global_id())`: see [`Philox::random`].
    ///
    /// The launch must have a [`seed`](crate::Kernel::seed).
    pub fn random[T: Random]() -> T {
        own_generator().random()
    }

    /// As [`random`], from the standard normal distribution.
    pub fn normal[T: Random + Float]() -> T {
        own_generator().normal()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The three known-answer vectors of the authors' library, Random123.
    #[test]
    fn philox_matches_its_published_vectors() {
        assert_eq!(Philox::new(0, 0).block(0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        assert_eq!(Philox::new(!0, !0).block(!0), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
        let digits_of_pi = Philox::new(0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e).block(0x85a3_08d3_243f_6a88);
        assert_eq!(digits_of_pi, [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]);
    }

    #[test]
    fn our_ln_and_cos_agree_with_stds() {
        let units = (1..=2000).map(|k| f64::from(k) / 2000.0).chain((0..=53).map(|bit| 0.5f64.powi(bit)));
        for x in units {
            let (log, cos, single) = (x.ln(), (x * std::f64::consts::TAU).cos(), x as f32);
            assert!((ln(x) - log).abs() <= 4.0 * f64::EPSILON * log.abs(), "ln {x}");
            assert!((ln(single) - single.ln()).abs() <= 4.0 * f32::EPSILON * single.ln().abs(), "ln {x}");
            assert!((cos_of_turns(x) - cos).abs() <= 8.0 * f64::EPSILON, "cos {x}");
            assert!((f64::from(cos_of_turns(single)) - cos).abs() <= 4.0 * f64::from(f32::EPSILON), "cos {x}");
        }
    }
}
