//! Where a piece of an array lies.

use ka_core::device;
use std::ops::Range;

/// The positions in piece number `index` of `len` elements. The last piece may be short, and later ones are empty.
#[device]
pub fn piece(index: usize, piece_len: usize, len: usize) -> Range<usize> {
    let start = (index * piece_len).min(len);
    start..(start + piece_len).min(len)
}
