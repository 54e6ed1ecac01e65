//! The invisible brackets that `macro_rules!` puts round a fragment.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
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
