//! The candidates for one class of launches, and the race between them.

use super::{Class, Turn, Workshop, race::Race};
use crate::host::compile::{build::Build, schedule::Schedule};
use ka_cache::{Entry, Key};
use ka_ir::Kernel;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::sync::{Arc, OnceLock};

/// A candidate must take less than this share of the first build's time, or noise would pick it.
const MARGIN: f64 = 0.98;

/// What stands for the first build, on the disk and in reflection.
const UNTUNED: &str = "untuned";

pub(super) struct Round {
    pub class: Class,
    first: Arc<Build>,
    /// The first build, and then the others. The losers are kept, since dropping a program may wait for the device.
    candidates: OnceLock<Vec<Candidate>>,
    race: Mutex<Option<Race>>,
    /// Which candidate, and why.
    winner: OnceLock<(usize, Arc<str>)>,
    /// Where the winner's name is kept for later runs.
    entry: Option<Entry>,
    /// Last, since the driver must outlive the programs.
    workshop: Arc<Workshop>,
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

impl Round {
    /// Starts to compile what an earlier run has chosen, or else, if it `may_race`, every candidate.
    pub fn start(first: &Arc<Build>, class: Class, workshop: &Arc<Workshop>, may_race: bool) -> Option<Arc<Self>> {
        let (kernel, info) = (first.stages.optimised.as_ref()?, workshop.driver.info());
        let key = Key::new("tuning").with(workshop.backend).with(&info.name).with(info.compute_units.to_le_bytes());
        let entry = key.with(kernel.to_string()).with(class.describe(kernel)).entry();
        let recalled = entry.as_ref().and_then(Entry::load);
        if recalled.is_none() && !may_race {
            return None;
        }
        let (first, workshop) = (first.clone(), workshop.clone());
        let (candidates, race, winner) = Default::default();
        let round = Arc::new(Self { class, first, candidates, race, winner, entry, workshop });
        let own = round.clone();
        let prepare = move || {
            own.prepare(recalled);
            // The last owner frees the programs.
            own.workshop.clone().call(|| drop(own));
        };
        if !round.workshop.spawn(prepare) {
            round.decide(0, "no thread could be started to tune it");
        }
        Some(round)
    }

    fn kernel(&self) -> &Kernel {
        self.first.stages.optimised.as_ref().expect("a round starts only with one")
    }

    fn prepare(self: &Arc<Self>, recalled: Option<Vec<u8>>) {
        let (driver, info) = (&*self.workshop.driver, self.workshop.driver.info());
        let mut schedules = Vec::from_iter(self.class.has_constants().then_some(Schedule::PLAIN));
        if self.workshop.is_gpu() {
            schedules.extend(Schedule::worth_trying(self.kernel(), &self.class.shape, info.compute_units));
        }
        schedules.extend(self.first.styles(|kernel| self.class.specialise(kernel), driver));
        let is_recalled = |name: &str| recalled.as_deref() == Some(name.as_bytes());
        let chosen = schedules.iter().copied().find(|schedule| is_recalled(&schedule.to_string()));
        let is_settled = chosen.is_some() || is_recalled(UNTUNED);
        if is_settled {
            schedules = Vec::from_iter(chosen);
        }

        let mut candidates = vec![Candidate { build: self.first.clone(), schedule: None }];
        candidates.extend(schedules.into_iter().filter_map(|schedule| {
            // If this is the last owner, the kernel has left the cache.
            let compile = || {
                let is_wanted = Arc::strong_count(self) > 1;
                is_wanted.then(|| self.first.again(|kernel| self.class.specialise(kernel), schedule, driver))?
            };
            Some(Candidate { build: Arc::new(self.workshop.in_turn(compile)?), schedule: Some(schedule) })
        }));
        let count = candidates.len();
        let race = (!is_settled && count > 1).then(|| self.workshop.in_turn(|| Race::new(count, driver))).flatten();
        let has_race = race.is_some();
        *self.race.lock() = race;
        _ = self.candidates.set(candidates);
        if is_settled {
            self.decide(count - 1, "an earlier run found it fastest");
        } else if !has_race {
            self.decide(0, "nothing else could be tried");
        }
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
        let race = self.race.try_lock().filter(|_| !candidates.is_empty());
        let Some(mut race) = race.and_then(|race| MutexGuard::try_map(race, Option::as_mut).ok()) else { return plain };
        let Some((candidate, lap)) = race.next_lap(shape.iter().product()) else {
            race.paces().into_iter().for_each(|paces| self.judge(candidates, &paces));
            return plain;
        };
        let Some(candidate) = Some(&candidates[candidate]).filter(fits) else { return plain };
        let stopwatch = Some(MappedMutexGuard::map(race, |race| race.stopwatch(lap)));
        Turn { build: &candidate.build, stopwatch, reason: None }
    }

    /// `paces` has each one's seconds for an item.
    fn judge(&self, candidates: &[Candidate], paces: &[f64]) {
        let items = self.class.shape.iter().product::<u64>() as f64;
        let times = Vec::from_iter(paces.iter().map(|pace| pace * items));
        let better = (1..times.len()).filter(|&it| times[it] < MARGIN * times[0]);
        let winner = better.min_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap_or(0);
        self.entry.iter().for_each(|entry| entry.store(candidates[winner].name().as_bytes()));
        let lines = candidates.iter().zip(times).map(|(it, time)| format!("\n{:10.3} ms  {}", time * 1e3, it.name()));
        self.decide(winner, &format!("its launches took:{}", String::from_iter(lines)));
    }
}
