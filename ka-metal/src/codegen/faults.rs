//! Turns checks into reports in the mailbox.
//!
//! The mailbox is a buffer of words: a *claim* for each slot, and then a *report* for each. An item that
//! fails a check only notes that in variables. One piece of code, at the kernel's end, writes the report.
//!
//! Lavapipe gives all of a shader's loops 65,535 trips between them, and runs each loop once after that.
//! So there a kernel ends with a short loop, and claims the slot if that makes too few trips. The report
//! is written by a loop too, so a claim with no report means that the trips ran out.

use super::Target;
use super::arguments::{Arguments, Source};
use ka_core::backend::MAILBOX_SLOTS;
use ka_ir::BinaryOp::{Add, And, Mul, Or, Rem};
use ka_ir::CompareOp::{Eq, Le, Ne};
use ka_ir::Intrinsic::{LaunchFaulted, ReportFault};
use ka_ir::{
    Access, Address, AtomicOp, Builder, Builtin, Kernel, Label, MAX_FAULT_VALUES, Memory, MemoryDef, Op, Site, Space,
    Stmt, StmtKind, Type, UnaryOp, Value, Var, barriers_end, contains,
};

/// A report has the item and the values, as two words each. Its last word is 1 more than the site's index.
pub const REPORT_WORDS: usize = 2 + 2 * MAX_FAULT_VALUES + 1;

/// A claim is this bit, with the low bits of an item that faulted.
pub const CLAIMED: u32 = 1 << 31;

/// The trips of that last loop. Two would be too few: Mesa counts a trip ahead.
pub const PROBE_TRIPS: u64 = 4;

/// Leaves no `Check`, no `Return` and no intrinsic of faults. Gives the mailbox, if it is needed.
pub fn report_to_mailbox(kernel: &mut Kernel, arguments: &mut Arguments, target: &Target) -> Option<Memory> {
    let is_polled = kernel.find_let(|_, op| matches!(op, Op::Intrinsic(LaunchFaulted, _))).is_some();
    let has_checks = contains(&kernel.body, &|stmt| {
        matches!(stmt.kind, StmtKind::Check { .. })
            || matches!(kernel.op_of(stmt), Some(Op::Intrinsic(ReportFault(_), _)))
    });
    let must_probe = target.is_lavapipe && may_loop(kernel);
    let mut body = std::mem::take(&mut kernel.body);
    let tail = body.split_off(barriers_end(&body));

    let mut b = Builder::new(kernel);
    let mut reporter = (has_checks || is_polled || must_probe).then(|| Reporter::new(&mut b, arguments, is_polled));
    let mut write = |b: &mut Builder<'_>, block, end: Option<Label>| {
        b.rewrite(block, &mut |b, stmt| match &mut reporter {
            _ if stmt.kind == StmtKind::Return => {
                b.push(StmtKind::Break(end.expect("no item leaves before a barrier")))
            }
            Some(reporter) => reporter.stmt(b, stmt, end),
            None => b.keep(stmt),
        });
    };
    write(&mut b, body, None);
    if contains(&tail, &|stmt| matches!(stmt.kind, StmtKind::Return | StmtKind::Check { .. })) {
        b.block(|b, end| write(b, tail, Some(end)));
    } else {
        write(&mut b, tail, None);
    }
    if let Some(reporter) = &reporter {
        let site = b.get(reporter.site);
        let mut has_failed = b.test(Ne, site, 0);
        if must_probe {
            let was_cut = trips_ran_out(&mut b, arguments);
            has_failed = b.binary(Or, has_failed, was_cut);
        }
        b.when(has_failed, |b| reporter.report(b));
    }
    kernel.body = b.finish();
    reporter.map(|reporter| reporter.mailbox)
}

/// Whether the shader will have a loop of more than one trip.
fn may_loop(kernel: &Kernel) -> bool {
    let needs_loop =
        |ty: Type, op: &Op| matches!(op, Op::Atomic(..)) || (ty.is_float() && matches!(op, Op::Binary(Rem, ..)));
    contains(&kernel.body, &Stmt::is_loop) || kernel.find_let(needs_loop).is_some()
}

fn trips_ran_out(b: &mut Builder<'_>, arguments: &mut Arguments) -> Value {
    let (trips, wanted) = (b.kernel.add_var("trips", Type::U32), arguments.get(b, Source::ProbeTrips, Type::U32));
    b.repeat(|b, probe| {
        let before = b.get(trips);
        let after = b.with(Add, before, 1);
        b.set(trips, after);
        let is_done = b.compare(Le, wanted, after);
        b.when(is_done, |b| b.push(StmtKind::Break(probe)));
    });
    let trips = b.get(trips);
    b.compare(Ne, trips, wanted)
}

struct Reporter {
    mailbox: Memory,
    slot: Value,
    /// Whether other items may be waiting to hear of a fault, so that its report can't be put off.
    is_polled: bool,
    /// 0, as each of naga's variables is at first, or 1 more than the index of the site that failed.
    site: Var,
    /// The words of the values. One that no check sets is 0.
    words: [Option<Var>; 2 * MAX_FAULT_VALUES],
}

