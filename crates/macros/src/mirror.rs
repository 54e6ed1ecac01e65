//! Mirrors of std's traits, which hold the twins of their methods.
//!
//! Generic code can find the twin of `a + b` only through a bound, so wherever a bound names one of
//! these traits, its mirror is added.

use crate::foreign::Namesake;
use crate::names::{Private, last};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Token, TypeParamBound, parse_quote};

pub const OPERATORS: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];
const OTHERS: [&str; 19] = [
    "Neg",
    "Not",
    "Index",
    "IndexMut",
    "PartialEq",
    "PartialOrd",
    "Ord",
    "Default",
    "AsRef",
    "AsMut",
    "From",
    "Into",
    "TryFrom",
    "TryInto",
    "Iterator",
    "DoubleEndedIterator",
    "IntoIterator",
    "Sum",
    "Product",
];
/// These are std's only if the crate has not marked a trait of that name.
const RARE: [&str; 4] = ["Borrow", "BorrowMut", "Hasher", "RangeBounds"];
static OWN_TRAITS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
/// Traits that have no methods to mirror, or whose mirror is that of the trait they extend.
const IMPLIED: [(&str, &str); 3] =
    [("Eq", "PartialEq"), ("ExactSizeIterator", "Iterator"), ("FusedIterator", "Iterator")];
const MARKERS: [&str; 6] = ["Copy", "Send", "Sync", "Unpin", "Pod", "Zeroable"];
const HOST_ONLY: [&str; 14] = [
    "Binary",
    "Debug",
    "Display",
    "LowerExp",
    "LowerHex",
    "Octal",
    "UpperExp",
    "UpperHex",
    "Error",
    "Hash",
    "FromStr",
    "FromIterator",
    "Serialize",
    "Deserialize",
];
const STD_MODULES: [&str; 9] = ["std", "core", "ops", "cmp", "iter", "convert", "default", "borrow", "hash"];

pub fn note_own_trait(name: &syn::Ident) {
    OWN_TRAITS.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_string());
}

/// Whether the path is not plainly std's, and the crate has marked a trait of its name.
fn is_own(path: &syn::Path) -> bool {
    let is_in_std = path.segments.len() > 1 && ["std", "core"].iter().any(|name| path.segments[0].ident == name);
    !is_in_std && OWN_TRAITS.lock().unwrap_or_else(PoisonError::into_inner).contains(&last(path).ident.to_string())
}

fn may_be_std(path: &syn::Path) -> bool {
    path.segments.len() == 1 || STD_MODULES.iter().any(|module| path.segments[0].ident == module)
}

/// The mirror of the trait at `path`, with the same type arguments, if it has one.
pub fn of(path: &syn::Path, private: &Private) -> Option<syn::Path> {
    let mut segment = last(path).clone();
    let name = segment.ident.to_string();
    let is_listed = OTHERS.contains(&&*name) || OPERATORS.contains(&name.strip_suffix("Assign").unwrap_or(&name));
    let is_listed = is_listed || (RARE.contains(&&*name) && !is_own(path));
    if !is_listed || !may_be_std(path) {
        return None;
    }
    if let PathArguments::AngleBracketed(generics) = &mut segment.arguments {
        let args = std::mem::take(&mut generics.args).into_iter();
        generics.args = args.filter(|arg| matches!(arg, GenericArgument::Type(_))).collect();
    }
    let private = private.at(path.span());
    Some(parse_quote!(#private::mirror::#segment))
}

/// The mirror in a call of `owner::function`. A type may have the name of one of the rarer traits.
pub fn of_call(owner: &syn::Path, function: &syn::Ident, private: &Private) -> Option<syn::Path> {
    const STEMS: [&str; 6] = ["borrow", "contains", "end_bound", "finish", "start_bound", "write"];
    let is_rare = RARE.iter().any(|name| owner.segments.last().is_some_and(|owner| owner.ident == name));
    let is_own = is_rare && !STEMS.iter().any(|stem| function.to_string().starts_with(stem));
    (!is_own && !owner.segments.is_empty()).then(|| of(owner, private))?
}

/// The mirror that goes with a bound.
pub fn of_bound(path: &syn::Path, private: &Private) -> Option<syn::Path> {
    match IMPLIED.iter().find(|(name, _)| last(path).ident == name && may_be_std(path)) {
        Some((_, base)) => of(&syn::Ident::new(base, path.span()).into(), private),
        None => of(path, private),
    }
}

/// Whether an `impl` of this trait has nothing for a kernel to call.
pub fn needs_no_twins(path: &syn::Path) -> bool {
    (is_host_trait(path) && !is_own(path)) || path.segments.iter().any(|module| module.ident == "fmt")
}

/// Whether the path ends with the name of such a trait.
pub fn is_host_trait(path: &syn::Path) -> bool {
    let mut known = MARKERS.iter().chain(&HOST_ONLY).chain(IMPLIED.iter().map(|(name, _)| name));
    known.any(|known| last(path).ident == known)
}

/// Adds mirrors to every list of bounds that it visits, outside of bodies.
pub struct AddMirrors<'a>(pub &'a Private);

impl AddMirrors<'_> {
    pub fn extend(&self, bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
        self.extend_with(bounds, |namesake| Some(namesake.bound(self.0)));
    }

    /// `foreign` gives the mirror of what may be another crate's trait.
    fn extend_with(
        &self,
        bounds: &mut Punctuated<TypeParamBound, Token![+]>,
        foreign: impl Fn(Namesake) -> Option<syn::Path>,
    ) {
        let mut mirrors = Vec::new();
        for bound in &*bounds {
            let TypeParamBound::Trait(bound) = bound else { continue };
            if let Some(path) = of_bound(&bound.path, self.0).or_else(|| Namesake::at(&bound.path).and_then(&foreign)) {
                mirrors.push(TypeParamBound::Trait(syn::TraitBound { path, ..bound.clone() }));
            }
        }
        for mirror in mirrors {
            let text = mirror.to_token_stream().to_string();
            if !bounds.iter().any(|bound| bound.to_token_stream().to_string() == text) {
                bounds.push(mirror);
            }
        }
    }
}

macro_rules! visit_bounds {
    ($($visit:ident: $node:ident),*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            visit_mut::$visit(self, node);
            self.extend(&mut node.bounds);
        }
    )*};
}

impl VisitMut for AddMirrors<'_> {
    visit_bounds!(
        visit_type_param_mut: TypeParam,
        visit_predicate_type_mut: PredicateType,
        visit_type_impl_trait_mut: TypeImplTrait,
        visit_constraint_mut: Constraint
    );

    fn visit_trait_item_type_mut(&mut self, node: &mut syn::TraitItemType) {
        visit_mut::visit_trait_item_type_mut(self, node);
        self.extend_with(&mut node.bounds, |namesake| namesake.certain_bound(self.0));
    }

    fn visit_block_mut(&mut self, _: &mut syn::Block) {}
}
