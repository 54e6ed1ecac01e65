//! The functions that hear of this thread's launches.

use super::Job;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

type Hook = Rc<RefCell<dyn FnMut(&Job)>>;

thread_local! {
    /// Outermost first.
    static HOOKS: RefCell<Vec<Hook>> = const { RefCell::new(Vec::new()) };
    /// Whether there is any. It has no destructor, so a launch reads it with one load.
    static HAS_HOOKS: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body`, and calls `hook` after each launch in it that looks up a kernel, cached or not.
///
/// A hook belongs to this thread, and is removed when `body` returns or panics. Hooks nest: each hears
/// of every launch, except those that it makes itself. A hook never causes a compile.
pub fn with_hook<R>(mut hook: impl FnMut(&Job), body: impl FnOnce() -> R) -> R {
    let hook: &mut dyn FnMut(&Job) = &mut hook;
    // SAFETY: only the lifetimes change. Only this thread can reach the hook, and `_installed`, which
    // `body` can't get at, removes it before this function ends.
    let hook: &'static mut dyn FnMut(&Job) = unsafe { std::mem::transmute(hook) };
    let _installed = Installed::new(hook);
    body()
}

/// Keeps a hook installed. These may be dropped in any order, or never.
pub(super) struct Installed(Hook);

impl Installed {
    pub fn new(hook: impl FnMut(&Job) + 'static) -> Self {
        let hook: Hook = Rc::new(RefCell::new(hook));
        edit(|hooks| hooks.push(hook.clone()));
        Self(hook)
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        edit(|hooks| hooks.retain(|hook| !Rc::ptr_eq(hook, &self.0)));
    }
}

fn edit(change: impl FnOnce(&mut Vec<Hook>)) {
    // A thread that is ending may have lost its list, and then has no hooks.
    let has_hooks = HOOKS.try_with(|hooks| {
        let mut hooks = hooks.borrow_mut();
        change(&mut hooks);
        !hooks.is_empty()
    });
    HAS_HOOKS.set(has_hooks.unwrap_or(false));
}

#[inline]
pub(crate) fn has_hooks() -> bool {
    HAS_HOOKS.get()
}

pub(crate) fn notify(job: &Job) {
    // A copy, since a hook may install others.
    for hook in HOOKS.try_with(|hooks| hooks.borrow().clone()).unwrap_or_default().iter().rev() {
        if let Ok(mut hook) = hook.try_borrow_mut() {
            hook(job);
        }
    }
}
