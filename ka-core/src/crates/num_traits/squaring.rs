//! Whole powers of any type that has products.

use super::basics::One;
use crate::stdlib::int::is_constant;
use crate::stdlib::number::Int;
use crate::stdlib::primitives::cast;
use ka_macros::twins;

/// By squaring, from the lowest bit up. Nothing is multiplied by one, which would change a complex infinity, and no square
/// is taken that is not used, which might overflow. A small constant exponent leaves no loop.
#[twins]
pub fn power<T: One, E: Int>(base: T, exponent: E, times: impl Fn(T, T) -> Option<T>) -> Option<T> {
    let (mut square, mut rest, mut result) = (base, exponent, None);
    let mut step = || {
        if rest & E::ONE != E::ZERO {
            result = Some(result.map_or(Some(square), |result| times(result, square))?);
        }
        rest >>= 1;
        if rest != E::ZERO {
            square = times(square, square)?;
        }
        Some(rest != E::ZERO)
    };
    if is_constant(cast(exponent)) && exponent < cast(16) {
        _ = (step()?, step()?, step()?, step()?);
    } else {
        while step()? {}
    }
    Some(result.unwrap_or(T::one()))
}
