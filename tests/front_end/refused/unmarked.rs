use std::ops::Add;

fn helper(x: f32) -> f32 {
    x
}

#[derive(Clone, Copy)]
struct Plain(f32);

#[derive(Clone, Copy, PartialEq, ka::Value)]
struct Point(f32);

impl Point {
    fn extent(self) -> f32 {
        self.0
    }
}

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        Point(self.0 + other.0)
    }
}

#[ka::kernel]
fn function(x: &mut [f32]) {
    x[0] = helper(x[0]);
}

#[ka::kernel]
fn method(x: &mut [f32], point: Point) {
    x[0] = point.extent();
}

#[ka::kernel]
fn std_method(x: &mut [f32]) {
    x[0] = x[0].to_string().len() as f32;
}

#[ka::kernel]
fn associated(x: &mut [f32], point: Point) {
    x[0] = Point::extent(point);
}

#[ka::kernel]
fn operator(x: &mut [f32], point: Point) {
    x[0] = (point + point).0;
}

#[ka::kernel]
fn derived(x: &mut [u32], point: Point) {
    x[0] = (point == Point(1.0)) as u32;
}

#[ka::kernel]
fn structure(x: &mut [f32]) {
    x[0] = Plain(1.0).0;
}

fn main() {}
