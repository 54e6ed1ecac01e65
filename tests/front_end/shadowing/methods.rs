//! Inherent methods that hide a trait's, and `Clone`.
use ka::prelude::*;

#[ka::device]
trait Area {
    fn area(&self) -> u32;

    fn doubled(&self) -> u32 {
        2 * self.area()
    }

    fn side(self) -> u32
    where
        Self: Sized,
    {
        1
    }

    fn unit() -> u32 {
        1
    }
}

#[ka::device]
fn area_of(shape: &impl Area) -> u32 {
    shape.area()
}

#[derive(ka::Value)]
struct Square(u32);

#[ka::device]
impl Area for Square {
    fn area(&self) -> u32 {
        self.0
    }
}

impl Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }

    fn doubled(&self) -> u32 {
        0
    }

    fn side(&self) -> u32 {
        self.0
    }

    fn unit() -> u32 {
        2
    }
}
refused!(a_method_hides_a_traits, "Square::area` is not a device method", |x| Square(x).area());
refused!(and_does_so_behind_references, "Square::area` is not a device method", |x| (&&Square(x)).area());
refused!(and_does_so_in_a_path, "Square::area` is not a device function", |x| Square::area(&Square(x)));
refused!(a_method_hides_a_default, "Square::doubled` is not a device method", |x| Square(x).doubled());
refused!(a_function_hides_a_default, "Square::unit` is not a device function", |x| x + Square::unit());
gives!(the_trait_keeps_its_methods, 20, |x| Area::area(&Square(x)) + area_of(&Square(x)) + Area::doubled(&Square(x)));
gives!(a_method_that_lookup_comes_to_later_hides_nothing, 1, |x| Square(x).side());

#[ka::device]
struct Rows<'a, T: Number, const N: usize>(&'a [T; N]);

#[ka::device]
impl<T: Int, const N: usize> Area for Rows<'_, T, N> {
    fn area(&self) -> u32 {
        N as u32
    }
}

impl<T: Int, const N: usize> Rows<'_, T, N> {
    fn area(&self) -> u32 {
        0
    }
}
refused!(a_generic_types_method_hides_one, "2>::area` is not a device method", |x| Rows(&[x, x]).area());

#[derive(ka::Value)]
struct Both(u32);

#[ka::device]
impl Area for Both {
    fn area(&self) -> u32 {
        1
    }
}

#[ka::device]
impl Both {
    fn area(&self) -> u32 {
        self.0
    }

    fn doubled<T: Number>(&self, by: T) -> T {
        by
    }
}
gives!(a_marked_method_hides_a_traits, 14, |x| Both(x).area()
    + Both::area(&Both(x))
    + area_of(&Both(x))
    + Both(x).doubled(3));

#[ka::device]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
struct Weight(u32);

impl Weight {
    fn max(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    fn default() -> Self {
        Self(9)
    }

    fn clone(&self) -> Self {
        Self(0)
    }
}
refused!(a_method_hides_a_derived_one, "Weight::max` is not a device method", |x| Weight(x).max(Weight(3)).0);
refused!(and_does_so_by_its_path, "Weight::max` is not a device method", |x| Weight::max(Weight(x), Weight(3)).0);
refused!(a_function_hides_a_derived_one, "Weight::default` is not a device function", |x| x + Weight::default().0);
refused!(a_method_hides_clone, "Weight::clone` is not a device method", |x| Weight(x).clone().0);
gives!(stds_traits_keep_their_methods, 8, |x| Ord::max(Weight(x), Weight(3)).0 + Weight(x).min(Weight(3)).0);

#[derive(ka::Value)]
struct Countdown(u32);

#[ka::device]
impl Iterator for Countdown {
    type Item = u32;
    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

impl Countdown {
    fn count(self) -> usize {
        0
    }
}
refused!(a_method_hides_an_iterators, "Countdown::count` is not a device method", |x| Countdown(x).count() as u32);

#[ka::device]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

#[ka::device]
impl Rank {
    fn partial_cmp(&self, _: &Self) -> Option<std::cmp::Ordering> {
        None
    }
}

#[ka::device]
#[derive(PartialEq, PartialOrd)]
struct Ranked(Rank);
gives!(a_derive_passes_over_a_fields_inherent_method, 1, |x| (Ranked(Rank(1)) < Ranked(Rank(x))) as u32);

mod numbers {
    trait Signed {
        fn abs(self) -> u32;
    }

    impl Signed for u32 {
        fn abs(self) -> u32 {
            0
        }
    }
    refused!(a_number_lacks_the_method, "`u32` has no `abs` of its own", |x| x.abs());

    #[ka::device]
    fn magnitude<T: ka::Int + Signed>(x: T) -> T {
        x.pow(2)
    }
    gives!(a_bound_gives_the_method, 25, |x| magnitude(x));

