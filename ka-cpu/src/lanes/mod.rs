//! Finds out how the lanes of a vector differ, when each runs one item of a region.

mod carried;
mod flow;
mod lifetime;
mod rules;
mod search;
mod walks;

pub use carried::{Carried, Fold, Way};
pub use lifetime::Lifetimes;
pub use search::Search;

use crate::loop_tests::LoopTests;
use flow::Guessing;
use ka_ir::BinaryOp::{self, Add, And, Div, Rem, Shr, Sub};
use ka_ir::{Kernel, Label, Memory, Op, Stmt, StmtId, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use walks::Walks;

/// Few vectors lie across the multiples of a period that is this long.
const LONG_PERIOD: u64 = 1024;

/// How a scalar differs from lane to lane. Later ones say less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// It is the same in each lane.
    Uniform,
    /// Lane `k` has `first + k * stride`, which wraps as the type does. The stride is not 0.
    Linear(i64),
    /// As `Linear`, with a stride that only the running kernel knows.
    Strided,
    /// It can be anything.
    #[default]
    Varying,
}

/// What counts up from lane to lane.
#[derive(Clone, Copy, PartialEq)]
pub enum Along {
    /// The position of the items in this dimension.
    Axis(u8),
    /// This index of one item's loop.
    Trips(Value),
}

/// One way to run a region.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub kernel: &'a Kernel,
    /// The private memories that outlive a region, with the shapes that they are likely to hold.
    pub carried: &'a FxHashMap<Memory, Shape>,
    pub tests: &'a LoopTests,
    pub along: Along,
    /// The items of a vector.
    pub lanes: u32,
    /// Whether a vector may give up, and leave its items to a more careful version of the region.
    ///
    /// Until it has done something that can't be done twice, it may then *guess* a better shape than
    /// can be proved: that `i < n` is the same in each lane, or that `i % n` does not wrap round.
    pub may_guess: bool,
}

/// The facts about one region. By default everything is uniform, as it is with one lane.
#[derive(Default)]
pub struct Shapes {
    values: FxHashMap<Value, Shape>,
    vars: FxHashMap<Var, Shape>,
    /// The private arrays whose contents may differ from lane to lane, besides those that are carried.
    varying_arrays: FxHashSet<Memory>,
    labels: FxHashMap<Label, Jumps>,
    guessed: FxHashSet<Value>,
    blends: FxHashSet<StmtId>,
    restarts: FxHashSet<StmtId>,
    /// The varying values that a guess would have made `Linear(1)`, had one been allowed.
    often_consecutive: FxHashSet<Value>,
    walks: Walks,
    /// The index of the loop in which the lanes start where their scans stopped.
    resumed: Option<Value>,
    is_repeatable: bool,
}

/// The jumps that only some lanes take, for one label. They turn lanes off, where others are a `goto`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Jumps {
    pub masked_break: bool,
    pub masked_continue: bool,
    /// Whether such a jump leads from inside the labelled statement to a label further out.
    pub leaks: bool,
}

impl Jumps {
    pub fn is_masked(self) -> bool {
        self.masked_break || self.masked_continue
    }
}

impl Shapes {
    pub fn of(context: &Context<'_>, body: &[Stmt]) -> Self {
        if context.lanes == 1 {
            return Self::default();
        }
        let mut shapes =
            flow::analyse(context, body, if context.may_guess { Guessing::WhileHarmless } else { Guessing::Never });
        let hopes = flow::analyse(context, body, Guessing::Always).values;
        let hoped = hopes
            .into_iter()
            .filter(|&(value, hope)| hope == Shape::Linear(1) && shapes.value(value) == Shape::Varying);
        shapes.often_consecutive = hoped.map(|(value, _)| value).collect();
        shapes.walks = Walks::of(context, &shapes, body);
        shapes
    }

    pub fn value(&self, value: Value) -> Shape {
        self.values.get(&value).copied().unwrap_or(Shape::Uniform)
    }

    pub fn var(&self, var: Var) -> Shape {
        self.vars.get(&var).copied().unwrap_or(Shape::Uniform)
    }

