//! What a twin says about its function.

use super::fact_tree::{FactTree, GivesFacts};
use super::slot::Signature;
use super::{Conjure, Slot, any, slot};
use crate::description::{Body, Callee, Fact, Function, Origin, Source, Ty};
use crate::forks::Lock;
use crate::lower::{Flow, Lowering, Val, builtin_body};
use std::any::type_name;
use std::collections::BTreeMap;
use std::marker::PhantomData;

/// What a twin returns: the function's result type, and its description.
pub struct Call<R, D>(Slot<R>, Slot<D>);

impl<R, D> Call<R, D> {
    /// Leaves the description in a slot, and stands for the function's result.
    pub fn result(self, _: Slot<D>) -> R {
        any()
    }
}

/// The description `D` of a function of the type `Owner`, whose `self` is a `Receiver`.
pub struct Described<D, Receiver: ?Sized, Owner: ?Sized>(Slot<D>, Slot<Receiver>, Slot<Owner>);

/// A type that describes one instance of a function.
pub trait Describe {
    /// Gives what lowering knows it by.
    const CALLEE: fn() -> Callee;
}

impl<P, R, D: Fn(Sig<P, R>) -> Function + Copy> Describe for (Sig<P, R>, D) {
    const CALLEE: fn() -> Callee = callee::<P, R, D>;
}

fn callee<P, R, D: Fn(Sig<P, R>) -> Function + Copy>() -> Callee {
    Callee { key: typeid::of::<(Sig<P, R>, D)>(), describe: describe::<P, R, D> }
}

fn describe<P, R, D: Fn(Sig<P, R>) -> Function + Copy>() -> Function {
    D::CONJURED(Sig(PhantomData))
}

impl<D: Describe, Receiver: ?Sized, Owner: ?Sized> Describe for Described<D, Receiver, Owner> {
    const CALLEE: fn() -> Callee = D::CALLEE;
}

/// Takes the description of `twin`, instantiated as `function` is.
pub fn link<D, F, Args, R>(_: Slot<D>, _: Slot<F>, function: F, _twin: impl Signature<Args, Call<R, D>>) -> F
where
    F: Signature<Args, R>,
{
    function
}

/// Has rustc check that one function can stand in for the other.
pub fn same_signature<Args, R, A: Describe, B: Describe>(
    _replaced: impl Signature<Args, Call<R, A>>,
    _replacement: impl Signature<Args, Call<R, B>>,
) -> (Callee, Callee) {
    (A::CALLEE(), B::CALLEE())
}

impl Callee {
    pub(crate) fn of_twin<Args, R, D: Describe>(_: impl Signature<Args, Call<R, D>>) -> Self {
        D::CALLEE()
    }
}

impl Function {
    /// Notes the `depth` of its attribute.
    pub fn with_depth(self, depth: usize) -> Self {
        Self { depth: Some(depth), ..self }
    }
}

/// A list of types, as `(A, (B, ()))`.
pub trait TypeList {
    /// Its first link, unless it is empty.
    const LINK: Option<&'static Link>;
}

