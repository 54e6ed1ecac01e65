//! The twins of these traits' functions, for a type that is no parameter.
//!
//! The host finds those just if the trait is in scope, and so must the twin: a user's trait may have the same names.

use super::table::{FLOAT_EXT, Trait};
use super::{Context, traits};
use crate::names::{Private, is_library, quiet, twin_of};
use crate::signature::output;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeSet;

/// For each trait that has some of the functions that a body calls, their twins, which apply if it is in scope.
pub fn forwarders(called: &BTreeSet<Ident>, context: &Context, private: &Private) -> TokenStream {
    let called = Vec::from_iter(called.iter().map(Ident::to_string));
    let forwarder = |(position, own): (usize, &Trait)| {
        let twins = forwarded(own.name, own.functions(), &called);
        if twins.is_empty() || context.implemented == Some(position) {
            return None;
        }
        let (name, module) = (format_ident!("{}", own.name), quote!(#private::num_traits));
        let parameters = Vec::from_iter(["A", "B"][..own.parameters].iter().map(|name| format_ident!("{name}")));
        let applies = applies(own, context, private);
        let condition = quote!(#module::#name<#(#parameters),*> + #private::When<{ #applies }>);
        let bounds = (own.name == "AsPrimitive").then(|| quote!(A: ::core::marker::Copy + 'static));
        Some(Forwarder { name: own.name, module, parameters, bounds, condition, twins }.items())
    };
    let of_glam = (cfg!(feature = "glam") && !is_library())
        .then(|| [float_ext(&called, private), Some(swizzles(&called, private))]);
    traits().iter().enumerate().filter_map(forwarder).chain(of_glam.into_iter().flatten().flatten()).collect()
}

/// The twins of some of a trait's functions, for the types that meet a condition.
struct Forwarder {
    name: &'static str,
    /// The module whose names the twins use.
    module: TokenStream,
    parameters: Vec<Ident>,
    /// Those of the parameters.
    bounds: Option<TokenStream>,
    /// The bounds of the type.
    condition: TokenStream,
    /// Each after its function's name.
    twins: Vec<(Ident, TokenStream)>,
}

impl Forwarder {
    /// rustc reports a missing method in our words only if every candidate lacks the same trait. So each twin asks for the
    /// body's `device_method` of its name, which the condition gives.
    fn items(&self) -> TokenStream {
        let Self { name, module, parameters, bounds, condition, twins } = self;
        let (local, parameters, quiet) = (format_ident!("device_{name}"), quote!(#(#parameters,)*), quiet());
        let (names, twins): (Vec<_>, Vec<_>) = twins.iter().cloned().unzip();
        let by = quote!(#local::InScope<(#parameters)>);
        quote! {
            #quiet mod #local {
                use #module::*;
                pub struct InScope<T>(T);
                pub trait Applies<#parameters> {}
                #(pub trait #names<#parameters>: ::core::marker::Sized where #bounds { #twins })*
            }
            impl<T: #condition, #parameters> #local::Applies<#parameters> for T where #bounds {}
            #(
                use #local::#names as _;
                impl<T: #local::Applies<#parameters>, #parameters> device_method::#names<#by> for T {}
                impl<T: device_method::#names<#by>, #parameters> #local::#names<#parameters> for T where #bounds {}
            )*
        }
    }
}

/// The twins of those of a trait's `functions` that are called, which its mirror's macro writes.
fn forwarded<'a>(name: &str, functions: impl Iterator<Item = &'a str>, called: &[String]) -> Vec<(Ident, TokenStream)> {
    let forward = format_ident!("forward_{name}");
    let functions = functions.filter(|function| called.iter().any(|name| name == function));
    functions.map(|name| format_ident!("{name}")).map(|name| (name.clone(), quote!(#forward!(#name);))).collect()
}

/// The same for glam's `FloatExt`.
fn float_ext(called: &[String], private: &Private) -> Option<TokenStream> {
    let (twins, module) = (forwarded("FloatExt", FLOAT_EXT.split(' '), called), quote!(#private::glam::float_ext));
    let is_in_scope = glam_is_in_scope("RealFloatExt", "fract_gl", &quote!(f32), private);
    let condition = quote!(#module::FloatExt + #private::When<#is_in_scope>);
    let forwarder = Forwarder { name: "FloatExt", module, parameters: Vec::new(), bounds: None, condition, twins };
    (!forwarder.twins.is_empty()).then(|| forwarder.items())
}

/// The same for its swizzles, which are in a trait for each size of vector. Ours go by the last lane that they need.
fn swizzles(called: &[String], private: &Private) -> TokenStream {
    let module = quote!(#private::glam::swizzles);
    let of_lane = |(name, last): (&'static str, char)| {
        let twins = Vec::from_iter(called.iter().filter_map(|function| swizzle(function, name, last, private)));
        let flags = (2..=4).map(|size| {
            let sample = format_ident!("Vec{size}");
            glam_is_in_scope(&format!("{sample}Swizzles"), "yxxy", &quote!(#private::glam::#sample), private)
        });
        let mirror = format_ident!("{name}");
        (!twins.is_empty()).then(|| {
            let condition = quote!(#module::#mirror + #module::Swizzled<#(#flags),*>);
            Forwarder { name, module: module.clone(), parameters: Vec::new(), bounds: None, condition, twins }.items()
        })
    };
    [("SwizzlesOfXy", 'y'), ("SwizzlesOfZ", 'z'), ("SwizzlesOfW", 'w')].into_iter().filter_map(of_lane).collect()
}

/// The twin of `function`, if it is in the `mirror` for vectors with the lane `last`.
fn swizzle(function: &str, mirror: &str, last: char, private: &Private) -> Option<(Ident, TokenStream)> {
    const LANES: &str = "xyzw";
    let (letters, replaces) = function.strip_prefix("with_").map_or((function, false), |letters| (letters, true));
    let lanes = letters.chars().map(|letter| LANES.find(letter)).collect::<Option<BTreeSet<_>>>()?;
    let size = format_ident!("{}", ["Two", "Three", "Four"].get(letters.len().checked_sub(2)?)?);
    // `with_` takes some of the lanes, each once.
    let least = if replaces { letters.len() } else { 1 };
    if LANES.find(last) != Some(least.max(*lanes.last()?)) || (replaces && lanes.len() < letters.len()) {
        return None;
    }
    let (name, mirror) = (format_ident!("{function}"), format_ident!("{mirror}"));
    let (twin, other) = (twin_of(&name), Vec::from_iter(replaces.then(|| quote!(lanes))));
    let output = output(&if replaces { quote!(Self) } else { quote!(Self::#size) }, &quote!(Self), private);
    let twin = quote! {
        fn #twin(self, #(#other: Self::#size)*) -> #output where Self: #mirror { #mirror::#twin(self, #(#other)*) }
    };
    Some((name, twin))
}

/// A constant that says whether glam's trait is in scope. `sample` implements it, and `method` takes only `self`.
fn glam_is_in_scope(name: &str, method: &str, sample: &TokenStream, private: &Private) -> TokenStream {
    let (name, method) = (format_ident!("{name}"), format_ident!("{method}"));
    quote!({
        trait StandBy { fn #method(&mut self) {} }
        impl<T> StandBy for T {}
        const fn answer<I: ::core::iter::Iterator<Item: #private::glam::#name>>() -> bool {
            #private::glam::gives_number(|mut __ka_probe: I::Item| __ka_probe.#method())
        }
        answer::<::core::iter::Empty<#sample>>()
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
