//! Patterns.

use super::expr::{Use, number};
use super::variants::{Extras, Form, own_name};
use super::{Body, refuse_cfg};
use crate::adt::field_name;
use crate::names::{Spelling, last};
use crate::signature::check_type;
use ka_syntax::{BindMode, Bound, Local, Number, Pat, Pattern};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Error, Lit, parse_quote};

/// The most alternatives that the `|`s with bindings in one pattern may multiply out to.
const MAX_ALTERNATIVES: usize = 256;

/// How a pattern uses the place that it matches.
pub fn use_of(pattern: &syn::Pat) -> Use {
    struct Finder(Use);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            if binding.by_ref.is_some() && binding.mutability.is_some() {
                self.0 = Use::MayWrite;
            }
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(Use::Read);
    finder.visit_pat(pattern);
    finder.0
}

#[derive(Default)]
struct Walk {
    bindings: Vec<(Ident, Local, bool)>,
    /// While in a later alternative of a `|`: the bindings that it must repeat.
    repeats: Vec<(Ident, Local)>,
    extras: Extras,
    /// Whether rustc requires this part of the pattern to match every value.
    must_match: bool,
}

/// Every way to pick one alternative from each list.
fn product(lists: Vec<Vec<Pat>>) -> Vec<Vec<Pat>> {
    lists.into_iter().fold(vec![Vec::new()], |heads, list| {
        let rows =
            heads.iter().flat_map(|head| list.iter().map(move |item| [&head[..], std::slice::from_ref(item)].concat()));
        rows.take(MAX_ALTERNATIVES + 1).collect()
    })
}

fn is_rest(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, syn::Pat::Rest(_)),
    }
}

