#[ka::device]
fn half(x: f32) -> f32 {
    x / 2.0
}

#[ka::kernel]
fn literal(x: &mut [f32]) {
    x[0] = 1;
}

#[ka::kernel]
fn operator<const N: usize>(x: &mut [ka::half::f16], n: u32) {
    x[N] = x[1] * n;
}

#[ka::kernel]
fn method(x: &mut [f32]) {
    x[0] = x[1].sqrt(2);
}

#[ka::device]
fn argument(n: u32) -> f32 {
    half(n)
}

#[ka::device]
fn result<T: ka::Number>(x: T) -> f32 {
    x + x
}

struct Grid(usize);

#[ka::device]
impl Grid {
    fn at(&self, x: &[f32], i: u32) -> f32 {
        x[i] + half(1.0, self.0)
    }
}

fn main() {}
