#![allow(non_snake_case)]

#[ka::device]
fn by_a_constant(N: u32) -> u32 {
    let inner = {
        const N: u32 = 2;
        N
    };
    inner + N
}

#[ka::device]
fn by_a_glob(E: f32) -> f32 {
    let inner = {
        use std::f32::consts::*;
        E
    };
    inner + E
}

#[ka::device]
fn not_by_a_module(iter: u32) -> u32 {
    use std::iter;
    iter::once(iter).sum()
}

fn main() {}
