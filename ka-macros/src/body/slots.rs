//! Slots, in which rustc leaves the types that it infers, and the facts that are read from them.

use crate::names::{Private, hidden};
use ka_syntax::FactId;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// Slots that all wait for their types at once make rustc quadratic, so they are declared in chunks
/// of about this many, each just before the statements that use it.
const CHUNK: usize = 48;

pub struct Slots {
    private: Private,
    count: usize,
    /// The slots of each chunk. The first is declared outside the body.
    chunks: Vec<Vec<Ident>>,
    /// The chunks that are in scope, innermost last.
    open: Vec<usize>,
    facts: Vec<TokenStream>,
}

impl Slots {
    pub fn new(private: &Private) -> Self {
        Self { private: private.clone(), count: 0, chunks: vec![Vec::new()], open: vec![0], facts: Vec::new() }
    }

    fn current(&mut self) -> &mut Vec<Ident> {
        &mut self.chunks[*self.open.last().expect("the first chunk stays open")]
    }

    pub fn slot(&mut self, span: Span) -> Ident {
        self.count += 1;
        let slot = hidden("slot", self.count, span);
        self.current().push(slot.clone());
        slot
    }

    /// A fact that the function `reader`, of `ka_core::twin::facts`, reads from `slots`.
    pub fn fact(&mut self, reader: &str, slots: &[&Ident], span: Span) -> FactId {
        let (private, reader) = (self.private.at(span), Ident::new(reader, span));
        self.custom_fact(quote_spanned!(span=> #private::facts::#reader(#(#slots),*)))
    }

    pub fn custom_fact(&mut self, expression: TokenStream) -> FactId {
        self.facts.push(expression);
        self.facts.len() as FactId - 1
    }

    /// Called before each statement. If it returns a chunk, the block must [`close`](Self::close) it.
    pub fn open_if_full(&mut self) -> Option<usize> {
        (self.current().len() >= CHUNK).then(|| {
            self.open.push(self.chunks.len());
            self.chunks.push(Vec::new());
            self.chunks.len() - 1
        })
    }

    /// Closes the innermost chunk, and returns the statements that declare it and hand its types out.
    pub fn close(&mut self) -> TokenStream {
        let chunk = self.open.pop().expect("it was opened");
        let (declaration, slots) = (self.declare(&self.chunks[chunk]), &self.chunks[chunk]);
        let outer = hidden("chunk", chunk, Span::call_site());
        quote!(#declaration #outer.see((#(#slots,)*));)
    }

    fn declare(&self, slots: &[Ident]) -> TokenStream {
        let values = slots.iter().map(|slot| {
            let private = self.private.at(slot.span());
            quote_spanned!(slot.span()=> #private::slot())
        });
        quote!(let (#(#slots,)*) = (#(#values,)*);)
    }

    /// The declarations that go before the body, and the list of facts that goes after it.
    pub fn finish(self) -> (TokenStream, TokenStream) {
        let outer: Vec<_> = (1..self.chunks.len()).map(|chunk| hidden("chunk", chunk, Span::call_site())).collect();
        let declarations = self.declare(&[&self.chunks[0][..], &outer].concat());
        let opened =
            self.chunks[1..].iter().zip(&outer).map(|(slots, outer)| quote!(let (#(#slots,)*) = #outer.open();));
        let facts = &self.facts;
        (declarations, quote!(&{ #(#opened)* [#(#facts),*] }))
    }
}
