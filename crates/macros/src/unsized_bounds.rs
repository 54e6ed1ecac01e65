//! `?Sized` beside a marked trait. `ka_core::twin::forward` says why that takes work.

use crate::mirror;
use crate::names::{Private, conditions, is_library, last, quiet, twin_of};
use crate::signature::{generic_arguments, has_opaque_param, is_host_only, ungrouped};
use crate::std_names::is_in_std;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, ItemImpl, ItemTrait, Signature, TraitBound, Type, TypeParamBound, WherePredicate, parse_quote};

/// The crate's traits that are marked for slices so far.
static FOR_SLICES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
/// The attribute by which a call in a twin's body is known to be forwarded.
const FORWARD: &str = "ka_forward";

fn text(tokens: impl ToTokens) -> String {
    tokens.into_token_stream().to_string()
}

/// The traits, and the `?Sized`, that bound a type.
fn bounds<'a>(ty: &'a Type, generics: &'a Generics) -> Vec<&'a TraitBound> {
    let own = if let Type::ImplTrait(opaque) = ty { Some(&opaque.bounds) } else { None };
    let inline = generics.type_params().filter(|param| param.ident == text(ty)).map(|param| &param.bounds);
    let clauses =
        generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|clause| match clause {
            WherePredicate::Type(clause) if text(&clause.bounded_ty) == text(ty) => Some(&clause.bounds),
            _ => None,
        });
    let all = own.into_iter().chain(inline).chain(clauses).flatten();
    all.filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(bound) } else { None }).collect()
}

fn is_maybe_sized(bound: &TraitBound) -> bool {
    matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_))
}

/// The traits that bound a type, and that the user may have marked.
pub fn own_bounds(ty: &Type, generics: &Generics, private: &Private) -> Vec<syn::Path> {
    const KNOWN: &str = "Clone Deref DerefMut Element Float Fn FnMut FnOnce Int Number Sized Unpin Value";
    let is_own = |path: &&syn::Path| {
        let is_known = KNOWN.split(' ').any(|name| last(path).ident == name) || is_in_std(path);
        !is_known && !mirror::needs_no_twins(path) && mirror::of_bound(path, private).is_none()
    };
    bounds(ty, generics).into_iter().map(|bound| &bound.path).filter(is_own).cloned().collect()
}

