//! Windows, through which each lane of a vector walks along a row of its own.
//!
//! A window is an array with a vector for each of the next few trips. It is filled, or emptied, with one block of
//! each lane's row at a time. Scalars smaller than a word stay packed in it.
//!
//! Where an outer loop walks the same rows again, as in a search for the nearest centre, a longer window is *kept*.

use super::Writer;
use super::blocks::block_lanes;
use super::code::put;
use super::control::Counter;
use super::value::scalar_type;
use ka_ir::{Address, Label, Memory, Stmt, StmtKind, Type, Value, walk};

/// The blocks of a row in a window, which make a cache line.
const BLOCKS: u32 = 4;

/// As that, in a loop that may end at any trip.
const HOPEFUL_BLOCKS: u32 = 2;

/// The vectors of a window that is kept. A longer row goes through it as through any other.
const KEPT_VECTORS: u32 = 256;

#[derive(Clone, Copy)]
pub struct Window {
    /// The number in the C name of its array, which is that of its statement.
    number: usize,
    /// That of its loop, whose trips `trip{n}` counts.
    in_loop: usize,
    /// The type in memory.
    ty: Type,
    /// Those that one filling loads.
    blocks: u32,
    is_kept: bool,
    /// The loop's counter, if all lanes run to its end.
    counter: Option<Counter>,
}

/// The type of the vectors in a window.
fn word(ty: Type) -> Type {
    if ty.size() < 4 { Type::U32 } else { ty }
}

impl Window {
    fn trips(&self) -> u32 {
        self.blocks * block_lanes(self.ty)
    }

    /// The trips that it has room for.
    fn room(&self) -> u32 {
        if self.is_kept { KEPT_VECTORS * word(self.ty).size() / self.ty.size() } else { self.trips() }
    }

    /// Which of those this is.
    fn position(&self) -> String {
        format!("(trip{} % {})", self.in_loop, self.room())
    }
}

