//! How the path of a function leads to its twin.

use crate::names::{Private, Spelling, function_named, last, twin_of};
use crate::{foreign, mirror, namesake};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use syn::visit_mut::{self, VisitMut};
use syn::{ExprPath, PathArguments};

/// The free functions of std that have twins, in `ka_core::stdlib::free`.
const STD_FUNCTIONS: &str = "align_of black_box drop empty from_fn identity max max_by max_by_key min min_by \
    min_by_key once repeat repeat_n repeat_with replace select_unpredictable size_of successors swap take zip";
/// More of them. A call ties these to their twins as it does a user's function, which works for an `unsafe fn` too.
const RARER_STD_FUNCTIONS: &str = "assert_unchecked discriminant forget from_mut from_ref read_volatile size_of_val \
    spin_loop transmute transmute_copy unreachable_unchecked write_volatile zeroed";
/// Where two modules have a function of one name, the twin of the rarer one has both in its own.
const QUALIFIED_STD_FUNCTIONS: [&str; 5] =
    ["array_from_mut", "array_from_ref", "iter_from_fn", "ptr_read", "ptr_write"];
pub const PRIMITIVES: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize",
];
/// Like the primitives, these types are spelled as modules are.
const HALVES: [&str; 2] = ["f16", "bf16"];
/// Inherent methods of the numbers that users' traits often have too. On the host the inherent one wins.
const NUMBER_METHODS: &str = "abs abs_diff acos acosh asin asinh atan atan2 atanh cbrt ceil checked_add checked_div \
    checked_mul checked_neg checked_pow checked_rem checked_sub clamp classify copysign cos cosh count_ones \
    count_zeros div_ceil div_euclid exp exp2 exp_m1 floor fract from_be from_le hypot ilog2 is_finite is_infinite \
    is_nan is_negative is_normal is_positive is_power_of_two is_sign_negative is_sign_positive is_subnormal isqrt \
    leading_ones leading_zeros ln ln_1p log log10 log2 max midpoint min mul_add next_power_of_two pow powf powi recip \
    rem_euclid reverse_bits rotate_left rotate_right round round_ties_even saturating_add saturating_mul \
    saturating_sub signum sin sin_cos sinh sqrt swap_bytes tan tanh to_be to_bits to_degrees to_f32 to_f64 to_le \
    to_radians trailing_ones trailing_zeros trunc unsigned_abs wrapping_add wrapping_mul wrapping_neg wrapping_shl \
    wrapping_shr wrapping_sub overflowing_add overflowing_mul overflowing_sub";
const BYTE_METHODS: &str = "from_be_bytes from_le_bytes from_ne_bytes to_be_bytes to_le_bytes to_ne_bytes";

/// The names of the crate's free functions that are marked so far.
///
/// A call imports its function, so that one with no twin gets an error in our words. But rustc refuses that import as
/// ambiguous where a marked function hides another. So a call by one of these names does without, to the same effect.
static MARKED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Adds to [`MARKED`], and says so, unless the function is [re-exported beside its module](namesake).
pub fn note_marked(function: &syn::ItemFn) -> bool {
    let name = &function.sig.ident;
    let has_own_type = matches!(function.vis, syn::Visibility::Inherited) || !namesake::is_reexported(name);
    if has_own_type {
        MARKED.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_string());
    }
    has_own_type
}

/// Whether the path names a function of a type or trait, and not a free one.
pub fn is_associated(path: &ExprPath) -> bool {
    let owner = path.path.segments.iter().nth_back(1).map(|segment| &segment.ident);
    path.qself.is_some() || owner.is_some_and(|name| Spelling::of(name) != Spelling::Lower || is_primitive(name))
}

fn is_primitive(name: &Ident) -> bool {
    PRIMITIVES.iter().chain(&HALVES).any(|ty| name == ty)
}

pub fn is_number_method(name: &Ident) -> bool {
    NUMBER_METHODS.split(' ').any(|method| name == method) && !crate::names::is_library()
}

