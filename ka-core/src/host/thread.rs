//! Names the threads that launch and read, and knows which of them have ended.

use crate::forks::Lock;
use smallvec::SmallVec;
use std::cell::Cell;
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Unlike `std::thread::current`, it costs no allocation and no reference count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Thread(NonZeroU64);

static ALIVE: Lock<SmallVec<[Thread; 256]>> = Lock::new(SmallVec::new_const());

/// Keeps its thread in [`ALIVE`].
struct Life(Thread);

thread_local! {
    static CURRENT: Cell<Option<Thread>> = const { Cell::new(None) };
    static LIFE: Life = {
        let thread = Thread::current();
        ALIVE.with(|alive| alive.push(thread));
        Life(thread)
    };
}

impl Drop for Life {
    fn drop(&mut self) {
        ALIVE.with(|alive| alive.retain(|thread| *thread != self.0));
    }
}

impl Thread {
    #[inline]
    pub fn current() -> Self {
        CURRENT.get().unwrap_or_else(Self::begin)
    }

    #[cold]
    fn begin() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let thread = Self(NonZeroU64::MIN.saturating_add(COUNT.fetch_add(1, Relaxed)));
        CURRENT.set(Some(thread));
        // This fails only in a thread that is ending.
        _ = LIFE.try_with(|_| ());
        thread
    }

    pub fn has_ended(self) -> bool {
        !ALIVE.with(|alive| alive.contains(&self))
    }
}
