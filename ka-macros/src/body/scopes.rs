//! Which declaration a variable or label means.
//!
//! Under `macro_rules!` hygiene, two names that are spelled alike may differ, and a macro can't see
//! it. So where spelling leaves a doubt, rustc decides: it evaluates a constant that has the body's
//! scopes, in which each declaration is a `let` of its own number, with the user's span.

use crate::names::Spelling;
use ka_syntax::{Expr, ExprKind, FactId, Local, Name, Write};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::{HashMap, HashSet};
use syn::ext::IdentExt;
use syn::{Error, Item, UseTree};

enum Event {
    Enter,
    Leave,
    Declare(Ident, Local),
    Use(Ident),
}

#[derive(Default)]
pub struct Scopes {
    names: Vec<String>,
    /// The declarations in scope, innermost last: for each spelling, and all together.
    visible: HashMap<String, Vec<Local>>,
    stack: Vec<String>,
    events: Vec<Event>,
    doubts: u32,
    /// The loops round this point, innermost last.
    pub loops: Vec<Local>,
    /// Every use of a variable so far.
    pub uses: Vec<Name>,
    pub writes: Vec<Write>,
    /// See [`ka_syntax::Function::assigned`].
    pub assigned: Vec<Name>,
}

/// Variables and labels are separate namespaces, and neither may meet a constant of the user's.
fn spelled(kind: &str, name: &Ident) -> Ident {
    Ident::new(&format!("__ka_{kind}_{}", name.unraw()), name.span())
}

impl Scopes {
    pub fn enter(&mut self) -> usize {
        self.events.push(Event::Enter);
        self.stack.len()
    }

    pub fn leave(&mut self, outer: usize) {
        for name in self.stack.drain(outer..) {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
        self.events.push(Event::Leave);
    }

    /// The number that the next declaration will get.
    pub fn next_local(&self) -> Local {
        self.names.len() as Local
    }

    /// A number for something that is not in scope yet.
    pub fn reserve(&mut self, name: &str) -> Local {
        self.names.push(name.strip_prefix("__ka_").unwrap_or(name).to_owned());
        self.next_local() - 1
    }

    pub fn declare_variable(&mut self, name: &Ident, local: Local) {
        self.declare(spelled("variable", name), local);
    }

    pub fn declare_label(&mut self, label: Option<&syn::Label>) -> Local {
        let local = self.reserve("");
        if let Some(label) = label {
            self.declare(spelled("label", &label.name.ident), local);
        }
        local
    }

    fn declare(&mut self, name: Ident, local: Local) {
        self.visible.entry(name.to_string()).or_default().push(local);
        self.stack.push(name.to_string());
        self.events.push(Event::Declare(name, local));
    }

    /// `is_called`: a function of the same name may be meant, so rustc must confirm even a lone variable.
    pub fn variable(&mut self, name: &Ident, is_called: bool) -> Option<Name> {
        let found = self.find(spelled("variable", name), is_called)?;
        self.uses.push(found);
        Some(found)
    }

    pub fn has_variable(&self, name: &Ident) -> bool {
        self.visible.get(&spelled("variable", name).to_string()).is_some_and(|locals| !locals.is_empty())
    }

    /// Items are not declared here, so one that hides a variable would be taken for it.
    pub fn refuse_hiding(&self, item: &Item) -> syn::Result<()> {
        match item {
            Item::Fn(function) => self.refuse_name(&function.sig.ident),
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. }) => self.refuse_name(ident),
            Item::Use(import) => self.refuse_import(&import.tree, false),
            _ => Ok(()),
        }
    }

    fn refuse_name(&self, name: &Ident) -> syn::Result<()> {
        if self.has_variable(name) { Err(Error::new(name.span(), "this hides a variable: rename one")) } else { Ok(()) }
    }

    /// `is_in_std`: whether `tree` follows `std::`, where a name is a module and hides nothing.
    fn refuse_import(&self, tree: &UseTree, is_in_std: bool) -> syn::Result<()> {
        match tree {
            UseTree::Path(path) => self.refuse_import(&path.tree, path.ident == "std" || path.ident == "core"),
            UseTree::Group(group) => group.items.iter().try_for_each(|tree| self.refuse_import(tree, is_in_std)),
            _ if is_in_std => Ok(()),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                self.refuse_name(ident)
            }
            UseTree::Glob(glob) => {
                let mut variables = self.stack.iter().filter_map(|name| name.strip_prefix("__ka_variable_"));
                variables.find(|name| Spelling::of_text(name) != Spelling::Lower).map_or(Ok(()), |name| {
                    let message = format!("this may hide the variable `{name}`: move the `use` out of the function");
                    Err(Error::new_spanned(glob, message))
                })
            }
        }
    }

    pub fn note_write(&mut self, place: &Expr, method: Option<FactId>) {
        let (mut root, mut has_deref) = (place, false);
        while let ExprKind::Field { base, .. } | ExprKind::Index { base, .. } | ExprKind::Deref(base) = &root.kind {
            has_deref |= matches!(root.kind, ExprKind::Deref(_));
            root = base;
        }
        if let ExprKind::Local(variable) = root.kind {
            self.writes.push(Write { variable, is_whole: std::ptr::eq(root, place), has_deref, method });
        }
    }

    pub fn note_assignment(&mut self, place: &Expr) {
        match &place.kind {
            ExprKind::Local(variable) => self.assigned.push(*variable),
            ExprKind::Field { base, .. } => self.note_assignment(base),
            _ => {}
        }
    }

    pub fn label(&mut self, label: Option<&syn::Lifetime>) -> Option<Name> {
        match label {
            Some(label) => self.find(spelled("label", &label.ident), false),
            None => self.loops.last().copied().map(Name::Known),
        }
    }

    fn find(&mut self, name: Ident, is_doubted: bool) -> Option<Name> {
        match self.visible.get(&name.to_string())?.as_slice() {
            [] => None,
            [only] if !is_doubted => Some(Name::Known(*only)),
            _ => {
                self.events.push(Event::Use(name));
                self.doubts += 1;
                Some(Name::Hygienic(self.doubts - 1))
            }
        }
    }

    /// The name of each declaration, and an expression for the table of [`Name::Hygienic`].
    pub fn finish(self) -> (Vec<String>, TokenStream) {
        if self.doubts == 0 {
            return (self.names, quote!(&[]));
        }
        let doubted: HashSet<String> = (self.events.iter())
            .filter_map(|event| if let Event::Use(name) = event { Some(name.to_string()) } else { None })
            .collect();
        let (mut block, mut outer, mut uses) = (TokenStream::new(), Vec::new(), 0usize);
        for event in self.events {
            match event {
                Event::Enter => outer.push(std::mem::take(&mut block)),
                Event::Leave => {
                    let inner = std::mem::replace(&mut block, outer.pop().expect("it was entered"));
                    block.extend((!inner.is_empty()).then(|| quote!({ #inner })));
                }
                Event::Declare(name, local) if doubted.contains(&name.to_string()) => {
                    block.extend(quote!(let #name = #local;));
                }
                Event::Declare(..) => {}
                Event::Use(name) => {
                    block.extend(quote!(table[#uses] = #name;));
                    uses += 1;
                }
            }
        }
        let table = quote!({
            const __KA_HYGIENE: [u32; #uses] = { let mut table = [0; #uses]; #block table };
            &__KA_HYGIENE
        });
        (self.names, table)
    }
}
