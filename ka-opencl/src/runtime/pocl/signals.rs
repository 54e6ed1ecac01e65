//! Keeps the program's signal handlers. When PoCL starts, it has LLVM take over a dozen signals, and
//! makes every integer division by zero in the process give a wrong answer instead of `SIGFPE`.
//! Kernels of `ka` check their divisions, and need none of that.

/// Puts the handlers back when it is dropped.
pub struct SignalHandlers {
    #[cfg(unix)]
    saved: Vec<(libc::c_int, libc::sigaction)>,
}

impl SignalHandlers {
    pub fn save() -> Self {
        Self {
            #[cfg(unix)]
            saved: (1..32).filter_map(|signal| Some((signal, current(signal)?))).collect(),
        }
    }
}

#[cfg(unix)]
fn current(signal: libc::c_int) -> Option<libc::sigaction> {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action = std::mem::zeroed();
        (libc::sigaction(signal, std::ptr::null(), &mut action) == 0).then_some(action)
    }
}

#[cfg(unix)]
impl Drop for SignalHandlers {
    fn drop(&mut self) {
        for (signal, action) in &self.saved {
            let Some(now) = current(*signal) else { continue };
            // A handler that another thread set meanwhile stays.
            let library = ka_cache::library_at(now.sa_sigaction as *const _).unwrap_or_default();
            let is_pocls = ["libpocl", "libLLVM"].iter().any(|name| library.to_string_lossy().contains(name));
            if now.sa_sigaction != action.sa_sigaction && is_pocls {
                // SAFETY: this is the action that the process had before.
                unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
            }
        }
    }
}
