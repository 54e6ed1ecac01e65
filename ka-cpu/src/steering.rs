//! Finds what decides how long a kernel's loops run.

use ka_ir::{Kernel, Op, Param, Stmt, StmtKind, Value};

/// What reaches a loop's bounds, or a branch that has a loop or a jump in it.
#[derive(Debug, Default, PartialEq)]
pub struct Steering {
    pub params: Vec<Param>,
    /// Whether anything from memory does.
    pub has_data: bool,
}

impl Steering {
    /// There is none for a kernel with no loop.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        ka_ir::find(&kernel.body, &Stmt::is_loop)?;
        let (mut wanted, mut assigned) = (Vec::new(), vec![Vec::new(); kernel.vars.len()]);
        search(&kernel.body, &mut wanted, &mut assigned);
        let (mut steering, mut is_seen) = (Self::default(), vec![false; kernel.values.len()]);
        while let Some(value) = wanted.pop() {
            if std::mem::replace(&mut is_seen[value.index()], true) {
                continue;
            }
            match *kernel.op(value) {
                Op::Param(param) if !steering.params.contains(&param) => steering.params.push(param),
                Op::Get(var) => wanted.append(&mut assigned[var.index()]),
                Op::Load(_) | Op::Atomic(..) => steering.has_data = true,
                ref op => op.for_each_operand(|operand| wanted.push(operand)),
            }
        }
        Some(steering)
    }
}

/// Notes the values that steer, and those that each variable is given. It tells whether the block has a loop or a jump.
fn search(block: &[Stmt], steering: &mut Vec<Value>, assigned: &mut [Vec<Value>]) -> bool {
    let mut has_control = false;
    for stmt in block {
        let inside = stmt.kind.blocks().filter(|inner| search(inner, steering, assigned)).count() > 0;
        match stmt.kind {
            StmtKind::Set(var, value) => assigned[var.index()].push(value),
            StmtKind::For { start, end, .. } => steering.extend([start, end]),
            StmtKind::If { condition, .. } if inside => steering.push(condition),
            _ => {}
        }
        has_control |= inside || stmt.is_loop() || stmt.kind.is_jump();
    }
    has_control
}

#[cfg(test)]
mod tests {
    use super::*;
    use ka_ir::{Address, Builder, MemoryDef, ParamDef, ParamRole, Space, Type};

    /// Of a loop that stores one parameter, up to another or up to a number from memory.
    fn steering(ends_at_data: bool) -> Option<(Vec<usize>, bool)> {
        let mut kernel = Kernel { rank: 1, ..Kernel::default() };
        let mut b = Builder::new(&mut kernel);
        let [stored, rounds] = [(); 2].map(|()| {
            let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Plain, name: "".into() });
            b.value(Type::U64, Op::Param(param))
        });
        let memory =
            b.kernel.memories.push(MemoryDef { space: Space::Private { ty: Type::U64, len: 1 }, name: "".into() });
        let start = b.constant(0u64);
        let at = Address { memory, index: start };
        let end = if ends_at_data { b.value(Type::U64, Op::Load(at)) } else { rounds };
        b.count(start, end, |b, _, _| b.push(StmtKind::Store(at, stored)));
        kernel.body = b.finish();
        Steering::of(&kernel).map(|it| (it.params.iter().map(|param| param.index()).collect(), it.has_data))
    }

    #[test]
    fn only_what_reaches_a_bound_steers() {
        assert_eq!([false, true].map(steering), [Some((vec![1], false)), Some((vec![], true))]);
        assert_eq!(Steering::of(&Kernel::default()), None);
    }
}
