//! The names that generated code uses, and what the spelling of a user's name says about it.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;

/// The path of `ka_core::__private`, through whichever of our crates the user depends on.
#[derive(Clone)]
pub struct Private(String);

impl Private {
    pub fn find() -> Self {
        Self(match crate_name("kernel-abstractions") {
            // Unless it is renamed, a dependency goes by the name of its library.
            Ok(FoundCrate::Name(name)) if name != "kernel_abstractions" => name,
            Ok(_) => "ka".into(),
            Err(_) => match crate_name("ka-core") {
                Ok(FoundCrate::Name(name)) => name,
                Ok(FoundCrate::Itself) => "ka_core".into(),
                Err(_) => "ka".into(),
            },
        })
    }

    /// The path, spelled so that errors about it point at `span`.
    pub fn at(&self, span: Span) -> TokenStream {
        let span = Span::call_site().located_at(span);
        let name = Ident::new(&self.0, span);
        quote_spanned!(span=> ::#name::__private)
    }
}

impl quote::ToTokens for Private {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.at(Span::call_site()));
    }
}

/// Whether the crate being compiled is `ka-core` itself.
pub fn is_library() -> bool {
    std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "ka_core")
}

/// The twin of a method. Users see this name only in errors, so it says what is missing.
pub fn twin_of(method: &Ident) -> Ident {
    Ident::new(&format!("{}_marked_ka_device", method.unraw()), method.span())
}

/// The same name, in a form that no edition takes for a keyword.
pub fn raw(name: &Ident) -> Ident {
    Ident::new_raw(&name.unraw().to_string(), Span::call_site())
}

/// The parameter of the closure that describes a function.
pub fn sig() -> Ident {
    hidden("sig", 0, Span::call_site())
}

/// A variable that the user's code can't name.
pub fn hidden(name: &str, number: usize, span: Span) -> Ident {
    Ident::new(&format!("__ka_{name}{number}"), Span::mixed_site().located_at(span))
}

/// What a twin's body calls `ka_core::__private::helpers`.
pub fn helpers(span: Span) -> Ident {
    Ident::new("__ka", Span::call_site().located_at(span))
}

/// One of those helpers, spelled so that errors about it point at `span`.
pub fn helper(name: &str, span: Span) -> TokenStream {
    let (helpers, name) = (helpers(span), Ident::new(name, span));
    quote_spanned!(span=> #helpers::#name)
}

/// What a name is, going by Rust's conventions. rustc or the launch refuses if the guess is wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// `snake_case`: a variable, function or module.
    Lower,
    /// `CamelCase`: a type or variant.
    Camel,
    /// `CAPITALS`: a constant, or a short type or variant.
    Capitals,
}

impl Spelling {
    pub fn of(name: &Ident) -> Self {
        Self::of_text(&name.unraw().to_string())
    }

    pub fn of_text(name: &str) -> Self {
        if !name.trim_start_matches('_').starts_with(char::is_uppercase) {
            Self::Lower
        } else if name.contains(char::is_lowercase) {
            Self::Camel
        } else {
            Self::Capitals
        }
    }
}

/// The last segment of a path.
pub fn last(path: &syn::Path) -> &syn::PathSegment {
    path.segments.last().expect("a path has a segment")
}

/// Attributes for generated items.
pub fn quiet() -> TokenStream {
    let lints = allow_lints();
    quote!(#[doc(hidden)] #lints)
}

/// Whatever a lint has to say, it says of the user's own code.
pub fn allow_lints() -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The `#[cfg]`s among `attrs`, which whatever is generated from their item needs too.
pub fn conditions(attrs: &[syn::Attribute]) -> TokenStream {
    let attrs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#attrs)*)
}

/// Whether an attribute whose path ends with one of these `names` is among `attrs`, even under a `cfg_attr`.
pub fn has_attribute(attrs: &[syn::Attribute], names: &[&str]) -> bool {
    let is_named = |path: &syn::Path| names.iter().any(|name| last(path).ident == name);
    attrs.iter().any(|attr| {
        if !attr.path().is_ident("cfg_attr") {
            return is_named(attr.path());
        }
        let list = attr.parse_args_with(Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated);
        list.is_ok_and(|list| list.iter().skip(1).any(|meta| meta.path().segments.len() > 1 && is_named(meta.path())))
    })
}

/// The type that stands for every function of this name, in `ka_core::twin::unmarked`.
pub fn function_named(name: &Ident, private: &dyn quote::ToTokens) -> TokenStream {
    // FNV-1a, since every rustc must give the same.
    let hash = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = name.unraw().to_string().bytes().fold(0x811c_9dc5, hash);
    quote!(#private::unmarked::Function<#hash>)
}
