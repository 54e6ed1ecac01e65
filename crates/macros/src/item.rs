//! `#[ka::device]`, on each kind of item.

use crate::body::{expand_nested, note_function};
use crate::foreign::Namesake;
use crate::function::{Twin, free_twin, twin_impl, twins_of_marked};
use crate::mirror::AddMirrors;
use crate::names::{Private, conditions, last, quiet, twin_of};
use crate::signature::{check_signature, is_host_only};
use crate::{adt, derived, implicit, inherent, mirror, prepare, unsized_bounds};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, ImplItem, Item, ItemFn, ItemImpl, ItemMod, ItemTrait, TraitItem, parse_quote};

/// The option of `#[ka::device]`.
pub enum Options {
    None,
    Slices(Ident),
    Depth(syn::LitInt),
}

const OPTIONS: &str = "the options of `#[ka::device]` are `slices`, on a trait, and `depth = ...`, on a function";

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        match input.parse::<Option<Ident>>()? {
            None => Ok(Self::None),
            Some(name) if name == "slices" => Ok(Self::Slices(name)),
            Some(name) if name == "depth" => {
                input.parse::<syn::Token![=]>().and_then(|_| input.parse()).map(Self::Depth)
            }
            Some(name) => Err(Error::new(name.span(), OPTIONS)),
        }
    }
}

