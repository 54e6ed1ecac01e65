//! The helpers of this process. Each has one request at a time, and is kept for the next.

use crate::child::Child;
use crate::protocol::{Message, status};
use ka_core::__private::forks::PerProcess;
use ka_core::{Error, ErrorKind, Result};
use std::convert::Infallible;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Each takes a few hundred megabytes.
const MAX_HELPERS: usize = 8;

/// PoCL keeps a little of each program, so a helper is replaced after this many.
const MAX_REQUESTS: usize = 256;

#[derive(Default)]
struct Helpers {
    idle: Vec<Child>,
    busy: usize,
}

/// The helpers, and the signal that one is free. A forked child gets new ones, since it lacks the parent's threads.
fn helpers() -> (MutexGuard<'static, Helpers>, &'static Condvar) {
    // std's locks, unlike parking_lot's, keep no list of waiting threads that a fork would leave stale.
    static HELPERS: PerProcess<(Mutex<Helpers>, Condvar)> = PerProcess::empty();
    let Ok((helpers, freed)) = HELPERS.get_or_make::<Infallible>(|| Ok(Box::leak(Box::default())));
    (helpers.lock().unwrap_or_else(PoisonError::into_inner), freed)
}

/// The right to use one helper.
struct Turn(Option<Child>);

impl Turn {
    fn wait() -> Self {
        let most = thread::available_parallelism().map_or(1, usize::from).min(MAX_HELPERS);
        let (helpers, freed) = helpers();
        let mut helpers = freed.wait_while(helpers, |it| it.busy >= most).unwrap_or_else(PoisonError::into_inner);
        helpers.busy += 1;
        Self(helpers.idle.pop())
    }

    fn ask(&mut self, request: &[&[u8]]) -> Result<Message> {
        loop {
            let mut child = self.0.take().map_or_else(Child::start, Ok)?;
            match child.ask(request) {
                Ok(answer) => {
                    self.0 = Some(child).filter(|child| child.requests < MAX_REQUESTS);
                    return Ok(answer);
                }
                // One that has answered before may just have been idle for too long.
                Err(log) if child.requests > 1 => _ = child.bury(&log),
                Err(log) => return Err(child.bury(&log)),
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (mut helpers, freed) = helpers();
        helpers.busy -= 1;
        helpers.idle.extend(self.0.take());
        freed.notify_one();
    }
}

/// The fields of a helper's answer, after its status.
pub fn ask(request: &[&[u8]]) -> Result<Message> {
    let mut answer = Turn::wait().ask(request)?;
    if answer.remove(0) == status::DONE {
        return Ok(answer);
    }
    Err(Error::new(ErrorKind::Driver, String::from_utf8_lossy(&answer.concat())))
}
