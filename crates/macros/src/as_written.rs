//! Keeps rustc from reporting a body's own errors again in its twin. `ka_core::twin::gate` says how.

use crate::names::{Private, hidden, quiet, sig};
use crate::signature::{generic_arguments, list};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ReturnType, Signature, parse_quote};

/// A function with the body as it was written, and an expression for the gate that its errors close.
pub struct AsWritten {
    pub function: TokenStream,
    pub gate: TokenStream,
}

impl AsWritten {
    /// For a kernel, whose body rustc checks here alone.
    pub fn of_kernel(signature: &Signature, block: &Block, private: &Private) -> Self {
        let (mut block, name) = (block.clone(), &signature.ident);
        ReturnChecked(private).visit_block_mut(&mut block);
        let signature = Signature { output: parse_quote!(-> impl Sized), ..signature.clone() };
        let function = quote! {
            #[allow(clippy::let_unit_value, clippy::diverging_sub_expression)]
            #signature {
                let () = #block;
                #[allow(unreachable_code)]
                #private::Checked::BODY
            }
        };
        Self { function, gate: gate(&quote!(#name), &signature, private) }
    }

    /// For a function of the twin's own `impl`. Its errors are those of the user's function, which rustc shows once.
    /// The result must have no `impl Trait`, which a closure can't declare.
    pub fn of_function(signature: &Signature, block: &Block, private: &Private) -> Self {
        let name = format_ident!("__ka_{}_as_written", signature.ident.unraw());
        let result = match &signature.output {
            ReturnType::Default => quote!(-> ()),
            written => quote!(#written),
        };
        let output = parse_quote!(-> impl ::core::marker::Sized);
        let signature = Signature { ident: name.clone(), constness: None, abi: None, output, ..signature.clone() };
        let (quiet, statements) = (quiet(), &block.stmts);
        // After `loop {}`, borrows are not checked again.
        let function =
            quote!(#quiet #signature { loop {}; || #result { loop {}; #(#statements)* }; #private::Checked::BODY });
        Self { function, gate: gate(&quote!(Self::#name), &signature, private) }
    }
}

fn gate(path: &TokenStream, signature: &Signature, private: &Private) -> TokenStream {
    let args = Vec::from_iter((0..signature.inputs.len()).map(|number| hidden("argument", number, Span::call_site())));
    let (pattern, generics, sig) = (list(args.iter()), generic_arguments(&signature.generics), sig());
    quote!({
        let #pattern = #sig.arguments();
        #private::gate(unsafe { #path::<#(#generics),*>(#(#args),*) }).open
    })
}

/// Has each `return` of a kernel give a `Checked`.
struct ReturnChecked<'a>(&'a Private);

impl VisitMut for ReturnChecked<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

    fn visit_expr_return_mut(&mut self, jump: &mut syn::ExprReturn) {
        visit_mut::visit_expr_return_mut(self, jump);
        let (private, value) = (self.0, jump.expr.take().into_iter());
        jump.expr = Some(parse_quote!({ #(let () = #value;)* #private::Checked::BODY }));
    }

    // The arguments of std's macros may have a `return` too.
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let parser = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        if call.tokens.to_string().contains("return")
            && let Ok(mut args) = call.parse_body_with(parser)
        {
            args.iter_mut().for_each(|arg| self.visit_expr_mut(arg));
            call.tokens = quote!(#args);
        }
    }
}
