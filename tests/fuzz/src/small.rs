//! Small kernels written by hand, for tests that assert on what a pass makes of one.

use ka_ir::{
    Access, Builder, Builtin, CompareOp, FaultSite, Kernel, Location, Memory, MemoryDef, Op, ParamDef, ParamRole,
    Piece, Space, StmtKind, Type, Value,
};

/// What each kernel is given.
#[derive(Clone, Copy)]
pub struct Given {
    /// The buffer `@out`, of `u64`s.
    pub out: Memory,
    /// The extent `#n`.
    pub n: Value,
    /// The item's index in a group of 64.
    pub local: Value,
}

/// The kernel whose body `write` writes.
pub fn kernel(write: impl FnOnce(&mut Builder<'_>, Given)) -> Kernel {
    let at = Location { file: "k.rs", line: 1 };
    let mut kernel = Kernel { name: "k".into(), at, rank: 1, group: Some(vec![64]), ..Kernel::default() };
    let n = kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "n".into() });
    kernel.rebuild(|b, _| {
        let out = memory(b, "out", Space::Buffer { slot: 0, access: Access::Write, element_size: 8 });
        let given = Given { out, n: b.value(Type::U64, Op::Param(n)), local: b.builtin(Builtin::LocalIndex(0)) };
        write(b, given);
    });
    kernel
}

/// What `pass` makes of that kernel.
#[track_caller]
pub fn after<T>(pass: impl FnOnce(&mut Kernel) -> T, write: impl FnOnce(&mut Builder<'_>, Given)) -> Kernel {
    let mut kernel = kernel(write);
    ka_ir::validate(&kernel).unwrap();
    pass(&mut kernel);
    ka_ir::validate(&kernel).unwrap();
    kernel
}

/// Declares a memory.
pub fn memory(b: &mut Builder<'_>, name: &str, space: Space) -> Memory {
    b.kernel.memories.push(MemoryDef { space, name: name.into() })
}

/// `a < limit`.
pub fn below(b: &mut Builder<'_>, a: Value, limit: u64) -> Value {
    b.test(CompareOp::Lt, a, limit)
}

/// A check whose message is "bad".
pub fn check(b: &mut Builder<'_>, holds: Value) {
    let site = b.kernel.sites.push(FaultSite { message: vec![Piece::Text("bad".into())], at: b.at });
    b.push(StmtKind::Check { holds, site, values: Vec::new() });
}

/// Jumps if `a < limit`.
pub fn jump_if_below(b: &mut Builder<'_>, a: Value, limit: u64, jump: StmtKind) {
    let is_below = below(b, a, limit);
    b.when(is_below, |b| b.push(jump));
}

/// Compares the kernel's statements and arrays, but not its other declarations, nor spaces and line breaks.
#[track_caller]
pub fn assert_reads(kernel: &Kernel, expected: &str) {
    ka_ir::validate(kernel).unwrap();
    let text = kernel.to_string();
    let is_stmt = |line: &&str| !["param ", "buffer ", "var "].iter().any(|word| line.trim().starts_with(word));
    let mut words: Vec<_> = text.lines().skip(1).filter(is_stmt).flat_map(str::split_whitespace).collect();
    words.pop();
    assert!(words.into_iter().eq(expected.split_whitespace()), "{text}");
}

/// Asserts how often the kernel's listing has `text`.
#[track_caller]
pub fn assert_count(kernel: &Kernel, text: &str, count: usize) {
    assert_eq!(kernel.to_string().matches(text).count(), count, "`{text}` in {kernel}");
}
