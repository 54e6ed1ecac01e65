//! `#[twins]`: how `ka-core` writes the device's version of std, in the kernel language.
//!
//! The functions themselves are std's, so only twins are emitted.

use crate::function::Twin;
use crate::item::{free_twin, method_twins};
use crate::mirror::AddMirrors;
use crate::names::{Private, quiet, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, ImplItem, Item, ItemImpl, Signature, TraitItem};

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
    let is_text = matches!(&*block.self_ty, syn::Type::Path(ty) if ty.path.is_ident("str"));
    let sized = (!is_text && !matches!(*block.self_ty, syn::Type::Slice(_))).then(|| quote!(: Sized));
    let quiet = quiet();
    let mut declaration = quote!(#quiet pub trait #name #params #sized #bounds { #(#signatures;)* });
    if name == "FloatTwins" || name == "HalfTwins" || name == "IntTwins" {
        declaration.extend(receiver_twins(name, block, signatures, private));
    }
    block.trait_ = Some((None, syn::parse_quote!(#name #arguments), Default::default()));
    Ok(declaration)
}

/// The same twins on `Receiver<T>` and on references. Method lookup tries a `&mut self` method of these
/// after all else that they have, and just before it comes to `T`.
fn receiver_twins(name: &Ident, block: &ItemImpl, mut signatures: Vec<Signature>, private: &Private) -> TokenStream {
    struct NameSelf<'a>(&'a syn::Type);
    impl VisitMut for NameSelf<'_> {
        fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}

        fn visit_type_mut(&mut self, ty: &mut syn::Type) {
            match ty {
                syn::Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
                _ => syn::visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let (ty, (params, arguments, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    signatures.retain(|signature| signature.receiver().is_some_and(|receiver| receiver.reference.is_none()));
    signatures.iter_mut().for_each(|signature| NameSelf(ty).visit_signature_mut(signature));
    let twins = signatures.into_iter().map(|mut signature| {
        signature.inputs[0] = syn::parse_quote!(&mut self);
        let Signature { ident, inputs, .. } = &signature;
        let args =
            inputs.iter().filter_map(|input| if let FnArg::Typed(param) = input { Some(&param.pat) } else { None });
        quote!(#signature { <#ty as #name #arguments>::#ident(#private::helpers::any(), #(#args),*) })
    });
    let (quiet, first) = (quiet(), format_ident!("{name}First"));
    quote! {
        #quiet pub trait #first #params #bounds { #(#twins)* }
        impl #params #first #arguments for #private::Receiver<#ty> #bounds {}
        impl #params #first #arguments for &#ty #bounds {}
        impl #params #first #arguments for &mut #ty #bounds {}
    }
}
