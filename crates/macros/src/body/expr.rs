//! Expressions that neither jump nor call by name.

use super::variants::Form;
use super::{Body, refuse_cfg, replace};
use crate::adt::field_name;
use crate::names::{helper, helpers, last};
use crate::signature::check_type;
use ka_syntax::{Condition, Expr, ExprKind, FactId, Number};
use proc_macro2::Span;
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Lit, UnOp};

/// See [`Body::settle_amount`].
const MAX_OPEN_SHIFTS: usize = 64;

/// Whether a place may be written. Only then is its `IndexMut` looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    MayWrite,
}

/// The value of a literal number, character or byte. In a pattern, the literal has the sign in it.
pub fn number(literal: &Lit) -> syn::Result<Option<Number>> {
    let (digits, is_float) = match literal {
        Lit::Int(int) => (int.base10_digits(), int.suffix().starts_with('f')),
        Lit::Float(float) => (float.base10_digits(), true),
        Lit::Char(letter) => return Ok(Some(Number::Int(u32::from(letter.value()).into()))),
        Lit::Byte(byte) => return Ok(Some(Number::Int(byte.value().into()))),
        _ => return Ok(None),
    };
    let (digits, is_negated) = digits.strip_prefix('-').map_or((digits, false), |digits| (digits, true));
    let value = if is_float {
        let sign: i8 = if is_negated { -1 } else { 1 };
        let both = digits.parse::<f32>().ok().zip(digits.parse::<f64>().ok());
        both.map(|(single, double)| Number::Float(single.copysign(sign.into()), double.copysign(sign.into())))
    } else {
        let bits = digits.parse::<u128>().ok();
        bits.map(|bits| Number::Int(if is_negated { bits.wrapping_neg() } else { bits } as i128))
    };
    value.map(Some).ok_or_else(|| Error::new(literal.span(), "this number is too large"))
}

/// The value of a literal under any `-`, `!` and brackets. These let a cast decide its type.
fn literal_number(expr: &syn::Expr) -> syn::Result<Option<Number>> {
    Ok(match expr {
        syn::Expr::Lit(literal) => number(&literal.lit)?,
        syn::Expr::Paren(syn::ExprParen { expr, .. }) | syn::Expr::Group(syn::ExprGroup { expr, .. }) => {
            literal_number(expr)?
        }
        syn::Expr::Unary(unary) => match (unary.op, literal_number(&unary.expr)?) {
            (UnOp::Neg(_), Some(Number::Int(value))) => Some(Number::Int(value.wrapping_neg())),
            (UnOp::Not(_), Some(Number::Int(value))) => Some(Number::Int(!value)),
            (UnOp::Neg(_), Some(Number::Float(single, double))) => Some(Number::Float(-single, -double)),
            _ => None,
        },
        _ => None,
    })
}

