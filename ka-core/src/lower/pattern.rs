//! Matching patterns against places.
//!
//! A test that fails jumps to an exit, so what a pattern binds stays in scope for the code after it.
//! With no exit, rustc has shown that the pattern matches, and nothing is tested.

use super::flow::Exit;
use super::place::Holds;
use super::val::{Array, Kind};
use super::{Flow, Lowering, Place, Stop, Val};
use crate::description::AdtDef;
use ka_ir::{BinaryOp, CompareOp, Value};
use ka_syntax::{BindMode, Bound, Condition, Expr, Local, Pat, Pattern};
use std::ops::Range;

fn borrows_mutably(pat: &Pat) -> bool {
    match pat {
        Pat::Wild | Pat::Unit(_) | Pat::Equal(_) | Pat::Range { .. } | Pat::Or(_) => false,
        Pat::Bind { mode, inner, .. } => *mode == BindMode::RefMut || borrows_mutably(inner),
        Pat::Deref(inner) => borrows_mutably(inner),
        Pat::Tuple { front, back, .. } => front.iter().chain(back).any(borrows_mutably),
        Pat::Struct { fields, .. } => fields.iter().any(|(_, field)| borrows_mutably(field)),
        Pat::Slice { front, rest, back } => front.iter().chain(rest.as_deref()).chain(back).any(borrows_mutably),
    }
}

/// How a pattern is being matched.
#[derive(Clone, Copy)]
struct Matching {
    fail: Option<Exit>,
    /// Whether a reference was matched by a pattern without `&`, so that plain names bind references.
    by_reference: bool,
}

