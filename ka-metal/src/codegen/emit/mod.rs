//! Translates a rewritten kernel into naga's IR, statement by statement.
//!
//! An integer of 8 or 16 bits is held in 32, extended as its type says.

mod control;
mod declare;
mod library;
mod scalar;
mod subgroup;

use super::Target;
use super::arguments::Arguments;
use super::memory::Resources;
use ka_ir::{Address, AtomicOp, BinaryOp, Intrinsic, Kernel, Memory, Op, Param, Type, Valid, Value, Var, barriers_end};
use naga::{BinaryOperator, Expression, Handle, Span, Statement};
use rustc_hash::FxHashMap;

type Expr = Handle<Expression>;

/// naga's writers recurse through an expression that has no name, so each chain gets one this often.
const MAX_UNNAMED_CHAIN: u8 = 8;

pub fn module(
    kernel: Valid<'_>,
    arguments: &Arguments,
    resources: &Resources,
    group_size: u32,
    target: &Target,
) -> naga::Module {
    let mut emitter = Emitter {
        kernel: &kernel,
        resources,
        target,
        widening_may_abort: target.is_lavapipe && barriers_end(&kernel.body) > 0,
        calls_float_functions: false,
        module: library::module(),
        function: naga::Function::default(),
        block: naga::Block::new(),
        values: FxHashMap::default(),
        chains: vec![0; kernel.values.len()],
        vars: FxHashMap::default(),
        memories: FxHashMap::default(),
        params: FxHashMap::default(),
        jumps: control::Jumps::default(),
    };
    emitter.declare_ids();
    emitter.declare_memories();
    emitter.declare_arguments(arguments);
    let mut body = emitter.nested(|emitter| emitter.stmts(&kernel.body));
    if emitter.calls_float_functions {
        let pointer = emitter.declare(Expression::GlobalVariable(library::unknown_zero()));
        let zero = emitter.unknown_zero();
        emitter.store(pointer, zero);
    }
    emitter.block.append(&mut body);

    let Emitter { mut module, function, block, .. } = emitter;
    module.entry_points.push(naga::EntryPoint {
        name: format!("ka_{}", declare::identifier(&kernel.name)),
        stage: naga::ShaderStage::Compute,
        early_depth_test: None,
        workgroup_size: [group_size, 1, 1],
        workgroup_size_overrides: None,
        function: naga::Function { body: block, ..function },
        mesh_info: None,
        task_payload: None,
        incoming_ray_payload: None,
    });
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    module
}

struct Emitter<'a> {
    kernel: &'a Kernel,
    resources: &'a Resources,
    target: &'a Target,
    /// See [`fit_to_widen`](Self::fit_to_widen).
    widening_may_abort: bool,
    calls_float_functions: bool,
    module: naga::Module,
    function: naga::Function,
    /// The block that is being written.
    block: naga::Block,
    values: FxHashMap<Value, Expr>,
    /// For each value, the longest chain of unnamed values that ends in it.
    chains: Vec<u8>,
    /// Pointers.
    vars: FxHashMap<Var, Expr>,
    /// Pointers.
    memories: FxHashMap<Memory, Expr>,
    params: FxHashMap<Param, Expr>,
    jumps: control::Jumps,
}

