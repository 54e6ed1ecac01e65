//! A body's facts as one type, so that listing them takes no code.

use super::Conjure;
use crate::description::{Callee, Fact};

/// One fact, as a slot or as a closure that gives it, or else a tuple of `Facts`.
pub trait Facts: Copy {
    /// How to read each.
    const TREE: FactTree;
}

/// A closure that returns `Facts`. Were their type a parameter of the function that takes it, rustc
/// would repeat each unmet bound of theirs at the macro's own span.
pub trait GivesFacts {
    /// [`Facts::TREE`].
    const TREE: FactTree;
}

impl<C: FnOnce() -> F, F: Facts> GivesFacts for C {
    const TREE: FactTree = <F as Facts>::TREE;
}

pub enum FactTree {
    Leaf(fn() -> Fact),
    /// [`Fact::Callee`].
    Callee(fn() -> Callee),
    Branch(&'static [FactTree]),
}

impl FactTree {
    /// Calls `visit` with each fact, from left to right.
    pub(super) fn for_each(&self, visit: &mut impl FnMut(Fact)) {
        match self {
            Self::Leaf(read) => visit(read()),
            Self::Callee(find) => visit(Fact::Callee(find())),
            Self::Branch(trees) => trees.iter().for_each(|tree| tree.for_each(visit)),
        }
    }
}

impl<F: Fn() -> Fact + Copy> Facts for F {
    const TREE: FactTree = FactTree::Leaf(read::<F>);
}

fn read<F: Fn() -> Fact + Copy>() -> Fact {
    F::CONJURED()
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part: Facts),*> Facts for ($($part,)*) {
            const TREE: FactTree = FactTree::Branch(&[$(<$part as Facts>::TREE),*]);
        }
    )*};
}
tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
