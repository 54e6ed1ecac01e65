//! Has rustc show that the host finds no other function than the one whose twin a call finds.
//!
//! `ka_core::twin::origin` says how.

use super::Body;
use crate::names::{Private, helper, helpers, hidden, raw};
use ka_syntax::FactId;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::ext::IdentExt;

/// rustc shows these names where another trait's method is ambiguous with theirs.
const WHOLE: &str = "a_kernel_cant_call_the_other_so_mark_or_rename_it";
const BY_VALUE: &str = "a_kernel_cant_call_the_other_one_so_mark_or_rename_it";
const SHARED: &str = "a_kernel_cant_call_the_other_method_so_mark_or_rename_it";

/// The methods that a body calls, each with its number of arguments. No two in a group have one name.
#[derive(Default)]
pub struct Methods(Vec<BTreeMap<Ident, usize>>);

impl Methods {
    /// The module that has the traits for this method.
    fn add(&mut self, name: &Ident, arity: usize) -> Ident {
        let name = raw(name);
        let fits = |group: &BTreeMap<_, _>| group.get(&name).is_none_or(|&own| own == arity);
        let group = self.0.iter().position(fits).unwrap_or_else(|| {
            self.0.push(BTreeMap::new());
            self.0.len() - 1
        });
        self.0[group].insert(name, arity);
        format_ident!("__ka_methods{group}")
    }

    pub fn modules(&self, private: &Private) -> TokenStream {
        let module = |(number, group): (usize, &BTreeMap<Ident, usize>)| {
            let methods = |vis: TokenStream, receiver: TokenStream| {
                TokenStream::from_iter(group.iter().map(|(name, &arity)| {
                    let params = (0..arity).map(|_| quote!(_: ()));
                    quote!(#vis fn #name(#receiver, #(#params),*) -> NoOtherMethod { NoOtherMethod })
                }))
            };
            let [whole, by_value, shared] =
                [quote!(&mut self), quote!(self), quote!(&self)].map(|it| methods(quote!(), it));
            let (own, name) = (methods(quote!(pub), quote!(&self)), format_ident!("__ka_methods{number}"));
            let [whole_name, by_value_name, shared_name] =
                [WHOLE, BY_VALUE, SHARED].map(|name| format_ident!("{name}"));
            quote!(mod #name {
                use #private::{LeadsOn, NoOtherMethod};
                pub struct Skip;
                impl Skip { #own }
                pub trait #whole_name<How> { #whole }
                impl<T: LeadsOn<How> + ?Sized, How> #whole_name<How> for T {}
                pub trait #by_value_name: Sized { #by_value }
                impl<T> #by_value_name for T {}
                pub trait #shared_name { #shared }
                impl<T: ?Sized> #shared_name for T {}
            })
        };
        self.0.iter().enumerate().map(module).collect()
    }
}

impl Body<'_> {
    /// The result of a method call. `twin` writes the call of its twin on a place that stands for `receiver`.
    pub(super) fn checked_method(
        &mut self,
        method: &Ident,
        receiver: &syn::Expr,
        arity: usize,
        twin: impl FnOnce(TokenStream) -> TokenStream,
    ) -> (TokenStream, FactId) {
        let span = Span::call_site().located_at(method.span());
        let (module, slot) = (self.checked_methods.add(method, arity), self.slots.slot(span));
        let [place, call, a, b, c, by_value, shared] = std::array::from_fn(|number| hidden("step", number, span));
        let (twin, name) = (twin(quote_spanned!(span=> (*#place))), Ident::new_raw(&method.unraw().to_string(), span));
        let (any, no_other) = (helper("any", span), helper("no_other_method", span));
        let rule_out = |with: &str, places: &[&Ident]| {
            let (with, args) = (format_ident!("{with}"), (0..arity).map(|_| &any));
            let call = quote_spanned!(span=> #name(#(#args()),*));
            quote_spanned!(span=> { use #module::#with as _; #(#no_other((*#places).#call);)* })
        };
        let probes = [rule_out(WHOLE, &[&a, &b, &c]), rule_out(BY_VALUE, &[&by_value]), rule_out(SHARED, &[&shared])];
        let tokens = quote_spanned! {span=> ({
            let #place = &(#receiver);
            let #call = #twin;
            let ((#a, #b, #c), #by_value, #shared) = #call.lookup(#place, &#module::Skip).ka_earlier();
            #(#probes)*
            #call.result(#slot)
        })};
        (tokens, self.slots.custom_fact(quote_spanned!(span=> #slot.ka_method())))
    }

    /// The result of a call of `twin`, whose function the host finds at `path`. rustc infers the generic arguments of
    /// that one from a second call of each, which works for an `unsafe fn` too.
    pub(super) fn checked_call(
        &mut self,
        twin: &TokenStream,
        call: &syn::ExprCall,
        span: Span,
    ) -> (TokenStream, FactId) {
        let span = Span::call_site().located_at(span);
        let (slot, item_slot, helpers) = (self.slots.slot(span), self.slots.slot(span), helpers(span));
        let [own, result, item] = std::array::from_fn(|number| hidden("step", number, span));
        let (path, written) = (&call.func, &call.args);
        let args = Vec::from_iter((0..written.len()).map(|number| hidden("argument", number, span)));
        let tokens = quote_spanned! {span=> ({
            let #own = #twin;
            let #result = #own(#written);
            let (#item, (#(#args,)*)) = (#helpers::see(#item_slot, #path), #helpers::any());
            (&&&&#own(#(#args),*).beside(unsafe { #item(#(#args),*) })).ka_tie();
            #result.result(#slot)
        })};
        (tokens, self.path_fact(&slot, &item_slot, span))
    }

    /// The callee whose description is in `slot`, where the path names the function item that is in `item_slot`.
    pub(super) fn path_fact(&mut self, slot: &Ident, item_slot: &Ident, span: Span) -> FactId {
        self.slots.custom_fact(quote_spanned!(span=> #slot.ka_path(#item_slot)))
    }
}
