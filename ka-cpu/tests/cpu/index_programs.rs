//! Random programs that do arithmetic on their position and branch on it.
//!
//! Their values are mostly uniform or linear, and pass edges in the middle of a row. That is what
//! tries the compiler's guesses, masks and regions, which programs on random data seldom reach.

use BinaryOp::*;
use fastrand::Rng;
use ka_fuzz::Case;
use ka_ir::*;

const TYPES: [Type; 8] = [Type::U64, Type::U64, Type::U64, Type::I64, Type::U32, Type::I32, Type::U8, Type::I16];
const INPUT_LEN: u64 = 700;
const PRIVATE_LEN: u64 = 5;

/// Each item has this many places in the output.
const OUTPUTS: u64 = 4;

/// And a row of this many in another buffer.
const ROW: u64 = 37;

pub fn generate(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let groups: [&[u32]; 9] = [&[64], &[96], &[37], &[2, 32], &[3, 16], &[24, 2], &[2, 2, 8], &[3], &[2, 6]];
    let group = rng.choice(groups).filter(|_| rng.u8(..3) > 0);
    let has_barriers = group.is_some() && rng.u8(..4) > 0;
    let shape = match group {
        Some(group) => {
            let mut extent = |&it| u64::from(it * rng.u32(1..4) + if has_barriers { 0 } else { rng.u32(..it) });
            group.iter().map(&mut extent).collect()
        }
        None if rng.bool() => vec![rng.u64(1..600)],
        None => vec![rng.u64(1..10), if rng.u8(..4) == 0 { rng.u64(1..6) } else { rng.u64(1..150) }],
    };
    let items: u64 = shape.iter().product();
    let mut kernel =
        Kernel { name: "indices".into(), rank: shape.len() as u8, narrow: rng.bool(), ..Kernel::default() };
    kernel.group = group.map(<[u32]>::to_vec);
    let scalars = Vec::from_iter((0..3).map(|_| rng.choice([1, 7, 32, 64, 100, 127, 255, 300]).unwrap()));
    let input = Vec::from_iter((0..INPUT_LEN * 4).map(|_| rng.u8(..)));
    let mut b = Builder::new(&mut kernel);
    Program::start(&mut b, rng, items, has_barriers).write(&mut b);
    kernel.body = b.finish();
    let [output, rows] = [OUTPUTS, ROW].map(|each| vec![0; (items * each * 8) as usize]);
    Case { kernel, shape, scalars, buffers: vec![output, input, rows] }
}

struct Program {
    rng: Rng,
    items: u64,
    has_barriers: bool,
    id: Value,
    culprit: u64,
    local_id: Value,
    site: Site,
    output: Memory,
    input: Memory,
    rows: Memory,
    private: Memory,
    shared: Memory,
    params: Vec<Value>,
    /// The values and variables in scope.
    values: Vec<Value>,
    vars: Vec<Var>,
    /// The jumps that only some items may take from here.
    jumps: Vec<StmtKind>,
    outputs_are_interleaved: bool,
}

impl Program {
    fn start(b: &mut Builder<'_>, mut rng: Rng, items: u64, has_barriers: bool) -> Self {
        let (mut id, mut local_id, mut values) = (b.constant(0u64), b.constant(0u64), Vec::new());
        let group = b.kernel.group.clone();
        for d in 0..b.kernel.rank {
            let (index, extent) = (b.builtin(Builtin::GlobalIndex(d)), b.builtin(Builtin::GlobalShape(d)));
            let outer = b.binary(Mul, id, extent);
            id = b.binary(Add, outer, index);
            values.extend([index, extent, id]);
            if let Some(group) = &group {
                let (index, extent) = (b.builtin(Builtin::LocalIndex(d)), b.constant(u64::from(group[d as usize])));
                let outer = b.binary(Mul, local_id, extent);
                local_id = b.binary(Add, outer, index);
                values.extend([index, b.builtin(Builtin::GroupIndex(d))]);
            }
        }
        let params = Vec::from_iter((0..3).map(|_| {
            let param = b.kernel.params.push(ParamDef { ty: Type::U64, role: ParamRole::Extent, name: "".into() });
            b.value(Type::U64, Op::Param(param))
        }));
        let mut memory = |space| b.kernel.memories.push(MemoryDef { space, name: "".into() });
        Self {
            output: memory(Space::Buffer { slot: 0, access: Access::Write, element_size: 8 }),
            input: memory(Space::Buffer { slot: 1, access: Access::Read, element_size: 4 }),
            rows: memory(Space::Buffer { slot: 2, access: Access::Write, element_size: 8 }),
            private: memory(Space::Private { ty: Type::U64, len: PRIVATE_LEN as u32 }),
            shared: memory(Space::Shared { ty: Type::U64, len: group.iter().flatten().product() }),
            site: b.kernel.sites.push(FaultSite { message: vec![Piece::Display(Type::U64)], at: b.at }),
            culprit: rng.u64(..items * 2),
            outputs_are_interleaved: rng.bool(),
            values: [values, params.clone()].concat(),
            vars: Vec::new(),
            jumps: Vec::new(),
            rng,
            items,
            has_barriers,
            id,
            local_id,
            params,
        }
    }

