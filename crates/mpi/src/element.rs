//! What two ranks compare of their elements' types.
//!
//! The ranks may be different programs, or builds of one, so a `TypeId` or a path would tell equal types apart. What
//! counts is the type's own name, with those of its parameters.

use bytemuck::{Pod, Zeroable};
use std::fmt;

/// The bytes of a name that are sent for messages to show.
const SHOWN_BYTES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct ElementType {
    hash: u64,
    shown: [u8; SHOWN_BYTES],
}

impl ElementType {
    pub fn of<T>() -> Self {
        let (name, mut shown) = (plain_name(std::any::type_name::<T>()), [0; SHOWN_BYTES]);
        shown.iter_mut().zip(name.bytes()).for_each(|(to, byte)| *to = byte);
        Self { hash: stable_hash(name.as_bytes()), shown }
    }
}

/// The elements' sizes are compared too, so an array is named for its innermost items.
fn plain_name(mut full: &str) -> String {
    while let Some((items, _)) = full.strip_prefix('[').and_then(|array| array.rsplit_once(';')) {
        full = items;
    }
    let is_in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let mut name = String::new();
    for piece in full.split_inclusive(|c| !is_in_path(c)) {
        let path = piece.trim_end_matches(|c| !is_in_path(c));
        match path.rsplit("::").next().unwrap_or(path) {
            word @ ("usize" | "isize") => name += &format!("{}{}", &word[..1], usize::BITS),
            word => name += word,
        }
        name += piece[path.len()..].trim();
    }
    name
}

/// FNV-1a, which unlike std's hashes is the same in every build.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", String::from_utf8_lossy(&self.shown).trim_end_matches('\0'))
    }
}
