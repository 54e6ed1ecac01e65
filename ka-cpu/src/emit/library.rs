//! The types and helper functions that a kernel's code asks for, each defined once.
//!
//! A helper for a vector that is wider than a register calls itself on each half.

use super::blocks::shuffle;
use super::value::scalar_type;
use crate::storage::CACHE_LINE;
use ka_ir::Type;
use rustc_hash::FxHashSet;

/// The bytes of the vectors that AVX loads and stores under a mask.
const AVX_BYTES: u32 = 32;

pub struct Library {
    native_lanes: u32,
    defined: FxHashSet<String>,
    source: String,
}

impl Library {
    pub fn new(native_lanes: u32) -> Self {
        Self { native_lanes, defined: FxHashSet::default(), source: include_str!("macros.cl").into() }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Returns `name`, after adding its definition if this is its first use.
    pub fn define(&mut self, name: String, definition: impl FnOnce(&mut Self, &str) -> String) -> String {
        if self.defined.insert(name.clone()) {
            let text = definition(self, &name);
            self.source.extend([&text, "\n"]);
        }
        name
    }

    /// A vector that needs no more alignment than its lanes.
    pub fn vector_type(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("{ty}x{lanes}"), |_, name| {
            format!(
                "typedef {} {name} __attribute__((ext_vector_type({lanes}), aligned({})));",
                scalar_type(ty),
                ty.size()
            )
        })
    }

