//! From a place to its parts, and to what it refers to.

use super::emit::{Blocks, Point};
use super::storage::{Edge, Home, Shape, Storage};
use super::val::{Array, Fixed, Kind, NodeId, Pointer, Time};
use super::{Flow, Lowering, Place, Val};
use crate::description::AdtDef;
use ka_ir::{BinaryOp, CompareOp, Value};
use smallvec::SmallVec;
use std::fmt::Write;
use std::rc::Rc;

/// A longer `[constant; N]` is filled in by the item, and is not made a table.
const MAX_REPEAT_IN_TABLE: u64 = 4096;

fn repeated_items(val: &Val) -> u64 {
    match val {
        Val::Array(Array::Repeat(item, len)) => len.saturating_mul(repeated_items(item)),
        Val::Array(array) => array.len(),
        _ => 1,
    }
}

/// The outermost layer of what a place holds.
pub(super) enum Holds {
    Nothing,
    Reference,
    Record(Kind, usize),
    Other,
}

impl Fixed {
    fn new(val: Val, origin: (Point, Time)) -> Rc<Self> {
        Rc::new(Self { val, origin, stored: Default::default(), parts: Default::default() })
    }

    fn part(&self, position: usize, val: &Val) -> Place {
        let new = || Self::new(val.clone(), self.origin);
        Place::Fixed(self.parts.borrow_mut().entry(position).or_insert_with(new).clone())
    }
}

impl Lowering {
    /// The place of a temporary or an immutable variable.
    pub(crate) fn fixed(&self, val: Val) -> Place {
        if let Val::Array(Array::Stored(slice, _)) = val {
            return Place::Stored(slice);
        }
        Place::Fixed(Fixed::new(val, (self.blocks.here(), self.storage.now)))
    }

    /// The place of a value that is made of constants and parameters, and so lasts for the whole kernel.
    pub(super) fn fixed_forever(val: Val) -> Place {
        Place::Fixed(Fixed::new(val, (Blocks::start(), 0)))
    }

    /// The place of a new mutable variable.
    pub(crate) fn variable(&mut self, name: &str, val: &Val) -> Flow<Place> {
        let pointer = self.new_variable(name);
        self.store(&pointer, val)?;
        Ok(Place::Stored(pointer))
    }

    /// The place of a new array, whose elements are still to be written.
    pub(crate) fn unset_array(&mut self, len: u64) -> Flow<Place> {
        self.variable("", &Val::Array(Array::Repeat(Rc::new(Val::Unset), len)))
    }

    /// The place itself if it can be written. If not, rustc has made sure that it is a temporary, and a copy will do.
    pub(crate) fn writable(&mut self, place: Place) -> Flow<Place> {
        match &place {
            Place::Stored(pointer) if !self.is_read_only(pointer) => Ok(place),
            _ => {
                let val = self.load(&place)?;
                self.variable("", &val)
            }
        }
    }

    pub(super) fn is_read_only(&self, pointer: &Pointer) -> bool {
        pointer.targets.iter().all(|&target| self.storage[target].home.is_read_only())
    }

    /// The place's address. A fixed place gets storage now, if it has none.
    pub(super) fn address(&mut self, place: &Place) -> Flow<Pointer> {
        let fixed = match place {
            Place::Stored(pointer) => return Ok(pointer.clone()),
            Place::Fixed(fixed) => fixed,
        };
        if let Some(pointer) = fixed.stored.get() {
            return Ok(pointer.clone());
        }
        let mut contents = String::new();
        let pointer = if let Val::Array(Array::Stored(slice, _)) = &fixed.val {
            slice.clone()
        } else if self.spell_constant(&fixed.val, &mut contents).is_some() {
            self.table(contents, &fixed.val)?
        } else {
            let node = self.storage.root(Home::Snapshot, "", fixed.origin.1);
            let pointer = self.pointer_to(node);
            let (block, flow) = self.new_block(|cx| cx.store(&pointer, &fixed.val));
            flow?;
            self.blocks.insert(fixed.origin.0, block);
            pointer
        };
        Ok(fixed.stored.get_or_init(|| pointer).clone())
    }

