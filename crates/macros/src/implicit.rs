//! `Clone` and `Deref`, which run where a body has no call to show it. Lowering finds them from the type.

use crate::function::twin_impl;
use crate::mirror::AddMirrors;
use crate::names::{Private, quiet, twin_of};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Error, ImplItem, ItemImpl, Type, parse_quote, visit_mut};

/// Unless it is plainly a copy, lowering is told not to copy in its place.
pub fn clone(block: &ItemImpl, private: &Private) -> syn::Result<TokenStream> {
    let copy: syn::Block = parse_quote!({ *self });
    let tokens = |block: &syn::Block| block.to_token_stream().to_string().replace(char::is_whitespace, "");
    if block.items.iter().all(|item| matches!(item, ImplItem::Fn(method) if tokens(&method.block) == tokens(&copy))) {
        return Ok(block.into_token_stream());
    }
    if syn::parse2::<syn::Path>(block.self_ty.to_token_stream()).is_err() {
        return Err(Error::new_spanned(&block.self_ty, "a kernel can't use a `Clone` for this kind of type"));
    }
    let (twins, ty, quiet) = (inherent_twins(block.clone(), private)?, &block.self_ty, quiet());
    let (params, _, bounds) = block.generics.split_for_impl();
    Ok(quote!(#block #twins #quiet impl #params #ty #bounds { pub const KA_HAS_OWN_CLONE: bool = true; }))
}

/// Gives the type a function that hides the one of `ka_core::twin::Fallbacks`.
pub fn deref(block: &ItemImpl, is_mut: bool, private: &Private) -> syn::Result<TokenStream> {
    let method = if is_mut { "deref_mut" } else { "deref" };
    let (finder, twin) = (format_ident!("ka_{method}"), twin_of(&format_ident!("{method}")));
    let mut qualified = block.clone();
    QualifyTarget.visit_item_impl_mut(&mut qualified);
    let twins = inherent_twins(qualified, private)?;

    let (ty, quiet, mut generics) = (&block.self_ty, quiet(), block.generics.clone());
    AddMirrors(private).visit_generics_mut(&mut generics);
    let (params, _, bounds) = generics.split_for_impl();
    let finder = quote!(impl #params #ty #bounds {
        #quiet pub fn #finder() -> ::core::option::Option<#private::Callee> { #private::dereferenced_by(Self::#twin) }
    });
    Ok(quote!(#block #twins #quiet #finder))
}

fn inherent_twins(mut block: ItemImpl, private: &Private) -> syn::Result<TokenStream> {
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            method.vis = parse_quote!(pub);
        }
    }
    twin_impl(&block, None, private)
}

/// An inherent `impl` can't say `Self::Target`.
struct QualifyTarget;

impl VisitMut for QualifyTarget {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path)
                if path.path.segments.iter().map(|segment| &segment.ident).eq(["Self", "Target"].iter()) =>
            {
                *ty = parse_quote!(<Self as ::core::ops::Deref>::Target);
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
