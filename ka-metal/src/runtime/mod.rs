//! Runs shaders with wgpu.
//!
//! A [`queue`] only notes each launch in a [`batch`]. The [`submitter`] soon encodes and submits that, with
//! the [`pipeline`]s and the [`bindings`] that it has cached, in parts that keep the [`pace`].

mod adapters;
mod batch;
mod bindings;
mod driver;
mod event;
mod gpu;
mod interop;
mod mailbox;
mod memory;
mod pace;
mod pipeline;
mod program;
mod queue;
mod submitter;
mod tally;
mod transfer;

pub use adapters::device_descriptor;
pub use interop::{as_wgpu_buffer, from_wgpu, from_wgpu_buffer, wgpu_device};

use ka_core::backend::Backend;

/// The backend `"metal"` on Apple targets, and `"vulkan"` on others.
pub static BACKEND: &dyn Backend = &adapters::Adapters;

const IS_APPLE: bool = cfg!(target_vendor = "apple");
const NAME: &str = if IS_APPLE { "metal" } else { "vulkan" };
const API: wgpu::Backend = if IS_APPLE { wgpu::Backend::Metal } else { wgpu::Backend::Vulkan };

ka_core::backend::register!(*BACKEND);
