//! Atomic operations on buffers and shared memory.

use super::builtin;
use crate::description::Layout;
use crate::host::launch::arguments::Arguments;
use crate::lower::Val;
use crate::stdlib::number::{Int, Number};
use crate::value::Value;
use ka_ir::{AtomicOp, BinaryOp};
use ka_macros::device;

/// A number that items update at the same time. Its operations are relaxed.
///
/// A kernel gets them as a `&[Atomic<T>]`, for which the host passes `&mut` a buffer of `T`, or from
/// `shared::<[Atomic<T>; N]>()`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Atomic<T>(T);

/// A number of up to 64 bits, which can be [`Atomic`]. Those of 64 need `Feature::Atomics64`.
#[diagnostic::on_unimplemented(message = "an `Atomic` holds an integer or float of up to 64 bits, not `{Self}`")]
pub trait AtomicValue: Number {}

macro_rules! atomic_values {
    ($($ty:ty)*) => {$(impl AtomicValue for $ty {})*};
}
atomic_values!(i8 u8 i16 u16 half::f16 half::bf16 i32 u32 f32 i64 u64 f64 isize usize);

// SAFETY: it is laid out as its `T` is.
unsafe impl<T: AtomicValue> Value for Atomic<T> {
    fn layout() -> Layout {
        T::layout()
    }

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
    }

    fn pad(arguments: &mut Arguments<'_>) {
        T::pad(arguments);
    }
}

macro_rules! updates {
    (impl<T: AtomicValue $(+ $bound:ident)?> { $($(#[$doc:meta])* $name:ident: $op:expr;)* }) => {
        #[device]
        #[allow(unused_variables)]
        impl<T: AtomicValue $(+ $bound)?> Atomic<T> {$(
            $(#[$doc])*
            pub fn $name(&self, value: T) -> T {
                builtin!(|cx, [atomic, value]| cx.atomic($op, atomic, &[value], T::TYPE))
            }
        )*}
    };
}
updates!(impl<T: AtomicValue> {
    /// Stores `value`, and returns what was there.
    swap: AtomicOp::Swap;
    /// Adds `value`, and returns what was there. Integers wrap.
    fetch_add: AtomicOp::Update(BinaryOp::Add);
    /// Subtracts `value`, and returns what was there. Integers wrap.
    fetch_sub: AtomicOp::Update(BinaryOp::Sub);
    /// Keeps the lesser, and returns what was there.
    fetch_min: AtomicOp::Update(BinaryOp::Min);
    /// Keeps the greater, and returns what was there.
    fetch_max: AtomicOp::Update(BinaryOp::Max);
});
updates!(impl<T: AtomicValue + Int> {
    /// Applies `&`, and returns what was there.
    fetch_and: AtomicOp::Update(BinaryOp::And);
    /// Applies `|`, and returns what was there.
    fetch_or: AtomicOp::Update(BinaryOp::Or);
    /// Applies `^`, and returns what was there.
    fetch_xor: AtomicOp::Update(BinaryOp::Xor);
});

#[device]
#[allow(unused_variables)]
impl<T: AtomicValue> Atomic<T> {
    /// What is there now.
    pub fn load(&self) -> T {
        builtin!(|cx, [atomic]| cx.atomic(AtomicOp::Load, atomic, &[], T::TYPE))
    }

    /// Stores `value`.
    pub fn store(&self, value: T) {
        builtin!(|cx, [atomic, value]| cx.atomic(AtomicOp::Store, atomic, &[value], T::TYPE).map(|_| Val::unit()))
    }

    /// Stores `new` if what is there has the bits of `current`. It returns what was there: as `Ok` if it stored.
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let old = self.exchange_if(current, new);
        if Self::same_bits(old, current) { Ok(old) } else { Err(old) }
    }

    /// Stores what `update` makes of the value that is there, and tries again if another item was faster.
    /// It returns that value: as `Err` if `update` gave `None`, and nothing was stored.
    pub fn fetch_update(&self, mut update: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let mut seen = self.load();
        while let Some(new) = update(seen) {
            match self.compare_exchange(seen, new) {
                Ok(old) => return Ok(old),
                Err(now) => seen = now,
            }
        }
        Err(seen)
    }

    fn exchange_if(&self, current: T, new: T) -> T {
        builtin!(|cx, [atomic, current, new]| cx.atomic(AtomicOp::CompareExchange, atomic, &[current, new], T::TYPE))
    }

    fn same_bits(a: T, b: T) -> bool {
        builtin!(|cx, [a, b]| {
            let (a, b) = (cx.stored_bits(a)?, cx.stored_bits(b)?);
            let [a, b] = [a, b].map(|value| cx.bitcast(value, cx.ty(value).unsigned()));
            Ok(cx.compare(ka_ir::CompareOp::Eq, a, b).into())
        })
    }
}
