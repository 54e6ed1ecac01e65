//! Syntax that is rewritten as simpler Rust before it is walked.

use super::Body;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, parse_quote_spanned};

impl Body<'_> {
    /// What `expr` means in simpler terms, if it has no node of its own.
    pub(super) fn desugar(&mut self, expr: &Expr) -> syn::Result<Option<Expr>> {
        Ok(match expr {
            // rustc ignores the invisible brackets round a `macro_rules!` fragment once we emit them.
            Expr::Group(group) => {
                let paren_token = syn::token::Paren(group.group_token.span);
                Some(syn::ExprParen { attrs: Vec::new(), paren_token, expr: group.expr.clone() }.into())
            }
            Expr::Try(attempt) => {
                let (span, inner) = (attempt.question_token.span, &attempt.expr);
                let (value, private) = (self.temporary(span), self.private.at(span));
                Some(parse_quote_spanned! {span=>
                    (match #private::Try::branch(#inner) {
                        ::core::result::Result::Ok(#value) => #value,
                        ::core::result::Result::Err(#value) => return #private::FromResidual::from_residual(#value),
                    })
                })
            }
            Expr::Assign(assign) if destructures(&assign.left) => {
                let mut assignments = TokenStream::new();
                let (pattern, value) = (self.assignee(&assign.left, &mut assignments), &assign.right);
                Some(parse_quote_spanned!(assign.eq_token.span=> ({ let #pattern = #value; #assignments })))
            }
            Expr::Macro(call) => self.desugar_macro(&call.mac)?,
            _ => None,
        })
    }

    /// Binds each parameter that is declared as a reference by a `let`, where lowering sees it coerced.
    pub(super) fn spell_out_coercions(&mut self, closure: &mut syn::ExprClosure) {
        let mut lets = Vec::new();
        for param in &mut closure.inputs {
            if let syn::Pat::Type(typed) = param
                && let syn::Type::Reference(_) = *typed.ty
            {
                let given = self.temporary(typed.colon_token.span);
                lets.push(quote!(let #typed = #given;));
                *typed.pat = syn::parse_quote!(#given);
            }
        }
        if !lets.is_empty() {
            let body = &closure.body;
            *closure.body = parse_quote_spanned!(closure.or1_token.span=> { #(#lets)* (#body) });
        }
    }

    /// The left of a destructuring assignment, as a pattern whose variables are then assigned in order.
    fn assignee(&mut self, left: &Expr, assignments: &mut TokenStream) -> TokenStream {
        let mut list =
            |items: &mut dyn Iterator<Item = &Expr>| Vec::from_iter(items.map(|item| self.assignee(item, assignments)));
        match left {
            Expr::Infer(_) | Expr::Range(_) => left.to_token_stream(),
            Expr::Tuple(tuple) => {
                let items = list(&mut tuple.elems.iter());
                quote!((#(#items,)*))
            }
            Expr::Array(array) => {
                let items = list(&mut array.elems.iter());
                quote!([#(#items),*])
            }
            Expr::Call(call) => {
                let (path, items) = (&call.func, list(&mut call.args.iter()));
                quote!(#path(#(#items),*))
            }
            Expr::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
                let items = list(&mut fields.iter().map(|field| &field.expr));
                let members = fields.iter().map(|field| &field.member);
                quote!(#path { #(#members: #items,)* #dot2_token })
            }
            place => {
                let value = self.temporary(place.span());
                assignments.extend(quote_spanned!(place.span()=> #place = #value;));
                value.into_token_stream()
            }
        }
    }
}

fn destructures(left: &Expr) -> bool {
    matches!(left, Expr::Tuple(_) | Expr::Array(_) | Expr::Infer(_) | Expr::Struct(_) | Expr::Call(_))
}