impl Body<'_> {
    pub(super) fn expr(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        self.place(expr, Use::Read)
    }

    pub(super) fn boxed(&mut self, expr: &mut syn::Expr) -> syn::Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    pub(super) fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut syn::Expr>) -> syn::Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// A place that is used as it stands, and not to reach a part of it or what it refers to.
    pub(super) fn whole(&mut self, expr: &mut syn::Expr, usage: Use) -> syn::Result<Expr> {
        let place = self.place(expr, usage)?;
        if usage == Use::MayWrite {
            self.scopes.note_write(&place, None);
        }
        Ok(place)
    }

    pub(super) fn place(&mut self, expr: &mut syn::Expr, usage: Use) -> syn::Result<Expr> {
        use syn::Expr as E;
        attributes(expr).map(|attrs| refuse_cfg(attrs)).transpose()?;
        if let Some(value) = literal_number(expr)? {
            return Ok(self.number(expr, value));
        }
        if let E::Macro(call) = expr
            && let Some(confirm) = self.confirm_macro(&call.mac.path)
        {
            let node = self.place(expr, usage)?;
            replace(expr, quote::quote!(({ #confirm; #expr })));
            return Ok(node);
        }
        if let Some(simpler) = self.desugar(expr)? {
            *expr = simpler;
            return self.place(expr, usage);
        }
        let (span, kind) = match expr {
            E::Paren(paren) => return self.place(&mut paren.expr, usage),
            E::Lit(literal) => (literal.span(), self.literal(&literal.lit)?),
            E::Path(_) => return self.path(expr),
            E::Call(_) | E::MethodCall(_) => return self.call(expr),
            E::Macro(_) => return self.std_macro(expr),
            E::Unary(_) => return self.unary(expr, usage),
            E::Binary(binary) => (binary.op.span(), self.binary(binary)?),
            E::Const(block) => (block.const_token.span, ExprKind::Constant(self.constant(expr))),
            E::Tuple(tuple) => (tuple.paren_token.span.open(), ExprKind::Tuple(self.all(&mut tuple.elems)?)),
            E::Array(array) => (array.bracket_token.span.open(), ExprKind::Array(self.all(&mut array.elems)?)),
            E::Repeat(repeat) => {
                let (span, item) = (repeat.bracket_token.span.open(), self.boxed(&mut repeat.expr)?);
                (span, ExprKind::Repeat { item, len: self.observe(expr, "array_len", span) })
            }
            E::Struct(_) | E::Range(_) => return self.construct(expr),
            E::Field(field) => {
                let base = Box::new(self.place(&mut field.base, usage)?);
                (field.dot_token.span, ExprKind::Field { base, name: field_name(&field.member) })
            }
            E::Index(index) => (index.bracket_token.span.open(), self.index(index, usage)?),
            E::Reference(reference) => {
                let mutable = reference.mutability.is_some();
                let place = self.whole(&mut reference.expr, if mutable { Use::MayWrite } else { Use::Read })?;
                (reference.and_token.span, ExprKind::Borrow { place: Box::new(place), mutable })
            }
            E::Cast(cast) if matches!(*cast.ty, syn::Type::Reference(_)) => {
                check_type(&cast.ty)?;
                let (span, value) = (cast.as_token.span, self.boxed(&mut cast.expr)?);
                (span, ExprKind::Coerce { value, to: self.observe(expr, "coerced_to", span) })
            }
            E::Cast(cast) => {
                check_type(&cast.ty)?;
                let outer = std::mem::replace(&mut self.in_cast, true);
                let (span, value) = (cast.as_token.span, self.boxed(&mut cast.expr)?);
                self.in_cast = outer;
                (span, ExprKind::Cast { value, to: self.observe(expr, "number_type", span) })
            }
            E::Assign(assign) => {
                let place = Box::new(self.whole(&mut assign.left, Use::MayWrite)?);
                self.scopes.note_assignment(&place);
                (assign.eq_token.span, ExprKind::Assign { place, value: self.boxed(&mut assign.right)? })
            }
            _ => return self.control(expr),
        };
        Ok(self.node(span, kind))
    }

    /// Lets a slot see the type of `expr`, and reads a fact from it.
    pub(super) fn observe(&mut self, expr: &mut syn::Expr, reader: &str, span: Span) -> FactId {
        let slot = self.see(expr, span);
        self.slots.fact(reader, &[&slot], span)
    }

    fn see(&mut self, expr: &mut syn::Expr, span: Span) -> syn::Ident {
        let (slot, see) = (self.slots.slot(span), helper("see", span));
        replace(expr, quote_spanned!(span=> #see(#slot, #expr)));
        slot
    }

    /// As `see`, but `expr` stays a place, may be unsized, and is not coerced to what is expected of it.
    fn peek(&mut self, expr: &mut syn::Expr, span: Span) -> syn::Ident {
        let (slot, peek) = (self.slots.slot(span), helper("peek", span));
        replace(expr, quote_spanned!(span=> (*#peek(#slot, &(#expr)))));
        slot
    }

    /// Has the host compute `expr`.
    pub(super) fn constant(&mut self, expr: &mut syn::Expr) -> FactId {
        let span = expr.span();
        let (slot, sink, evaluate) = (self.slots.slot(span), self.temporary(span), helper("evaluate", span));
        replace(expr, quote_spanned!(span=> #evaluate(#slot, |#sink| #sink.take(&#expr))));
        self.slots.fact("constant", &[&slot], span)
    }

    fn number(&mut self, expr: &mut syn::Expr, value: Number) -> Expr {
        let span = expr.span();
        let ty = if self.in_cast {
            // A cast's type reaches a literal through a block, but not through a call.
            let (slot, expected) = (self.slots.slot(span), helper("expected", span));
            let label = syn::Lifetime::new("'__ka_literal", Span::mixed_site());
            replace(expr, quote_spanned!(span=> (#label: { break #label #expected(#slot); #expr })));
            self.slots.fact("number_type", &[&slot], span)
        } else {
            self.observe(expr, "number_type", span)
        };
        self.node(span, ExprKind::Number { value, ty })
    }

    fn literal(&self, literal: &Lit) -> syn::Result<ExprKind> {
        match literal {
            Lit::Bool(flag) => Ok(ExprKind::Bool(flag.value)),
            Lit::Str(text) => Ok(ExprKind::Text(text.value())),
            Lit::ByteStr(bytes) => Ok(ExprKind::Bytes(bytes.value())),
            _ => Err(Error::new(literal.span(), "a kernel can't use this kind of literal")),
        }
    }

    fn unary(&mut self, expr: &mut syn::Expr, usage: Use) -> syn::Result<Expr> {
        let syn::Expr::Unary(unary) = expr else { unreachable!("the caller matched it") };
        let span = unary.op.span();
        let kind = if let UnOp::Deref(_) = unary.op {
            ExprKind::Deref(Box::new(self.place(&mut unary.expr, usage)?))
        } else {
            let (args, slot) = (vec![self.expr(&mut unary.expr)?], self.peek(&mut unary.expr, span));
            let reader = if matches!(unary.op, UnOp::Neg(_)) { "neg" } else { "not" };
            ExprKind::Call { callee: self.slots.operator(reader, &slot, &slot, span), args }
        };
        Ok(self.node(span, kind))
    }

    /// An operand, and a slot that has its type.
    fn operand(
        &mut self,
        expr: &mut syn::Expr,
        usage: Use,
        is_place: bool,
        span: Span,
    ) -> syn::Result<(Expr, syn::Ident)> {
        if !self.in_cast
            && let Some(value) = literal_number(expr)?
        {
            let slot = self.see(expr, span);
            let ty = self.slots.fact("number_type", &[&slot], span);
            return Ok((self.node(span, ExprKind::Number { value, ty }), slot));
        }
        let operand = self.whole(expr, usage)?;
        Ok((operand, if is_place { self.peek(expr, span) } else { self.see(expr, span) }))
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> syn::Result<ExprKind> {
        let (span, symbol) = (binary.op.span(), binary.op.to_token_stream().to_string());
        let Some(reader) = operator_method(&symbol) else {
            let (left, right) = (self.expr(&mut binary.left)?, self.boxed(&mut binary.right)?);
            let is_or = matches!(binary.op, BinOp::Or(_));
            let early = Box::new(self.node(span, ExprKind::Bool(is_or)));
            let (then, otherwise) = if is_or { (early, right) } else { (right, early) };
            return Ok(ExprKind::If { conditions: vec![Condition::Bool(left)], then, otherwise: Some(otherwise) });
        };
        let (assigns, compares) = (reader.ends_with("_assign"), reader.len() == 2);
        let is_unsuffixed = matches!(&*binary.right, syn::Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) if int.suffix().is_empty());
        let usage = if assigns { Use::MayWrite } else { Use::Read };
        let (left, left_slot) = self.operand(&mut binary.left, usage, assigns || compares, span)?;
        let (right, right_slot) = self.operand(&mut binary.right, Use::Read, compares, span)?;
        if reader.starts_with("sh")
            && matches!(right.kind, ExprKind::Number { value: Number::Int(0..128), .. })
            && is_unsuffixed
        {
            self.settle_amount(&mut binary.right, &left_slot, span);
        }
        let callee = self.slots.operator(&reader, &left_slot, &right_slot, span);
        Ok(match (assigns, compares) {
            (true, _) => ExprKind::CompoundAssign { callee, place: Box::new(left), value: Box::new(right) },
            (_, true) => ExprKind::Compare { callee, left: Box::new(left), right: Box::new(right) },
            _ => ExprKind::Call { callee, args: vec![left, right] },
        })
    }

    /// rustc leaves the type of the `3` in `x >> 3` open to the end, which slows all that follows. This
    /// settles it, but fails if `x` has no type yet and then gets no integer's. So it is for long bodies.
    fn settle_amount(&mut self, amount: &mut syn::Expr, shifted: &syn::Ident, span: Span) {
        self.literal_shifts += 1;
        if self.literal_shifts > MAX_OPEN_SHIFTS {
            replace(amount, quote_spanned!(span=> #shifted.ka_amount(#amount)));
        }
    }

    fn index(&mut self, expr: &mut syn::ExprIndex, usage: Use) -> syn::Result<ExprKind> {
        let span = expr.bracket_token.span.join();
        let (base, base_slot) = (Box::new(self.place(&mut expr.expr, usage)?), self.slots.slot(span));
        let (index, index_slot) = self.operand(&mut expr.index, Use::Read, false, span)?;
        let written = &expr.expr;
        let indexed = quote_spanned!(span=> (*(&(#written)).ka_indexed(#base_slot, #index_slot)));
        replace(&mut expr.expr, indexed);
        let shared = self.slots.fact("index", &[&base_slot, &index_slot], span);
        let mutable = (usage == Use::MayWrite).then(|| {
            let helpers = helpers(span);
            self.slots.custom_fact(quote_spanned! {span=>
                #helpers::Indexing(#base_slot, #index_slot).ka_index_mut_if_any()
            })
        });
        Ok(ExprKind::Index { base, index: Box::new(index), shared, mutable })
    }

    /// A struct literal or a range.
    fn construct(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let mut fields = Vec::new();
        let (span, variant, base) = match expr {
            syn::Expr::Struct(literal) => {
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    fields.push((field_name(&field.member), self.expr(&mut field.expr)?));
                }
                let (span, base) =
                    (last(&literal.path).ident.span(), literal.rest.as_mut().map(|rest| self.boxed(rest)));
                let (variant, asked) = self.variant(&literal.path, Form::Braced(Some(literal.to_token_stream())));
                asked.into_iter().for_each(|asked| replace(expr, asked));
                (span, variant, base.transpose()?)
            }
            syn::Expr::Range(range) => {
                let span = range.limits.span();
                for (name, bound) in [("start", &mut range.start), ("end", &mut range.end)] {
                    if let Some(bound) = bound {
                        fields.push((name.to_owned(), self.expr(bound)?));
                    }
                }
                if fields.len() == 2 && matches!(range.limits, syn::RangeLimits::Closed(_)) {
                    fields.push(("exhausted".to_owned(), self.node(span, ExprKind::Bool(false))));
                }
                (span, Default::default(), None)
            }
            _ => unreachable!("the caller matched it"),
        };
        let ty = self.observe(expr, "adt", span);
        Ok(self.node(span, ExprKind::Construct { ty, variant, fields, base }))
    }
}

/// The method of std's trait that a binary operator calls. `&&` and `||` have none.
fn operator_method(symbol: &str) -> Option<String> {
    const METHODS: [(&str, &str); 16] = [
        ("==", "eq"),
        ("!=", "ne"),
        ("<", "lt"),
        ("<=", "le"),
        (">", "gt"),
        (">=", "ge"),
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("&", "bitand"),
        ("|", "bitor"),
        ("^", "bitxor"),
        ("<<", "shl"),
        (">>", "shr"),
    ];
    let method = |symbol: &str| METHODS.iter().find(|(known, _)| *known == symbol).map(|(_, method)| *method);
    method(symbol).map(str::to_owned).or_else(|| Some(format!("{}_assign", method(symbol.strip_suffix('=')?)?)))
}

/// The attributes of an expression, of the kinds that can have them on stable Rust.
pub fn attributes(expr: &mut syn::Expr) -> Option<&mut Vec<syn::Attribute>> {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                $(syn::Expr::$kind(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Assign Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If Index Lit Loop Macro
        Match MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary Unsafe While)
}