/// A constant expression for the `Mark` of a trait. A marked one has a constant of its own name.
pub fn mark_of(path: &syn::Path, private: &Private) -> TokenStream {
    let path = without_arguments(path);
    quote!(({ use #private::UNMARKED as __KA_MARK; { use #path as __KA_MARK; __KA_MARK } }))
}

pub fn without_arguments(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    path
}

/// `ty: Sized`, if the twins of the trait at `path` need that.
pub fn sized_for(ty: &Type, path: &syn::Path, private: &Private) -> WherePredicate {
    let mark = mark_of(path, private);
    parse_quote!(<#ty as #private::SizedIf<{ #mark.needs_size() }>>::Type: ::core::marker::Sized)
}

fn unsized_params(generics: &Generics) -> impl Iterator<Item = Type> {
    let types = generics.type_params().map(|syn::TypeParam { ident, .. }| parse_quote!(#ident));
    types.filter(|ty| bounds(ty, generics).into_iter().any(is_maybe_sized))
}

/// What lets a twin call the marked traits of its `?Sized` parameters.
pub fn sizes(generics: &Generics, private: &Private) -> Vec<WherePredicate> {
    let of_type = |ty| own_bounds(&ty, generics, private).into_iter().map(move |path| sized_for(&ty, &path, private));
    unsized_params(generics).filter(|_| !is_library()).flat_map(of_type).collect()
}

/// Adds the [`sizes`] of `generics`. No bound can name an `impl Trait`, so that just loses its `?Sized`.
pub fn require_sizes(signature: &mut Signature, generics: &Generics, private: &Private) {
    struct Sizer<'a>(&'a Private);
    impl VisitMut for Sizer<'_> {
        fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
            let for_slices = FOR_SLICES.lock().unwrap_or_else(PoisonError::into_inner);
            let own = own_bounds(&opaque.clone().into(), &Generics::default(), self.0);
            if own.iter().any(|path| !for_slices.contains(&last(path).ident.to_string())) {
                let stays = |bound: &_| !matches!(bound, TypeParamBound::Trait(bound) if is_maybe_sized(bound));
                opaque.bounds = std::mem::take(&mut opaque.bounds).into_iter().filter(stays).collect();
            }
        }
    }
    signature.inputs.iter_mut().for_each(|param| Sizer(private).visit_fn_arg_mut(param));
    signature.generics.make_where_clause().predicates.extend(sizes(generics, private));
}

/// Whether the type of an `impl` is a `?Sized` parameter.
pub fn may_be_unsized(block: &ItemImpl) -> bool {
    unsized_params(&block.generics).any(|param| text(param) == text(&block.self_ty))
}

/// How a method takes `self`, if it is one that a `dyn` could have.
fn dispatched_by(signature: &Signature) -> Option<Option<syn::Token![mut]>> {
    let Type::Reference(receiver) = &*signature.receiver()?.ty else { return None };
    let is_generic = !generic_arguments(&signature.generics).is_empty() || has_opaque_param(signature);
    let is_plain = signature.generics.where_clause.as_ref().is_none_or(|clause| clause.predicates.is_empty());
    (!is_generic && is_plain && signature.inputs.len() <= 12).then_some(receiver.mutability)
}

/// Gives a trait the methods by which a forwarding `impl` finds its twins, and returns its `Mark`.
pub fn equip_trait(definition: &mut ItemTrait, is_for_slices: bool, private: &Private) -> TokenStream {
    let ItemTrait { vis, ident, generics, items, .. } = definition;
    if is_for_slices {
        FOR_SLICES.lock().unwrap_or_else(PoisonError::into_inner).insert(ident.to_string());
    }
    let (arguments, quiet) = (generics.split_for_impl().1, quiet());
    let arms = items.iter().filter_map(|item| {
        let syn::TraitItem::Fn(syn::TraitItemFn { attrs, sig, .. }) = item else { return None };
        dispatched_by(sig).filter(|_| !is_host_only(attrs, sig))?;
        let (conditions, name, twin) = (conditions(attrs), sig.ident.unraw().to_string(), twin_of(&sig.ident));
        Some(quote!(#conditions #name => #private::named_twin(<Self as #ident #arguments>::#twin),))
    });
    let callee = quote!(::core::option::Option<#private::Callee>);
    let methods = quote! {
        #quiet fn ka_twin(__ka_name: &str) -> #callee where Self: ::core::marker::Sized {
            match __ka_name { #(#arms)* _ => ::core::option::Option::None }
        }
        #quiet fn ka_forwarded_twin(self: #private::Rc<Self>, _: &str) -> #callee {
            ::core::mem::forget(self);
            ::core::option::Option::None
        }
    };
    items.push(syn::TraitItem::Verbatim(methods));
    let mark = if is_for_slices { quote!(ForSlices) } else { quote!(ForSized) };
    quote!(#quiet #vis const #ident: #private::Mark = #private::Mark::#mark;)
}

/// What an `impl` of the trait at `path` has in place of its `ka_forwarded_twin`, if its type has a size.
pub fn forwarded_twin(block: &ItemImpl, path: &syn::Path, private: &Private) -> Option<TokenStream> {
    let is_sized = match ungrouped(&block.self_ty) {
        Type::Reference(_) => true,
        Type::Slice(_) | Type::TraitObject(_) => false,
        ty => text(ty) != "str" && unsized_params(&block.generics).next().is_none(),
    };
    let quiet = quiet();
    is_sized.then(|| quote! {
        #quiet #[inline]
        fn ka_forwarded_twin(self: #private::Rc<Self>, __ka_name: &str) -> ::core::option::Option<#private::Callee> {
            ::core::mem::forget(self);
            <Self as #path>::ka_twin(__ka_name)
        }
    })
}

/// If the `impl` is for a pointer to a type that has its trait and may have no size: a copy, in which the calls of that
/// type's methods have an attribute for [`take_forward`].
pub fn forwarding(block: &ItemImpl, path: &syn::Path, private: &Private) -> Option<ItemImpl> {
    struct Marker(Vec<(Ident, syn::Attribute)>);
    impl Marker {
        fn mark(&self, name: &Ident, attrs: &mut Vec<syn::Attribute>) {
            attrs.extend(self.0.iter().filter(|(own, _)| own == name).map(|(_, attr)| attr.clone()));
        }
    }
    impl VisitMut for Marker {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
            visit_mut::visit_expr_method_call_mut(self, call);
            let receiver = text(&call.receiver).replace(' ', "");
            if ["(*self)", "(**self)", "self.deref()", "self.deref_mut()"].contains(&&*receiver) {
                self.mark(&call.method, &mut call.attrs);
            }
        }

        fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
            visit_mut::visit_expr_call_mut(self, call);
            let syn::Expr::Path(function) = &*call.func else { return };
            if function.path.segments.len() > 1 && function.path.segments[0].ident != "Self" {
                self.mark(&last(&function.path).ident, &mut call.attrs);
            }
        }
    }
    let own = &block.self_ty;
    let target: Type = match ungrouped(own) {
        Type::Reference(to) => unsized_params(&block.generics).find(|param| text(param) == text(&to.elem))?,
        Type::Path(_) => syn::parse2(quote!(#own::Target)).ok()?,
        _ => return None,
    };
    bounds(&target, &block.generics).into_iter().find(|bound| last(&bound.path).ident == last(path).ident)?;
    let attribute = Ident::new(FORWARD, proc_macro2::Span::call_site());
    let methods = block.items.iter().filter_map(|item| {
        let syn::ImplItem::Fn(syn::ImplItemFn { sig, .. }) = item else { return None };
        let (mutability, name) = (dispatched_by(sig)?, sig.ident.unraw().to_string());
        // The trait and each marked `impl` have that method from this file.
        let find = quote!(|| unsafe { #private::forwarded_twin(<#target as #path>::ka_forwarded_twin, #name) });
        let forward = quote!(#private::forward::<&#mutability #target, #target, _>(#find));
        Some((sig.ident.clone(), parse_quote!(#[#attribute(#forward)])))
    });
    let mut copy = block.clone();
    Marker(methods.collect()).visit_item_impl_mut(&mut copy);
    Some(copy)
}

/// An expression for the `Forward` of a call that has these attributes, if it is forwarded.
pub fn take_forward(attrs: &mut Vec<syn::Attribute>) -> Option<TokenStream> {
    let attr = attrs.pop_if(|attr| attr.path().is_ident(FORWARD))?;
    Some(attr.meta.require_list().ok()?.tokens.clone())
}
