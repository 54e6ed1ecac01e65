//! Writes a planned kernel as OpenCL C with clang's vectors.
//!
//! A varying value is a vector, and a varying `Bool` is a mask of 32-bit lanes that are 0 or -1. Any
//! other value is the scalar of lane 0. The variable `on` masks the lanes that are running, and **no
//! code runs with every lane off**, so a uniform load or division is as safe as it was for one item.
//!
//! A fault ends the whole work-item, since what a faulting launch writes is unspecified.

mod arithmetic;
mod atomic;
mod check;
mod code;
mod control;
mod convert;
mod frame;
mod guess;
mod interleave;
mod library;
mod math;
mod memory;
mod value;

use crate::bounds::Bounds;
use crate::lanes::Shapes;
use crate::plan::Plan;
use code::Code;
use ka_ir::{Kernel, Label, Location, Var};
use ka_opencl::runtime::Convention;
use library::Library;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The whole source of the kernel.
pub fn program(plan: &Plan<'_>, convention: &Convention) -> String {
    let mut writer = Writer {
        plan,
        kernel: &plan.split.kernel,
        bounds: &plan.split.bounds,
        code: Code::in_function(),
        library: Library::new(plan.native_lanes),
        lanes: 1,
        shapes: &Shapes::default(),
        all_on: true,
        flow: Flow::default(),
        group_vars: BTreeSet::new(),
        names: 0,
        line: Location::default(),
    };
    writer.work_item();
    let (prelude, entry) = (convention.prelude(), convention.entry());
    format!("{prelude}\n{}\n{}{entry}{}}}\n", writer.library.source(), writer.tables(), writer.code.text)
}

struct Writer<'a> {
    plan: &'a Plan<'a>,
    kernel: &'a Kernel,
    bounds: &'a Bounds,
    code: Code,
    library: Library,
    /// The lanes and shapes of the version that is being written. The skeleton has one lane.
    lanes: u32,
    shapes: &'a Shapes,
    /// Whether every lane is sure to be on here.
    all_on: bool,
    flow: Flow,
    /// The variables that the skeleton uses.
    group_vars: BTreeSet<Var>,
    /// How many names have been made up.
    names: usize,
    /// The user's line that the last comment named.
    line: Location,
}

/// Where control can go from the statement that is being written.
#[derive(Default)]
struct Flow {
    /// The number in the C names of each open label.
    labels: FxHashMap<Label, usize>,
    /// Where a vector goes when its last lane turns off, innermost last.
    rejoins: Vec<String>,
    /// Where the fast version of the region gives up.
    restart: String,
}

impl Writer<'_> {
    /// A number that no other made-up name has.
    fn fresh(&mut self) -> usize {
        self.names += 1;
        self.names
    }
}
