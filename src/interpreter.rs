//! The device `"interpreter"`, which is always there. It is slow, and checks kernels as it runs them.
//!
//! It reports races, reads of shared memory that nothing has written, and bad indices in `get_unchecked`.
//!
//! ```
//! #[ka::kernel]
//! fn racy(x: &mut [usize]) {
//!     x[0] = ka::global_id();
//! }
//!
//! let device = ka::Device::open("interpreter")?;
//! device.launch(2, racy(&mut device.zeros(1)?))?;
//! assert!(device.synchronize().unwrap_err().to_string().contains("data race"));
//! # Ok::<(), ka::Error>(())
//! ```

pub use ka_interpreter::prelude;
#[doc(no_inline)]
pub use prelude::*;
