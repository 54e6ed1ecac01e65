//! Functions that WebGPU lacks, written in WGSL. Each shader starts from them all, and drops those that it
//! doesn't call. A name ends with the type that it is for.

use ka_ir::Type;
use naga::{Function, GlobalVariable, Handle, Module};
use std::sync::LazyLock;

static LIBRARY: LazyLock<Module> = LazyLock::new(|| {
    let source = [
        include_str!("exponentials.wgsl"),
        include_str!("circular.wgsl"),
        include_str!("integers.wgsl"),
        include_str!("rounding.wgsl"),
        &floats(Type::F32),
        &floats(Type::F64),
    ];
    let source = source.concat();
    naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
});

pub fn module() -> Module {
    LIBRARY.clone()
}

pub fn function(name: &str, ty: Type) -> Handle<Function> {
    let name = Some(format!("{name}_{ty}"));
    LIBRARY.functions.fetch_if(|function| function.name == name).expect("the library has each function that is called")
}

/// The variable that a shader must set before it calls a function of floats.
pub fn unknown_zero() -> Handle<GlobalVariable> {
    LIBRARY.global_variables.fetch_if(|_| true).expect("it is the library's only variable")
}

/// A power series: its name, the largest argument that it is given, and the coefficient of each power.
type Series<'a> = (&'a str, f64, &'a dyn Fn(i32) -> f64);

/// The generic functions for one type of float, with the constants and the series that they use.
fn floats(ty: Type) -> String {
    let fraction_bits = if ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
    let sign = 1u64 << (ty.bits() - 1);
    let infinity = sign - (1 << fraction_bits);
    let suffix = if ty == Type::F32 { "u" } else { "lu" };
    let mut source = String::new();
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    let alternate = |n: i32| f64::from(1 - n % 2 * 2);
    let all_series: [Series<'_>; 5] = [
        ("exp_m1", 0.7, &|n| 1.0 / factorial(n + 1)),
        ("atanh", 0.03, &|n| 1.0 / f64::from(2 * n + 1)),
        ("atan", 0.172, &|n| alternate(n) / f64::from(2 * n + 1)),
        ("sin", 0.62, &|n| alternate(n) / factorial(2 * n + 1)),
        ("cos", 0.62, &|n| alternate(n) / factorial(2 * n)),
    ];
    for (name, largest, coefficient) in all_series {
        let matters = |&n: &i32| (coefficient(n) * largest.powi(n)).abs() > 0.5f64.powi(fraction_bits as i32 + 3);
        let terms = Vec::from_iter((0..).take_while(matters).map(coefficient));
        let steps = String::from_iter(terms.iter().rev().skip(1).map(|term| format!("sum = sum * x + {term:e}; ")));
        let last = terms[terms.len() - 1];
        source +=
            &format!("fn {name}_series_FLOAT(x: FLOAT) -> FLOAT {{ var sum: FLOAT = {last:e}; {steps}return sum; }}\n");
    }
    source += concat!(include_str!("floats.wgsl"), include_str!("transcendentals.wgsl"));
    // WGSL's own constants would stay in every shader.
    let words = [
        ("FRACTION_WIDTH", format!("{fraction_bits}u")),
        ("SIGN_MASK", format!("{sign}{suffix}")),
        ("EXPONENT_MASK", format!("{infinity}{suffix}")),
        ("FLOAT", ty.to_string()),
        ("BITS", ty.unsigned().to_string()),
    ];
    words.iter().fold(source, |source, (word, meaning)| source.replace(word, meaning))
}
