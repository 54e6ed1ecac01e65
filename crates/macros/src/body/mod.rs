//! Walks a body once, to make its syntax tree and to turn it into the twin's body.
//!
//! Each method changes a `syn` node in place, by putting slots round what lowering needs the type
//! of, and returns the node of our own tree. Syntax that has no node is an error at its span.

mod call;
mod control;
mod desugar;
mod expr;
mod format;
mod hiding;
mod items;
mod methods;
mod paths;
mod pattern;
mod scopes;
mod slots;
mod std_macros;
mod variants;

pub use expr::attributes;
pub use hiding::Methods;
pub use items::{expand_nested, note_function};
pub use paths::{is_associated, note_marked, spell_out_number, twin_path};
pub use std_macros::is_std_macro;

use crate::foreign;
use crate::names::{Private, helper, helpers, hidden, is_library, sig};
use crate::signature::{has_opaque_result, list, patterns};
use crate::unsized_bounds::own_bounds;
use ka_syntax::{Expr, ExprKind, Line, Pattern};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use scopes::Scopes;
use slots::{Frame, Slots};
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;

struct Body<'a> {
    private: &'a Private,
    slots: Slots,
    scopes: Scopes,
    files: Vec<String>,
    temporaries: usize,
    literal_shifts: usize,
    /// Whether a cast is round this expression, and so may decide the type of a literal in it.
    in_cast: bool,
    free_variables: Vec<Ident>,
    /// The methods and associated functions that are used.
    methods: BTreeSet<Ident>,
    checked_methods: hiding::Methods,
    foreign: foreign::Context,
    /// The macros that are confirmed to be std's, here.
    confirmed_macros: BTreeSet<String>,
    /// The parameters whose types are type parameters, with the bounds of those that are not std's or ours.
    generic_params: BTreeMap<Ident, Vec<syn::Path>>,
    has_gate: bool,
    /// Whether the result has an `impl Trait`.
    may_return_closure: bool,
}

/// The lower-case names that a body uses as values and does not declare.
pub fn free_variables(signature: &syn::Signature, block: &syn::Block, private: &Private) -> syn::Result<Vec<Ident>> {
    let mut body = Body::new(private);
    body.function(&mut patterns(signature), &mut block.clone())?;
    Ok(body.free_variables)
}

/// An expression for the function's description, which is made from its `Sig`. See [`crate::as_written`] for the `gate`.
pub fn describe(
    signature: &syn::Signature,
    block: &syn::Block,
    gate: Option<&TokenStream>,
    private: &Private,
) -> syn::Result<TokenStream> {
    describe_in(foreign::Context::of(signature), signature, block, gate, private)
}

