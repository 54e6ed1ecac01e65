//! The names of variants. Where a `use` may have renamed one, the host says which is meant.

use super::Body;
use crate::names::{Spelling, helper, hidden, is_library, last};
use ka_syntax::VariantName;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::ext::IdentExt;

/// The most fields for which a constructor has a `Signature`.
const MAX_FIELDS: usize = 12;

/// How a variant is written.
pub enum Form {
    Lone,
    Tuple {
        fields: usize,
    },
    /// With the expression, if it is not a pattern.
    Braced(Option<TokenStream>),
}

/// After a type's name, a variant has its own.
fn may_be_renamed(path: &syn::Path) -> bool {
    let is_after_type = path.segments.iter().nth_back(1).is_some_and(|it| Spelling::of(&it.ident) != Spelling::Lower);
    // A qualified path, as in `<T>::Name`, keeps only its `::` here.
    let is_qualified = path.leading_colon.is_some() && path.segments.len() == 1;
    !(is_after_type || is_qualified || path.is_ident("Self") || is_library())
}

pub fn own_name(path: &syn::Path) -> VariantName {
    VariantName { name: last(path).ident.unraw().to_string(), meaning: None }
}

impl Body<'_> {
    /// The variant at `path`. If the host is asked, there is also an expression of its type, which must be inferred.
    pub(super) fn variant(&mut self, path: &syn::Path, form: Form) -> (VariantName, Option<TokenStream>) {
        if !may_be_renamed(path) || matches!(form, Form::Tuple { fields } if fields > MAX_FIELDS) {
            return (own_name(path), None);
        }
        let (name, expr) = self.ask_host(path, path, form);
        (name, Some(expr))
    }

    /// As `variant`, for any path. `written` is that path with its qualifier.
    pub(super) fn ask_host(
        &mut self,
        path: &syn::Path,
        written: &dyn ToTokens,
        form: Form,
    ) -> (VariantName, TokenStream) {
        let span = Span::call_site().located_at(last(path).ident.span());
        let slot = self.slots.slot(span);
        let (fact, expr) = match form {
            Form::Lone => {
                let take = helper("lone_name", span);
                (self.slots.fact("lone_meaning", &[&slot], span), quote_spanned!(span=> #take(#slot, || #written)))
            }
            Form::Tuple { .. } => {
                let take = helper("tuple_name", span);
                (self.slots.fact("tuple_meaning", &[&slot], span), quote_spanned!(span=> #take(#slot, #written)))
            }
            Form::Braced(value) => {
                let (take, any, tested) = (helper("braced_name", span), helper("any", span), hidden("tested", 0, span));
                let test = quote_spanned!(span=> |#tested| if let #written { .. } = #tested { true } else { false });
                let value = value.unwrap_or_else(|| quote_spanned!(span=> #any()));
                let fact = self.slots.custom_fact(quote_spanned!(span=> #slot.ka_braced_meaning()));
                (fact, quote_spanned!(span=> #take(#slot, #test, #value)))
            }
        };
        (VariantName { meaning: Some(fact), ..own_name(path) }, expr)
    }
}

/// What a pattern has rustc infer besides. It has no room for slots, so they go before the value that it matches.
#[derive(Default)]
pub struct Extras {
    /// Statements that evaluate its constants.
    pub constants: TokenStream,
    /// For each name that the host is asked about: a pattern that binds its place alone, and the name's expression.
    pub names: Vec<(TokenStream, TokenStream)>,
}

impl Extras {
    fn place() -> syn::Ident {
        hidden("matched", 0, Span::call_site())
    }

    pub fn add_name(&mut self, expr: Option<TokenStream>) {
        self.names.extend(expr.map(|expr| (Self::place().into_token_stream(), expr)));
    }

    /// Puts the patterns of the names from `first` on inside another.
    pub fn nest(&mut self, first: usize, outer: impl Fn(&TokenStream) -> TokenStream) {
        self.names[first..].iter_mut().for_each(|(pattern, _)| *pattern = outer(pattern));
    }

    pub fn extend(&mut self, other: Self) {
        self.constants.extend(other.constants);
        self.names.extend(other.names);
    }

    /// The statements, for a pattern that matches the place `whole`.
    pub fn statements(self, whole: &TokenStream) -> TokenStream {
        let (span, place, mut statements) = (Span::call_site(), Self::place(), self.constants);
        let used_at = helper("used_at", span);
        for (pattern, expr) in self.names {
            statements.extend(quote_spanned!(span=> if let #pattern = #whole { #used_at(#expr, &#place); }));
        }
        statements
    }

    /// Puts them with the value that the pattern matches.
    pub fn attach(self, value: &mut syn::Expr) {
        if !self.constants.is_empty() || !self.names.is_empty() {
            let whole = hidden("matched", 1, Span::call_site());
            let statements = self.statements(&quote::quote!(*#whole));
            super::replace(value, quote::quote!((*{ let #whole = &(#value); #statements #whole })));
        }
    }
}
