//! A function in a file of its own name.

#[ka::device]
pub fn third(x: u32) -> u32 {
    x / 3
}
