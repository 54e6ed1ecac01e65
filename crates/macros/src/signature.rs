//! What a twin takes and returns, and the types that no kernel can have.

use crate::names::Private;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{Error, FnArg, Pat, Signature, Type, parse_quote};

/// `(a, (b, ()))`: a list of any length, which traits can walk.
pub fn list(items: impl DoubleEndedIterator<Item = impl ToTokens>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// What the twin of a function with this result and this type of `self` returns.
pub fn output(result: &dyn ToTokens, receiver: &TokenStream, private: &Private) -> TokenStream {
    quote!(#private::Call<#result, #private::Described<impl #private::Describe, #receiver, Self>>)
}

/// What `self` is called in the twin, where it is the parameter of a closure.
pub fn self_variable(span: Span) -> Ident {
    Ident::new("__ka_self", span)
}

/// The parameters as patterns, with `self` as a variable like any other.
pub fn patterns(signature: &Signature) -> Vec<Pat> {
    let pattern = |param: &FnArg| match param {
        FnArg::Receiver(receiver) => {
            let name = self_variable(receiver.self_token.span);
            let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
            parse_quote!(#mutability #name)
        }
        FnArg::Typed(param) => Pat::clone(&param.pat),
    };
    signature.inputs.iter().map(pattern).collect()
}

/// The type and const parameters, as arguments.
pub fn generic_arguments(generics: &syn::Generics) -> Vec<&Ident> {
    use syn::GenericParam::{Const, Lifetime, Type};
    Vec::from_iter(generics.params.iter().filter_map(|param| match param {
        Type(syn::TypeParam { ident, .. }) | Const(syn::ConstParam { ident, .. }) => Some(ident),
        Lifetime(_) => None,
    }))
}

/// Whether there is an `impl Trait` in the type.
fn has_opaque(ty: &Type) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_type(ty);
    finder.0
}

/// Whether there is one in a parameter's type.
pub fn has_opaque_param(signature: &Signature) -> bool {
    signature.inputs.iter().any(|param| matches!(param, FnArg::Typed(param) if has_opaque(&param.ty)))
}

/// Whether the result has an `impl Trait` in it.
pub fn has_opaque_result(signature: &Signature) -> bool {
    matches!(&signature.output, syn::ReturnType::Type(_, result) if has_opaque(result))
}

/// Looks through the brackets round a type, such as the invisible ones of a `macro_rules!` fragment.
pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// Whether a function is the host's alone: it says so, or it formats.
pub fn is_host_only(attrs: &[syn::Attribute], signature: &Signature) -> bool {
    let formats = |param: &FnArg| {
        let FnArg::Typed(param) = param else { return false };
        let Type::Reference(reference) = ungrouped(&param.ty) else { return false };
        let is_formatter =
            matches!(&*reference.elem, Type::Path(ty) if crate::names::last(&ty.path).ident == "Formatter");
        is_formatter && signature.output.to_token_stream().to_string().contains("Result")
    };
    crate::names::has_attribute(attrs, &["host", "test"]) || signature.inputs.iter().any(formats)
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
            Type::Ptr(_) if !crate::names::is_library() => {
                refuse("a kernel can't use raw pointers: use a reference or an index")
            }
            Type::Path(path) => heap_advice(&crate::names::last(&path.path).ident),
            _ => None,
        };
        self.0 = self.0.take().or(error);
        syn::visit::visit_type(self, ty);
    }
}
