#![allow(static_mut_refs)]

static mut TABLE: [u32; 2] = [1, 2];

#[ka::kernel]
fn write(x: &[u32]) {
    unsafe { TABLE[0] = x[0] };
}

fn main() {}
