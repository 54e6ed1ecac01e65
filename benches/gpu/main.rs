//! Compares safe `ka` kernels with hand-written CUDA. `docs/cuda-and-rocm.md` has the method and the results.
//!
//! - `cargo bench --bench gpu` times both on the first NVIDIA GPU, and then `ka::algorithms`.
//!   With `-- small`, the sizes are tiny.
//! - `cargo bench --bench gpu -- sass` compares their SASS for sm_90, and needs no GPU.

#[path = "../algorithms/table/mod.rs"]
mod algorithms;
mod baseline;
#[allow(clippy::needless_range_loop)]
#[path = "../kernels/kernels.rs"]
mod kernels;
mod sass;
mod timing;
mod workloads;

use workloads::Sizes;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')).as_deref() {
        None => timing::run(&Sizes::FULL),
        Some("small") => timing::run(&Sizes::SMALL),
        Some("sass") => sass::run(),
        Some(other) => Err(format!("{other:?} is not `small` or `sass`").into()),
    }
}