impl Body<'_> {
    /// Declares the pattern's variables.
    pub(super) fn pattern(&mut self, pattern: &mut syn::Pat, must_match: bool) -> syn::Result<(Pattern, Extras)> {
        let mut walk = Walk { must_match, ..Walk::default() };
        let alternatives = self.alternatives(pattern, &mut walk)?;
        if alternatives.len() > MAX_ALTERNATIVES {
            let message = format!("this pattern binds its variables in over {MAX_ALTERNATIVES} ways: split it");
            return Err(Error::new_spanned(pattern, message));
        }
        for (name, local, _) in &walk.bindings {
            self.scopes.declare_variable(name, *local);
        }
        let bindings = walk.bindings.into_iter().map(|(_, local, is_mut)| (local, is_mut)).collect();
        Ok((Pattern { alternatives, bindings }, walk.extras))
    }

    /// The pattern of a parameter or a `for`. It adds to the statements that go `first` in the body.
    pub(super) fn irrefutable(&mut self, pattern: &mut syn::Pat, first: &mut TokenStream) -> syn::Result<Pattern> {
        let (tree, extras) = self.pattern(pattern, true)?;
        if !extras.constants.is_empty() {
            return Err(Error::new_spanned(pattern, "a kernel can't have a constant in this pattern: use `_`"));
        }
        if !extras.names.is_empty() {
            let whole = self.temporary(proc_macro2::Span::call_site());
            let untyped = if let syn::Pat::Type(typed) = pattern { &mut typed.pat } else { pattern };
            *untyped = syn::Pat::Verbatim(quote!(#whole @ (#untyped)));
            first.extend(extras.statements(&quote!(#whole)));
        }
        Ok(tree)
    }

    fn alternatives(&mut self, pattern: &mut syn::Pat, walk: &mut Walk) -> syn::Result<Vec<Pat>> {
        use syn::Pat as P;
        let one = match pattern {
            P::Wild(_) | P::Rest(_) => Pat::Wild,
            P::Paren(paren) => return self.alternatives(&mut paren.pat, walk),
            P::Type(typed) => {
                check_type(&typed.ty)?;
                return self.alternatives(&mut typed.pat, walk);
            }
            P::Ident(name) if !self.is_variable(name, walk) => {
                let name = &name.ident;
                self.named(parse_quote!(#name), walk)
            }
            P::Ident(binding) => return self.binding(binding, walk),
            P::Path(path) => self.named(path.clone(), walk),
            P::Lit(syn::ExprLit { lit: Lit::ByteStr(bytes), .. }) => {
                let front = bytes.value().into_iter().map(|byte| Pat::Equal(Bound::Number(Number::Int(byte.into()))));
                Pat::Slice { front: front.collect(), rest: None, back: Vec::new() }
            }
            P::Lit(literal) => Pat::Equal(self.bound(&literal.clone().into(), walk)?),
            P::Range(range) => {
                let mut bound =
                    |end: &Option<Box<syn::Expr>>| end.as_ref().map(|end| self.bound(end, walk)).transpose();
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                Pat::Range { start: bound(&range.start)?, end: bound(&range.end)?, inclusive }
            }
            P::Reference(reference) => {
                let first = walk.extras.names.len();
                let (inner, mutability) = (self.alternatives(&mut reference.pat, walk)?, reference.mutability);
                walk.extras.nest(first, |inner| quote!(&#mutability #inner));
                return Ok(inner.into_iter().map(|inner| Pat::Deref(Box::new(inner))).collect());
            }
            P::Or(or) => return self.or(or, walk),
            P::Tuple(tuple) => {
                let make = |front, _, back| Pat::Tuple { variant: None, front, back };
                return self.sequence(&mut tuple.elems, walk, |items| quote!((#items)), make);
            }
            P::TupleStruct(tuple) => {
                let (path, form) = (&tuple.path, Form::Tuple { fields: tuple.elems.len() });
                let variant = Some(self.matched_variant(path, form, walk));
                let make = |front, _, back| Pat::Tuple { variant: variant.clone(), front, back };
                return self.sequence(&mut tuple.elems, walk, |items| quote!(#path(#items)), make);
            }
            P::Slice(slice) => {
                let make = |front, rest, back| Pat::Slice { front, rest, back };
                return self.sequence(&mut slice.elems, walk, |items| quote!([#items]), make);
            }
            P::Struct(record) => {
                let (mut names, mut lists) = (Vec::new(), Vec::new());
                for field in &mut record.fields {
                    refuse_cfg(&field.attrs)?;
                    field.colon_token.get_or_insert_default();
                    names.push(field_name(&field.member));
                    let (first, path, member) = (walk.extras.names.len(), &record.path, &field.member);
                    lists.push(self.alternatives(&mut field.pat, walk)?);
                    walk.extras.nest(first, |inner| quote!(#path { #member: #inner, .. }));
                }
                let variant = self.matched_variant(&record.path, Form::Braced(None), walk);
                let make =
                    |row| Pat::Struct { variant: variant.clone(), fields: names.iter().cloned().zip(row).collect() };
                return Ok(product(lists).into_iter().map(make).collect());
            }
            _ => return Err(Error::new_spanned(pattern, "a kernel can't use this kind of pattern")),
        };
        Ok(vec![one])
    }

    /// A name in a pattern that must match is a variable however it is spelled. Were it a unit struct or a
    /// constant, its type would have one value, so a variable of that name would do as well.
    fn is_variable(&self, name: &syn::PatIdent, walk: &Walk) -> bool {
        let is_decorated = name.by_ref.is_some() || name.mutability.is_some() || name.subpat.is_some();
        let is_lower = Spelling::of(&name.ident) == Spelling::Lower;
        is_lower || is_decorated || walk.must_match || self.scopes.has_variable(&name.ident)
    }

    fn binding(&mut self, binding: &mut syn::PatIdent, walk: &mut Walk) -> syn::Result<Vec<Pat>> {
        let mode = match (binding.by_ref, binding.mutability) {
            (None, None) => BindMode::Plain,
            (None, Some(_)) => BindMode::Mut,
            (Some(_), None) => BindMode::Ref,
            (Some(_), Some(_)) => BindMode::RefMut,
        };
        let local = match walk.repeats.iter().find(|(name, _)| *name == binding.ident) {
            Some((_, local)) => *local,
            None => {
                let local = self.scopes.reserve(&binding.ident.unraw().to_string());
                walk.bindings.push((binding.ident.clone(), local, mode == BindMode::Mut));
                local
            }
        };
        // With `@ _`, rustc refuses a name that is really a constant.
        if !walk.must_match || Spelling::of(&binding.ident) == Spelling::Lower {
            binding.subpat.get_or_insert_with(|| (Default::default(), Box::new(parse_quote!(_))));
        }
        let inner = match &mut binding.subpat {
            Some((_, inner)) => self.alternatives(inner, walk)?,
            None => vec![Pat::Wild],
        };
        Ok(inner.into_iter().map(|inner| Pat::Bind { local, mode, inner: Box::new(inner) }).collect())
    }

    fn or(&mut self, or: &mut syn::PatOr, walk: &mut Walk) -> syn::Result<Vec<Pat>> {
        let (bound, repeated) = (walk.bindings.len(), walk.repeats.len());
        let (mut all, must_match) = (Vec::new(), std::mem::take(&mut walk.must_match));
        for case in &mut or.cases {
            all.extend(self.alternatives(case, walk)?);
            walk.repeats.extend(walk.bindings[bound..].iter().map(|(name, local, _)| (name.clone(), *local)));
        }
        let binds = walk.repeats.len() > repeated || repeated > 0;
        walk.repeats.truncate(repeated);
        walk.must_match = must_match;
        Ok(if binds { all } else { vec![Pat::Or(all)] })
    }

    /// Patterns by position, with at most one `..` among them.
    fn sequence(
        &mut self,
        items: &mut syn::punctuated::Punctuated<syn::Pat, syn::Token![,]>,
        walk: &mut Walk,
        bracket: impl Fn(TokenStream) -> TokenStream,
        make: impl Fn(Vec<Pat>, Option<Box<Pat>>, Vec<Pat>) -> Pat,
    ) -> syn::Result<Vec<Pat>> {
        let rest = items.iter().position(is_rest).unwrap_or(items.len());
        let (mut lists, count) = (Vec::new(), items.len());
        for (position, item) in items.iter_mut().enumerate() {
            let first = walk.extras.names.len();
            lists.push(self.alternatives(item, walk)?);
            walk.extras.nest(first, |inner| {
                let other = |other| if other == rest { quote!(..) } else { quote!(_) };
                let items = (0..count).map(|own| if own == position { inner.clone() } else { other(own) });
                bracket(quote!(#(#items,)*))
            });
        }
        let split = |mut front: Vec<Pat>| {
            let mut back = front.split_off(rest).into_iter();
            make(front, back.next().map(Box::new), back.collect())
        };
        Ok(product(lists).into_iter().map(split).collect())
    }

    /// Where a pattern must match, its type has one variant that it can mean.
    fn matched_variant(&mut self, path: &syn::Path, form: Form, walk: &mut Walk) -> ka_syntax::VariantName {
        let (variant, asked) = if walk.must_match { (own_name(path), None) } else { self.variant(path, form) };
        walk.extras.add_name(asked);
        variant
    }

    /// A unit struct, a unit variant or a constant.
    fn named(&mut self, path: syn::ExprPath, walk: &mut Walk) -> Pat {
        let name = &last(&path.path).ident;
        if Spelling::of(name) == Spelling::Camel {
            return Pat::Unit(self.matched_variant(&path.path, Form::Lone, walk));
        }
        Pat::Equal(self.host_bound(path.into(), walk))
    }

    fn host_bound(&mut self, mut expr: syn::Expr, walk: &mut Walk) -> Bound {
        let fact = self.constant(&mut expr);
        walk.extras.constants.extend(quote!(#expr;));
        Bound::Constant(fact)
    }

    fn bound(&mut self, expr: &syn::Expr, walk: &mut Walk) -> syn::Result<Bound> {
        let value = match expr {
            syn::Expr::Group(group) => return self.bound(&group.expr, walk),
            syn::Expr::Path(_) | syn::Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. }) => {
                return Ok(self.host_bound(expr.clone(), walk));
            }
            syn::Expr::Lit(syn::ExprLit { lit: Lit::Bool(flag), .. }) => Some(Number::Int(flag.value.into())),
            syn::Expr::Lit(literal) => number(&literal.lit)?,
            _ => None,
        };
        value.map(Bound::Number).ok_or_else(|| Error::new_spanned(expr, "a kernel can't match this kind of value"))
    }
}
