//! `print!` and its relatives, as plain stores to a hidden buffer. [`crate::output`] has its layout.

use super::{Flow, Lowering, MAX_UNROLLED, Place, Val};
use crate::ErrorKind;
use crate::description::{Fact, Formatter, MAX_PRINTED_SCALARS, Shape};
use crate::output::{
    COUNTER_WORDS, Channel, Counter, Demand, LONG_RECORD_BITS, MAX_DROPPED, Output, Part, PrintSite, RECORD_HEADER,
};
use ka_ir::{Access, Address, AtomicOp, BinaryOp, Builtin, CompareOp, Constant, Memory, Op, StmtKind, Type, Value};
use ka_syntax::{Expr, Piece, Placeholder};

/// A part of a record.
enum Run {
    Scalars(Vec<Value>),
    /// The items of a slice, each of `size` scalars.
    Items {
        slice: Place,
        len: Value,
        shape: Box<Shape>,
        size: u64,
    },
}

impl Lowering {
    pub(super) fn print(&mut self, to_stderr: bool, pieces: &'static [Piece], args: &'static [Expr]) -> Flow<Val> {
        let (args, mut parts, mut runs) = (self.format_arguments(args)?, Vec::new(), Vec::new());
        for piece in pieces {
            match piece {
                Piece::Text(text) => parts.push(Part::Text(text)),
                Piece::Placeholder(placeholder) => {
                    let Some(formatter) = self.formatter(placeholder) else {
                        return self.internal("a placeholder has no formatter");
                    };
                    parts.push(Part::Value(formatter, placeholder.counts.len()));
                    runs.push(Run::Scalars(self.counts(placeholder, &args)?));
                    self.add_runs((formatter.shape)(), &args[placeholder.value], &mut runs)?;
                }
            }
        }
        let (mut fixed_words, mut has_slice) = (RECORD_HEADER, false);
        for run in &runs {
            match *run {
                Run::Scalars(ref scalars) => fixed_words += scalars.len() as u64,
                Run::Items { len, size, .. } => match self.known(len).map(|len| len.saturating_mul(size)) {
                    Some(words @ ..=MAX_PRINTED_SCALARS) => fixed_words += words,
                    _ => has_slice = true,
                },
            }
        }
        let memory = self.output().memory;
        let dropped = self.counter(memory, Counter::Dropped, AtomicOp::Load, Vec::new());
        let (sites, channel) = (&mut self.output().sites, if to_stderr { Channel::Stderr } else { Channel::Stdout });
        let site = sites.len() as u64;
        sites.push(PrintSite { channel, parts, marker: dropped, fixed_words, has_slice });
        self.write_record(memory, site, dropped, &runs)
    }

    /// Evaluates the arguments of a format string, in order.
    pub(super) fn format_arguments(&mut self, args: &'static [Expr]) -> Flow<Vec<Place>> {
        args.iter().map(|arg| self.place(arg, false).and_then(|place| self.deref_all(place))).collect()
    }

    pub(super) fn formatter(&self, placeholder: &Placeholder) -> Option<Formatter> {
        if let Fact::Formatter(formatter) = self.fact(placeholder.formatter?) { Some(formatter) } else { None }
    }

    /// The width and the precision, where arguments give them.
    pub(super) fn counts(&mut self, placeholder: &Placeholder, args: &[Place]) -> Flow<Vec<Value>> {
        placeholder.counts.iter().map(|&position| self.scalar(Val::Ref(args[position].clone()))).collect()
    }

    /// Adds the scalars of a value whose shape has a size.
    pub(super) fn flatten(&mut self, shape: &Shape, place: &Place, scalars: &mut Vec<Value>) -> Flow<()> {
        let place = self.deref_all(place.clone())?;
        match shape {
            Shape::Scalar(_) => scalars.push(self.scalar(Val::Ref(place))?),
            Shape::Record(fields) => self.flatten_fields(fields, 0, &place, scalars)?,
            Shape::Array(item, len) => self.each_index(*len, true, |cx, index| {
                let element = cx.element(&place, index)?;
                cx.flatten(item, &element, scalars)
            })?,
            Shape::Enum(variants) => {
                let tag = self.field(&place, 0).and_then(|tag| self.scalar(Val::Ref(tag)))?;
                scalars.push(tag);
                let mut first = 1;
                for (variant, fields) in variants.iter().enumerate().filter(|(_, fields)| !fields.is_empty()) {
                    let is_present = self.compare_with(CompareOp::Eq, tag, variant as u64);
                    scalars.extend(self.flatten_variant(is_present, fields, first, &place)?);
                    first += fields.len();
                }
            }
            Shape::Slice(_) | Shape::Unknown => return self.internal("a printed value has no size"),
        }
        Ok(())
    }