    fn write(&mut self, b: &mut Builder<'_>) {
        let contents = if self.rng.bool() { self.id } else { self.params[0] };
        for index in 0..PRIVATE_LEN {
            let index = b.constant(index);
            b.store(self.private, index, contents);
        }
        if self.has_barriers {
            b.store(self.shared, self.local_id, self.id);
            b.push(StmtKind::Barrier);
            self.cooperate(b, 2);
        } else {
            self.block(b, 3);
        }
    }

    /// Statements that every live item of a group reaches together.
    fn cooperate(&mut self, b: &mut Builder<'_>, depth: u32) {
        let scope = (self.values.len(), self.vars.len());
        for _ in 0..self.rng.u8(1..4) {
            (0..self.rng.u8(1..4)).for_each(|_| self.stmt(b, 2));
            let (zero, three) = (b.constant(0u64), b.constant(3u64));
            let trips = b.binary(And, self.rng.choice(self.params.clone()).unwrap(), three);
            match self.rng.u8(..if depth == 0 { 1 } else { 5 }) {
                0 | 1 => self.exchange(b),
                2 => b.block(|b, label| {
                    let is_odd = b.compare(CompareOp::Ne, trips, zero);
                    b.when(is_odd, |b| self.end_unevenly(b, depth, StmtKind::Break(label)));
                    self.block(b, 1);
                }),
                3 => b.count(zero, trips, |b, label, index| {
                    self.values.push(index);
                    self.end_unevenly(b, depth, StmtKind::Continue(label));
                    self.values.pop();
                }),
                _ => self.counted_loop(b, trips, |this, b, _| this.cooperate(b, depth - 1)),
            }
        }
        self.leave(b, scope);
    }

    /// Barriers, and then statements that some items jump out of.
    fn end_unevenly(&mut self, b: &mut Builder<'_>, depth: u32, jump: StmtKind) {
        self.cooperate(b, depth - 1);
        self.jumps.push(jump);
        self.block(b, 2);
        self.jumps.pop();
    }

    fn exchange(&mut self, b: &mut Builder<'_>) {
        let mine = self.value(b, Type::U64, 1);
        b.store(self.shared, self.local_id, mine);
        b.push(StmtKind::Barrier);
        let size = b.kernel.group.iter().flatten().product::<u32>();
        let theirs = self.load(b, self.shared, size.into(), Type::U64);
        self.values.push(theirs);
        b.push(StmtKind::Barrier);
    }

    fn block(&mut self, b: &mut Builder<'_>, depth: u32) {
        let scope = (self.values.len(), self.vars.len());
        (0..self.rng.u32(1..3 + depth)).for_each(|_| self.stmt(b, depth));
        self.leave(b, scope);
    }

    /// Writes out what a scope computed, and forgets it.
    fn leave(&mut self, b: &mut Builder<'_>, (values, vars): (usize, usize)) {
        let mut results = self.values.split_off(values);
        results.extend(self.vars.split_off(vars).into_iter().map(|var| b.get(var)));
        if results.is_empty() {
            return;
        }
        let place = self.rng.u64(..OUTPUTS);
        let (scale, offset) = if self.outputs_are_interleaved { (OUTPUTS, place) } else { (1, place * self.items) };
        let (scale, offset) = (b.constant(scale), b.constant(offset));
        let scaled = b.binary(Mul, self.id, scale);
        let index = b.binary(Add, scaled, offset);
        let mut hash = if self.rng.u8(..8) == 0 { b.load(Type::U64, self.output, index) } else { b.constant(1u64) };
        for result in results {
            let (result, odd) = (convert(b, result, Type::U64), b.constant(31u64));
            let mixed = b.binary(Mul, hash, odd);
            hash = b.binary(Add, mixed, result);
        }
        b.store(self.output, index, hash);
    }

