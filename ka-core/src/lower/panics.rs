//! Checks, and the messages that they fail with.

use super::flow::finished;
use super::val::Kind;
use super::{Flow, Lowering, Val};
use ka_ir::{FaultSite, MAX_FAULT_VALUES, Piece, StmtKind, Value};
use ka_syntax::Expr;

/// Stands in a message for what a device can't report.
const ELIDED: &str = "..";

#[derive(Default)]
struct Message {
    pieces: Vec<Piece>,
    values: Vec<Value>,
}

impl Lowering {
    fn check(&mut self, holds: Value, Message { pieces, values }: Message) -> Flow<()> {
        let known = self.known(holds);
        if known != Some(1) {
            let site = self.kernel.sites.push(FaultSite { message: pieces, at: self.at });
            self.push(StmtKind::Check { holds, site, values });
        }
        if known == Some(0) { self.unreachable() } else { Ok(()) }
    }

    /// Panics unless `holds`. Each `{}` of `text` shows one of `values`.
    pub(crate) fn check_that(&mut self, holds: Value, text: &str, values: &[Value]) -> Flow<()> {
        let mut pieces = Vec::new();
        for (position, text) in text.split("{}").enumerate() {
            pieces.push(Piece::Text(text.to_owned()));
            pieces.extend(values.get(position).map(|&value| Piece::Display(self.ty(value))));
        }
        self.check(holds, Message { pieces, values: values.to_vec() })
    }

    /// A string literal.
    pub(super) fn text(&mut self, text: &'static str) -> Val {
        let position = self.texts.iter().position(|known| *known == text).unwrap_or_else(|| {
            self.texts.push(text);
            self.texts.len() - 1
        });
        Val::Ref(Self::fixed_forever(Val::Record(Kind::Text, [self.constant(position as u32).into()].into())))
    }

    /// The text of a `&str`, if lowering can tell which it is.
    pub(crate) fn known_text(&mut self, val: Val) -> Flow<Option<&'static str>> {
        Ok(match self.load_through(val)? {
            Val::Record(Kind::Text, fields) => {
                let position = self.scalar(fields[0].clone())?;
                self.known(position).map(|position| self.texts[position as usize])
            }
            _ => None,
        })
    }

    pub(super) fn panic(
        &mut self,
        unless: Option<&'static Expr>,
        pieces: &'static [ka_syntax::Piece],
        args: &'static [Expr],
    ) -> Flow<Val> {
        let holds = match unless {
            Some(condition) => self.eval(condition).and_then(|val| self.scalar(val))?,
            None => self.constant(false),
        };
        if self.known(holds) == Some(1) {
            return Ok(Val::unit());
        }
        let (block, message) = self.new_block(|cx| finished(cx.message(pieces, args)));
        match message? {
            Some(message) if self.blocks.is_empty(block) => self.check(holds, message).map(|()| Val::unit()),
            // Arguments that take work are computed only by an item that fails.
            message => {
                let fail = |cx: &mut Self| {
                    cx.blocks.inline(block);
                    let never = cx.constant(false);
                    cx.check(never, message.ok_or(super::Stop::Diverged)?).map(|()| Val::unit())
                };
                self.branch(holds, |_| Ok(Val::unit()), fail)
            }
        }
    }

    fn message(&mut self, pieces: &'static [ka_syntax::Piece], args: &'static [Expr]) -> Flow<Message> {
        let args = args.iter().map(|arg| self.place(arg, false).and_then(|place| self.deref_all(place)));
        let (args, mut message) = (args.collect::<Flow<Vec<_>>>()?, Message::default());
        for piece in pieces {
            let (position, is_debug) = match *piece {
                ka_syntax::Piece::Text(ref text) => {
                    message.pieces.push(Piece::Text(text.clone()));
                    continue;
                }
                ka_syntax::Piece::Display(position) => (position, false),
                ka_syntax::Piece::Debug(position) => (position, true),
            };
            let val = match &args[position] {
                super::Place::Stored(slice) if slice.len.is_some() => Val::Unset,
                place => self.load(place)?,
            };
            let piece = match (&val, self.known_text(val.clone())?) {
                (&Val::Scalar(value), _) if message.values.len() < MAX_FAULT_VALUES => {
                    message.values.push(value);
                    if is_debug { Piece::Debug(self.ty(value)) } else { Piece::Display(self.ty(value)) }
                }
                (_, Some(text)) if is_debug => Piece::Text(format!("{text:?}")),
                (_, text) => Piece::Text(text.unwrap_or(ELIDED).to_owned()),
            };
            message.pieces.push(piece);
        }
        Ok(message)
    }
}
