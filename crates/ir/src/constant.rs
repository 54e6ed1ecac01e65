//! Scalars whose value is known.

use crate::Type;
use std::fmt;

/// A scalar of any [`Type`]. Two are equal when their types and bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: Type,
    bits: u64,
}

impl Constant {
    /// The value that has the low bits of `bits`.
    #[inline]
    pub const fn from_bits(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & ty.mask() }
    }

    /// `value as ty`: it wraps to an integer and rounds to a float.
    #[inline]
    pub fn from_int(ty: Type, value: i128) -> Self {
        match ty {
            Type::F32 => (value as f32).into(),
            Type::F64 => (value as f64).into(),
            _ => Self::from_bits(ty, value as u64),
        }
    }

    /// `value as ty`: it saturates to an integer and rounds to a float.
    #[inline]
    pub fn from_float(ty: Type, value: f64) -> Self {
        match ty {
            Type::F32 => (value as f32).into(),
            Type::F64 => value.into(),
            _ => Self::from_int(ty, (value as i128).clamp(ty.range().0, ty.range().1)),
        }
    }

    /// Its type.
    #[inline]
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// Its bits, extended with zeros.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `Bool`.
    #[inline]
    pub const fn as_int(self) -> i128 {
        let unused = 64 - self.ty.bits();
        if self.ty.is_signed() { ((self.bits << unused) as i64 >> unused) as i128 } else { self.bits as i128 }
    }

    /// The value of a float.
    #[inline]
    pub const fn as_float(self) -> f64 {
        if matches!(self.ty, Type::F32) { f32::from_bits(self.bits as u32) as f64 } else { f64::from_bits(self.bits) }
    }
}

macro_rules! from_primitives {
    ($($primitive:ty => $ty:ident),*) => {$(
        impl From<$primitive> for Constant {
            #[inline]
            fn from(value: $primitive) -> Self {
                Self::from_bits(Type::$ty, value as u64)
            }
        }
    )*};
}
from_primitives!(bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
from_primitives!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);

impl From<f32> for Constant {
    #[inline]
    fn from(value: f32) -> Self {
        Self::from_bits(Type::F32, value.to_bits().into())
    }
}

impl From<f64> for Constant {
    #[inline]
    fn from(value: f64) -> Self {
        Self::from_bits(Type::F64, value.to_bits())
    }
}

/// As Rust's `{:?}` shows the primitive.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::Bool => write!(f, "{}", self.bits != 0),
            Type::F32 => write!(f, "{:?}", self.as_float() as f32),
            Type::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_int()),
        }
    }
}