    fn stmt(&mut self, b: &mut Builder<'_>, depth: u32) {
        let ty = self.rng.choice(TYPES).unwrap();
        match self.rng.u8(..if depth == 0 { 9 } else { 23 }) {
            0 | 1 => {
                let value = self.value(b, ty, 3);
                self.values.push(value);
            }
            2 | 3 => {
                let value = self.value(b, ty, 2);
                self.vars.push(b.var("", value));
            }
            4 | 5 => {
                let Some(var) = self.rng.choice(self.vars.clone()) else { return };
                let (old, ty) = (b.get(var), b.kernel.vars[var].ty);
                let step = if self.rng.bool() { self.value(b, ty, 1) } else { self.small(b, ty) };
                let new = b.binary(Add, old, step);
                b.set(var, new);
            }
            6 => {
                let (memory, len, ty) = if self.rng.bool() {
                    (self.input, INPUT_LEN, Type::U32)
                } else {
                    (self.private, PRIVATE_LEN, Type::U64)
                };
                let value = self.load(b, memory, len, ty);
                self.values.push(value);
            }
            7 => {
                let (index, value) = (self.below(b, PRIVATE_LEN), self.value(b, Type::U64, 1));
                b.store(self.private, index, value);
            }
            // Only one item can fault, so that the report is known.
            8 if self.rng.u8(..3) == 0 => {
                let (culprit, values) = (b.constant(self.culprit), vec![self.value(b, Type::U64, 1)]);
                let holds = b.compare(CompareOp::Ne, self.id, culprit);
                b.push(StmtKind::Check { holds, site: self.site, values });
            }
            8..=10 => {
                let jump = self.rng.choice(self.jumps.clone()).filter(|_| self.rng.u8(..6) > 0);
                let condition = self.condition(b);
                b.when(condition, |b| {
                    if self.rng.bool() {
                        self.block(b, 0);
                    }
                    b.push(jump.unwrap_or(StmtKind::Return));
                });
            }
            11 | 12 => {
                let condition = self.condition(b);
                let then = b.nested(|b| self.block(b, depth - 1));
                let otherwise = if self.rng.bool() { b.nested(|b| self.block(b, depth - 1)) } else { Vec::new() };
                b.push(StmtKind::If { condition, then, otherwise });
            }
            13 if self.rng.bool() => self.wander(b, ty),
            13 => b.block(|b, label| self.with_jumps(b, depth, &[StmtKind::Break(label)])),
            14 => {
                let trips = self.below(b, 4);
                self.counted_loop(b, trips, |this, b, label| {
                    this.with_jumps(b, depth, &[StmtKind::Break(label), StmtKind::Continue(label)]);
                });
            }
            15 | 16 => self.walk(b, depth),
            17 | 18 => self.map(b),
            19 => self.neighbours(b),
            20 | 21 => self.search(b, ty),
            _ => {
                let (start, trips) = (self.value(b, ty, 1), self.below(b, 4));
                let trips = convert(b, trips, ty);
                let end = b.binary(Add, start, trips);
                b.count(start, end, |b, label, index| {
                    self.values.push(index);
                    self.with_jumps(b, depth, &[StmtKind::Break(label), StmtKind::Continue(label)]);
                    self.values.pop();
                });
            }
        }
    }

    /// A loop along a row of the input, which may end with the input itself.
    fn walk(&mut self, b: &mut Builder<'_>, depth: u32) {
        let (longest, zero) = (self.rng.u64(1..40), b.constant(0u32));
        let (row, sum) = (self.below(b, INPUT_LEN - longest + 1), b.var("", zero));
        let start = if self.rng.bool() { self.below(b, 3) } else { b.constant(0u64) };
        let end = if self.rng.bool() { self.below(b, longest + 1) } else { b.constant(longest) };
        self.vars.push(sum);
        let rounds = if self.rng.bool() { self.below(b, 4) } else { b.constant(1u64) };
        let first_round = b.constant(0u64);
        b.count(first_round, rounds, |b, _, _| self.walk_once(b, depth, [row, start, end], sum));
    }

