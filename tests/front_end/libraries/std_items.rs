//! The corners of std that libraries use.
use std::cell::Cell;
use std::mem::{self, MaybeUninit};
use std::num::{NonZero, NonZeroU32, Saturating};
use std::{array, hint, ptr, slice};

gives!(pointers_that_are_references_at_the_call, 18, |x| {
    let mut y = 0;
    // SAFETY: each is a reference.
    unsafe {
        ptr::write_volatile(&mut y, ptr::read_volatile(&x) + 1);
        ptr::write(&mut y, ptr::read(&y) * 3);
    }
    y
});

gives!(maybe_uninit, 5 + 7 + 3, |x| {
    let (mut one, mut many) = (MaybeUninit::uninit(), [MaybeUninit::<u32>::uninit(); 40]);
    *one.write(x) += 0;
    for (position, item) in many.iter_mut().enumerate().take(x as usize) {
        item.write(position as u32 + 3);
    }
    // SAFETY: these were written.
    unsafe { one.assume_init() + many[x as usize - 1].assume_init() + *many[0].assume_init_ref() }
});

gives!(an_array_of_maybe_uninit_needs_no_writing, 5 + 6, |x| {
    // SAFETY: no `MaybeUninit` needs writing, and those that are read were written.
    unsafe {
        let mut row: [MaybeUninit<u32>; 2] = MaybeUninit::uninit().assume_init();
        let mut rows: [[MaybeUninit<[u32; 2]>; 40]; 3] = MaybeUninit::uninit().assume_init();
        row[0].write(x);
        rows[1][x as usize].write([0, x + 1]);
        row[0].assume_init() + rows[1][5].assume_init_ref()[1]
    }
});

#[ka::device]
#[derive(Clone, Copy)]
struct Stack {
    items: [MaybeUninit<u32>; 8],
    len: usize,
}

gives!(unwritten_values_are_moved_and_read_before_their_write_in_a_loop, 1 + 2 + 3 + 4, |x| {
    let (mut stack, mut sum) = (Stack { items: [MaybeUninit::uninit(); 8], len: 0 }, 0);
    for trip in 1..=x {
        let mut copy = Some(stack).filter(|_| x > 0).unwrap();
        copy.items.swap(6, 7);
        if copy.len > 0 {
            // SAFETY: the last trip wrote it.
            sum += unsafe { copy.items[copy.len - 1].assume_init() };
        }
        copy.items[copy.len].write(trip);
        stack = Stack { len: copy.len + 1, ..copy };
    }
    sum
});

#[test]
fn what_else_needs_no_writing_is_an_error() {
    let (kernel, host) = both!(|x| {
        // SAFETY: no `MaybeUninit` needs writing, and the one that is read was written.
        unsafe {
            let mut pair: (MaybeUninit<u32>, ()) = MaybeUninit::uninit().assume_init();
            pair.0.write(x + 1);
            pair.0.assume_init()
        }
    });
    let error = kernel.unwrap_err().to_string();
    assert!(host == 6 && error.contains("was never written") && error.contains(file!()), "{error}");
}

gives!(an_array_is_initialized_item_by_item, 5 + 6 + 7, |x| {
    let mut cells: [MaybeUninit<(u32, Tally)>; 3] = array::from_fn(|_| MaybeUninit::uninit());
    for (cell, value) in cells.iter_mut().zip(x..) {
        cell.write((value, Tally { count: Cell::new(0) }));
    }
    // SAFETY: each was written.
    unsafe { cells.map(|item| item.assume_init()) }.iter().map(|item| item.0).sum()
});

gives!(hints, 1, |x| match x {
    5 => 1,
    // SAFETY: `x` is 5.
    _ => unsafe { hint::unreachable_unchecked() },
});

#[ka::device]
#[derive(Clone, Copy, PartialEq)]
#[repr(i8)]
#[allow(dead_code)]
enum Level {
    Low = -3,
    Middle = 5,
    High,
}

gives!(discriminants, 1, |x| {
    let is_same = mem::discriminant(&Some(x)) == mem::discriminant(&Some(1));
    (is_same && mem::discriminant(&Level::Low) != mem::discriminant(&Level::High)) as u32
});

gives!(sizes_of_values, 4 + 10, |x| (size_of_val(&x) + mem::size_of_val(&[0u16; 9][..x as usize])) as u32);

