//! The fields of neighbouring elements, such as those of a `[f32; 4]`, as whole vectors and shuffles.

use super::Writer;
use super::blocks::{block_lanes, shuffle};
use super::code::put;
use crate::lanes::Shape;
use ka_ir::analysis::{Affine, Term};
use ka_ir::{Address, Memory, Op, Space, Stmt, StmtId, StmtKind, Type, Value};
use rustc_hash::FxHashMap;

/// The most scalars in an element for which shuffles beat one access for each lane.
const MAX_FIELDS: i64 = 8;

/// Loads, or stores, at `root + offset` for nearby offsets, with nothing between them that could notice their order.
pub struct Bundle {
    memory: Memory,
    ty: Type,
    root: Vec<Term>,
    /// The index of the first access.
    index: Value,
    /// The distance between the lanes, if it is small. If not, the bundle moves one block for each lane.
    stride: Option<i64>,
    is_store: bool,
    /// For each access: its offset, the value that it loads or stores, and the statement.
    fields: Vec<(i64, Value, StmtId)>,
}

/// What a statement that is part of a bundle does in place of its own access.
pub enum Part {
    Nothing,
    Whole(Bundle),
}

impl Bundle {
    fn offsets(&self) -> impl Iterator<Item = i64> {
        self.fields.iter().map(|field| field.0)
    }

    fn first_offset(&self) -> i64 {
        self.offsets().min().unwrap_or(0)
    }

    fn accepts(&self, other: &Self) -> bool {
        let offset = other.first_offset();
        (self.memory, self.ty, &self.root, self.is_store) == (other.memory, other.ty, &other.root, other.is_store)
            && match self.stride {
                Some(stride) => self.offsets().all(|own| own != offset && own.abs_diff(offset) < stride as u64),
                None => !self.fills_block() && offset == self.first_offset() + self.fields.len() as i64,
            }
    }

    /// A store may not write between its fields, but a load may read there.
    fn is_worthwhile(&self) -> bool {
        let fields = self.fields.len() as i64;
        match self.stride {
            Some(stride) if self.is_store => fields == stride,
            Some(stride) => 4 * fields >= stride,
            None => self.fills_block(),
        }
    }

    fn fills_block(&self) -> bool {
        self.fields.len() as u32 == block_lanes(self.ty)
    }
}

