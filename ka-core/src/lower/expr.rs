//! Expressions.

use super::val::{Array, Kind};
use super::{Flow, Lowering, MAX_DEPTH, Place, Val, location};
use crate::ErrorKind;
use crate::description::{AdtDef, Body, Fact};
use ka_syntax::{Expr, ExprKind, FactId, Local, VariantName};
use std::rc::Rc;

impl Lowering {
    /// Runs `lower` at the line of `expr`, within the limits on a kernel's size.
    pub(super) fn visit<T>(&mut self, expr: &'static Expr, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.count_expression()?;
        if self.depth >= MAX_DEPTH {
            self.blame_recursion()?;
            return self.refuse(ErrorKind::LimitExceeded, format!("expressions and calls nest over {MAX_DEPTH} deep"));
        }
        let (outer, syntax) = (self.at, self.source().syntax);
        if !syntax.is_library {
            self.at = location(syntax, expr.at);
        }
        self.depth += 1;
        let result = lower(self);
        (self.at, self.depth) = (outer, self.depth - 1);
        result
    }

    pub(super) fn eval(&mut self, expr: &'static Expr) -> Flow<Val> {
        self.visit(expr, |cx| cx.value_of(expr))
    }

    fn eval_all(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Val>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    /// The place that `expr` names, or a temporary that holds its value.
    pub(super) fn place(&mut self, expr: &'static Expr, to_write: bool) -> Flow<Place> {
        self.visit(expr, |cx| match &expr.kind {
            ExprKind::Local(name) => cx.variable_place(cx.local(*name)),
            ExprKind::Constant(fact) => cx.constant_place(*fact),
            ExprKind::Deref(inner) => cx.place(inner, to_write).and_then(|inner| cx.overloaded_deref(inner, to_write)),
            ExprKind::Field { base, name } => {
                let base = cx.place(base, to_write)?;
                cx.named_field(base, name, to_write)
            }
            ExprKind::Index { base, index, shared, mutable } => {
                let callee = cx.callee(mutable.filter(|_| to_write).unwrap_or(*shared))?;
                let base = cx.place(base, to_write)?;
                let index = cx.eval(index)?;
                let args = vec![cx.receiver(callee, base)?, index];
                cx.call(callee, args).and_then(|element| cx.referent(element))
            }
            _ => cx.value_of(expr).map(|val| cx.fixed(val)),
        })
    }

    pub(super) fn variable_place(&mut self, local: Local) -> Flow<Place> {
        let place = self.frame().locals.get(&local).cloned();
        place.map_or_else(|| self.internal("a variable is not in scope"), Ok)
    }

    pub(super) fn constant_place(&mut self, fact: FactId) -> Flow<Place> {
        let Fact::Constant(key, evaluate) = self.fact(fact) else { return self.internal("a constant was expected") };
        self.host_constant(key, evaluate)
    }

    fn value_of(&mut self, expr: &'static Expr) -> Flow<Val> {
        Ok(match &expr.kind {
            ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Deref(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. } => {
                let place = self.place(expr, false)?;
                self.load(&place)?
            }
            ExprKind::Number { value, ty } => {
                let Fact::Number(ty) = self.fact(*ty) else { return self.internal("a type was expected") };
                self.number(*value, ty)
            }
            ExprKind::Cast { value, to } => {
                let Fact::Number(to) = self.fact(*to) else { return self.internal("a type was expected") };
                let val = self.eval(value)?;
                self.convert(val, to)?
            }
            ExprKind::Coerce { value, to } => {
                let Fact::Type(to) = self.fact(*to) else { return self.internal("a type was expected") };
                let val = self.eval(value)?;
                self.coerce(val, to)?
            }
            ExprKind::Repeat { item, len } => {
                let Fact::Len(len) = self.fact(*len) else { return self.internal("a length was expected") };
                Val::Array(Array::Repeat(Rc::new(self.eval(item)?), len as u64))
            }
            ExprKind::Bool(flag) => self.constant(*flag).into(),
            ExprKind::Text(text) => self.text(text),
            ExprKind::Bytes(bytes) => self.bytes(bytes),
            ExprKind::Function(fact) => Val::Record(Kind::Function(self.callee(*fact)?), Rc::new([])),
            ExprKind::Closure(closure) => self.closure(closure)?,
            ExprKind::Tuple(items) => Val::tuple(self.eval_all(items)?),
            ExprKind::Array(items) => Val::array(self.eval_all(items)?),
            ExprKind::Construct { ty, variant, fields, base } => self.literal(*ty, variant, fields, base.as_deref())?,
            ExprKind::Borrow { place, mutable } => {
                let place = self.place(place, *mutable)?;
                Val::Ref(if *mutable { self.writable(place)? } else { self.shared(place)? })
            }
            ExprKind::Assign { place, value } => {
                let val = self.eval(value)?;
                let place = self.place(place, true)?;
                self.assign(place, &val).map(|()| Val::unit())?
            }
            ExprKind::Panic { unless, message, args } => self.panic(unless.as_deref(), message, args)?,
            ExprKind::Print { to_stderr, message, args } => self.print(*to_stderr, message, args)?,
            ExprKind::Call { .. }
            | ExprKind::MethodCall { .. }
            | ExprKind::ValueCall { .. }
            | ExprKind::Compare { .. }
            | ExprKind::CompoundAssign { .. } => self.call_expr(&expr.kind)?,
            kind => self.control(kind)?,
        })
    }

    /// A reference to a constant array of bytes.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Val {
        Val::Ref(Self::fixed_forever(Val::array(bytes.iter().map(|&byte| self.constant(byte).into()))))
    }