pub fn expand(options: Options, item: Item) -> syn::Result<TokenStream> {
    let private = &Private::find();
    let (is_for_slices, depth) = match (options, &item) {
        (Options::None, _) => (false, None),
        (Options::Slices(_), Item::Trait(_)) => (true, None),
        (Options::Depth(depth), Item::Fn(_)) => (false, Some(depth.base10_parse()?)),
        (Options::Slices(name), _) => return Err(Error::new(name.span(), OPTIONS)),
        (Options::Depth(depth), _) => return Err(Error::new(depth.span(), OPTIONS)),
    };
    match item {
        Item::Fn(function) if is_host_only(&function.attrs, &function.sig) => Ok(function.into_token_stream()),
        Item::Fn(function) => {
            // After an error in its body there is still a twin, so that calls add no errors of their own.
            let twin = free_twin(&function, depth, private).or_else(|error| {
                let twin = free_twin(&ItemFn { block: parse_quote!({ loop {} }), ..function.clone() }, None, private)?;
                syn::Result::Ok([error.into_compile_error(), twin].into_iter().collect())
            })?;
            Ok(quote!(#function #twin))
        }
        Item::Impl(block) => expand_impl(block, private),
        Item::Trait(definition) => expand_trait(definition, is_for_slices, private),
        Item::Macro(ref definition @ syn::ItemMacro { ident: Some(ref name), .. }) => {
            prepare::macros::mark(definition, name)
        }
        Item::Mod(module) => expand_module(module),
        Item::Struct(_) | Item::Enum(_) => {
            let input: syn::DeriveInput = syn::parse2(item.to_token_stream())?;
            let derives = derived::paths(&input.attrs);
            let value = (!derives.iter().any(|path| last(path).ident == "Value"))
                .then(|| adt::expand(&input, adt::Fields::Any));
            let (value, twins) = (value.transpose()?, derived::twins(&input, &derives, private)?);
            Ok(quote!(#item #value #twins))
        }
        // Kernels can use these as they are.
        Item::Const(_) | Item::Static(_) | Item::Type(_) | Item::Use(_) => Ok(item.into_token_stream()),
        _ => Err(Error::new_spanned(
            item,
            "`#[ka::device]` goes on a function, impl, trait, struct, enum, macro or module",
        )),
    }
}

/// `#[ka::device_function]`.
pub fn device_only(mut function: ItemFn) -> syn::Result<TokenStream> {
    let private = &Private::find();
    let twin = free_twin(&function, None, private)?;
    let name = function.sig.ident.unraw().to_string();
    let body = &function.block;
    // The body stays in a branch that is never taken, so that rustc checks it.
    function.block = parse_quote!({ if #private::on_device(#name) #body else { ::core::unreachable!() } });
    Ok(quote!(#[track_caller] #function #twin))
}

fn expand_impl(block: ItemImpl, private: &Private) -> syn::Result<TokenStream> {
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
    let mirror = implemented.and_then(|path| mirror::of(path, private));
    match implemented {
        Some(path) if last(path).ident == "Clone" => return implicit::clone(&block, private),
        Some(path) if mirror::needs_no_twins(path) => return Ok(block.into_token_stream()),
        Some(path) if last(path).ident == "Drop" => {
            return Err(Error::new_spanned(path, "a kernel never runs `Drop`: give the type a method instead"));
        }
        Some(path) if last(path).ident == "Deref" => return implicit::deref(&block, false, private),
        Some(path) if last(path).ident == "DerefMut" => return implicit::deref(&block, true, private),
        Some(_) if mirror.is_none() => {}
        _ => {
            let twins = twin_impl(&block, mirror, private)?;
            return Ok(quote!(#block #twins));
        }
    }
    match implemented.and_then(Namesake::at) {
        Some(namesake) => expand_namesake(block, &namesake, private),
        None => expand_impl_of_marked(block, private),
    }
}

/// An `impl` of another crate's trait, or of a marked one that has its name.
fn expand_namesake(block: ItemImpl, namesake: &Namesake, private: &Private) -> syn::Result<TokenStream> {
    let mirror = (!namesake.has_blanket_mirror()).then(|| namesake.mirror(private));
    let twins = mirror.map(|mirror| twin_impl(&block, Some(mirror), private)).transpose()?;
    let theirs = quote!(#block #twins);
    // What a kernel can't have is no mistake in a function that gets no twin.
    let marked = expand_impl_of_marked(block, private).unwrap_or_else(Error::into_compile_error);
    let either = namesake.either(&marked, &theirs, private);
    Ok(quote!(const _: () = #either;))
}

/// The user's own trait holds the twins beside the methods.
fn expand_impl_of_marked(mut block: ItemImpl, private: &Private) -> syn::Result<TokenStream> {
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
    let path = implemented.expect("an inherent `impl` has returned");
    let mut twins = twins_of_marked(&block, implemented, private)?;
    if let Some(forwarding) =
        unsized_bounds::forwarding(&block, path, private).filter(|_| inherent::has_macro(path, private))
    {
        let holder = forwarding.trait_.as_ref().map(|(_, path, _)| path);
        let (forwarded, name) =
            (twins_of_marked(&forwarding, holder, private)?, unsized_bounds::without_arguments(path));
        twins = vec![quote!(#name! { for_sized { #(#forwarded)* } for_slices { #(#twins)* } })];
    }
    twins.extend(unsized_bounds::forwarded_twin(&block, path, private));
    AddMirrors(private).visit_generics_mut(&mut block.generics);
    let quiet = quiet();
    block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    block.items.push(parse_quote!(#quiet fn the_trait_is_marked_ka_device() -> bool { true }));
    Ok(block.into_token_stream())
}

fn expand_trait(mut definition: ItemTrait, is_for_slices: bool, private: &Private) -> syn::Result<TokenStream> {
    let (name, quiet) = (definition.ident.clone(), quiet());
    mirror::note_own_trait(&name);
    let (_, arguments, _) = definition.generics.split_for_impl();
    let own = quote!(#name #arguments);
    let is_marked = quote!(<Self as #own>::the_trait_is_marked_ka_device());
    // This keeps the trait usable as `dyn` on the host.
    let sized: Option<syn::WherePredicate> = (!is_for_slices).then(|| parse_quote!(Self: ::core::marker::Sized));
    let mut twins = Vec::new();
    for item in &definition.items {
        let TraitItem::Fn(method) = item else { continue };
        if !is_host_only(&method.attrs, &method.sig) {
            check_signature(&method.sig)?;
        }
        let mut twin = Twin::unchecked(&method.sig, twin_of(&method.sig.ident), private);
        let function = &method.sig.ident;
        twin.standing_for(quote!(<Self as #own>::#function));
        twin.of_trait(Some(&own));
        twin.foreign.visit_generics(&definition.generics);
        definition.supertraits.iter().for_each(|bound| twin.foreign.visit_type_param_bound(bound));
        twin.signature.generics.make_where_clause().predicates.extend(sized.clone());
        let (twin, conditions) = (default_twin(&twin, method, &name, &is_marked)?, conditions(&method.attrs));
        twins.push(TraitItem::Verbatim(quote!(#conditions #quiet #twin)));
    }
    require_values_of_constants(&mut definition, private);
    let mut mirrors = AddMirrors(private);
    mirrors.extend(&mut definition.supertraits);
    mirrors.visit_generics_mut(&mut definition.generics);
    for item in &mut definition.items {
        if let TraitItem::Type(associated) = item {
            mirrors.visit_trait_item_type_mut(associated);
        }
    }
    let names = inherent::equip_trait(&mut definition, sized.as_ref(), private);
    let mark = unsized_bounds::equip_trait(&mut definition, is_for_slices, private);
    definition.items.extend(twins);
    definition.items.push(parse_quote! {
        #quiet fn the_trait_is_marked_ka_device() -> bool where #sized { false }
    });
    Ok(quote!(#definition #names #mark))
}

/// What a trait has for an `impl` that gives no twin of its own. Unless that `is_marked`, it may have
/// replaced the default body, and is refused.
fn default_twin(
    twin: &Twin<'_>,
    method: &syn::TraitItemFn,
    name: &Ident,
    is_marked: &TokenStream,
) -> syn::Result<TokenStream> {
    let (refuse, signature) = (twin.refusing(name, &method.attrs), &twin.signature);
    Ok(match method.default.as_ref().filter(|_| !is_host_only(&method.attrs, &method.sig)) {
        Some(body) => {
            let describe = twin.describe(body, None)?;
            twin.with_description(&quote!(if #is_marked { #describe } else { #refuse }))
        }
        // No type could stand for the result, so here it is rustc that refuses.
        None if twin.has_opaque_result => quote!(#signature;),
        None => twin.with_description(&refuse),
    })
}

/// The host computes a constant, so generic code must know that the type of `T::ZERO` is a `Value`.
fn require_values_of_constants(definition: &mut ItemTrait, private: &Private) {
    /// Collects the segment after each `Self` that starts a type.
    struct SelfTypes(Vec<Option<Ident>>);
    impl Visit<'_> for SelfTypes {
        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            if ty.path.segments[0].ident == "Self" {
                self.0.push(ty.path.segments.get(1).map(|segment| segment.ident.clone()));
            }
            syn::visit::visit_type_path(self, ty);
        }
    }
    let mut used = SelfTypes(Vec::new());
    for item in &definition.items {
        if let TraitItem::Const(constant) = item {
            used.visit_type(&constant.ty);
        }
    }
    if used.0.contains(&None) {
        definition.supertraits.push(parse_quote!(#private::Value));
    }
    for item in &mut definition.items {
        if let TraitItem::Type(associated) = item
            && used.0.contains(&Some(associated.ident.clone()))
        {
            associated.bounds.push(parse_quote!(#private::Value));
        }
    }
}

fn expand_module(mut module: ItemMod) -> syn::Result<TokenStream> {
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(module, "`#[ka::device]` needs the module's items inline: `mod name { .. }`"));
    };
    for item in items {
        note_function(item);
        *item = Item::Verbatim(expand_nested(item.clone())?);
    }
    Ok(module.into_token_stream())
}
