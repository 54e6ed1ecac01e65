//! Users' own `macro_rules!` in a body.
//!
//! `#[ka::device]` gives a macro rules that take a list of calls, add their expansions to those so far, and hand on to the
//! next macro. The last is [`resume`], which puts them all in the item. Each step counts towards `recursion_limit`.

use super::fragments::bracket_tokens;
use crate::body::is_std_macro;
use crate::names::Private;
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use syn::parse::{ParseStream, Parser};
use syn::{ItemMacro, Token};

/// With a call's number, these mark where its expansion goes.
const STATEMENTS: &str = "__ka_statements";
const EXPRESSION: &str = "__ka_expression";
/// Up to this many calls are expanded one by one, so that each may define the macro of the next.
const MAX_ONE_BY_ONE: usize = 6;
/// These may come just before a `!` that means "not".
const KEYWORDS: [&str; 8] = ["if", "while", "match", "return", "break", "in", "mut", "else"];

/// What the added rules start with. An unmarked macro fails with "no rules expected" and this word.
fn password(span: Span) -> TokenStream {
    quote_spanned!(span=> this_macro_needs_ka_device this_macro_needs_ka_device)
}

/// The definition, with the added rules.
pub fn mark(definition: &ItemMacro, name: &Ident) -> syn::Result<TokenStream> {
    let (password, own) = (password(Span::call_site()), &definition.mac.tokens);
    let head = quote!(#password [$($__ka_own:tt)*] [$($__ka_next:tt)*] { $($__ka_rest:tt)* });
    let (done, again) =
        (quote!([$($__ka_done:tt)*]), quote!(#password [$($__ka_own)*] [$($__ka_next)*] { $($__ka_rest)* }));
    let hand_on = |new: TokenStream| quote!({ $($__ka_next)*! { $($__ka_rest)* [$($__ka_done)* #new] } });
    let added = definition.mac.parse_body_with(|input: ParseStream<'_>| {
        let mut added = TokenStream::new();
        while !input.is_empty() {
            let (matcher, _, body): (Group, Token![=>], Group) = (input.parse()?, input.parse()?, input.parse()?);
            input.parse::<Option<Token![;]>>()?;
            let (matcher, body) = (matcher.stream(), body.stream());
            // Only of the first rule is it known that no earlier one takes a call.
            if added.is_empty() && !may_declare(&body) {
                let all = hand_on(quote!($($__ka_call { #body })+));
                added.extend(quote!((#head ($($__ka_call:tt (#matcher))+) #done) => #all;));
            }
            added.extend(quote! {
                (#head ($__ka_call:tt (#matcher) $($__ka_calls:tt)*) #done) => {
                    $($__ka_own)*! { #again ($($__ka_calls)*) [$($__ka_done)* $__ka_call { #body }] }
                };
            });
        }
        Ok(added)
    })?;
    let (attrs, end) = (&definition.attrs, hand_on(TokenStream::new()));
    Ok(quote!(#(#attrs)* #[allow(unused_macro_rules)] macro_rules! #name { (#head () #done) => #end; #added #own }))
}

/// Whether an expansion may leave a variable in scope. Those of one step share their hygiene, and would see each other's.
fn may_declare(body: &TokenStream) -> bool {
    let tokens = Vec::from_iter(body.clone());
    tokens.iter().enumerate().any(|(position, token)| match token {
        TokenTree::Ident(word) => word == "let" || is_punct(tokens.get(position + 1), '!'),
        TokenTree::Group(group) => group.delimiter() != Delimiter::Brace && may_declare(&group.stream()),
        _ => false,
    })
}

struct Invocation {
    path: TokenStream,
    name: Ident,
    args: Group,
    /// The rules of the macro, if the item itself defines it.
    rules: Option<Group>,
}

/// Has rustc expand the user's macros in the item, but not those in their arguments or their expansions.
pub fn step(attribute: &TokenStream, item: &syn::Item) -> Option<TokenStream> {
    let first = take_invocation(item.to_token_stream(), 0, true, &mut Vec::new())?;
    let (mut rest, mut calls, after_first) = (first.0.clone(), vec![first.1], first.0);
    while let Some((shorter, call)) = take_invocation(rest.clone(), calls.len(), true, &mut Vec::new()) {
        rest = shorter;
        calls.push(call);
    }
    if calls.len() <= MAX_ONE_BY_ONE {
        calls.truncate(1);
        rest = after_first;
    }
    let mut by_macro = BTreeMap::<_, Vec<_>>::new();
    for (number, call) in calls.iter().enumerate() {
        let definition = call.rules.as_ref().map(|rules| format!("{rules:?}"));
        by_macro
            .entry((call.path.to_string(), definition))
            .or_default()
            .push((Literal::usize_unsuffixed(number), call));
    }
    let (private, unique) =
        (Private::find(), BuildHasherDefault::<DefaultHasher>::default().hash_one(rest.to_string()));
    let written = calls.iter().map(|Invocation { path, args, .. }| quote!({ #path! #args }));
    let (mut definitions, mut next) = (TokenStream::new(), quote!(#private::resume));
    let mut input = quote!({ #attribute #[allow(unused_macros)] #rest } [#(#written)*]);
    for calls in by_macro.values() {
        let (first, Invocation { path, name, rules, .. }) = &calls[0];
        // A macro that is defined in the body is not in scope out here, so it is defined again.
        let path = rules.as_ref().map_or(path.clone(), |rules| {
            let (name, rules) =
                (format_ident!("__ka_{name}_{unique:x}_{}", first.to_string(), span = name.span()), rules.stream());
            let definition = syn::parse_quote!(macro_rules! #name { #rules });
            definitions.extend(mark(&definition, &name).unwrap_or_else(syn::Error::into_compile_error));
            name.into_token_stream()
        });
        let (numbers, args) = (calls.iter().map(|call| &call.0), calls.iter().map(|call| call.1.args.stream()));
        let password = password(name.span());
        (input, next) = (quote!(#password [#path] [#next] { #input } (#(#numbers (#args))*)), path);
    }
    Some(quote!(#definitions #next! { #input [] }))
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn with_stream(group: &Group, stream: TokenStream) -> TokenTree {
    let mut rebuilt = Group::new(group.delimiter(), stream);
    rebuilt.set_span(group.span());
    rebuilt.into()
}

/// Replaces the first invocation with the marker of this `number`. `is_block`: whether these tokens may be statements.
/// `defined` has the item's own macros that are in scope, innermost last.
fn take_invocation(
    tokens: TokenStream,
    number: usize,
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
            if let Some((inner, invocation)) = take_invocation(group.stream(), number, is_block, defined) {
                tokens[position] = with_stream(&group, inner);
                return Some((tokens.into_iter().collect(), invocation));
            }
            continue;
        };
        let after_statement = before(length + 1).is_none_or(|token| match token {
            TokenTree::Group(block) => {
                let is_attribute = (2..4).any(|distance| is_punct(before(length + distance), '#'));
                block.delimiter() == Delimiter::Brace || (block.delimiter() == Delimiter::Bracket && is_attribute)
            }
            TokenTree::Ident(marker) => marker.to_string().starts_with(STATEMENTS),
            token => is_punct(Some(token), ';'),
        });
        let next = tokens.get(position + 1);
        let ends_statement = next.is_none() || is_punct(next, ';') || group.delimiter() == Delimiter::Brace;
        let marker = if is_block && after_statement && ends_statement { STATEMENTS } else { EXPRESSION };
        let removed =
            tokens.splice(position - length..=position, [format_ident!("{marker}{number}", span = name.span()).into()]);
        let invocation = Invocation { path: removed.take(length - 1).collect(), name, args: group, rules };
        return Some((tokens.into_iter().collect(), invocation));
    }
    defined.truncate(outer);
    None
}

/// Takes `{ item } [{ call } ..] [number { expansion } ..]`, and gives the item with each expansion in place of its marker.
pub fn resume(tokens: TokenStream) -> syn::Result<TokenStream> {
    let parts = |input: ParseStream<'_>| Ok([input.parse::<Group>()?, input.parse()?, input.parse()?]);
    let [item, written, expanded] = parts.parse2(tokens)?;
    let inside = |token| if let TokenTree::Group(group) = token { Some(group.stream()) } else { None };
    let (mut fillings, mut expansions) =
        (Vec::from_iter(written.stream().into_iter().filter_map(inside)), BTreeMap::new());
    for pair in Vec::from_iter(expanded.stream()).chunks_exact(2) {
        expansions.extend(pair[0].to_string().parse::<usize>().ok().zip(inside(pair[1].clone())));
    }
    for (number, expansion) in expansions {
        let names_macros = |token| matches!(token, TokenTree::Ident(word) if word == "macro_rules" || word == "use");
        fillings[number] = bracket_tokens(&expansion).unwrap_or_else(|| expansion.clone());
        // The later calls may mean other macros now, so they stay as they were written.
        if expansion.into_iter().any(names_macros) {
            break;
        }
    }
    Ok(substitute(item.stream(), &fillings))
}

fn substitute(tokens: TokenStream, expansions: &[TokenStream]) -> TokenStream {
    let (mut result, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        let name = if let TokenTree::Ident(name) = &token { name.to_string() } else { String::new() };
        let marked = |marker| expansions.get(name.strip_prefix(marker)?.parse::<usize>().ok()?);
        if let Some(expansion) = marked(EXPRESSION) {
            result.extend(quote!((#expansion)));
        } else if let Some(expansion) = marked(STATEMENTS) {
            let is_followed = tokens.peek().is_some_and(|next| !is_punct(Some(next), ';'));
            let mut statements = syn::Block::parse_within.parse2(expansion.clone()).unwrap_or_default();
            let ends_with_item = matches!(statements.last(), Some(syn::Stmt::Item(_)));
            match statements.pop() {
                // What follows may expand to nothing, and leave this as the value of its block.
                Some(syn::Stmt::Expr(value, None)) if is_followed => result.extend(quote!(#(#statements)* { #value })),
                _ => result.extend(expansion.clone()),
            }
            let is_ended = expansion.clone().into_iter().last().is_none_or(|last| is_punct(Some(&last), ';'));
            tokens.next_if(|next| (is_ended || ends_with_item) && is_punct(Some(next), ';'));
        } else if let TokenTree::Group(group) = token {
            result.extend([with_stream(&group, substitute(group.stream(), expansions))]);
        } else {
            result.extend([token]);
        }
    }
    result
}