impl Writer<'_> {
    /// Each has the offsets at which its rows start, and the trips from there that it holds.
    pub fn declare_kept_windows(&mut self, region: &[Stmt]) {
        walk(region, &mut |stmt| {
            if let Some(value) = stmt.value().filter(|_| self.shapes.is_repeated_walk(stmt)) {
                let (number, offsets) = (stmt.id.index(), self.vector_type(Type::U32));
                self.declare_window(number, self.kernel.ty(value), KEPT_VECTORS);
                put!(self, "{offsets} rows{number} = 0;");
                put!(self, "uint held{number} = 0;");
            }
        });
    }

    fn declare_window(&mut self, number: usize, ty: Type, vectors: u32) {
        put!(self, "{} window{number}[{vectors}] __attribute__((aligned(64)));", self.vector_type(word(ty)));
    }

    /// Declares the windows of the loop with the number `n`, and returns whether it has any.
    pub fn open_windows(&mut self, label: Label, counter: Counter, n: usize, body: &[Stmt]) -> bool {
        let (counter, mut has_any) = (Some(counter).filter(|_| !self.shapes.jumps(label).masked_break), false);
        for stmt in body.iter().filter(|stmt| self.shapes.is_walk(stmt)) {
            let (StmtKind::Let(value) | StmtKind::Store(_, value)) = stmt.kind else { continue };
            if matches!(stmt.kind, StmtKind::Store(..)) && !self.all_on {
                continue;
            }
            let blocks = if counter.is_some() { BLOCKS } else { HOPEFUL_BLOCKS };
            let (number, ty, is_kept) = (stmt.id.index(), self.kernel.ty(value), self.shapes.is_repeated_walk(stmt));
            if !is_kept {
                self.declare_window(number, ty, blocks * block_lanes(word(ty)));
            }
            let window = Window { number, in_loop: n, ty, blocks, is_kept, counter };
            self.windows.insert(stmt.id, window);
            has_any = true;
        }
        if has_any {
            put!(self, "uint trip{n} = -1;");
        }
        has_any
    }

    /// The trips that are left, with this one.
    fn trips_left(&self, Counter { index, end, .. }: Counter) -> String {
        format!("((ulong){} - (ulong){})", self.scalar(end), self.scalar(index))
    }

    pub fn load_through(&mut self, window: Window, value: Value, from: Address) {
        let (Window { number, ty, .. }, position) = (window, window.position());
        put!(self, "if (UNLIKELY(trip{} % {} == 0)) {{", window.in_loop, window.trips());
        self.fill(window, from);
        put!(self, "}}");
        let lanes = match 4 / ty.size() {
            0 | 1 => format!("window{number}[{position}]"),
            packed => {
                let word = format!("window{number}[{position} / {packed}] >> {position} % {packed} * {}", ty.bits());
                self.convert(Type::U32, ty, &word)
            }
        };
        put!(self, "const {} {} = {lanes};", self.vector_type(ty), self.scalar(value));
    }

    fn fill(&mut self, window: Window, from: Address) {
        let (Window { number, ty, blocks, .. }, word) = (window, word(window.ty));
        let (per_block, width) = (block_lanes(ty), block_lanes(word));
        let blocks = match window.counter {
            Some(counter) => format!("min(({} - 1) / {per_block} + 1, {blocks}UL)", self.trips_left(counter)),
            None => blocks.to_string(),
        };
        put!(self, "uint blocks = {blocks};");
        if window.counter.is_some_and(|counter| self.kernel.constant(counter.end).is_none()) {
            put!(self, "ONLY_HERE(blocks);");
        }
        let offsets = self.truncated_vector(from.index, Type::U32);
        let offsets = self.offsets_inside(Type::U32, &offsets);
        let (offsets, trip) = (self.name(Type::U32, &offsets), format!("trip{}", window.in_loop));
        if window.is_kept {
            let have_moved = self.any(&format!("rows{number} != {offsets} - {trip}"));
            put!(self, "const ulong needed = (ulong){trip} + blocks * {per_block};");
            put!(self, "const bool have_moved = {have_moved};");
            put!(self, "if (have_moved || needed > held{number}) {{");
            let follows = format!("({trip} == 0 || (!have_moved && {trip} <= held{number}))");
            put!(self, "held{number} = {follows} && needed <= {} ? needed : 0;", window.room());
            put!(self, "rows{number} = {offsets} - {trip};");
        }
        let rows = self.addresses_ahead(window, from.memory, &offsets, &format!("blocks * {per_block}"));
        let first = if window.is_kept { format!("{} / {}", window.position(), per_block / width) } else { "0".into() };
        put!(self, "SCALAR_LOOP for (ulong j = 0; j < blocks; j++) {{");
        let block = self.library.unaligned_vector_type(word, width);
        let parts = self.parts_of_blocks(word, width, |k| format!("(({block} *){rows}[{k}])[j]"));
        for trip in 0..width {
            let vector = self.pick_in_blocks(word, |k| (&parts[k as usize], trip));
            put!(self, "window{number}[{first} + j * {width} + {trip}] = {vector};");
        }
        put!(self, "}}");
        if window.is_kept {
            put!(self, "}}");
        }
    }

    /// Declares an array of the addresses from which the lanes can load the next `span` scalars of their rows.
    ///
    /// Those after this trip's are not checked yet, so the memory may end among them, as a small table always does.
    /// Such a lane loads from a copy of the memory's tail, which has room after it.
    fn addresses_ahead(&mut self, window: Window, memory: Memory, offsets: &str, span: &str) -> String {
        let (ty, size) = (window.ty, window.ty.size());
        let (start, bytes) = (self.start(memory, ty), self.memory_size(memory, ty));
        let (longs, wide) = (self.vector_type(Type::U64), self.convert(Type::U32, Type::U64, offsets));
        put!(self, "const uint span = {span}, len = {bytes} / {size};");
        put!(self, "const {} is_cut_short = len - {offsets} < span;", self.mask_type());
        put!(self, "{longs} addresses = (ulong){start} + {wide} * {size};");
        put!(self, "{} tail[{}];", scalar_type(ty), 2 * window.trips());
        put!(self, "if (UNLIKELY({})) {{", self.any("is_cut_short"));
        put!(self, "const uint first = sub_sat(len, span);");
        put!(self, "SCALAR_LOOP for (uint j = first; j < len; j++) tail[j - first] = ({start})[j];");
        let mask = self.convert(Type::I32, Type::U64, "is_cut_short");
        put!(self, "addresses += {mask} & ((ulong)tail - (ulong)({start} + first));");
        put!(self, "}}");
        self.array_of_offsets(Type::U64, "addresses", true)
    }

    /// Every lane must be on.
    pub fn store_through(&mut self, window: Window, to: Address, value: Value) {
        let (Window { number, ty, .. }, position) = (window, window.position());
        let (left, width) = (self.trips_left(window.counter.expect("its lanes end together")), block_lanes(ty));
        put!(self, "window{number}[{position}] = {};", self.vector(value));
        put!(self, "if ({position} == {} || {left} == 1) {{", window.trips() - 1);
        let offsets = format!("{} - {position}", self.truncated_vector(to.index, Type::U32));
        let (start, offsets) = (self.start(to.memory, ty), self.array_of_offsets(Type::U32, &offsets, true));
        put!(self, "ulong j = 0;");
        put!(self, "SCALAR_LOOP for (; j + {width} <= {position} + 1; j += {width}) {{");
        let block = format!("{}{}", self.qualifier(to.memory), self.library.vector_type(ty, width));
        let trips = Vec::from_iter((0..width).map(|trip| format!("window{number}[j + {trip}]")));
        self.scatter_blocks(ty, &trips, |k| format!("*({block} *)({start} + j + {offsets}[{k}])"));
        put!(self, "}}");
        put!(self, "SCALAR_LOOP for (; j <= {position}; j++) EACH_IN_LOOP(k, {})", self.lanes);
        put!(self, "    ({start})[{offsets}[k] + j] = (({} *)&window{number}[j])[k];", scalar_type(ty));
        put!(self, "}}");
    }
}
