//! Paths and calls, as expressions.

use super::expr::{Use, replace};
use super::paths::{is_associated, is_number_method, may_be_std_function, twin_path, with_twin};
use super::{Body, self_variable};
use crate::function::heap_advice;
use crate::names::{Spelling, helper, last, twin_of};
use ka_syntax::{Expr, ExprKind, FactId, Name};
use proc_macro2::{Ident, Span};
use quote::quote_spanned;
use syn::ExprPath;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

/// Looks through the invisible brackets round a `macro_rules!` fragment.
fn ungroup(expr: &mut syn::Expr) {
    while let syn::Expr::Group(group) = expr
        && matches!(*group.expr, syn::Expr::Group(_) | syn::Expr::Path(_))
    {
        *expr = (*group.expr).clone();
    }
}

impl Body<'_> {
    fn note_method(&mut self, name: &Ident) {
        self.methods.insert(name.clone());
    }

    fn variable(&mut self, path: &mut ExprPath, is_called: bool) -> Option<Name> {
        if is_associated(path) && Spelling::of(&last(&path.path).ident) == Spelling::Lower {
            self.note_method(&last(&path.path).ident);
        }
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        if name == "self" {
            path.path = self_variable(name.span()).into();
        }
        self.scopes.variable(&last(&path.path).ident, is_called)
    }

    /// A path that is not called.
    pub(super) fn path(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let syn::Expr::Path(path) = expr else { unreachable!("the caller matched it") };
        let name = last(&path.path).ident.clone();
        let kind = match (self.variable(path, false), Spelling::of(&name)) {
            (Some(variable), _) => ExprKind::Local(variable),
            (None, Spelling::Capitals) => ExprKind::Constant(self.constant(expr)),
            (None, Spelling::Camel) => {
                let ty = self.observe(expr, "adt_or_constructor", name.span());
                ExprKind::Construct { ty, variant: name.unraw().to_string(), fields: Vec::new(), base: None }
            }
            (None, Spelling::Lower) => {
                if path.path.get_ident().is_some() && path.qself.is_none() && !self.free_variables.contains(&name) {
                    self.free_variables.push(name.clone());
                }
                ExprKind::Function(self.function_value(expr, 1))
            }
        };
        Ok(self.node(name.span(), kind))
    }

    /// Leaves the function itself in the code, and has its twin infer the same generic arguments.
    fn function_value(&mut self, expr: &mut syn::Expr, arity: usize) -> FactId {
        let syn::Expr::Path(path) = &*expr else { unreachable!("the caller matched it") };
        let (span, is_std) = (path.span(), may_be_std_function(path));
        let (real, slot, twin) = (self.slots.slot(span), self.slots.slot(span), twin_path(path, arity, self.private));
        let link = helper("link", span);
        replace(expr, quote_spanned!(span=> #link(#slot, #real, #path, #twin)));
        if is_std {
            self.slots.fact("std_callee", &[&slot, &real], span)
        } else {
            self.slots.fact("callee", &[&slot], span)
        }
    }

    pub(super) fn call(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        let call = match expr {
            syn::Expr::Call(call) => call,
            syn::Expr::MethodCall(call) => {
                let span = call.method.span();
                let receiver = Box::new(self.place(&mut call.receiver, Use::MayWrite)?);
                let args = self.all(&mut call.args)?;
                if is_number_method(&call.method) {
                    let (receiver, written) = (helper("receiver", span), call.receiver.clone());
                    replace(&mut call.receiver, quote_spanned!(span=> #receiver(&(#written))));
                }
                self.note_method(&call.method);
                call.method = twin_of(&call.method);
                let callee = self.finish_call(expr, span);
                self.scopes.note_write(&receiver, Some(callee));
                return Ok(self.node(span, ExprKind::MethodCall { callee, receiver, args }));
            }
            _ => unreachable!("the caller matched it"),
        };
        ungroup(&mut call.func);
        let span = call.paren_token.span.open();
        let syn::Expr::Path(path) = &mut *call.func else {
            let callee = Box::new(self.place(&mut call.func, Use::MayWrite)?);
            let kind = ExprKind::ValueCall { callee, args: self.all(&mut call.args)? };
            return Ok(self.node(span, kind));
        };
        if let Some(error) = path.path.segments.iter().rev().skip(1).find_map(|segment| heap_advice(&segment.ident)) {
            return Err(error);
        }
        let (variable, name) = (self.variable(path, true), last(&path.path).ident.clone());
        let args = self.all(&mut call.args)?;
        let kind = if let Some(variable) = variable {
            ExprKind::ValueCall { callee: Box::new(self.node(span, ExprKind::Local(variable))), args }
        } else if Spelling::of(&name) != Spelling::Lower {
            let fields = args.into_iter().enumerate().map(|(position, arg)| (position.to_string(), arg)).collect();
            // A function that is named like a variant would be taken for one, but can't be a pattern.
            let path = path.clone();
            replace(expr, quote_spanned!(span=> (match #expr { value @ #path(..) => value, value => value })));
            let ty = self.observe(expr, "adt", name.span());
            ExprKind::Construct { ty, variant: name.unraw().to_string(), fields, base: None }
        } else if may_be_std_function(path) {
            ExprKind::Call { callee: self.function_value(&mut call.func, args.len()), args }
        } else {
            let written = &call.args;
            let tokens = with_twin(path, args.len(), self.private, |twin| quote_spanned!(span=> #twin(#written)));
            replace(expr, tokens);
            ExprKind::Call { callee: self.finish_call(expr, name.span()), args }
        };
        Ok(self.node(span, kind))
    }

    /// Turns the call of a twin into the result that the real call has.
    fn finish_call(&mut self, expr: &mut syn::Expr, span: Span) -> FactId {
        let slot = self.slots.slot(span);
        replace(expr, quote_spanned!(span=> #expr.result(#slot)));
        self.slots.fact("callee", &[&slot], span)
    }
}
