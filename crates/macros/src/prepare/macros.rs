//! Users' own `macro_rules!` in a body.
//!
//! `#[ka::device]` gives a macro, for each of its rules, one that also takes the whole item, and hands
//! that to [`resume`] along with its expansion.

use super::fragments::bracket_tokens;
use crate::body::is_std_macro;
use crate::names::Private;
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use syn::parse::{ParseStream, Parser};
use syn::{ItemMacro, Token};

/// Marks where an expansion goes.
const STATEMENTS: &str = "__ka_statements";
const EXPRESSION: &str = "__ka_expression";
/// These may come just before a `!` that means "not".
const KEYWORDS: [&str; 8] = ["if", "while", "match", "return", "break", "in", "mut", "else"];

/// What the added rules start with. An unmarked macro fails with "no rules expected" and this word.
fn password(span: Span) -> TokenStream {
    quote_spanned!(span=> this_macro_needs_ka_device this_macro_needs_ka_device)
}

/// The definition, with the added rules.
pub fn mark(definition: &ItemMacro, name: &Ident) -> syn::Result<TokenStream> {
    let (password, own) = (password(Span::call_site()), &definition.mac.tokens);
    let added = definition.mac.parse_body_with(|input: ParseStream<'_>| {
        let mut added = TokenStream::new();
        while !input.is_empty() {
            let (matcher, _, body): (Group, Token![=>], Group) = (input.parse()?, input.parse()?, input.parse()?);
            input.parse::<Option<Token![;]>>()?;
            let (matcher, body) = (matcher.stream(), body.stream());
            added.extend(quote! {
                (#password [$($__ka_resume:tt)*] $__ka_item:tt (#matcher)) => { $($__ka_resume)*! { $__ka_item { #body } } };
            });
        }
        Ok(added)
    })?;
    let attrs = &definition.attrs;
    Ok(quote!(#(#attrs)* #[allow(unused_macro_rules)] macro_rules! #name { #added #own }))
}

struct Invocation {
    path: Vec<TokenTree>,
    name: Ident,
    args: TokenStream,
    /// The rules of the macro, if the item itself defines it.
    rules: Option<Group>,
}

/// Has rustc expand the first of the user's macros in the item.
pub fn step(attribute: &TokenStream, item: &syn::Item) -> Option<TokenStream> {
    let (rest, Invocation { path, name, args, rules }) =
        take_invocation(item.to_token_stream(), true, &mut Vec::new())?;
    // A macro that is defined in the body is not in scope out here, so it is defined again.
    let (definition, path) = match rules {
        Some(rules) => {
            let unique = BuildHasherDefault::<DefaultHasher>::default().hash_one(rest.to_string());
            let name = format_ident!("__ka_{name}_{unique:x}", span = name.span());
            let rules = rules.stream();
            let definition = syn::parse_quote!(macro_rules! #name { #rules });
            (mark(&definition, &name).unwrap_or_else(syn::Error::into_compile_error), name.into_token_stream())
        }
        None => (TokenStream::new(), path.into_iter().collect()),
    };
    let (private, password) = (Private::find(), password(name.span()));
    Some(
        quote!(#definition #path! { #password [#private::resume] { #attribute #[allow(unused_macros)] #rest } (#args) }),
    )
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn with_stream(group: &Group, stream: TokenStream) -> TokenTree {
    let mut rebuilt = Group::new(group.delimiter(), stream);
    rebuilt.set_span(group.span());
    rebuilt.into()
}

/// Replaces the first invocation with a marker. `is_block`: whether these tokens may be statements.
/// `defined` has the item's own macros that are in scope, innermost last.
fn take_invocation(
    tokens: TokenStream,
    is_block: bool,
    defined: &mut Vec<(Ident, Group)>,
) -> Option<(TokenStream, Invocation)> {
    let (mut tokens, outer) = (Vec::from_iter(tokens), defined.len());
    for position in 0..tokens.len() {
        let TokenTree::Group(group) = tokens[position].clone() else { continue };
        let before = |distance| position.checked_sub(distance).map(|position| &tokens[position]);
        if let (Some(TokenTree::Ident(word)), Some(TokenTree::Ident(name))) = (before(3), before(1))
            && word == "macro_rules"
        {
            defined.push((name.clone(), group));
            continue;
        }
        if is_punct(before(1), '#') {
            continue;
        }
        let name = match before(2) {
            Some(TokenTree::Ident(name)) if is_punct(before(1), '!') && !is_punct(before(3), '\'') => {
                Some(name.clone()).filter(|name| !KEYWORDS.iter().any(|keyword| name == keyword))
            }
            _ => None,
        };
        let mut length = 2;
        while is_punct(before(length + 1), ':') && is_punct(before(length + 2), ':') {
            let is_segment = |word: &Ident| !KEYWORDS.iter().any(|keyword| word == keyword);
            length += 2 + usize::from(matches!(before(length + 3), Some(TokenTree::Ident(word)) if is_segment(word)));
        }
        let own = defined.iter().rfind(|(own, _)| length == 2 && Some(own) == name.as_ref());
        let rules = own.map(|(_, rules)| rules.clone());
        let is_std = || {
            let path = tokens[position - length..position - 1].iter().cloned().collect();
            rules.is_none() && syn::parse2(path).is_ok_and(|path| is_std_macro(&path))
        };
        let Some(name) = name.filter(|_| !is_std()) else {
            let is_block = group.delimiter() == Delimiter::Brace;
            if let Some((inner, invocation)) = take_invocation(group.stream(), is_block, defined) {
                tokens[position] = with_stream(&group, inner);
                return Some((tokens.into_iter().collect(), invocation));
            }
            continue;
        };
        let after_statement = before(length + 1).is_none_or(|token| match token {
            TokenTree::Group(block) => block.delimiter() == Delimiter::Brace,
            token => is_punct(Some(token), ';'),
        });
        let next = tokens.get(position + 1);
        let ends_statement = next.is_none() || is_punct(next, ';') || group.delimiter() == Delimiter::Brace;
        let marker = if is_block && after_statement && ends_statement { STATEMENTS } else { EXPRESSION };
        let removed = tokens.splice(position - length..=position, [Ident::new(marker, name.span()).into()]);
        let invocation = Invocation { path: removed.take(length - 1).collect(), name, args: group.stream(), rules };
        return Some((tokens.into_iter().collect(), invocation));
    }
    defined.truncate(outer);
    None
}

/// Takes `{ item } { expansion }`, and gives the item with the expansion in place of its marker.
pub fn resume(tokens: TokenStream) -> syn::Result<TokenStream> {
    let both = |input: ParseStream<'_>| Ok((input.parse::<Group>()?, input.parse::<Group>()?));
    let (item, expansion) = both.parse2(tokens)?;
    let expansion = bracket_tokens(&expansion.stream()).unwrap_or_else(|| expansion.stream());
    Ok(substitute(item.stream(), &expansion))
}

fn substitute(tokens: TokenStream, expansion: &TokenStream) -> TokenStream {
    let (mut result, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(marker) if marker == EXPRESSION => result.extend(quote!((#expansion))),
            TokenTree::Ident(marker) if marker == STATEMENTS => {
                result.extend(expansion.clone());
                let is_ended = expansion.clone().into_iter().last().is_none_or(|last| is_punct(Some(&last), ';'));
                tokens.next_if(|next| is_ended && is_punct(Some(next), ';'));
            }
            TokenTree::Group(group) => result.extend([with_stream(&group, substitute(group.stream(), expansion))]),
            token => result.extend([token]),
        }
    }
    result
}
