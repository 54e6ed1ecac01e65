#![allow(unused)]

#[ka::device]
fn heap() {
    let numbers = vec![1, 2];
}

#[ka::device]
fn heap_type(text: String) {}

#[ka::device]
fn heap_call() {
    let numbers = Vec::<u32>::new();
}

#[ka::device]
fn dynamic(f: &dyn Fn()) {}

#[ka::device]
fn pointer(x: u32) {
    let address = &raw const x;
}

#[ka::device]
fn future() {
    let later = async { 1 };
}

#[ka::device]
fn printing(x: f32) {
    dbg!(x);
}

#[ka::device]
fn text_pattern(name: &std::ffi::CStr) -> bool {
    matches!(name, c"ka")
}

#[ka::kernel]
fn returns() -> u32 {
    1
}

#[ka::kernel(groups = 4)]
fn option() {}

fn main() {}
