//! A pass of the radix sort, in which one item takes each run.

use crate::cut::{piece, run_id};
use crate::key::{DIGITS, digit};
use ka_core::{Element, Number, global_size, kernel};

#[kernel]
pub fn count_digits<K: Number>(counts: &mut [usize], keys: &[K], run_len: usize, shift: u32) {
    let mut own = [0usize; DIGITS];
    for &key in &keys[piece(run_id(), run_len, keys.len())] {
        own[digit(key, shift)] += 1;
    }
    for (digit, &count) in own.iter().enumerate() {
        counts[digit * global_size() + run_id()] = count;
    }
}

#[kernel]
pub fn scatter<K: Number, V: Element>(
    to_keys: &mut [K],
    to_values: &mut [V],
    keys: &[K],
    values: &[V],
    run_len: usize,
    starts: &[usize],
    shift: u32,
) {
    let mut next: [usize; DIGITS] = std::array::from_fn(|digit| starts[digit * global_size() + run_id()]);
    for from in piece(run_id(), run_len, keys.len()) {
        let key = keys[from];
        let to = next[digit(key, shift)];
        next[digit(key, shift)] = to + 1;
        to_keys[to] = key;
        if !values.is_empty() {
            to_values[to] = values[from];
        }
    }
}
