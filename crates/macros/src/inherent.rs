//! Finds the inherent methods that have no twins, and so hide a trait's from the host alone.
//!
//! That takes a type and the names of a trait's methods. An `impl` lacks the names of those with defaults, so each
//! marked trait has a macro of its own name that supplies them. `ka_core::twin::inherent` has the rest.

use crate::mirror;
use crate::names::{Private, is_library, last, quiet, raw};
use crate::unsized_bounds::without_arguments;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::sync::atomic::{AtomicU32, Ordering};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Generics, ItemImpl, ItemTrait, Lifetime, TraitItem, Type, parse_quote};

/// The methods that a type has through a blanket `impl`, or whose twins are inherent although they are not.
const OF_ANY_TYPE: [&str; 7] = ["clone", "clone_from", "deref", "deref_mut", "into", "into_iter", "try_into"];
/// These have generic methods, which rustc would refuse to name with no arguments.
const STD_TYPES: &str = "bool str ControlFlow Option Ordering Range RangeFrom RangeInclusive RangeTo Result";

/// The inherent constant that says that a method has a twin. Naming the twin itself would fail if it is generic.
pub fn marker(method: &Ident) -> Ident {
    format_ident!("{}_is_marked_ka_device", method.unraw())
}

/// Whether a user's trait of this name can have a macro. Those that can't are named like derives.
pub fn has_macro(path: &syn::Path, private: &Private) -> bool {
    let name = syn::Path::from(last(path).ident.clone());
    !(name.is_ident("Value") || mirror::is_host_trait(&name) || mirror::of(&name, private).is_some())
}

