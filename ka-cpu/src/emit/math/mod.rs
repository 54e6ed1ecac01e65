//! Functions on vectors of floats, and a few on integers. They are our own, as PoCL's are several times slower.
//!
//! Each paragraph of the `.cl` files is a template for one function, and is written only for the vectors that a
//! kernel uses it on. In it, `$name` is another such function or a polynomial, `$WIDE_name` is the same for doubles,
//! and [`Library::word`] lists the other words.
//!
//! Floats are within 3 ulp, with or without fused multiply-adds. A function tests once for the rare operands that
//! its short form can't take, and its slow path leaves the other lanes' results as they would have been.

mod coefficients;

use super::Writer;
use super::library::Library;
use super::value::scalar_type;
use crate::plan::MIN_LANES;
use ka_ir::c::{self, OpenClC};
use ka_ir::{Constant, MathFn, Type, Value};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const FILES: [&str; 6] = [
    include_str!("basic.cl"),
    include_str!("circular.cl"),
    include_str!("exponential.cl"),
    include_str!("integers.cl"),
    include_str!("logarithm.cl"),
    include_str!("power.cl"),
];

/// Each function's template without the comment above it, by name.
static TEMPLATES: LazyLock<FxHashMap<&str, String>> = LazyLock::new(|| {
    let paragraphs = FILES.iter().flat_map(|file| file.split("\n\n"));
    let templates = paragraphs.filter_map(|paragraph| {
        let code = Vec::from_iter(paragraph.lines().skip_while(|line| line.starts_with("//")));
        let (head, body) = code.split_first()?;
        let name = head.split_once('(')?.0.rsplit_once('$')?.1;
        Some((name, format!("{head}\n    AS_WRITTEN\n{}", body.join("\n"))))
    });
    templates.collect()
});

/// On a vector that spans more registers than this, a function's values would spill.
const MAX_REGISTERS: u32 = 4;
/// A polynomial of more terms than this is summed in two chains, which halves its latency.
const LONGEST_CHAIN: usize = 8;
/// The terms that are summed in one chain all the same, as their order decides the error.
const LEADING_TERMS: usize = 3;

/// A polynomial's coefficients from the lowest, or the parts of a constant that is too long for one float.
pub struct Numbers {
    name: &'static str,
    single: &'static [f32],
    double: &'static [f64],
}

impl Numbers {
    fn literals(table: &[Self], name: &str, ty: Type) -> Option<Vec<String>> {
        let Self { single, double, .. } = table.iter().find(|it| it.name == name)?;
        Some(match ty {
            Type::F64 => double.iter().map(|&it| float_literal(ty, it)).collect(),
            _ => single.iter().map(|&it| float_literal(ty, it.into())).collect(),
        })
    }
}

fn float_literal(ty: Type, value: f64) -> String {
    c::literal(&OpenClC, Constant::from_float(ty, value))
}

impl Writer<'_> {
    pub fn vector_math(&mut self, function: MathFn, ty: Type, operands: &[Value]) -> String {
        let ordinary = if function == MathFn::Acosh { 1.5 } else { 0.5 };
        self.call_on_running_lanes(c::math_function(function), ty, operands, ordinary)
    }

    pub fn float_remainder(&mut self, ty: Type, a: Value, b: Value) -> String {
        self.call_on_running_lanes("fmod", ty, &[a, b], 1.0)
    }

    /// A scalar goes through a vector, so that a result does not depend on how its item was run.
    pub fn scalar_math(&mut self, function: MathFn, ty: Type, operands: &[Value]) -> String {
        let function = self.library.math(c::math_function(function), ty, MIN_LANES);
        let vector = self.library.vector_type(ty, MIN_LANES);
        let operands = Vec::from_iter(operands.iter().map(|&it| format!("({vector})({})", self.scalar(it))));
        format!("{function}({})[0]", operands.join(", "))
    }

    /// Lanes that are off get an `ordinary` operand, or a guard like `if x > 0.0` would lead to the slow path.
    fn call_on_running_lanes(&mut self, name: &str, ty: Type, operands: &[Value], ordinary: f64) -> String {
        let ordinary = format!("({})({})", self.vector_type(ty), float_literal(ty, ordinary));
        let operands = Vec::from_iter(operands.iter().map(|&operand| {
            let vector = self.vector(operand);
            if self.all_on || !self.varies(operand) { vector } else { self.select(ty, "on", &vector, &ordinary) }
        }));
        format!("{}({})", self.library.math_in_parts(name, ty, self.lanes, operands.len()), operands.join(", "))
    }
}

