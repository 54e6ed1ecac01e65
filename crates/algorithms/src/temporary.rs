//! Buffers that an algorithm fills itself, and that so need no zeros.

use ka_core::bytemuck::Pod;
use ka_core::{Buffer, Device, DeviceSlice, Result};

/// The folder of this crate's source.
const FOLDER: &str = file!().split_at(file!().len() - "temporary.rs".len()).0;

ka_core::__private::submit!(ka_core::__private::OwnSource(FOLDER));

/// A buffer for which the caller sees to it that each element is written before it is read.
pub fn temporary<T: Pod>(device: &Device, len: usize) -> Result<Buffer<T>> {
    // SAFETY: every algorithm does, unless a user's closure faults or has effects.
    unsafe { ka_core::__private::temporary(device, len, FOLDER) }
}

/// Calls `change` with `x`. If each launch that writes `x` would copy it back to the host, it gets a copy instead.
pub fn in_place<T: Pod>(
    device: &Device,
    x: &mut DeviceSlice<T>,
    change: impl FnOnce(&mut DeviceSlice<T>) -> Result<()>,
) -> Result<()> {
    if !ka_core::__private::is_mirrored(x) {
        return change(x);
    }
    let mut copy = temporary(device, x.len())?;
    device.copy(&mut copy, x)?;
    change(&mut copy)?;
    device.copy(x, &copy)
}
