//! Which declaration a variable or label means.
//!
//! Under `macro_rules!` hygiene, two names that are spelled alike may differ, and a macro can't see
//! it. So where spelling leaves a doubt, rustc decides: it evaluates a constant that has the body's
//! scopes, in which each declaration is a `let` of its own number, with the user's span.

use crate::names::{Spelling, helper, is_library};
use ka_syntax::{Expr, ExprKind, FactId, Local, Name, Write};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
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
    /// The [`context`] of each variable's declaration.
    contexts: HashMap<Local, String>,
    events: Vec<Event>,
    doubts: u32,
    /// The loops round this point, innermost last.
    pub loops: Vec<Local>,
    /// Every use of a variable so far.
    pub uses: Vec<Name>,
    /// The name that each of those has, and the innermost declaration that is spelled so.
    pub named: Vec<(Ident, Local)>,
    pub writes: Vec<Write>,
    /// See [`ka_syntax::Function::assigned`].
    pub assigned: Vec<Name>,
}

/// rustc "cannot find" a name that starts with this where hygiene hides the variable.
const VARIABLE: &str = "a_macro_means_a_function_so_rename_the_variable_";
const LABEL: &str = "__ka_label_";

/// Variables and labels are separate namespaces, and neither may meet a constant of the user's.
fn spelled(kind: &str, name: &Ident) -> Ident {
    Ident::new(&format!("{kind}{}", name.unraw()), name.span())
}

/// Differs between names that different expansions wrote. Stable Rust can compare spans only as text.
fn context(name: &Ident) -> String {
    if is_library() { String::new() } else { format!("{:?}", Span::call_site().resolved_at(name.span())) }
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
        self.contexts.insert(local, context(name));
        self.declare(spelled(VARIABLE, name), local);
    }

    pub fn declare_label(&mut self, label: Option<&syn::Label>) -> Local {
        let local = self.reserve("");
        if let Some(label) = label {
            self.declare(spelled(LABEL, &label.name.ident), local);
        }
        local
    }

    fn declare(&mut self, name: Ident, local: Local) {
        self.visible.entry(name.to_string()).or_default().push(local);
        self.stack.push(name.to_string());
        self.events.push(Event::Declare(name, local));
    }

    /// rustc must confirm even a lone variable if a function of the same name may be meant: if it `is_called`, or
    /// if another expansion wrote it.
    pub fn variable(&mut self, name: &Ident, is_called: bool) -> Option<Name> {
        let innermost = *self.visible.get(&spelled(VARIABLE, name).to_string())?.last()?;
        let found = self.find(spelled(VARIABLE, name), is_called || self.contexts[&innermost] != context(name))?;
        self.uses.push(found);
        self.named.push((name.clone(), innermost));
        Some(found)
    }

    /// Statements that compile only if a block's `globs` hide none of the outer variables that it seems to use.
    pub fn confirm_variables(&self, globs: &TokenStream, first_local: Local, first_use: usize) -> TokenStream {
        let mut seen = HashSet::new();
        let outer = self.named[first_use..].iter().filter(|&&(_, local)| local < first_local && seen.insert(local));
        let names = Vec::from_iter(outer.map(|(name, _)| name));
        let tests = names.iter().map(|name| {
            let test = helper("still_a_variable", name.span());
            quote_spanned!(name.span()=> #test(&#name);)
        });
        let variable = helper("Variable", Span::call_site());
        quote!({ #(let #names = #variable;)* { #globs #(#tests)* } };)
    }

    pub fn has_variable(&self, name: &Ident) -> bool {
        self.visible.get(&spelled(VARIABLE, name).to_string()).is_some_and(|locals| !locals.is_empty())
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
                let mut variables = self.stack.iter().filter_map(|name| name.strip_prefix(VARIABLE));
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
            Some(label) => self.find(spelled(LABEL, &label.ident), false),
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
