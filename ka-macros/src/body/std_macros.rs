//! The macros of std that a kernel can use. They reach us unexpanded, and go by their names.

use super::Body;
use super::expr::replace;
use crate::names::last;
use ka_syntax::{Expr, ExprKind, Piece};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, LitStr, Token, parse_quote, parse_quote_spanned};

/// Every macro of std that a body may plausibly have, usable or not. Any other is the user's own.
pub const STD_MACROS: [&str; 35] = [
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

/// A format string and its arguments.
#[derive(Default)]
struct Format {
    text: Option<LitStr>,
    args: Vec<(Option<Ident>, syn::Expr)>,
}

impl Parse for Format {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.is_empty() {
            return Ok(Self::default());
        }
        let text = Some(input.parse()?);
        input.parse::<Option<Token![,]>>()?;
        let named = |arg: syn::Expr| match &arg {
            syn::Expr::Assign(assign) => (syn::parse2(assign.left.to_token_stream()).ok(), (*assign.right).clone()),
            _ => (None, arg),
        };
        Ok(Self { text, args: Punctuated::<_, Token![,]>::parse_terminated(input)?.into_iter().map(named).collect() })
    }
}

impl Format {
    /// The pieces of the text. Variables that it names are added to the arguments.
    fn pieces(&mut self) -> syn::Result<Vec<Piece>> {
        let Some(literal) = &self.text else { return Ok(Vec::new()) };
        let refuse =
            || Error::new(literal.span(), "a kernel's messages can use `{}` and `{:?}`, with no other options");
        let (text, mut pieces, mut next) = (literal.value(), Vec::new(), 0..);
        let mut rest = text.as_str();
        while let Some(start) = rest.find(['{', '}']) {
            if rest[start..].starts_with("{{") || rest[start..].starts_with("}}") {
                pieces.push(Piece::Text(rest[..=start].to_owned()));
                rest = &rest[start + 2..];
                continue;
            }
            pieces.push(Piece::Text(rest[..start].to_owned()));
            let (placeholder, after) = rest[start + 1..].split_once('}').ok_or_else(refuse)?;
            let (name, options) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let is_named = |(given, _): &(Option<Ident>, _)| given.as_ref().is_some_and(|given| given == name);
            let known = if name.is_empty() { next.next() } else { name.parse().ok() };
            let position = match known.or_else(|| self.args.iter().position(is_named)) {
                Some(position) => position,
                None => {
                    let mut variable =
                        syn::parse::Parser::parse_str(syn::ext::IdentExt::parse_any, name).map_err(|_| refuse())?;
                    Ident::set_span(&mut variable, literal.span());
                    self.args.push((Some(variable.clone()), parse_quote!(#variable)));
                    self.args.len() - 1
                }
            };
            pieces.push(match options {
                "" => Piece::Display(position),
                "?" => Piece::Debug(position),
                _ => return Err(refuse()),
            });
            rest = after;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Ok(pieces)
    }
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
    /// What the macro means in plain Rust, unless it is one that panics.
    pub(super) fn desugar_macro(&mut self, call: &syn::Macro) -> syn::Result<Option<syn::Expr>> {
        let (name, span) = (last(&call.path).ident.to_string(), call.path.span());
        Ok(match &*name {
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
                Some(parse_quote_spanned!(span=> (if false { #check!(#tokens) })))
            }
            name if CONSTANTS.contains(&name) => Some(parse_quote_spanned!(span=> (const { #call }))),
            _ => None,
        })
    }

    pub(super) fn panic_macro(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let syn::Expr::Macro(syn::ExprMacro { mac: call, .. }) = &*expr else { unreachable!("the caller matched it") };
        let (name, span) = (last(&call.path).ident.to_string(), call.path.span());
        let (count, headline) = match &*name {
            "assert_eq" | "assert_ne" => return self.assert_comparison(expr),
            "assert" => (1, "assertion failed"),
            "panic" => (0, "explicit panic"),
            "unreachable" => (0, "internal error: entered unreachable code"),
            "todo" => (0, "not yet implemented"),
            "unimplemented" => (0, "not implemented"),
            "vec" | "format" => {
                let message = format!("a kernel has no heap, so it can't use `{name}!`: use an array");
                return Err(Error::new_spanned(&call.path, message));
            }
            name if !STD_MACROS.contains(&name) => {
                let message = format!("`closure!` can't expand `{name}!`: use it in a `#[ka::device]` function");
                return Err(Error::new_spanned(&call.path, message));
            }
            _ => {
                let message =
                    format!("a kernel can't use `{name}!`: write values to a buffer, and show them on the host");
                return Err(Error::new_spanned(&call.path, message));
            }
        };
        let (mut conditions, mut format) = operands(call, count)?;
        let mut message = format.pieces()?;
        match (&*name, conditions.first(), format.text.is_some()) {
            (_, Some(condition), false) => message.push(Piece::Text(format!("{headline}: {}", as_written(condition)))),
            (_, None, false) => message.push(Piece::Text(headline.to_owned())),
            ("assert" | "panic", _, true) => {}
            _ => message.insert(0, Piece::Text(format!("{headline}: "))),
        }
        let unless = conditions.first_mut().map(|condition| self.boxed(condition)).transpose()?;
        let args = self.all(format.args.iter_mut().map(|(_, arg)| arg))?;
        let written = format.args.iter().map(|(_, arg)| arg);
        let panic: TokenStream = quote_spanned!(span=> { #(let _ = &(#written);)* loop {} });
        replace(expr, quote_spanned!(span=> (#(if !(#conditions))* #panic)));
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
                (#left, #right) => assert!(*#left #operator *#right, #text, #(#args,)* #left = #left, #right = #right),
            })
        };
        self.expr(expr)
    }
}

/// The condition's text on one line, as `assert!` shows it.
fn as_written(condition: &syn::Expr) -> String {
    condition.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}
