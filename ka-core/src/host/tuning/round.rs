//! The candidates for one class of launches, and the race between them.

use super::{Class, Stopwatch, Turn, Workshop, background};
use crate::driver::DeviceKind;
use crate::host::compile::{build::Build, schedule::Schedule};
use ka_cache::{Entry, Key};
use ka_ir::Kernel;
use parking_lot::{Mutex, MutexGuard};
use std::sync::{Arc, OnceLock};

/// The launches that each candidate is timed on. Its time is their median.
const LAPS: usize = 5;

/// A candidate must take less than this share of the first build's time, or noise would pick it.
const MARGIN: f64 = 0.98;

/// What stands for the first build, on the disk and in reflection.
const UNTUNED: &str = "untuned";

pub(super) struct Round {
    pub class: Class,
    first: Arc<Build>,
    /// The first build, and then the others. The losers are kept, since dropping a program may wait for the device.
    candidates: OnceLock<Vec<Candidate>>,
    laps: Mutex<Vec<Lap>>,
    /// Which candidate, and why.
    winner: OnceLock<(usize, Arc<str>)>,
    /// Where the winner's name is kept for later runs.
    entry: Option<Entry>,
    /// Last, since the driver must outlive the programs.
    workshop: Workshop,
}

struct Candidate {
    build: Arc<Build>,
    schedule: Option<Schedule>,
}

impl Candidate {
    fn name(&self) -> String {
        self.schedule.map_or(UNTUNED.into(), |schedule| schedule.to_string())
    }
}

/// One timed launch. The candidates take them in turn.
struct Lap {
    stopwatch: Stopwatch,
    /// Those of its launch, once it has one.
    items: Option<f64>,
}

impl Round {
    /// Starts to compile what an earlier run has chosen, or else, if it `may_race`, every candidate.
    pub fn start(first: &Arc<Build>, class: Class, workshop: &Workshop, may_race: bool) -> Option<Arc<Self>> {
        let (kernel, info) = (first.stages.optimised.as_ref()?, workshop.driver.info());
        let key = Key::new("tuning").with(workshop.backend).with(&info.name).with(info.compute_units.to_le_bytes());
        let entry = key.with(kernel.to_string()).with(class.describe(kernel)).entry();
        let recalled = entry.as_ref().and_then(Entry::load);
        if recalled.is_none() && !may_race {
            return None;
        }
        if info.kind == DeviceKind::Gpu {
            background::guard_exit();
        }
        let (first, workshop) = (first.clone(), workshop.clone());
        let (candidates, laps, winner) = Default::default();
        let round = Arc::new(Self { class, first, candidates, laps, winner, entry, workshop });
        let own = round.clone();
        if !background::spawn(move || own.prepare(recalled)) {
            round.decide(0, "no thread could be started to tune it");
        }
        Some(round)
    }

    fn kernel(&self) -> &Kernel {
        self.first.stages.optimised.as_ref().expect("a round starts only with one")
    }

    fn prepare(self: Arc<Self>, recalled: Option<Vec<u8>>) {
        let (driver, info) = (&*self.workshop.driver, self.workshop.driver.info());
        let mut schedules = Vec::from_iter(self.class.has_constants().then_some(Schedule::PLAIN));
        if info.kind == DeviceKind::Gpu {
            schedules.extend(Schedule::worth_trying(self.kernel(), &self.class.shape, info.compute_units));
        }
        let is_recalled = |name: &str| recalled.as_deref() == Some(name.as_bytes());
        let chosen = schedules.iter().copied().find(|schedule| is_recalled(&schedule.to_string()));
        let is_settled = chosen.is_some() || is_recalled(UNTUNED);
        if is_settled {
            schedules = Vec::from_iter(chosen);
        }

        let mut candidates = vec![Candidate { build: self.first.clone(), schedule: None }];
        candidates.extend(schedules.into_iter().filter_map(|schedule| {
            // If this is the last owner, the kernel has left the cache or its device has closed.
            let compile = || {
                let is_wanted = Arc::strong_count(&self) > 1;
                is_wanted.then(|| self.first.again(|kernel| self.class.specialise(kernel), schedule, driver))?
            };
            Some(Candidate { build: Arc::new(background::in_turn(compile)?), schedule: Some(schedule) })
        }));
        let count = candidates.len();
        let lap = |_| Some(Lap { stopwatch: Stopwatch::new(driver)?, items: None });
        let laps = background::in_turn(|| (0..if is_settled { 0 } else { count * LAPS }).map(lap).collect());
        *self.laps.lock() = laps.unwrap_or_default();
        _ = self.candidates.set(candidates);
        if is_settled {
            self.decide(count - 1, "an earlier run found it fastest");
        } else if count == 1 || self.laps.lock().is_empty() {
            self.decide(0, "nothing else could be tried");
        }
        // Dropping the last owner calls the driver, which must not happen as the process ends.
        let mut own = Some(self);
        background::in_turn(|| own.take().map(drop));
        std::mem::forget(own);
    }

