//! Finishes queued work before the process exits. PoCL's threads crash if they are still compiling
//! or running kernels when the destructors of its statics run.

use super::handle::Handle;
use parking_lot::Mutex;
use std::ffi::c_int;
use std::sync::{Arc, Weak};

static QUEUES: Mutex<Vec<Weak<Handle>>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Has `queue` finished at exit, if it is not dropped before.
pub(super) fn finish_at_exit(queue: &Arc<Handle>) {
    let mut queues = QUEUES.lock();
    if queues.len() == queues.capacity() {
        queues.retain(|queue| queue.strong_count() > 0);
    }
    queues.push(Arc::downgrade(queue));
    drop(queues);
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    REGISTERED.call_once(precede_new_statics);
}

/// Exit handlers run last to first, so this must follow whatever may have made new statics in the driver.
pub(super) fn precede_new_statics() {
    atexit(finish_all);
}

extern "C" fn finish_all() {
    let queues = std::mem::take(&mut *QUEUES.lock());
    for queue in queues.iter().filter_map(Weak::upgrade) {
        // Nobody is left to hear of a failure.
        let _ = cl3::command_queue::finish(queue.raw());
    }
}
