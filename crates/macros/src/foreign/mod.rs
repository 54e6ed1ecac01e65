//! How the names of other crates' traits and functions lead to their twins.
//!
//! Users have traits called `Zero` or `Float` too, and so has `ka`. So unlike std's, no name here is taken on trust:
//! rustc is asked which trait it is. `ka_core::crates::num_traits::asking` has the other half of each question.

mod scope;
mod table;

pub use scope::forwarders;

use crate::names::{Private, is_library, last, quiet, twin_of};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{ExprPath, GenericArgument, PathArguments, parse_quote};
use table::{TRAITS, Trait};

/// The traits that may be in play.
fn traits() -> &'static [Trait] {
    if cfg!(feature = "num-traits") && !is_library() { TRAITS } else { &[] }
}

/// A bound that depends on an answer can't imply bounds on an associated type, or for every lifetime. The traits that
/// have or are used with those have names that nothing else is likely to, and rustc [confirms](Namesake::confirm) the guess.
pub fn is_taken_on_trust(name: &Ident) -> bool {
    ["ComplexFloat", "NumAssignOps", "NumAssignRef", "NumOps", "NumRef", "RefNum"].iter().any(|own| name == own)
}

fn goes_through(path: &syn::Path, modules: &[&str]) -> bool {
    path.segments.iter().rev().skip(1).any(|module| modules.iter().any(|name| module.ident == name))
}

/// A path whose last name is that of one of these traits.
pub struct Namesake {
    position: usize,
    /// The path, with no generic arguments.
    bare: syn::Path,
    arguments: Vec<syn::Type>,
    /// Whether the path names the trait's crate, and so needs no question.
    is_certain: bool,
}

impl Namesake {
    pub fn at(path: &syn::Path) -> Option<Self> {
        let position = traits().iter().position(|own| last(path).ident == own.name)?;
        let (mut bare, mut arguments) = (path.clone(), Vec::new());
        if let PathArguments::AngleBracketed(list) = std::mem::take(&mut bare.segments.last_mut()?.arguments) {
            for argument in list.args {
                match argument {
                    GenericArgument::Type(ty) => arguments.push(ty),
                    GenericArgument::AssocType(_) | GenericArgument::Constraint(_) => {}
                    _ => return None,
                }
            }
        }
        let is_through_crate = goes_through(path, &["num_traits", "num_complex"]);
        let is_another = !is_through_crate && goes_through(path, &["self", "ka"]);
        let is_certain = is_through_crate || is_taken_on_trust(&last(path).ident);
        let namesake = Self { position, bare, arguments, is_certain };
        (!is_another && namesake.arguments.len() <= TRAITS[position].parameters).then_some(namesake)
    }

