//! Twins for the traits that a type derives: each is written out as std's derive would write it.

use crate::adt::{Variant, discriminants, variants};
use crate::function::twin_impl;
use crate::names::{Private, is_library, last, quiet};
use crate::std_names::{confirm_macro, is_in_std};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Token, parse_quote};

const COVERED: [&str; 5] = ["Clone", "Default", "Ord", "PartialEq", "PartialOrd"];

/// The traits that `attrs` derive.
pub fn paths(attrs: &[syn::Attribute]) -> Vec<syn::Path> {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let paths =
        lists.filter_map(|attr| attr.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated).ok());
    paths.flatten().collect()
}

pub fn twins(input: &DeriveInput, derives: &[syn::Path], private: &Private) -> syn::Result<TokenStream> {
    let variants = variants(input)?;
    let (ordering, some) = (quote!(::core::cmp::Ordering), quote!(::core::option::Option::Some));
    let mut twins = TokenStream::new();
    let is_covered = |path: &&syn::Path| COVERED.iter().any(|name| last(path).ident == name);
    for name in derives.iter().filter(is_covered).filter_map(syn::Path::get_ident).filter(|_| !is_library()) {
        let confirm = confirm_macro(name, private);
        twins.extend(quote!(const _: () = #confirm;));
    }
    for path in derives.iter().filter(|path| path.segments.len() == 1 || is_in_std(path)) {
        let name = &last(path).ident;
        let (module, method) = match &*name.to_string() {
            "PartialEq" => {
                let arms = same_variant(&variants, |left, right| quote!(true #(&& *#left == *#right)*));
                (quote!(cmp), quote!(fn eq(&self, other: &Self) -> bool { match (self, other) { #arms _ => false } }))
            }
            "PartialOrd" => {
                let body = order(
                    input,
                    &variants,
                    &quote!(::core::cmp::PartialOrd::partial_cmp),
                    &quote!(#some(#ordering::Equal)),
                );
                (
                    quote!(cmp),
                    quote!(fn partial_cmp(&self, other: &Self) -> ::core::option::Option<#ordering> { #body }),
                )
            }
            "Ord" => {
                let body = order(input, &variants, &quote!(::core::cmp::Ord::cmp), &quote!(#ordering::Equal));
                (quote!(cmp), quote!(fn cmp(&self, other: &Self) -> #ordering { #body }))
            }
            "Default" => {
                let is_default = |variant: &&Variant<'_>| variant.attrs.iter().any(|a| a.path().is_ident("default"));
                let of_struct = variants.first().filter(|_| matches!(input.data, syn::Data::Struct(_)));
                let Some(Variant { path, fields, .. }) = variants.iter().find(is_default).or(of_struct) else {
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
        |left, right| quote!(#(match #method(#left, #right) { #equal => {} order => return order })* #equal),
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
            #method(&rank(self), &rank(other))
        }
    })
}
