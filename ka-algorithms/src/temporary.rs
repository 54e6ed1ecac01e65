//! Buffers that an algorithm fills itself, and that so need no zeros.

use ka_core::bytemuck::Pod;
use ka_core::{Buffer, Device, Result};

/// The folder of this crate's source.
const FOLDER: &str = file!().split_at(file!().len() - "temporary.rs".len()).0;

/// A buffer for which the caller sees to it that each element is written before it is read.
pub fn temporary<T: Pod>(device: &Device, len: usize) -> Result<Buffer<T>> {
    // SAFETY: every algorithm does, unless a user's closure faults or has effects.
    unsafe { ka_core::__private::temporary(device, len, FOLDER) }
}
