//! Blocks, branches, loops, jumps and closures.

use super::Body;
use super::expr::Use;
use crate::signature::check_type;
use ka_syntax::{Arm, Closure, Condition, Expr, ExprKind, For, Local, Stmt};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Error};

fn verbatim(tokens: TokenStream) -> syn::Stmt {
    syn::Stmt::Item(syn::Item::Verbatim(tokens))
}

/// The `use` items of a block that have a `*`.
fn globs(block: &syn::Block) -> TokenStream {
    fn has_glob(tree: &syn::UseTree) -> bool {
        match tree {
            syn::UseTree::Path(path) => has_glob(&path.tree),
            syn::UseTree::Group(group) => group.items.iter().any(has_glob),
            tree => matches!(tree, syn::UseTree::Glob(_)),
        }
    }
    let is_glob = |stmt: &&syn::Stmt| matches!(stmt, syn::Stmt::Item(syn::Item::Use(import)) if has_glob(&import.tree));
    let globs = block.stmts.iter().filter(is_glob);
    quote!(#(#globs)*)
}

fn has_let(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Let(_) => true,
        syn::Expr::Binary(and) if matches!(and.op, BinOp::And(_)) => has_let(&and.left) || has_let(&and.right),
        _ => false,
    }
}

impl Body<'_> {
    pub(super) fn block(&mut self, block: &mut syn::Block, label: Option<&syn::Label>) -> syn::Result<Expr> {
        // This is how `syn` has a lone `;`.
        block
            .stmts
            .retain(|stmt| !matches!(stmt, syn::Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty()));
        for stmt in &block.stmts {
            if let syn::Stmt::Item(item) = stmt {
                self.scopes.refuse_hiding(item)?;
                super::note_function(item);
            }
        }
        let (first_local, first_use) = (self.scopes.next_local(), self.scopes.named.len());
        let has_items = block.stmts.iter().any(|stmt| matches!(stmt, syn::Stmt::Item(_)));
        let (globs, confirmed) = (globs(block), has_items.then(|| std::mem::take(&mut self.confirmed_macros)));
        let kind = self.scoped(|this| {
            let label = label.map(|label| this.scopes.declare_label(Some(label)));
            let (mut stmts, mut tail, mut chunk_starts) = (Vec::new(), None, Vec::new());
            // The statements that go before each of the user's.
            let mut before = vec![TokenStream::new(); block.stmts.len()];
            let count = block.stmts.len();
            for (position, stmt) in block.stmts.iter_mut().enumerate() {
                chunk_starts.extend(this.slots.open_if_full().then_some(position));
                if let syn::Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = stmt {
                    let call = syn::ExprMacro { attrs: attrs.clone(), mac: mac.clone() };
                    let semicolon = semi_token.or((position + 1 < count).then(Default::default));
                    *stmt = syn::Stmt::Expr(call.into(), semicolon);
                }
                match stmt {
                    syn::Stmt::Local(local) => stmts.push(this.local(local)?),
                    syn::Stmt::Item(item) => {
                        this.confirmed_macros.clear();
                        *item = syn::Item::Verbatim(super::expand_nested(item.clone())?);
                    }
                    syn::Stmt::Expr(expr, None) if position + 1 == count => tail = Some(this.boxed(expr)?),
                    syn::Stmt::Expr(expr, semicolon) => {
                        stmts.push(Stmt::Expr(this.expr(expr)?));
                        // A block that needed no semicolon may have become an expression that does.
                        if matches!(expr, syn::Expr::Verbatim(_) | syn::Expr::Paren(_)) {
                            semicolon.get_or_insert_default();
                        }
                    }
                    syn::Stmt::Macro(_) => unreachable!("it was made an expression"),
                }
            }
            this.slots.close(chunk_starts, &mut before);
            let written = std::mem::take(&mut block.stmts);
            block.stmts = before.into_iter().zip(written).flat_map(|(before, stmt)| [verbatim(before), stmt]).collect();
            Ok(ExprKind::Block { label, stmts, tail })
        })?;
        self.confirmed_macros = confirmed.unwrap_or_else(|| std::mem::take(&mut self.confirmed_macros));
        if !globs.is_empty() {
            block.stmts.insert(0, verbatim(self.scopes.confirm_variables(&globs, first_local, first_use)));
        }
        Ok(self.node(block.brace_token.span.open(), kind))
    }

    /// A block, whose twin starts with these statements.
    pub(super) fn block_after(&mut self, first: TokenStream, block: &mut syn::Block) -> syn::Result<Expr> {
        let tree = self.block(block, None)?;
        block.stmts.insert(0, verbatim(first));
        Ok(tree)
    }

    fn local(&mut self, local: &mut syn::Local) -> syn::Result<Stmt> {
        let (mut value, mut otherwise) = (None, None);
        if let Some(init) = &mut local.init {
            let mut expr = self.whole(&mut init.expr, super::pattern::use_of(&local.pat))?;
            if let syn::Pat::Type(typed) = &local.pat
                && let syn::Type::Reference(reference) = &*typed.ty
            {
                let span = reference.and_token.span;
                let to = self.observe(&mut init.expr, "coerced_to", span);
                expr = self.node(span, ExprKind::Coerce { value: Box::new(expr), to });
            }
            value = Some(expr);
            otherwise = init.diverge.as_mut().map(|(_, block)| self.expr(block)).transpose()?;
        }
        let (pattern, tests) = self.pattern(&mut local.pat, otherwise.is_none())?;
        if let Some(init) = &mut local.init {
            tests.attach(&mut init.expr);
        }
        Ok(Stmt::Let { pattern, value, otherwise })
    }

    /// A condition, whose bindings go into the current scope.
    fn conditions(&mut self, expr: &mut syn::Expr, into: &mut Vec<Condition>) -> syn::Result<()> {
        let is_chain = has_let(expr);
        match expr {
            syn::Expr::Let(test) => {
                let value = self.whole(&mut test.expr, super::pattern::use_of(&test.pat))?;
                let (pattern, tests) = self.pattern(&mut test.pat, false)?;
                tests.attach(&mut test.expr);
                into.push(Condition::Let(pattern, value));
            }
            syn::Expr::Binary(and) if is_chain => {
                self.conditions(&mut and.left, into)?;
                self.conditions(&mut and.right, into)?;
            }
            _ => into.push(Condition::Bool(self.expr(expr)?)),
        }
        Ok(())
    }

    /// Walks the inside of a loop, where `break` and `continue` mean it.
    fn in_loop<T>(
        &mut self,
        label: Option<&syn::Label>,
        walk: impl FnOnce(&mut Self, Local) -> syn::Result<T>,
    ) -> syn::Result<T> {
        self.scoped(|this| {
            let label = this.scopes.declare_label(label);
            this.scopes.loops.push(label);
            let result = walk(this, label);
            this.scopes.loops.pop();
            result
        })
    }

    fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        condition: Option<&mut syn::Expr>,
        body: &mut syn::Block,
    ) -> syn::Result<ExprKind> {
        self.in_loop(label, |this, label| {
            let mut conditions = Vec::new();
            condition.map(|condition| this.conditions(condition, &mut conditions)).transpose()?;
            Ok(ExprKind::Loop { label, conditions, body: Box::new(this.block(body, None)?) })
        })
    }

    fn jump_target(&mut self, label: Option<&syn::Lifetime>, span: Span) -> syn::Result<ka_syntax::Name> {
        self.scopes.label(label).ok_or_else(|| Error::new(span, "there is no such loop round this"))
    }

    pub(super) fn control(&mut self, expr: &mut syn::Expr) -> syn::Result<Expr> {
        use syn::Expr as E;
        let (span, kind) = match expr {
            E::Block(block) => return self.block(&mut block.block, block.label.as_ref()),
            E::Unsafe(block) => return self.block(&mut block.block, None),
            E::If(branch) => {
                let mut conditions = Vec::new();
                let then = self.scoped(|this| {
                    this.conditions(&mut branch.cond, &mut conditions)?;
                    this.block(&mut branch.then_branch, None).map(Box::new)
                })?;
                let otherwise = branch.else_branch.as_mut().map(|(_, other)| self.boxed(other)).transpose()?;
                (branch.if_token.span, ExprKind::If { conditions, then, otherwise })
            }
            E::Match(choice) => (choice.match_token.span, self.choice(choice)?),
            E::Loop(each) => (each.loop_token.span, self.repeat(each.label.as_ref(), None, &mut each.body)?),
            E::While(each) => {
                (each.while_token.span, self.repeat(each.label.as_ref(), Some(&mut each.cond), &mut each.body)?)
            }
            E::ForLoop(each) => {
                let (span, iterable) = (each.expr.span(), self.expr(&mut each.expr)?);
                let driver = self.observe(&mut each.expr, "for_loop", span);
                let tree = self.in_loop(each.label.as_ref(), |this, label| {
                    let mut first = TokenStream::new();
                    let pattern = this.irrefutable(&mut each.pat, &mut first)?;
                    Ok(For { label, driver, pattern, iterable, body: this.block_after(first, &mut each.body)? })
                })?;
                (each.for_token.span, ExprKind::For(Box::new(tree)))
            }
            E::Break(jump) => {
                let span = jump.break_token.span;
                let value = jump.expr.as_mut().map(|value| self.boxed(value)).transpose()?;
                (span, ExprKind::Break { label: self.jump_target(jump.label.as_ref(), span)?, value })
            }
            E::Continue(jump) => {
                let span = jump.continue_token.span;
                (span, ExprKind::Continue(self.jump_target(jump.label.as_ref(), span)?))
            }
            E::Return(jump) => (
                jump.return_token.span,
                ExprKind::Return(jump.expr.as_mut().map(|value| self.boxed(value)).transpose()?),
            ),
            E::Closure(closure) if closure.asyncness.is_none() => (closure.or1_token.span, self.closure(closure)?),
            E::Closure(_) | E::Async(_) | E::Await(_) => {
                return Err(Error::new_spanned(expr, "a kernel can't use `async`"));
            }
            E::RawAddr(_) => {
                return Err(Error::new_spanned(expr, "a kernel can't use raw pointers: use a reference or an index"));
            }
            _ => return Err(Error::new_spanned(expr, "a kernel can't use this kind of expression")),
        };
        Ok(self.node(span, kind))
    }

    fn choice(&mut self, choice: &mut syn::ExprMatch) -> syn::Result<ExprKind> {
        let may_write = choice.arms.iter().any(|arm| super::pattern::use_of(&arm.pat) == Use::MayWrite);
        let value = Box::new(self.whole(&mut choice.expr, if may_write { Use::MayWrite } else { Use::Read })?);
        let (mut arms, mut extras) = (Vec::new(), super::variants::Extras::default());
        for arm in &mut choice.arms {
            arm.comma.get_or_insert_default();
            arms.push(self.scoped(|this| {
                let (pattern, tests) = this.pattern(&mut arm.pat, false)?;
                extras.extend(tests);
                let mut guard = Vec::new();
                arm.guard.as_mut().map(|(_, condition)| this.conditions(condition, &mut guard)).transpose()?;
                Ok(Arm { pattern, guard, body: this.expr(&mut arm.body)? })
            })?);
        }
        // Through the reference that `attach` adds, even a variant that has no values needs an arm.
        choice.arms.extend((!extras.names.is_empty()).then(|| syn::parse_quote!(_ => loop {},)));
        extras.attach(&mut choice.expr);
        Ok(ExprKind::Match { value, arms })
    }

    fn closure(&mut self, closure: &mut syn::ExprClosure) -> syn::Result<ExprKind> {
        if let syn::ReturnType::Type(_, result) = &closure.output {
            check_type(result)?;
        }
        self.spell_out_coercions(closure);
        let (first_local, first_use) = (self.scopes.next_local(), self.scopes.uses.len());
        let (first_write, mut first) = (self.scopes.writes.len(), TokenStream::new());
        let (params, body) = self.scoped(|this| {
            let params = closure
                .inputs
                .iter_mut()
                .map(|param| this.irrefutable(param, &mut first))
                .collect::<syn::Result<_>>()?;
            Ok((params, this.expr(&mut closure.body)?))
        })?;
        // rustc checks the borrows of each closure on its own, so each needs its own `loop {}`.
        let written = &closure.body;
        let stmts = vec![verbatim(quote!(loop {}; #first)), syn::Stmt::Expr((**written).clone(), None)];
        let block = syn::Block { brace_token: syn::token::Brace(closure.or1_token.span), stmts };
        *closure.body = syn::ExprBlock { attrs: Vec::new(), label: None, block }.into();
        let (uses, writes) = (self.scopes.uses[first_use..].to_vec(), self.scopes.writes[first_write..].to_vec());
        let is_move = closure.capture.is_some();
        // The twin's closure captures slots too. If it borrowed those and were returned, their types would have to be `'static`.
        if self.may_return_closure {
            closure.capture.get_or_insert_default();
        }
        Ok(ExprKind::Closure(Box::new(Closure { is_move, uses, writes, first_local, params, body })))
    }
}
