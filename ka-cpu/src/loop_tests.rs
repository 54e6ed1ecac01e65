//! The tests that may stand before a kernel's loops. Each version of a region decides what to make of them.

use ka_ir::passes::{LoopTest, LoopTester};
use ka_ir::{Block, Builtin, Kernel, Label, Op, StmtId, StmtKind, Type, Value, walk};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct LoopTests {
    pub of_loops: FxHashMap<StmtId, LoopTest>,
    /// For each region, that of the loop over a row of its items.
    pub of_rows: FxHashMap<Label, LoopTest>,
    /// The start and the end of that row, which the writer defines. They are the first of the tests' own values.
    pub row: Option<[Value; 2]>,
}

impl LoopTests {
    /// Searches the kernel's body, and the regions that it has for several rows at once.
    pub fn of(
        kernel: &mut Kernel,
        regions: &FxHashSet<Label>,
        rows_at_once: &FxHashMap<Label, Block>,
        axis: u8,
    ) -> Self {
        let row = [(); 2].map(|()| kernel.add_value(Type::U64, Op::LoopIndex));
        let item = kernel.add_value(Type::U64, Op::Builtin(Builtin::GlobalIndex(axis)));
        let mut tests = Self { row: Some(row), ..Self::default() };
        kernel.with_body(|kernel, body| {
            let (has_boxes, mut tester) = (kernel.group.is_none(), LoopTester::new(kernel));
            tests.of_loops.extend(rows_at_once.values().chain([&*body]).flat_map(|block| tester.of_loops(block)));
            walk(body, &mut |stmt| match stmt.kind {
                StmtKind::Block { label, ref body } if has_boxes && regions.contains(&label) => {
                    tests.of_rows.extend(tester.of_trips(item, row, body).map(|test| (label, test)));
                }
                _ => {}
            });
        });
        tests
    }

    /// Whether only a test computes the value.
    pub fn own(&self, value: Value) -> bool {
        self.row.is_some_and(|[first, _]| value >= first)
    }
}