    fn call_expr(&mut self, kind: &'static ExprKind) -> Flow<Val> {
        // Operators on primitives take their operands in an order of their own.
        let is_primitive = |cx: &mut Self, callee| Ok(matches!(cx.resolve(callee)?.body, Body::Builtin(_)));
        let (callee, args) = match kind {
            ExprKind::Call { callee, args } => (self.callee(*callee)?, self.eval_all(args)?),
            ExprKind::MethodCall { callee, receiver, args } => {
                let callee = self.callee(*callee)?;
                let to_write = self.writes_receiver(callee)?;
                let receiver = self.place(receiver, to_write)?;
                let receiver = self.receiver(callee, receiver)?;
                (callee, [vec![receiver], self.eval_all(args)?].concat())
            }
            ExprKind::ValueCall { callee, args } => {
                let (callee, args) = (self.place(callee, false)?, self.eval_all(args)?);
                return self.call_value(callee, args);
            }
            ExprKind::Compare { callee, left, right } => {
                let callee = self.callee(*callee)?;
                let left = if is_primitive(self, callee)? {
                    self.eval(left).map(|val| self.fixed(val))?
                } else {
                    self.place(left, false)?
                };
                (callee, vec![Val::Ref(left), Val::Ref(self.place(right, false)?)])
            }
            ExprKind::CompoundAssign { callee, place, value } => {
                let callee = self.callee(*callee)?;
                let early = if is_primitive(self, callee)? { Some(self.eval(value)?) } else { None };
                let place = self.place(place, true).and_then(|place| self.writable(place))?;
                (callee, vec![Val::Ref(place), early.map_or_else(|| self.eval(value), Ok)?])
            }
            _ => return self.internal("a call was expected"),
        };
        self.call(callee, args)
    }

    fn literal(
        &mut self,
        ty: FactId,
        name: &VariantName,
        written: &'static [(String, Expr)],
        base: Option<&'static Expr>,
    ) -> Flow<Val> {
        let Fact::Adt(definition) = self.fact(ty) else { return self.internal("a struct or enum was expected") };
        let definition = Rc::new(definition());
        let variant = self.variant(&definition, name, &Vec::from_iter(written.iter().map(|(name, _)| &**name)))?;
        let mut fields = Vec::new();
        for (name, expr) in written {
            let Some(position) = definition.field(variant, name) else { return self.internal("a field is missing") };
            fields.push((position, self.eval(expr)?));
        }
        let is_missing = |position: &usize| fields.iter().all(|(own, _)| own != position);
        let missing: Vec<_> = definition.variants[variant].fields.clone().filter(is_missing).collect();
        match base {
            None if !missing.is_empty() => return Ok(Val::Record(Kind::Constructor(definition, variant), Rc::new([]))),
            None => {}
            Some(base) => {
                let base = self.place(base, false)?;
                for position in missing {
                    let field = self.field(&base, position)?;
                    fields.push((position, self.load(&field)?));
                }
            }
        }
        self.construct(&definition, variant, fields)
    }

    /// A struct or variant, from the position and value of each field.
    pub(super) fn construct(
        &mut self,
        definition: &Rc<AdtDef>,
        variant: usize,
        fields: Vec<(usize, Val)>,
    ) -> Flow<Val> {
        // One of std's needs it only for an array's iterator, or for a field that was refused already.
        if definition.needs_drop && definition.module.is_some() {
            return self
                .unsupported(format_args!("a kernel never runs `Drop`, so it can't make a `{}`", definition.path()));
        }
        let mut row = vec![Val::Unset; definition.fields.len()];
        if definition.is_enum {
            row[0] = self.constant(variant as u32).into();
        }
        for (position, val) in fields {
            row[position] = self.coerce(val, definition.fields[position].ty)?;
        }
        Ok(Val::Record(Kind::Adt(definition.clone()), row.into()))
    }

    /// `Some(val)` if `is_some`, and else `None`, with no branch.
    pub(crate) fn option(&mut self, is_some: Val, val: Val, definition: AdtDef) -> Flow<Val> {
        let is_some = self.scalar(is_some)?;
        Ok(Val::Record(Kind::Adt(Rc::new(definition)), [self.cast(is_some, ka_ir::Type::U32).into(), val].into()))
    }
}