impl Lowering {
    pub(super) fn local_name(&self, local: Local) -> &'static str {
        &self.source().syntax.locals[local as usize]
    }

    /// The place that `patterns` are matched against.
    pub(super) fn matched_place(
        &mut self,
        expr: &'static Expr,
        patterns: impl IntoIterator<Item = &'static Pattern>,
    ) -> Flow<Place> {
        self.place(expr, patterns.into_iter().flat_map(|pattern| &pattern.alternatives).any(borrows_mutably))
    }

    /// Binds the pattern's variables, or jumps to `fail` if it does not match or `guard` does not hold.
    pub(super) fn bind(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        guard: &'static [Condition],
        fail: Option<Exit>,
    ) -> Flow<()> {
        let alternative = |cx: &mut Self, pat, fail: Option<Exit>| {
            cx.matches(pat, place.clone(), Matching { fail, by_reference: false })?;
            fail.map_or(Ok(()), |fail| cx.test(guard, fail))
        };
        let (last, others) = pattern.alternatives.split_last().expect("a pattern has an alternative");
        if others.is_empty() {
            return alternative(self, last, fail);
        }
        let locals = pattern.bindings.iter().copied().chain(guard.iter().flat_map(|condition| match condition {
            Condition::Let(pattern, _) => pattern.bindings.iter().copied(),
            Condition::Bool(_) => [].iter().copied(),
        }));
        let bound = self.scope(|cx, done| {
            for pat in others {
                let lower =
                    |cx: &mut Self, next| alternative(cx, pat, Some(next)).and_then(|()| cx.pack(locals.clone()));
                if let Some(bound) = cx.attempt(done, lower)? {
                    return Ok(bound);
                }
            }
            alternative(cx, last, fail).and_then(|()| cx.pack(locals.clone()))
        })?;
        self.unpack(locals, bound)
    }

    /// `let pattern = place else { otherwise };`
    pub(super) fn bind_or_else(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        otherwise: &'static Expr,
    ) -> Flow<()> {
        let locals = pattern.bindings.iter().copied();
        let bound = self.scope(|cx, done| {
            let lower =
                |cx: &mut Self, fail| cx.bind(pattern, place, &[], Some(fail)).and_then(|()| cx.pack(locals.clone()));
            cx.attempt(done, lower)?.map_or_else(|| cx.eval(otherwise).and_then(|_| cx.unreachable()), Ok)
        })?;
        self.unpack(locals, bound)
    }

    /// The values of variables, to carry to where paths join.
    fn pack(&mut self, locals: impl Iterator<Item = (Local, bool)>) -> Flow<Val> {
        let values = locals.map(|(local, _)| self.variable_place(local).and_then(|place| self.load(&place)));
        Ok(Val::tuple(values.collect::<Flow<Vec<_>>>()?))
    }

    fn unpack(&mut self, locals: impl Iterator<Item = (Local, bool)>, packed: Val) -> Flow<()> {
        let Val::Record(_, values) = packed else { return self.internal("bindings were expected") };
        locals.zip(values.iter()).try_for_each(|((local, is_mut), val)| self.declare(local, is_mut, val.clone()))
    }

    fn declare(&mut self, local: Local, is_mut: bool, val: Val) -> Flow<()> {
        let place = if is_mut || self.holds_cell(&val) {
            self.variable(self.local_name(local), &val)?
        } else {
            self.fixed(val)
        };
        self.frame().locals.insert(local, place);
        Ok(())
    }

    fn require(&mut self, fail: Option<Exit>, holds: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<()> {
        fail.map_or(Ok(()), |fail| holds(self).and_then(|holds| self.jump_unless(holds, fail)))
    }

    fn matches(&mut self, pat: &'static Pat, mut place: Place, mut how: Matching) -> Flow<()> {
        if !matches!(pat, Pat::Wild | Pat::Bind { .. } | Pat::Deref(_) | Pat::Or(_)) {
            how.by_reference |= matches!(self.holds(&place), Holds::Reference);
            place = self.deref_all(place)?;
        }
        match pat {
            Pat::Wild => Ok(()),
            Pat::Bind { local, mode, inner } => {
                self.matches(inner, place.clone(), how)?;
                let val = match mode {
                    BindMode::RefMut => Val::Ref(self.writable(place)?),
                    BindMode::Ref => Val::Ref(place),
                    BindMode::Plain if how.by_reference => Val::Ref(place),
                    BindMode::Plain | BindMode::Mut => self.load(&place)?,
                };
                self.declare(*local, *mode == BindMode::Mut, val)
            }
            Pat::Deref(inner) => {
                let referent = self.deref(&place)?;
                self.matches(inner, referent, Matching { by_reference: false, ..how })
            }
            Pat::Or(_) | Pat::Equal(_) | Pat::Range { .. } if how.fail.is_none() => Ok(()),
            Pat::Or(cases) => {
                let any = self.scope(|cx, done| {
                    for case in cases {
                        let lower = |cx: &mut Self, next| {
                            cx.matches(case, place.clone(), Matching { fail: Some(next), ..how }).map(|()| Val::unit())
                        };
                        if let Some(unit) = cx.attempt(done, lower)? {
                            return Ok(unit);
                        }
                    }
                    how.fail.map_or(Err(Stop::Diverged), |fail| cx.jump(fail, &Val::unit()))
                });
                any.map(drop)
            }
            Pat::Equal(bound) => {
                let expected = self.bound(bound, &place)?;
                self.equals(&place, expected, how.fail)
            }
            Pat::Range { start, end, inclusive } => {
                let val = self.load(&place)?;
                if let Some(start) = start {
                    let start = self.bound(start, &place)?;
                    self.require(how.fail, |cx| cx.comparison(CompareOp::Le, start, val.clone()))?;
                }
                let Some(end) = end else { return Ok(()) };
                let (end, op) = (self.bound(end, &place)?, if *inclusive { CompareOp::Le } else { CompareOp::Lt });
                self.require(how.fail, |cx| cx.comparison(op, val, end))
            }
            Pat::Unit(name) => match self.holds(&place) {
                Holds::Nothing => self.unreachable(),
                Holds::Record(Kind::Adt(own), _) => {
                    let variant = self.variant(&own, name, &[])?;
                    if !own.variants[variant].fields.is_empty() {
                        return self.misspelled(name);
                    }
                    self.enter_variant(&place, |_, _| Ok(variant), how.fail).map(drop)
                }
                _ => self.misspelled(name),
            },
            Pat::Tuple { variant, front, back } => {
                let named = |cx: &Self, own: &AdtDef| variant.as_ref().map_or(Ok(0), |name| cx.variant(own, name, &[]));
                let fields = self.enter_variant(&place, named, how.fail)?;
                let mut pairs = front.iter().zip(fields.clone()).chain(back.iter().zip(fields.end - back.len()..));
                pairs.try_for_each(|(pat, position)| {
                    self.field(&place, position).and_then(|field| self.matches(pat, field, how))
                })
            }
            Pat::Struct { variant, fields } => {
                let names = Vec::from_iter(fields.iter().map(|(name, _)| &**name));
                let positions = self.enter_variant(&place, |cx, own| cx.variant(own, variant, &names), how.fail)?;
                let Holds::Record(Kind::Adt(definition), _) = self.holds(&place) else {
                    return self.unsupported(format_args!("a kernel can't take `{}` apart", variant.name));
                };
                fields.iter().try_for_each(|(name, pat)| {
                    let Some(position) = positions.clone().find(|&position| definition.fields[position].name == name)
                    else {
                        return self.internal("a field is missing");
                    };
                    self.field(&place, position).and_then(|field| self.matches(pat, field, how))
                })
            }
            Pat::Slice { front, rest, back } => self.matches_slice(&place, front, rest.as_deref(), back, how),
        }
    }

    /// Tests that a record is the variant that `choose` gives, and gives the positions of that variant's fields.
    fn enter_variant(
        &mut self,
        place: &Place,
        choose: impl FnOnce(&Self, &AdtDef) -> Flow<usize>,
        fail: Option<Exit>,
    ) -> Flow<Range<usize>> {
        let definition = match self.holds(place) {
            Holds::Record(Kind::Adt(definition), _) if definition.is_enum => definition,
            Holds::Record(_, fields) => return Ok(0..fields),
            Holds::Nothing => return self.unreachable(),
            _ => return Ok(0..0),
        };
        let variant = choose(self, &definition)?;
        let fields = definition.variants[variant].fields.clone();
        if let Some(first) = fields.clone().next() {
            let first = self.field(place, first)?;
            if let Holds::Nothing = self.holds(&first) {
                // This variant was never stored here.
                return match fail {
                    Some(fail) => self.jump(fail, &Val::unit()),
                    None => self.unreachable(),
                };
            }
        }
        self.require(fail, |cx| {
            let tag = cx.field(place, 0).and_then(|tag| cx.scalar(Val::Ref(tag)))?;
            Ok(cx.compare_with(CompareOp::Eq, tag, variant as u64))
        })?;
        Ok(fields)
    }

    fn matches_slice(
        &mut self,
        place: &Place,
        front: &'static [Pat],
        rest: Option<&'static Pat>,
        back: &'static [Pat],
        how: Matching,
    ) -> Flow<()> {
        let (len, named) = (self.len(place)?, self.constant((front.len() + back.len()) as u64));
        self.require(how.fail, |cx| {
            Ok(cx.compare(if rest.is_some() { CompareOp::Le } else { CompareOp::Eq }, named, len))
        })?;
        for (position, pat) in front.iter().enumerate() {
            let index = self.constant(position as u64);
            self.element(place, index).and_then(|element| self.matches(pat, element, how))?;
        }
        if let Some(rest @ Pat::Bind { .. }) = rest {
            let (start, count) = (self.constant(front.len() as u64), self.binary(BinaryOp::Sub, len, named));
            self.subslice(place, start, count).and_then(|middle| self.matches(rest, middle, how))?;
        }
        back.iter().enumerate().try_for_each(|(position, pat)| {
            let index = self.binary_with(BinaryOp::Sub, len, (back.len() - position) as u64);
            self.element(place, index).and_then(|element| self.matches(pat, element, how))
        })
    }

    /// A value in a pattern that is matched with `place`.
    fn bound(&mut self, bound: &Bound, place: &Place) -> Flow<Val> {
        match *bound {
            Bound::Constant(fact) => self.constant_place(fact).and_then(|constant| self.load(&constant)),
            Bound::Number(number) => {
                let val = self.load(place)?;
                Ok(self.number(number, self.number_type(&val)?))
            }
        }
    }

    /// Tests a place against a constant, part by part.
    fn equals(&mut self, place: &Place, expected: Val, fail: Option<Exit>) -> Flow<()> {
        let place = self.deref_all(place.clone())?;
        match self.load_through(expected)? {
            Val::Record(kind, fields) => {
                let mut variant = 0;
                if let (Kind::Adt(definition), Some(&Val::Scalar(tag))) = (&kind, fields.first())
                    && definition.is_enum
                {
                    variant = self.known(tag).unwrap_or(0) as usize;
                }
                self.enter_variant(&place, |_, _| Ok(variant), fail)?.try_for_each(|position| {
                    self.field(&place, position).and_then(|field| self.equals(&field, fields[position].clone(), fail))
                })
            }
            Val::Array(Array::Items(items)) => {
                self.require(fail, |cx| {
                    cx.len(&place).map(|len| cx.compare_with(CompareOp::Eq, len, items.len() as u64))
                })?;
                items.iter().enumerate().try_for_each(|(index, item)| {
                    let index = self.constant(index as u64);
                    self.element(&place, index).and_then(|element| self.equals(&element, item.clone(), fail))
                })
            }
            expected => self.require(fail, |cx| cx.comparison(CompareOp::Eq, Val::Ref(place), expected)),
        }
    }
}