/// A type of a [`TypeList`], and those after it.
pub struct Link(fn() -> Ty, Option<&'static Link>);

impl TypeList for () {
    const LINK: Option<&'static Link> = None;
}

impl<First, Rest: TypeList> TypeList for (First, Rest) {
    const LINK: Option<&'static Link> = Some(&Link(Ty::of::<First>, Rest::LINK));
}

/// A signature. The describing closure receives it, so it captures nothing and yet sees `Self`,
/// the generics of an `impl` and `impl Trait` parameters, which a nested `fn` could not.
pub struct Sig<P, R>(PhantomData<(Slot<P>, Slot<R>)>);

impl<P, R> Clone for Sig<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<P, R> Copy for Sig<P, R> {}

/// The signature that has these parameters.
pub fn sig<R, P>(_: P) -> Sig<P, R> {
    Sig(PhantomData)
}

impl<P: TypeList, R> Sig<P, R> {
    const TYPES: Types = Types { params: P::LINK, result: Ty::of::<R> };

    /// The result of a twin.
    pub fn twin<D, Receiver: ?Sized, Owner: ?Sized>(self, _: D) -> Call<R, Described<(Self, D), Receiver, Owner>>
    where
        D: Fn(Self) -> Function + Copy,
    {
        Call(slot(), slot())
    }

    /// Has rustc infer the body's types. It is a closure, so that `return` keeps its meaning.
    pub fn body(self, _: impl FnOnce(P) -> R) {}

    /// Stands for the arguments.
    pub fn arguments(self) -> P {
        any()
    }

    /// A function that is written in the kernel language.
    pub fn source<F: GivesFacts>(
        self,
        syntax: &'static [u8],
        hygiene: &'static [u32],
        module: &'static str,
        _: F,
    ) -> Function {
        Self::TYPES.source(syntax, hygiene, module, &F::TREE)
    }

    /// A method that `T` implements for the host alone.
    pub fn unmarked<T: ?Sized>(self, trait_name: &'static str, name: &'static str) -> Function {
        Self::TYPES.function(name, Body::Unmarked { trait_name, self_type: type_name::<T>() })
    }

    /// A method of `T` that has `#[ka::host]`.
    pub fn for_host<T: ?Sized>(self, name: &'static str) -> Function {
        Self::TYPES.function(name, Body::Host { self_type: type_name::<T>() })
    }

    /// A function that builds its own IR.
    pub(crate) fn builtin<F, const N: usize>(self, name: &'static str, _: F) -> Function
    where
        F: Fn(&mut Lowering, [Val; N]) -> Flow<Val> + Copy,
    {
        Self::TYPES.function(name, builtin_body(lower_builtin::<F, N>))
    }
}

/// A signature's types. What needs only these is compiled once, and not for each function.
struct Types {
    params: Option<&'static Link>,
    result: fn() -> Ty,
}

impl Types {
    #[inline(never)]
    fn function(&self, name: &'static str, body: Body) -> Function {
        let params = std::iter::successors(self.params, |link| link.1).map(|link| link.0()).collect();
        Function { name, params, result: (self.result)(), body, origin: Origin::UNKNOWN, depth: None }
    }

    fn source(
        &self,
        syntax: &'static [u8],
        hygiene: &'static [u32],
        module: &'static str,
        tree: &FactTree,
    ) -> Function {
        let syntax = decoded(syntax);
        let (mut facts, mut ids) = (vec![Fact::Absent; syntax.fact_order.len()], syntax.fact_order.iter());
        tree.for_each(&mut |fact| facts[*ids.next().expect("each fact has a number") as usize] = fact);
        self.function(&syntax.name, Body::Source(Source { syntax, hygiene, module, facts }))
    }
}

fn lower_builtin<F, const N: usize>(cx: &mut Lowering, args: Vec<Val>) -> Flow<Val>
where
    F: Fn(&mut Lowering, [Val; N]) -> Flow<Val> + Copy,
{
    call_builtin(cx, args, &F::CONJURED)
}

#[inline(never)]
fn call_builtin<const N: usize>(
    cx: &mut Lowering,
    args: Vec<Val>,
    lower: &dyn Fn(&mut Lowering, [Val; N]) -> Flow<Val>,
) -> Flow<Val> {
    match args.try_into() {
        Ok(args) => lower(cx, args),
        Err(_) => cx.internal("a builtin got the wrong number of arguments"),
    }
}

/// Each tree is decoded once and kept, so they take no more room than the program's source.
fn decoded(bytes: &'static [u8]) -> &'static ka_syntax::Function {
    static TREES: Lock<BTreeMap<(usize, usize), &'static ka_syntax::Function>> = Lock::new(BTreeMap::new());
    let key = (bytes.as_ptr().addr(), bytes.len());
    TREES.with(|trees| trees.get(&key).copied()).unwrap_or_else(|| {
        let tree = Box::new(ka_syntax::Function::decode(bytes));
        TREES.with(|trees| *trees.entry(key).or_insert_with(|| Box::leak(tree)))
    })
}
