//! Maps, reductions, scans, sorts, searches and matrix products over a device's buffers.
//!
//! They take any length, and your own closures and element types. Each queues its work and returns,
//! but for those that return an answer, such as [`sum`] and [`filter`], which wait for it.
//!
//! - An operator must be associative. It need not be commutative, and needs no identity.
//! - On one device, the same floats always give the same bits.
//! - Lengths that do not match are `ErrorKind::InvalidInput`.
//! - If there is no memory for a temporary buffer, the error comes before anything is written.

mod answers;
mod check;
mod combine;
mod cut;
mod filter;
mod fold;
mod key;
mod lanes;
mod map;
mod matmul;
mod merge;
mod piece;
mod radix;
mod reduce;
mod scan;
mod search;
mod survey;
mod temporary;
mod tile;

pub use answers::{argmax, argmin, dot, max, min, sum};
pub use filter::{all, any, filter};
pub use fold::{Foldable, fold};
pub use map::map;
pub use matmul::{matmul, matmul_map};
pub use merge::sort_by;
pub use radix::{argsort, sort, sort_pairs};
pub use reduce::{map_reduce, reduce, reduce_axis};
pub use scan::{exclusive_scan, inclusive_scan};
pub use search::{lower_bounds, upper_bounds};
