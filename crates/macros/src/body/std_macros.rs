//! The macros of std that a kernel can use. They reach us unexpanded, and go by their names, which rustc confirms.

use super::format::{Format, Message, Unprintable};
use super::{Body, replace};
use crate::names::{is_library, last};
use crate::std_names::{confirm_macro, is_in_std};
use ka_syntax::{Expr, ExprKind, Piece};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, LitStr, Token, parse_quote_spanned};

/// Every macro of std that a body may plausibly have, usable or not. Any other is the user's own.
const STD_MACROS: [&str; 35] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "cfg",
    "column",
    "compile_error",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "env",
    "eprint",
    "eprintln",
    "file",
    "format",
    "format_args",
    "include",
    "include_bytes",
    "include_str",
    "line",
    "matches",
    "module_path",
    "offset_of",
    "option_env",
    "panic",
    "print",
    "println",
    "stringify",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// Macros whose value the host knows when it compiles.
const CONSTANTS: [&str; 4] = ["cfg", "line", "column", "include_bytes"];

/// Whether the macro at `path` is taken for one of std's.
pub fn is_std_macro(path: &syn::Path) -> bool {
    STD_MACROS.iter().any(|name| last(path).ident == name) && (path.segments.len() == 1 || is_in_std(path))
}

/// Parses `count` expressions, and the message that may follow them.
fn operands(call: &syn::Macro, count: usize) -> syn::Result<(Vec<syn::Expr>, Format)> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let mut operands = Vec::new();
        for _ in 0..count {
            operands.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok((operands, input.parse()?))
    })
}

impl Body<'_> {
    /// A statement that compiles only if the macro is std's, unless another has shown that or nothing depends on it.
    pub(super) fn confirm_macro(&mut self, path: &syn::Path) -> Option<TokenStream> {
        const STEMS: [&str; 7] = ["assert", "matches", "panic", "print", "todo", "unimplemented", "unreachable"];
        let name = path.get_ident().filter(|_| is_std_macro(path) && !is_library())?;
        let (text, private) = (name.to_string(), self.private.at(name.span()));
        if !STEMS.iter().any(|stem| text.contains(stem)) || !self.confirmed_macros.insert(text) {
            return None;
        }
        Some(if name == "panic" {
            let result =
                quote_spanned!(name.span()=> #private::std_names::AKernelTakesPanicForTheMacroOfStdSoRenameYours);
            quote_spanned!(name.span()=> || -> #result { #name!("") })
        } else {
            confirm_macro(name, self.private)
        })
    }

    /// What the macro means in plain Rust, unless it is one that panics or prints.
    pub(super) fn desugar_macro(&mut self, call: &syn::Macro) -> syn::Result<Option<syn::Expr>> {
        let (name, span) = (last(&call.path).ident.to_string(), call.path.span());
        Ok(match &*name {
            _ if !is_std_macro(&call.path) => None,
            "matches" => Some(call.parse_body_with(|input: ParseStream<'_>| {
                let (value, _): (syn::Expr, Token![,]) = (input.parse()?, input.parse()?);
                let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
                let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?;
                input.parse::<Option<Token![,]>>()?;
                let guard = guard.iter();
                Ok(parse_quote_spanned!(span=> (match (#value) { #pattern #(if #guard)* => true, _ => false })))
            })?),
            // A kernel means what a release build does, and these may still decide a type.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (check, tokens) = (Ident::new(&name["debug_".len()..], span), &call.tokens);
                Some(parse_quote_spanned!(span=> (if false { ::core::#check!(#tokens) })))
            }
            name if CONSTANTS.contains(&name) => Some(parse_quote_spanned!(span=> (const { #call }))),
            _ => None,
        })
    }

    pub(super) fn std_macro(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let syn::Expr::Macro(syn::ExprMacro { mac: call, .. }) = &*expr else { unreachable!("the caller matched it") };
        let (name, span) = (last(&call.path).ident.to_string(), call.path.span());
        let (count, headline) = match &*name {
            _ if !is_std_macro(&call.path) => {
                let message = format!("`closure!` can't expand `{name}!`: use it in a `#[ka::device]` function");
                return Err(Error::new_spanned(&call.path, message));
            }
            "assert_eq" | "assert_ne" => return self.assert_comparison(expr),
            "print" | "println" | "eprint" | "eprintln" => {
                let Message { mut pieces, args, twin } = self.message(call.parse_body()?, Unprintable::IsAnError)?;
                pieces.extend(name.ends_with("ln").then(|| Piece::Text("\n".into())));
                replace(expr, quote_spanned!(span=> ({ #twin })));
                return Ok(self.node(span, ExprKind::Print { to_stderr: name.starts_with('e'), message: pieces, args }));
            }
            "assert" => (1, "assertion failed"),
            "panic" => (0, "explicit panic"),
            "unreachable" => (0, "internal error: entered unreachable code"),
            "todo" => (0, "not yet implemented"),
            "unimplemented" => (0, "not implemented"),
            "vec" | "format" => {
                let message = format!("a kernel has no heap, so it can't use `{name}!`: use an array");
                return Err(Error::new_spanned(&call.path, message));
            }
            _ => {
                let message = format!("a kernel can't use `{name}!`: to show values, use `println!`");
                return Err(Error::new_spanned(&call.path, message));
            }
        };
        let (mut conditions, format) = operands(call, count)?;
        let lead = match (&*name, conditions.first(), format.text.is_some()) {
            (_, Some(condition), false) => Some(format!("{headline}: {}", as_written(condition))),
            (_, None, false) => Some(headline.to_owned()),
            ("assert" | "panic", _, true) => None,
            _ => Some(format!("{headline}: ")),
        };
        let unless = conditions.first_mut().map(|condition| self.boxed(condition)).transpose()?;
        let Message { pieces, args, twin } = self.message(format, Unprintable::IsLeftOut)?;
        let message = lead.map(Piece::Text).into_iter().chain(pieces).collect();
        replace(expr, quote_spanned!(span=> (#(if !(#conditions))* { #twin loop {} })));
        Ok(self.node(span, ExprKind::Panic { unless, message, args }))
    }

    /// `assert_eq!` and `assert_ne!`, as an `assert!` whose message shows both sides.
    fn assert_comparison(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let syn::Expr::Macro(syn::ExprMacro { mac: call, .. }) = &*expr else { unreachable!("the caller matched it") };
        let (span, (sides, format)) = (call.path.span(), operands(call, 2)?);
        let operator =
            if last(&call.path).ident == "assert_eq" { quote_spanned!(span=> ==) } else { quote_spanned!(span=> !=) };
        let (left, right) = (self.temporary(span), self.temporary(span));
        let own = format.text.as_ref().map_or(String::new(), |text| format!(": {}", text.value()));
        let text =
            format!("assertion `left {operator} right` failed{own}\n  left: {{{left}:?}}\n right: {{{right}:?}}");
        let text = LitStr::new(&text, format.text.as_ref().map_or(span, LitStr::span));
        let args = format.args.iter().map(|(name, arg)| {
            let name = name.iter();
            quote_spanned!(span=> #(#name =)* #arg)
        });
        *expr = parse_quote_spanned! {span=>
            (match (#(&(#sides)),*) {
                (#left, #right) => ::core::assert!(*#left #operator *#right, #text, #(#args,)* #left = #left, #right = #right),
            })
        };
        self.expr(expr)
    }
}

/// The condition's text on one line, as `assert!` shows it.
fn as_written(condition: &syn::Expr) -> String {
    condition.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}
