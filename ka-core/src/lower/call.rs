//! Calls, which are all inlined, and the coercions that rustc makes at them.

use super::control::LoopExits;
use super::flow::Exit;
use super::overrides::Override;
use super::place::Holds;
use super::val::{Capture, Closure, Kind};
use super::{Flow, Lowering, Place, Stop, Val};
use crate::description::{Body, Callee, Fact, Function, References, Source};
use ka_syntax::{Expr, FactId, Local, Name, Pattern};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// One call of a function or closure.
pub(super) struct Frame {
    /// The function whose code this is.
    pub function: Rc<Function>,
    /// Whether this is the call of a closure that is written in it.
    is_closure: bool,
    caller: Option<usize>,
    pub locals: FxHashMap<Local, Place>,
    pub labels: FxHashMap<Local, LoopExits>,
    exit: Exit,
}

/// How many calls of one function may be inlined in each other. Only constants can end them.
const MAX_RECURSION: usize = 64;

type Builtin = fn(&mut Lowering, Vec<Val>) -> Flow<Val>;

/// The body of a function that builds its own IR.
pub(crate) fn builtin_body(lower: Builtin) -> Body {
    Body::Builtin(Box::new(lower))
}

impl Lowering {
    pub(super) fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.frame]
    }

    /// The function whose code is being lowered.
    pub(super) fn source(&self) -> &Source {
        match &self.frames[self.frame].function.body {
            Body::Source(source) => source,
            _ => unreachable!("only source has a frame"),
        }
    }

    pub(super) fn fact(&self, fact: FactId) -> Fact {
        self.source().facts[fact as usize]
    }

    pub(super) fn local(&self, name: Name) -> Local {
        match name {
            Name::Known(local) => local,
            Name::Hygienic(position) => self.source().hygiene[position as usize],
        }
    }

    pub(super) fn callee(&mut self, fact: FactId) -> Flow<Callee> {
        match self.fact(fact) {
            Fact::Callee(callee) => Ok(callee),
            Fact::Checked(callee, written) => {
                let twin = self.described(callee);
                written.mismatch(twin.name, twin.origin).map_or(Ok(callee), |reason| self.unsupported(reason))
            }
            Fact::Absent => self.unsupported("this writes through `[]`: add `#[ka::device]` to the `impl IndexMut`"),
            _ => self.internal("a callee was expected"),
        }
    }

    fn described(&mut self, callee: Callee) -> Rc<Function> {
        self.functions.entry(callee.key).or_insert_with(|| Rc::new((callee.describe)())).clone()
    }

    /// What this backend runs for a callee.
    pub(super) fn resolve(&mut self, callee: Callee) -> Flow<Rc<Function>> {
        Ok(self.described(Override::resolve(callee, &self.target).map_err(Stop::Failed)?))
    }

    /// Whether the first parameter of `callee` is a `&mut`.
    pub(super) fn writes_receiver(&mut self, callee: Callee) -> Flow<bool> {
        Ok(self.resolve(callee)?.params.first().is_some_and(|ty| ty.references().is_mutable))
    }

    /// Borrows or dereferences `place` to suit the first parameter of `callee`.
    pub(super) fn receiver(&mut self, callee: Callee, place: Place) -> Flow<Val> {
        let wanted = self.resolve(callee)?.params[0];
        let place = self.deref_to(place, wanted)?;
        match wanted.references() {
            References { depth: 0, .. } => self.load(&place),
            References { is_mutable: true, .. } => self.writable(place).map(Val::Ref),
            _ => self.shared(place).map(Val::Ref),
        }
    }

    pub(super) fn call(&mut self, callee: Callee, args: Vec<Val>) -> Flow<Val> {
        let function = self.resolve(callee)?;
        let args =
            args.into_iter().zip(&function.params).map(|(arg, &ty)| self.coerce(arg, ty)).collect::<Flow<_>>()?;
        match &function.body {
            Body::Builtin(lower) => lower.downcast_ref::<Builtin>().expect("`builtin_body` made it")(self, args),
            Body::Unmarked { trait_name, self_type } => self.unsupported(format_args!(
                "`{self_type}` implements `{trait_name}` for the host alone: add `#[ka::device]` to that `impl`"
            )),
            Body::Host { self_type } => self.unsupported(format_args!(
                "`{}` of `{self_type}` is for the host alone: a kernel can't call a method that has `#[ka::host]`",
                function.name
            )),
            Body::Source(Source { syntax, .. }) => {
                self.check_depth(&function)?;
                self.enter(function.clone(), None, &syntax.params, &syntax.body, args)
            }
        }
    }

    /// A call that would pass its function's `depth` panics. With none, only constants can end a recursion.
    fn check_depth(&mut self, function: &Rc<Function>) -> Flow<()> {
        let Some(depth) = function.depth else { return self.refuse_recursion(function, MAX_RECURSION) };
        let is_within = self.callers().filter(|caller| Rc::ptr_eq(caller, function)).count() < depth;
        if is_within {
            return Ok(());
        }
        let never = self.constant(false);
        self.check_that(never, &format!("`{}` recurses past its `depth = {depth}`", function.name), &[])?;
        self.unreachable()
    }

    /// Whether a call of `callee` is being lowered.
    pub(super) fn is_inside(&mut self, callee: Callee) -> Flow<bool> {
        let function = self.resolve(callee)?;
        Ok(self.callers().any(|caller| Rc::ptr_eq(caller, &function)))
    }

    /// The functions whose calls lead here, innermost first.
    fn callers(&self) -> impl Iterator<Item = &Rc<Function>> {
        let innermost = self.frames.get(self.frame);
        let frames = std::iter::successors(innermost, |frame| frame.caller.map(|caller| &self.frames[caller]));
        frames.filter(|frame| !frame.is_closure).map(|frame| &frame.function)
    }

    /// For a kernel that has passed another limit, which a recursion reaches first if its function is large.
    pub(super) fn blame_recursion(&self) -> Flow<()> {
        self.frames
            .iter()
            .rev()
            .filter(|frame| frame.function.depth.is_none())
            .try_for_each(|frame| self.refuse_recursion(&frame.function, 2))
    }

    /// Refuses if `function` is among the callers at least this many `times`.
    fn refuse_recursion(&self, function: &Rc<Function>, times: usize) -> Flow<()> {
        let calls =
            || self.callers().enumerate().filter(|(_, caller)| Rc::ptr_eq(caller, function)).map(|(depth, _)| depth);
        if calls().count() < times {
            return Ok(());
        }
        // From the outermost call to the next.
        let (all, depths) = (Vec::from_iter(self.callers()), Vec::from_iter(calls()));
        let cycle = all[depths[depths.len() - 2]..=depths[depths.len() - 1]].iter().rev().map(|link| link.name);
        self.unsupported(format_args!(
            "a kernel can't recurse ({}) unless constants end it within {MAX_RECURSION} calls: use a loop, and an array \
             for a stack, or bound it with `#[ka::device(depth = ...)]`",
            Vec::from_iter(cycle).join(" -> ")
        ))
    }

    /// Lowers a body in a new frame. A closure's starts with its `captures`.
    fn enter(
        &mut self,
        function: Rc<Function>,
        captures: Option<FxHashMap<Local, Place>>,
        params: &'static [Pattern],
        body: &'static Expr,
        args: Vec<Val>,
    ) -> Flow<Val> {
        self.scope(|cx, exit| {
            let (caller, is_closure) = ((!cx.frames.is_empty()).then_some(cx.frame), captures.is_some());
            let (locals, labels) = (captures.unwrap_or_default(), FxHashMap::default());
            cx.frames.push(Frame { function, is_closure, caller, locals, labels, exit });
            let result = cx.in_frame(cx.frames.len() - 1, |cx| {
                params.iter().zip(args).try_for_each(|(param, arg)| cx.bind(param, &cx.fixed(arg), &[], None))?;
                cx.eval(body).and_then(|val| cx.as_result(val))
            });
            cx.frames.pop();
            result
        })
    }

    pub(super) fn in_frame<T>(&mut self, frame: usize, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = lower(self);
        self.frame = outer;
        result
    }

    fn as_result(&mut self, val: Val) -> Flow<Val> {
        let frame = &self.frames[self.frame];
        if frame.is_closure { Ok(val) } else { self.coerce(val, frame.function.result) }
    }

    pub(super) fn return_value(&mut self, val: Val) -> Flow<Val> {
        if self.frame().caller.is_none() {
            // Unlike a jump, this takes the item out of later barriers.
            self.push(ka_ir::StmtKind::Return);
            self.note_return();
            return Err(Stop::Diverged);
        }
        let (val, exit) = (self.as_result(val)?, self.frame().exit);
        self.jump(exit, &val)
    }

    /// Calls the closure or function at a place.
    pub(crate) fn call_value(&mut self, callee: Place, args: Vec<Val>) -> Flow<Val> {
        let callee = self.deref_all(callee)?;
        if matches!(&callee, Place::Stored(pointer) if pointer.targets.len() > 1) {
            // This refuses a choice among different functions.
            self.load(&callee)?;
        }
        match self.holds(&callee) {
            Holds::Record(Kind::Function(function), _) => self.call(function, args),
            Holds::Record(Kind::HostClosure(function), _) => {
                let captures = self.field(&callee, 0).and_then(|captures| self.load(&captures))?;
                self.call(function, [vec![captures], args].concat())
            }
            Holds::Record(Kind::Constructor(definition, variant), _) => {
                let fields = definition.variants[variant].fields.clone().zip(args);
                self.construct(&definition, variant, fields.collect())
            }
            Holds::Record(Kind::LoopBody(syntax, frame), _) => self.in_frame(frame, |cx| cx.loop_body(syntax, args)),
            Holds::Record(Kind::Closure(closure), _) => self.call_closure(&closure, &callee, args),
            Holds::Nothing => self.unreachable(),
            _ => self.unsupported("a kernel can't call this: pass a closure or a device function"),
        }
    }

    fn call_closure(&mut self, closure: &Closure, record: &Place, args: Vec<Val>) -> Flow<Val> {
        // No borrow checker has seen the library's code, so a replacement there says nothing.
        let is_checked = matches!(&closure.owner.body, Body::Source(source) if !source.syntax.is_library);
        let (mut captures, mut lent) = (FxHashMap::default(), Vec::new());
        for (position, &(local, capture)) in closure.captures.iter().enumerate() {
            let field = self.field(record, position)?;
            let place = match capture {
                Capture::Reference => self.deref(&field)?,
                // A closure that is called only once may write its captures without being `mut`.
                Capture::Value { is_mutable: true } => self.writable(field)?,
                Capture::Value { is_mutable: false } => field,
            };
            if let (Capture::Reference, Place::Stored(variable)) = (capture, &place)
                && is_checked
                && !self.is_read_only(variable)
            {
                lent.extend_from_slice(&variable.targets);
            }
            captures.insert(local, place);
        }
        let ka_syntax::Closure { params, body, .. } = closure.syntax;
        self.lend(closure, &lent, |cx| cx.enter(closure.owner.clone(), Some(captures), params, body, args))
    }
}
