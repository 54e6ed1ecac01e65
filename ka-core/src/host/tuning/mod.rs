//! Compiles a kernel again once it has run for a while, with what its launches have shown, and keeps what is fastest.
//!
//! A [`Watch`] samples the launches. When they have taken long enough, a [`Round`] takes over those of their [`Class`]:
//! it compiles candidates in the background, times them on the program's own launches, and picks one.

mod class;
mod race;
mod round;
mod stopwatch;
mod watch;
mod workshop;

pub(crate) use stopwatch::Stopwatch;
pub(crate) use workshop::Workshop;

use super::compile::build::Build;
use crate::driver::Feature;
use class::Class;
use ka_ir::analysis::Usage;
use ka_ir::{Kernel, Op, Type, is_longer};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use round::Round;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use watch::{Verdict, Watch};

/// The most classes of a kernel's launches that are tuned.
const MAX_ROUNDS: usize = 6;

/// A kernel of more statements would take too long to compile again.
const MAX_SIZE: usize = 8192;

/// A GPU sets an item's arrays aside for every thread that it can hold, so a candidate with more would cost too much memory.
const MAX_GPU_PRIVATE_BYTES: u64 = 2048;

/// The first build of a variant, which suits all its launches, and those that tuning adds.
pub(crate) struct Tunable {
    pub build: Arc<Build>,
    tuner: Option<Box<Tuner>>,
}

struct Tuner {
    /// The items that may run before the watch has its next look. Threads may lose one another's updates.
    credit: AtomicU64,
    rounds: [OnceLock<Arc<Round>>; MAX_ROUNDS],
    watch: Mutex<Watch>,
    /// Last, since the driver must outlive what it has made.
    workshop: Arc<Workshop>,
}

/// What one launch should run.
pub(crate) struct Turn<'a> {
    pub build: &'a Arc<Build>,
    /// What it must be timed with.
    pub stopwatch: Option<MappedMutexGuard<'a, Stopwatch>>,
    /// Why that build, once a round has decided.
    pub reason: Option<&'a Arc<str>>,
}

impl<'a> Turn<'a> {
    fn plain(build: &'a Arc<Build>) -> Self {
        Self { build, stopwatch: None, reason: None }
    }
}

impl Tunable {
    pub fn new(build: Build, workshop: Option<&Arc<Workshop>>) -> Self {
        let tuner = workshop.filter(|_| build.program.is_ok()).and_then(|workshop| {
            let kernel = build.stages.optimised.as_ref().filter(|it| can_be_tuned(it, workshop))?;
            let watch = Mutex::new(Watch::new(kernel, Stopwatch::new(&*workshop.driver)?));
            let credit = watch::FIRST_CREDIT.into();
            Some(Box::new(Tuner { credit, rounds: Default::default(), watch, workshop: workshop.clone() }))
        });
        Self { build: Arc::new(build), tuner }
    }

    /// Counts a launch, if it should run [`build`](Self::build) with no more ado. If not, it must take a turn.
    #[inline(always)]
    pub fn lets_pass(&self, shape: &[u64]) -> bool {
        self.tuner.as_ref().is_none_or(|tuner| tuner.rounds[0].get().is_none() && tuner.spend(shape))
    }

    /// It never waits.
    pub fn turn(&self, shape: &[u64], scalars: &[u64]) -> Turn<'_> {
        let Some(tuner) = &self.tuner else { return Turn::plain(&self.build) };
        match tuner.rounds.iter().map_while(OnceLock::get).find(|round| round.class.has(shape, scalars)) {
            Some(round) => round.turn(shape),
            None => Turn { stopwatch: tuner.look(&self.build, shape, scalars), ..Turn::plain(&self.build) },
        }
    }
}

impl Tuner {
    #[inline(always)]
    fn spend(&self, shape: &[u64]) -> bool {
        let rest = self.credit.load(Relaxed).checked_sub(shape.iter().product());
        rest.map(|rest| self.credit.store(rest, Relaxed)).is_some()
    }

    /// Shows the watch a launch that no round has, if it is time for that.
    fn look(&self, build: &Arc<Build>, shape: &[u64], scalars: &[u64]) -> Option<MappedMutexGuard<'_, Stopwatch>> {
        let mut watch = (!self.spend(shape)).then(|| self.watch.try_lock())??;
        let free = self.rounds.iter().position(|round| round.get().is_none())?;
        let verdict = watch.look(shape, scalars);
        self.credit.store(watch.credit, Relaxed);
        if verdict != Verdict::Wait {
            let mut class = watch.class(shape);
            // The last is for all the launches that are left.
            if free + 1 == MAX_ROUNDS {
                self.rounds.iter().map_while(OnceLock::get).for_each(|round| class.widen(&round.class));
            }
            if let Some(round) = Round::start(build, class, &self.workshop, verdict == Verdict::Tune) {
                _ = self.rounds[free].set(round);
                watch.reset();
            }
        }
        MutexGuard::try_map(watch, |watch| watch.stopwatch(shape)).ok()
    }
}

/// Whether every build of the kernel would give the same bits, and cost little.
fn can_be_tuned(kernel: &Kernel, workshop: &Workshop) -> bool {
    let rounds = |ty: Type, op: &Op| {
        ty.is_float() && !matches!(op, Op::Get(_) | Op::Load(_) | Op::Select(..) | Op::Bitcast(_) | Op::Cast(_))
    };
    let usage = Usage::of(kernel);
    let is_strict = workshop.driver.info().has(Feature::StrictFloats) && !kernel.fast_math;
    (is_strict || kernel.find_let(rounds).is_none())
        && kernel.output.is_none()
        && !is_longer(&kernel.body, MAX_SIZE)
        && !usage.has_natives
        && (!workshop.is_gpu() || usage.private_bytes <= MAX_GPU_PRIVATE_BYTES)
}