    fn own(&self) -> &'static Trait {
        &TRAITS[self.position]
    }

    fn span(&self) -> Span {
        Span::call_site().located_at(last(&self.bare).ident.span())
    }

    /// Whether every type that has the trait, and the mirrors of those that it extends, has its mirror too.
    pub fn has_blanket_mirror(&self) -> bool {
        self.own().functions().next().is_none()
    }

    /// The trait that holds the twins, with the same arguments.
    pub fn mirror(&self, private: &Private) -> syn::Path {
        let (private, name) = (private.at(self.span()), Ident::new(self.own().name, self.span()));
        let arguments = &self.arguments;
        let arguments = (!arguments.is_empty()).then(|| quote!(::<#(#arguments),*>));
        parse_quote!(#private::num_traits::#name #arguments)
    }

    /// The mirror, where the path is known to be the crate's. Nothing else works as the bound of an associated type.
    pub fn certain_bound(&self, private: &Private) -> Option<syn::Path> {
        self.is_certain.then(|| self.mirror(private))
    }

    /// For a name that is taken on trust, an item that compiles only if the trait implies the crate's.
    pub fn confirm(&self, private: &Private) -> Option<TokenStream> {
        let (bare, span, quiet) = (&self.bare, self.span(), quiet());
        let (private, name) = (private.at(span), Ident::new(self.own().name, span));
        let params = Vec::from_iter((0..self.arguments.len()).map(|number| format_ident!("KaArgument{number}")));
        is_taken_on_trust(&name).then(|| {
            quote_spanned! {span=>
                #quiet const _: () = {
                    fn confirm<KaType: #bare<#(#params),*>, #(#params),*>() {
                        <KaType as #private::num_traits::trusted::#name<#(#params),*>>::IS_THE_CRATES
                    }
                };
            }
        })
    }

    /// A bound that is the mirror if the trait is the crate's, and else holds of every type.
    pub fn bound(&self, private: &Private) -> syn::Path {
        if let Some(mirror) = self.certain_bound(private) {
            return mirror;
        }
        let (Self { position, bare, arguments, .. }, own, span) = (self, self.own(), self.span());
        let private = private.at(span);
        let (module, sample) = (quote!(#private::num_traits), format_ident!("{}", own.sample));
        let (name, conditional) = (Ident::new(own.name, span), format_ident!("{}If", own.name, span = span));
        let samples = Vec::from_iter(arguments.iter().map(|_| &sample));
        let is_it = quote!({
            struct Question<KaType>(KaType);
            #[allow(dead_code)]
            impl<KaType: #bare<#(#samples),*>> Question<KaType> { const KA_IS_IMPLIED: bool = true; }
            const fn answer<KaType: #module::#name<#(#samples),*>>() -> bool {
                #[allow(unused_imports)]
                use #module::NotImplied as _;
                <Question<KaType>>::KA_IS_IMPLIED
            }
            answer::<#sample>()
        });
        parse_quote!(#module::#conditional<#module::Answer<#is_it, #position, #sample>, #(#arguments),*>)
    }

    /// A block with the items or the expression of `marked` if the trait is a marked one, and else with `theirs`.
    pub fn either(&self, marked: &TokenStream, theirs: &TokenStream, private: &Private) -> TokenStream {
        if self.is_certain {
            return quote!({ #theirs });
        }
        // A marked trait has a macro of its name, which then hides the outer one.
        let (bare, alias) = (&self.bare, Ident::new("__KaTrait", self.span()));
        quote!({
            #[allow(unused_imports)]
            use #private::num_traits::of_unmarked_trait as #alias;
            {
                #[allow(unused_imports)]
                use #bare as #alias;
                { #alias! { [#private::num_traits::of_marked_trait] { #marked } { #theirs } } }
            }
        })
    }
}

/// What a function, and the `impl` or trait round it, show of these traits.
#[derive(Clone, Default)]
pub struct Context {
    /// Those that they have as bounds.
    bounds: Vec<usize>,
    /// Whether one of those is certainly the crate's.
    has_certain_bound: bool,
    /// The one that it implements a function of. Its mirror is in scope then.
    implemented: Option<usize>,
}

impl Context {
    pub fn of(signature: &syn::Signature) -> Self {
        let mut context = Self::default();
        context.visit_signature(signature);
        context
    }

    /// Notes that the twin is in an `impl` of the trait at `holder`, which may be one of the mirrors.
    pub fn held_by(&mut self, holder: &syn::Path) {
        self.implemented = Namesake::at(holder).filter(|_| goes_through(holder, &["__private"])).map(|it| it.position);
    }

    /// The twin of a function that is called by its trait, as in `Zero::zero()`. `ordinary` is what a marked trait has.
    /// `is_of_numbers` says that primitives have the function too, so that `Float::sqrt` may go through an alias of one.
    pub fn twin(
        &self,
        path: &ExprPath,
        is_of_numbers: bool,
        ordinary: &TokenStream,
        private: &Private,
    ) -> Option<TokenStream> {
        let mut owner = path.path.clone();
        let mut function = owner.segments.pop()?.into_value();
        owner.segments.pop_punct()?;
        let namesake = Namesake::at(&owner).filter(|it| it.own().has(&function.ident.to_string()))?;
        let may_be_type = is_of_numbers && ["Float", "Real", "Signed"].contains(&namesake.own().name);
        let is_trait_here =
            self.bounds.contains(&namesake.position) || self.has_certain_bound || self.implemented.is_some();
        if may_be_type && path.qself.is_none() && !namesake.is_certain && !is_trait_here {
            return None;
        }
        let (mirror, span) = (namesake.mirror(private), function.ident.span());
        function.ident = twin_of(&function.ident);
        let theirs = match &path.qself {
            Some(syn::QSelf { ty, .. }) => quote_spanned!(span=> <#ty as #mirror>::#function),
            None => quote_spanned!(span=> #mirror::#function),
        };
        let twin = namesake.either(ordinary, &theirs, private);
        Some(quote_spanned!(span=> (#twin)))
    }
}

impl Visit<'_> for Context {
    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        if let Some(namesake) = Namesake::at(&bound.path) {
            self.bounds.push(namesake.position);
            self.has_certain_bound |= namesake.is_certain;
        }
        visit::visit_trait_bound(self, bound);
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}

/// Whether a path that is called with no arguments names one of `FloatConst`'s functions, which are in capitals.
pub fn is_float_constant(path: &ExprPath) -> bool {
    let is_listed = table::CONSTANTS.split(' ').any(|name| last(&path.path).ident == name);
    cfg!(feature = "num-traits") && is_listed && (path.qself.is_some() || path.path.segments.len() > 1)
}

/// The type that has the twin of a free function of one of these crates, if `path` may name one, and whether the path
/// names that crate.
pub fn function(path: &syn::Path, private: &TokenStream) -> Option<(TokenStream, bool)> {
    let (name, mut found) = (&last(path).ident, None);
    for names in table::crates_with(&name.to_string()).filter(|_| !is_library()) {
        let (module, is_certain) = (Ident::new(names[0], name.span()), goes_through(path, names));
        if is_certain || found.is_none() {
            found = Some((quote_spanned!(name.span()=> #private::#module::free::#name), is_certain));
        }
    }
    found
}
