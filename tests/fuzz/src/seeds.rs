//! Which programs a run takes.

use std::ops::Range;

/// The seeds of a quick run, `0..count`, unless `KA_FUZZ_SEEDS` asks for others, as in `500..10000`.
///
/// # Panics
///
/// If that variable is not such a range.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(text) = std::env::var("KA_FUZZ_SEEDS") else { return 0..count };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("KA_FUZZ_SEEDS should be a range such as 0..10000")
}
