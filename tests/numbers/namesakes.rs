//! A program's own traits and functions keep working where they have the names of another crate's.

use ka::prelude::*;

#[ka::device]
trait Zero {
    fn zero() -> Self;
    fn is_zero(&self) -> bool;
}

#[ka::device]
impl Zero for f32 {
    fn zero() -> f32 {
        40.0
    }

    fn is_zero(&self) -> bool {
        *self > 1.0
    }
}

#[ka::device]
trait Num: Zero + Float {}

#[ka::device]
impl<T: Zero + Float> Num for T {}

/// The host may still use these as `dyn`.
#[ka::device]
trait Bounded {
    fn reach(&self) -> f32;
}

#[ka::device]
trait Body: self::Bounded {}

type Real = f32;

#[ka::device]
fn clamp(x: f32) -> f32 {
    x + 0.5
}

#[ka::device]
fn sum<T: Num>(x: T, y: f32) -> f32 {
    let (first, second): (T, f32) = (Zero::zero(), <f32 as Zero>::zero());
    (first + T::zero() + x.abs()).cast::<f32>() + second * &y
}

#[ka::device]
fn own(x: f32) -> f32 {
    sum(x, 2.0) + f32::zero() + f32::from(x.is_zero()) + Real::abs(x) + clamp(x)
}

#[test]
fn traits_and_functions_with_the_same_names_are_the_programs_own() -> ka::Result<()> {
    let (device, x) = (Device::best()?, [-2.0, 0.0, 3.0]);
    let mut out = device.alloc(3)?;
    ka::algorithms::map(&device, &mut out, &device.upload(&x)?, ka::closure!(|x: f32| own(x)))?;
    assert_eq!(out.to_vec()?, x.map(own));
    Ok(())
}

const _: fn(&dyn Body) -> f32 = |body| body.reach();

mod imported {
    use ka::num_traits::{Float, FloatConst, NumCast, One, RefNum};

    #[ka::device]
    pub trait Scalar: Float + FloatConst + ka::Element {
        fn of(x: f32) -> Self {
            NumCast::from(x).unwrap()
        }
    }

    #[ka::device]
    impl<T: Float + FloatConst + ka::Element> Scalar for T {}

    #[ka::device]
    trait Model {
        type Number: ka::num_traits::Float;

        fn start() -> Self::Number;
    }

    #[ka::device]
    impl Model for () {
        type Number = f32;

        fn start() -> f32 {
            use ka::num_traits::Zero;
            f32::zero() + 9.0
        }
    }

    #[ka::device]
    fn by_reference<T: Float>(x: &T, y: impl Float) -> T
    where
        for<'a> &'a T: RefNum<T>,
    {
        x * x + T::from(y.floor()).unwrap() + Float::abs(*x)
    }

    #[ka::device]
    fn largest<I: Iterator<Item: Float>>(items: I) -> I::Item {
        items.fold(Float::neg_infinity(), |most: I::Item, item| most.max(item))
    }

    #[ka::device]
    struct Ramp<T>(T);

    #[ka::device]
    impl<T: Float> Ramp<T> {
        fn height(&self) -> T {
            Float::abs(self.0) * Self::steps().fold(T::zero(), |sum, step| sum + step)
        }

        /// `T` need not be `'static`, and the closure need not say `move`.
        fn steps() -> impl Iterator<Item = T> {
            (0..3).map(|step| T::from(step).unwrap())
        }
    }

    #[ka::kernel]
    fn mix<T: Scalar, M: Model>(x: &mut [T]) {
        let start = T::from(M::start().ceil() + <M::Number>::one()).unwrap();
        x[0] = largest(x.iter().copied()) * T::of(by_reference(&-3.0f32, 1.5f32))
            + start
            + Ramp(-T::PI().floor()).height();
    }

    /// The marked trait gives the host's generic code what a kernel asks for.
    fn run<T: Scalar>(x: &[T]) -> ka::Result<T> {
        let device = ka::Device::best()?;
        let mut x = device.upload(x)?;
        device.launch(1, mix::<T, ()>(&mut x))?;
        x.read_at(0)
    }

    #[test]
    fn an_imported_trait_is_the_crates_in_each_kind_of_bound() -> ka::Result<()> {
        assert_eq!(run(&[1f32, 2.0])?, 2.0 * 13.0 + 10.0 + 9.0);
        Ok(())
    }
}

mod unmarked {
    use ka::Device;

    trait Circular {
        #[allow(non_snake_case)]
        fn PI() -> f32;
    }

    impl Circular for f32 {
        fn PI() -> f32 {
            3.0
        }
    }

    fn sinf(x: f32) -> f32 {
        x
    }

    #[ka::kernel]
    fn constant(x: &mut [f32]) {
        x[0] = f32::PI();
    }

    #[ka::kernel]
    fn function(x: &mut [f32]) {
        x[0] = sinf(x[0]);
    }

    #[test]
    fn what_has_the_name_of_a_crates_function_and_no_mark_is_refused() -> ka::Result<()> {
        let device = Device::best()?;
        let mut x = device.upload(&[sinf(1.0)])?;
        let error = device.launch(1, constant(&mut x)).unwrap_err().to_string();
        assert!(error.contains("Circular>::PI` is not a device function"), "{error}");
        let error = device.launch(1, function(&mut x)).unwrap_err().to_string();
        assert!(error.contains("unmarked::sinf` is not a device function"), "{error}");
        Ok(())
    }
}
