use ka::prelude::*;

trait Shape {
    fn area(&self) -> f32;
}

#[ka::kernel]
fn of_a_slice(x: &mut [f32]) {
    x[0] = x.to_vec()[1];
}

#[ka::kernel]
fn of_a_slice_again(x: &mut [u32]) {
    x[0] = x.as_ptr_range().is_empty() as u32;
}

trait Describe {
    fn describe(&self) -> u32 {
        1
    }
}

impl Describe for View<'_, u32, 1> {}

#[ka::kernel]
fn of_a_view(x: &mut [u32], view: View<'_, u32, 1>) {
    x[0] = view.describe();
}

#[ka::device]
fn of_a_generic_type(items: impl Iterator<Item = u32>) -> (u32, u32) {
    let ((), ()) = items.map(|_| ((), ())).collect();
    (0, 0)
}

#[ka::device]
fn by_an_unmarked_bound<T: Shape>(shape: T) -> f32 {
    shape.area()
}

trait Solid {
    fn volume(&self) -> f32;
}

#[ka::device]
fn by_an_unmarked_bound_and_reference<T: Solid>(solid: &T) -> f32 {
    solid.volume()
}

fn main() {}