/// Gives a trait the function that an `impl` replaces, and returns its macro.
pub fn equip_trait(definition: &mut ItemTrait, bound: Option<&syn::WherePredicate>, private: &Private) -> TokenStream {
    /// Exported macros share one namespace.
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let method = |item: &TraitItem| if let TraitItem::Fn(method) = item { Some(raw(&method.sig.ident)) } else { None };
    let names = Vec::from_iter(definition.items.iter().filter_map(method));
    let (ItemTrait { vis, ident, items, .. }, quiet) = (definition, quiet());
    items.push(TraitItem::Verbatim(quote! {
        #quiet fn ka_inherent_method(_: &str) -> ::core::option::Option<#private::inherent::Takes> where #bound {
            ::core::option::Option::None
        }
    }));
    if !is_library() && !has_macro(&ident.clone().into(), private) {
        return TokenStream::new();
    }
    let unique = format_ident!("__ka_methods_of_{}_{}", ident.unraw(), COUNT.fetch_add(1, Ordering::Relaxed));
    let chosen = if bound.is_some() { quote!(for_sized) } else { quote!(for_slices) };
    let export = matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #quiet #export macro_rules! #unique {
            ([$($then:tt)*] $($rest:tt)*) => { $($then)*! { [#(#names)*] $($rest)* } };
            (for_sized { $($for_sized:tt)* } for_slices { $($for_slices:tt)* }) => { $($#chosen)* };
        }
        #quiet #vis use #unique as #ident;
    }
}

/// What an `impl` of the trait or mirror at `path` has in place of that trait's `ka_inherent_method`.
pub fn of_impl(block: &ItemImpl, path: &syn::Path, is_mirror: bool, private: &Private) -> TokenStream {
    let (ty, generics) = (&block.self_ty, &block.generics);
    if !can_probe(ty, generics) {
        return TokenStream::new();
    }
    let (bounds, path) = (&generics.where_clause, without_arguments(path));
    let subject = quote!(impl #generics #ty #bounds {});
    if !is_mirror && !has_macro(&path, private) {
        let name = |item: &_| if let syn::ImplItem::Fn(method) = item { Some(raw(&method.sig.ident)) } else { None };
        let names = block.items.iter().filter_map(name);
        return finder("ka_inherent_method", &quote!(#private::inherent_methods!([#(#names)*] #subject)), private);
    }
    finder("ka_inherent_method", &quote!(#path!([#private::inherent_methods] #subject)), private)
}

/// `Adt::inherent_method`.
pub fn of_type(syn::DeriveInput { ident, generics, .. }: &syn::DeriveInput, private: &Private) -> TokenStream {
    let arguments = generics.split_for_impl().1;
    let (ty, names) = (parse_quote!(#ident #arguments), OF_ANY_TYPE.map(|name| format_ident!("{name}")));
    if !can_probe(&ty, generics) {
        return TokenStream::new();
    }
    finder("inherent_method", &Probe { names: names.into(), ty, generics: generics.clone() }.expand(), private)
}

fn finder(name: &str, probe: &TokenStream, private: &Private) -> TokenStream {
    let (name, quiet) = (format_ident!("{name}"), quiet());
    quote!(#quiet #[inline] fn #name(__ka_name: &str) -> ::core::option::Option<#private::inherent::Takes> {
        (#probe)(__ka_name)
    })
}

fn can_probe(ty: &Type, generics: &Generics) -> bool {
    let path = match ty {
        Type::Group(group) => return can_probe(&group.elem, generics),
        Type::Path(syn::TypePath { path, .. }) => path,
        _ => return false,
    };
    let (is_std, bounds) = (STD_TYPES.split(' ').any(|name| last(path).ident == name), &generics.where_clause);
    let is_parameter = generics.type_params().any(|param| path.segments[0].ident == param.ident);
    !(is_library() || is_std || is_parameter || mentions(quote!(#generics #bounds), &|name| name == "Self"))
}

fn mentions(tokens: TokenStream, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => test(&name),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

/// `[names] impl<..> Type where .. {}`
pub struct Probe {
    names: Vec<Ident>,
    ty: Type,
    generics: Generics,
}

impl Parse for Probe {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let list;
        syn::bracketed!(list in input);
        let (names, block) = (Vec::from_iter(std::iter::from_fn(|| list.parse().ok())), input.parse::<ItemImpl>()?);
        Ok(Self { names, ty: *block.self_ty, generics: block.generics })
    }
}

impl Probe {
    /// An expression of the type `InherentMethods`. A generic type is tried with `f32` and then `u32` for each parameter.
    pub fn expand(self) -> TokenStream {
        let (Self { mut names, mut ty, mut generics }, private) = (self, Private::find());
        names.retain(|name| !name.unraw().to_string().starts_with("ka_"));
        let mut lifetimes = Static(Vec::from_iter(generics.lifetimes().map(|param| param.lifetime.clone())));
        let is_typed = |param: &syn::GenericParam| !matches!(param, syn::GenericParam::Lifetime(_));
        generics.params = generics.params.into_iter().filter(is_typed).collect();
        lifetimes.visit_type_mut(&mut ty);
        Unelided.visit_type_mut(&mut ty);
        lifetimes.visit_generics_mut(&mut generics);
        let types = Vec::from_iter(generics.type_params().map(|param| param.ident.clone()));
        let (constants, kinds): (Vec<_>, Vec<_>) =
            generics.const_params().map(|param| (param.ident.clone(), param.ty.clone())).unzip();
        let is_generic = mentions(ty.to_token_stream(), &|name| types.contains(name) || constants.contains(name));

        let (subject, instance) = if is_generic {
            generics
                .make_where_clause()
                .predicates
                .extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: 'static) }));
            let values = Vec::from_iter(kinds.iter().map(|kind| match &*kind.to_token_stream().to_string() {
                "bool" => quote!(true),
                "char" => quote!('a'),
                _ => quote!(1),
            }));
            let [floats, integers] = [quote!(f32), quote!(u32)].map(|number| {
                let numbers = types.iter().map(|_| &number);
                quote!(Subject<(#(#private::Slot<#numbers>,)*), #(#values),*>)
            });
            let (params, _, bounds) = generics.split_for_impl();
            let subject = quote! {
                pub(super) struct Subject<KaTypes, #(const #constants: #kinds),*>(KaTypes);
                type Integers = Either<{ Meets::<#integers>::KA_BOUNDS }, #integers, Nothing>;
                type Own = Either<{ Meets::<#floats>::KA_BOUNDS }, #floats, Integers>;
            };
            let arguments = quote!(<(#(#private::Slot<#types>,)*), #(#constants),*>);
            (subject, quote!(impl #params #private::inherent::Instance for __ka_probe::Subject #arguments #bounds))
        } else {
            let instance = quote!(impl #private::inherent::Instance for __ka_probe::Subject);
            (
                quote!(
                    pub(super) struct Subject;
                    type Own = Subject;
                ),
                instance,
            )
        };

        let markers = Vec::from_iter(names.iter().map(marker));
        let arms = names.iter().zip(&markers).map(|(name, marker)| {
            let (text, span) = (name.unraw().to_string(), proc_macro2::Span::call_site().located_at(ty.span()));
            let name = Ident::new_raw(&text, span);
            quote_spanned! {span=> #text => {
                type Unmarked = Either<{ <TypeOf<Own>>::#marker }, Nothing, Own>;
                (&&&found::<Unmarked, _>(if_rustc_cant_infer_this_then_mark_or_rename_the_method!(Unmarked, #name))).ka_takes()
            }}
        });
        let names = names.iter().map(raw);
        quote!({
            #[no_implicit_prelude]
            mod __ka_probe {
                use #private::inherent::*;
                #subject
                trait StandBys { #(const #names: Absent = Absent; const #markers: bool = false;)* }
                impl<T: ?::core::marker::Sized> StandBys for T {}
                pub(super) struct Finder;
                // Only an `impl` of its own takes the trait of the one round it out of scope.
                impl Finder {
                    #[inline]
                    pub(super) fn find(name: &str) -> ::core::option::Option<Takes> {
                        match name { #(#arms)* _ => ::core::option::Option::None }
                    }
                }
            }
            #instance { type Type = #ty; }
            __ka_probe::Finder::find
        })
    }
}

/// Makes these lifetimes `'static`.
struct Static(Vec<Lifetime>);

impl VisitMut for Static {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(lifetime) {
            *lifetime = parse_quote!('static);
        }
    }
}

/// Gives a name to each lifetime that the type of an `impl` leaves out.
struct Unelided;

impl VisitMut for Unelided {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = parse_quote!('static);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('static));
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }
}
