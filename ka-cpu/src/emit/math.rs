//! Transcendental functions. The common ones are our own, as PoCL's are several times slower.

use super::library::Library;
use super::value::scalar_type;
use ka_ir::{MathFn, Type, c};

/// The last factorial that a series in `elementary.cl` needs.
const LAST_FACTORIAL: u32 = 21;

/// A float's power, by way of doubles. OpenCL's own function takes the cases that have rules of their own.
const POW: &str = "INLINE $V pow_$V($V x, $V y) {
    $V result = CONVERT(exp_$WIDE(CONVERT(y, $WIDE) * log_$WIDE(CONVERT(x, $WIDE))), $V);
    const $MASK is_special = AS(x, $MASK) | (result != result);
    if (UNLIKELY($ANY(is_special))) EACH_BIT(k, $BITS(is_special)) result[k] = pow(x[k], y[k]);
    return result;
}";

/// Whether we have our own version. Scalars use it too, so that a result does not depend on the lane.
pub fn is_own(function: MathFn, ty: Type) -> bool {
    matches!(function, MathFn::Exp | MathFn::Ln | MathFn::Sin | MathFn::Cos | MathFn::Tanh)
        || (function, ty) == (MathFn::Powf, Type::F32)
}

impl Library {
    pub fn math(&mut self, function: MathFn, ty: Type, lanes: u32) -> String {
        let name = c::math_function(function);
        if !is_own(function, ty) {
            return self.function(name, ty, lanes, function.arity());
        }
        if function == MathFn::Powf {
            self.define(format!("pow_{ty}x{lanes}"), |this, _| {
                let wide = this.elementary(Type::F64, lanes);
                this.instantiate(POW, ty, lanes).replace("$WIDE", &wide)
            })
        } else {
            format!("{name}_{}", self.elementary(ty, lanes))
        }
    }

    /// Defines the functions of `elementary.cl` for a vector type, and returns that type.
    fn elementary(&mut self, ty: Type, lanes: u32) -> String {
        self.define("INVERSE_FACTORIALS".into(), |_, name| {
            let entries = (0..=LAST_FACTORIAL).map(|n| format!("{:?}", 1.0 / (1..=n).map(f64::from).product::<f64>()));
            format!("constant double {name}[] = {{{}}};", Vec::from_iter(entries).join(", "))
        });
        self.define(format!("exp_{ty}x{lanes}"), |this, _| {
            let text = this.instantiate(include_str!("elementary.cl"), ty, lanes);
            let macros = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
            let macros = std::collections::BTreeSet::from_iter(macros);
            macros.into_iter().fold(text.clone(), |text, name| text + "#undef " + name + "\n")
        });
        self.vector_type(ty, lanes)
    }

    fn instantiate(&mut self, template: &str, ty: Type, lanes: u32) -> String {
        let words = [
            ("$V", self.vector_type(ty, lanes)),
            ("$INTS", self.vector_type(ty.signed(), lanes)),
            ("$MASK", self.vector_type(Type::I32, lanes)),
            ("$ANY", self.mask_function("any", lanes)),
            ("$BITS", self.mask_function("bits", lanes)),
            ("$SCALAR", scalar_type(ty).into()),
            ("$IS_DOUBLE", u8::from(ty == Type::F64).to_string()),
        ];
        words.iter().fold(template.into(), |text, (word, meaning)| text.replace(word, meaning))
    }
}