    pub fn jumps(&self, label: Label) -> Jumps {
        self.labels.get(&label).copied().unwrap_or_default()
    }

    /// Whether the value's shape is a guess, which the running kernel must test.
    pub fn is_guessed(&self, value: Value) -> bool {
        self.guessed.contains(&value)
    }

    /// Whether it varies with something that is loaded or kept. Past `depth` operations, it is taken to.
    pub fn comes_from_data(&self, kernel: &Kernel, value: Value, depth: u32) -> bool {
        let op = kernel.op(value);
        let mut is_data = matches!(op, Op::Load(_) | Op::Get(_)) || depth == 0;
        op.for_each_operand(|operand| is_data = is_data || self.comes_from_data(kernel, operand, depth - 1));
        is_data && self.value(value) == Shape::Varying
    }

    /// Whether a varying index is likely to name neighbouring elements, so that an access should test for that.
    pub fn is_often_consecutive(&self, index: Value) -> bool {
        self.often_consecutive.contains(&index)
    }

    /// Whether each lane of this load or store goes one element further along a row of its own in each trip.
    pub fn is_walk(&self, access: &Stmt) -> bool {
        self.walks.accesses.contains(&access.id)
    }

    /// Whether it is a walk that an outer loop is likely to repeat, over memory that does not change.
    pub fn is_repeated_walk(&self, load: &Stmt) -> bool {
        self.is_walk(load) && self.walks.repeated.contains(&load.id)
    }

    /// Whether the loop only maps rows of the item's own to others, element by element.
    pub fn is_map(&self, label: Label) -> bool {
        self.walks.maps.contains(&label)
    }

    /// If one item's trips of the loop are better lanes than the items are, the shapes along those.
    pub fn turned(&self, label: Label) -> Option<&Self> {
        self.walks.turned.get(&label)
    }

    /// What the trips of such a loop hand on, if anything.
    pub fn carried(&self, label: Label) -> Option<&Carried> {
        self.walks.carried.get(&label)
    }

    /// If the loop searches a row of the item's own, how, and the shapes along the trips of its scan.
    pub fn search(&self, label: Label) -> Option<&(Search, Self)> {
        self.walks.searches.get(&label)
    }

    pub fn is_resumed(&self, index: Value) -> bool {
        self.resumed == Some(index)
    }

    /// Whether nothing changes if an item runs twice.
    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    pub fn has_guesses(&self) -> bool {
        !self.guessed.is_empty()
    }

    /// The guesses that a vector lies between two multiples of some period, each as its operation and its operand.
    pub fn periods<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = (BinaryOp, Value)> + 'a {
        self.guessed.iter().filter_map(|&value| self.period(kernel, value))
    }

    /// That of one guessed value.
    pub fn period(&self, kernel: &Kernel, value: Value) -> Option<(BinaryOp, Value)> {
        match *kernel.op(value) {
            // This most likely wraps a position round the edge of its row.
            Op::Binary(Rem, a, _) if kernel.rank > 1 && matches!(kernel.op(a), Op::Binary(Add | Sub, ..)) => None,
            Op::Binary(op @ (Div | Rem | Shr | And), a, b) => {
                Some((op, if self.value(b) == Shape::Uniform { b } else { a }))
            }
            _ => None,
        }
    }

    /// Whether many vectors may lie across a multiple of a period. Constant shifts and masks have been seen to fit.
    pub fn may_straddle(&self, kernel: &Kernel) -> bool {
        self.periods(kernel).any(|(op, by)| {
            kernel.constant(by).is_none_or(|period| matches!(op, Div | Rem) && period.bits() < LONG_PERIOD)
        })
    }

    /// Whether a `Set` must leave the variable as it is in the lanes that are off.
    pub fn blends(&self, set: &Stmt) -> bool {
        self.blends.contains(&set.id)
    }

    /// Whether the vector may give up here, as a failed `Check` does to leave its report to the careful version.
    pub fn may_restart(&self, stmt: &Stmt) -> bool {
        self.restarts.contains(&stmt.id)
    }
}
