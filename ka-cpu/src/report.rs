//! Says what will be slow, and why, by the user's line.

use crate::cost::Estimate;
use crate::emit::Written;
use crate::huddle::Huddle;
use crate::lanes::Shape;
use crate::plan::{Plan, Version, Versions};
use ka_core::backend::{Listing, Warning};
use ka_ir::{Address, Kernel, Location, Op, Space, Stmt, StmtKind, walk};
use rustc_hash::FxHashMap;

/// How far the parts of an index are looked into.
const MAX_DEPTH: u32 = 8;

/// Why items would leave the fast version.
pub struct Detour {
    at: Location,
    cause: String,
}

impl Detour {
    /// A smaller share of the items is not worth a word.
    const FEWEST: f64 = 0.1;

    /// It ranks above all that is only estimated.
    pub fn warning(&self, share: f64) -> Option<Warning> {
        let message = format!("{:.0}% of the items left the fast path: {}", 100.0 * share, self.cause);
        (share >= Self::FEWEST).then_some(Warning { at: self.at, message, cost: u32::MAX })
    }
}

/// Adds the warnings for the version of each region that runs most items, and returns the likeliest detour.
pub fn fill(listing: &mut Listing, plan: &Plan<'_>, written: &Written) -> Option<Detour> {
    let (kernel, mut detours) = (&plan.split.kernel, Vec::new());
    listing.cheap_checks.extend(kernel.sites.handles().filter(|site| !written.costly_checks.contains(site)));
    walk(&kernel.body, &mut |region| {
        let Some(versions) = region.kind.label().and_then(|label| plan.regions.get(&label)) else { return };
        let version = if versions.is_scalar() { &versions.trial } else { versions.usual() };
        let (report, region) = (Report { plan, kernel, versions, version, written }, std::slice::from_ref(region));
        let mut costs = FxHashMap::<_, f64>::default();
        for (stmt, cost) in Estimate::by_statement(plan.split, region, &version.shapes, version.lanes) {
            report.problem(stmt).into_iter().for_each(|it| *costs.entry((stmt.at, it)).or_default() += cost);
        }
        let warning = |((at, message), cost): (_, f64)| Warning { at, message, cost: cost.ceil() as u32 };
        listing.warnings.extend(costs.into_iter().map(warning));
        detours.extend(report.detour(region));
    });
    detours.into_iter().max_by_key(|it| it.0).map(|it| it.1)
}

struct Report<'a> {
    plan: &'a Plan<'a>,
    kernel: &'a Kernel,
    versions: &'a Versions,
    version: &'a Version,
    written: &'a Written,
}

impl Report<'_> {
    fn problem(&self, stmt: &Stmt) -> Option<String> {
        let shapes = &self.version.shapes;
        let (name, what) = match (&stmt.kind, self.kernel.op_of(stmt)) {
            _ if shapes.is_walk(stmt) => return None,
            (&StmtKind::Store(to, _), _) => ("scatter", format!("write {}", self.lane_by_lane(to)?)),
            (_, Some(&Op::Load(from))) if !self.is_huddle(from) => {
                ("gather", format!("read {}", self.lane_by_lane(from)?))
            }
            (&StmtKind::Loop { label, .. } | &StmtKind::For { label, .. }, _)
                if shapes.jumps(label).masked_break || shapes.jumps(label).leaks =>
            {
                ("divergent loop", "run until their slowest item is done".into())
            }
            (_, Some(&Op::Atomic(op, at, _))) if !self.plan.split.is_vector_atomic(shapes, op, at) => {
                ("atomic", format!("update {} one lane at a time", self.name(at)))
            }
            (_, Some(Op::Native(..))) => ("native call", "make it one lane at a time".into()),
            _ => return None,
        };
        Some(match self.versions.is_scalar() {
            true => format!("the items run as scalars, to avoid this {name}: vectors would {what}"),
            false => format!("{name}: vectors {what}"),
        })
    }

    fn is_huddle(&self, address: Address) -> bool {
        let Version { lanes, shapes, .. } = self.version;
        Huddle::of(self.plan.split, shapes, address, self.plan.native_lanes.min(*lanes)).is_some()
    }

    fn name(&self, at: Address) -> String {
        match &*self.kernel.memories[at.memory].name {
            "" => "an array".into(),
            name => format!("`{}`", name.escape_debug()),
        }
    }

    /// The memory and the cause, if the access is made for each lane by itself.
    fn lane_by_lane(&self, at: Address) -> Option<String> {
        let is_private = matches!(self.kernel.memories[at.memory].space, Space::Private { .. });
        let shapes = &self.version.shapes;
        let cause = match shapes.value(at.index) {
            Shape::Uniform => return None,
            _ if !self.versions.is_scalar() && !self.written.lane_by_lane.contains(&at.index) => return None,
            _ if is_private => "it is each item's own, and items index it differently".into(),
            _ if shapes.is_often_consecutive(at.index) => return None,
            Shape::Linear(-1..=8) if self.versions.is_scalar() => return None,
            // Only a box's first rows load it so, and leave it in a panel for the rest.
            Shape::Strided if self.versions.rows_at_once.is_some() && self.kernel.group.is_none() => return None,
            Shape::Linear(stride) => format!("neighbouring items are {} scalars apart in it", stride.unsigned_abs()),
            Shape::Strided => {
                "neighbouring items are a stride apart in it. Let the range's last dimension run along it".into()
            }
            Shape::Varying if shapes.comes_from_data(self.kernel, at.index, MAX_DEPTH) => {
                "the index comes from data".into()
            }
            Shape::Varying => "neighbouring items do not index neighbouring elements".into(),
        };
        Some(format!("{} one lane at a time, since {cause}", self.name(at)))
    }

    /// With it is whether it has a cause besides the ends of rows.
    fn detour(&self, region: &[Stmt]) -> Option<(bool, Detour)> {
        let Version { lanes, shapes, .. } = self.versions.fast.as_ref()?;
        let guess = |is_period: bool| {
            let is_one = |it| shapes.is_guessed(it) && shapes.period(self.kernel, it).is_some() == is_period;
            ka_ir::find(region, &|stmt| stmt.value().is_some_and(is_one)).map(|stmt| stmt.at)
        };
        let (at, cause) = match (guess(true), guess(false)) {
            (Some(at), _) => (at, "this quotient or remainder steps within a vector of"),
            (_, Some(at)) => (at, "this meets an edge, or the rows end, within a vector of"),
            _ => (self.kernel.at, "the range's rows end within a vector of"),
        };
        Some((shapes.has_guesses(), Detour { at, cause: format!("{cause} {lanes} items") }))
    }
}
