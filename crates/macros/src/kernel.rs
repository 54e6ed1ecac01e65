//! `#[ka::kernel]`.

use crate::as_written::AsWritten;
use crate::body;
use crate::mirror::AddMirrors;
use crate::names::{Private, hidden, last, quiet, sig};
use crate::signature::{check_signature, list, ungrouped};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, GenericParam, ItemFn, Pat, ReturnType, Token, Type, parse_quote, parse_quote_spanned};

#[derive(Default)]
pub struct Options {
    group: Option<syn::Expr>,
    fast_math: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            if name == "group" && options.group.is_none() {
                input.parse::<Token![=]>()?;
                options.group = Some(input.parse()?);
            } else if name == "fast_math" {
                options.fast_math = true;
            } else {
                return Err(Error::new(name.span(), "a kernel's options are `group = ...` and `fast_math`, once each"));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

pub fn expand(options: Options, function: ItemFn) -> syn::Result<TokenStream> {
    let private = &Private::find();
    check_signature(&function.sig)?;
    if let ReturnType::Type(_, result) = &function.sig.output {
        return Err(Error::new_spanned(result, "a kernel returns nothing: write results to a `&mut [T]` parameter"));
    }
    let mut signature = function.sig.clone();
    signature.constness = None;
    signature.output = parse_quote!(-> impl #private::Kernel);
    AddMirrors(private).visit_signature_mut(&mut signature);
    let (mut arguments, mut bounds) = (Vec::new(), Vec::<syn::WherePredicate>::new());
    let mut atomics = Vec::new();
    for (position, param) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(param) = param else {
            return Err(Error::new_spanned(param, "a kernel is a free function: pass the value as a parameter"));
        };
        let name = match &*param.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            pattern => hidden("param", position, pattern.span()),
        };
        *param.pat = parse_quote!(#name);
        let (span, private) = (param.ty.span(), private.at(param.ty.span()));
        let (wrapper, inner, bound) = match buffer(&param.ty) {
            Some(Buffer { lifetime, written, element, wrapper }) => {
                if wrapper == "Updates" {
                    // It goes by its name, so rustc must confirm that it is ours.
                    atomics.push(quote_spanned! {span=>
                        let _: #private::Slot<#written> = #private::slot::<#private::Atomic<#element>>();
                    });
                }
                let mutability = (wrapper != "Reads").then(|| quote!(mut));
                *param.ty = parse_quote_spanned!(span=> &#lifetime #mutability #private::DeviceSlice<#element>);
                (wrapper, element, quote!(Element))
            }
            None => ("ByValue", Type::clone(&param.ty), quote!(Value)),
        };
        let is_inner = |generic: &syn::TypeParam| matches!(&inner, Type::Path(ty) if ty.path.is_ident(&generic.ident));
        if function.sig.generics.type_params().any(is_inner) {
            bounds.push(parse_quote!(#inner: #private::#bound));
        }
        let (check, slot) = match wrapper {
            "ByValue" => ("PassedByValue", quote!(slot_of(&#name))),
            _ => ("PassedInBuffers", quote!(slot::<#inner>())),
        };
        let (gate, wrapper) =
            (gate_of(check, &quote!(#private::#slot), span, &Private::find()), Ident::new(wrapper, span));
        arguments.push(quote_spanned!(span=> #gate.call(#private::#wrapper::new, #name)));
    }
    signature.generics.make_where_clause().predicates.extend(bounds);

    let (name, fast_math) = (function.sig.ident.unraw().to_string(), options.fast_math);
    let generics = function.sig.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(&::core::any::type_name::<#ident>())),
        GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(&#ident)),
        GenericParam::Lifetime(_) => None,
    });
    let group = match &options.group {
        Some(group) => quote_spanned!(group.span()=> ::core::option::Option::Some(#private::group_shape(#group))),
        None => quote!(::core::option::Option::None),
    };
    let AsWritten { function: as_written, gate } = AsWritten::of_kernel(&function.sig, &function.block, private);
    let (describe, sig) = (body::describe(&function.sig, &function.block, Some(&gate), private)?, sig());
    let (arguments, quiet) = (list(arguments.iter()), quiet());
    let has_buffers =
        function.sig.inputs.iter().any(|param| matches!(param, FnArg::Typed(param) if buffer(&param.ty).is_some()));
    let advice = has_buffers.then(|| quote!(#[#private::a_kernel_takes_buffers_so_upload_or_wrap_a_vec]));
    let given = hidden("arguments", 0, Span::call_site());
    let ItemFn { attrs, vis, .. } = &function;
    let attrs = attrs.iter().map(|attr| syn::Attribute { style: syn::AttrStyle::Outer, ..attr.clone() });
    Ok(quote! {
        #advice
        #(#attrs)*
        #[allow(clippy::multiple_bound_locations, clippy::too_many_arguments)]
        #vis #signature {
            #quiet
            let #given = #arguments;
            // Out here, the function would hide a parameter of its name.
            {
                #as_written

                #quiet
                let kernel = #private::Bound::new(
                    #given,
                    #private::Attributes {
                        name: #name,
                        generics: || #private::generic_arguments(&[#(#generics),*]),
                        group: || #group,
                    },
                    #private::Math::<#fast_math>,
                    |#sig| { #(#atomics)* #describe },
                );
                kernel
            }
        }
    })
}

/// What values go through if the type in `slot` passes a check of `ka_core::twin::passed`.
pub fn gate_of(check: &str, slot: &TokenStream, span: Span, private: &Private) -> TokenStream {
    // With one span for all, rustc reports the bound once.
    let span = Span::mixed_site().located_at(span);
    let (check, held) = (Ident::new(check, span), Ident::new("__ka_type", span));
    let path = TokenStream::from_iter(private.at(span).into_iter().map(|token| respanned(token, span)));
    quote_spanned!(span=> (match #slot { #held => #path::#check::gate(#held).open }))
}

fn respanned(mut token: TokenTree, span: Span) -> TokenTree {
    token.set_span(span);
    token
}

/// Takes a kernel, and makes its name this macro's own. Then rustc's error for an argument of another type ends with the
/// macro's name, which is the only advice that stable Rust lets us add. Lints go by the name of the body as written.
pub fn own_name(kernel: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(kernel);
    let keyword = tokens.iter().position(|token| matches!(token, TokenTree::Ident(word) if word == "fn"));
    if let Some(name) = keyword.and_then(|keyword| tokens.get_mut(keyword + 1)) {
        name.set_span(Span::call_site().located_at(name.span()));
    }
    tokens.into_iter().collect()
}

/// A parameter that stands for a buffer.
struct Buffer {
    lifetime: Option<syn::Lifetime>,
    /// The type of the slice's items, and that of the buffer's.
    written: Type,
    element: Type,
    wrapper: &'static str,
}

fn buffer(ty: &Type) -> Option<Buffer> {
    let Type::Reference(reference) = ungrouped(ty) else { return None };
    let Type::Slice(slice) = ungrouped(&reference.elem) else { return None };
    let (element, wrapper) = match atomic_of(&slice.elem) {
        Some(element) => (element, "Updates"),
        None => (&*slice.elem, if reference.mutability.is_some() { "Writes" } else { "Reads" }),
    };
    Some(Buffer {
        lifetime: reference.lifetime.clone(),
        written: Type::clone(&slice.elem),
        element: ungrouped(element).clone(),
        wrapper,
    })
}

/// The `T` of `Atomic<T>`.
fn atomic_of(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ungrouped(ty) else { return None };
    let segment = last(&path.path);
    let syn::PathArguments::AngleBracketed(generics) = &segment.arguments else { return None };
    match generics.args.first()? {
        syn::GenericArgument::Type(inner) if segment.ident == "Atomic" => Some(inner),
        _ => None,
    }
}
