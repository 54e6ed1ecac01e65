//! The twin of a function, and those of the methods of an `impl`.

use crate::as_written::AsWritten;
use crate::body::note_marked;
use crate::mirror::AddMirrors;
use crate::names::{Private, conditions, function_named, hidden, is_library, last, quiet, sig, twin_of};
use crate::signature::{check_signature, generic_arguments, has_opaque_param, is_host_only, list, output, patterns};
use crate::{body, foreign, inherent, unsized_bounds};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, ImplItem, ItemFn, ItemImpl, ReturnType, Signature, Type, parse_quote};

/// A twin, before it has a body.
pub struct Twin<'a> {
    /// The twin's own signature.
    pub signature: Signature,
    /// An expression of type `Sig`, which has the types of the parameters and the result.
    types: TokenStream,
    /// Whether the result has an `impl Trait`, whose type only a body can settle.
    pub has_opaque_result: bool,
    pub foreign: foreign::Context,
    /// Calls on its description, which say what it stands for.
    origin: TokenStream,
    original: &'a Signature,
    private: &'a Private,
}

impl<'a> Twin<'a> {
    pub fn new(original: &'a Signature, name: Ident, private: &'a Private) -> syn::Result<Self> {
        check_signature(original)?;
        Ok(Self::unchecked(original, name, private))
    }

