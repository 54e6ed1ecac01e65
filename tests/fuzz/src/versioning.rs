//! Puts the tests that `LoopTester` finds into the IR, where they can be read and interpreted.

use ka_ir::BinaryOp::And;
use ka_ir::passes::{LoopTest, LoopTester, dead_code};
use ka_ir::{Copier, Kernel, Stmt, StmtKind, contains};

/// Gives each short innermost `For` a copy without the checks that a [`LoopTest`] settles, which runs if that passes.
///
/// A kernel with a barrier or an exchange stays as it is, since its items might differ in which copy they run.
pub fn version_loops(kernel: &mut Kernel) {
    if kernel.items_meet() {
        return;
    }
    let mut tests = kernel.with_body(|kernel, body| LoopTester::new(kernel).of_loops(body));
    kernel.rewrite(|b, stmt| {
        let test = tests
            .remove(&stmt.id)
            .filter(|_| stmt.kind.blocks().all(|body| LoopTest::may_double(body) && !contains(body, &Stmt::is_loop)));
        let Some(LoopTest { values, runs, conditions, settled }) = test else { return b.keep(stmt) };
        let is_settled = |it: &Stmt| matches!(it.kind, StmtKind::Check { holds, .. } if settled.contains(&holds));
        let mut unchecked = stmt.clone();
        unchecked.kind.blocks_mut().for_each(|body| body.retain(|it| !is_settled(it)));
        let unchecked = Copier::default().copy(b.kernel, &[unchecked]);
        b.extend(values);
        let passes = conditions.into_iter().fold(runs, |all, next| b.binary(And, all, next));
        b.if_else(passes, |b| b.extend(unchecked), |b| b.keep(stmt));
    });
    dead_code::run(kernel);
}
