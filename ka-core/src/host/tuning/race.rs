//! Times some candidates in turn, each on a few launches.

use super::Stopwatch;
use crate::driver::Driver;

/// The launches that each candidate is timed on. Its time is their median.
const LAPS: usize = 5;

/// One that has twice been this much slower than the first candidate's best runs no more.
const HOPELESS: f64 = 1.5;

pub(super) struct Race {
    candidates: usize,
    /// One for each candidate, then a second for each, and so on.
    laps: Vec<Lap>,
    started: usize,
}

struct Lap {
    stopwatch: Stopwatch,
    items: f64,
    /// The seconds for each item, once they have been read.
    pace: Option<f64>,
}

impl Race {
    pub fn new(candidates: usize, driver: &dyn Driver) -> Option<Self> {
        let lap = |_| Some(Lap { stopwatch: Stopwatch::new(driver)?, items: 1.0, pace: None });
        Some(Self { candidates, laps: (0..candidates * LAPS).map(lap).collect::<Option<_>>()?, started: 0 })
    }

    /// The candidate that a launch of this many items should run, and its lap, unless all have been started.
    pub fn next_lap(&mut self, items: u64) -> Option<(usize, usize)> {
        for lap in self.laps.iter_mut().filter(|lap| !lap.stopwatch.is_free()) {
            let Some(seconds) = lap.stopwatch.take() else { break };
            lap.pace = Some(seconds / lap.items);
        }
        let limit = self.known(0).fold(f64::INFINITY, f64::min) * HOPELESS;
        let has_hope = |candidate| candidate == 0 || self.known(candidate).filter(|&pace| pace > limit).count() < 2;
        let lap = (self.started..self.laps.len()).find(|lap| has_hope(lap % self.candidates));
        self.started = lap.map_or(self.laps.len(), |lap| lap + 1);
        self.laps[lap?].items = items as f64;
        lap.map(|lap| (lap % self.candidates, lap))
    }

    pub fn stopwatch(&mut self, lap: usize) -> &mut Stopwatch {
        &mut self.laps[lap].stopwatch
    }

    /// Each candidate's seconds for an item, once no lap is left to read. That of one with no time is infinite.
    pub fn paces(&self) -> Option<Vec<f64>> {
        let median = |candidate| {
            let mut paces = Vec::from_iter(self.known(candidate));
            paces.sort_by(f64::total_cmp);
            paces.get(paces.len() / 2).copied().unwrap_or(f64::INFINITY)
        };
        self.laps.iter().all(|lap| lap.stopwatch.is_free()).then(|| (0..self.candidates).map(median).collect())
    }

    fn known(&self, candidate: usize) -> impl Iterator<Item = f64> {
        self.laps[candidate..].iter().step_by(self.candidates).filter_map(|lap| lap.pace)
    }
}
