#![allow(dead_code)]

trait Add {
    fn add(self, other: Self) -> Self;
}

impl Add for u32 {
    fn add(self, _: u32) -> u32 {
        0
    }
}

#[ka::device]
fn by_a_bound<T: Add + Copy>(x: T) -> T {
    x.add(x);
    x
}

#[ka::device]
fn by_a_path(x: u32) -> u32 {
    Add::add(x, x)
}

#[ka::device]
fn step(x: u32) -> u32 {
    x + 1
}

#[ka::device]
fn by_a_glob(x: u32) -> u32 {
    let step = |x| x + 2;
    step(x) + {
        use crate::*;
        step(x)
    }
}

fn main() {}