    fn table(&mut self, contents: String, val: &Val) -> Flow<Pointer> {
        if let Some(pointer) = self.storage.tables.get(&contents) {
            return Ok(pointer.clone());
        }
        let node = self.storage.root(Home::Constant, "", 0);
        let pointer = self.pointer_to(node);
        self.store(&pointer, val)?;
        self.storage.tables.insert(contents, pointer.clone());
        Ok(pointer)
    }

    /// Writes text that equal constants share, or returns `None` if `val` is not constant.
    pub(super) fn spell_constant(&self, val: &Val, text: &mut String) -> Option<()> {
        let parts = match val {
            Val::Unset => return text.write_char('_').ok(),
            Val::Scalar(value) => {
                return write!(text, "{},", self.kernel.constant(*value).map(|_| value.index())?).ok();
            }
            Val::Record(kind, fields) => {
                match kind {
                    Kind::Tuple => text.push('t'),
                    Kind::Text => text.push('s'),
                    Kind::Wide { signed } => text.push(if *signed { 'i' } else { 'u' }),
                    Kind::Half(format) => write!(text, "{format:?}").ok()?,
                    Kind::Adt(definition) => write!(text, "{:?}", definition.id).ok()?,
                    _ => return None,
                }
                &**fields
            }
            Val::Array(Array::Items(items)) => items,
            Val::Array(Array::Repeat(item, len)) if repeated_items(val) <= MAX_REPEAT_IN_TABLE => {
                write!(text, "{len}*").ok()?;
                std::slice::from_ref(&**item)
            }
            Val::Ref(Place::Fixed(fixed)) => {
                text.push('&');
                std::slice::from_ref(&fixed.val)
            }
            Val::Array(_) | Val::Ref(Place::Stored(_)) => return None,
        };
        text.push('(');
        parts.iter().try_for_each(|part| self.spell_constant(part, text))?;
        text.write_char(')').ok()
    }

