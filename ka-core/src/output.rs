//! What a kernel prints: the records that its items write, and the text that those stand for.
//!
//! A kernel that prints has one more buffer, of `u64`s: the [`Counter`]s, and then room for records. Each record is its
//! site and its length as two `u32`s, the position of its item, and a word for each scalar that is printed.

use crate::description::{ELIDED, Formatter, MAX_COUNT, Words};
use ka_ir::{Stmt, StmtKind, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// The `u32`s at the start of the buffer.
#[derive(Clone, Copy)]
pub(crate) enum Counter {
    /// The words that items have asked for.
    Reserved,
    /// The words that long records have asked for, in units of `1 << LONG_RECORD_BITS`.
    ReservedLong,
    /// The words that there is room for. A record that does not fit lowers it to where it would have started.
    Room,
    /// The records that were not written. Once there is one, no other is begun.
    Dropped,
}

/// The words that the counters take.
pub(crate) const COUNTER_WORDS: u64 = 2;
/// The words of a record before its scalars.
pub(crate) const RECORD_HEADER: u64 = 2;
/// All the items that a device runs at once may reserve fewer words than this power of 2, and not overflow a `u32`.
pub(crate) const LONG_RECORD_BITS: u64 = 12;
/// The most words of records that a launch has room for.
pub(crate) const MAX_ROOM: u64 = 1 << 25;
/// Where the count of dropped records stops, so that it never wraps.
pub(crate) const MAX_DROPPED: u32 = 1 << 31;

/// Where loops or slices leave it open how much is printed, a launch wants this many words, and room for each
/// item to print [`OPEN_REPEATS`] times.
const OPEN_ROOM: u64 = 1 << 23;
const OPEN_REPEATS: u64 = 16;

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
    pub demand: Demand,
}

/// How much one item can print.
#[derive(Default)]
pub(crate) struct Demand {
    /// For one record from each site, apart from the items of slices.
    words: u64,
    /// Whether it prints a slice or in a loop, and so may need any number more.
    is_open: bool,
}

impl Demand {
    /// That of a kernel's body.
    pub fn of(body: &[Stmt], sites: &[PrintSite]) -> Self {
        let mut demand = Self::default();
        demand.add(body, &FxHashMap::from_iter(sites.iter().map(|site| (site.marker, site))), false);
        demand
    }

    fn add(&mut self, block: &[Stmt], sites: &FxHashMap<Value, &PrintSite>, repeats: bool) {
        for stmt in block {
            if let StmtKind::Let(value) = stmt.kind
                && let Some(site) = sites.get(&value)
            {
                self.words += site.fixed_words;
                self.is_open |= repeats || site.has_slice;
            }
            let repeats = repeats || stmt.is_loop();
            stmt.kind.blocks().for_each(|inner| self.add(inner, sites, repeats));
        }
    }

    /// The words to make room for.
    pub fn for_items(&self, items: u64) -> u64 {
        let once = self.words.saturating_mul(items);
        if self.is_open { once.saturating_mul(OPEN_REPEATS).saturating_add(OPEN_ROOM) } else { once }
    }
}

/// One `print!`, or one of its relatives.
pub(crate) struct PrintSite {
    pub channel: Channel,
    pub parts: Vec<Part>,
    /// A value that is computed each time it prints, which shows where it stands in the kernel.
    pub marker: Value,
    /// The words of its record, apart from the items of slices.
    pub fixed_words: u64,
    pub has_slice: bool,
}

pub(crate) enum Part {
    Text(&'static str),
    /// A value, after this many widths and precisions.
    Value(Formatter, usize),
}

impl Output {
    /// Gives `show` the text of `records` in whole lines, and then what each item left unfinished. Returns the number
    /// of values that could not be formatted.
    pub fn replay(&self, records: &[u64], mut show: impl FnMut(Channel, &str)) -> u64 {
        let (mut unfinished, mut start, mut elided) = (BTreeMap::<_, String>::new(), 0, 0);
        while let Some([header, item, rest @ ..]) = records.get(start..)
            && let Some(site) = self.sites.get(*header as u32 as usize)
            && let Some(scalars) = (header >> 32).checked_sub(RECORD_HEADER).and_then(|len| rest.get(..len as usize))
        {
            start += RECORD_HEADER as usize + scalars.len();
            let (key, text) = ((*item, site.channel), self.render(site, scalars, &mut elided));
            let (lines, rest) = text.split_at(text.rfind('\n').map_or(0, |last| last + 1));
            if !lines.is_empty() {
                show(site.channel, &(unfinished.remove(&key).unwrap_or_default() + lines));
            }
            if !rest.is_empty() {
                unfinished.entry(key).or_default().push_str(rest);
            }
        }
        unfinished.iter().for_each(|(&(_, channel), text)| show(channel, text));
        elided
    }

    fn render(&self, site: &PrintSite, scalars: &[u64], elided: &mut u64) -> String {
        let (mut bits, mut text) = (scalars.iter().copied(), String::new());
        let texts = self.texts.get().map_or(&[][..], Vec::as_slice);
        // After a value that could not be read, there is no telling where the next one starts.
        let mut is_lost = false;
        for part in &site.parts {
            match *part {
                Part::Text(literal) => text += literal,
                Part::Value(formatter, counts) => {
                    is_lost |= bits.clone().take(counts).any(|count| count > MAX_COUNT as u64);
                    let mut words = Words { bits: &mut bits, texts };
                    let value = if is_lost { None } else { formatter.render(&mut words, counts) };
                    is_lost = value.is_none();
                    *elided += u64::from(is_lost);
                    text += value.as_deref().unwrap_or(ELIDED);
                }
            }
        }
        text
    }
}
