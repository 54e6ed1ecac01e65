//! `Adt` and `Value` for a user's struct or enum.

mod printable;

use crate::names::{Private, hidden, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Data, DeriveInput, Error, Member, parse_quote};

/// What is asked of the fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Fields {
    MustBeValues,
    /// The type is a `Value` if they are. If not, it can still be made and used inside kernels.
    Any,
}

/// A variant, or the whole of a struct.
pub struct Variant<'a> {
    pub name: &'a Ident,
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub fields: &'a syn::Fields,
    pub attrs: &'a [syn::Attribute],
}

impl Variant<'_> {
    /// A pattern that binds each field, and the names that it gives them.
    pub fn pattern(&self, prefix: &str) -> (TokenStream, Vec<Ident>) {
        let names: Vec<_> = self.fields.iter().enumerate().map(|(n, field)| hidden(prefix, n, field.span())).collect();
        let (path, members) = (&self.path, self.fields.members());
        (quote!(#path { #(#members: #names),* }), names)
    }
}

pub fn variants(input: &DeriveInput) -> syn::Result<Vec<Variant<'_>>> {
    match &input.data {
        Data::Struct(data) => {
            Ok(vec![Variant { name: &input.ident, path: quote!(Self), fields: &data.fields, attrs: &[] }])
        }
        Data::Enum(data) => {
            Ok(Vec::from_iter(data.variants.iter().map(|syn::Variant { ident, fields, attrs, .. }| Variant {
                name: ident,
                path: quote!(Self::#ident),
                fields,
                attrs,
            })))
        }
        Data::Union(data) => Err(Error::new(data.union_token.span, "a kernel can't use a union: use an enum")),
    }
}

/// An `i128` expression for the discriminant of each variant.
pub fn discriminants(input: &DeriveInput) -> Vec<TokenStream> {
    let Data::Enum(data) = &input.data else { return vec![quote!(0)] };
    let is_integer = |name: &Ident| name.to_string().starts_with(['i', 'u']);
    let reprs = input.attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    let repr = reprs
        .filter_map(|attr| attr.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone())
        .find(|token| matches!(token, proc_macro2::TokenTree::Ident(name) if is_integer(name)))
        .map_or(quote!(isize), ToTokens::into_token_stream);
    let (mut base, mut step) = (quote!(0), -1i128);
    let discriminant = |variant: &syn::Variant| {
        step += 1;
        if let Some((_, value)) = &variant.discriminant {
            (base, step) = (quote!(::core::convert::identity::<#repr>(#value) as i128), 0);
        }
        quote!((#base + #step))
    };
    data.variants.iter().map(discriminant).collect()
}

/// The name by which the syntax tree knows a field.
pub fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn expand(input: &DeriveInput, fields: Fields) -> syn::Result<TokenStream> {
    let (private, quiet, ident) = (&Private::find(), quiet(), &input.ident);
    let (variants, is_enum) = (variants(input)?, matches!(input.data, Data::Enum(_)));
    let described = variants.iter().zip(discriminants(input)).map(|(variant, discriminant)| {
        let name = variant.name.unraw().to_string();
        let names = variant.fields.members().map(|member| field_name(&member));
        let types = variant.fields.iter().map(|field| &field.ty);
        let scopes = variant.fields.iter().map(|field| if is_enum { Vec::new() } else { private_to(&field.vis) });
        let scopes = scopes.map(|scope| quote!(&[#(#scope),*]));
        quote!((#name, #discriminant, &[#((#names, #private::Ty::of::<#types>(), #scopes)),*]))
    });
    let (params, arguments, bounds) = input.generics.split_for_impl();
    let value = value_impl(input, &variants, fields, private);
    let copy_instance = copy_instance(input);
    let printable = printable::expand(input, &variants, private);
    let (of_enum, inherent) =
        (is_enum.then(|| enum_items(&variants, private)), crate::inherent::of_type(input, private));
    Ok(quote! {
        #quiet
        impl #params #private::Adt for #ident #arguments #bounds {
            fn definition() -> #private::AdtDef {
                use #private::Fallbacks as _;
                let cloning = #private::Cloning {
                    is_copy: <#private::Slot<#copy_instance>>::KA_IS_COPY,
                    is_derived: Self::KA_DERIVES_CLONE,
                    is_own: <#copy_instance>::KA_HAS_OWN_CLONE,
                    differs: <#private::Slot<#copy_instance>>::KA_CLONE_DIFFERS,
                };
                #private::AdtDef::new::<Self>(&[#(#described),*])
                    .of_user(::core::module_path!(), cloning, Self::ka_deref(), Self::ka_deref_mut())
            }
            #of_enum
            #inherent
        }
        #quiet #value
        #printable
    })
}

/// The segments of the path of the module that a field is private to. There are none if it is `pub`.
fn private_to(visibility: &syn::Visibility) -> Vec<String> {
    match visibility {
        syn::Visibility::Public(_) => Vec::new(),
        syn::Visibility::Inherited => vec!["self".into()],
        syn::Visibility::Restricted(to) => {
            to.path.segments.iter().map(|segment| segment.ident.to_string().replace("$crate", "crate")).collect()
        }
    }
}

/// The items of `Adt` that tell an enum's variants apart.
fn enum_items(variants: &[Variant<'_>], private: &Private) -> TokenStream {
    let (paths, positions) = (variants.iter().map(|variant| &variant.path), 0..variants.len());
    let tuples = variants.iter().enumerate().filter(|(_, variant)| matches!(variant.fields, syn::Fields::Unnamed(_)));
    let tests = tuples.map(|(position, Variant { path, .. })| {
        quote!(if __ka_item == #private::item_type(#path) { return ::core::option::Option::Some(#position); })
    });
    quote! {
        const IS_ENUM: bool = true;
        #[inline]
        fn variant(&self) -> usize {
            match *self { #(#paths { .. } => #positions,)* }
        }
        #[inline]
        fn constructed_by(__ka_item: ::core::any::TypeId) -> ::core::option::Option<usize> {
            #(#tests)*
            ::core::option::Option::None
        }
    }
}

/// The type with `Copy` arguments, if it takes any type for each. Otherwise its own bounds must tell.
fn copy_instance(DeriveInput { ident, generics, .. }: &DeriveInput) -> TokenStream {
    if generics.where_clause.is_some() || generics.type_params().any(|param| !param.bounds.is_empty()) {
        return quote!(Self);
    }
    let arguments = generics.params.iter().map(|param| match param {
        syn::GenericParam::Type(_) => quote!(()),
        syn::GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
        syn::GenericParam::Const(param) => param.ident.to_token_stream(),
    });
    quote!(#ident<#(#arguments),*>)
}

/// That a field is a `Value`, if its type has a type parameter in it. The bound is for any lifetimes, since rustc can't
/// choose between two that differ only in those.
fn generic_bound(ty: &syn::Type, generics: &syn::Generics, private: &Private) -> Option<syn::WherePredicate> {
    struct Finder<'a> {
        generics: &'a syn::Generics,
        is_generic: bool,
        lifetimes: Vec<syn::Lifetime>,
    }
    impl VisitMut for Finder<'_> {
        fn visit_ident_mut(&mut self, name: &mut Ident) {
            self.is_generic |= self.generics.type_params().any(|param| param.ident == *name);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            if self.generics.lifetimes().any(|param| param.lifetime == *lifetime) {
                *lifetime = syn::Lifetime::new(&format!("'ka{}", self.lifetimes.len()), lifetime.span());
                self.lifetimes.push(lifetime.clone());
            }
        }
    }
    let (mut ty, mut finder) = (ty.clone(), Finder { generics, is_generic: false, lifetimes: Vec::new() });
    finder.visit_type_mut(&mut ty);
    let lifetimes = finder.lifetimes;
    finder.is_generic.then(|| parse_quote!(for<#(#lifetimes),*> #ty: #private::Value))
}

fn value_impl(input: &DeriveInput, variants: &[Variant<'_>], fields: Fields, private: &Private) -> TokenStream {
    let is_enum = matches!(input.data, Data::Enum(_));
    let types: Vec<_> = variants.iter().flat_map(|variant| variant.fields).map(|field| &field.ty).collect();
    let mut generics = input.generics.clone();
    let bounds: Vec<syn::WherePredicate> = match fields {
        Fields::MustBeValues => types.iter().filter_map(|ty| generic_bound(ty, &input.generics, private)).collect(),
        // `for` puts off a false bound until something needs it.
        Fields::Any => types.iter().map(|ty| parse_quote!(for<'ka> #ty: #private::Value)).collect(),
    };
    generics.make_where_clause().predicates.extend(bounds);
    let as_value = |ty: &syn::Type| quote_spanned!(ty.span()=> <#ty as #private::Value>);

    let layouts = variants.iter().flat_map(|variant| variant.fields.members().zip(variant.fields));
    let layouts = layouts.map(|(member, field)| {
        // An enum is never in a buffer, where alone offsets matter.
        let offset = if is_enum { quote!(0) } else { quote!(::core::mem::offset_of!(Self, #member)) };
        let ty = as_value(&field.ty);
        quote!((#offset, #ty::layout()))
    });
    let arms = variants.iter().enumerate().map(|(present, variant)| {
        let (pattern, names) = variant.pattern("field");
        let steps = variants.iter().enumerate().flat_map(|(number, variant)| {
            let names = &names;
            variant.fields.iter().enumerate().map(move |(position, field)| {
                let (ty, name) = (as_value(&field.ty), names.get(position));
                if number == present { quote!(#ty::bind(#name, arguments);) } else { quote!(#ty::pad(arguments);) }
            })
        });
        let tag = is_enum.then(|| quote!(#private::bind_tag(#present, arguments);));
        quote!(#pattern => { #tag #(#steps)* })
    });
    let pad_tag = is_enum.then(|| quote!(#private::bind_tag(0, arguments);));
    let padded = types.iter().map(|ty| as_value(ty));
    let bind = if variants.is_empty() { quote!(match *self {}) } else { quote!(match self { #(#arms)* }) };
    let (ident, (params, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote! {
        // The layout and the arguments list the same fields in the same order, as `Value` requires.
        unsafe impl #params #private::Value for #ident #arguments #bounds {
            fn layout() -> #private::Layout {
                #private::Layout::adt::<Self>(#private::vec![#(#layouts),*])
            }
            #[inline]
            fn bind<'ka_bind>(&'ka_bind self, arguments: &mut #private::Arguments<'ka_bind>) {
                #bind
            }
            fn pad(arguments: &mut #private::Arguments<'_>) {
                #pad_tag #(#padded::pad(arguments);)*
            }
        }
    }
}
