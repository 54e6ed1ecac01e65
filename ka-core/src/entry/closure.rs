//! What `closure!` makes.

use crate::Kernel;
use crate::description::{ClosureCode, Function, Layout, Parts};
use crate::host::launch::arguments::Arguments;
use crate::kernel::{KernelSource, Target};
use crate::stdlib::halves;
use crate::twin::{Describe, Sig, Slot, TypeList, any, slot};
use crate::value::Value;
use std::fmt;
use std::ops::Deref;

/// A closure that kernels can call, from [`closure!`](crate::closure). The host can call it too.
///
/// A kernel takes one as `op: Closure<impl Fn(T, T) -> T>`. One with no parameters is itself a [`Kernel`].
/// Its captures are arguments of the launch, so new values cause no new compile.
#[derive(Clone, Copy)]
pub struct Closure<F> {
    /// It captures one variable, the list of the user's captures, and so has the same bytes.
    function: F,
    code: ClosureCode,
    bind_captures: unsafe fn(*const (), &mut Arguments<'_>),
    /// Only through an invariant parameter does a bound on `F` give a closure the types of its parameters.
    _invariant: Slot<F>,
}

/// `FnOnce`, with its parameters as a list.
pub trait Takes<Params, R> {}

macro_rules! takes {
    (@list) => { () };
    (@list $first:ident $($rest:ident)*) => { ($first, takes!(@list $($rest)*)) };
    ($(($($param:ident)*))*) => {$(
        impl<F: FnOnce($($param),*) -> R, R, $($param),*> Takes<takes!(@list $($param)*), R> for F {}
    )*};
}
takes!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E G));

/// Stands for a closure in code that never runs.
pub fn any_closure<F>(_: Slot<F>) -> Closure<F> {
    any()
}

/// For `closure!`, which makes sure that `function` holds a `C` and nothing else.
#[inline]
pub fn new_closure<F, C, P, R, D>(function: F, _: Slot<C>, _: Slot<P>, _: D) -> Closure<F>
where
    F: Takes<P, R>,
    C: Value,
    P: TypeList,
    D: Fn(Sig<(C, P), R>) -> Function + Copy,
{
    const { assert!(size_of::<F>() == size_of::<C>(), "inside `closure!`, call a captured closure as `(f)(x)`") };
    let code = ClosureCode { callee: <(Sig<(C, P), R>, D)>::CALLEE(), captures: C::layout };
    Closure { function, code, bind_captures: bind_captures::<C>, _invariant: slot() }
}

/// # Safety
///
/// `captures` must point to a `C` that outlives the borrows of `arguments`.
unsafe fn bind_captures<C: Value>(captures: *const (), arguments: &mut Arguments<'_>) {
    // SAFETY: the caller's promise. The second cast changes only a lifetime, which the compiler can't
    // see that `C` outlives.
    unsafe { (*captures.cast::<C>()).bind(&mut *(&raw mut *arguments).cast::<Arguments<'_>>()) }
}

// SAFETY: it binds its code, from which lowering takes the layout of the captures that it then binds.
unsafe impl<F> Value for Closure<F> {
    fn layout() -> Layout {
        Layout::of::<Self>(Parts::Closure)
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.closures.push(self.code);
        // SAFETY: `function` has one field, of its own size, which is the captures. It lives for `'a`.
        unsafe { (self.bind_captures)((&raw const self.function).cast(), arguments) }
    }

    fn pad(arguments: &mut Arguments<'_>) {
        arguments.refuse("a closure in an enum must be in its present variant");
    }
}

impl<F: FnOnce()> Kernel for Closure<F> {
    #[inline]
    fn source(&self) -> KernelSource {
        let lower = |target: &Target, closures: &[ClosureCode]| {
            let (own, captured) = closures.split_first().expect("it binds its code first");
            crate::lower::kernel(own.callee, vec![(own.captures)()], captured, false, target, halves::conversion)
        };
        KernelSource { key: self.code.callee.key, name: "closure", generics: String::new, group: || None, lower }
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        Value::bind(self, arguments);
    }
}

impl<F> Deref for Closure<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.function
    }
}

impl<F> fmt::Debug for Closure<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Closure").finish_non_exhaustive()
    }
}
