//! The twin of one function.

use crate::body;
use crate::mirror::AddMirrors;
use crate::names::{Private, hidden, sig};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, GenericParam, Pat, ReturnType, Signature, Type, parse_quote};

/// `(a, (b, ()))`: a list of any length, which traits can walk.
pub fn list(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// What the twin of a function with this result and this type of `self` returns.
pub fn output(result: &dyn ToTokens, receiver: &TokenStream, private: &Private) -> TokenStream {
    quote!(#private::Call<#result, #private::Described<impl #private::Describe, #receiver, Self>>)
}

/// A twin, before it has a body.
pub struct Twin<'a> {
    /// The twin's own signature.
    pub signature: Signature,
    /// An expression of type `Sig`, which has the types of the parameters and the result.
    types: TokenStream,
    /// Whether the result has an `impl Trait`, whose type only a body can settle.
    pub has_opaque_result: bool,
    /// Calls on its description, which say what it stands for.
    origin: TokenStream,
    original: &'a Signature,
    private: &'a Private,
}

impl<'a> Twin<'a> {
    pub fn new(original: &'a Signature, name: Ident, private: &'a Private) -> syn::Result<Self> {
        check_signature(original)?;
        let mut signature = Signature { ident: name, constness: None, unsafety: None, abi: None, ..original.clone() };
        AddMirrors(private).visit_signature_mut(&mut signature);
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
        Ok(Self { signature, types, has_opaque_result: opaque.found, origin: TokenStream::new(), original, private })
    }

    /// Notes that `path`, with the twin's own generic arguments, is the function that it stands for.
    pub fn standing_for(&mut self, path: impl ToTokens) {
        let generics = self.original.generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
                Some(ident)
            }
            GenericParam::Lifetime(_) => None,
        });
        let (mut item, mut opaque) = (quote!(#path::<#(#generics),*>), InferOpaque { found: false });
        self.original.inputs.iter().for_each(|param| opaque.visit_fn_arg_mut(&mut param.clone()));
        // Only a call can say what each `impl Trait` is.
        if opaque.found {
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

    /// Adds a call of a method of `ka_core::twin::Function`.
    pub fn note(&mut self, call: TokenStream) {
        self.origin.extend(quote!(.#call));
    }

    /// The whole twin, with `describe`, an expression of the `Sig`, as its description.
    pub fn with_description(&self, describe: &TokenStream) -> TokenStream {
        let (Self { signature, types, origin, .. }, sig) = (self, sig());
        quote!(#signature { #types.twin(|#sig| (#describe)#origin) })
    }

    /// An expression that describes `block`.
    pub fn describe(&self, block: &syn::Block) -> syn::Result<TokenStream> {
        match builtin(block) {
            Some(lower) => {
                let (name, sig) = (self.original.ident.to_string(), sig());
                Ok(quote!(#sig.builtin(#name, #lower)))
            }
            None => body::describe(self.original, block, self.private),
        }
    }

    pub fn with_body(&self, block: &syn::Block) -> syn::Result<TokenStream> {
        Ok(self.with_description(&self.describe(block)?))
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

/// The parameters as patterns, with `self` as a variable like any other.
pub fn patterns(signature: &Signature) -> Vec<Pat> {
    let pattern = |param: &FnArg| match param {
        FnArg::Receiver(receiver) => {
            let name = body::self_variable(receiver.self_token.span);
            let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
            parse_quote!(#mutability #name)
        }
        FnArg::Typed(param) => Pat::clone(&param.pat),
    };
    signature.inputs.iter().map(pattern).collect()
}

pub fn check_signature(signature: &Signature) -> syn::Result<()> {
    if let Some(token) = signature.asyncness {
        return Err(Error::new(token.span, "a kernel can't use `async`"));
    }
    let mut types = HostOnlyTypes(None);
    types.visit_signature(signature);
    types.0.map_or(Ok(()), Err)
}

/// Refuses a type that has no meaning on a device.
pub fn check_type(ty: &Type) -> syn::Result<()> {
    let mut types = HostOnlyTypes(None);
    types.visit_type(ty);
    types.0.map_or(Ok(()), Err)
}

/// Why a kernel can't use the type or module of this name, if it can't.
pub fn heap_advice(name: &Ident) -> Option<Error> {
    const HEAP: [&str; 8] = ["Vec", "String", "Rc", "Arc", "HashMap", "HashSet", "BTreeMap", "VecDeque"];
    let message = || format!("a kernel has no heap, so it can't use `{name}`: use an array, or a slice of a buffer");
    HEAP.iter().any(|heap| name == heap).then(|| Error::new(name.span(), message()))
}

struct HostOnlyTypes(Option<Error>);

impl Visit<'_> for HostOnlyTypes {
    fn visit_type(&mut self, ty: &Type) {
        let refuse = |message| Some(Error::new_spanned(ty, message));
        let error = match ty {
            Type::TraitObject(_) => refuse("a kernel can't use `dyn`: use a generic parameter, or an enum"),
            Type::Ptr(_) => refuse("a kernel can't use raw pointers: use a reference or an index"),
            Type::Path(path) => heap_advice(&crate::names::last(&path.path).ident),
            _ => None,
        };
        self.0 = self.0.take().or(error);
        syn::visit::visit_type(self, ty);
    }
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
