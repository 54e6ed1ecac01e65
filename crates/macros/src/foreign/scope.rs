//! The twins of these traits' functions, for a type that is no parameter.
//!
//! The host finds those just if the trait is in scope, and so must the twin: a user's trait may have the same names.

use super::table::{FLOAT_EXT, Trait};
use super::{Context, traits};
use crate::names::{Private, is_library, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeSet;

/// For each trait that has some of the functions that a body calls, one with their twins that applies if it is in scope.
pub fn forwarders(called: &BTreeSet<Ident>, context: &Context, private: &Private) -> TokenStream {
    let (called, quiet) = (Vec::from_iter(called.iter().map(Ident::to_string)), quiet());
    let forwarder = |(position, own): (usize, &Trait)| {
        let is_called = |function: &&str| called.iter().any(|name| name == function);
        let functions = Vec::from_iter(own.functions().filter(is_called).map(|name| format_ident!("{name}")));
        if functions.is_empty() || context.implemented == Some(position) {
            return None;
        }
        let [name, local, forward] = ["", "__ka_", "forward_"].map(|prefix| format_ident!("{prefix}{}", own.name));
        let parameters = Vec::from_iter(["A", "B"][..own.parameters].iter().map(|name| format_ident!("{name}")));
        let (parameters, applies) = (quote!(#(#parameters),*), applies(own, context, private));
        let bounds = (own.name == "AsPrimitive").then(|| quote!(A: ::core::marker::Copy + 'static));
        Some(quote! {
            #quiet mod #local {
                use #private::num_traits::*;
                pub trait Twins<#parameters>: #name<#parameters> where #bounds { #(#forward!(#functions);)* }
            }
            use #local::Twins as _;
            impl<T: #private::num_traits::#name<#parameters> + #private::When<{ #applies }>, #parameters>
                #local::Twins<#parameters> for T where #bounds {}
        })
    };
    traits().iter().enumerate().filter_map(forwarder).chain(float_ext(&called, private)).collect()
}

/// The same for glam's `FloatExt`.
fn float_ext(called: &[String], private: &Private) -> Option<TokenStream> {
    let is_called = |function: &&str| called.iter().any(|name| name == function);
    let functions = Vec::from_iter(FLOAT_EXT.split(' ').filter(is_called).map(|name| format_ident!("{name}")));
    let (module, quiet) = (quote!(#private::glam), quiet());
    (cfg!(feature = "glam") && !is_library() && !functions.is_empty()).then(|| {
        quote! {
            #quiet mod __ka_float_ext {
                use #module::float_ext::*;
                pub trait Twins: FloatExt { #(forward_FloatExt!(#functions);)* }
            }
            use __ka_float_ext::Twins as _;
            impl<T: #module::float_ext::FloatExt> __ka_float_ext::Twins for T where T: #private::When<{
                trait StandBy { fn fract_gl(&mut self) {} }
                impl<T> StandBy for T {}
                const fn answer<I: ::core::iter::Iterator<Item: #module::RealFloatExt>>() -> bool {
                    #module::gives_number(|mut __ka_probe: I::Item| __ka_probe.fract_gl())
                }
                answer::<::core::iter::Empty<f32>>()
            }> {}
        }
    })
}

/// A constant that says whether the twins apply.
///
/// Nothing tells whether a trait without methods is in scope. But its functions are called by path, where the launch
/// checks that it has the right one. So it only gives way to the traits that have the same functions.
fn applies(own: &Trait, context: &Context, private: &Private) -> TokenStream {
    let is_rival = |other: &Trait| other.probe.is_some() && own.functions().all(|function| other.has(function));
    is_in_scope(own, private).unwrap_or_else(|| {
        let rivals = traits().iter().enumerate().filter(|(_, other)| is_rival(other));
        let rivals = rivals.map(|(position, other)| {
            if context.implemented == Some(position) { Some(quote!(true)) } else { is_in_scope(other, private) }
        });
        quote!(true #(&& !#rivals)*)
    })
}

/// A type parameter has the methods of its bounds wherever it is, but an associated type has not.
fn is_in_scope(own: &Trait, private: &Private) -> Option<TokenStream> {
    let (arity, method) = (own.probe?, own.functions().next()?);
    // The stand-by takes `self` in a way that method lookup tries later.
    let (receiver, later) = match method {
        "set_one" | "mul_add_assign" => (quote!(&mut I::Item), quote!(&self)),
        _ => (quote!(I::Item), quote!(&mut self)),
    };
    let [name, method, sample] = [own.name, method, own.sample].map(|name| format_ident!("{name}"));
    let (module, samples) = (quote!(#private::num_traits), (0..own.parameters).map(|_| &sample));
    let (params, arguments) = ((0..arity).map(|_| quote!(_: ())), (0..arity).map(|_| quote!(loop {})));
    Some(quote!({
        trait StandBy { fn #method(#later, #(#params),*) -> #module::OutOfScope { loop {} } }
        impl<T> StandBy for T {}
        const fn answer<I: ::core::iter::Iterator<Item: #module::real::#name<#(#samples),*>>>() -> bool {
            #module::is_in_scope(|mut __ka_probe: #receiver| __ka_probe.#method(#(#arguments),*))
        }
        answer::<::core::iter::Empty<#sample>>()
    }))
}