    /// A vector that may stand at any address, over scalars of any type.
    pub fn unaligned_vector_type(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("unaligned_{ty}x{lanes}"), |this, name| {
            format!("typedef {} {name} __attribute__((aligned(1), may_alias));", this.vector_type(ty, lanes))
        })
    }

    /// As that, for a scalar.
    pub fn unaligned_scalar_type(&mut self, ty: Type) -> String {
        self.define(format!("unaligned_{ty}"), |_, name| {
            format!("typedef {} {name} __attribute__((aligned(1), may_alias));", scalar_type(ty))
        })
    }

    /// The vector 0, 1, 2 and so on.
    pub fn iota(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("IOTA_{ty}x{lanes}"), |this, name| {
            let numbers = Vec::from_iter((0..lanes).map(|lane| lane.to_string()));
            format!("#define {name} (({})({}))", this.vector_type(ty, lanes), numbers.join(", "))
        })
    }

    /// `any`, `all` or `bits` of a mask.
    pub fn mask_function(&mut self, function: &'static str, lanes: u32) -> String {
        self.define(format!("{function}{lanes}"), |this, name| {
            let (mask, half) = (this.vector_type(Type::I32, lanes), lanes / 2);
            let body = match function {
                "bits" => this.bits_body(lanes),
                "any" if lanes > this.native_lanes => {
                    format!("return {}(m.lo | m.hi);", this.mask_function("any", half))
                }
                "all" if lanes > this.native_lanes => {
                    format!("return {}(m.lo & m.hi);", this.mask_function("all", half))
                }
                "any" => format!("return {}(m) != 0;", this.mask_function("bits", lanes)),
                _ => format!("return {}(m) == {:#x};", this.mask_function("bits", lanes), (1u64 << lanes) - 1),
            };
            format!("INLINE {} {name}({mask} m) {{ {body} }}", if function == "bits" { "ulong" } else { "bool" })
        })
    }

    fn bits_body(&mut self, lanes: u32) -> String {
        let portable = if lanes == 4 {
            "return __builtin_reduce_or(m & (int4)(1, 2, 4, 8));".into()
        } else {
            format!("return {0}(m.lo) | {0}(m.hi) << {1};", self.mask_function("bits", lanes / 2), lanes / 2)
        };
        match lanes {
            4 => either("__SSE__", "return (uint)__builtin_ia32_movmskps(AS(m, float4));", &portable),
            8 => either("__AVX__", "return (uint)__builtin_ia32_movmskps256(AS(m, float8));", &portable),
            16 => either("__AVX512DQ__", "return __builtin_ia32_cvtd2mask512(m);", &portable),
            _ => portable,
        }
    }

    /// One of OpenCL's functions, whose operands and result have one type.
    pub fn function(&mut self, function: &str, ty: Type, lanes: u32, arity: usize) -> String {
        // OpenCL's own vectors stop at 16 lanes, and its functions are slow on those wider than a register.
        if lanes <= 16 && self.registers(ty, lanes) == 1 {
            return function.into();
        }
        let half = self.function(function, ty, lanes / 2, arity);
        self.on_each_half(function, &half, ty, lanes, arity)
    }

    /// How many registers a vector spans.
    pub fn registers(&self, ty: Type, lanes: u32) -> u32 {
        (lanes * ty.size()).div_ceil(4 * self.native_lanes)
    }

    /// Defines `function` for this vector, given its version for a vector of half the lanes.
    pub fn on_each_half(&mut self, function: &str, half: &str, ty: Type, lanes: u32, arity: usize) -> String {
        self.define(format!("{function}_{ty}x{lanes}"), |this, name| {
            let vector = this.vector_type(ty, lanes);
            let list = |before: &str, after: &str| {
                Vec::from_iter(["a", "b", "c"][..arity].iter().map(|it| format!("{before}{it}{after}"))).join(", ")
            };
            let (parameters, low, high) = (list(&format!("{vector} "), ""), list("", ".lo"), list("", ".hi"));
            format!("INLINE {vector} {name}({parameters}) {{ return ({vector})({half}({low}), {half}({high})); }}")
        })
    }

    /// A function that gives its argument, which the compiler can't see. The vector fills AVX's registers.
    pub fn opaque(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("opaque_{ty}x{lanes}"), |this, name| {
            let vector = this.vector_type(ty, lanes);
            let body = if lanes * ty.size() > AVX_BYTES {
                let halves = format!("return ({vector})({0}(x.lo), {0}(x.hi));", this.opaque(ty, lanes / 2));
                // To take one register apart and join it again would cost two more shuffles.
                let is_one_register = lanes * ty.size() == 4 * this.native_lanes;
                let whole = r#"__asm__("" : "+v"(x)); return x;"#;
                if is_one_register { either("__AVX512F__", whole, &halves) } else { halves }
            } else {
                either("__AVX__", r#"__asm__("" : "+x"(x)); return x;"#, "return x;")
            };
            format!("INLINE {vector} {name}({vector} x) {{ {body} }}")
        })
    }

    /// A function of an address and some bits, which gives each lane `k` the scalar `k ^ bits` there.
    pub fn flipped_load(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("load_flipped_{ty}x{lanes}"), |this, name| {
            let vector = this.vector_type(ty, lanes);
            let loaded = if lanes > this.native_lanes {
                let (half, [low, high]) = (this.flipped_load(ty, lanes / 2), flipped_halves(ty, lanes));
                format!("({vector})({half}({low}), {half}({high}))")
            } else {
                this.flipped(ty, lanes, &format!("*({vector} *)at"))
            };
            format!("INLINE {vector} {name}(size_t at, int bits) {{ return {loaded}; }}")
        })
    }

    /// A function of an address, some bits and a vector, which is the inverse of that.
    pub fn flipped_store(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("store_flipped_{ty}x{lanes}"), |this, name| {
            let vector = this.vector_type(ty, lanes);
            let body = if lanes > this.native_lanes {
                let (half, [low, high]) = (this.flipped_store(ty, lanes / 2), flipped_halves(ty, lanes));
                format!("{half}({low}, x.lo); {half}({high}, x.hi);")
            } else {
                format!("*({vector} *)at = {};", this.flipped(ty, lanes, "x"))
            };
            format!("INLINE void {name}(size_t at, int bits, {vector} x) {{ {body} }}")
        })
    }

    /// A function of a vector of signed integers, and of the lane that each lane takes, modulo their number.
    /// Where those are constants, the compiler makes a fixed shuffle of it.
    pub fn permute(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("permute_{ty}x{lanes}"), |this, name| {
            let (vector, words) = (this.vector_type(ty, lanes), this.vector_type(Type::I32, lanes));
            let of_words = |this: &mut Self, x: &str| {
                format!("CONVERT({}(CONVERT({x}, {words}), from), {vector})", this.permute(Type::I32, lanes))
            };
            let body = match ty {
                Type::I32 => permute_words(&vector, lanes),
                Type::I64 => {
                    format!("return ({} & 0xffffffffL) | {} << 32;", of_words(this, "x"), of_words(this, "x >> 32"))
                }
                _ => format!("return {};", of_words(this, "x")),
            };
            // By way of words, the compiler would not see that constant lanes make one shuffle.
            let fixed = format!("if (__builtin_constant_p(from[0] + from[1])) {{ {} }}", by_lane(&vector, lanes));
            let fixed = if ty == Type::I32 { "" } else { &fixed };
            format!("INLINE {vector} {name}({vector} x, {words} from) {{ {fixed} {body} }}")
        })
    }

    /// The vector whose lane `k` is lane `k ^ bits` of `vector`.
    fn flipped(&mut self, ty: Type, lanes: u32, vector: &str) -> String {
        let [own, signed] = [ty, ty.signed()].map(|ty| self.vector_type(ty, lanes));
        let (permute, iota) = (self.permute(ty.signed(), lanes), self.iota(Type::I32, lanes));
        format!("AS({permute}(AS({vector}, {signed}), {iota} ^ bits), {own})")
    }

    /// A function of an address and a mask, which reads only the lanes that are on.
    pub fn masked_load(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("load_{ty}x{lanes}"), |this, name| {
            let (vector, mask) = (this.vector_type(ty, lanes), this.vector_type(Type::I32, lanes));
            let body = if ty.size() >= 4 && lanes * ty.size() > AVX_BYTES {
                let (half, bytes) = (this.masked_load(ty, lanes / 2), lanes / 2 * ty.size());
                let halves = format!("return ({vector})({half}(at, m.lo), {half}(at + {bytes}, m.hi));");
                if bytes == AVX_BYTES {
                    let (suffix, float) = if ty.size() == 4 { ("ps", "float") } else { ("pd", "double") };
                    let operands = format!("({float}{lanes})0, {}(m)", this.mask_function("bits", lanes));
                    let load = format!("__builtin_ia32_loadu{suffix}512_mask((const {float} *)at, {operands})");
                    either("__AVX512F__", &format!("return AS({load}, {vector});"), &halves)
                } else {
                    halves
                }
            } else {
                let (bits, scalar) = (this.mask_function("bits", lanes), scalar_type(ty));
                let portable = format!("{vector} x = 0; EACH_BIT(k, {bits}(m)) x[k] = (({scalar} *)at)[k]; return x;");
                avx_move(ty, lanes).map_or(portable.clone(), |(suffix, float, mask)| {
                    let load = format!("__builtin_ia32_maskload{suffix}((const {float} *)at, CONVERT(m, {mask}))");
                    either("__AVX__", &format!("return AS({load}, {vector});"), &portable)
                })
            };
            format!("INLINE {vector} {name}(size_t at, {mask} m) {{ {body} }}")
        })
    }

    /// A function of an address and a vector, which writes whole lines past the cache.
    pub fn streaming_store(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("stream_{ty}x{lanes}"), |this, name| {
            let per_line = CACHE_LINE as u32 / ty.size();
            let stores = (0..lanes / per_line).map(|line| {
                let part = shuffle("x", "x", line * per_line..(line + 1) * per_line);
                format!("__builtin_nontemporal_store(AS({part}, int16), (global int16 *)at + {line}); ")
            });
            format!(
                "INLINE void {name}(global void *at, {} x) {{ {}}}",
                this.vector_type(ty, lanes),
                String::from_iter(stores)
            )
        })
    }

    /// A function of an address, a vector and a mask, which writes only the lanes that are on.
    pub fn masked_store(&mut self, ty: Type, lanes: u32) -> String {
        self.define(format!("store_{ty}x{lanes}"), |this, name| {
            let (vector, mask) = (this.vector_type(ty, lanes), this.vector_type(Type::I32, lanes));
            let body = if ty.size() >= 4 && lanes * ty.size() > AVX_BYTES {
                let (half, bytes) = (this.masked_store(ty, lanes / 2), lanes / 2 * ty.size());
                let halves = format!("{half}(at, x.lo, m.lo); {half}(at + {bytes}, x.hi, m.hi);");
                if bytes == AVX_BYTES {
                    let (suffix, float) = if ty.size() == 4 { ("ps", "float") } else { ("pd", "double") };
                    let operands = format!("AS(x, {float}{lanes}), {}(m)", this.mask_function("bits", lanes));
                    let store = format!("__builtin_ia32_storeu{suffix}512_mask(({float} *)at, {operands});");
                    either("__AVX512F__", &store, &halves)
                } else {
                    halves
                }
            } else {
                let (bits, scalar) = (this.mask_function("bits", lanes), scalar_type(ty));
                let portable = format!("EACH_BIT(k, {bits}(m)) (({scalar} *)at)[k] = x[k];");
                avx_move(ty, lanes).map_or(portable.clone(), |(suffix, float, mask)| {
                    let store =
                        format!("__builtin_ia32_maskstore{suffix}(({float} *)at, CONVERT(m, {mask}), AS(x, {float}));");
                    either("__AVX__", &store, &portable)
                })
            };
            format!("INLINE void {name}(size_t at, {vector} x, {mask} m) {{ {body} }}")
        })
    }
}

