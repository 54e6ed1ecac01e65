//! The launch of a kernel that prints. It waits, so that the launching thread can print what was written.

use super::{Device, Region};
use crate::Result;
use crate::output::{BUFFER_WORDS, CAPACITY, Channel, MAX_DROPPED, Output};
use crate::value::MAX_PRINTED_SCALARS;

/// Calls `launch` with an empty buffer for the kernel's output, and prints that. Faults are left unheard.
#[cold]
pub(super) fn launch(
    device: &Device,
    kernel: &str,
    output: &Output,
    launch: impl FnOnce(&Region) -> Result<()>,
) -> Result<()> {
    let mut buffer = device.alloc::<u64>(BUFFER_WORDS as usize)?;
    buffer.slice_mut(..1)?.fill(0)?;
    launch(buffer.region())?;

    let mut counters = [0u32; 2];
    device.stream.peek(buffer.slice(..1)?.region(), bytemuck::cast_slice_mut(&mut counters))?;
    let [reserved, dropped] = counters;
    let mut records = vec![0u64; (reserved as usize).min(buffer.len() - 1)];
    device.stream.peek(buffer.slice(1..1 + records.len())?.region(), bytemuck::cast_slice_mut(&mut records))?;

    // Only these macros go where a test's output is captured.
    output.replay(&records, |channel, text| match channel {
        Channel::Stdout => print!("{text}"),
        Channel::Stderr => eprint!("{text}"),
    });
    if dropped > 0 {
        let (bound, mib) = (if dropped >= MAX_DROPPED { "at least " } else { "" }, (CAPACITY * 8) >> 20);
        eprintln!(
            "ka: kernel `{kernel}` printed too much, and {bound}{dropped} of its lines were dropped: a launch has room \
             for {mib} MiB, and a line for {MAX_PRINTED_SCALARS} numbers"
        );
    }
    Ok(())
}
