//! Samples a kernel's launches, to learn how long it has run and which of its numbers stay the same. Nothing here
//! allocates before there is a [`Class`] to give.

use super::{Class, Stopwatch};
use ka_ir::analysis::Usage;
use ka_ir::{Kernel, MAX_RANK, Param, size};

/// The items that run before the first look.
pub(super) const FIRST_CREDIT: u64 = 1 << 16;

// These are in seconds on the device.

/// A shorter launch is mostly the cost of any launch.
const SHORTEST_LAUNCH: f64 = 20e-6;

/// After this long, it is worth a read of the disk; and after this, a few compiles.
const WORTH_RECALLING: f64 = 0.01;
const WORTH_TUNING: f64 = 0.3;

/// A long kernel must run for this long for each statement, since so long its compiles may take.
const FOR_EACH_STATEMENT: f64 = 0.001;

/// The least and the most time between two looks.
const INTERVALS: [f64; 2] = [0.001, 0.02];

/// A number counts as constant if so many of the latest looks have seen it, or all that there were.
const STEADY_LOOKS: u32 = 8;
const FEWEST_LOOKS: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Wait,
    /// Use what an earlier run has chosen, if one has.
    Recall,
    Tune,
}

pub(super) struct Watch {
    /// The items that may run before the next look.
    pub credit: u64,
    stopwatch: Stopwatch,
    /// Those of the launch that it has.
    timed_items: f64,
    /// The seconds for each item in the latest launch that was timed, and whether that was long.
    latest: Option<(f64, bool)>,
    /// The items that have run since then.
    unpriced_items: f64,
    seconds: f64,
    worth_tuning: f64,
    has_recalled: bool,
    looks: u32,
    scalars: Vec<(Param, Streak)>,
    extents: [Streak; MAX_RANK],
}

/// A number's latest value, and how many looks in a row have seen it.
#[derive(Clone, Copy, Default)]
struct Streak(u64, u32);

impl Streak {
    fn see(&mut self, value: u64) {
        *self = Self(value, if value == self.0 { self.1.saturating_add(1) } else { 1 });
    }
}

impl Watch {
    pub fn new(kernel: &Kernel, stopwatch: Stopwatch) -> Self {
        let usage = Usage::of(kernel);
        let integers = kernel.params.iter().filter(|&(param, def)| usage.uses_param(param) && !def.ty.is_float());
        Self {
            credit: FIRST_CREDIT,
            stopwatch,
            timed_items: 0.0,
            latest: None,
            unpriced_items: 0.0,
            seconds: 0.0,
            worth_tuning: WORTH_TUNING.max(FOR_EACH_STATEMENT * size(&kernel.body) as f64),
            has_recalled: false,
            looks: 0,
            scalars: integers.map(|(param, _)| (param, Streak::default())).collect(),
            extents: Default::default(),
        }
    }

    /// Starts again, for the launches that a new round has left to it.
    pub fn reset(&mut self) {
        (self.seconds, self.unpriced_items, self.has_recalled, self.looks) = (0.0, 0.0, false, 0);
    }

    /// Takes note of the launch at which the credit ran out, and sets a new one.
    pub fn look(&mut self, shape: &[u64], scalars: &[u64]) -> Verdict {
        self.looks = self.looks.saturating_add(1);
        self.scalars.iter_mut().for_each(|(param, streak)| streak.see(scalars[param.index()]));
        self.extents.iter_mut().zip(shape).for_each(|(streak, &extent)| streak.see(extent));
        if let Some(seconds) = self.stopwatch.take() {
            let (pace, is_long) = (seconds / self.timed_items, seconds >= SHORTEST_LAUNCH);
            // It takes two in a row, since any one may have been interrupted.
            if let (Some((earlier, true)), true) = (self.latest, is_long) {
                self.seconds += self.unpriced_items * pace.min(earlier);
            }
            if self.latest.replace((pace, is_long)).is_some() {
                self.unpriced_items = 0.0;
            }
        }
        let items: u64 = shape.iter().product();
        self.credit = match self.latest {
            Some((pace, true)) => ((self.seconds / 4.0).clamp(INTERVALS[0], INTERVALS[1]) / pace) as u64,
            Some((pace, false)) => (INTERVALS[1] / pace.max(SHORTEST_LAUNCH / 1e9)) as u64,
            None => FIRST_CREDIT,
        };
        self.unpriced_items += items as f64 * (self.credit / items + 1) as f64;

        match self.seconds {
            _ if self.looks < FEWEST_LOOKS => Verdict::Wait,
            seconds if seconds >= self.worth_tuning => Verdict::Tune,
            WORTH_RECALLING.. if !std::mem::replace(&mut self.has_recalled, true) => Verdict::Recall,
            _ => Verdict::Wait,
        }
    }

    /// What the launch that it has just seen should be timed with, unless an earlier one is still running.
    pub fn stopwatch(&mut self, shape: &[u64]) -> Option<&mut Stopwatch> {
        self.stopwatch.is_free().then(|| {
            self.timed_items = shape.iter().product::<u64>() as f64;
            &mut self.stopwatch
        })
    }

    /// That of the launch that it has just seen.
    pub fn class(&self, shape: &[u64]) -> Class {
        let steady = |Streak(value, looks)| (looks >= self.looks.min(STEADY_LOOKS)).then_some(value);
        let scalars = self.scalars.iter().filter_map(|&(param, streak)| Some((param, steady(streak)?))).collect();
        Class { scalars, extents: self.extents.map(steady), shape: shape.into() }
    }
}