/// As [`describe`], for a function that may be in an `impl` or a trait.
pub fn describe_in(
    foreign: foreign::Context,
    signature: &syn::Signature,
    block: &syn::Block,
    gate: Option<&TokenStream>,
    private: &Private,
) -> syn::Result<TokenStream> {
    let (mut body, mut patterns, mut block) = (Body::new(private), patterns(signature), block.clone());
    (body.generic_params, body.has_gate) = (generic_params(signature, private), gate.is_some());
    (body.foreign, body.may_return_closure) = (foreign, has_opaque_result(signature));
    let ((params, tree), at) = (body.function(&mut patterns, &mut block)?, body.line(signature.ident.span()));
    // They go inside the block, which may import a trait itself.
    let forwarders = foreign::forwarders(&body.methods, &body.foreign, private);
    block.stmts.insert(0, syn::Stmt::Item(syn::Item::Verbatim(forwarders)));
    let (any, sig) = (helper("any", Span::call_site()), sig());
    let (slots, passed_sig) = (body.passed(quote!(#any())), body.passed(quote!(#sig)));
    let assigned = std::mem::take(&mut body.scopes.assigned);
    let (locals, hygiene) = body.scopes.finish();
    let name = signature.ident.unraw().to_string();
    let Frame { declarations, facts, order: fact_order } = body.slots.finish(&slots);
    let (is_library, files) = (is_library(), body.files);
    let function =
        ka_syntax::Function { name, is_library, files, locals, assigned, fact_order, at, params, body: tree };
    let (syntax, patterns) = (Literal::byte_string(&function.encode()), list(patterns.iter()));
    let helpers = helpers(Span::call_site());
    let traits = (!is_library).then(|| methods::traits(&body.methods, &signature.ident, private));
    let (open, gate) = (open_gate(), gate.iter());
    // After `loop {}` rustc still infers types, but it neither checks borrows nor generates code.
    // A `static mut` would be taken for a constant, and older editions only warn of the reference to it.
    let modules = body.checked_methods.modules(private);
    Ok(quote!({
        use #private::{helpers as #helpers, std_twins::*};
        #traits
        #modules
        #sig.source(#syntax, #hygiene, ::core::module_path!(), || {
            loop {};
            #(let #open = #gate;)*
            #declarations
            #[deny(static_mut_refs)]
            #passed_sig.body(|#patterns| { loop {}; #block });
            #facts
        })
    }))
}

fn open_gate() -> Ident {
    hidden("gate", 0, Span::call_site())
}

fn generic_params(signature: &syn::Signature, private: &Private) -> BTreeMap<Ident, Vec<syn::Path>> {
    let param = |input: &syn::FnArg| {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
        let syn::Pat::Ident(name) = &**pat else { return None };
        let bounds = own_bounds(ty, &signature.generics, private);
        (matches!(**ty, syn::Type::Path(_) | syn::Type::ImplTrait(_)) && !bounds.is_empty())
            .then(|| (name.ident.clone(), bounds))
    };
    signature.inputs.iter().filter(|_| !is_library()).filter_map(param).collect()
}

impl<'a> Body<'a> {
    fn new(private: &'a Private) -> Self {
        let (slots, scopes) = (Slots::new(), Scopes::default());
        let (files, free_variables, methods) = Default::default();
        Self {
            private,
            slots,
            scopes,
            files,
            temporaries: 0,
            literal_shifts: 0,
            in_cast: false,
            free_variables,
            methods,
            checked_methods: Default::default(),
            foreign: Default::default(),
            confirmed_macros: BTreeSet::new(),
            generic_params: BTreeMap::new(),
            has_gate: false,
            may_return_closure: false,
        }
    }

    fn function(&mut self, params: &mut [syn::Pat], block: &mut syn::Block) -> syn::Result<(Vec<Pattern>, Expr)> {
        let mut first = TokenStream::new();
        let params =
            params.iter_mut().map(|pattern| self.irrefutable(pattern, &mut first)).collect::<syn::Result<_>>()?;
        Ok((params, self.block_after(first, block)?))
    }

    /// The same value, of which rustc says nothing more if the body as written has an error.
    fn passed(&self, value: TokenStream) -> TokenStream {
        let open = open_gate();
        if self.has_gate { quote!(#open.pass(#value)) } else { value }
    }

    fn line(&mut self, span: Span) -> Line {
        let span = span.unwrap();
        let name = span.file();
        let file = self.files.iter().position(|file| *file == name).unwrap_or_else(|| {
            self.files.push(name);
            self.files.len() - 1
        });
        Line { file: file as u32, line: span.line() as u32 }
    }

    fn node(&mut self, span: Span, kind: ExprKind) -> Expr {
        Expr { kind, at: self.line(span) }
    }

    /// A new variable for desugared code.
    fn temporary(&mut self, span: Span) -> Ident {
        self.temporaries += 1;
        hidden("value", self.temporaries, span)
    }

    /// Runs `walk` in a scope of its own.
    fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> syn::Result<T>) -> syn::Result<T> {
        let outer = self.scopes.enter();
        let result = walk(self);
        self.scopes.leave(outer);
        result
    }
}

/// `prepare` has applied those on statements, arms and fields. No other can be.
fn refuse_cfg(attrs: &[syn::Attribute]) -> syn::Result<()> {
    match attrs.iter().find(|attr| attr.path().is_ident("cfg")) {
        Some(attr) => Err(syn::Error::new_spanned(
            attr,
            "a kernel can't have `#[cfg]` here: put it on a statement, or use `if cfg!(..)`",
        )),
        None => Ok(()),
    }
}

/// Replaces an expression with tokens that bind as tightly as a method call.
fn replace(expr: &mut syn::Expr, tokens: TokenStream) {
    *expr = syn::Expr::Verbatim(tokens);
}
