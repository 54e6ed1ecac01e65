//! Calls by a path.
use ka::prelude::*;
use library::*;
use std::cmp::max as min;

#[ka::device]
mod library {
    use ka::prelude::*;

    pub fn scale(x: u32) -> u32 {
        x * 2
    }

    pub fn shift(x: u32) -> u32 {
        x + 1
    }

    pub fn first<T: Copy>(items: &[T], _: impl Fn(T) -> T) -> T {
        items[0]
    }

    pub fn longer<'a, 'b: 'a, T, const N: usize>(a: &'a [T; N], b: &'b [T]) -> &'a [T] {
        if N > b.len() { a } else { b }
    }

    pub unsafe fn at<T: Copy>(items: &[T], position: usize) -> T {
        // SAFETY: the caller gives a position in the slice.
        unsafe { *items.get_unchecked(position) }
    }

    pub fn ones<T: Number>() -> impl Iterator<Item = T> {
        std::iter::repeat_n(T::ONE, 3)
    }

    pub fn doubler<T: Number>() -> impl Fn(T) -> T {
        |x| x + x
    }

    pub fn zero<T: Default>() -> T {
        T::default()
    }
}

fn scale(x: u32) -> u32 {
    x * 100
}
refused!(a_function_hides_an_imported_one, "functions::scale` is not a device function", |x| scale(x));
refused!(and_does_so_as_a_value, "functions::scale` is not a device function", |x| [x].map(scale)[0]);
gives!(the_hidden_one_keeps_its_path, 10, |x| library::scale(x));

fn first<T: Copy>(items: &[T], change: impl Fn(T) -> T) -> T {
    change(items[0])
}
refused!(a_generic_function_hides_one, "functions::first<u32, ", |x| first(&[x], |x| x + 1));

#[ka::device]
fn shift(x: u32) -> u32 {
    x + 100
}
gives!(a_marked_function_hides_one, 111, |x| shift(x) + library::shift(x));

gives!(a_nested_function_hides_one, 8, |x| {
    let before = shift(x);
    fn shift(x: u32) -> u32 {
        x + 3
    }
    before
});

fn group_size() -> usize {
    12345
}
refused!(a_function_hides_the_preludes, "group_size` is not a device function", |x| x + group_size() as u32);

fn shared<T: Default>() -> &'static mut T {
    Box::leak(Box::default())
}
refused!(a_function_hides_a_generic_one_of_the_prelude, "shared<u32>` is not a device", |x| x + *shared::<u32>());
refused!(a_function_of_std_has_the_name_of_another, "cmp::max<u32>` is not a device function", |x| min(x, 1));

gives!(generic_arguments_are_inferred_as_before, 5 + 2 + 7 + 3 + 10, |x| {
    let (row, nothing): (_, u32) = ([x, 7], zero());
    // SAFETY: the row has two items.
    let last = unsafe { at(&row, 1) };
    let mut sum = library::first(&row, |x| x) + longer(&row, &row[1..]).len() as u32 + last;
    for one in ones() {
        let one: u32 = one;
        sum += one;
    }
    sum + doubler()(x) + nothing
});
