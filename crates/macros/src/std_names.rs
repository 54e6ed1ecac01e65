//! Has rustc confirm that the traits, macros and derives which go by their names are std's.
//!
//! `ka_core::__private::std_names` says how.

use crate::foreign::Namesake;
use crate::mirror;
use crate::names::{Private, is_library, last, quiet};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::visit::{self, Visit};
use syn::{GenericArgument, PathArguments};

/// The traits whose parameter has no default.
const WITH_PARAMETER: [&str; 11] =
    ["AsMut", "AsRef", "Borrow", "BorrowMut", "From", "Index", "IndexMut", "Into", "RangeBounds", "TryFrom", "TryInto"];

/// Whether the path is std's by its own spelling.
pub fn is_in_std(path: &syn::Path) -> bool {
    path.segments.iter().rev().skip(1).any(|module| ["std", "core", "alloc"].iter().any(|name| module.ident == name))
}

/// A block that compiles only if the macro or derive of this name is std's here.
pub fn confirm_macro(name: &Ident, private: &Private) -> TokenStream {
    let span = Span::call_site().located_at(name.span());
    let private = private.at(span);
    quote_spanned!(span=> #private::std_names::a_kernel_takes_this_name_for_the_macro_of_std_so_rename_yours!(#name))
}

/// An item that compiles only if the trait at `path` implies `taken_for`.
pub fn confirm_trait(path: &syn::Path, taken_for: &Ident, private: &Private) -> TokenStream {
    if is_library() || is_in_std(path) {
        return TokenStream::new();
    }
    let (mut path, span) = (path.clone(), Span::call_site().located_at(last(path).ident.span()));
    let written = &mut path.segments.last_mut().expect("a path has a segment").arguments;
    let has_argument = matches!(std::mem::take(written), PathArguments::AngleBracketed(list)
        if list.args.iter().any(|arg| matches!(arg, GenericArgument::Type(_))));
    let argument = (has_argument || WITH_PARAMETER.iter().any(|name| taken_for == name)).then(|| quote!(<KaArgument>));
    let (private, quiet, taken_for) = (private.at(span), quiet(), Ident::new(&taken_for.to_string(), span));
    quote_spanned! {span=>
        #quiet const _: () = {
            fn confirm<KaType: #path #argument, KaArgument>() {
                <KaType as #private::std_names::traits::#taken_for #argument>::IS_STDS
            }
        };
    }
}

/// Confirms each trait of an item's bounds, and the one that it implements, that is taken for std's or another crate's.
pub fn confirm_traits(item: &syn::Item, private: &Private) -> TokenStream {
    struct Finder<'a>(&'a Private, BTreeMap<String, TokenStream>);
    impl Finder<'_> {
        fn add(&mut self, path: &syn::Path, taken_for: &Ident) {
            let check = confirm_trait(path, taken_for, self.0);
            self.1.insert(check.to_string(), check);
        }
    }
    impl Visit<'_> for Finder<'_> {
        fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
            if let Some(mirror) = mirror::of_bound(&bound.path, self.0) {
                self.add(&bound.path, &last(&mirror).ident);
            }
            let check = Namesake::at(&bound.path).and_then(|namesake| namesake.confirm(self.0));
            self.1.extend(check.map(|check| (check.to_string(), check)));
            visit::visit_trait_bound(self, bound);
        }

        fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
            if let Some((_, path, _)) = &block.trait_
                && let name = &last(path).ident
                && (mirror::of(path, self.0).is_some() || ["Clone", "Deref", "DerefMut"].iter().any(|own| name == own))
            {
                self.add(path, name);
            }
            visit::visit_item_impl(self, block);
        }

        // What is in these is marked by itself.
        fn visit_block(&mut self, _: &syn::Block) {}
        fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
    }
    let mut finder = Finder(private, BTreeMap::new());
    finder.visit_item(item);
    finder.1.into_values().map(ToTokens::into_token_stream).collect()
}
