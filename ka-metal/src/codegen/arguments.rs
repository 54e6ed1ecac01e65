//! The 32-bit words that each dispatch is given. The first are immediates, and any others a uniform buffer.

use ka_ir::grid::Argument;
use ka_ir::{Builder, Op, Param, ParamDef, ParamRole, Type, Value};
use rustc_hash::FxHashMap;

/// A number that is known at each dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// One of the launch's scalars.
    Scalar(Param),
    /// Something of the range, or of this dispatch's piece of it.
    Grid(Argument),
    /// How far a slice starts into its binding, in scalars of `size` bytes.
    Offset {
        slot: u32,
        size: u32,
    },
    MailboxSlot,
    /// [`PROBE_TRIPS`](super::faults::PROBE_TRIPS), in a form that no compiler can see through.
    ProbeTrips,
}

/// The bits of a source from `shift` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub source: Source,
    pub shift: u32,
}

/// The words that a kernel has asked for. Each is a `U32` parameter of the rewritten kernel.
#[derive(Default)]
pub struct Arguments {
    pub words: Vec<(Word, Param)>,
    values: FxHashMap<Word, Value>,
}

impl Arguments {
    /// The source as a `U32` or a `U64`.
    pub fn get(&mut self, b: &mut Builder<'_>, source: Source, ty: Type) -> Value {
        let low = self.word(b, Word { source, shift: 0 });
        if ty == Type::U32 {
            return low;
        }
        let high = self.word(b, Word { source, shift: 32 });
        b.join(low, high)
    }

    fn word(&mut self, b: &mut Builder<'_>, word: Word) -> Value {
        *self.values.entry(word).or_insert_with(|| {
            let mut name = match word.source {
                Source::Scalar(param) => b.kernel.params[param].name.to_string(),
                Source::Grid(argument) => argument.name(),
                Source::Offset { slot, .. } => format!("offset{slot}"),
                Source::MailboxSlot => "mailbox_slot".into(),
                Source::ProbeTrips => "probe_trips".into(),
            };
            name += if word.shift == 0 { "" } else { "_high" };
            let param = b.kernel.params.push(ParamDef { ty: Type::U32, role: ParamRole::Plain, name: name.into() });
            self.words.push((word, param));
            b.value(Type::U32, Op::Param(param))
        })
    }

    /// Whether the parameter is one of these words.
    pub fn has(&self, param: Param) -> bool {
        self.words.first().is_some_and(|&(_, first)| param.index() >= first.index())
    }
}
