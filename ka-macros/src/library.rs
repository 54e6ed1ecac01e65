//! `#[twins]`: how `ka-core` writes the device's version of std, in the kernel language.
//!
//! The functions themselves are std's, so only twins are emitted.

use crate::function::Twin;
use crate::item::{free_twin, method_twins};
use crate::mirror::AddMirrors;
use crate::names::{Private, quiet, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Error, ImplItem, Item, ItemImpl, TraitItem};

/// On an inherent `impl` of a foreign type, `extension` names the trait that will hold the twins.
pub fn expand(extension: Option<Ident>, item: Item) -> syn::Result<TokenStream> {
    let (private, quiet) = (&Private::find(), quiet());
    match item {
        Item::Fn(function) => free_twin(&function, private),
        Item::Trait(mut definition) => {
            for item in &mut definition.items {
                let TraitItem::Fn(method) = item else { continue };
                let twin = Twin::new(&method.sig, twin_of(&method.sig.ident), private)?;
                let signature = &twin.signature;
                let twin = method.default.as_ref().map_or(Ok(quote!(#signature;)), |body| twin.with_body(body))?;
                *item = TraitItem::Verbatim(quote!(#quiet #twin));
            }
            Ok(quote!(#[doc(hidden)] #definition))
        }
        Item::Impl(mut block) => {
            AddMirrors(private).visit_generics_mut(&mut block.generics);
            let declaration = extension.map(|name| declare_extension(&name, &mut block, private)).transpose()?;
            let twins = method_twins(&block, private)?;
            block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
            block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
            Ok(quote!(#declaration #block))
        }
        _ => Err(Error::new_spanned(item, "`#[twins]` goes on a function, trait or impl")),
    }
}

/// Declares a trait with the `impl`'s parameters and twins, and makes the `impl` one of that trait.
fn declare_extension(name: &Ident, block: &mut ItemImpl, private: &Private) -> syn::Result<TokenStream> {
    let mut signatures = Vec::new();
    for item in &block.items {
        if let ImplItem::Fn(method) = item {
            signatures.push(Twin::new(&method.sig, twin_of(&method.sig.ident), private)?.signature);
        }
    }
    let (params, arguments, bounds) = block.generics.split_for_impl();
    let sized = (!matches!(*block.self_ty, syn::Type::Slice(_))).then(|| quote!(: Sized));
    let quiet = quiet();
    let declaration = quote!(#quiet pub trait #name #params #sized #bounds { #(#signatures;)* });
    block.trait_ = Some((None, syn::parse_quote!(#name #arguments), Default::default()));
    Ok(declaration)
}
