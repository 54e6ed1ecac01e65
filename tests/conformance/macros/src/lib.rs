//! The `#[test]` attribute of `ka-conformance`. std's own would leave the tests out of a library.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Hands the function to the suite's `register_test!`.
#[proc_macro_attribute]
pub fn test(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut call: TokenStream = "register_test!".parse().expect("it is a name and a mark");
    call.extend([TokenTree::from(Group::new(Delimiter::Brace, function))]);
    call
}
