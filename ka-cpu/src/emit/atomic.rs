//! Atomic operations, one lane after another.
//!
//! One thread runs a whole group, so those on shared memory are plain loads and stores.

use super::Writer;
use super::code::put;
use super::place::Pattern;
use super::value::scalar_type;
use ka_ir::{Address, AtomicOp, BinaryOp, Space, Type, Value};

const RELAXED: &str = "__ATOMIC_RELAXED";

impl Writer<'_> {
    pub fn atomic(&mut self, value: Value, op: AtomicOp, at: Address, operands: &[Value]) {
        let (ty, name) = (self.kernel.ty(value), self.scalar(value));
        let (scalar, word) = (scalar_type(ty), scalar_type(ty.unsigned()));
        let is_vector = self.varies(value);
        let (place, operands) = (self.place(at, ty), Vec::from_iter(operands.iter().map(|&it| self.lane(it, "k"))));
        let (declared, each, result) = if is_vector {
            (self.vector_type(ty), self.each_lane_on(), format!("{name}[k]"))
        } else {
            (scalar.into(), String::new(), name.clone())
        };
        put!(self, "{declared} {name} = 0;");

        let (element, new) = (place.element(), new_contents(op, ty, &operands));
        let pointer = format!("(global {word} *)&{element}");
        // Runs `update` on the variable `now`, and writes that back if nobody came between.
        let exchange = |update: &str| {
            format!(
                "{word} seen = __atomic_load_n({pointer}, {RELAXED}); {scalar} now; \
                 do {{ now = as_{scalar}(seen); {update} }} \
                 while (!__atomic_compare_exchange_n({pointer}, &seen, as_{word}(now), 0, {RELAXED}, {RELAXED}));"
            )
        };
        let step = format!("{result} = now; now = {new};");
        let is_buffer = matches!(self.kernel.memories[at.memory].space, Space::Buffer { .. });
        let body = match op {
            _ if !is_buffer => format!("{each} {{ {scalar} now = {element}; {step} {element} = now; }}"),
            AtomicOp::Load => format!("{each} {result} = as_{scalar}(__atomic_load_n({pointer}, {RELAXED}));"),
            AtomicOp::Store => format!("{each} __atomic_store_n({pointer}, as_{word}({new}), {RELAXED});"),
            // The lanes share one address, so one exchange does for them all.
            _ if is_vector && matches!(place.pattern, Pattern::Same) => exchange(&format!("{each} {{ {step} }}")),
            _ => match instruction(op, ty) {
                Some(function) => format!("{each} {result} = {function}(&{element}, {}, {RELAXED});", operands[0]),
                None => format!("{each} {{ {} }}", exchange(&step)),
            },
        };
        put!(self, "{{ {} }}", body.trim_start());
    }
}

/// What the memory holds after the operation, if it held `now`.
fn new_contents(op: AtomicOp, ty: Type, operands: &[String]) -> String {
    let word = scalar_type(ty.unsigned());
    match (op, operands) {
        (AtomicOp::Store | AtomicOp::Swap, [new]) => new.clone(),
        (AtomicOp::CompareExchange, [expected, new]) => {
            format!("as_{word}(now) == as_{word}({expected}) ? {new} : now")
        }
        (AtomicOp::Update(op), [operand]) => {
            let sign = match op {
                BinaryOp::Min => return format!("__builtin_elementwise_min(now, {operand})"),
                BinaryOp::Max => return format!("__builtin_elementwise_max(now, {operand})"),
                BinaryOp::Add => "+",
                BinaryOp::Sub => "-",
                BinaryOp::And => "&",
                BinaryOp::Or => "|",
                _ => "^",
            };
            if ty.is_float() {
                format!("now {sign} {operand}")
            } else {
                format!("({word})now {sign} ({word}){operand}")
            }
        }
        _ => "now".into(),
    }
}

/// The builtin that does the operation at once, if there is one.
fn instruction(op: AtomicOp, ty: Type) -> Option<&'static str> {
    Some(match op {
        _ if ty.is_float() => return None,
        AtomicOp::Swap => "__atomic_exchange_n",
        AtomicOp::Update(BinaryOp::Add) => "__atomic_fetch_add",
        AtomicOp::Update(BinaryOp::Sub) => "__atomic_fetch_sub",
        AtomicOp::Update(BinaryOp::And) => "__atomic_fetch_and",
        AtomicOp::Update(BinaryOp::Or) => "__atomic_fetch_or",
        AtomicOp::Update(BinaryOp::Xor) => "__atomic_fetch_xor",
        _ => return None,
    })
}