    fn walk_once(&mut self, b: &mut Builder<'_>, depth: u32, [row, start, end]: [Value; 3], sum: Var) {
        b.count(start, end, |b, label, step| {
            let jumps = [StmtKind::Break(label), StmtKind::Continue(label)];
            if self.rng.u8(..4) == 0 {
                self.with_jumps(b, depth, &jumps);
            }
            let (index, before) = (b.binary(Add, row, step), b.get(sum));
            let (element, doubled) = (b.load(Type::U32, self.input, index), b.binary(Add, before, before));
            let after = b.binary(Xor, doubled, element);
            b.set(sum, after);
            if self.rng.bool() {
                self.with_jumps(b, depth, &jumps);
            }
        });
    }

    /// A loop along a row of the input, which an item leaves at the first element of some kind.
    fn search(&mut self, b: &mut Builder<'_>, ty: Type) {
        let (longest, missing) = (self.rng.u64(32..200), self.value(b, ty, 1));
        let (row, found) = (self.below(b, INPUT_LEN - longest + 1), b.var("", missing));
        let start = if self.rng.bool() { self.below(b, 40) } else { b.constant(0u64) };
        let end = if self.rng.bool() { self.below(b, longest + 1) } else { b.constant(longest) };
        b.count(start, end, |b, label, step| {
            let index = b.binary(Add, row, step);
            let element = b.load(Type::U32, self.input, index);
            self.values.extend([step, element]);
            for _ in 0..self.rng.u8(1..3) {
                if self.rng.u8(..3) == 0 {
                    let passed = self.value(b, ty, 1);
                    b.set(found, passed);
                }
                let (key, mask) = (self.value(b, Type::U32, 1), self.rng.choice([3u32, 31, 255]).unwrap());
                let (sum, mask) = (b.binary(Add, element, key), b.constant(mask));
                let low = b.binary(And, sum, mask);
                let is_hit = b.compare(CompareOp::Eq, low, mask);
                b.when(is_hit, |b| {
                    let (before, here) = (b.get(found), self.value(b, ty, 1));
                    let after = b.binary(Xor, before, here);
                    b.set(found, after);
                    if self.rng.u8(..4) == 0 {
                        self.block(b, 0);
                    }
                    let far = self.rng.choice(self.jumps.clone()).filter(|_| self.rng.u8(..3) == 0);
                    b.push(far.unwrap_or(StmtKind::Break(label)));
                });
            }
            self.values.truncate(self.values.len() - 2);
        });
        self.vars.push(found);
    }

    /// A loop that fills a part of the item's row, and whose trips are independent.
    fn map(&mut self, b: &mut Builder<'_>) {
        let (pitch, start, end) = (b.constant(ROW), self.below(b, 3), self.below(b, ROW + 1));
        let rows = [self.below(b, INPUT_LEN - ROW), b.binary(Mul, self.id, pitch)];
        b.count(start, end, |b, _, step| {
            let [from, to] = rows.map(|row| b.binary(Add, row, step));
            self.values.push(step);
            let (element, own) = (b.load(Type::U32, self.input, from), self.value(b, Type::U64, 2));
            let other = if self.rng.bool() { b.load(Type::U64, self.rows, to) } else { b.cast(element, Type::U64) };
            let sum = b.binary(Add, own, other);
            b.store(self.rows, to, sum);
            self.values.pop();
        });
    }

    /// Loads a few elements that follow one another, from a place that may come from a float.
    fn neighbours(&mut self, b: &mut Builder<'_>) {
        let count = self.rng.u64(2..7);
        let mut first = self.below(b, INPUT_LEN - count + 1);
        if self.rng.bool() {
            let (float, scale) = (b.cast(first, Type::F32), b.constant(self.rng.f32()));
            let scaled = b.binary(Mul, float, scale);
            first = b.cast(scaled, Type::U64);
        }
        for field in 0..count {
            let field = b.constant(field);
            let index = b.binary(Add, first, field);
            self.values.push(b.load(Type::U32, self.input, index));
        }
    }

    /// A loop whose last act is to change, for some items, a variable that only its next trip reads.
    fn wander(&mut self, b: &mut Builder<'_>, ty: Type) {
        let (first, trips) = (self.value(b, ty, 1), self.below(b, 4));
        let (position, sum) = (b.var("", first), b.var("", first));
        self.vars.push(sum);
        self.counted_loop(b, trips, |this, b, _| {
            let (here, before, step) = (b.get(position), b.get(sum), this.small(b, ty));
            let (total, condition) = (b.binary(Add, before, here), this.condition(b));
            b.set(sum, total);
            b.when(condition, |b| {
                // A division keeps the optimiser from turning the branch into a select.
                let next = b.binary(Div, total, step);
                b.set(position, next);
            });
        });
    }

