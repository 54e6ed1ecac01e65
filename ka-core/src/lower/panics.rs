//! Checks, and the messages that they fail with.

use super::flow::finished;
use super::val::Kind;
use super::{Flow, Lowering, Place, Val};
use crate::description::{ELIDED, Formatter, Words};
use ka_ir::{FaultSite, MAX_FAULT_VALUES, Piece, StmtKind, Value};
use ka_syntax::{Expr, Placeholder, Style};
use std::sync::Arc;

/// A message leaves out a value of more scalars than this, even if they are all constants.
const MAX_SCALARS_SHOWN: u64 = 64;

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
        let (args, mut message) = (self.format_arguments(args)?, Message::default());
        for piece in pieces {
            let (piece, values) = match piece {
                ka_syntax::Piece::Text(text) => (Piece::Text(text.clone()), Vec::new()),
                ka_syntax::Piece::Placeholder(placeholder) => {
                    let is_small = |it: &Formatter| (it.shape)().size().is_some_and(|size| size <= MAX_SCALARS_SHOWN);
                    match self.formatter(placeholder).filter(is_small) {
                        Some(formatter) => self.formatted_piece(formatter, placeholder, &args)?,
                        None => self.untyped_piece(placeholder.style, &args[placeholder.value])?,
                    }
                }
            };
            if message.values.len() + values.len() <= MAX_FAULT_VALUES {
                message.pieces.push(piece);
                message.values.extend(values);
            } else {
                message.pieces.push(Piece::Text(ELIDED.into()));
            }
        }
        Ok(message)
    }

    /// A value as its type formats it. Constants stay on the host, since a check has room for few values.
    fn formatted_piece(
        &mut self,
        formatter: Formatter,
        placeholder: &Placeholder,
        args: &[Place],
    ) -> Flow<(Piece, Vec<Value>)> {
        let mut scalars = self.counts(placeholder, args)?;
        self.flatten(&(formatter.shape)(), &args[placeholder.value], &mut scalars)?;
        let known = Vec::from_iter(scalars.iter().map(|&scalar| self.known(scalar)));
        scalars.retain(|&scalar| self.known(scalar).is_none());
        let (texts, counts) = (self.all_texts.clone(), placeholder.counts.len());
        let show = move |reported: &[u64]| {
            let mut reported = reported.iter().copied();
            let mut bits = known.iter().filter_map(|known| known.or_else(|| reported.next()));
            let mut words = Words { bits: &mut bits, texts: texts.get().map_or(&[], Vec::as_slice) };
            formatter.render(&mut words, counts).unwrap_or_else(|| ELIDED.into())
        };
        Ok((Piece::Custom(scalars.iter().map(|&scalar| self.ty(scalar)).collect(), Arc::new(show)), scalars))
    }

    /// A value whose type the twin does not know to be printable. It may still be a number or a text.
    fn untyped_piece(&mut self, style: Style, place: &Place) -> Flow<(Piece, Vec<Value>)> {
        let val = match place {
            Place::Stored(slice) if slice.len.is_some() => Val::Unset,
            place => self.load(place)?,
        };
        Ok(match (&val, self.known_text(val.clone())?, style) {
            (&Val::Scalar(value), _, Style::Display) => (Piece::Display(self.ty(value)), vec![value]),
            (&Val::Scalar(value), _, Style::Debug) => (Piece::Debug(self.ty(value)), vec![value]),
            (_, Some(text), Style::Display) => (Piece::Text(text.into()), Vec::new()),
            (_, Some(text), Style::Debug) => (Piece::Text(format!("{text:?}")), Vec::new()),
            _ => (Piece::Text(ELIDED.into()), Vec::new()),
        })
    }
}
