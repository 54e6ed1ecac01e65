#![allow(unexpected_cfgs)]

#[ka::kernel]
fn wrong_type(x: &mut [f32], n: u32) {
    x[0] = n;
}

#[ka::device]
fn borrowed_twice(x: &mut [f32]) {
    let (a, b) = (&mut x[0], &mut x[1]);
    *a = *b;
}

#[ka::kernel]
fn read_only(x: &[f32]) {
    x[0] = 1.0;
}

#[ka::device]
fn portable(x: f32) -> f32 {
    x
}

#[ka::device_override(portable, backend = "cpu")]
fn other_signature(x: f64) -> f64 {
    x
}

fn main() {}
