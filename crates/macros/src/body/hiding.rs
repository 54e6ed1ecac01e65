//! Has rustc show that the host finds no other function than the one whose twin a call finds.
//!
//! `ka_core::twin::origin` says how.

use super::Body;
use crate::names::{Private, helper, helpers, hidden, quiet, raw};
use ka_syntax::FactId;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::ext::IdentExt;

/// rustc shows these names where another trait's method is ambiguous with theirs.
const WHOLE: &str = "a_kernel_cant_call_the_other_so_mark_or_rename_it";
const BY_VALUE: &str = "a_kernel_cant_call_the_other_one_so_mark_or_rename_it";
const SHARED: &str = "a_kernel_cant_call_the_other_method_so_mark_or_rename_it";

/// The methods that are called most, by their number of arguments. `ka-core` has the traits for these, which only
/// saves rustc the time to check them in each twin.
const COMMON: [&str; 3] = [
    "abs as_slice cast ceil clone copied cos count count_ones enumerate exp flatten floor into into_iter is_empty \
     is_none is_some iter iter_mut leading_zeros len ln max min next product rev round sin sqrt sum tanh to_bits \
     unwrap",
    "all and_then any chain checked_add checked_sub chunks cmp contains copy_from_slice div_ceil expect fetch_add \
     fill filter find flat_map for_each get map max min position pow powf powi rotate_left rotate_right \
     saturating_sub skip split_at step_by take then_some unwrap_or wrapping_add wrapping_mul wrapping_sub zip",
    "clamp fold map_or mul_add swap",
];

/// Methods, each with its number of arguments.
type Group = BTreeMap<Ident, usize>;

/// The other methods that a body calls. No two in a group have one name.
#[derive(Default)]
pub struct Methods(Vec<Group>);

impl Methods {
    /// Those of [`COMMON`].
    pub fn common() -> Self {
        let group = |(arity, names): (usize, &&str)| {
            names.split(' ').map(|name| (Ident::new_raw(name, Span::call_site()), arity)).collect()
        };
        Self(COMMON.iter().enumerate().map(group).collect())
    }

    /// The module that has the traits for this method.
    fn add(&mut self, name: &Ident, arity: usize, private: &Private) -> TokenStream {
        if COMMON.get(arity).is_some_and(|names| names.split(' ').any(|common| name == common)) {
            let module = module_name(arity);
            return quote!(#private::common_methods::#module);
        }
        let name = raw(name);
        let fits = |group: &Group| group.get(&name).is_none_or(|&own| own == arity);
        let group = self.0.iter().position(fits).unwrap_or_else(|| {
            self.0.push(Group::new());
            self.0.len() - 1
        });
        self.0[group].insert(name, arity);
        module_name(group).into_token_stream()
    }

    pub fn modules(&self, private: &Private) -> TokenStream {
        let module = |(number, group): (usize, &Group)| {
            let methods = |receiver: TokenStream| {
                TokenStream::from_iter(group.iter().map(|(name, &arity)| {
                    let params = (0..arity).map(|_| quote!(_: ()));
                    quote!(fn #name(#receiver, #(#params),*) -> NoOtherMethod { NoOtherMethod })
                }))
            };
            let [whole, by_value, shared] = [quote!(&mut self), quote!(self), quote!(&self)].map(methods);
            let [whole_name, by_value_name, shared_name] = [WHOLE, BY_VALUE, SHARED].map(|it| format_ident!("{it}"));
            let (name, quiet) = (module_name(number), quiet());
            quote!(#quiet pub mod #name {
                use #private::{LeadsOn, NoOtherMethod};
                pub trait #whole_name<How> { #whole }
                impl<T: LeadsOn<How> + ?Sized, How> #whole_name<How> for T {}
                pub trait #by_value_name: Sized { #by_value }
                impl<T> #by_value_name for T {}
                pub trait #shared_name { #shared }
                impl<T: ?Sized> #shared_name for T {}
                // The methods of a `dyn` count as inherent.
                pub const SKIP: &dyn #shared_name = &();
            })
        };
        self.0.iter().enumerate().map(module).collect()
    }
}

fn module_name(group: usize) -> Ident {
    format_ident!("__ka_methods{group}")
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
        let (module, slot) = (self.checked_methods.add(method, arity, self.private), self.slots.slot(span));
        let [place, call, a, b, c, by_value, shared] = std::array::from_fn(|number| hidden("step", number, span));
        let (twin, name) = (twin(quote_spanned!(span=> (*#place))), Ident::new_raw(&method.unraw().to_string(), span));
        let rule_out = |with: &str, places: &[&Ident]| {
            let (with, args) = (format_ident!("{with}"), (0..arity).map(|_| quote_spanned!(span=> loop {})));
            let call = quote_spanned!(span=> #name(#(#args),*));
            quote_spanned!(span=> { use #module::#with as _; (#((*#places).#call),*) })
        };
        let probes = [rule_out(WHOLE, &[&a, &b, &c]), rule_out(BY_VALUE, &[&by_value]), rule_out(SHARED, &[&shared])];
        let no_other = helper("no_other_method", span);
        let tokens = quote_spanned! {span=> ({
            let #place = &(#receiver);
            let #call = #twin;
            let ((#a, #b, #c), #by_value, #shared) = #call.lookup(#place, #module::SKIP).ka_earlier();
            #no_other((#(#probes),*));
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
        let (twin, path) = (self.passed(twin.clone()), self.passed(path.to_token_stream()));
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
