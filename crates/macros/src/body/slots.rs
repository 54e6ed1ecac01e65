//! Slots, in which rustc leaves the types that it infers, and the facts that are read from them.
//!
//! At every call rustc goes over all that it has yet to infer, so only a few slots may wait for their
//! types at once. They are therefore a tree of tuples, or *chunks*. A `let` takes each chunk apart just
//! before the statements that use it, and again after the body, where its facts are read.

use crate::names::{helpers, hidden};
use ka_syntax::FactId;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// About how many slots and smaller chunks are in one chunk.
const CHUNK: usize = 24;
/// The longest tuple that is `ka_core::twin::Facts`.
const MAX_FACTS_IN_TUPLE: usize = 8;

struct Chunk {
    name: Ident,
    slots: Vec<Ident>,
    facts: Vec<(FactId, TokenStream)>,
    inner: Vec<Chunk>,
}

impl Chunk {
    fn take_apart(&self) -> TokenStream {
        let (Self { name, slots, .. }, inner) = (self, self.inner.iter().map(|chunk| &chunk.name));
        quote!(let (#(#slots,)* #(#inner,)*) = #name;)
    }

    /// An expression for the facts of this chunk and of those in it. It adds each to `order`.
    fn read(self, order: &mut Vec<FactId>) -> TokenStream {
        let take_apart = self.take_apart();
        let (ids, mut facts): (Vec<_>, Vec<_>) = self.facts.into_iter().unzip();
        order.extend(ids);
        facts.extend(self.inner.into_iter().map(|chunk| chunk.read(order)));
        while facts.len() > MAX_FACTS_IN_TUPLE {
            facts = facts.chunks(MAX_FACTS_IN_TUPLE).map(|facts| quote!((#(#facts,)*))).collect();
        }
        quote!({ #take_apart (#(#facts,)*) })
    }
}

/// What goes round a body.
pub struct Frame {
    /// The statements that declare the first slots.
    pub declarations: TokenStream,
    /// An expression for all the facts.
    pub facts: TokenStream,
    /// The facts, as that expression has them.
    pub order: Vec<FactId>,
}

pub struct Slots {
    names: usize,
    facts: FactId,
    /// The chunks that are in scope, innermost last. The first is declared outside the body.
    open: Vec<Chunk>,
}

impl Slots {
    pub fn new() -> Self {
        let mut slots = Self { names: 0, facts: 0, open: Vec::new() };
        let first = slots.new_chunk(Vec::new());
        slots.open.push(first);
        slots
    }

    fn new_chunk(&mut self, inner: Vec<Chunk>) -> Chunk {
        self.names += 1;
        Chunk { name: hidden("chunk", self.names, Span::call_site()), slots: Vec::new(), facts: Vec::new(), inner }
    }

    fn current(&mut self) -> &mut Chunk {
        self.open.last_mut().expect("the first chunk stays open")
    }

    pub fn slot(&mut self, span: Span) -> Ident {
        self.names += 1;
        let slot = hidden("slot", self.names, span);
        self.current().slots.push(slot.clone());
        slot
    }

    /// A fact that the function `reader`, of `ka_core::twin::facts`, reads from `slots`.
    pub fn fact(&mut self, reader: &str, slots: &[&Ident], span: Span) -> FactId {
        self.read(reader, None, slots, span)
    }

    /// rustc checks the reader's bounds several times, and reports one once only if every token here has the same span.
    fn read(&mut self, reader: &str, operator: Option<&str>, slots: &[&Ident], span: Span) -> FactId {
        let span = Span::mixed_site().located_at(span);
        let at = |name: &str| Ident::new(name, span);
        let (helpers, reader, operator) = (at(&helpers(span).to_string()), at(reader), operator.map(at).into_iter());
        let slots = slots.iter().map(|slot| at(&slot.to_string()));
        let operator = operator.map(|operator| quote_spanned!(span=> #helpers::operator::#operator,));
        self.custom_fact(quote_spanned!(span=> #helpers::#reader(#(#operator)* #(#slots),*)))
    }

    /// The callee of the operator whose method has this `name`. A unary one has the same slot twice.
    pub fn operator(&mut self, name: &str, left: &Ident, right: &Ident, span: Span) -> FactId {
        self.read("operator", Some(name), &[right, left], span)
    }

    /// `expression` may use the slots that the present statement has made.
    pub fn custom_fact(&mut self, expression: TokenStream) -> FactId {
        let id = self.facts;
        self.facts += 1;
        self.current().facts.push((id, expression));
        id
    }

    /// Called before each statement. If it opens a chunk, the block must [`close`](Self::close) it.
    pub fn open_if_full(&mut self) -> bool {
        let is_full = self.current().slots.len() + self.current().inner.len() >= CHUNK;
        if is_full {
            let chunk = self.new_chunk(Vec::new());
            self.open.push(chunk);
        }
        is_full
    }

    /// Closes the chunks that a block opened at these statements, and adds to what goes `before` each.
    pub fn close(&mut self, mut starts: Vec<usize>, before: &mut [TokenStream]) {
        let mut chunks = self.open.split_off(self.open.len() - starts.len());
        loop {
            for (chunk, &start) in chunks.iter().zip(&starts) {
                before[start] = [chunk.take_apart(), std::mem::take(&mut before[start])].into_iter().collect();
            }
            if chunks.len() <= CHUNK {
                return self.current().inner.extend(chunks);
            }
            starts = starts.into_iter().step_by(CHUNK).collect();
            let mut rest = chunks.into_iter();
            chunks = starts.iter().map(|_| self.new_chunk(rest.by_ref().take(CHUNK).collect())).collect();
        }
    }

    /// All slots come from the expression `slots`.
    pub fn finish(mut self, slots: &TokenStream) -> Frame {
        let (all, mut order) = (self.open.remove(0), Vec::new());
        let (name, take_apart) = (&all.name, all.take_apart());
        Frame { declarations: quote!(let #name = #slots; #take_apart), facts: all.read(&mut order), order }
    }
}
