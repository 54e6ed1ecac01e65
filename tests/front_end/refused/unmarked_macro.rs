macro_rules! twice {
    ($x:expr) => {
        $x * 2.0
    };
}

#[ka::kernel]
fn own_macro(x: &mut [f32]) {
    x[0] = twice!(x[0]);
}

fn main() {}
