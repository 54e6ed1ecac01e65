//! What transfers between processes have left on a buffer, for other work to find.

use crate::Result;
use crate::host::queue::history::Touch;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Weak;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What has a [claim](super::claims) on some bytes.
pub(super) trait Claimant: Send + Sync {
    /// Call it before any work on those bytes.
    fn meet(&self, touch: Touch) -> Result<()>;
}

type Claimed = (Range<usize>, Weak<dyn Claimant>);

/// The marks and the claims of one buffer.
#[derive(Default)]
pub(super) struct Marks {
    /// Of both together.
    pub count: AtomicUsize,
    /// Its lock is taken before a journal's.
    unwritten: Mutex<Vec<Range<usize>>>,
    /// No other lock is taken under this one.
    pub claims: Mutex<Vec<Claimed>>,
}

impl Marks {
    fn counting<T, R>(&self, list: &Mutex<Vec<T>>, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let mut list = list.lock();
        let before = list.len();
        let result = change(&mut list);
        self.count.fetch_add(list.len().wrapping_sub(before), Ordering::Release);
        result
    }

    pub fn change<R>(&self, change: impl FnOnce(&mut Vec<Range<usize>>) -> R) -> R {
        self.counting(&self.unwritten, |marks| {
            let result = change(marks);
            marks.retain(|mark| !mark.is_empty());
            result
        })
    }

    pub fn add_claim(&self, bytes: Range<usize>, claim: Weak<dyn Claimant>) {
        self.counting(&self.claims, |claims| claims.push((bytes, claim)));
    }

    pub fn remove_claim(&self, claim: &impl Claimant) {
        self.counting(&self.claims, |claims| claims.retain(|(_, other)| !std::ptr::addr_eq(other.as_ptr(), claim)));
    }
}
