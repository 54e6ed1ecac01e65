//! Compares a device's results with the host's.

use crate::Result;
use std::fmt::Debug;

/// Numbers that look random, and are the same in every run.
pub fn sample(len: usize) -> Vec<u32> {
    // A prime, so that no block that a device misplaces is likely to look the same.
    const PERIOD: usize = 65_521;
    let period = Vec::from_iter((0..len.min(PERIOD)).map(|i| ka::random::Philox::new(1, i as u64).random::<u32>()));
    let mut numbers = period.repeat(len.div_ceil(PERIOD));
    numbers.truncate(len);
    numbers
}

pub fn equal<T: Debug + PartialEq>(found: &[T], expected: &[T]) -> Result {
    if found == expected { Ok(()) } else { alike(found, expected, T::eq) }
}

/// The error tells of the first pair that is not alike.
pub fn alike<T: Debug>(found: &[T], expected: &[T], are_alike: impl Fn(&T, &T) -> bool) -> Result {
    if found.len() != expected.len() {
        return Err(format!("there are {} elements, but should be {}", found.len(), expected.len()).into());
    }
    match found.iter().zip(expected).position(|(found, expected)| !are_alike(found, expected)) {
        Some(at) => Err(format!("element {at} is {:?}, but should be {:?}", found[at], expected[at]).into()),
        None => Ok(()),
    }
}
