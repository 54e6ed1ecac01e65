//! Bessel functions of whole orders.
//!
//! Where they oscillate, their error is some units in the last place of the height of the waves, and not of the result.

use crate::stdlib::number::{Float, Int};
use crate::stdlib::primitives::cast;
use ka_macros::twins;
use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, LN_2};

const EULER: f64 = 0.577_215_664_901_532_9;

/// `([J₀, J₁], [Y₀, Y₁])`. Only a number that is not negative has the last two.
#[twins]
pub fn first_two<T: Float>(x: T) -> ([T; 2], [T; 2]) {
    let is_double = T::Bits::BITS == 64;
    if x < cast(if is_double { 25 } else { 10 }) {
        return near(x, if is_double { 32 } else { 14 });
    }
    let (terms, (sin, cos)) = (if is_double { 11 } else { 5 }, x.sin_cos());
    let ((p0, q0), (p1, q1)) = (hankel(0, x, terms), hankel(4, x, terms));
    let (sum, difference, height) = (sin + cos, sin - cos, cast::<T>(FRAC_1_PI).sqrt() / x.sqrt());
    let scaled = |wave: T| if x.is_infinite() { T::ZERO } else { height * wave };
    (
        [scaled(p0 * sum - q0 * difference), scaled(p1 * difference + q1 * sum)],
        [scaled(p0 * difference + q0 * sum), scaled(q1 * difference - p1 * sum)],
    )
}

/// The two asymptotic series, for the order whose square is a quarter of `mu`.
#[twins]
fn hankel<T: Float>(mu: i32, x: T, terms: i32) -> (T, T) {
    let step = (cast::<T>(8) * x).recip();
    let ratio = |k: i32| cast::<T>(mu - (2 * k - 1) * (2 * k - 1)) / cast::<T>(k) * step;
    let (mut p, mut q) = (T::ONE, T::ONE);
    for k in (1..=terms).rev() {
        p = T::ONE - p * ratio(2 * k - 1) * ratio(2 * k);
        q = T::ONE - q * ratio(2 * k) * ratio(2 * k + 1);
    }
    (p, q * ratio(1))
}

/// Miller's recurrence down from the order `2 * pairs`, with Neumann's series for the second kind.
///
/// It runs on Jₙ over its leading term, (x/2)ⁿ/n!, which can't overflow. So the series are summed as polynomials.
#[twins]
fn near<T: Float>(x: T, pairs: i32) -> ([T; 2], [T; 2]) {
    let half = x * cast::<T>(0.5f32);
    let over = |n: i32| half * half / cast::<T>(n * (n + 1));
    let (mut even, mut odd) = (T::ONE, T::ONE);
    let (mut evens, mut for_y0, mut for_y1) = (T::ZERO, T::ZERO, T::ZERO);
    for k in (1..=pairs).rev() {
        // They are at the orders 2k and 2k + 1.
        evens = (even + evens) * over(2 * k - 1);
        for_y0 = (even / cast::<T>(k) - for_y0) * over(2 * k - 1);
        for_y1 = (odd * cast::<T>(2 * k + 1) / cast::<T>(k * (k + 1)) - for_y1) * over(2 * k);
        odd = even - odd * over(2 * k);
        even = odd - even * over(2 * k - 1);
    }
    let (total, log) = (even + evens + evens, x.ln() + cast::<T>(EULER - LN_2));
    let (j0, j1, factor) = (even / total, odd * half / total, cast::<T>(FRAC_2_PI));
    let y1 = factor * ((log - T::ONE) * j1 + for_y1 * half / total) - factor * j0 / x;
    ([j0, j1], [factor * (log * j0 + (for_y0 + for_y0) / total), if x == T::ZERO { T::NEG_INFINITY } else { y1 }])
}

/// The function of an order, from those of 0 and 1. It stops at an infinity.
#[twins]
fn upwards<T: Float>([mut this, mut next]: [T; 2], order: u32, x: T) -> T {
    for n in 1..=order {
        (this, next) = (next, cast::<T>(n) * cast::<T>(2) / x * next - this);
        if this.is_infinite() {
            break;
        }
    }
    this
}

#[twins]
pub fn first_kind<T: Float>(order: i32, x: T) -> T {
    let (n, size) = (order.unsigned_abs(), x.abs());
    let first = first_two(size).0;
    let value = if n > 1 && cast::<T>(n) > size { downwards(first, n, size) } else { upwards(first, n, size) };
    if n & 1 == 1 && (order < 0) != x.is_sign_negative() { -value } else { value }
}

/// Past the order `x`, the first kind is stable only from high orders to low. Any start far enough up gives its shape.
#[twins]
fn downwards<T: Float>(first: [T; 2], order: u32, x: T) -> T {
    let (mut this, mut above, mut wanted) = (T::ONE, T::ZERO, T::ZERO);
    for n in (1..order + 16 + (cast::<T>(order) * cast::<T>(40)).sqrt().cast::<u32>()).rev() {
        wanted = if n == order { this } else { wanted };
        // All three are kept in proportion, with the largest at 1.
        let below = cast::<T>(n) * cast::<T>(2) * this - x * above;
        let largest = below.abs().max((x * this).abs());
        (this, above, wanted) = (below / largest, x * this / largest, wanted * (x / largest));
    }
    wanted * if this.abs() > above.abs() { first[0] / this } else { first[1] / above }
}

#[twins]
pub fn second_kind<T: Float>(order: i32, x: T) -> T {
    let value = upwards(first_two(x).1, order.unsigned_abs(), x);
    if order < 0 && order & 1 == 1 { -value } else { value }
}
