//! What only PoCL needs, since its compiler and its kernels run in this process.

mod exit;
mod held;
mod memory;
mod signals;
mod specialisation;

pub(super) use exit::before_exit;
pub(super) use held::Held;
pub(super) use memory::allocate;
pub(super) use signals::SignalHandlers;
pub(super) use specialisation::{Specialisations, wait_for_machine_code};

pub(super) const PLATFORM_NAME: &str = "Portable Computing Language";