impl Emitter<'_> {
    fn push(&mut self, statement: Statement) {
        self.block.push(statement, Span::UNDEFINED);
    }

    /// An expression that needs no `Emit`: a literal, a variable's address, or a statement's result.
    fn declare(&mut self, expression: Expression) -> Expr {
        self.function.expressions.append(expression, Span::UNDEFINED)
    }

    /// Evaluates an expression here.
    fn eval(&mut self, expression: Expression) -> Expr {
        let handle = self.declare(expression);
        self.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)));
        handle
    }

    fn load(&mut self, pointer: Expr) -> Expr {
        self.eval(Expression::Load { pointer })
    }

    fn store(&mut self, pointer: Expr, value: Expr) {
        self.push(Statement::Store { pointer, value });
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> naga::Block {
        let outer = std::mem::take(&mut self.block);
        write(self);
        std::mem::replace(&mut self.block, outer)
    }

    fn value(&mut self, value: Value) -> Expr {
        match self.kernel.op(value) {
            Op::Constant(constant) => self.constant(*constant),
            Op::Param(param) => self.params[param],
            _ => self.values[&value],
        }
    }

    fn define(&mut self, value: Value) {
        let (ty, op) = (self.kernel.ty(value), self.kernel.op(value));
        let first_new = self.function.expressions.len();
        let expression = match *op {
            Op::Get(var) => {
                let pointer = self.var(var);
                self.load(pointer)
            }
            Op::Load(address) => {
                let pointer = self.pointer(address);
                self.load(pointer)
            }
            Op::Atomic(op, address, ref operands) => self.atomic(ty, op, address, operands),
            Op::Intrinsic(Intrinsic::Ballot, ref operands) => self.ballot(operands[0]),
            Op::Intrinsic(Intrinsic::ShuffleWord, ref operands) => self.shuffle(operands[0], operands[1]),
            Op::Intrinsic(Intrinsic::WorkgroupId(axis), _) => self.workgroup_id(axis),
            Op::Intrinsic(Intrinsic::LocalId(axis), _) => self.id(1, axis.into()),
            _ => self.compute(ty, op),
        };
        self.values.insert(value, expression);
        let mut chain = 0;
        op.for_each_operand(|operand| chain = chain.max(self.chains[operand.index()]));
        if chain < MAX_UNNAMED_CHAIN {
            self.chains[value.index()] = chain + 1;
        } else if expression.index() >= first_new && !self.function.expressions[expression].needs_pre_emit() {
            self.function.named_expressions.insert(expression, format!("v{}", value.index()));
        }
    }

    fn pointer(&mut self, address: Address) -> Expr {
        let base = self.memories[&address.memory];
        let mut index = self.value(address.index);
        // naga refuses a constant index that is out of bounds, though a check keeps it from running.
        if let Expression::Literal(naga::Literal::U32(known)) = self.function.expressions[index]
            && let Some(len) = self.array_len(address.memory)
        {
            index = self.number(Type::U32, known.min(len.get() - 1).into());
        }
        self.eval(Expression::Access { base, index })
    }

    fn atomic(&mut self, ty: Type, op: AtomicOp, address: Address, operands: &[Value]) -> Expr {
        use naga::AtomicFunction as Function;
        let (pointer, value) = (self.pointer(address), self.value(operands[0]));
        let fun = match op {
            AtomicOp::CompareExchange => {
                let new = self.value(operands[1]);
                return self.compare_exchange(ty, pointer, value, new);
            }
            AtomicOp::Swap => Function::Exchange { compare: None },
            AtomicOp::Update(BinaryOp::Add) => Function::Add,
            AtomicOp::Update(BinaryOp::Sub) => Function::Subtract,
            AtomicOp::Update(BinaryOp::Min) => Function::Min,
            AtomicOp::Update(BinaryOp::Max) => Function::Max,
            AtomicOp::Update(BinaryOp::And) => Function::And,
            AtomicOp::Update(BinaryOp::Or) => Function::InclusiveOr,
            AtomicOp::Update(BinaryOp::Xor) => Function::ExclusiveOr,
            _ => unreachable!("{op:?} has become a load or a store, or is not valid"),
        };
        let ty = self.scalar_type(ty);
        let result = self.declare(Expression::AtomicResult { ty, comparison: false });
        self.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        result
    }

    fn compare_exchange(&mut self, ty: Type, pointer: Expr, expected: Expr, value: Expr) -> Expr {
        let outcome = naga::PredeclaredType::AtomicCompareExchangeWeakResult(declare::scalar(ty));
        let outcome = self.module.generate_predeclared_type(outcome);
        let attempt = |this: &mut Self| {
            let base = this.declare(Expression::AtomicResult { ty: outcome, comparison: true });
            let fun = naga::AtomicFunction::Exchange { compare: Some(expected) };
            this.push(Statement::Atomic { pointer, fun, value, result: Some(base) });
            [0, 1].map(|index| this.eval(Expression::AccessIndex { base, index }))
        };
        if !self.target.is_metal {
            return attempt(self)[0];
        }
        // Metal's may fail though the memory holds what was expected.
        let found = self.local("found", ty);
        let body = self.nested(|this| {
            let [old, exchanged] = attempt(this);
            this.store(found, old);
            let differs = this.binary(BinaryOperator::NotEqual, old, expected);
            let is_settled = this.binary(BinaryOperator::LogicalOr, exchanged, differs);
            this.when(is_settled, |this| this.push(Statement::Break));
        });
        self.push(Statement::Loop { body, continuing: naga::Block::new(), break_if: None });
        self.load(found)
    }
}