    fn decide(&self, winner: usize, why: &str) {
        let name = self.candidates.get().map_or(UNTUNED.into(), |candidates| candidates[winner].name());
        let reason = format!("tuned for {}: {name}, since {why}", self.class.describe(self.kernel()));
        _ = self.winner.set((winner, reason.into()));
    }

    /// For a launch of its class.
    pub fn turn(&self, shape: &[u64]) -> Turn<'_> {
        let plain = Turn::plain(&self.first);
        let (winner, candidates) = (self.winner.get(), self.candidates.get().map_or(&[][..], Vec::as_slice));
        let fits = |it: &&Candidate| it.schedule.is_none_or(|schedule| schedule.fits(self.kernel(), shape));
        if let Some((winner, reason)) = winner {
            return match candidates.get(*winner).filter(fits) {
                Some(winner) => Turn { build: &winner.build, stopwatch: None, reason: Some(reason) },
                None => plain,
            };
        }
        let Some(mut laps) = self.laps.try_lock().filter(|laps| !laps.is_empty() && !candidates.is_empty()) else {
            return plain;
        };
        let Some(next) = laps.iter().position(|lap| lap.items.is_none()) else {
            if !laps.iter().rev().any(|lap| lap.stopwatch.is_running()) {
                self.judge(candidates, &std::mem::take(&mut *laps).into_iter().map(Lap::pace).collect::<Vec<_>>());
            }
            return plain;
        };
        laps[next].items = Some(shape.iter().product::<u64>() as f64);
        let Some(candidate) = Some(&candidates[next % candidates.len()]).filter(fits) else { return plain };
        let stopwatch = Some(MutexGuard::map(laps, |laps| &mut laps[next].stopwatch));
        Turn { build: &candidate.build, stopwatch, reason: None }
    }

    /// `paces` has the seconds for each item in each lap.
    fn judge(&self, candidates: &[Candidate], paces: &[f64]) {
        let items = self.class.shape.iter().product::<u64>() as f64;
        let times = Vec::from_iter((0..candidates.len()).map(|first| {
            let mut own = Vec::from_iter(paces[first..].iter().step_by(candidates.len()));
            own.sort_by(|a, b| a.total_cmp(b));
            own[LAPS / 2] * items
        }));
        let better = (1..times.len()).filter(|&it| times[it] < MARGIN * times[0]);
        let winner = better.min_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap_or(0);
        self.entry.iter().for_each(|entry| entry.store(candidates[winner].name().as_bytes()));
        let lines = candidates.iter().zip(times).map(|(it, time)| format!("\n{:10.3} ms  {}", time * 1e3, it.name()));
        self.decide(winner, &format!("its launches took:{}", String::from_iter(lines)));
    }
}

impl Lap {
    /// It is infinite if the launch failed, or could not be timed.
    fn pace(mut self) -> f64 {
        self.stopwatch.take().zip(self.items).map_or(f64::INFINITY, |(seconds, items)| seconds / items)
    }
}
