//! Paths and calls: how a name in the user's code leads to a twin.

use super::expr::{Use, replace};
use super::{Body, self_variable};
use crate::function::heap_advice;
use crate::mirror;
use crate::names::{Private, Spelling, helper, last, twin_of};
use ka_syntax::{Expr, ExprKind, FactId, Name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprPath, PathArguments};

/// The free functions of std that have twins, in `ka_core::stdlib::free`.
const STD_FUNCTIONS: &str = "align_of black_box drop empty from_fn identity max max_by max_by_key min min_by min_by_key \
    once repeat repeat_n repeat_with replace size_of successors swap take zip";
const PRIMITIVES: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize",
];
/// Like the primitives, these types are spelled as modules are.
const HALVES: [&str; 2] = ["f16", "bf16"];
/// Inherent methods of the numbers that users' traits often have too. On the host the inherent one wins.
const NUMBER_METHODS: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil checked_add checked_div checked_mul \
    checked_sub clamp copysign cos cosh count_ones div_euclid exp exp2 exp_m1 floor fract hypot is_finite is_infinite is_nan \
    leading_zeros ln ln_1p log log10 log2 max min mul_add pow powf powi recip rem_euclid rotate_left rotate_right round \
    saturating_add saturating_mul saturating_sub signum sin sin_cos sinh sqrt swap_bytes tan tanh to_bits to_degrees \
    to_f32 to_f64 to_radians trailing_zeros trunc wrapping_add wrapping_mul wrapping_neg wrapping_sub";
/// The most arguments for which `ka_core::twin::unmarked` has a stand-by.
const MAX_UNMARKED_ARITY: usize = 12;

/// Whether the path names a function of a type or trait, and not a free one.
pub fn is_associated(path: &ExprPath) -> bool {
    let owner = path.path.segments.iter().nth_back(1).map(|segment| &segment.ident);
    let is_type =
        |name: &Ident| Spelling::of(name) != Spelling::Lower || PRIMITIVES.iter().chain(&HALVES).any(|ty| name == ty);
    path.qself.is_some() || owner.is_some_and(is_type)
}

