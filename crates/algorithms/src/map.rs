//! One result for each element.

use crate::check;
use ka_core::{Closure, Device, DeviceSlice, Element, Result, global_id, kernel};

/// Sets each `out[i]` to `f(x[i])`. The lengths must be equal.
pub fn map<T: Element, U: Element>(
    device: &Device,
    out: &mut DeviceSlice<U>,
    x: &DeviceSlice<T>,
    f: Closure<impl Fn(T) -> U>,
) -> Result<()> {
    check::length("out", out.len(), x.len(), "`map` writes one for each of `x`")?;
    device.launch(x.len(), map_each(out, x, f))
}

#[kernel]
fn map_each<T: Element, U: Element>(out: &mut [U], x: &[T], f: Closure<impl Fn(T) -> U>) {
    out[global_id()] = f(x[global_id()]);
}