/// The trait that has the twin of `f32::sqrt` or `u8::pow`, if the path is like those.
fn number_twins(path: &ExprPath, private: &Private) -> Option<TokenStream> {
    let owner = match (&path.qself, path.path.segments.len()) {
        (None, 2) => path.path.segments[0].ident.to_string(),
        (Some(qself), 1) => qself.ty.to_token_stream().to_string(),
        _ => return None,
    };
    let name = &last(&path.path).ident;
    if HALVES.contains(&&*owner) {
        let ty = path.qself.as_ref().map_or(path.path.segments[0].to_token_stream(), |own| own.ty.to_token_stream());
        let twins = match &*name.to_string() {
            "from_f32" | "to_f32" | "to_f64" => quote!(HalfTwins),
            "from_f64" => quote!(CastTwins),
            _ if name == "from_bits" || is_number_method(name) => quote!(FloatTwins),
            _ => return None,
        };
        return Some(quote!(<#ty as #private::#twins<#ty>>));
    }
    if (name == "min_value" || name == "max_value") && owner.starts_with(['i', 'u']) && PRIMITIVES.contains(&&*owner) {
        let ty = format_ident!("{owner}");
        return Some(quote!(<#ty as #private::OverflowTwins<#ty>>));
    }
    let is_of_ord = ["min", "max", "clamp"].iter().any(|method| name == method);
    let is_of_bytes = BYTE_METHODS.split(' ').any(|method| name == method);
    let is_inherent = is_number_method(name) || is_of_bytes || name == "from_bits";
    let ty = format_ident!("{}", PRIMITIVES.iter().find(|ty| **ty == owner && is_inherent)?);
    match &owner[..1] {
        "f" if is_of_bytes && owner == "f32" => Some(quote!(<f32 as #private::SingleTwins>)),
        "f" if is_of_bytes => Some(quote!(<f64 as #private::DoubleTwins>)),
        "i" | "u" if name == "from_bits" => None,
        "f" => Some(quote!(<#ty as #private::FloatTwins<#ty>>)),
        "i" | "u" if !is_of_ord => Some(quote!(<#ty as #private::IntTwins<#ty>>)),
        _ => None,
    }
}

/// The name of the twin in `ka_core::stdlib::free`, if the path may be that of its function.
fn std_function(path: &ExprPath) -> Option<Ident> {
    let name = Some(&last(&path.path).ident).filter(|_| !is_associated(path))?;
    let qualified = path.path.segments.iter().nth_back(1).map(|module| format!("{}_{name}", module.ident));
    match qualified.filter(|qualified| QUALIFIED_STD_FUNCTIONS.contains(&&**qualified)) {
        Some(qualified) => Some(Ident::new(&qualified, name.span())),
        None => {
            STD_FUNCTIONS.split(' ').chain(RARER_STD_FUNCTIONS.split(' ')).any(|own| name == own).then(|| name.clone())
        }
    }
}

pub fn may_be_common_std_function(path: &ExprPath) -> bool {
    !is_associated(path) && STD_FUNCTIONS.split(' ').any(|name| last(&path.path).ident == name)
}

/// The trait in the path of a function, if it is taken for one of std's.
pub fn std_trait(path: &ExprPath, private: &Private) -> Option<syn::Path> {
    let mut owner = path.path.clone();
    owner.segments.pop();
    owner.segments.pop_punct();
    let is_clone = owner.segments.last()?.ident == "Clone";
    (is_clone || mirror::of_call(&owner, &last(&path.path).ident, private).is_some()).then_some(owner)
}

/// An expression for the twin of the function at `path`.
pub fn twin_path(path: &ExprPath, private: &Private) -> TokenStream {
    let mut path = path.clone();
    let std_function = std_function(&path);
    let (associated, number_twins) = (is_associated(&path), number_twins(&path, private));
    let mut function = path.path.segments.pop().expect("a path has a segment").into_value();
    let span = function.ident.span();
    if associated {
        function.ident = twin_of(&function.ident);
        if let Some(twins) = number_twins {
            return quote_spanned!(span=> #twins::#function);
        }
        path.path.segments.pop_punct();
        let mirror = mirror::of_call(&path.path, &function.ident, private);
        let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
        let is_clone = path.path.segments.last().is_some_and(|owner| owner.ident == "Clone");
        return match mirror {
            // Only in this form does rustc infer the trait's own arguments, as for `Into::into`.
            Some(mirror) if path.qself.is_none() => quote_spanned!(span=> #mirror::#function),
            Some(mirror) => quote_spanned!(span=> <#ty as #mirror>::#function),
            None if is_clone && path.qself.is_none() => quote_spanned!(span=> #private::CloneTwins::#function),
            None if is_clone => quote_spanned!(span=> <#ty>::#function),
            None => {
                path.path.segments.push(function);
                path.into_token_stream()
            }
        };
    }
    let generics = std::mem::replace(&mut function.arguments, PathArguments::None);
    let (private, name) = (private.at(span), function.ident.clone());
    path.path.segments.push(function);
    let foreign = foreign::function(&path.path, &private);
    if let Some((twin, true)) = &foreign {
        return quote_spanned!(span=> ({ #twin::on_device #generics }));
    }
    if std_function.is_none() && MARKED.lock().unwrap_or_else(PoisonError::into_inner).contains(&name.to_string()) {
        return quote_spanned!(span=> ({ #path::on_device #generics }));
    }
    let alias = Ident::new("__KaCallee", Span::call_site().located_at(span));
    let fallback = match (std_function, foreign) {
        (Some(twin), _) => quote_spanned!(span=> use #private::std_functions::#twin as #alias;),
        (None, Some((twin, _))) => quote_spanned!(span=> use #twin as #alias;),
        (None, None) => {
            let function = function_named(&name, &private);
            quote_spanned!(span=> type #alias<Twin> = <#function as #private::unmarked::IsMarked<Twin>>::Twin;)
        }
    };
    // The inner `use` hides the outer name only if the path names a type too, which is then the twin's.
    quote_spanned!(span=> ({ #fallback { use #path as #alias; #alias::on_device #generics } }))
}

/// In an `impl` for a number, writes `Self::sqrt` as `f32::sqrt`, which is known to be the inherent method.
pub fn spell_out_number(ty: &syn::Type, body: &mut syn::Block) {
    struct Speller(Ident);
    impl VisitMut for Speller {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_expr_path_mut(&mut self, expr: &mut ExprPath) {
            let segments = &mut expr.path.segments;
            if segments.len() == 2 && segments[0].ident == "Self" && Spelling::of(&segments[1].ident) == Spelling::Lower
            {
                segments[0].ident = self.0.clone();
            }
            if let Some(qself) = expr.qself.as_mut().filter(|qself| qself.position == 0)
                && qself.ty.to_token_stream().to_string() == "Self"
            {
                *qself.ty = syn::Type::Verbatim(self.0.to_token_stream());
            }
            visit_mut::visit_expr_path_mut(self, expr);
        }
    }
    if let Ok(name) = syn::parse2::<Ident>(ty.to_token_stream())
        && is_primitive(&name)
    {
        Speller(name).visit_block_mut(body);
    }
}
