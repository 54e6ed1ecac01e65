//! Code whose meaning rustc decides out of the macros' sight.

#[ka::device]
#[derive(Clone)]
struct Cursor<'a> {
    rest: &'a [u32],
}

#[ka::device]
impl Cursor<'_> {
    fn advance(&mut self) {
        self.rest = &self.rest[1..];
    }
}

#[ka::device]
struct Ticket(u32);

#[ka::device]
impl Ticket {
    fn redeem(self) -> u32 {
        self.0
    }
}

#[ka::device]
fn captures(n: u32) -> [u32; 6] {
    let (items, mut ticket) = ([n, n + 1, n + 2], Ticket(n));
    let mut cursor = Cursor { rest: &items };
    let (redeem, first) = (|| ticket.redeem(), || cursor.rest[0]);
    ticket = Ticket(99);
    cursor.advance();
    let mut pair = (&items[2], 0);
    let read = || *pair.0;
    pair.0 = &items[1];
    let seen = read();
    let mut step = || cursor.advance();
    step();
    [redeem(), ticket.0, first(), seen, *pair.0, cursor.clone().rest[0]]
}
same_as_host!(a_closure_keeps_what_it_captured_without_move: captures(u32) -> [u32; 6], 0..3);

#[ka::device]
fn separate_parts(n: u32) -> [u32; 2] {
    let items = [n, n + 1, n + 2, n + 3];
    let mut state = (0, &items[..]);
    let mut add = |item| state.0 += item;
    for _ in 0..2 {
        add(state.1[0]);
        state.1 = &state.1[1..];
    }
    let mut skip = || state.1 = &state.1[1..];
    (0..2).for_each(|_| skip());
    [state.0, state.1.len() as u32]
}
same_as_host!(a_closure_writes_one_part_while_another_is_assigned: separate_parts(u32) -> [u32; 2], 0..3);

#[ka::device]
struct Generation<T>(T, u32);

#[ka::device]
impl<T: Clone> Clone for Generation<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1 + 1)
    }
}

#[derive(Clone, Copy, ka::Value)]
struct Plain<T>(T);

#[ka::device]
fn clones(n: u32) -> [u32; 2] {
    let grandchild = Generation(Plain(n), 0).clone().clone();
    [grandchild.0.0, grandchild.1]
}
same_as_host!(a_clone_that_is_written_by_hand: clones(u32) -> [u32; 2], 0..3);

#[ka::device]
trait Root {
    fn sqrt(self) -> f32;
    fn abs(&self) -> f32;
}

#[ka::device]
impl Root for f32 {
    fn sqrt(self) -> f32 {
        -1.0
    }

    fn abs(&self) -> f32 {
        -2.0
    }
}

#[ka::device]
#[allow(clippy::needless_borrow)]
fn receivers(mut x: f32) -> [f32; 7] {
    [x.sqrt(), (&x).sqrt(), (&&x).sqrt(), (&mut x).sqrt(), Root::sqrt(x), x.abs(), (&x).abs()]
}
same_as_host!(a_trait_that_repeats_a_numbers_methods: receivers(f32) -> [f32; 7], [4.0, 9.0]);

#[ka::device]
fn give_up(n: u32) -> ! {
    panic!("{n} is too large")
}

#[ka::device]
fn halved(n: u32) -> u32 {
    let Some(room) = 100u32.checked_sub(n) else { give_up(n) };
    if n > 200 { give_up(room) } else { room / 2 }
}
same_as_host!(a_function_that_never_returns: halved(u32) -> u32, 0..4);

/// Has more shifts by a literal than the macros leave rustc to give a type to.
macro_rules! shifts {
    ($($amount:tt)*) => {
        #[ka::device]
        fn shifted(n: u32) -> u32 {
            let (mut x, mut wrapping) = (n, std::num::Wrapping(n));
            $(
                x = x.wrapping_add(x >> $amount) ^ (1 << $amount) ^ (&n << $amount) ^ (n as i8 >> 2) as u32;
                x >>= 1;
                wrapping ^= wrapping << $amount;
            )*
            x ^ wrapping.0
        }
    };
}
shifts!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
same_as_host!(many_shifts: shifted(u32) -> u32, [0, 1, 200, u32::MAX]);

#[ka::device]
mod wrapped {
    pub struct Span {
        pub start: u32,
        pub len: u32,
    }

    impl Span {
        pub fn grow(&mut self) {
            self.len += 1;
        }
    }

    pub struct Boxed<T> {
        pub inner: T,
        pub writes: u32,
    }

    impl<T> std::ops::Deref for Boxed<T> {
        type Target = T;
        fn deref(&self) -> &T {
            &self.inner
        }
    }

    impl<T> std::ops::DerefMut for Boxed<T> {
        fn deref_mut(&mut self) -> &mut T {
            self.writes += 1;
            &mut self.inner
        }
    }

    fn end(span: &Span) -> u32 {
        span.start + span.len
    }

    fn inner_len(boxed: &Boxed<Span>) -> u32 {
        boxed.inner.len
    }

    pub fn derefs(n: u32) -> [u32; 6] {
        let mut span = Boxed { inner: Span { start: n, len: 2 }, writes: 0 };
        let mut number = Boxed { inner: n, writes: 0 };
        span.start += 1;
        span.grow();
        *number *= 3;
        let (writes, twice) = (span.writes, Boxed { inner: span, writes: 0 });
        [writes, twice.len, end(&twice), inner_len(&twice), number.pow(2), number.writes]
    }

    pub fn derefs_in_closures(n: u32) -> [u32; 4] {
        let (mut number, mut borrowed) = (Boxed { inner: n, writes: 0 }, Boxed { inner: (0, &n), writes: 0 });
        number.writes = 10;
        (1..4).for_each(|step| *number += step);
        (1..4).for_each(|step| *borrowed = (step, &n));
        [number.inner, number.writes, borrowed.inner.0, borrowed.writes]
    }
}
use wrapped::{derefs, derefs_in_closures};
same_as_host!(a_deref_of_ones_own: derefs(u32) -> [u32; 6], 0..3);
same_as_host!(a_closure_writes_through_deref_mut: derefs_in_closures(u32) -> [u32; 4], 0..3);

#[ka::device]
mod operators {
    #[derive(Clone, Copy)]
    pub struct Level(pub i32);

    impl Level {
        pub fn neg(&self) -> Self {
            Self(100)
        }
    }

    impl std::ops::Neg for Level {
        type Output = Self;
        fn neg(self) -> Self {
            Self(self.0.neg())
        }
    }

    pub fn by_name(n: i32) -> [i32; 4] {
        let out_of_scope = Level(n).neg().0;
        [out_of_scope, in_scope::negated(n), in_scope::folded(n), (-Level(n)).0]
    }

    mod in_scope {
        use std::ops::{BitXor, Mul, Neg, SubAssign};

        pub fn negated(n: i32) -> i32 {
            super::Level(n).neg().0
        }

        pub fn folded(mut n: i32) -> i32 {
            n.sub_assign(5);
            (0..4).fold(n.mul(3), i32::bitxor)
        }
    }
}
use operators::by_name;
same_as_host!(operators_that_are_called_by_name: by_name(i32) -> [i32; 4], 0..3);
