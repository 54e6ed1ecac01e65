//! `Printable` for a user's struct or enum, whose fields all are.

use super::Variant;
use crate::names::{Private, quiet};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

pub fn expand(input: &DeriveInput, variants: &[Variant<'_>], private: &Private) -> TokenStream {
    // The host could not make what it borrows.
    if input.generics.lifetimes().next().is_some() {
        return TokenStream::new();
    }
    let (mut generics, field) = (input.generics.clone(), quote!(#private::PrintableField));
    // `for` puts off a false bound until something needs it.
    let bound = |syn::Field { ty, .. }: &syn::Field| -> syn::WherePredicate { parse_quote!(for<'ka> #ty: #field) };
    generics.make_where_clause().predicates.extend(variants.iter().flat_map(|variant| variant.fields).map(bound));

    let shapes = variants.iter().map(|variant| {
        let types = variant.fields.iter().map(|field| &field.ty);
        quote!(#private::vec![#(<#types as #field>::shape()),*])
    });
    let values = variants.iter().map(|Variant { path, fields, .. }| {
        let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
        quote!(#path { #(#members: <#types as #field>::read(__ka_words)?),* })
    });
    let (shape, read) = match input.data {
        Data::Enum(_) => (quote!(Enum(#private::vec![#(#shapes),*])), quote!(__ka_words.tag()?)),
        _ => (quote!(Record(#(#shapes)*)), quote!(0)),
    };
    let (quiet, ident, (params, arguments, bounds)) = (quiet(), &input.ident, generics.split_for_impl());
    quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        impl #params #private::Printable for #ident #arguments #bounds {
            type Printed = Self;
            fn printed_shape() -> #private::Shape {
                #private::Shape::#shape.unless_dropped::<Self>()
            }
            fn read_printed(__ka_words: &mut #private::Words<'_>) -> ::core::option::Option<Self> {
                let __ka_variant = #read;
                ::core::iter::Iterator::nth(&mut ::core::iter::IntoIterator::into_iter([#(#values),*]), __ka_variant)
            }
        }
    }
}