    fn flatten_fields(&mut self, fields: &[Shape], first: usize, place: &Place, scalars: &mut Vec<Value>) -> Flow<()> {
        fields.iter().zip(first..).try_for_each(|(shape, position)| {
            let field = self.field(place, position)?;
            self.flatten(shape, &field, scalars)
        })
    }

    /// The fields of an absent variant may be references to nowhere, so they are not read.
    fn flatten_variant(
        &mut self,
        is_present: Value,
        fields: &[Shape],
        first: usize,
        place: &Place,
    ) -> Flow<Vec<Value>> {
        let present = |cx: &mut Self| {
            let mut scalars = Vec::new();
            cx.flatten_fields(fields, first, place, &mut scalars)?;
            Ok(Val::tuple(scalars.into_iter().map(Val::Scalar)))
        };
        let absent = |cx: &mut Self| {
            let types = fields.iter().flat_map(Shape::types);
            Ok(Val::tuple(types.map(|ty| cx.constant(Constant::from_bits(ty, 0)).into())))
        };
        match self.branch(is_present, present, absent)? {
            Val::Record(_, scalars) => scalars.iter().map(|scalar| self.scalar(scalar.clone())).collect(),
            _ => self.internal("a tuple was expected"),
        }
    }

    fn add_runs(&mut self, shape: Shape, place: &Place, runs: &mut Vec<Run>) -> Flow<()> {
        let (shape, len) = match shape {
            Shape::Slice(item) => {
                let len = self.len(place)?;
                runs.push(Run::Scalars(vec![len]));
                (item, len)
            }
            Shape::Array(item, len) if len > MAX_UNROLLED => {
                self.require_printable(item.size().map(|size| size.saturating_mul(len)))?;
                (item, self.constant(len))
            }
            shape => {
                self.require_printable(shape.size())?;
                let mut scalars = Vec::new();
                self.flatten(&shape, place, &mut scalars)?;
                runs.push(Run::Scalars(scalars));
                return Ok(());
            }
        };
        runs.push(Run::Items { slice: place.clone(), len, size: self.require_printable(shape.size())?, shape });
        Ok(())
    }

    fn require_printable(&self, size: Option<u64>) -> Flow<u64> {
        match size {
            Some(size @ ..=MAX_PRINTED_SCALARS) => Ok(size),
            Some(_) => self.refuse(
                ErrorKind::LimitExceeded,
                format_args!(
                    "a printed value holds at most {MAX_PRINTED_SCALARS} numbers: print a slice of it, as `&x[..]`"
                ),
            ),
            None => self.unsupported(
                "a kernel can't print a slice inside another value, or a type that has a `Drop`: give each part a \
                 placeholder of its own",
            ),
        }
    }

    /// Declares the buffer, after those of the arguments, when the kernel first prints.
    fn output(&mut self) -> &mut Output {
        let memory = self.kernel.output.unwrap_or_else(|| self.new_buffer("output", Access::Write, 8));
        self.kernel.output = Some(memory);
        let new = || Output { memory, sites: Vec::new(), texts: self.all_texts.clone(), demand: Demand::default() };
        self.needs.output.get_or_insert_with(new)
    }

    fn write_record(&mut self, memory: Memory, site: u64, dropped: Value, runs: &[Run]) -> Flow<Val> {
        let mut size = self.constant(RECORD_HEADER);
        for run in runs {
            size = self.after(size, run);
        }
        let room = self.counter(memory, Counter::Room, AtomicOp::Load, Vec::new());
        let room = self.cast(room, Type::U64);
        let reserved = self.reserve(memory, size, room, dropped)?;
        let start = self.cast(reserved, Type::U64);
        let write = |cx: &mut Self| {
            let (index, shape) = (cx.axes(Builtin::GlobalIndex), cx.axes(Builtin::GlobalShape));
            let (item, high) = (cx.row_major(&index, &shape), cx.binary_with(BinaryOp::Shl, size, 32));
            let header = Run::Scalars(vec![cx.binary_with(BinaryOp::Or, high, site), cx.scalar(item)?]);
            let mut next = cx.binary_with(BinaryOp::Add, start, COUNTER_WORDS);
            for run in [&header].into_iter().chain(runs) {
                cx.write_run(memory, next, run)?;
                next = cx.after(next, run);
            }
            Ok(Val::unit())
        };
        let drop = |cx: &mut Self| {
            cx.counter(memory, Counter::Room, AtomicOp::Update(BinaryOp::Min), vec![reserved]);
            for (op, operand) in [(BinaryOp::Add, 1), (BinaryOp::Min, MAX_DROPPED)] {
                let operand = cx.constant(operand);
                cx.counter(memory, Counter::Dropped, AtomicOp::Update(op), vec![operand]);
            }
            Ok(Val::unit())
        };
        let end = self.binary(BinaryOp::Add, start, size);
        let has_room = self.compare(CompareOp::Le, end, room);
        self.branch(has_room, write, drop)
    }

