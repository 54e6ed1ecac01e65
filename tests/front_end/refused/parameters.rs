#[derive(Clone, Copy)]
struct Plain(f32);

#[ka::kernel]
fn not_a_value(x: &mut [f32], plain: Plain) {
    x[0] = plain.0;
}

#[ka::kernel]
fn not_an_element(flags: &mut [bool]) {
    flags[0] = true;
}

fn main() {}
