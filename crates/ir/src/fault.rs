//! What a failed check means. Messages stay on the host: a device reports only a site and numbers.

use crate::{Constant, Handle, Location, Type};
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// The most values that one check reports.
pub const MAX_FAULT_VALUES: usize = 4;

/// Names a place that can fault.
pub type Site = Handle<FaultSite>;

/// A place that can fault. Passes keep every site, so a report means the same at each level.
#[derive(Clone, Debug)]
pub struct FaultSite {
    /// The message. The check has the values of each piece, in order.
    pub message: Vec<Piece>,
    /// The user's line.
    pub at: Location,
}

/// A part of a fault's message.
#[derive(Clone, Debug)]
pub enum Piece {
    /// Text as it is.
    Text(String),
    /// A value, as `{}` shows it.
    Display(Type),
    /// A value, as `{:?}` shows it.
    Debug(Type),
    /// Any number of values, as a function of the host shows them.
    Custom(Vec<Type>, Arc<dyn Show>),
}

/// The function of a [`Piece::Custom`], which takes the bits of its values.
pub trait Show: Fn(&[u64]) -> String + Send + Sync + RefUnwindSafe {}

impl<F: Fn(&[u64]) -> String + Send + Sync + RefUnwindSafe> Show for F {}

impl fmt::Debug for dyn Show {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Piece {
    /// The types of the values that it shows.
    pub fn types(&self) -> &[Type] {
        match self {
            Self::Text(_) => &[],
            Self::Display(ty) | Self::Debug(ty) => std::slice::from_ref(ty),
            Self::Custom(types, _) => types,
        }
    }
}

impl FaultSite {
    /// The types of the values that a check of this site reports.
    pub fn value_types(&self) -> impl Iterator<Item = Type> {
        self.message.iter().flat_map(Piece::types).copied()
    }

    /// The message, given the bits of the values that a device reported.
    pub fn render(&self, values: &[u64]) -> String {
        let mut values = values.iter().copied();
        let mut next = |ty| Constant::from_bits(ty, values.next().unwrap_or(0));
        self.message
            .iter()
            .map(|piece| match *piece {
                Piece::Text(ref text) => text.clone(),
                Piece::Display(Type::F32) => (next(Type::F32).as_float() as f32).to_string(),
                Piece::Display(Type::F64) => next(Type::F64).as_float().to_string(),
                Piece::Display(ty) | Piece::Debug(ty) => next(ty).to_string(),
                Piece::Custom(ref types, ref show) => show(&Vec::from_iter(types.iter().map(|&ty| next(ty).bits()))),
            })
            .collect()
    }
}
