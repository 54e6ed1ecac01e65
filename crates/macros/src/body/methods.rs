//! The traits that a twin declares for the methods that it calls.

use super::paths::PRIMITIVES;
use crate::mirror::OPERATORS;
use crate::names::{Private, raw, twin_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::ext::IdentExt;

const OWN_ADVICE: &str = "if it is yours, add `#[ka::device]` to its `impl` and its trait; for arithmetic in generic code, \
    use the bound `ka::Float`, `ka::Int` or `ka::Number`";
const ADVICE: &str = "std's are listed in `docs/language.md`; those of `glam`, `num-complex`, `num-traits` and `libm` need \
    ka's feature of that name";

pub fn traits(methods: &BTreeSet<Ident>, function: &Ident, private: &Private) -> TokenStream {
    if methods.is_empty() {
        return TokenStream::new();
    }
    let methods = BTreeSet::from_iter(
        methods.iter().map(|name| Ident::new(&name.unraw().to_string(), Span::call_site().located_at(name.span()))),
    );
    // Inside an operator's own `impl`, its twin is in scope already.
    let operators = methods.iter().filter(|name| *name != function).filter_map(|name| operator(name, private));
    let imported = methods.iter().filter_map(|name| imported(name, private));
    let messages = methods.iter().map(|name| format!("a kernel can't call `{name}`"));
    let (names, twins) = (Vec::from_iter(methods.iter().map(raw)), methods.iter().map(twin_of));
    // rustc would advise implementing a trait whose `self` is written in the usual way.
    let receivers = methods.iter().map(|name| quote_spanned!(name.span()=> &mut Self));
    let notes = quote!(note = #OWN_ADVICE, note = #ADVICE);
    // These twins apply to no type. But where there is no other, rustc reports their bound, in our words.
    quote! {
        mod device_method {#(
            #[diagnostic::on_unimplemented(message = #messages, label = "not a device method", #notes)]
            pub trait #names<By = ()> {}
        )*}
        mod kernel_call {#(
            pub trait #names { fn #twins(self: #receivers) {} }
        )*}
        #(impl<T: device_method::#names + ?::core::marker::Sized> kernel_call::#names for T {})*
        use kernel_call::{#(#names as _),*};
        #(#operators)*
        #(#imported)*
    }
}

/// Methods that no iterator has in a kernel. rustc would not use our words for one that has a closure in its type.
pub fn is_host_consumer(name: &Ident) -> bool {
    ["collect", "partition", "size_hint", "unzip"].iter().any(|own| name == own) && !crate::names::is_library()
}

/// Methods of std's that need the heap. No blanket `impl` has their twins, so their receivers can be wrapped.
pub fn is_host_method(name: &Ident) -> bool {
    ["concat", "into_boxed_slice", "to_owned", "to_string", "to_vec"].iter().any(|own| name == own)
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

/// As [`operator`], for the methods of `Deref`, `DerefMut` and `Hasher`.
fn imported(method: &Ident, private: &Private) -> Option<TokenStream> {
    let (name, twin, target) = (method.to_string(), twin_of(method), quote!(<Self as ::core::ops::Deref>::Target));
    let in_scope = |call: TokenStream| quote!(#private::is_in_scope(|__ka_probe| __ka_probe.#call));
    let of_hasher = |receiver, param, result| {
        // Inside an `impl Hasher`, the twins are in scope already.
        let (host, twins) = (in_scope(quote!(write_u8(0))), in_scope(quote!(write_u8_marked_ka_device(0))));
        (quote!(#private::mirror::Hasher), receiver, param, result, quote!(#host && !#twins))
    };
    // Where the trait is in scope, these lead to a `Probe`, and else to a `u8`.
    let of_deref = |bound, receiver, result| {
        let applies = quote!(#private::is_in_scope(|mut __ka_probe| *__ka_probe.#method()));
        (bound, receiver, None, result, applies)
    };
    let (bound, receiver, param, result, applies) = match &*name {
        "deref" => of_deref(quote!(#private::DeviceDeref), quote!(&Self), quote!(&#target)),
        "deref_mut" => of_deref(quote!(#private::DeviceDerefMut), quote!(&mut Self), quote!(&mut #target)),
        "finish" => of_hasher(quote!(&Self), None, quote!(u64)),
        "write" => of_hasher(quote!(&mut Self), Some(quote!(&[u8])), quote!(())),
        _ => {
            let ty = name.strip_prefix("write_").filter(|ty| ty.starts_with(['i', 'u']) && PRIMITIVES.contains(ty))?;
            of_hasher(quote!(&mut Self), Some(format_ident!("{ty}").into_token_stream()), quote!(()))
        }
    };
    let (local, output) = (format_ident!("__ka_has_{name}"), crate::signature::output(&result, &receiver, private));
    let (other, param) = (Vec::from_iter(param.as_ref().map(|_| quote!(__ka_other))), param.iter());
    Some(quote! {
        trait #local: #bound {
            fn #twin(self: #receiver, #(#other: #param)*) -> #output { <Self as #bound>::#twin(self, #(#other)*) }
        }
        impl<T: #bound + #private::When<{ #applies }>> #local for T {}
    })
}
