//! Buffers, pinned memory and the program's own, and the copies between them.

mod access;
mod borrowed;
pub mod buffer;
pub mod copy;
mod host_block;
pub mod pinned;
pub mod slice;
pub mod storage;
mod zeroing;
