//! What rustc leaves undone in the item that an attribute gets: `#[cfg]`s and macros in its bodies.
//!
//! Only rustc can do either. So each step hands one of them back, in code that applies the attribute
//! again to the result, until a body is plain Rust.

mod cfg;
mod fragments;
pub mod macros;

pub use fragments::{bracket_expressions, unwrap_lifetimes};

use proc_macro2::TokenStream;

/// The next step for `item`, which has `attribute` on it, unless it is ready.
pub fn step(attribute: &TokenStream, item: &syn::Item) -> Option<TokenStream> {
    let has_bodies = matches!(item, syn::Item::Fn(_) | syn::Item::Impl(_) | syn::Item::Trait(_));
    if !has_bodies || crate::names::is_library() {
        return None;
    }
    cfg::step(attribute, item).or_else(|| macros::step(attribute, item))
}
