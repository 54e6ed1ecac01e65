//! The fields of neighbouring elements, such as those of a `[f32; 4]`, as whole vectors and shuffles.

use super::Writer;
use super::blocks::{BLOCK_BYTES, block_lanes, shuffle};
use super::code::put;
use super::place::Place;
use super::value::scalar_type;
use crate::lanes::Shape;
use ka_ir::analysis::{Affine, Term};
use ka_ir::{Address, Memory, Op, Space, Stmt, StmtId, StmtKind, Type, Value};
use rustc_hash::FxHashMap;

/// The most scalars in an element for which shuffles beat one access for each lane.
const MAX_FIELDS: i64 = 8;

/// As that, where one shuffle picks from any lanes of two registers of 16.
const MAX_FIELDS_OF_WORDS: i64 = 11;

/// The bytes of the widest scalar.
const WORD_BYTES: u32 = 8;

/// The bundles of loads from one memory that may be open at once, as those of a stencil's neighbours are.
const MAX_OPEN: usize = 8;

/// Loads, or stores, at `root + offset` for nearby offsets, with nothing between them that could notice their order.
pub struct Bundle {
    memory: Memory,
    ty: Type,
    root: Vec<Term>,
    /// The index of the first access.
    index: Value,
    /// The distance between the lanes, if it is small. If not, the bundle moves one block or word for each lane.
    stride: Option<i64>,
    is_store: bool,
    /// Whether it has passed a check, so that its later loads may be outside the memory.
    is_past_check: bool,
    /// Whether it has any such load.
    loads_ahead: bool,
    /// For each access: its offset, the value that it loads or stores, and the statement.
    fields: Vec<(i64, Value, StmtId)>,
}

/// What a statement that is part of a bundle does in place of its own access.
pub struct Part {
    /// One statement writes it, and the others do nothing.
    pub bundle: Option<Bundle>,
    /// Whether each makes its own access after all, where lanes may be off.
    pub needs_all_on: bool,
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
        (self.ty.size(), &self.root, self.is_store) == (other.ty.size(), &other.root, other.is_store)
            && match self.stride {
                Some(stride) => self.offsets().all(|own| own != offset && own.abs_diff(offset) < stride as u64),
                None => self.bytes() < self.most_bytes() && offset == self.first_offset() + self.fields.len() as i64,
            }
    }

    /// What is worth moving as one, if anything. A store may not write between its fields, but a load may read there.
    fn worthwhile(mut self, max_fields: i64) -> Option<Self> {
        if self.stride.is_none() {
            self.fields.truncate(1 << self.fields.len().ilog2());
        }
        let fields = self.fields.len() as i64;
        let is_worthwhile = match self.stride {
            Some(stride) if self.is_store => fields == stride,
            Some(stride) => 4 * fields >= stride || max_fields > MAX_FIELDS,
            None => fields > 1,
        };
        is_worthwhile.then_some(self)
    }

    fn bytes(&self) -> u32 {
        self.fields.len() as u32 * self.ty.size()
    }

    /// Those that one access moves for a lane.
    fn most_bytes(&self) -> u32 {
        if self.ty.size() >= 4 { BLOCK_BYTES } else { WORD_BYTES }
    }
}

