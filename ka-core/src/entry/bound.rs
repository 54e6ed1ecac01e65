//! What calling a `#[ka::kernel]` function returns.

use crate::Kernel;
use crate::description::{Function, Layout};
use crate::host::launch::arguments::Arguments;
use crate::host::memory::slice::DeviceSlice;
use crate::kernel::{GroupShape, KernelSource};
use crate::lang::{Atomic, AtomicValue};
use crate::stdlib::halves;
use crate::twin::{Describe, Sig, TypeList};
use crate::value::{Element, Value, bind_buffer};
use ka_ir::Access;
use std::fmt::Display;
use std::marker::PhantomData;

/// A kernel's code `D`, with its arguments `A`.
pub struct Bound<A, D, const FAST_MATH: bool> {
    arguments: A,
    attributes: Attributes,
    description: PhantomData<fn() -> D>,
}

/// What the macro knows of a kernel.
pub struct Attributes {
    /// The function's name.
    pub name: &'static str,
    /// Gives its generic arguments as text.
    pub generics: fn() -> String,
    /// Gives the `group` of its attribute.
    pub group: fn() -> Option<GroupShape>,
}

/// The `fast_math` of a kernel's attribute.
pub struct Math<const FAST: bool>;

impl<A: ArgumentList, D: Fn(Sig<A::InKernel, ()>) -> Function + Copy, const FAST_MATH: bool> Bound<A, D, FAST_MATH> {
    /// Pairs arguments with the closure that describes the kernel's body.
    #[inline]
    pub fn new(arguments: A, attributes: Attributes, _: Math<FAST_MATH>, _: D) -> Self {
        Self { arguments, attributes, description: PhantomData }
    }
}

impl<A: ArgumentList, D: Fn(Sig<A::InKernel, ()>) -> Function + Copy, const FAST_MATH: bool> Kernel
    for Bound<A, D, FAST_MATH>
{
    #[inline]
    fn source(&self) -> KernelSource {
        let Attributes { name, generics, group } = self.attributes;
        let lower = |target: &_, closures: &[_]| {
            let (callee, mut layouts) = (<(Sig<A::InKernel, ()>, D)>::CALLEE(), Vec::new());
            A::layouts(&mut layouts);
            crate::lower::kernel(callee, layouts, closures, FAST_MATH, target, halves::conversion)
        };
        KernelSource { key: typeid::of::<D>(), name, generics, group, lower }
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.arguments.bind(arguments);
    }
}

/// `<f32, 64>`, or nothing if there are none.
pub fn generic_arguments(arguments: &[&dyn Display]) -> String {
    let names: Vec<_> = arguments.iter().map(ToString::to_string).collect();
    if names.is_empty() { String::new() } else { format!("<{}>", names.join(", ")) }
}

/// What `group = ...` may be.
#[diagnostic::on_unimplemented(message = "`group` is a `usize`, or an array with one for each dimension")]
pub trait GroupAttribute {
    /// The extent in each dimension.
    fn extents(&self) -> &[usize];
}

impl GroupAttribute for usize {
    fn extents(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> GroupAttribute for [usize; N] {
    fn extents(&self) -> &[usize] {
        self
    }
}

/// The shape that `group = ...` gives.
pub fn group_shape(group: impl GroupAttribute) -> GroupShape {
    group.extents().into()
}

/// One argument, as the host gives it.
pub trait Argument {
    /// The type of the kernel's parameter.
    type InKernel;
    /// As [`Value::layout`].
    fn layout() -> Layout;
    /// As [`Value::bind`].
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);
}

/// A list of arguments, as `(A, (B, ()))`.
pub trait ArgumentList {
    /// The list of the kernel's parameters.
    type InKernel: TypeList;
    /// Adds the layout of each.
    fn layouts(layouts: &mut Vec<Layout>);
    /// Binds each.
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);
}

impl ArgumentList for () {
    type InKernel = ();

    fn layouts(_: &mut Vec<Layout>) {}

    #[inline]
    fn bind<'a>(&'a self, _: &mut Arguments<'a>) {}
}

impl<First: Argument, Rest: ArgumentList> ArgumentList for (First, Rest) {
    type InKernel = (First::InKernel, Rest::InKernel);

    fn layouts(layouts: &mut Vec<Layout>) {
        layouts.push(First::layout());
        Rest::layouts(layouts);
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
        self.1.bind(arguments);
    }
}

/// An argument that is not a slice.
pub struct ByValue<T>(T);

impl<T: Value> ByValue<T> {
    /// Wraps it.
    #[inline]
    pub fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T: Value> Argument for ByValue<T> {
    type InKernel = T;

    fn layout() -> Layout {
        T::layout()
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
    }
}

macro_rules! slices {
    ($($name:ident<T: $bound:ident>($host:ty) as $kernel:ty, $access:ident;)*) => {$(
        #[doc = concat!("The argument for a `", stringify!($kernel), "`.")]
        pub struct $name<'s, T>($host);

        impl<'s, T: $bound> $name<'s, T> {
            /// Wraps it.
            #[inline]
            pub fn new(slice: $host) -> Self {
                Self(slice)
            }
        }

        impl<'s, T: $bound> Argument for $name<'s, T> {
            type InKernel = $kernel;

            fn layout() -> Layout {
                Layout::buffer::<T>(Access::$access)
            }

            #[inline]
            fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
                bind_buffer(&self.0, Access::$access, arguments);
            }
        }
    )*};
}
slices! {
    Reads<T: Element>(&'s DeviceSlice<T>) as &'s [T], Read;
    Writes<T: Element>(&'s mut DeviceSlice<T>) as &'s mut [T], Write;
    Updates<T: AtomicValue>(&'s mut DeviceSlice<T>) as &'s [Atomic<T>], Write;
}
