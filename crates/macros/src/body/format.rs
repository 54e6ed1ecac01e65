//! Format strings, of `print!`, `panic!` and their relatives.
//!
//! This finds only which arguments each placeholder uses. Its options go into a `format!` for the host.

use super::Body;
use crate::names::{helper, is_library};
use ka_syntax::{Expr, Piece, Placeholder, Style};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, LitStr, Token, parse_quote};

/// A format string and its arguments.
#[derive(Default)]
pub struct Format {
    pub text: Option<LitStr>,
    pub args: Vec<(Option<Ident>, syn::Expr)>,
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

/// What becomes of an argument whose type a kernel can't print.
#[derive(Clone, Copy)]
pub enum Unprintable {
    IsAnError,
    IsLeftOut,
}

/// A format, as lowering takes it.
pub struct Message {
    pub pieces: Vec<Piece>,
    pub args: Vec<Expr>,
    /// Statements for the twin, which have rustc infer the types of the arguments.
    pub twin: TokenStream,
}

enum Segment {
    Text(String),
    Hole(Hole),
}

/// A placeholder, with the positions of its arguments.
struct Hole {
    value: usize,
    counts: Vec<usize>,
    /// What follows the `:`, in which `1$` and `2$` stand for the counts.
    options: String,
}

struct Scanner<'a> {
    args: &'a mut Vec<(Option<Ident>, syn::Expr)>,
    /// The argument that the next `{}` takes.
    next: usize,
    span: Span,
}

impl Scanner<'_> {
    /// Gives `None` for a string that rustc refuses too.
    fn segments(&mut self, mut rest: &str) -> Option<Vec<Segment>> {
        let mut segments = Vec::new();
        while let Some(start) = rest.find(['{', '}']) {
            if rest[start..].starts_with("{{") || rest[start..].starts_with("}}") {
                segments.push(Segment::Text(rest[..=start].to_owned()));
                rest = &rest[start + 2..];
                continue;
            }
            segments.push(Segment::Text(rest[..start].to_owned()));
            rest = rest[start..].strip_prefix('{')?;
            segments.push(Segment::Hole(self.hole(&mut rest)?));
        }
        segments.push(Segment::Text(rest.to_owned()));
        Some(segments)
    }

    /// Takes a placeholder from after its `{`.
    fn hole(&mut self, rest: &mut &str) -> Option<Hole> {
        let (name, after) = rest.split_at(rest.find([':', '}'])?);
        let after = after.strip_prefix(':').unwrap_or(after);
        // A fill may be any character, `}` and `$` included.
        let alignment = after.char_indices().nth(1).filter(|(_, letter)| "<^>".contains(*letter));
        let has_fill = alignment.filter(|_| rest[name.len()..].starts_with(':'));
        let (fill, after) = after.split_at(has_fill.map_or(0, |(position, _)| position + 1));
        let (written, after) = after.split_once('}')?;
        *rest = after;

        let (mut options, mut counts) = (fill.to_owned(), Vec::new());
        for part in written.trim_end().split_inclusive(['$', '*']) {
            let Some(counted) = part.strip_suffix(['$', '*']) else {
                options += part;
                continue;
            };
            let before = counted.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
            let count = &counted[before.len()..];
            // In `{:0width$}` the zero is a flag, and in `{:0$}` an argument.
            let unpadded = count.strip_prefix('0').filter(|name| !name.is_empty() && !before.ends_with('.'));
            counts.push(self.argument(unpadded.unwrap_or(count))?);
            options += &format!("{before}{}{}$", if unpadded.is_some() { "0" } else { "" }, counts.len());
        }
        Some(Hole { value: self.argument(name.trim())?, counts, options })
    }

    /// The position of an argument. A variable that only the string names is added to them.
    fn argument(&mut self, name: &str) -> Option<usize> {
        let is_named = |(given, _): &(Option<Ident>, _)| given.as_ref().is_some_and(|given| given.unraw() == name);
        let position = if name.is_empty() {
            self.next += 1;
            self.next - 1
        } else if let Some(position) = name.parse().ok().or_else(|| self.args.iter().position(is_named)) {
            position
        } else {
            let raw = || Ident::parse_any.parse_str(&format!("r#{name}"));
            let mut variable =
                syn::parse_str(name).or_else(|_| raw()).or_else(|_| Ident::parse_any.parse_str(name)).ok()?;
            variable.set_span(self.span);
            self.args.push((Some(variable.clone()), parse_quote!(#variable)));
            self.args.len() - 1
        };
        (position < self.args.len()).then_some(position)
    }
}

impl Body<'_> {
    pub(super) fn message(
        &mut self,
        Format { text, mut args }: Format,
        unprintable: Unprintable,
    ) -> syn::Result<Message> {
        let (text, span) = text.map_or((String::new(), Span::call_site()), |text| (text.value(), text.span()));
        let segments = Scanner { args: &mut args, next: 0, span }.segments(&text);
        let segments = segments.ok_or_else(|| Error::new(span, "this format string does not fit its arguments"))?;
        let spans = Vec::from_iter(args.iter().map(|(_, arg)| arg.span()));
        let lowered = self.all(args.iter_mut().map(|(_, arg)| arg))?;

        let slots = Vec::from_iter(spans.iter().map(|&span| (!is_library()).then(|| self.slots.slot(span))));
        let is_count = |position| {
            segments.iter().any(|segment| matches!(segment, Segment::Hole(hole) if hole.counts.contains(&position)))
        };
        let peek = helper("peek", span);
        let twin = args.iter().zip(&slots).enumerate().map(|(position, ((_, arg), slot))| match slot {
            Some(slot) if is_count(position) => quote!(let _: &::core::primitive::usize = #peek(#slot, &(#arg));),
            Some(slot) => quote!(#peek(#slot, &(#arg));),
            None => quote!(let _ = &(#arg);),
        });
        let twin = twin.collect();

        let piece = |segment| match segment {
            Segment::Text(text) => Piece::Text(text),
            Segment::Hole(hole) => {
                let formatter = slots[hole.value].as_ref().map(|slot| self.formatter(slot, &hole, unprintable));
                let style = match &*hole.options {
                    "" => Style::Display,
                    "?" => Style::Debug,
                    _ => Style::Other,
                };
                Piece::Placeholder(Placeholder { value: hole.value, counts: hole.counts, style, formatter })
            }
        };
        Ok(Message { pieces: segments.into_iter().map(piece).collect(), args: lowered, twin })
    }

    fn formatter(&mut self, slot: &Ident, hole: &Hole, unprintable: Unprintable) -> ka_syntax::FactId {
        let (span, text, counts) = (slot.span(), format!("{{0:{}}}", hole.options), 0..hole.counts.len());
        let private = self.private.at(span);
        let ty = match unprintable {
            Unprintable::IsAnError => slot.to_token_stream(),
            Unprintable::IsLeftOut => quote_spanned!(span=> (&&#private::InMessage(#slot)).ka_if_printable()),
        };
        self.slots.custom_fact(quote_spanned! {span=>
            #private::formatter(#ty, |__ka_value, __ka_counts| #private::format!(#text, *__ka_value #(, __ka_counts[#counts])*))
        })
    }
}
