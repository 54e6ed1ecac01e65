//! `#[twins]`: how `ka-core` writes the device's version of std, in the kernel language.
//!
//! The functions themselves are std's, so only twins are emitted.

use crate::foreign_mirror;
use crate::function::{NameSelf, Twin, method_twins, twin_for};
use crate::inherent::equip_trait;
use crate::mirror::AddMirrors;
use crate::names::{Private, quiet, raw, twin_of};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, ImplItem, Item, ItemImpl, Signature, TraitItem};

/// The option of `#[twins]`.
pub struct Options(Option<syn::Path>);

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        (!input.is_empty()).then(|| input.parse()).transpose().map(Self)
    }
}

/// On a function, `path` is the host's, if users can call one, or `of_core` if that can't be named. On an inherent `impl` of a
/// foreign type, it names the trait that will hold the twins. On the mirror of another crate's trait, or an `impl` of it, it
/// is the module that has that trait.
pub fn expand(Options(path): Options, item: Item) -> syn::Result<TokenStream> {
    let (private, quiet) = (&Private::find(), quiet());
    match item {
        Item::Fn(function) => twin_for(&function, path, private),
        Item::Trait(mut definition) => {
            let (name, arguments) = (&definition.ident, definition.generics.split_for_impl().1);
            let own = quote!(#name #arguments);
            let mut names = path.as_ref().map_or(Ok(quote!()), |_| foreign_mirror::equip(&definition, private))?;
            names.extend(equip_trait(&mut definition, None, private));
            for item in &mut definition.items {
                let TraitItem::Fn(method) = item else { continue };
                let mut twin = Twin::new(&method.sig, twin_of(&method.sig.ident), private)?;
                twin.of_trait(Some(&own));
                if let (Some(module), name) = (&path, &method.sig.ident) {
                    twin.standing_for(quote!(<Self as #module::#own>::#name));
                }
                let signature = &twin.signature;
                let twin = method.default.as_ref().map_or(Ok(quote!(#signature;)), |body| twin.with_body(body))?;
                *item = TraitItem::Verbatim(quote!(#quiet #twin));
            }
            Ok(quote!(#[doc(hidden)] #definition #names))
        }
        Item::Impl(mut block) => {
            AddMirrors(private).visit_generics_mut(&mut block.generics);
            let real = path.as_ref().zip(block.trait_.as_ref()).map(|(module, (_, own, _))| quote!(#module::#own));
            let extension = path.as_ref().filter(|_| real.is_none()).and_then(syn::Path::get_ident);
            let declaration = extension.map(|name| declare_extension(name, &mut block, private)).transpose()?;
            let (module, numbers) = extension.and_then(|name| number_methods(name, &block)).unzip();
            let twins = method_twins(&block, private, |twin, name| {
                match &module {
                    Some(module) => twin.note(quote!(of_number::<Self>(#module::has))),
                    None if block.trait_.is_some() => twin.of_trait(None),
                    None => {}
                }
                if let Some(real) = &real {
                    twin.standing_for(quote!(<Self as #real>::#name));
                }
                if extension.is_some_and(|name| name == "CastTwins") {
                    twin.standing_for(quote!(<Self as crate::Number>::#name));
                }
            })?;
            block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
            block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
            Ok(quote!(#declaration #numbers #block))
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

/// If the `impl` is for all integers or all floats: the name and the text of a module that says which of its methods
/// each type has. No trait is in scope there but one of stand-bys, and a function item has no size.
fn number_methods(extension: &Ident, block: &ItemImpl) -> Option<(Ident, TokenStream)> {
    let (bound, types) = match &*extension.to_string() {
        "IntTwins" | "OverflowTwins" => (quote!(Int), "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize"),
        "CastTwins" => (quote!(Number), "f16 bf16"),
        "FloatTwins" => (quote!(Float), "f32 f64 f16 bf16"),
        _ => return None,
    };
    let method = |item: &ImplItem| if let ImplItem::Fn(method) = item { Some(method.sig.ident.clone()) } else { None };
    let methods = Vec::from_iter(block.items.iter().filter_map(method));
    let (names, texts) = (Vec::from_iter(methods.iter().map(raw)), methods.iter().map(Ident::to_string));
    let row = |ty: &Ident| quote!([#(size_of_val(&<#ty>::#names) == 0),*]);
    let types = Vec::from_iter(types.split(' ').map(|ty| format_ident!("{ty}")));
    let (rows, generic, any, count) = (types.iter().map(row), row(&format_ident!("T")), &types[0], names.len());
    let (module, quiet) = (format_ident!("{extension}Methods"), quiet());
    let text = quote! {
        #quiet
        #[no_implicit_prelude]
        mod #module {
            use ::core::{any::TypeId, mem::size_of_val, option::Option};
            use ::half::{bf16, f16};

            trait StandBys { #(const #names: u8 = 0;)* }
            impl<T> StandBys for T {}

            const fn of_generic<T: crate::#bound>() -> [bool; #count] {
                #generic
            }

            pub fn has(ty: Option<TypeId>, name: &str) -> bool {
                let row = #(if ty == Option::Some(TypeId::of::<#types>()) { const { #rows } } else)*
                    if ty.is_none() { of_generic::<#any>() } else { [false; #count] };
                let mut methods = ::core::iter::zip([#(#texts),*], row);
                ::core::iter::Iterator::any(&mut methods, |(own, is_there)| is_there && own == name)
            }
        }
    };
    Some((module, text))
}

/// The same twins on `Receiver<T>` and on references. Method lookup tries a `&mut self` method of these
/// after all else that they have, and just before it comes to `T`.
fn receiver_twins(name: &Ident, block: &ItemImpl, mut signatures: Vec<Signature>, private: &Private) -> TokenStream {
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