impl Library {
    /// As `math`, for vectors of any width.
    pub fn math_in_parts(&mut self, name: &str, ty: Type, lanes: u32, arity: usize) -> String {
        if self.registers(ty, lanes) <= MAX_REGISTERS {
            return self.math(name, ty, lanes);
        }
        let half = self.math_in_parts(name, ty, lanes / 2, arity);
        self.on_each_half(name, &half, ty, lanes, arity)
    }

    /// The function of the `.cl` files, or the polynomial, that has this name.
    pub fn math(&mut self, name: &str, ty: Type, lanes: u32) -> String {
        self.define("AS_WRITTEN".into(), |_, _| include_str!("macros.cl").into());
        self.define(format!("{name}_{ty}x{lanes}"), |this, _| {
            let template = match Numbers::literals(coefficients::POLYNOMIALS, name, ty) {
                Some(terms) => polynomial(name, &terms),
                None => lines_for(ty, &TEMPLATES[name]),
            };
            let mut pieces = template.split('$');
            let mut text = String::from_iter(pieces.next());
            for piece in pieces {
                let end = piece.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(piece.len());
                text.extend([&this.word(&piece[..end], ty, lanes), &piece[end..]]);
            }
            text
        })
    }

    /// What a word stands for after a `$` in a template.
    fn word(&mut self, word: &str, ty: Type, lanes: u32) -> String {
        let (fraction_bits, bias) = if ty == Type::F64 { (52, 1023) } else { (23, 127) };
        let words = lanes * ty.size() / 4;
        match word {
            "S" => scalar_type(ty).into(),
            "V" => self.vector_type(ty, lanes),
            "I" => self.vector_type(ty.signed(), lanes),
            "U" => self.vector_type(ty.unsigned(), lanes),
            "WORDS" => self.vector_type(Type::U32, words),
            "IS_DOUBLE" => u8::from(ty == Type::F64).to_string(),
            "FRACTION_BITS" => fraction_bits.to_string(),
            "BIAS" => bias.to_string(),
            // So many doublings of 1 overflow, and so many halvings give 0.
            "DOUBLINGS" => (bias + fraction_bits + 1).to_string(),
            // Adding this rounds to an integer, and leaves that in the low bits.
            "ROUNDER" => float_literal(ty, 1.5 * 2f64.powi(fraction_bits)),
            "SQRT" => self.function("sqrt", ty, lanes, 1),
            "TRUNC" => self.function("trunc", ty, lanes, 1),
            "ANY" => self.define(format!("ANY_{ty}x{lanes}"), |this, name| {
                let (any, mask) = (this.mask_function("any", words), this.vector_type(Type::I32, words));
                format!("#define {name}(mask) {any}(AS(mask, {mask}))")
            }),
            _ => match (word.strip_prefix("WIDE_"), Numbers::literals(coefficients::SUMS, word, ty)) {
                (Some(word), _) => self.word(word, Type::F64, lanes),
                (_, Some(parts)) => format!("{{{}}}", parts.join(", ")),
                _ => self.math(word, ty, lanes),
            },
        }
    }
}

/// Carries out each `#if $IS_DOUBLE`, so that the functions on its other side are not defined. None is nested.
fn lines_for(ty: Type, template: &str) -> String {
    let mut only_doubles = None;
    let lines = template.lines().filter(|&line| {
        only_doubles = match (line, only_doubles) {
            ("#if $IS_DOUBLE", _) => Some(true),
            ("#else", Some(_)) => Some(false),
            ("#endif", Some(_)) => None,
            _ => return only_doubles.is_none_or(|only_doubles| only_doubles == (ty == Type::F64)),
        };
        false
    });
    Vec::from_iter(lines).join("\n")
}

/// The template of a polynomial.
fn polynomial(name: &str, terms: &[String]) -> String {
    fn horner<'t>(x: &str, terms: impl DoubleEndedIterator<Item = &'t String>) -> String {
        terms.rev().cloned().reduce(|sum, term| format!("({sum} * {x} + {term})")).unwrap_or_default()
    }
    let mut terms = terms.to_vec();
    if terms.len() > LONGEST_CHAIN {
        let tail = terms.split_off(LEADING_TERMS);
        let [even, odd] = [0, 1].map(|first| horner("(x * x)", tail[first..].iter().step_by(2)));
        terms.push(format!("({odd} * x + {even})"));
    }
    format!("INLINE $V ${name}($V x) {{ AS_WRITTEN return {}; }}", horner("x", terms.iter()))
}