impl Writer<'_> {
    /// Finds the bundles among a block's own statements. All loads run at the first, and stores at the last.
    pub fn bundles(&self, block: &[Stmt]) -> FxHashMap<StmtId, Part> {
        let (mut open, mut closed) = (FxHashMap::<Memory, Vec<Bundle>>::default(), Vec::new());
        for stmt in block {
            let is_quiet = match stmt.kind {
                StmtKind::Let(value) => !self.kernel.op(value).has_effect(),
                StmtKind::Check { holds, .. } => self.settled.contains(&holds),
                ref kind => matches!(kind, StmtKind::Store(..) | StmtKind::Set(..)),
            };
            if let (StmtKind::Check { .. }, false) = (&stmt.kind, is_quiet) {
                // A later load must wait for its check, unless the vector can give up before them both. A store that
                // a failed check skips is made again, or is moot.
                for bundles in open.values_mut() {
                    closed.extend(bundles.extract_if(.., |it| !it.is_store && !self.shapes.may_restart(stmt)));
                    bundles.iter_mut().for_each(|it| it.is_past_check = !it.is_store);
                }
            } else if !is_quiet {
                closed.extend(open.drain().flat_map(|entry| entry.1));
            } else if let Some(memory) = self.kernel.memory_of(stmt) {
                let (bundles, access) = (open.entry(memory).or_default(), self.strided_access(stmt));
                let is_load = stmt.value().is_some();
                let takes_it = |bundle: &Bundle| access.as_ref().is_some_and(|access| bundle.accepts(access));
                // Only loads may pass one another.
                closed.extend(bundles.extract_if(.., |it| (it.is_store || !is_load) && !takes_it(it)));
                match (bundles.iter().rposition(takes_it), access) {
                    (Some(taker), Some(access)) => {
                        bundles[taker].fields.extend(access.fields);
                        bundles[taker].loads_ahead = bundles[taker].is_past_check;
                    }
                    (_, access) => bundles.extend(access),
                }
                closed.extend(bundles.drain(..bundles.len().saturating_sub(MAX_OPEN)));
            }
        }
        let mut parts = FxHashMap::default();
        for bundle in closed.into_iter().chain(open.into_values().flatten()) {
            let max_fields = self.max_fields(bundle.ty);
            let Some(bundle) = bundle.worthwhile(max_fields) else { continue };
            // Lanes that are off load the memory's first scalars, and there are as many as a lane that is on loads.
            let needs_all_on = bundle.is_store || !self.varies(bundle.index);
            parts.extend(bundle.fields.iter().map(|field| (field.2, Part { bundle: None, needs_all_on })));
            let leader = bundle.fields[if bundle.is_store { bundle.fields.len() - 1 } else { 0 }].2;
            parts.insert(leader, Part { bundle: Some(bundle), needs_all_on });
        }
        parts
    }

    fn max_fields(&self, ty: Type) -> i64 {
        if self.plan.native_lanes == 16 && ty.size() >= 4 { MAX_FIELDS_OF_WORDS } else { MAX_FIELDS }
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
            Shape::Linear(stride @ 2..) if stride <= self.max_fields(ty) => Some(stride),
            Shape::Uniform | Shape::Linear(-1 | 1) => return None,
            _ if self.shapes.is_often_consecutive(index) => return None,
            _ if !is_store && self.huddle(Address { memory, index }).is_some() => return None,
            _ => None,
        };
        // Only steps with a constant are looked into, so that each field of an element comes to the same root.
        let is_step = |it| matches!(*self.kernel.op(it), Op::Binary(_, _, by) if self.kernel.constant(by).is_some());
        let mut form = Affine::of(self.kernel, index, |it| !is_step(it));
        let (offset, root) = (i32::try_from(form.take_constant()).ok()?.into(), form.terms);
        let fields = vec![(offset, value, stmt.id)];
        Some(Bundle { memory, ty, root, index, stride, is_store, is_past_check: false, loads_ahead: false, fields })
    }

    pub fn bundle(&mut self, bundle: &Bundle) {
        let Some(stride) = bundle.stride else { return self.move_lanes(bundle) };
        let place = self.place(Address { memory: bundle.memory, index: bundle.index }, bundle.ty);
        let at = |offset: i64| format!("({} + {})", place.base, bundle.first_offset() - bundle.fields[0].0 + offset);
        let lanes = i64::from(self.lanes);
        if bundle.is_store {
            let fields = self.interleaved_fields(bundle, stride as u32);
            return put!(self, "{}", self.whole_store(&place, &at(0), (lanes * stride) as u32, &fields));
        }
        let gap = stride - 1 - (bundle.offsets().max().unwrap_or(0) - bundle.first_offset());
        if bundle.loads_ahead {
            let is_inside = self.is_inside(&place, &at(0), (lanes * stride - gap) as u32);
            self.restart_unless(&is_inside);
        }
        if self.shuffles_by_block(bundle.ty) && gap < block_lanes(bundle.ty).into() {
            return self.load_by_block(bundle, place.qualifier, &at(0), stride as u32, gap as u32);
        }
        // Two loads, which overlap if need be, so that neither goes past the last field of the last lane.
        let half = lanes * stride / 2;
        let halves = self.library.vector_type(bundle.ty, half as u32);
        let [low, high] = [0, half - gap].map(|offset| format!("*({}{halves} *){}", place.qualifier, at(offset)));
        for &(offset, value, _) in &bundle.fields {
            let positions = (0..lanes).map(|lane| lane * stride + offset - bundle.first_offset());
            let field = shuffle(&low, &high, positions.map(|it| if it < half { it } else { it + gap } as u32));
            self.define_field(value, &field);
        }
    }

    /// The fields of a bundle have one size, but may differ in type.
    fn define_field(&mut self, value: Value, bits: &str) {
        let vector = self.vector_type(self.kernel.ty(value));
        put!(self, "const {vector} {} = AS({bits}, {vector});", self.scalar(value));
    }

    fn field_as(&mut self, value: Value, ty: Type) -> String {
        let vector = self.vector(value);
        self.reinterpret(self.kernel.ty(value), ty, &vector)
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

    /// Makes one access for each lane.
    fn move_lanes(&mut self, bundle: &Bundle) {
        if bundle.loads_ahead {
            self.restart_unless_inside(bundle);
        }
        let place = self.place(Address { memory: bundle.memory, index: bundle.index }, bundle.ty);
        self.note_lane_by_lane(&place);
        match bundle.bytes() {
            2 => self.move_words(bundle, &place, Type::U16),
            4 => self.move_words(bundle, &place, Type::U32),
            WORD_BYTES => self.move_words(bundle, &place, Type::U64),
            _ => self.move_blocks(bundle, &place),
        }
    }

    /// The first field of each lane that is on has been checked, so its index is small.
    fn restart_unless_inside(&mut self, &Bundle { memory, index, ty, ref fields, .. }: &Bundle) {
        let offset = self.offset_type(memory, index);
        let (bytes, offsets) = (self.memory_size(memory, ty), self.truncated_vector(index, offset));
        let limit = format!("({})sub_sat({bytes} / {}, {}UL)", scalar_type(offset), ty.size(), fields.len() - 1);
        let is_outside = self.convert(offset.signed(), Type::I32, &format!("({offsets} >= {limit})"));
        let any_outside = self.any(&format!("on & {is_outside}"));
        self.restart_unless(&format!("!{any_outside}"));
    }

    /// The fields of a lane make up one scalar of the type `word`.
    fn move_words(&mut self, bundle: &Bundle, place: &Place, word: Type) {
        let (name, scalar) = (format!("words{}", self.fresh()), self.library.unaligned_scalar_type(word));
        let (words, count, lanes) = (self.vector_type(word), bundle.fields.len() as u32, self.lanes);
        if bundle.is_store {
            let fields = self.interleaved_fields(bundle, count);
            put!(self, "const {words} {name} = AS({fields}, {words});");
            return put!(self, "EACH(k, {lanes}) *({}{scalar} *)&{} = {name}[k];", place.qualifier, place.element());
        }
        put!(self, "{words} {name} = 0;");
        self.gather(&name, place, &scalar);
        // Else the C compiler holds each lane as a scalar until its first use, and spills them all.
        let name = if lanes * word.size() > BLOCK_BYTES { self.as_written(word, &name) } else { name };
        let scalars = format!("AS({name}, {})", self.library.vector_type(bundle.ty, lanes * count));
        for (number, field) in (0..).zip(&bundle.fields) {
            self.define_field(field.1, &shuffle(&scalars, &scalars, (0..lanes).map(|lane| lane * count + number)));
        }
    }

    fn move_blocks(&mut self, bundle: &Bundle, place: &Place) {
        let (ty, width) = (bundle.ty, block_lanes(bundle.ty));
        let block = self.library.vector_type(ty, width);
        let of_lane = |lane: u32| format!("*({}{block} *)&{}", place.qualifier, place.element_of(&lane.to_string()));
        if bundle.is_store {
            let fields = Vec::from_iter(bundle.fields.iter().map(|field| self.field_as(field.1, ty)));
            self.scatter_blocks(ty, &fields, of_lane);
        } else {
            self.fields_of_blocks(bundle, width, of_lane);
        }
    }

    /// Defines the bundle's values from elements of `stride` scalars, which follow one another in numbered blocks.
    fn fields_of_blocks(&mut self, bundle: &Bundle, stride: u32, block: impl Fn(u32) -> String) {
        let (ty, width) = (bundle.ty, block_lanes(bundle.ty));
        let parts = self.parts_of_blocks(ty, stride, block);
        for &(offset, value, _) in &bundle.fields {
            let position = |lane| lane * stride + (offset - bundle.first_offset()) as u32;
            let field =
                self.pick_in_blocks(ty, |lane| (&parts[(position(lane) / width) as usize], position(lane) % width));
            self.define_field(value, &field);
        }
    }

    /// Declares the vector that a bundle of stores writes, and returns its name.
    fn interleaved_fields(&mut self, bundle: &Bundle, stride: u32) -> String {
        let (ty, lanes) = (bundle.ty, self.lanes);
        let mut fields = bundle.fields.clone();
        fields.sort_by_key(|field| field.0);
        let mut vectors = Vec::from_iter(fields.iter().map(|field| self.field_as(field.1, ty)));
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