    /// For a function that may have types which no kernel can.
    pub fn unchecked(original: &'a Signature, name: Ident, private: &'a Private) -> Self {
        let mut signature = Signature { ident: name, constness: None, unsafety: None, abi: None, ..original.clone() };
        AddMirrors(private).visit_signature_mut(&mut signature);
        unsized_bounds::require_sizes(&mut signature, &original.generics, private);
        let mut args = Vec::new();
        for (position, param) in signature.inputs.iter_mut().enumerate() {
            args.push(match param {
                FnArg::Receiver(receiver) => {
                    if receiver.reference.is_none() {
                        receiver.mutability = None;
                    }
                    receiver.self_token.to_token_stream()
                }
                FnArg::Typed(param) => {
                    let name = hidden("param", position, param.pat.span());
                    *param.pat = parse_quote!(#name);
                    name.to_token_stream()
                }
            });
        }
        let result = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, result) if matches!(**result, Type::Never(_)) => parse_quote!(#private::Never),
            ReturnType::Type(_, result) => Type::clone(result),
        };
        let receiver = original.receiver().map_or(quote!(()), |receiver| receiver.ty.to_token_stream());
        let output = output(&result, &receiver, private);
        signature.output = parse_quote!(-> #output);
        let (mut named, args, mut opaque) = (result, list(args.into_iter()), InferOpaque { found: false });
        opaque.visit_type_mut(&mut named);
        let types = quote!(#private::sig::<#named, _>(#args));
        let (foreign, origin) = (foreign::Context::of(original), TokenStream::new());
        Self { signature, types, has_opaque_result: opaque.found, foreign, origin, original, private }
    }

    /// Notes that `path`, with the twin's own generic arguments, is the function that it stands for.
    pub fn standing_for(&mut self, path: impl ToTokens) {
        let generics = generic_arguments(&self.original.generics);
        let mut item = quote!(#path::<#(#generics),*>);
        // Only a call can say what each `impl Trait` is.
        if has_opaque_param(self.original) {
            let span = Span::call_site();
            let args = Vec::from_iter((0..self.original.inputs.len()).map(|number| hidden("argument", number, span)));
            let (own, pattern, sig) = (hidden("item", 0, span), list(args.iter()), sig());
            item = quote!({
                let #own = #item;
                if false { loop {}; let #pattern = #sig.arguments(); unsafe { #own(#(#args),*) }; }
                #own
            });
        }
        self.note(quote!(standing_for(#item)));
    }

    /// Notes that this is a trait's function. `holder` is the trait whose `impl` knows what may hide it, if one does.
    pub fn of_trait(&mut self, holder: Option<&TokenStream>) {
        let takes = match self.original.receiver().map(|receiver| &*receiver.ty) {
            None => quote!(Nothing),
            Some(Type::Reference(reference)) if reference.mutability.is_some() => quote!(Mutable),
            Some(Type::Reference(_)) => quote!(Shared),
            Some(_) => quote!(Value),
        };
        let private = self.private;
        let rivals = holder
            .map_or(quote!(#private::inherent::no_methods), |holder| quote!(<Self as #holder>::ka_inherent_method));
        self.note(quote!(of_trait(#private::inherent::Takes::#takes, #rivals)));
    }

    /// Adds a call of a method of `ka_core::__private::Function`.
    pub fn note(&mut self, call: TokenStream) {
        self.origin.extend(quote!(.#call));
    }

    /// The whole twin, with `describe`, an expression of the `Sig`, as its description.
    pub fn with_description(&self, describe: &TokenStream) -> TokenStream {
        let (Self { signature, types, origin, .. }, sig) = (self, sig());
        quote!(#signature { #types.twin(|#sig| (#describe)#origin) })
    }

    /// An expression that describes `block`.
    pub fn describe(&self, block: &syn::Block, gate: Option<&TokenStream>) -> syn::Result<TokenStream> {
        match builtin(block) {
            Some(lower) => {
                let (name, sig) = (self.original.ident.to_string(), sig());
                Ok(quote!(#sig.builtin(#name, #lower)))
            }
            None => body::describe_in(self.foreign.clone(), self.original, block, gate, self.private),
        }
    }

    pub fn with_body(&self, block: &syn::Block) -> syn::Result<TokenStream> {
        Ok(self.with_description(&self.describe(block, None)?))
    }

    /// As `with_body`, for an inherent `impl`, which has room for the body [as written](AsWritten) too.
    fn with_checked_body(&self, block: &syn::Block) -> syn::Result<(TokenStream, TokenStream)> {
        if is_library() || self.has_opaque_result {
            return Ok((self.with_body(block)?, TokenStream::new()));
        }
        let AsWritten { function, gate } = AsWritten::of_function(self.original, block, self.private);
        Ok((self.with_description(&self.describe(block, Some(&gate))?), function))
    }

    /// The description of a trait's method that the host alone has, by its `attrs` or for want of a mark.
    pub fn refusing(&self, trait_name: &Ident, attrs: &[syn::Attribute]) -> TokenStream {
        let (trait_name, name, sig) = (trait_name.to_string(), self.original.ident.unraw().to_string(), sig());
        if is_host_only(attrs, self.original) {
            return quote!(#sig.for_host::<Self>(#name));
        }
        quote!(#sig.unmarked::<Self>(#trait_name, #name))
    }
}

/// In `ka-core`, a body may be `builtin!(closure)`: code that builds the IR itself.
fn builtin(block: &syn::Block) -> Option<&TokenStream> {
    let call = match block.stmts.as_slice() {
        [syn::Stmt::Macro(stmt)] => &stmt.mac,
        [syn::Stmt::Expr(syn::Expr::Macro(expr), None)] => &expr.mac,
        _ => return None,
    };
    (call.path.is_ident("builtin") && crate::names::is_library()).then_some(&call.tokens)
}

/// Replaces each `impl Trait` with `_`.
struct InferOpaque {
    found: bool,
}

impl VisitMut for InferOpaque {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => (*ty, self.found) = (parse_quote!(_), true),
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// The twin of a free function is in a type of the same name, so that a `use` brings both.
/// `depth` is the option of that name.
pub fn free_twin(function: &ItemFn, depth: Option<usize>, private: &Private) -> syn::Result<TokenStream> {
    if note_marked(function) {
        let name = &function.sig.ident;
        return Ok(held_twin(function, name, Some(name.clone().into()), depth, private)?.0);
    }
    // The type has another name. Calls find it through the module, or else by the function's name.
    let (vis, name, quiet) = (&function.vis, &function.sig.ident, quiet());
    let holder = format_ident!("__ka_twin_of_{}", name.unraw());
    let (twin, mut signature) = held_twin(function, &holder, Some(name.clone().into()), depth, private)?;
    NameSelf(&parse_quote!(#holder)).visit_signature_mut(&mut signature);
    let (named, generics, args) =
        (function_named(name, private), generic_arguments(&signature.generics), patterns(&signature));
    Ok(quote! {
        #twin
        #quiet use #holder as #name;
        #quiet #vis #signature { #holder::on_device::<#(#generics),*>(#(#args),*) }
        #quiet #[diagnostic::do_not_recommend] impl #private::unmarked::IsMarked<#holder> for #named { type Twin = #holder; }
    })
}

/// As [`free_twin`], where the host's function is at `path`, if it has one.
pub fn twin_for(function: &ItemFn, path: Option<syn::Path>, private: &Private) -> syn::Result<TokenStream> {
    Ok(held_twin(function, &function.sig.ident, path, None, private)?.0)
}

/// The type `holder` with the twin in it, and the twin's signature.
fn held_twin(
    function: &ItemFn,
    holder: &Ident,
    path: Option<syn::Path>,
    depth: Option<usize>,
    private: &Private,
) -> syn::Result<(TokenStream, Signature)> {
    let (vis, quiet) = (&function.vis, quiet());
    let mut twin = Twin::new(&function.sig, Ident::new("on_device", Span::call_site()), private)?;
    match path {
        Some(path) if is_library() && path.is_ident("of_core") => twin.note(quote!(of_core())),
        Some(path) => twin.standing_for(path),
        None => {}
    }
    if let Some(depth) = depth {
        twin.note(quote!(with_depth(#depth)));
    }
    let (tokens, as_written) = twin.with_checked_body(&function.block)?;
    // A crate may forbid public types that lack this.
    let debug = matches!(vis, syn::Visibility::Public(_))
        .then(|| quote!(#[derive(::core::fmt::Debug)]))
        .filter(|_| !is_library());
    Ok((quote!(#quiet #debug #vis struct #holder {} #quiet impl #holder { #vis #tokens #as_written }), twin.signature))
}

/// Replaces `Self` with a type.
pub struct NameSelf<'a>(pub &'a Type);

impl VisitMut for NameSelf<'_> {
    fn visit_receiver_mut(&mut self, _: &mut syn::Receiver) {}

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
            _ => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// The twins of the methods of an `impl`. `note` says what each stands for.
pub fn method_twins(
    block: &ItemImpl,
    private: &Private,
    note: impl Fn(&mut Twin<'_>, &Ident),
) -> syn::Result<Vec<TokenStream>> {
    let is_iterator = block.trait_.as_ref().is_some_and(|(_, path, _)| last(path).ident == "Iterator");
    let (mut twins, quiet) = (Vec::new(), quiet());
    for item in &block.items {
        match item {
            // A hint changes no result.
            ImplItem::Fn(method) if is_iterator && method.sig.ident == "size_hint" => {}
            ImplItem::Fn(method) if is_host_only(&method.attrs, &method.sig) => {
                // Without this, a kernel would run the trait's default.
                let Some((_, path, _)) = &block.trait_ else { continue };
                let twin = Twin::unchecked(&method.sig, twin_of(&method.sig.ident), private);
                let (conditions, twin) = (
                    conditions(&method.attrs),
                    twin.with_description(&twin.refusing(&last(path).ident, &method.attrs)),
                );
                twins.push(quote!(#conditions #quiet #twin));
            }
            ImplItem::Fn(method) => {
                let mut body = method.block.clone();
                body::spell_out_number(&block.self_ty, &mut body);
                let mut twin = Twin::new(&method.sig, twin_of(&method.sig.ident), private)?;
                twin.foreign.visit_generics(&block.generics);
                note(&mut twin, &method.sig.ident);
                let (vis, conditions) = (&method.vis, conditions(&method.attrs));
                let twin = if block.trait_.is_none() {
                    let (twin, as_written) = twin.with_checked_body(&body)?;
                    twins.extend((!as_written.is_empty()).then(|| quote!(#conditions #as_written)));
                    twin
                } else {
                    twin.with_body(&body)?
                };
                twins.push(quote!(#conditions #quiet #vis #twin));
                if block.trait_.is_none() {
                    let marker = inherent::marker(&method.sig.ident);
                    twins.push(quote!(#conditions #quiet #vis const #marker: bool = true;));
                }
            }
            ImplItem::Macro(call) => {
                return Err(Error::new_spanned(call, "put `#[ka::device]` on an `impl` inside this macro instead"));
            }
            _ => {}
        }
    }
    Ok(twins)
}

/// What a marked `impl` needs. `holder` is the trait or mirror that they go in, unless they are inherent.
pub fn twins_of_marked(
    block: &ItemImpl,
    holder: Option<&syn::Path>,
    private: &Private,
) -> syn::Result<Vec<TokenStream>> {
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
    let mut items = method_twins(block, private, |twin, name| match implemented {
        Some(path) => {
            twin.standing_for(quote!(<Self as #path>::#name));
            if holder.is_some_and(|holder| std::ptr::eq(holder, path)) && unsized_bounds::may_be_unsized(block) {
                twin.signature.generics.make_where_clause().predicates.push(unsized_bounds::sized_for(
                    &parse_quote!(Self),
                    path,
                    private,
                ));
            }
            twin.foreign.held_by(holder.unwrap_or(path));
            twin.of_trait(holder.map(ToTokens::to_token_stream).as_ref());
        }
        None => twin.standing_for(quote!(Self::#name)),
    })?;
    items.extend(holder.map(|holder| {
        inherent::of_impl(block, holder, !implemented.is_some_and(|own| std::ptr::eq(own, holder)), private)
    }));
    Ok(items)
}

/// An `impl` of twins alone: inherent, or of the mirror of std's trait.
pub fn twin_impl(block: &ItemImpl, mirror: Option<syn::Path>, private: &Private) -> syn::Result<TokenStream> {
    let mut generics = block.generics.clone();
    AddMirrors(private).visit_generics_mut(&mut generics);
    generics.make_where_clause().predicates.extend(unsized_bounds::sizes(&block.generics, private));
    let (params, _, bounds) = generics.split_for_impl();
    let (twins, ty, quiet) = (twins_of_marked(block, mirror.as_ref(), private)?, &block.self_ty, quiet());
    let mirror = mirror.map(|mirror| quote!(#mirror for));
    Ok(quote!(#quiet impl #params #mirror #ty #bounds { #(#twins)* }))
}