impl Writer<'_> {
    /// Finds the bundles among a block's own statements. All loads run at the first, and stores at the last.
    pub fn bundles(&self, block: &[Stmt]) -> FxHashMap<StmtId, Part> {
        let (mut open, mut closed) = (FxHashMap::<Memory, Bundle>::default(), Vec::new());
        for stmt in block {
            let is_quiet = match stmt.kind {
                StmtKind::Let(value) => !self.kernel.op(value).has_effect(),
                ref kind => matches!(kind, StmtKind::Store(..) | StmtKind::Set(..)),
            };
            if let StmtKind::Check { .. } = stmt.kind {
                // A later load must wait for its check. A store that a failed check skips is made again, or is moot.
                closed.extend(open.extract_if(|_, bundle| !bundle.is_store).map(|entry| entry.1));
            } else if !is_quiet {
                closed.extend(open.drain().map(|entry| entry.1));
            } else if let Some(memory) = self.kernel.memory_of(stmt) {
                match (open.remove(&memory), self.strided_access(stmt)) {
                    (Some(mut bundle), Some(access)) if bundle.accepts(&access) => {
                        bundle.fields.extend(access.fields);
                        open.insert(memory, bundle);
                    }
                    (bundle, access) => {
                        closed.extend(bundle);
                        open.extend(access.map(|access| (memory, access)));
                    }
                }
            }
        }
        let mut parts = FxHashMap::default();
        for bundle in closed.into_iter().chain(open.into_values()).filter(Bundle::is_worthwhile) {
            parts.extend(bundle.fields.iter().map(|field| (field.2, Part::Nothing)));
            let leader = bundle.fields[if bundle.is_store { bundle.fields.len() - 1 } else { 0 }].2;
            parts.insert(leader, Part::Whole(bundle));
        }
        parts
    }

    /// The statement as a bundle of one, if other fields of its element may join it.
    fn strided_access(&self, stmt: &Stmt) -> Option<Bundle> {
        let (Address { memory, index }, value, is_store) = match (&stmt.kind, self.kernel.op_of(stmt)) {
            (StmtKind::Store(to, value), _) => (*to, *value, true),
            (StmtKind::Let(value), Some(Op::Load(from))) => (*from, *value, false),
            _ => return None,
        };
        let (ty, is_private) =
            (self.kernel.ty(value), matches!(self.kernel.memories[memory].space, Space::Private { .. }));
        if ty == Type::Bool || is_private || self.shapes.is_walk(stmt) || self.kernel.ty(index) != Type::U64 {
            return None;
        }
        let stride = match self.shapes.value(index) {
            Shape::Linear(stride @ 2..=MAX_FIELDS) => Some(stride),
            Shape::Uniform | Shape::Linear(-1 | 1) => return None,
            _ if ty.size() < 4 || self.shapes.is_often_consecutive(index) => return None,
            _ => None,
        };
        // Only steps with a constant are looked into, so that each field of an element comes to the same root.
        let is_step = |it| matches!(*self.kernel.op(it), Op::Binary(_, _, by) if self.kernel.constant(by).is_some());
        let mut form = Affine::of(self.kernel, index, |it| !is_step(it));
        let (offset, root) = (i32::try_from(form.take_constant()).ok()?.into(), form.terms);
        Some(Bundle { memory, ty, root, index, stride, is_store, fields: vec![(offset, value, stmt.id)] })
    }

    /// Writes a bundle. Every lane must be on.
    pub fn bundle(&mut self, bundle: &Bundle) {
        let Some(stride) = bundle.stride else { return self.move_blocks(bundle) };
        let place = self.place(Address { memory: bundle.memory, index: bundle.index }, bundle.ty);
        let at = |offset: i64| format!("({} + {})", place.base, bundle.first_offset() - bundle.fields[0].0 + offset);
        let lanes = i64::from(self.lanes);
        if bundle.is_store {
            let fields = self.interleaved_fields(bundle, stride as u32);
            return put!(self, "{}", self.whole_store(&place, &at(0), (lanes * stride) as u32, &fields));
        }
        let gap = stride - 1 - (bundle.offsets().max().unwrap_or(0) - bundle.first_offset());
        if self.shuffles_by_block(bundle.ty) && gap < block_lanes(bundle.ty).into() {
            return self.load_by_block(bundle, place.qualifier, &at(0), stride as u32, gap as u32);
        }
        // Two loads, which overlap if need be, so that neither goes past the last field of the last lane.
        let half = lanes * stride / 2;
        let (halves, vector) = (self.library.vector_type(bundle.ty, half as u32), self.vector_type(bundle.ty));
        let [low, high] = [0, half - gap].map(|offset| format!("*({}{halves} *){}", place.qualifier, at(offset)));
        for &(offset, value, _) in &bundle.fields {
            let positions = (0..lanes).map(|lane| lane * stride + offset - bundle.first_offset());
            let field = shuffle(&low, &high, positions.map(|it| if it < half { it } else { it + gap } as u32));
            put!(self, "const {vector} {} = AS({field}, {vector});", self.scalar(value));
        }
    }

    /// The last `gap` scalars of the last element may be outside the memory.
    fn load_by_block(&mut self, bundle: &Bundle, qualifier: &str, start: &str, stride: u32, gap: u32) {
        let (ty, width) = (bundle.ty, block_lanes(bundle.ty));
        let (block, end) = (self.library.vector_type(ty, width), self.lanes * stride);
        self.fields_of_blocks(bundle, stride, |number| {
            let early = if (number + 1) * width == end { gap } else { 0 };
            let loaded = format!("*({qualifier}{block} *)({start} + {})", number * width - early);
            if early == 0 { loaded } else { shuffle(&loaded, &loaded, early..early + width) }
        });
    }

    fn move_blocks(&mut self, bundle: &Bundle) {
        let (ty, width) = (bundle.ty, block_lanes(bundle.ty));
        let place = self.place(Address { memory: bundle.memory, index: bundle.index }, ty);
        let block = self.library.vector_type(ty, width);
        let of_lane = |lane: u32| format!("*({}{block} *)&{}", place.qualifier, place.element_of(&lane.to_string()));
        if bundle.is_store {
            let fields = Vec::from_iter(bundle.fields.iter().map(|field| self.vector(field.1)));
            self.scatter_blocks(ty, &fields, of_lane);
        } else {
            self.fields_of_blocks(bundle, width, of_lane);
        }
    }

    /// Defines the bundle's values from elements of `stride` scalars, which follow one another in numbered blocks.
    fn fields_of_blocks(&mut self, bundle: &Bundle, stride: u32, block: impl Fn(u32) -> String) {
        let (ty, width, vector) = (bundle.ty, block_lanes(bundle.ty), self.vector_type(bundle.ty));
        let parts = self.parts_of_blocks(ty, stride, block);
        for &(offset, value, _) in &bundle.fields {
            let position = |lane| lane * stride + (offset - bundle.first_offset()) as u32;
            let field =
                self.pick_in_blocks(ty, |lane| (&parts[(position(lane) / width) as usize], position(lane) % width));
            put!(self, "const {vector} {} = {field};", self.scalar(value));
        }
    }

    /// Declares the vector that a bundle of stores writes, and returns its name.
    fn interleaved_fields(&mut self, bundle: &Bundle, stride: u32) -> String {
        let (ty, lanes) = (bundle.ty, self.lanes);
        let mut fields = bundle.fields.clone();
        fields.sort_by_key(|field| field.0);
        let mut vectors = Vec::from_iter(fields.iter().map(|field| self.vector(field.1)));
        // The scalars that stay together in the last shuffle.
        let width = if self.shuffles_by_block(ty) { block_lanes(ty) } else { 1 };
        if width > 1 {
            let source = |position: u32| (&*vectors[(position % stride) as usize], position / stride);
            vectors =
                Vec::from_iter((0..stride).map(|part| self.pick_in_blocks(ty, |lane| source(part * width + lane))));
        }
        let (joined, name) = (self.library.vector_type(ty, lanes * stride), format!("fields{}", self.fresh()));
        put!(self, "{joined} {name} = ({joined})({});", vectors.join(", "));
        let pick = |it: u32| it / width % stride * lanes + it / width / stride * width + it % width;
        put!(self, "{name} = {};", shuffle(&name, &name, (0..lanes * stride).map(pick)));
        name
    }
}
