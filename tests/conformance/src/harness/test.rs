//! One test: how it is collected, and how it ends.

use libtest_mimic::{Completion, Failed};
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::{panic, thread};

/// What `#[test]` expands to in this crate.
macro_rules! register_test {
    ($(#[$attribute:meta])* fn $name:ident() $($rest:tt)*) => {
        $(#[$attribute])*
        fn $name() $($rest)*

        const _: () = {
            use crate::harness::test::{Returned, Test};
            inventory::submit!(Test {
                path: concat!(module_path!(), "::", stringify!($name)),
                body: || Returned::into_result($name()),
            });
        };
    };
}

pub struct Test {
    /// It starts with the name of this crate.
    pub path: &'static str,
    pub body: fn() -> Result<(), Failed>,
}

inventory::collect!(Test);

thread_local! {
    /// The message and place of the latest panic. It is `None` on threads that are not a test's own.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
    static SKIPPED_BECAUSE: Cell<Option<String>> = const { Cell::new(None) };
}

impl Test {
    pub fn all() -> Vec<&'static Self> {
        let mut tests = Vec::from_iter(inventory::iter::<Self>);
        tests.sort_by_key(|test| test.path);
        tests
    }

    pub fn name(&self) -> &'static str {
        self.path.split_once("::").map_or(self.path, |(_, name)| name)
    }

    /// Runs it on a new thread that has its name.
    pub fn run(&self) -> Result<Completion, Failed> {
        let body = self.body;
        let running = thread::Builder::new().name(self.name().into()).spawn(move || {
            PANIC.set(Some("it panicked".into()));
            panic::catch_unwind(body).map_err(|_| PANIC.take().unwrap_or_default())??;
            Ok(SKIPPED_BECAUSE.take().map_or(Completion::Completed, Completion::ignored_with))
        })?;
        running.join().unwrap_or_else(|_| Err(Failed::without_message()))
    }
}

/// Has the running test reported as skipped, if it does not fail.
pub fn mark_skipped(reason: String) {
    SKIPPED_BECAUSE.set(Some(reason));
}

/// Some tests panic on purpose, so a panic's message is shown only if its test fails.
pub fn hold_back_panic_messages() {
    let show = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_kept = PANIC.try_with(|latest| latest.borrow_mut().as_mut().map(|text| *text = info.to_string()));
        if is_kept != Ok(Some(())) {
            show(info);
        }
    }));
}

/// What a test may return.
pub trait Returned {
    fn into_result(self) -> Result<(), Failed>;
}

impl Returned for () {
    fn into_result(self) -> Result<(), Failed> {
        Ok(())
    }
}

impl<E: Debug> Returned for Result<(), E> {
    fn into_result(self) -> Result<(), Failed> {
        self.map_err(|error| format!("{error:?}").into())
    }
}