    /// The path of the first that passes `test`, of the structs and enums that make up a value.
    pub(crate) fn find_adt(&self, val: &Val, test: fn(&AdtDef) -> bool) -> Option<&'static str> {
        let passing = |kind: &Kind| if let Kind::Adt(adt) = kind { test(adt).then_some(adt.path()) } else { None };
        let of_shape = |shape: &Shape| if let Shape::Record(kind, _) = shape { passing(kind) } else { None };
        let among = |parts: &[Val]| parts.iter().find_map(|part| self.find_adt(part, test));
        match val {
            Val::Record(kind, fields) => passing(kind).or_else(|| among(fields)),
            Val::Array(Array::Items(items)) => among(items),
            Val::Array(Array::Repeat(item, _)) => self.find_adt(item, test),
            Val::Array(Array::Stored(slice, _)) => {
                of_shape(self.storage.find_part(slice.targets[0], &|shape| of_shape(shape).is_some())?)
            }
            Val::Unset | Val::Scalar(_) | Val::Ref(_) => None,
        }
    }

    /// The shape of the first target that has one.
    pub(super) fn shape(&mut self, targets: &[NodeId]) -> Shape {
        let mut shapes = targets.iter().map(|&target| self.storage.read(target));
        shapes.find(|shape| !matches!(shape, Shape::Unset)).unwrap_or(Shape::Unset)
    }

    pub(super) fn holds(&mut self, place: &Place) -> Holds {
        match place {
            Place::Fixed(fixed) => match &fixed.val {
                Val::Unset => Holds::Nothing,
                Val::Ref(_) => Holds::Reference,
                Val::Record(kind, fields) => Holds::Record(kind.clone(), fields.len()),
                Val::Scalar(_) | Val::Array(_) => Holds::Other,
            },
            Place::Stored(pointer) if pointer.len.is_some() => Holds::Other,
            Place::Stored(pointer) => match self.shape(&pointer.targets) {
                Shape::Unset => Holds::Nothing,
                Shape::Ref(_) => Holds::Reference,
                Shape::Record(kind, fields) => Holds::Record(kind, fields.len()),
                Shape::Var(_) | Shape::Memory(..) | Shape::Array(..) => Holds::Other,
            },
        }
    }

    /// The number of `&`s that the type of the place starts with.
    pub(super) fn reference_depth(&mut self, place: &Place) -> usize {
        let mut targets = match place {
            Place::Fixed(fixed) => {
                return if let Val::Ref(inner) = &fixed.val { 1 + self.reference_depth(inner) } else { 0 };
            }
            Place::Stored(pointer) if pointer.len.is_some() => return 0,
            Place::Stored(pointer) => pointer.targets.clone(),
        };
        let mut depth = 0;
        while let Shape::Ref(reference) = self.shape(&targets) {
            depth += 1;
            targets = if reference.len.is_some() { SmallVec::new() } else { reference.targets };
        }
        depth
    }

    /// `*val`.
    pub(crate) fn referent(&self, val: Val) -> Flow<Place> {
        match val {
            Val::Ref(place) => Ok(place),
            // A `Closure` derefs to the function that it is.
            Val::Record(Kind::HostClosure(_), _) => Ok(self.fixed(val)),
            _ => self.unsupported("a kernel can't go through `Deref`: name the field or the method instead"),
        }
    }

    /// `*place`.
    pub(super) fn deref(&mut self, place: &Place) -> Flow<Place> {
        let val = self.load(place)?;
        self.referent(val)
    }

    /// Follows references until the place holds something else.
    pub(crate) fn deref_all(&mut self, mut place: Place) -> Flow<Place> {
        while let Holds::Reference = self.holds(&place) {
            place = self.deref(&place)?;
        }
        Ok(place)
    }

    /// The value at the end of any references.
    pub(crate) fn load_through(&mut self, mut val: Val) -> Flow<Val> {
        while let Val::Ref(place) = &val {
            val = self.load(&place.clone())?;
        }
        Ok(val)
    }

    /// Moves each target of a pointer along an edge. A target without one is not the real target.
    pub(super) fn follow(&mut self, from: &Pointer, mut edge: impl FnMut(Shape) -> Option<Edge>) -> Flow<Pointer> {
        self.retarget(from, |storage, target| edge(storage.read(target)))
    }

    fn retarget(
        &mut self,
        from: &Pointer,
        mut edge: impl FnMut(&mut Storage, NodeId) -> Option<Edge>,
    ) -> Flow<Pointer> {
        let mut to: Option<Pointer> = None;
        for &target in &from.targets {
            let Some(Edge { node, scale, offset }) = edge(&mut self.storage, target) else { continue };
            let scaled = self.binary_with(BinaryOp::Mul, from.index, scale);
            let own = Pointer { index: self.binary_with(BinaryOp::Add, scaled, offset), ..self.pointer_to(node) };
            match &mut to {
                None => to = Some(own),
                Some(to) => {
                    let is_own = self.compare_with(CompareOp::Eq, from.tag, target.0.into());
                    (to.tag, to.index) =
                        (self.select(is_own, own.tag, to.tag), self.select(is_own, own.index, to.index));
                    to.targets.push(node);
                }
            }
        }
        to.map_or_else(|| self.unreachable(), Ok)
    }

    /// A field of a record, by its position.
    pub(crate) fn field(&mut self, place: &Place, position: usize) -> Flow<Place> {
        match place {
            Place::Fixed(fixed) => match &fixed.val {
                Val::Record(_, fields) if position < fields.len() => Ok(fixed.part(position, &fields[position])),
                Val::Unset => self.unreachable(),
                _ => self.internal("a field is missing"),
            },
            Place::Stored(pointer) => {
                let edge =
                    |shape| if let Shape::Record(_, edges) = shape { edges.get(position).copied() } else { None };
                self.follow(pointer, edge).map(Place::Stored)
            }
        }
    }

    /// An array or a slice, as a slice.
    pub(super) fn slice(&mut self, place: &Place) -> Flow<Pointer> {
        let pointer = self.address(place)?;
        if pointer.len.is_some() {
            return Ok(pointer);
        }
        let mut len = 0;
        let first = self.follow(&pointer, |shape| {
            let Shape::Array(edge, own) = shape else { return None };
            len = own;
            Some(edge)
        })?;
        Ok(Pointer { len: Some(self.constant(len)), ..first })
    }

    /// The length of an array or a slice.
    pub(crate) fn len(&mut self, place: &Place) -> Flow<Value> {
        if let Place::Fixed(fixed) = place
            && let Val::Array(array) = &fixed.val
        {
            return Ok(self.constant(array.len()));
        }
        self.slice(place)?.len.map_or_else(|| self.internal("a slice has no length"), Ok)
    }

    /// An element of an array or a slice. Nothing is checked.
    pub(crate) fn element(&mut self, place: &Place, index: Value) -> Flow<Place> {
        if let Place::Fixed(fixed) = place {
            match (&fixed.val, self.known(index)) {
                (Val::Array(Array::Repeat(item, _)), _) => return Ok(fixed.part(0, item)),
                (Val::Array(Array::Items(items)), Some(index)) if index < items.len() as u64 => {
                    return Ok(fixed.part(index as usize, &items[index as usize]));
                }
                _ => {}
            }
        }
        let slice = self.slice(place)?;
        Ok(Place::Stored(self.advance(&slice, index, None)))
    }

    /// A part of an array or a slice. Nothing is checked.
    pub(crate) fn subslice(&mut self, place: &Place, start: Value, len: Value) -> Flow<Place> {
        let slice = self.slice(place)?;
        Ok(Place::Stored(self.advance(&slice, start, Some(len))))
    }

    /// A slice that has only what is at `place`.
    pub(crate) fn slice_of_one(&mut self, place: &Place) -> Flow<Place> {
        let pointer = self.address(place)?;
        match pointer.len.map(|len| self.known(len)) {
            None => Ok(Place::Stored(Pointer { len: Some(self.constant(1u64)), ..pointer })),
            // An array is often held as a slice.
            Some(Some(len @ 1..)) => self.chunks(place, len),
            Some(_) => self.unsupported("a kernel can't make a slice of this one array: use `as_chunks`"),
        }
    }

    /// An array or a slice, as a slice of as many arrays of `size` as it has room for.
    pub(crate) fn chunks(&mut self, place: &Place, size: u64) -> Flow<Place> {
        let (slice, len) = (self.slice(place)?, self.len(place)?);
        let edge =
            |storage: &mut Storage, element| Some(Edge { node: storage.runs_of(element, size), scale: 1, offset: 0 });
        let len = Some(self.binary_with(BinaryOp::Div, len, size));
        Ok(Place::Stored(Pointer { len, ..self.retarget(&slice, edge)? }))
    }

    /// What starts `count` elements into a slice: one element, or a slice of `len`.
    pub(super) fn advance(&mut self, slice: &Pointer, count: Value, len: Option<Value>) -> Pointer {
        let first_step = self.storage[slice.targets[0]].step;
        let mut step = self.constant(first_step);
        for &target in &slice.targets {
            if self.storage[target].step != first_step {
                let is_own = self.compare_with(CompareOp::Eq, slice.tag, target.0.into());
                let own = self.constant(self.storage[target].step);
                step = self.select(is_own, own, step);
            }
        }
        let distance = self.binary(BinaryOp::Mul, count, step);
        Pointer { index: self.binary(BinaryOp::Add, slice.index, distance), len, ..slice.clone() }
    }
}
