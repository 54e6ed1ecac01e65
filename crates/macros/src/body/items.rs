//! The items inside a marked body or module.

use super::note_marked;
use crate::names::{Private, conditions, has_attribute, last};
use crate::signature::is_host_only;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Item;

/// For an item of a marked module or body, which those above it may call before it is marked itself.
pub fn note_function(item: &Item) {
    match item {
        Item::Fn(function) if !is_host_only(&function.attrs, &function.sig) => _ = note_marked(function),
        Item::Trait(definition) => crate::mirror::note_own_trait(&definition.ident),
        _ => {}
    }
}

/// An item of a marked module or body, which is marked too unless it says otherwise.
pub fn expand_nested(item: Item) -> syn::Result<TokenStream> {
    let attrs = match &item {
        // The launch refuses a kernel that makes such a type.
        Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), .. }) if last(path).ident == "Drop" => {
            return Ok(item.into_token_stream());
        }
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, ident: Some(_), .. })
        | Item::Mod(syn::ItemMod { attrs, content: Some(_), .. }) => attrs,
        _ => return Ok(item.into_token_stream()),
    };
    const OWN: [&str; 6] = ["device", "host", "kernel", "device_function", "device_override", "test"];
    let is_for_tests = |attr: &syn::Attribute| {
        attr.path().is_ident("cfg") && attr.parse_args::<Ident>().is_ok_and(|name| name == "test")
    };
    if attrs.iter().any(is_for_tests) || has_attribute(attrs, &OWN) {
        return Ok(item.into_token_stream());
    }
    // Going through the attribute lets rustc apply the item's `#[cfg]`s first.
    let private = Private::find();
    let conditions = conditions(attrs);
    Ok(quote!(#conditions #[#private::device] #item))
}
