//! The way out to a backend's own builtins.

use super::{Number, builtin};
use crate::ErrorKind;
use crate::lower::{Flow, Lowering, Val};
use crate::value::NumberType;
use ka_ir::Op;
use ka_macros::device_function;

/// Calls the builtin `name` of OpenCL C, CUDA or HIP, with a tuple of numbers. It belongs in a
/// `#[ka::device_override]`, so that other backends run something else.
///
/// # Safety
///
/// The builtin must take and return these types, and must not touch memory or wait for other items.
#[device_function]
#[allow(unused_variables)]
pub unsafe fn native<Args, R: Number>(name: &'static str, args: Args) -> R {
    builtin!(|cx, [name, args]| lower(cx, name, args, R::TYPE))
}

fn lower(cx: &mut Lowering, name: Val, args: Val, result: NumberType) -> Flow<Val> {
    let is_identifier = |name: &&str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let Some(name) = cx.known_text(name)?.filter(is_identifier) else {
        return cx.refuse(ErrorKind::InvalidInput, "the name of a native builtin is a literal C identifier");
    };
    let number = |arg: &Val| if let Val::Scalar(value) = arg { Some(*value) } else { None };
    let operands = if let Val::Record(_, args) = args { args.iter().map(number).collect() } else { None };
    match (operands, result) {
        (Some(operands), NumberType::Plain(ty)) => Ok(cx.value(ty, Op::Native(name, operands)).into()),
        _ => cx.refuse(
            ErrorKind::InvalidInput,
            "a native builtin takes a tuple of numbers of up to 64 bits, and returns one",
        ),
    }
}
