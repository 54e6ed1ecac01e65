//! Device code in a crate of its own, which is also built as a shared library.

use compute::prelude::*;

/// An element of buffers, in a crate that does not depend on bytemuck itself.
#[derive(Clone, Copy, Debug, PartialEq, compute::Value, compute::bytemuck::Pod, compute::bytemuck::Zeroable)]
#[bytemuck(crate = "compute::bytemuck")]
#[repr(C)]
pub struct Point(pub [f32; 2]);

/// Something with a size.
#[compute::device]
pub trait Measure {
    /// The size.
    fn size(&self) -> u32;

    /// Twice the size.
    fn doubled(&self) -> u32 {
        2 * self.size()
    }
}

/// The square of `x`, through a helper that other crates can't name.
#[compute::device]
pub fn square<T: Number>(x: T) -> T {
    product(x, x)
}

#[compute::device]
fn product<T: Number>(a: T, b: T) -> T {
    a * b
}

/// 1, unless another crate overrides it.
#[compute::device]
pub fn edition() -> u32 {
    1
}

/// Squares each element.
#[compute::kernel]
pub fn squares<T: Number>(x: &mut [T]) {
    x[global_id()] = square(x[global_id()]);
}

/// Writes this crate's own call of [`edition`].
#[compute::kernel]
pub fn editions(out: &mut [u32]) {
    out[global_id()] = edition();
}

/// The square of `x`, computed by a kernel, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn square_on_the_interpreter(x: i32) -> i32 {
    let run = || {
        let device = Device::open("interpreter")?;
        let mut buffer = device.upload(&[x])?;
        device.launch(1, squares(&mut buffer))?;
        buffer.read_at(0)
    };
    run().unwrap_or(-1)
}
