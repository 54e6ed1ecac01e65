//! For `ka-core`: what the mirror of another crate's trait has besides its twins. [`crate::foreign`] uses it.

use crate::foreign::is_taken_on_trust;
use crate::function::Twin;
use crate::names::{Private, quiet, twin_of};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemTrait, TraitItem};

pub fn equip(mirror: &ItemTrait, private: &Private) -> syn::Result<TokenStream> {
    let has_question = !is_taken_on_trust(&mirror.ident) && mirror.ident != "FloatExt";
    let conditional = has_question.then(|| conditional_bound(mirror));
    Ok(conditional.into_iter().chain([forwarding_macro(mirror, private)?]).collect())
}

/// `ZeroIf<Answer>`, which implies the mirror `Zero` if the answer is yes.
fn conditional_bound(ItemTrait { ident, generics, .. }: &ItemTrait) -> TokenStream {
    let (name, quiet, params) = (format_ident!("{ident}If"), quiet(), Vec::from_iter(generics.type_params()));
    let names = Vec::from_iter(params.iter().map(|param| &param.ident));
    let defaults = params.iter().map(|param| param.default.as_ref().map(|default| quote!(= #default)));
    let bounds = params.iter().map(|syn::TypeParam { ident, bounds, .. }| quote!(C::Argument<#ident>: #bounds));
    let (mirror, bounds) = (quote!(#ident<#(C::Argument<#names>),*>), quote!(#(#bounds,)*));
    let message = format!("a kernel can't use `{{Self}}` as `{ident}`");
    let note = format!(
        "add `#[ka::device]` to its `impl {ident}`; on the host, bound a generic type by a marked trait that extends `{ident}`"
    );
    quote! {
        #quiet
        #[diagnostic::on_unimplemented(message = #message, note = #note)]
        pub trait #name<C: Choice, #(#names #defaults),*>: Chooses<C> + Chosen<C, Type: #mirror> where #bounds {}

        #[diagnostic::do_not_recommend]
        impl<T: Sampled<C> + ?Sized, C: Choice, #(#names),*> #name<C, #(#names),*> for T where #bounds C::Of<T>: #mirror {}
    }
}

/// `forward_Zero!(is_zero)`, which writes a twin that calls the mirror's, in a trait with the same parameters.
fn forwarding_macro(
    ItemTrait { ident, generics, items, .. }: &ItemTrait,
    private: &Private,
) -> syn::Result<TokenStream> {
    let (mut rules, arguments) = (Vec::new(), generics.split_for_impl().1);
    for item in items {
        let TraitItem::Fn(syn::TraitItemFn { sig, .. }) = item else { continue };
        let mut signature = Twin::new(sig, twin_of(&sig.ident), private)?.signature;
        signature.generics.make_where_clause().predicates.push(syn::parse_quote!(Self: #ident #arguments));
        let args = signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
            FnArg::Typed(param) => param.pat.to_token_stream(),
        });
        let (name, twin) = (&sig.ident, &signature.ident);
        let function = from_anywhere(quote!(#signature { <Self as #ident #arguments>::#twin(#(#args),*) }));
        rules.push(quote!((#name) => { #function };));
    }
    let (unique, name, quiet) = (format_ident!("__ka_forward_{ident}"), format_ident!("forward_{ident}"), quiet());
    Ok(quote!(#quiet #[macro_export] macro_rules! #unique { #(#rules)* () => {} } #quiet pub use #unique as #name;))
}

/// Replaces `::ka_core`, which a user's crate can't name, with `$crate`.
fn from_anywhere(tokens: TokenStream) -> TokenStream {
    let mut result = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Ident(name) if name == "ka_core" => {
                result.truncate(result.len() - "::".len());
                result.extend(quote!($crate));
            }
            TokenTree::Group(group) => result.push(Group::new(group.delimiter(), from_anywhere(group.stream())).into()),
            other => result.push(other),
        }
    }
    result.into_iter().collect()
}
