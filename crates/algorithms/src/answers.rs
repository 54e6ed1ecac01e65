//! The common reductions, which return their answer.

use crate::check;
use crate::cut::Source;
use crate::key::{is_nan, key_of, rank};
use crate::reduce::answer;
use ka_core::{Closure, Device, DeviceSlice, Int, Number, Result, closure, device};

/// The sum of the elements, or zero if there is none. It waits for the device.
///
/// Integers wrap. `f16` and `bf16` are added up in `f32`, and rounded once.
pub fn sum<T: Number>(device: &Device, x: &DeviceSlice<T>) -> Result<T> {
    let x = x.as_view();
    add_up(device, x.len(), Source::stored::<T>(), closure!(|at: usize| x[at].cast::<T::WorkingNumber>()))
}

/// The [`sum`] of each `x[i] * y[i]`. The lengths must be equal. It waits for the device.
pub fn dot<T: Number>(device: &Device, x: &DeviceSlice<T>, y: &DeviceSlice<T>) -> Result<T> {
    check::length("y", y.len(), x.len(), "`dot` multiplies one with each of `x`")?;
    let (x, y) = (x.as_view(), y.as_view());
    let product = closure!(|at: usize| x[at].cast::<T::WorkingNumber>() * y[at].cast::<T::WorkingNumber>());
    add_up(device, x.len(), Source::stored::<[T; 2]>(), product)
}

fn add_up<T: Number, W: Number>(
    device: &Device,
    len: usize,
    source: Source,
    term: Closure<impl Fn(usize) -> W>,
) -> Result<T> {
    // Only -0.0 leaves every float as it is.
    let zero = W::from_f64(if len == 0 { 0.0 } else { -0.0 });
    answer(device, len, source, term, zero, closure!(|a: W, b: W| a + b)).map(W::cast)
}

/// The least element, unless there is none. It waits for the device.
///
/// A NaN loses to any number, so the result is NaN only if every element is. `-0.0` is less than `0.0`.
pub fn min<T: Number>(device: &Device, x: &DeviceSlice<T>) -> Result<Option<T>> {
    extreme(device, x, false)
}

/// As [`min`], for the greatest. A NaN loses here too.
pub fn max<T: Number>(device: &Device, x: &DeviceSlice<T>) -> Result<Option<T>> {
    extreme(device, x, true)
}

/// The first position of the [`min`], unless there is no element. It waits for the device.
pub fn argmin<T: Number>(device: &Device, x: &DeviceSlice<T>) -> Result<Option<usize>> {
    position(device, x, false)
}

/// The first position of the [`max`], unless there is no element. It waits for the device.
pub fn argmax<T: Number>(device: &Device, x: &DeviceSlice<T>) -> Result<Option<usize>> {
    position(device, x, true)
}

/// The least score wins. `flip` has every bit set if that is the greatest element's, and else none.
#[device]
fn score<T: Number, R: Int>(element: T, flip: R) -> R {
    let place = rank::<T, R>(element);
    if is_nan::<T, R>(place) { R::MAX } else { place ^ flip }
}

fn flip<R: Int>(is_greatest: bool) -> R {
    if is_greatest { R::MAX } else { R::ZERO }
}

fn extreme<T: Number>(device: &Device, x: &DeviceSlice<T>, is_greatest: bool) -> Result<Option<T>> {
    fn by<T: Number, R: Int>(device: &Device, x: &DeviceSlice<T>, flip: R) -> Result<T> {
        let (x, lesser) = (x.as_view(), closure!(|a: R, b: R| if b < a { b } else { a }));
        let entry = closure!(|at: usize| score(x[at], flip));
        // The score of a NaN turns back into one.
        Ok(key_of(answer(device, x.len(), Source::stored::<R>(), entry, R::MAX, lesser)? ^ flip))
    }
    let found = match size_of::<T>() {
        ..=4 => by::<T, u32>(device, x, flip(is_greatest)),
        8 => by::<T, u64>(device, x, flip(is_greatest)),
        _ => by::<T, u128>(device, x, flip(is_greatest)),
    }?;
    Ok((!x.is_empty()).then_some(found))
}

fn position<T: Number>(device: &Device, x: &DeviceSlice<T>, is_greatest: bool) -> Result<Option<usize>> {
    fn by<T: Number, R: Int>(device: &Device, x: &DeviceSlice<T>, flip: R) -> Result<usize> {
        let x = x.as_view();
        let entry = closure!(|at: usize| [score(x[at], flip), R::from_usize(at)]);
        let better = closure!(|a: [R; 2], b: [R; 2]| if b[0] < a[0] { b } else { a });
        Ok(answer(device, x.len(), Source::stored::<[R; 4]>(), entry, [R::MAX, R::ZERO], better)?[1].cast())
    }
    let found = match size_of::<T>() {
        ..=4 if u32::try_from(x.len()).is_ok() => by::<T, u32>(device, x, flip(is_greatest)),
        ..=8 => by::<T, u64>(device, x, flip(is_greatest)),
        _ => by::<T, u128>(device, x, flip(is_greatest)),
    }?;
    Ok((!x.is_empty()).then_some(found))
}
