//! Twins for the traits that a type derives: each is written out as std's derive would write it.

use crate::adt::{Variant, discriminants, variants};
use crate::item::twin_impl;
use crate::names::{Private, last, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Token, parse_quote};

/// The last segment of each trait that `attrs` derive.
pub fn names(attrs: &[syn::Attribute]) -> Vec<Ident> {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let paths =
        lists.filter_map(|attr| attr.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).ok());
    paths.flatten().map(|path| last(&path).ident.clone()).collect()
}

pub fn twins(input: &DeriveInput, derives: &[Ident], private: &Private) -> syn::Result<TokenStream> {
    let variants = variants(input)?;
    let (ordering, some) = (quote!(::core::cmp::Ordering), quote!(::core::option::Option::Some));
    let mut twins = TokenStream::new();
    for name in derives {
        let (module, method) = match &*name.to_string() {
            "PartialEq" => {
                let arms = same_variant(&variants, |left, right| quote!(true #(&& *#left == *#right)*));
                (quote!(cmp), quote!(fn eq(&self, other: &Self) -> bool { match (self, other) { #arms _ => false } }))
            }
            "PartialOrd" => {
                let body = order(input, &variants, &quote!(partial_cmp), &quote!(#some(#ordering::Equal)));
                (
                    quote!(cmp),
                    quote!(fn partial_cmp(&self, other: &Self) -> ::core::option::Option<#ordering> { #body }),
                )
            }
            "Ord" => {
                let body = order(input, &variants, &quote!(cmp), &quote!(#ordering::Equal));
                (quote!(cmp), quote!(fn cmp(&self, other: &Self) -> #ordering { #body }))
            }
            "Default" => {
                let is_default = |variant: &&Variant<'_>| variant.attrs.iter().any(|a| a.path().is_ident("default"));
                let Some(Variant { path, fields, .. }) = variants.iter().find(is_default).or(variants.first()) else {
                    continue;
                };
                let members = fields.members();
                let value = quote!(#path { #(#members: ::core::default::Default::default()),* });
                (quote!(default), quote!(fn default() -> Self { #value }))
            }
            "Clone" => {
                let (quiet, ident, (params, arguments, bounds)) =
                    (quiet(), &input.ident, input.generics.split_for_impl());
                twins.extend(
                    quote!(#quiet impl #params #ident #arguments #bounds { const KA_DERIVES_CLONE: bool = true; }),
                );
                continue;
            }
            _ => continue,
        };
        let path: syn::Path = parse_quote!(::core::#module::#name);
        let mut generics = input.generics.clone();
        // The default of an enum is a variant with no fields, so it asks nothing of the parameters.
        if name != "Default" || matches!(input.data, syn::Data::Struct(_)) {
            generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#path)));
        }
        let (ident, (params, arguments, bounds)) = (&input.ident, generics.split_for_impl());
        let block = parse_quote!(impl #params #path for #ident #arguments #bounds { #method });
        twins.extend(twin_impl(&block, crate::mirror::of(&path, private), private)?);
    }
    Ok(twins)
}

/// An arm for each variant, taken when `self` and `other` are both of it.
fn same_variant(variants: &[Variant<'_>], body: impl Fn(&[Ident], &[Ident]) -> TokenStream) -> TokenStream {
    let arm = |variant: &Variant<'_>| {
        let ((left, left_fields), (right, right_fields)) = (variant.pattern("left"), variant.pattern("right"));
        let body = body(&left_fields, &right_fields);
        quote!((#left, #right) => { #body })
    };
    variants.iter().map(arm).collect()
}

/// Orders by the fields in turn, or by the discriminants if the variants differ.
fn order(input: &DeriveInput, variants: &[Variant<'_>], method: &TokenStream, equal: &TokenStream) -> TokenStream {
    let arms = same_variant(
        variants,
        |left, right| quote!(#(match (*#left).#method(#right) { #equal => {} order => return order })* #equal),
    );
    let (paths, discriminants) = (variants.iter().map(|variant| &variant.path), discriminants(input));
    // Only the order of the discriminants matters, and the host can count how many are below each.
    let all = quote!([#(#discriminants),*]);
    let private = Private::find();
    let ranks = (0..variants.len()).map(|position| quote!(const { #private::rank_among(&#all, #position) }));
    let all_ranks = quote!(match value { #(#paths { .. } => #ranks,)* });
    quote!(match (self, other) {
        #arms
        _ => {
            let rank = |value: &Self| #all_ranks;
            rank(self).#method(&rank(other))
        }
    })
}