impl Reporter {
    fn new(b: &mut Builder<'_>, arguments: &mut Arguments, is_polled: bool) -> Self {
        let space = Space::Buffer { slot: u32::MAX, access: Access::Write, element_size: 4 };
        Self {
            mailbox: b.kernel.memories.push(MemoryDef { space, name: "mailbox".into() }),
            slot: arguments.get(b, Source::MailboxSlot, Type::U32),
            is_polled,
            site: b.kernel.add_var("fault_site", Type::U32),
            words: Default::default(),
        }
    }

    fn stmt(&mut self, b: &mut Builder<'_>, stmt: Stmt, end: Option<Label>) {
        match stmt.kind {
            StmtKind::Check { holds, site, values } => {
                let fails = b.unary(UnaryOp::Not, holds);
                b.when(fails, |b| {
                    self.note(b, site, &values);
                    b.push(StmtKind::Break(end.expect("no item leaves before a barrier")));
                });
            }
            StmtKind::Let(value) => match b.kernel.op(value).clone() {
                Op::Intrinsic(ReportFault(site), values) => self.note(b, site, &values),
                Op::Intrinsic(LaunchFaulted, _) => {
                    let address = Address { memory: self.mailbox, index: self.slot };
                    let claim = b.value(Type::U32, Op::Atomic(AtomicOp::Load, address, Vec::new()));
                    b.kernel.values[value].op = Op::Compare(Ne, claim, b.constant(0u32));
                    b.keep(stmt);
                }
                _ => b.keep(stmt),
            },
            _ => b.keep(stmt),
        }
    }

    fn note(&mut self, b: &mut Builder<'_>, site: Site, values: &[Value]) {
        let site = b.constant(site.index() as u32 + 1);
        b.set(self.site, site);
        let words = Vec::from_iter(values.iter().flat_map(|&value| b.split(value)));
        for (var, word) in self.words.iter_mut().zip(words) {
            if b.kernel.constant(word).is_none_or(|word| word.bits() != 0) {
                let var = *var.get_or_insert_with(|| b.kernel.add_var("fault_value", Type::U32));
                b.set(var, word);
            }
        }
        if self.is_polled {
            self.report(b);
        }
    }

    /// Claims the slot, and if that succeeds writes the report. It is one loop round one access, since a
    /// device that runs both sides of each branch pays for every access, fault or no fault.
    fn report(&self, b: &mut Builder<'_>) {
        let [item, item_high] = item(b);
        let mut words = vec![(0, item), (1, item_high)];
        words.extend((2..).zip(self.words).filter_map(|(place, var)| Some((place, b.get(var?)))));
        words.push((REPORT_WORDS as u64 - 1, b.get(self.site)));
        let claim = b.with(Or, item, CLAIMED.into());
        let start = b.with(Mul, self.slot, REPORT_WORDS as u64);
        let before_start = b.with(Add, start, u64::from(MAILBOX_SLOTS) - 1);

        let [zero, steps] = [0, REPORT_WORDS as u32 + 1].map(|number| b.constant(number));
        let step = b.var("step", zero);
        b.repeat(|b, writing| {
            let now = b.get(step);
            let is_claim = b.test(Eq, now, 0);
            let word = words.iter().fold(b.select(is_claim, claim, zero), |other, &(place, word)| {
                let is_its_turn = b.test(Eq, now, place + 1);
                b.select(is_its_turn, word, other)
            });
            let in_report = b.binary(Add, before_start, now);
            let address = Address { memory: self.mailbox, index: b.select(is_claim, self.slot, in_report) };
            let old = b.value(Type::U32, Op::Atomic(AtomicOp::Swap, address, vec![word]));
            let next = b.with(Add, now, 1);
            b.set(step, next);
            let was_set = b.test(Ne, old, 0);
            let (is_late, is_done) = (b.binary(And, is_claim, was_set), b.compare(Eq, next, steps));
            let must_stop = b.binary(Or, is_late, is_done);
            b.when(must_stop, |b| b.push(StmtKind::Break(writing)));
        });
    }
}

/// The words of the item's row-major position.
fn item(b: &mut Builder<'_>) -> [Value; 2] {
    let ty = if b.kernel.narrow { Type::U32 } else { Type::U64 };
    let builtin = |b: &mut Builder<'_>, builtin| {
        let value = b.builtin(builtin);
        b.convert(value, ty)
    };
    let item = (1..b.kernel.rank).fold(builtin(b, Builtin::GlobalIndex(0)), |outer, d| {
        let (extent, index) = (builtin(b, Builtin::GlobalShape(d)), builtin(b, Builtin::GlobalIndex(d)));
        let start = b.binary(Mul, outer, extent);
        b.binary(Add, start, index)
    });
    b.split(item)
}
