//! Bounds and `impl`s.
use std::borrow::{Borrow, BorrowMut};
use std::hash::Hasher;
use std::ops::{Bound, DerefMut, RangeBounds};

#[ka::device]
trait Source {
    fn draw(&mut self) -> u32;

    fn peek(&self, offset: u32) -> u32;

    fn pair(&mut self) -> u32 {
        self.draw() * 100 + self.draw()
    }
}

#[derive(ka::Value)]
struct Counter(u32);

#[ka::device]
impl Source for Counter {
    fn draw(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }

    fn peek(&self, offset: u32) -> u32 {
        self.0 + offset
    }
}

#[ka::device]
impl<S: Source + ?Sized> Source for &mut S {
    fn draw(&mut self) -> u32 {
        (**self).draw()
    }

    fn peek(&self, offset: u32) -> u32 {
        S::peek(self, offset) + 1000
    }
}

#[ka::device]
fn two<S: Source + ?Sized>(source: &mut S) -> u32 {
    source.draw() + source.draw()
}

#[ka::device]
fn three(source: &mut (impl Source + ?Sized)) -> u32 {
    two(source) + source.draw()
}

#[ka::device]
fn by_value(mut source: impl Source) -> u32 {
    source.pair() + source.peek(1)
}

gives!(a_marked_trait_beside_maybe_sized, 13 + 21, |x| two(&mut Counter(x)) + three(&mut Counter(x)));
gives!(an_impl_that_forwards_through_a_reference, 607 + 2008, |x| by_value(&mut &mut Counter(x)));

#[test]
fn the_host_still_has_dyn() {
    let source: &mut dyn Source = &mut Counter(0);
    assert_eq!((two(source), by_value(source)), (3, 304 + 1005));
}

#[derive(ka::Value)]
struct Constant;

impl Source for Constant {
    fn draw(&mut self) -> u32 {
        7
    }

    fn peek(&self, _: u32) -> u32 {
        7
    }
}
refused!(forwarding_to_an_unmarked_impl, "for the host alone", |_x| by_value(&mut Constant));

#[ka::device]
trait Tick {
    fn tick(&mut self) -> u32;
}

#[ka::device]
impl Tick for Counter {
    fn tick(&mut self) -> u32 {
        self.draw()
    }
}

#[ka::device]
impl<P: DerefMut> Tick for P
where
    P::Target: Tick,
{
    fn tick(&mut self) -> u32 {
        self.deref_mut().tick() * 2
    }
}

#[ka::device]
trait TickTwice {
    fn tick_twice(&mut self) -> u32;
}

#[ka::device]
impl<T: Tick + ?Sized> TickTwice for T {
    fn tick_twice(&mut self) -> u32 {
        self.tick() + self.tick()
    }
}
gives!(an_impl_that_forwards_through_deref, 26, |x| TickTwice::tick_twice(&mut &mut Counter(x)));

#[ka::device(slices)]
trait Total {
    fn total(&self) -> u32;
}

#[ka::device]
impl Total for [u32] {
    fn total(&self) -> u32 {
        self.iter().sum()
    }
}

#[ka::device]
impl<T: Total + ?Sized> Total for &T {
    fn total(&self) -> u32 {
        (**self).total() + 100
    }
}

#[ka::device]
fn totals<T: Total + ?Sized>(a: &T, b: &(impl Total + ?Sized)) -> u32 {
    a.total() + b.total()
}
gives!(a_trait_for_slices_needs_no_size, 112, |x| totals(&[x, 1][..], &&[x, 1][..]));

gives!(clone_as_a_value, 6, |x| [x, 1].iter().map(Clone::clone).sum());

#[ka::device]
#[derive(Default)]
struct Digits(u64);

#[ka::device]
impl Hasher for Digits {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0 * 10 + u64::from(byte));
    }

    fn write_u8(&mut self, _: u8) {
        self.0 *= 2;
    }
}

#[ka::device]
fn feed<H: Hasher>(mut hasher: H, x: u32) {
    hasher.write_u16(x as u16);
    hasher.write_i8(1);
}
gives!(a_hasher_has_stds_defaults, 2400, |x| {
    let mut hasher = Digits::default();
    hasher.write(&[1, 1]);
    hasher.0 -= 4;
    feed(&mut hasher, x);
    hasher.finish() as u32 + 900
});

#[ka::device]
fn sum_of<B: Borrow<u32>>(items: impl IntoIterator<Item = B>) -> u32 {
    items.into_iter().map(|item| *item.borrow()).sum()
}

#[ka::device]
fn bump(mut items: impl BorrowMut<[u32]>) -> u32 {
    items.borrow_mut()[0] += 1;
    items.borrow()[0]
}
gives!(bounds_by_borrow, 6 + 7 + 6, |x| sum_of([x, 1]) + sum_of(&[x, 2]) + bump([x]));

#[ka::device]
fn last_within(range: impl RangeBounds<u32>, x: u32) -> u32 {
    let last = match range.end_bound() {
        Bound::Included(&end) => end,
        Bound::Excluded(&end) => end - 1,
        Bound::Unbounded => 9,
    };
    if range.contains(&x) { last } else { 0 }
}
gives!(bounds_by_range_bounds, 6590, |x| {
    last_within(2..7, x) * 1000 + last_within(..=x, x) * 100 + last_within(.., x) * 10 + last_within(6.., x)
});

mod own {
    #[ka::device]
    pub trait Hasher {
        fn digest(self) -> u32;
    }

    #[ka::device]
    impl Hasher for u32 {
        fn digest(self) -> u32 {
            self + 1
        }
    }
    gives!(a_trait_of_ones_own_may_be_named_hasher, 6, |x| x.digest());
}

mod own_type {
    #[ka::device]
    struct Hasher(u32);

    #[ka::device]
    impl Hasher {
        fn with_key(key: u32) -> Self {
            Hasher(key)
        }
    }
    gives!(a_type_may_be_named_hasher, 5, |x| Hasher::with_key(x).0);
}

#[ka::device]
trait Word: Sized {
    fn to_le_bytes(self) -> [u8; 4];
    fn from_le_bytes(bytes: [u8; 4]) -> Self;
    fn wrapping_neg(self) -> Self;
    fn overflowing_add(self, other: Self) -> (Self, bool);
}

#[ka::device]
impl Word for u32 {
    fn to_le_bytes(self) -> [u8; 4] {
        Self::to_le_bytes(self)
    }

    fn from_le_bytes(bytes: [u8; 4]) -> Self {
        Self::from_le_bytes(bytes)
    }

    fn wrapping_neg(self) -> Self {
        <Self>::wrapping_neg(self)
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }
}

#[ka::device]
fn undo<W: Word + Copy>(word: W, other: W) -> W {
    W::from_le_bytes(word.wrapping_neg().to_le_bytes()).overflowing_add(other).0
}
gives!(a_trait_that_repeats_the_methods_of_numbers, 4, |x| undo(x, 9));

#[ka::device]
fn certain(x: u32) -> Result<u32, std::convert::Infallible> {
    Ok(x)
}
gives!(a_variant_with_no_values_needs_no_arm, 5, |x| match certain(x) {
    Ok(value) => value,
});
