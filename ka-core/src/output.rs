//! What a kernel prints: the records that its items write, and the text that those stand for.
//!
//! A kernel that prints has one more buffer, of `u64`s. The first is two `u32`s: the number of words that
//! have been reserved after it, and the number of records that found no room. Each record is its site and
//! its length as two `u32`s, the position of its item, and a word for each scalar that is printed.

use crate::twin::{ELIDED, Formatter};
use crate::value::{MAX_PRINTED_SCALARS, Words};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// The words of a record before its scalars.
pub(crate) const RECORD_HEADER: u64 = 2;
/// Items reserve at the same time, and this limit keeps their sum within a `u32`.
pub(crate) const MAX_RECORD: u64 = RECORD_HEADER + MAX_PRINTED_SCALARS;
/// A record that starts within this many words is written whole.
pub(crate) const CAPACITY: u64 = 1 << 20;
/// The size of the buffer.
pub(crate) const BUFFER_WORDS: u64 = 1 + CAPACITY + MAX_RECORD;
/// Where the count of dropped records stops, so that it never wraps.
pub(crate) const MAX_DROPPED: u32 = 1 << 31;

/// A kernel's string literals. They are all known only once it is lowered.
pub(crate) type Texts = Arc<OnceLock<Vec<&'static str>>>;

/// Where text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Channel {
    Stdout,
    Stderr,
}

/// The places where a kernel prints.
pub(crate) struct Output {
    pub memory: ka_ir::Memory,
    pub sites: Vec<PrintSite>,
    pub texts: Texts,
}

/// One `print!`, or one of its relatives.
pub(crate) struct PrintSite {
    pub channel: Channel,
    pub parts: Vec<Part>,
}

pub(crate) enum Part {
    Text(&'static str),
    /// A value, after this many widths and precisions.
    Value(Formatter, usize),
}

impl Output {
    /// Gives `show` the text of `records` in whole lines, and then what each item left unfinished.
    pub fn replay(&self, records: &[u64], mut show: impl FnMut(Channel, &str)) {
        let (mut unfinished, mut start) = (BTreeMap::<_, String>::new(), 0);
        while start < CAPACITY as usize
            && let Some([header, item, rest @ ..]) = records.get(start..)
            && let Some(site) = self.sites.get(*header as u32 as usize)
            && let Some(scalars) = (header >> 32).checked_sub(RECORD_HEADER).and_then(|len| rest.get(..len as usize))
        {
            start += RECORD_HEADER as usize + scalars.len();
            let (key, text) = ((*item, site.channel), self.render(site, scalars));
            let (lines, rest) = text.split_at(text.rfind('\n').map_or(0, |last| last + 1));
            if !lines.is_empty() {
                show(site.channel, &(unfinished.remove(&key).unwrap_or_default() + lines));
            }
            if !rest.is_empty() {
                unfinished.entry(key).or_default().push_str(rest);
            }
        }
        unfinished.iter().for_each(|(&(_, channel), text)| show(channel, text));
    }

    fn render(&self, site: &PrintSite, scalars: &[u64]) -> String {
        let (mut bits, mut text) = (scalars.iter().copied(), String::new());
        let mut words = Words { bits: &mut bits, texts: self.texts.get().map_or(&[], Vec::as_slice) };
        // After a value that could not be read, there is no telling where the next one starts.
        let mut is_lost = false;
        for part in &site.parts {
            match *part {
                Part::Text(literal) => text += literal,
                Part::Value(formatter, counts) => {
                    let value = if is_lost { None } else { formatter.render(&mut words, counts) };
                    is_lost = value.is_none();
                    text += value.as_deref().unwrap_or(ELIDED);
                }
            }
        }
        text
    }
}