fn is_number_method(name: &Ident) -> bool {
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
    let is_of_ord = ["min", "max", "clamp"].iter().any(|method| name == method);
    let ty = format_ident!("{}", PRIMITIVES.iter().find(|ty| **ty == owner && is_number_method(name))?);
    match &owner[..1] {
        "f" => Some(quote!(#private::FloatTwins::<#ty>)),
        "i" | "u" if !is_of_ord => Some(quote!(#private::IntTwins::<#ty>)),
        _ => None,
    }
}

fn may_be_std_function(path: &ExprPath) -> bool {
    !is_associated(path) && STD_FUNCTIONS.split(' ').any(|name| last(&path.path).ident == name)
}

/// An expression for the twin of the function at `path`.
pub fn twin_path(path: &ExprPath, arity: usize, private: &Private) -> TokenStream {
    with_twin(path, arity, private, |twin| twin)
}

/// An expression in which `write` uses the twin of the function at `path`.
fn with_twin(
    path: &ExprPath,
    arity: usize,
    private: &Private,
    write: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let mut path = path.clone();
    let is_std = may_be_std_function(&path);
    let (associated, number_twins) = (is_associated(&path), number_twins(&path, private));
    let mut function = path.path.segments.pop().expect("a path has a segment").into_value();
    let span = function.ident.span();
    if associated {
        function.ident = twin_of(&function.ident);
        if let Some(twins) = number_twins {
            return write(quote_spanned!(span=> #twins::#function));
        }
        path.path.segments.pop_punct();
        let mirror = (!path.path.segments.is_empty()).then(|| mirror::of(&path.path, private)).flatten();
        let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
        let is_clone = path.path.segments.last().is_some_and(|owner| owner.ident == "Clone");
        return write(match mirror {
            Some(mirror) => quote_spanned!(span=> <#ty as #mirror>::#function),
            None if is_clone => quote_spanned!(span=> <#ty>::#function),
            None => {
                path.path.segments.push(function);
                path.into_token_stream()
            }
        });
    }
    let generics = std::mem::replace(&mut function.arguments, PathArguments::None);
    let (private, mut name) = (private.at(span), function.ident.clone());
    if name == "from_fn" && path.path.segments.last().is_some_and(|module| module.ident == "iter") {
        name = Ident::new("iter_from_fn", span);
    }
    path.path.segments.push(function);
    let fallback = if is_std {
        quote_spanned!(span=> #private::std_functions::#name)
    } else {
        let unmarked = format_ident!("With{}Arguments", arity.min(MAX_UNMARKED_ARITY), span = span);
        quote_spanned!(span=> #private::unmarked::#unmarked)
    };
    // The inner `use` hides the outer one only if the path names a type too, which is then the twin's.
    let alias = Ident::new("__KaCallee", Span::call_site().located_at(span));
    let inner = write(quote_spanned!(span=> #alias::on_device #generics));
    quote_spanned!(span=> ({ use #fallback as #alias; { use #path as #alias; #inner } }))
}

/// Looks through the invisible brackets round a `macro_rules!` fragment.
fn ungroup(expr: &mut syn::Expr) {
    while let syn::Expr::Group(group) = expr
        && matches!(*group.expr, syn::Expr::Group(_) | syn::Expr::Path(_))
    {
        *expr = (*group.expr).clone();
    }
}

impl Body<'_> {
    fn note_method(&mut self, name: &Ident) {
        self.methods.insert(name.clone());
    }

    fn variable(&mut self, path: &mut ExprPath, is_called: bool) -> Option<Name> {
        if is_associated(path) && Spelling::of(&last(&path.path).ident) == Spelling::Lower {
            self.note_method(&last(&path.path).ident);
        }
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" {
            path.path = self_variable(name.span()).into();
        }
        self.scopes.variable(&last(&path.path).ident, is_called)
    }

    /// A path that is not called.
    pub(super) fn path(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let syn::Expr::Path(path) = expr else { unreachable!("the caller matched it") };
        let name = last(&path.path).ident.clone();
        let kind = match (self.variable(path, false), Spelling::of(&name)) {
            (Some(variable), _) => ExprKind::Local(variable),
            (None, Spelling::Capitals) => ExprKind::Constant(self.constant(expr)),
            (None, Spelling::Camel) => {
                let ty = self.observe(expr, "adt_or_constructor", name.span());
                ExprKind::Construct { ty, variant: name.unraw().to_string(), fields: Vec::new(), base: None }
            }
            (None, Spelling::Lower) => {
                if path.path.get_ident().is_some() && path.qself.is_none() && !self.free_variables.contains(&name) {
                    self.free_variables.push(name.clone());
                }
                ExprKind::Function(self.function_value(expr, 1))
            }
        };
        Ok(self.node(name.span(), kind))
    }

    /// Leaves the function itself in the code, and has its twin infer the same generic arguments.
    fn function_value(&mut self, expr: &mut syn::Expr, arity: usize) -> FactId {
        let syn::Expr::Path(path) = &*expr else { unreachable!("the caller matched it") };
        let (span, is_std) = (path.span(), may_be_std_function(path));
        let (real, slot, twin) = (self.slots.slot(span), self.slots.slot(span), twin_path(path, arity, self.private));
        let link = helper("link", span);
        replace(expr, quote_spanned!(span=> #link(#slot, #real, #path, #twin)));
        if is_std {
            self.slots.fact("std_callee", &[&slot, &real], span)
        } else {
            self.slots.fact("callee", &[&slot], span)
        }
    }

    pub(super) fn call(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let call = match expr {
            syn::Expr::Call(call) => call,
            syn::Expr::MethodCall(call) => {
                let span = call.method.span();
                let receiver = Box::new(self.place(&mut call.receiver, Use::MayWrite)?);
                let args = self.all(&mut call.args)?;
                if is_number_method(&call.method) {
                    let (receiver, written) = (helper("receiver", span), call.receiver.clone());
                    replace(&mut call.receiver, quote_spanned!(span=> #receiver(&(#written))));
                }
                self.note_method(&call.method);
                call.method = twin_of(&call.method);
                let callee = self.finish_call(expr, span);
                self.scopes.note_write(&receiver, Some(callee));
                return Ok(self.node(span, ExprKind::MethodCall { callee, receiver, args }));
            }
            _ => unreachable!("the caller matched it"),
        };
        ungroup(&mut call.func);
        let span = call.paren_token.span.open();
        let syn::Expr::Path(path) = &mut *call.func else {
            let callee = Box::new(self.place(&mut call.func, Use::MayWrite)?);
            let kind = ExprKind::ValueCall { callee, args: self.all(&mut call.args)? };
            return Ok(self.node(span, kind));
        };
        if let Some(error) = path.path.segments.iter().rev().skip(1).find_map(|segment| heap_advice(&segment.ident)) {
            return Err(error);
        }
        let (variable, name) = (self.variable(path, true), last(&path.path).ident.clone());
        let args = self.all(&mut call.args)?;
        let kind = if let Some(variable) = variable {
            ExprKind::ValueCall { callee: Box::new(self.node(span, ExprKind::Local(variable))), args }
        } else if Spelling::of(&name) != Spelling::Lower {
            let fields = args.into_iter().enumerate().map(|(position, arg)| (position.to_string(), arg)).collect();
            // A function that is named like a variant would be taken for one, but can't be a pattern.
            let path = path.clone();
            replace(expr, quote_spanned!(span=> (match #expr { value @ #path(..) => value, value => value })));
            let ty = self.observe(expr, "adt", name.span());
            ExprKind::Construct { ty, variant: name.unraw().to_string(), fields, base: None }
        } else if may_be_std_function(path) {
            ExprKind::Call { callee: self.function_value(&mut call.func, args.len()), args }
        } else {
            let written = &call.args;
            let tokens = with_twin(path, args.len(), self.private, |twin| quote_spanned!(span=> #twin(#written)));
            replace(expr, tokens);
            ExprKind::Call { callee: self.finish_call(expr, name.span()), args }
        };
        Ok(self.node(span, kind))
    }

    /// Turns the call of a twin into the result that the real call has.
    fn finish_call(&mut self, expr: &mut syn::Expr, span: Span) -> FactId {
        let slot = self.slots.slot(span);
        replace(expr, quote_spanned!(span=> #expr.result(#slot)));
        self.slots.fact("callee", &[&slot], span)
    }
}
