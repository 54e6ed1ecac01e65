//! The traits that a twin declares for the methods that it calls.

use crate::mirror::OPERATORS;
use crate::names::{Private, twin_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeSet;
use syn::ext::IdentExt;

pub fn traits(methods: &BTreeSet<Ident>, function: &Ident, private: &Private) -> TokenStream {
    if methods.is_empty() {
        return TokenStream::new();
    }
    let names =
        BTreeSet::from_iter(methods.iter().map(|name| Ident::new(&name.unraw().to_string(), Span::call_site())));
    let twins = names.iter().map(twin_of);
    // Inside an operator's own `impl`, its twin is in scope already.
    let operators = names.iter().filter(|name| *name != function).filter_map(|name| operator(name, private));
    // These twins apply to no type. But where there is no other, rustc reports their bound, in our words.
    quote! {
        trait __KaMethods { #(fn #twins(&self) {})* }
        impl<T: #private::unmarked::HasDeviceMethod + ?::core::marker::Sized> __KaMethods for T {}
        #(#operators)*
    }
}

/// For a method such as `add`, a trait that has its twin just if std's trait is in scope.
fn operator(method: &Ident, private: &Private) -> Option<TokenStream> {
    let spelled = method.to_string();
    let (base, suffix) = spelled.strip_suffix("_assign").map_or((&*spelled, ""), |base| (base, "Assign"));
    let is_base = |name: &&&str| name.to_lowercase() == base;
    let is_binary = OPERATORS.iter().any(|name| is_base(&name));
    let base = OPERATORS.iter().chain(["Neg", "Not"].iter().filter(|_| suffix.is_empty())).find(is_base)?;
    let (name, local, twin) = (format_ident!("{base}{suffix}"), format_ident!("__Ka{base}{suffix}"), twin_of(method));
    let (rhs, unit) = (Vec::from_iter(is_binary.then(|| quote!(KaRhs))), is_binary.then(|| quote!(())));
    let (mirror, other) = (quote!(#private::mirror::#name<#(#rhs)*>), is_binary.then(|| quote!(__ka_other)));
    let (receiver, result) = match suffix {
        "" => (quote!(Self), quote!(<Self as ::core::ops::#name<#(#rhs)*>>::Output)),
        _ => (quote!(&mut Self), quote!(())),
    };
    let output = crate::signature::output(&result, &receiver, private);
    Some(quote! {
        trait #local<#(#rhs)*>: #mirror {
            fn #twin(self: #receiver, #(#other: #rhs)*) -> #output {
                <Self as #mirror>::#twin(self, #other)
            }
        }
        impl<T: #mirror, #(#rhs)*> #local<#(#rhs)*> for T
        where
            T: #private::When<{ #private::is_in_scope(|__ka_probe| __ka_probe.#method(#unit)) }>,
        {}
    })
}