fn by_lane(vector: &str, lanes: u32) -> String {
    format!("{vector} y; EACH(k, {lanes}) y[k] = x[from[k] & {}]; return y;", lanes - 1)
}

fn permute_words(vector: &str, lanes: u32) -> String {
    let portable = by_lane(vector, lanes);
    match lanes {
        4 => either("__AVX__", "return AS(__builtin_ia32_vpermilvarps(AS(x, float4), from), int4);", &portable),
        8 => either("__AVX2__", "return __builtin_ia32_permvarsi256(x, from);", &portable),
        16 => either("__AVX512F__", "return __builtin_ia32_permvarsi512(x, from);", &portable),
        _ => portable,
    }
}

/// The address and the bits for each half of a flipped access.
fn flipped_halves(ty: Type, lanes: u32) -> [String; 2] {
    ["", "~"].map(|not| format!("at + ({not}bits & {}) * {}, bits & {}", lanes / 2, ty.size(), lanes / 2 - 1))
}

/// The suffix of AVX's masked move for such a vector, and the types of its data and its mask.
fn avx_move(ty: Type, lanes: u32) -> Option<(&'static str, &'static str, &'static str)> {
    match (ty.size(), lanes) {
        (4, 4) => Some(("ps", "float4", "int4")),
        (4, 8) => Some(("ps256", "float8", "int8")),
        (8, 4) => Some(("pd256", "double4", "long4")),
        _ => None,
    }
}

/// A function's body, which is `special` where the processor has `feature`, and the compiler has each x86 builtin that
/// `special` calls: clang drops them as it learns to do without.
pub fn either(feature: &str, special: &str, portable: &str) -> String {
    let words = special.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let builtins = words.filter(|word| word.starts_with("__builtin_ia32_"));
    let guards = String::from_iter(builtins.map(|name| format!(" && __has_builtin({name})")));
    format!("\n#if defined({feature}){guards}\n    {special}\n#else\n    {portable}\n#endif\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_x86_builtin_is_called_only_if_the_compiler_has_it() {
        let body = super::either("__AVX__", "return AS(__builtin_ia32_gone(x), int4);", "return x;");
        assert!(body.contains("#if defined(__AVX__) && __has_builtin(__builtin_ia32_gone)\n"), "{body}");
    }
}
