#![allow(dead_code)]

trait ComplexFloat {
    fn recip(self) -> Self;
}

#[ka::device]
fn by_a_bound<T: ComplexFloat>(x: T) -> T {
    x.recip()
}

fn main() {}