gives!(slices_of_one, 7 + 5 + 2, |x| {
    let mut y = x;
    slice::from_mut(&mut y)[0] += 2;
    let pair = [[x, 1], [2, 3]];
    slice::from_ref(&y).iter().sum::<u32>() + array::from_ref(&x)[0] + slice::from_ref(&pair[x as usize - 4])[0][0]
});

#[derive(Clone, Copy, ka::Value)]
#[repr(C)]
struct Parts {
    low: u8,
    flag: bool,
    high: i16,
}

#[allow(unnecessary_transmutes)]
mod bits {
    use super::*;

    gives!(transmute_numbers, 5f32.to_bits(), |x| {
        // SAFETY: these are valid values of their types.
        unsafe { mem::transmute::<f32, u32>(x as f32) }
    });
    gives!(transmute_to_smaller_parts, 5 + 1 + 2, |x| {
        // SAFETY: as above.
        let parts: Parts = unsafe { mem::transmute(0xfffe_0100 | x) };
        parts.low as u32 + parts.flag as u32 + -parts.high as u32
    });
    gives!(transmute_to_larger_parts, 0x0002_0005, |x| {
        // SAFETY: as above.
        let wide: u128 = unsafe { mem::transmute([0, 0, 0, 0, x as u16, 2, 0, 0]) };
        (wide >> 64) as u32
    });
    gives!(transmute_enums, 254, |x| {
        // SAFETY: as above.
        unsafe {
            (mem::transmute::<u8, Level>(x as u8 + 1) == Level::High) as u32
                + mem::transmute::<Level, u8>(Level::Low) as u32
        }
    });
    gives!(zeroed_and_copied, 5, |x| {
        // SAFETY: as above.
        unsafe { mem::zeroed::<[u32; 2]>()[1] + mem::transmute_copy::<[u32; 2], u32>(&[x, 9]) }
    });
}

mod another {
    pub unsafe fn transmute(x: u32) -> u32 {
        x + 1
    }
}
refused!(another_function_named_transmute, "is not a device function", |x| {
    // SAFETY: it asks nothing.
    unsafe { another::transmute(x) }
});

gives!(unchecked_numbers, 14, |x| {
    // SAFETY: each result fits.
    unsafe { (x as f32 * 1.5).to_int_unchecked::<u32>().unchecked_mul(2) }
});

#[rustversion::since(1.91)]
gives!(carrying_products, 4 + 2 + 4, |x| {
    let (low, high) = u32::MAX.carrying_mul(x, 7);
    let wide = u128::MAX.carrying_mul_add(x.into(), 1, 1);
    high - 1 + low + wide.1 as u32
});

const THREE: NonZeroU32 = NonZeroU32::new(3).unwrap();
gives!(non_zero, 5 + 1 + 2 + 10, |x| {
    let five = NonZero::new(x).unwrap();
    five.get() + x / THREE + x % THREE + if five > THREE && NonZeroU32::new(x - 5).is_none() { 10 } else { 0 }
});

gives!(non_zero_takes_its_type_from_its_argument, 6, |x| {
    let index = x as usize;
    NonZero::new(index as u32 + 1).unwrap().get() as f32 as u32
});

gives!(saturating, 255 + 0, |x| {
    let mut sum = Saturating(x as u8) * Saturating(50);
    sum += 9;
    u32::from(sum.0) + (Saturating(x) - Saturating(6)).0
});

#[ka::device]
struct Tally {
    count: Cell<u32>,
}

#[ka::device]
impl Tally {
    fn add(&self, amount: u32) -> u32 {
        self.count.replace(self.count.get() + amount)
    }
}

gives!(a_cell_is_written_through_a_shared_reference, 5 + 10, |x| {
    let tally = Tally { count: Cell::new(0) };
    let add = |amount| tally.add(amount);
    (0..x).for_each(|amount| _ = add(amount));
    tally.add(x);
    tally.count.get()
});

gives!(each_cell_has_its_own_contents, 4 * 10 + 5, |x| {
    let (mut before, mut last) = (Cell::new(0), Cell::new(0));
    for trip in 0..x {
        let new = Cell::new(trip);
        new.set(new.get() + 1);
        before = mem::replace(&mut last, new);
    }
    before.get() * 10 + last.take()
});

gives!(a_closure_sees_later_writes_to_a_cell, 7, |x| {
    let both = (Cell::new(x), &x);
    let read = || both.0.get();
    both.0.set(7);
    read()
});

gives!(a_cell_in_a_temporary, 6, |x| {
    let cell = &Cell::new(x);
    cell.update(|old| old + 1);
    cell.get()
});
