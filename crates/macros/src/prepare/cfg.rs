//! `#[cfg]` on statements, arms and the fields of struct literals.

use crate::body::attributes;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Attribute;
use syn::visit_mut::{self, VisitMut};

/// Two copies of the item, for when the first condition in it holds and for when it does not.
pub fn step(attribute: &TokenStream, item: &syn::Item) -> Option<TokenStream> {
    let decide = |holds| {
        let (mut decider, mut item) = (Decider { condition: None, holds }, item.clone());
        decider.visit_item_mut(&mut item);
        decider.condition.map(|condition| (condition, item))
    };
    let ((condition, with), (_, without)) = (decide(true)?, decide(false)?);
    Some(quote!(#[cfg(#condition)] #attribute #with #[cfg(not(#condition))] #attribute #without))
}

struct Decider {
    condition: Option<TokenStream>,
    holds: bool,
}

impl Decider {
    /// Takes the condition off a node, and says whether the node stays.
    fn keeps(&mut self, attrs: Option<&mut Vec<Attribute>>) -> bool {
        let Some(attrs) = attrs else { return true };
        let before = attrs.len();
        attrs.retain(|attr| match &attr.meta {
            syn::Meta::List(list) if list.path.is_ident("cfg") => {
                self.condition.get_or_insert_with(|| list.tokens.clone()).to_string() != list.tokens.to_string()
            }
            _ => true,
        });
        self.holds || attrs.len() == before
    }
}

impl VisitMut for Decider {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain_mut(|stmt| {
            self.keeps(match stmt {
                syn::Stmt::Local(local) => Some(&mut local.attrs),
                syn::Stmt::Macro(call) => Some(&mut call.attrs),
                syn::Stmt::Expr(expr, _) => attributes(expr),
                syn::Stmt::Item(syn::Item::Macro(definition)) => Some(&mut definition.attrs),
                syn::Stmt::Item(_) => None,
            })
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice.arms.retain_mut(|arm| self.keeps(Some(&mut arm.attrs)));
        visit_mut::visit_expr_match_mut(self, choice);
    }

    fn visit_expr_struct_mut(&mut self, literal: &mut syn::ExprStruct) {
        let fields = std::mem::take(&mut literal.fields).into_iter();
        literal.fields = fields.filter_map(|mut field| self.keeps(Some(&mut field.attrs)).then_some(field)).collect();
        visit_mut::visit_expr_struct_mut(self, literal);
    }
}
