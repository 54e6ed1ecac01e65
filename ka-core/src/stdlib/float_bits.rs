//! The methods of `f32` and `f64` that go by their bits.

use super::number::Int;
use super::primitives::cast;
use ka_macros::twins;

macro_rules! floats {
    ($($twins:ident: $ty:ident, $bits:ident, $bytes:literal;)*) => {$(
        #[twins($twins)]
        impl $ty {
            fn to_le_bytes(self) -> [u8; $bytes] {
                self.to_bits().to_le_bytes()
            }

            fn to_be_bytes(self) -> [u8; $bytes] {
                self.to_bits().to_be_bytes()
            }

            fn to_ne_bytes(self) -> [u8; $bytes] {
                self.to_le_bytes()
            }

            fn from_le_bytes(bytes: [u8; $bytes]) -> $ty {
                $ty::from_bits($bits::from_le_bytes(bytes))
            }

            fn from_be_bytes(bytes: [u8; $bytes]) -> $ty {
                $ty::from_bits($bits::from_be_bytes(bytes))
            }

            fn from_ne_bytes(bytes: [u8; $bytes]) -> $ty {
                $ty::from_le_bytes(bytes)
            }

            unsafe fn to_int_unchecked<To: Int>(self) -> To {
                cast(self)
            }

            fn next_up(self) -> $ty {
                let bits = self.to_bits();
                $ty::from_bits(match () {
                    _ if self.is_nan() || bits == $ty::INFINITY.to_bits() => bits,
                    _ if bits << 1 == 0 => 1,
                    _ => bits + 1 - 2 * cast::<$bits>(self.is_sign_negative()),
                })
            }

            fn next_down(self) -> $ty {
                -(-self).next_up()
            }
        }
    )*};
}
floats! {
    SingleTwins: f32, u32, 4;
    DoubleTwins: f64, u64, 8;
}