    trait Ones {
        fn leading_ones(self) -> u32;
    }

    impl Ones for u32 {
        fn leading_ones(self) -> u32 {
            7
        }
    }

    #[ka::device]
    fn ones<T: ka::Int + Ones>(x: T) -> u32 {
        x.leading_ones()
    }
    refused!(a_bound_lacks_the_method, "a generic number has no `leading_ones`", |x| ones(x));

    trait Real {
        fn from_f64(value: f64) -> Self;
    }

    impl Real for u32 {
        fn from_f64(_: f64) -> Self {
            0
        }
    }
    refused!(a_function_is_named_like_numbers, "from_f64` is not a device function", |x| x + u32::from_f64(2.0));

    #[ka::device]
    trait Cast {
        fn cast<T>(self) -> u32;
    }

    #[ka::device]
    impl Cast for u32 {
        fn cast<T>(self) -> u32 {
            self + 1
        }
    }
    gives!(number_is_not_in_scope, 6, |x| x.cast::<u32>());

    #[ka::device]
    trait Text {
        fn escape_ascii(self) -> u32;
    }

    #[ka::device]
    impl Text for u8 {
        fn escape_ascii(self) -> u32 {
            1
        }
    }
    refused!(a_method_of_std_with_no_twin_hides_one, "`u8::escape_ascii` is not a device method", |x| {
        let _ = (x as u8).escape_ascii();
        x
    });
}

#[derive(Copy, ka::Value)]
struct Stepping(u32);

impl Clone for Stepping {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}
refused!(a_copy_types_clone_is_no_copy, "Stepping` is no copy", |x| Stepping(x).clone().0);
refused!(and_is_reached_through_std, "Stepping` is no copy", |x| [Stepping(x)].iter().cloned().fold(0, |_, it| it.0));
gives!(copying_it_calls_nothing, 5, |x| [Stepping(x); 2][1].0);

#[derive(ka::Value)]
struct Tagged<T>(u32, std::marker::PhantomData<T>);

impl<T> Copy for Tagged<T> {}

impl<T> Clone for Tagged<T> {
    fn clone(&self) -> Self {
        *self
    }
}
gives!(a_clone_by_hand_that_is_a_copy, 5, |x| Tagged::<u8>(x, std::marker::PhantomData).clone().0);

#[derive(Copy, ka::Value)]
struct Rare(u32);
type Alias = Rare;

#[ka::device]
impl Clone for Alias {
    fn clone(&self) -> Self {
        Self(if self.0 == 1234 { 0 } else { self.0 })
    }
}
refused!(a_marked_clone_of_an_alias, "hand-written `Clone`", |x| [Rare(x)].clone()[0].0);

mod out_of_scope {
    #[ka::device]
    struct Sum(u64);

    #[ka::device]
    impl std::hash::Hasher for Sum {
        fn finish(&self) -> u64 {
            self.0
        }

        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len() as u64;
        }

        fn write_u8(&mut self, byte: u8) {
            self.write(&[byte, byte]);
        }
    }

    #[ka::device]
    trait Other {
        fn finish(&self) -> u32 {
            7
        }

        fn deref(&self) -> u32 {
            20
        }
    }

    #[ka::device]
    impl Other for Sum {}

    #[ka::device]
    impl Other for &u32 {}

    gives!(a_trait_of_std_that_is_not_imported_has_no_twins_either, 27, |x| Sum(1).finish() + (&&x).deref());
}

/// std has these only for other instances of the types.
mod where_std_has_none {
    use std::cell::Cell;
    use std::num::NonZero;

    #[ka::device]
    trait Bits {
        fn ilog2(self) -> u32;
        fn is_power_of_two(self) -> bool;
    }

    #[ka::device]
    impl Bits for NonZero<i32> {
        fn ilog2(self) -> u32 {
            70
        }

        fn is_power_of_two(self) -> bool {
            true
        }
    }

    gives!(a_signed_non_zero, 70 + 1 + 2, |x| {
        let (signed, unsigned) = (NonZero::<i32>::new(x as i32).unwrap(), NonZero::<u32>::new(x).unwrap());
        signed.ilog2() + signed.is_power_of_two() as u32 + unsigned.ilog2() + unsigned.is_power_of_two() as u32
    });

    #[ka::device]
    struct Token(u32);

    #[ka::device]
    trait Peek {
        fn get(&self) -> u32;
        fn update(&self, by: u32) -> u32;
    }

    #[ka::device]
    impl Peek for Cell<Token> {
        fn get(&self) -> u32 {
            70
        }

        fn update(&self, by: u32) -> u32 {
            by
        }
    }

    gives!(a_cell_of_what_is_not_copy, 70 + 1 + 5, |x| {
        let cell = Cell::new(Token(x));
        cell.get() + cell.update(1) + cell.into_inner().0
    });
}