    /// Where a record of `size` words would start, as a `U32`. That is the greatest if it plainly has no room.
    fn reserve(&mut self, memory: Memory, size: Value, room: Value, dropped: Value) -> Flow<Value> {
        let add = |cx: &mut Self, counter, amount| {
            let amount = cx.cast(amount, Type::U32);
            cx.counter(memory, counter, AtomicOp::Update(BinaryOp::Add), vec![amount])
        };
        // The count must not wrap round to where there seems to be room. So nothing is added once the buffer is full,
        // and long records, which many items may ask for at once, first pass a coarser count.
        let (is_open, is_in_reach) =
            (self.compare_with(CompareOp::Eq, dropped, 0), self.compare(CompareOp::Le, size, room));
        let may_fit = self.binary(BinaryOp::And, is_open, is_in_reach);
        let units = self.binary_with(BinaryOp::Shr, size, LONG_RECORD_BITS);
        let is_long = self.compare_with(CompareOp::Ne, units, 0);
        let count_units = |cx: &mut Self| {
            let before = add(cx, Counter::ReservedLong, units);
            let (before, limit) = (cx.cast(before, Type::U64), cx.binary_with(BinaryOp::Shr, room, LONG_RECORD_BITS));
            Ok(cx.compare(CompareOp::Lt, before, limit).into())
        };
        let admit = |cx: &mut Self| cx.branch(is_long, count_units, |cx| Ok(cx.constant(true).into()));
        let is_admitted = self.branch(may_fit, admit, |cx| Ok(cx.constant(false).into()))?;
        let is_admitted = self.scalar(is_admitted)?;
        let take = |cx: &mut Self| Ok(add(cx, Counter::Reserved, size).into());
        let start = self.branch(is_admitted, take, |cx| Ok(cx.constant(u32::MAX).into()))?;
        self.scalar(start)
    }

    fn counter(&mut self, memory: Memory, counter: Counter, op: AtomicOp, operands: Vec<Value>) -> Value {
        let index = self.constant(counter as u64);
        self.value(Type::U32, Op::Atomic(op, Address { memory, index }, operands))
    }

    /// The position that follows a run which is at `start`.
    fn after(&mut self, start: Value, run: &Run) -> Value {
        let words = match *run {
            Run::Scalars(ref scalars) => self.constant(scalars.len() as u64),
            Run::Items { len, size, .. } => self.binary_with(BinaryOp::Mul, len, size),
        };
        self.binary(BinaryOp::Add, start, words)
    }

    fn write_run(&mut self, memory: Memory, start: Value, run: &Run) -> Flow<()> {
        match *run {
            Run::Scalars(ref scalars) => {
                for (&scalar, offset) in scalars.iter().zip(0..) {
                    let ty = self.ty(scalar);
                    let bits = if ty.is_float() { self.bitcast(scalar, ty.unsigned()) } else { scalar };
                    let (index, word) = (self.binary_with(BinaryOp::Add, start, offset), self.cast(bits, Type::U64));
                    self.push(StmtKind::Store(Address { memory, index }, word));
                }
                Ok(())
            }
            Run::Items { ref slice, len, ref shape, size } => {
                let zero = self.constant(0u64);
                self.count(zero, len, |cx, index| {
                    let (element, mut scalars) = (cx.element(slice, index)?, Vec::new());
                    cx.flatten(shape, &element, &mut scalars)?;
                    let offset = cx.binary_with(BinaryOp::Mul, index, size);
                    let start = cx.binary(BinaryOp::Add, start, offset);
                    cx.write_run(memory, start, &Run::Scalars(scalars))
                })
            }
        }
    }
}