    fn with_jumps(&mut self, b: &mut Builder<'_>, depth: u32, jumps: &[StmtKind]) {
        self.jumps.extend_from_slice(jumps);
        self.block(b, depth - 1);
        self.jumps.truncate(self.jumps.len() - jumps.len());
    }

    /// A `while` loop with a variable for its counter.
    fn counted_loop(
        &mut self,
        b: &mut Builder<'_>,
        trips: Value,
        body: impl FnOnce(&mut Self, &mut Builder<'_>, Label),
    ) {
        let (zero, one) = (b.constant(0u64), b.constant(1u64));
        let counter = b.var("", zero);
        b.repeat(|b, label| {
            let count = b.get(counter);
            let is_done = b.compare(CompareOp::Le, trips, count);
            b.when(is_done, |b| b.push(StmtKind::Break(label)));
            let next = b.binary(Add, count, one);
            b.set(counter, next);
            self.values.push(count);
            body(self, b, label);
            self.values.pop();
        });
    }

    /// Loads from an index that may be anywhere, if it is inside the memory.
    fn load(&mut self, b: &mut Builder<'_>, memory: Memory, len: u64, ty: Type) -> Value {
        let index = if self.rng.bool() { self.value(b, Type::U64, 2) } else { self.below(b, len) };
        let (len, zero) = (b.constant(len), b.constant(Constant::from_int(ty, 0)));
        let (is_inside, result) = (b.compare(CompareOp::Lt, index, len), b.var("", zero));
        b.when(is_inside, |b| {
            let value = b.load(ty, memory, index);
            b.set(result, value);
        });
        b.get(result)
    }

    fn below(&mut self, b: &mut Builder<'_>, limit: u64) -> Value {
        let (op, bound) = if self.rng.bool() { (Rem, limit) } else { (Min, limit - 1) };
        let (value, bound) = (self.value(b, Type::U64, 1), b.constant(bound));
        b.binary(op, value, bound)
    }

    fn condition(&mut self, b: &mut Builder<'_>) -> Value {
        let ty = self.rng.choice(TYPES).unwrap();
        let mut sides = [self.value(b, ty, 1), if self.rng.bool() { self.small(b, ty) } else { self.value(b, ty, 1) }];
        self.rng.shuffle(&mut sides);
        let op = self.rng.choice([CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le]).unwrap();
        b.compare(op, sides[0], sides[1])
    }

    /// A uniform number, from 1 to 127.
    fn small(&mut self, b: &mut Builder<'_>, ty: Type) -> Value {
        if self.rng.bool() {
            return b.constant(Constant::from_int(ty, self.rng.choice([1, 2, 3, 4, 5, 31, 32, 63, 64, 100]).unwrap()));
        }
        let (param, most) = (self.rng.choice(self.params.clone()).unwrap(), b.constant(127u64));
        let small = b.binary(Min, param, most);
        convert(b, small, ty)
    }

    fn value(&mut self, b: &mut Builder<'_>, ty: Type, depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..5) == 0 {
            let var = self.rng.choice(self.vars.clone()).filter(|_| self.rng.u8(..3) == 0);
            let value = var.map_or_else(|| self.rng.choice(self.values.clone()).unwrap(), |var| b.get(var));
            return convert(b, value, ty);
        }
        let (first, small) = (self.value(b, ty, depth - 1), self.small(b, ty));
        match self.rng.u8(..10) {
            0 => {
                let ty_between = self.rng.choice(TYPES).unwrap();
                let between = convert(b, first, ty_between);
                convert(b, between, ty)
            }
            1 => {
                let (condition, second) = (self.condition(b), self.value(b, ty, depth - 1));
                b.select(condition, first, second)
            }
            2 | 3 => {
                let second = self.value(b, ty, depth - 1);
                b.binary(self.rng.choice([Add, Sub, Mul, Min, Max]).unwrap(), first, second)
            }
            4 => b.binary(Sub, small, first),
            _ => {
                let op = self.rng.choice([Add, Sub, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max]).unwrap();
                b.binary(op, first, small)
            }
        }
    }
}

fn convert(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.kernel.ty(value) == ty { value } else { b.cast(value, ty) }
}
