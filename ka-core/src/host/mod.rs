//! The host's side: devices, buffers, ranges and launches.

mod arguments;

pub use arguments::Arguments;
pub(crate) use arguments::Region;
