// With no features, these stand for the types and functions of any crate that knows nothing of ka.
use std::time::Duration;

#[ka::kernel]
fn function(x: &mut [u32]) {
    x[0] = std::process::id();
}

#[ka::kernel]
fn element(x: &mut [Duration]) {
    x[0] = x[1];
}

#[ka::kernel]
fn argument(x: &mut [u32], time: Duration) {
    let _ = (x, time);
}

#[ka::device]
fn operator(a: Duration, b: Duration) -> Duration {
    a + b
}

#[ka::device]
fn method(time: Duration) -> u32 {
    time.subsec_nanos()
}

fn main() {}
