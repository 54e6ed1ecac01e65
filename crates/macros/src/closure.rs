//! `closure!`.

use crate::body;
use crate::kernel::gate_of;
use crate::names::{Private, allow_lints, hidden, sig};
use crate::signature::list;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Error, ExprClosure, FnArg, Pat, parse_quote, parse_quote_spanned};

/// Its twin is that of a function whose first parameter is a list of the captures.
pub fn expand(closure: &ExprClosure) -> syn::Result<TokenStream> {
    let private = &Private::find();
    if let Some(token) = closure.asyncness {
        return Err(Error::new(token.span, "a kernel can't use `async`"));
    }
    let ExprClosure { inputs, output, body, or1_token, .. } = closure;
    let mut block: syn::Block = parse_quote_spanned!(or1_token.span=> {});
    block.stmts.push(syn::Stmt::Expr((**body).clone(), None));
    let signature = |captures: &TokenStream| {
        let mut signature: syn::Signature = parse_quote_spanned!(or1_token.span=> fn closure(#captures: _));
        signature.inputs.extend(inputs.iter().map(|input| -> FnArg {
            let pattern = if let Pat::Type(typed) = input { &typed.pat } else { input };
            parse_quote!(#pattern: _)
        }));
        signature
    };
    let names = body::free_variables(&signature(&quote!(_)), &block, private)?;
    let pattern = list(names.iter().map(|name| quote!(mut #name)));
    let passed = |name: &Ident| {
        let gate = gate_of("PassedByValue", &quote!(#private::slot_of(&#name)), name.span(), private);
        quote!(#gate.pass(#name))
    };
    let (describe, values) =
        (body::describe(&signature(&pattern), &block, None, private)?, list(names.iter().map(passed)));
    let (lints, arity) = (allow_lints(), list(inputs.iter().map(|_| quote!(_))));
    // Only a kernel writes its captures. This has rustc ask for `mut` on the user's own variables, as it would.
    let as_written = inputs.is_empty().then(|| quote!(#lints if false { let _ = move || #body; loop {} }));
    let (captures, slot) = (hidden("captures", 0, Span::call_site()), hidden("slot", 0, Span::call_site()));
    let (function, sig) = (hidden("function", 0, Span::call_site()), sig());
    let statements = match &**body {
        syn::Expr::Block(syn::ExprBlock { label: None, block: syn::Block { stmts, .. }, .. }) => quote!(#(#stmts)*),
        _ => quote!(#body),
    };
    // The first branch ties a slot to the type that is expected, whose bound then types the parameters.
    // `{ captures }` makes the host's closure hold that one variable, whole, where a launch can find it.
    Ok(quote!({
        #as_written
        let (#captures, #function) = (#values, #private::slot());
        let #slot = #private::slot_of(&#captures);
        if false {
            #private::any_closure(#function)
        } else {
            #private::new_closure(
                #private::helpers::see(#function, move |#inputs| #output {
                    #[allow(unused_mut, clippy::let_unit_value)]
                    let #pattern = { #captures };
                    #statements
                }),
                #slot,
                #private::slot::<#arity>(),
                #lints |#sig| #describe,
            )
        }
    }))
}
