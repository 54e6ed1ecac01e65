//! Shows the code that kernels became, at each level from our IR down to assembly.
//!
//! The macros, such as [`device_code_llvm!`](crate::device_code_llvm), are the usual way in. They are
//! built on [`with_hook`], which hears of each [`Job`] that a launch looks up.
//!
//! ```
//! use ka::reflect::{Level, with_hook};
//!
//! #[ka::kernel]
//! fn root(x: &mut [f32]) {
//!     x[ka::global_id()] = x[ka::global_id()].sqrt();
//! }
//!
//! let device = ka::Device::best()?;
//! let (mut x, mut jobs) = (device.zeros(8)?, Vec::new());
//! with_hook(|job| jobs.push(job.clone()), || device.launch(8, root(&mut x)))?;
//! assert!(jobs[0].code(Level::Typed)?.is_some_and(|code| code.contains("sqrt")));
//! # Ok::<(), ka::Error>(())
//! ```

pub use ka_core::reflect::{Job, Level, with_hook};
