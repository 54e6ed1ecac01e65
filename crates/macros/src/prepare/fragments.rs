//! The invisible brackets that `macro_rules!` puts round a fragment.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};

/// `syn` can't parse a label that is in them.
pub fn unwrap_lifetimes(tokens: TokenStream) -> TokenStream {
    let unwrap = |token| match token {
        TokenTree::Group(group)
            if group.delimiter() == Delimiter::None && syn::parse2::<syn::Lifetime>(group.stream()).is_ok() =>
        {
            group.stream()
        }
        TokenTree::Group(group) if has_lifetime(&group) => {
            let mut rebuilt = Group::new(group.delimiter(), unwrap_lifetimes(group.stream()));
            rebuilt.set_span(group.span());
            TokenTree::from(rebuilt).into()
        }
        token => token.into(),
    };
    tokens.into_iter().map(unwrap).collect()
}

/// A group that is rebuilt loses the spans of its two ends, so only those that need it are.
fn has_lifetime(group: &Group) -> bool {
    group.stream().into_iter().any(|token| match token {
        TokenTree::Punct(punct) => punct.as_char() == '\'' && group.delimiter() == Delimiter::None,
        TokenTree::Group(inner) => has_lifetime(&inner),
        _ => false,
    })
}

/// rustc ignores them in what a macro emits, so `x * $sum` would lose its grouping. These become real.
pub fn bracket_expressions(item: &mut syn::Item) {
    struct Brackets;
    impl VisitMut for Brackets {
        fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
            call.tokens = bracket_tokens(&call.tokens).unwrap_or_else(|| call.tokens.clone());
        }

        fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
            use syn::Expr as E;
            visit_mut::visit_expr_mut(self, expr);
            let E::Group(group) = expr else { return };
            let is_tight = matches!(
                *group.expr,
                E::Path(_)
                    | E::Lit(_)
                    | E::Call(_)
                    | E::MethodCall(_)
                    | E::Index(_)
                    | E::Paren(_)
                    | E::Tuple(_)
                    | E::Array(_)
            );
            *expr = if is_tight {
                (*group.expr).clone()
            } else {
                let paren_token = syn::token::Paren(proc_macro2::Span::call_site().located_at(group.group_token.span));
                syn::ExprParen { attrs: Vec::new(), paren_token, expr: group.expr.clone() }.into()
            };
        }
    }
    Brackets.visit_item_mut(item);
}

/// As [`bracket_expressions`], for tokens that may be anything. It gives `None` if they need no change.
pub fn bracket_tokens(tokens: &TokenStream) -> Option<TokenStream> {
    let (written, mut is_changed) = (Vec::from_iter(tokens.clone()), false);
    let bracket = |(position, token): (usize, &TokenTree)| {
        let TokenTree::Group(group) = token else { return token.clone() };
        let is_exposed = group.delimiter() == Delimiter::None
            && needs_brackets(group, written[..position].last(), &written[position + 1..]);
        let inner = bracket_tokens(&group.stream());
        // `syn` would want a `;` after a block that is in them.
        if let (Delimiter::None, false) = (group.delimiter(), is_exposed)
            && let [TokenTree::Group(block)] = &Vec::from_iter(inner.clone().unwrap_or_else(|| group.stream()))[..]
            && block.delimiter() == Delimiter::Brace
        {
            is_changed = true;
            return block.clone().into();
        }
        if !is_exposed && inner.is_none() {
            return token.clone();
        }
        is_changed = true;
        let delimiter = if is_exposed { Delimiter::Parenthesis } else { group.delimiter() };
        let mut rebuilt = Group::new(delimiter, inner.unwrap_or_else(|| group.stream()));
        rebuilt.set_span(if is_exposed { Span::call_site().located_at(group.span()) } else { group.span() });
        rebuilt.into()
    };
    let bracketed = written.iter().enumerate().map(bracket).collect();
    is_changed.then_some(bracketed)
}

/// Whether the tokens round a fragment could split it. A type or a pattern that looks so may have brackets too.
fn needs_brackets(fragment: &Group, before: Option<&TokenTree>, after: &[TokenTree]) -> bool {
    use syn::Expr as E;
    let is_any = |token: Option<&TokenTree>, marks: &str| matches!(token, Some(TokenTree::Punct(punct)) if marks.contains(punct.as_char()));
    let is_apart = |token: Option<&TokenTree>| token.is_none() || is_any(token, ",;");
    let is_receiver = is_any(after.first(), ".") && !is_any(after.get(1), ".");
    let is_operand =
        is_any(after.first(), ".?+-*/%&|^<>=!") || matches!(after, [TokenTree::Ident(word), ..] if word == "as");
    let Ok(mut expr) = syn::parse2::<E>(fragment.stream()) else { return false };
    while let E::Group(group) = expr {
        expr = *group.expr;
    }
    match expr {
        _ if is_apart(before) && is_apart(after.first()) => false,
        // In a pattern or as a generic argument, a negative number can have none.
        E::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) if matches!(*expr, E::Lit(_)) => is_receiver,
        E::Lit(_) => is_receiver && fragment.stream().to_string().starts_with('-'),
        E::Binary(_) | E::Cast(_) | E::Closure(_) | E::Field(_) | E::Range(_) | E::Reference(_) | E::Struct(_) => true,
        E::Unary(_) => true,
        E::Block(_) | E::If(_) | E::Loop(_) | E::Match(_) | E::Unsafe(_) => is_operand && is_apart(before),
        _ => false,
    }
}
