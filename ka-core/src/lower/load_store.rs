//! Moving whole values in and out of storage.

use super::storage::{Edge, Home, RefShape, Shape};
use super::val::{Array, Kind, NodeId, Pointer};
use super::{Flow, Lowering, Place, Val};
use ka_ir::{Address, CompareOp, Constant, Op, Space, StmtKind, Type, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// An array of no more scalars than this is moved item by item. A longer one is copied by a loop.
pub(crate) const MAX_UNROLLED: u64 = 32;

const MIXED_FUNCTIONS: &str = "a kernel can't choose among functions as it runs: branch on an enum instead";
const UNSEEN_COERCION: &str = "a reference is coerced here in a way that ka can't follow: write the `*`s out";

impl Lowering {
    /// The value at a place. If nothing can be there, no item gets here.
    pub(crate) fn load(&mut self, place: &Place) -> Flow<Val> {
        match place {
            Place::Fixed(fixed) if matches!(fixed.val, Val::Unset) => self.unreachable(),
            Place::Fixed(fixed) => Ok(fixed.val.clone()),
            Place::Stored(pointer) => self.load_stored(pointer),
        }
    }

    pub(super) fn load_stored(&mut self, pointer: &Pointer) -> Flow<Val> {
        match self.each_target(pointer, &mut Self::load_one)? {
            Val::Unset => self.unreachable(),
            val => Ok(val),
        }
    }

    pub(crate) fn assign(&mut self, place: Place, val: &Val) -> Flow<()> {
        let place = self.writable(place)?;
        let pointer = self.address(&place)?;
        self.store(&pointer, val)
    }

    pub(super) fn store(&mut self, pointer: &Pointer, val: &Val) -> Flow<()> {
        self.each_target(pointer, &mut |cx, one| cx.store_one(one, val).map(|()| Val::unit())).map(drop)
    }

    /// The address of the scalar at a place, for an atomic operation, which `access` performs.
    pub(crate) fn with_address(
        &mut self,
        place: &Place,
        mut access: impl FnMut(&mut Self, Address, Type) -> Value,
    ) -> Flow<Val> {
        let pointer = self.address(place)?;
        self.each_target(&pointer, &mut |cx, one| match (
            cx.storage.read(one.targets[0]),
            cx.storage[one.targets[0]].home,
        ) {
            (Shape::Memory(memory, ty), Home::Shared | Home::Buffer(..)) => {
                Ok(access(cx, Address { memory, index: one.index }, ty).into())
            }
            _ => cx.unsupported("an atomic must stay in its buffer or in shared memory: use it by reference"),
        })
    }

    /// Branches on the pointer's tag, so that `visit` gets a pointer with one target.
    pub(super) fn each_target(
        &mut self,
        pointer: &Pointer,
        visit: &mut dyn FnMut(&mut Self, &Pointer) -> Flow<Val>,
    ) -> Flow<Val> {
        if pointer.targets.len() == 1 {
            return visit(self, pointer);
        }
        self.scope(|cx, done| {
            let mut visit = |cx: &mut Self, target: NodeId| {
                let one = Pointer { index: pointer.index, len: pointer.len, ..cx.pointer_to(target) };
                visit(cx, &one)
            };
            for &target in &pointer.targets[1..] {
                let is_own = cx.compare_with(CompareOp::Eq, pointer.tag, target.0.into());
                let own = |cx: &mut Self| visit(cx, target).and_then(|val| cx.jump(done, &val));
                cx.branch(is_own, own, |_| Ok(Val::unit()))?;
            }
            visit(cx, pointer.targets[0])
        })
    }

    /// The part of the same instance that another node holds.
    fn beside(&mut self, pointer: &Pointer, node: NodeId) -> Pointer {
        Pointer { index: pointer.index, ..self.pointer_to(node) }
    }

    fn load_one(&mut self, pointer: &Pointer) -> Flow<Val> {
        if let Some(len) = pointer.len {
            return match self.known(len) {
                Some(len) => self.load_array(pointer, len),
                None => self.internal("a slice is used as a value"),
            };
        }
        Ok(match self.storage.read(pointer.targets[0]) {
            Shape::Unset => Val::Unset,
            Shape::Var(var) => self.value(self.kernel.vars[var].ty, Op::Get(var)).into(),
            Shape::Memory(memory, ty) => match (&self.kernel.memories[memory].space, self.known(pointer.index)) {
                (Space::Constant { bits, .. }, Some(index)) if index < bits.len() as u64 => {
                    self.constant(Constant::from_bits(ty, bits[index as usize])).into()
                }
                _ => self.value(ty, Op::Load(Address { memory, index: pointer.index })).into(),
            },
            Shape::Record(kind, edges) => {
                let field = |&edge: &Edge| self.follow(pointer, |_| Some(edge)).and_then(|field| self.load_one(&field));
                Val::Record(kind, edges.iter().map(field).collect::<Flow<_>>()?)
            }
            Shape::Array(_, len) => {
                let slice = self.slice(&Place::Stored(pointer.clone()))?;
                self.load_array(&slice, len)?
            }
            Shape::Ref(RefShape { targets, tag, index, len, known_len }) => {
                let part = |cx: &mut Self, node| {
                    let part = cx.beside(pointer, node);
                    cx.load_one(&part).and_then(|val| cx.scalar(val))
                };
                let tag = if let [only] = targets[..] { self.constant(only.0) } else { part(self, tag)? };
                let len = match known_len {
                    Some(len) => Some(self.constant(len)),
                    None => len.map(|len| part(self, len)).transpose()?,
                };
                Val::Ref(Place::Stored(Pointer { targets, tag, index: part(self, index)?, len }))
            }
        })
    }

    fn load_array(&mut self, slice: &Pointer, len: u64) -> Flow<Val> {
        if len.saturating_mul(self.scalars_in(slice.targets[0])) <= MAX_UNROLLED && len <= MAX_UNROLLED {
            let item = |index: u64| {
                let index = self.constant(index);
                let item = self.advance(slice, index, None);
                self.load_one(&item)
            };
            return Ok(Val::array((0..len).map(item).collect::<Flow<Vec<_>>>()?));
        }
        let original = Val::Array(Array::Stored(slice.clone(), len));
        if self.is_read_only(slice) {
            return Ok(original);
        }
        let node = self.storage.root(Home::Snapshot, "", self.storage.now);
        let copy = self.pointer_to(node);
        self.store_one(&copy, &original)?;
        Ok(Val::Array(Array::Stored(self.slice(&Place::Stored(copy))?, len)))
    }

    fn scalars_in(&self, node: NodeId) -> u64 {
        match &self.storage[node].shape {
            Shape::Record(_, edges) => edges.iter().map(|edge| self.scalars_in(edge.node)).fold(0, u64::saturating_add),
            Shape::Array(edge, len) => len.saturating_mul(self.scalars_in(edge.node)),
            _ => 1,
        }
    }

    fn store_one(&mut self, pointer: &Pointer, val: &Val) -> Flow<()> {
        let node = pointer.targets[0];
        if matches!(val, Val::Ref(_)) || matches!(val, Val::Record(Kind::Adt(own), _) if !own.cloning.is_copy) {
            self.note_replacement(node);
        }
        match (val, self.storage[node].shape.clone()) {
            (Val::Unset, _) => Ok(()),
            (Val::Array(array), _) if pointer.len.is_some() => self.store_array(pointer, array),
            (Val::Array(array), shape @ (Shape::Unset | Shape::Array(..))) => {
                let edge = if let Shape::Array(edge, _) = shape { edge } else { self.grow_array(node, array.len()) };
                let first = self.follow(pointer, |_| Some(edge))?;
                self.store_array(&first, array)
            }
            (&Val::Scalar(value), Shape::Unset) => {
                self.grow_scalar(node, self.ty(value))?;
                self.store_one(pointer, val)
            }
            (&Val::Scalar(value), Shape::Var(var)) => {
                self.push(StmtKind::Set(var, value));
                Ok(())
            }
            (&Val::Scalar(value), Shape::Memory(memory, _)) => {
                let known = self.known(pointer.index).zip(self.known(value));
                match (&mut self.kernel.memories[memory].space, known) {
                    (Space::Constant { bits, .. }, Some((index, value))) => Arc::make_mut(bits)[index as usize] = value,
                    _ => self.push(StmtKind::Store(Address { memory, index: pointer.index }, value)),
                }
                Ok(())
            }
            (Val::Record(kind, fields), shape @ (Shape::Unset | Shape::Record(..))) => {
                let edges = match shape {
                    Shape::Record(own, edges) if own.matches(kind) && edges.len() == fields.len() => edges,
                    Shape::Record(..) => return self.unsupported(MIXED_FUNCTIONS),
                    _ => self.grow_record(node, kind.clone(), fields.len()),
                };
                edges.iter().zip(&**fields).try_for_each(|(&edge, val)| {
                    let field = self.follow(pointer, |_| Some(edge))?;
                    self.store_one(&field, val)
                })
            }
            (Val::Ref(place), Shape::Unset | Shape::Ref(_)) => self.store_reference(pointer, place),
            _ => self.unsupported(UNSEEN_COERCION),
        }
    }

    fn store_array(&mut self, to: &Pointer, array: &Array) -> Flow<()> {
        let (len, from) = (array.len(), self.fixed(Val::Array(array.clone())));
        let is_table = self.storage[to.targets[0]].home == Home::Constant;
        let unroll = match array {
            _ if is_table || len == 0 => true,
            // Constants are copied from a table. Other items would only have to be stored somewhere else first.
            Array::Items(_) if len > MAX_UNROLLED => {
                self.spell_constant(&Val::Array(array.clone()), &mut String::new()).is_none()
            }
            Array::Items(_) => true,
            Array::Repeat(item, _) => len <= MAX_UNROLLED && !matches!(**item, Val::Array(_)),
            Array::Stored(..) => false,
        };
        self.each_index(len, unroll, |cx, index| {
            let val = match cx.element(&from, index)? {
                Place::Fixed(item) => item.val.clone(),
                Place::Stored(item) => cx.each_target(&item, &mut Self::load_one)?,
            };
            let item = cx.advance(to, index, None);
            cx.store_one(&item, &val)
        })
    }

    fn store_reference(&mut self, to: &Pointer, place: &Place) -> Flow<()> {
        // rustc turns a reference to an array into one to a slice unseen, so all are stored as slices.
        let mut reference = self.address(place)?;
        if reference.len.is_none() && matches!(self.shape(&reference.targets), Shape::Array(..)) {
            reference = self.slice(place)?;
        }
        let (node, known_len) = (to.targets[0], reference.len.and_then(|len| self.known(len)));
        let mut shape = match self.storage[node].shape.clone() {
            Shape::Ref(shape) => shape,
            _ => {
                let mut part = || self.storage.part(node, None);
                let (tag, index, len) = (part(), part(), reference.len.map(|_| part()));
                let shape = RefShape { targets: SmallVec::from_slice(&reference.targets), tag, index, len, known_len };
                self.storage.grow(node, Shape::Ref(shape.clone()));
                shape
            }
        };
        if shape.known_len.is_some() && shape.known_len != known_len {
            shape.known_len = None;
            self.storage.grow(node, Shape::Ref(shape.clone()));
        }
        for &target in &reference.targets {
            if !shape.targets.contains(&target) {
                shape.targets.push(target);
                self.storage.grow_by(node, Shape::Ref(shape.clone()), Some(target));
            }
        }
        if shape.len.is_some() != reference.len.is_some() {
            return self.unsupported(UNSEEN_COERCION);
        }
        let parts = [(shape.tag, reference.tag), (shape.index, reference.index)]
            .into_iter()
            .chain(shape.len.zip(reference.len));
        for (node, value) in parts {
            let part = self.beside(to, node);
            self.store_one(&part, &value.into())?;
        }
        Ok(())
    }
}
