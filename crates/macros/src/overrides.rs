//! `#[ka::device_override]`.

use crate::body::twin_path;
use crate::function::free_twin;
use crate::names::{Private, quiet};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, ExprPath, Ident, ItemFn, LitStr, PathArguments, Token, Type, parse_quote};

pub struct Options {
    target: ExprPath,
    backend: LitStr,
    types: Vec<Type>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let target: ExprPath = input.parse()?;
        let (mut backend, mut types) = (None, Vec::new());
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let name = Ident::parse_any(input)?;
            input.parse::<Token![=]>()?;
            if name == "backend" && backend.is_none() {
                backend = Some(input.parse()?);
            } else if name == "for" {
                let list;
                syn::bracketed!(list in input);
                types.extend(Punctuated::<Type, Token![,]>::parse_terminated(&list)?);
            } else {
                return Err(Error::new(
                    name.span(),
                    "an override has one `backend = \"...\"`, and may have `for = [...]`",
                ));
            }
        }
        let missing = || Error::new_spanned(&target, "say where this is replaced: `backend = \"cuda\"`, for one");
        Ok(Self { backend: backend.ok_or_else(missing)?, target, types })
    }
}

pub fn expand(Options { target, backend, types }: Options, function: ItemFn) -> syn::Result<TokenStream> {
    let private = &Private::find();
    let (name, generics) = (&function.sig.ident, &function.sig.generics);
    let arity = generics.type_params().count() + generics.const_params().count();
    if arity > 0 && types.is_empty() {
        return Err(Error::new_spanned(generics, "a generic override lists its types: add `for = [f32, f64]`"));
    }
    let arguments = |ty: &Type| match ty {
        Type::Tuple(tuple) if arity != 1 => tuple.elems.to_token_stream(),
        _ => ty.to_token_stream(),
    };
    let instances = if types.is_empty() { vec![None] } else { types.iter().map(|ty| Some(arguments(ty))).collect() };
    let entries = instances.into_iter().map(|arguments| {
        let mut target = target.clone();
        let mut replacement: ExprPath = parse_quote!(#name);
        if let Some(arguments) = arguments {
            // The types of a method's `impl` are inferred from the replacement's signature.
            let is_free = target.qself.is_none() && !crate::body::is_associated(&target);
            let paths = [is_free.then_some(&mut target), (arity > 0).then_some(&mut replacement)];
            for segment in paths.into_iter().flatten().filter_map(|path| path.path.segments.last_mut()) {
                segment.arguments = PathArguments::AngleBracketed(parse_quote!(::<#arguments>));
            }
        }
        let (target_twin, replacement_twin) = (twin_path(&target, private), twin_path(&replacement, private));
        let pair = quote_spanned!(target.span()=> #private::same_signature(#target_twin, #replacement_twin));
        let (text, quiet) = (name.unraw().to_string(), quiet());
        let at = quote_spanned!(name.span()=> (::core::file!(), ::core::line!()));
        quote! {
            #quiet
            const _: () = {
                use #private::std_twins::*;
                #private::submit!(#private::Override {
                    backend: #backend,
                    name: #text,
                    at: #at,
                    functions: || #pair,
                });
            };
        }
    });
    let twin = free_twin(&function, None, private)?;
    Ok(quote!(#[allow(dead_code)] #function #twin #(#entries)*))
}
