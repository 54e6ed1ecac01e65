//! The items inside a marked body or module.

use super::note_marked;
use crate::names::{Private, conditions, last};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Item;

/// For an item of a marked module or body, which those above it may call before it is marked itself.
pub fn note_function(item: &Item) {
    if let Item::Fn(function) = item {
        note_marked(&function.sig.ident);
    }
}

/// An item of a marked module or body, which is marked too unless it says otherwise.
pub fn expand_nested(item: Item) -> syn::Result<TokenStream> {
    let attrs = match &item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, ident: Some(_), .. })
        | Item::Mod(syn::ItemMod { attrs, content: Some(_), .. }) => attrs,
        _ => return Ok(item.into_token_stream()),
    };
    let decides_for_itself = |attr: &syn::Attribute| {
        const OWN: [&str; 5] = ["device", "kernel", "device_function", "device_override", "test"];
        let is_for_tests = attr.path().is_ident("cfg") && attr.parse_args::<Ident>().is_ok_and(|name| name == "test");
        is_for_tests || OWN.iter().any(|name| last(attr.path()).ident == name)
    };
    if attrs.iter().any(decides_for_itself) {
        return Ok(item.into_token_stream());
    }
    // Going through the attribute lets rustc apply the item's `#[cfg]`s first.
    let private = Private::find();
    let conditions = conditions(attrs);
    Ok(quote!(#conditions #[#private::device] #item))
}
