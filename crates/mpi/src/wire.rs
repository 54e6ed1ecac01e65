//! The calls of MPI that move bytes. The `mpi` crate's own wrappers ignore the codes that they return.
//!
//! Whoever uses or drops anything here holds the runtime's lock, so no two threads are ever in MPI at once.

use bytemuck::Pod;
use ka_core::{Error, ErrorKind, Result};
use mpi::ffi::{self, MPI_Comm, MPI_Request, MPI_Status};
use std::ffi::c_int;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, Range};

/// A live communicator within one group, which may be the program's.
pub struct Members {
    raw: MPI_Comm,
    pub rank: usize,
    pub size: usize,
}

/// A communicator that nobody else uses, and whose errors are returned.
pub struct Wire(Members);

// SAFETY: MPI runs with `MPI_THREAD_SERIALIZED` or more, so any thread that has the lock may use its handles.
unsafe impl Send for Wire {}

/// A send, a receive or a collective call that has been started.
pub struct Request(MPI_Request);

// SAFETY: as for `Wire`.
unsafe impl Send for Request {}

impl Members {
    /// It gives `None` for an intercommunicator.
    ///
    /// # Safety
    ///
    /// `raw` is a communicator that outlives the result.
    pub unsafe fn of(raw: MPI_Comm) -> Result<Option<Self>> {
        // SAFETY: the caller's promise. The call writes its output if it succeeds.
        unsafe {
            let is_inter = output("look at a communicator", |out| ffi::MPI_Comm_test_inter(raw, out))? != 0;
            (!is_inter).then(|| Self::of_one_group(raw)).transpose()
        }
    }

    /// # Safety
    ///
    /// As for [`of`](Self::of).
    unsafe fn of_one_group(raw: MPI_Comm) -> Result<Self> {
        // SAFETY: the caller's promise. Each call writes its output if it succeeds.
        unsafe {
            let rank = output("get a rank", |out| ffi::MPI_Comm_rank(raw, out))? as usize;
            let size = output("count the ranks", |out| ffi::MPI_Comm_size(raw, out))? as usize;
            Ok(Self { raw, rank, size })
        }
    }

    pub fn world() -> Result<Self> {
        // SAFETY: it lasts as long as MPI runs.
        unsafe { Self::of_one_group(ffi::RSMPI_COMM_WORLD) }
    }

    pub fn alone() -> Result<Self> {
        // SAFETY: it lasts as long as MPI runs.
        unsafe { Self::of_one_group(ffi::RSMPI_COMM_SELF) }
    }

    /// The rank that each of these processes has in `other`, if any.
    pub fn ranks_in(&self, other: &Self, ranks: Range<usize>) -> Result<Vec<Option<usize>>> {
        let ours = Vec::from_iter(ranks.map(|rank| rank as c_int));
        let (mut theirs, len) = (vec![0; ours.len()], ours.len() as c_int);
        // SAFETY: the communicators are live, each call writes its output if it succeeds, and both lists have `len` ranks.
        unsafe {
            let group = |raw| output("get a group", |out| ffi::MPI_Comm_group(raw, out));
            let (mut from, mut to) = (group(self.raw)?, group(other.raw)?);
            let code = ffi::MPI_Group_translate_ranks(from, len, ours.as_ptr(), to, theirs.as_mut_ptr());
            ffi::MPI_Group_free(&mut from);
            ffi::MPI_Group_free(&mut to);
            check("compare groups", code)?;
        }
        // `MPI_UNDEFINED` is negative.
        Ok(theirs.into_iter().map(|rank| rank.try_into().ok()).collect())
    }

    /// It is done once every rank has called this.
    pub fn start_barrier(&self) -> Result<Request> {
        // SAFETY: the communicator is live, and the call writes the request if it succeeds.
        unsafe { output("start a barrier", |out| ffi::MPI_Ibarrier(self.raw, out)).map(Request) }
    }

    /// Every rank must call it.
    pub fn start_duplicate(&self) -> Result<Duplicate> {
        let mut raw = ManuallyDrop::new(vec![self.raw]);
        // SAFETY: the communicator is live, the place for the new one stays put, and the call writes the request if it
        // succeeds.
        let request = unsafe { output(DUPLICATE, |out| ffi::MPI_Comm_idup(self.raw, raw.as_mut_ptr(), out)) }?;
        Ok(Duplicate { request: Request(request), raw })
    }
}

const DUPLICATE: &str = "duplicate a communicator";

/// A communicator that MPI is making.
pub struct Duplicate {
    request: Request,
    /// A vector of one, which is leaked unless MPI has finished with it.
    raw: ManuallyDrop<Vec<MPI_Comm>>,
}

impl Duplicate {
    pub fn is_done(&mut self) -> Result<bool> {
        self.request.is_done(DUPLICATE)
    }

    /// # Safety
    ///
    /// It is done.
    pub unsafe fn finish(self) -> Result<Wire> {
        // SAFETY: MPI has written a new communicator there, which the wire now owns.
        unsafe { Members::of_one_group(ManuallyDrop::into_inner(self.raw)[0]).map(Wire) }
    }
}

/// While it lasts, calls on a communicator return their errors. Then that gets its own handler back.
pub struct ErrorsReturned(MPI_Comm, ffi::MPI_Errhandler);

impl ErrorsReturned {
    /// It must not outlive the communicator.
    pub fn on(members: &Members) -> Result<Self> {
        // SAFETY: the communicator is live, and the first call writes its output if it succeeds.
        unsafe {
            let handler = output("get an error handler", |out| ffi::MPI_Comm_get_errhandler(members.raw, out))?;
            check("set an error handler", ffi::MPI_Comm_set_errhandler(members.raw, ffi::RSMPI_ERRORS_RETURN))?;
            Ok(Self(members.raw, handler))
        }
    }
}

impl Drop for ErrorsReturned {
    fn drop(&mut self) {
        if !mpi::is_finalized() {
            // SAFETY: the communicator is still live, and the handle to the handler is ours.
            unsafe {
                ffi::MPI_Comm_set_errhandler(self.0, self.1);
                ffi::MPI_Errhandler_free(&mut self.1);
            }
        }
    }
}

impl Deref for Wire {
    type Target = Members;

    fn deref(&self) -> &Members {
        &self.0
    }
}

impl Wire {
    /// # Safety
    ///
    /// Nothing writes or frees the bytes until the request is done.
    pub unsafe fn start_send(&self, bytes: *const [u8], to: usize, tag: c_int) -> Result<Request> {
        let (len, to) = (count(bytes.len())?, to as c_int);
        // SAFETY: the caller's promise. The call writes the request if it succeeds.
        unsafe {
            output("send", |out| ffi::MPI_Isend(bytes.cast(), len, ffi::RSMPI_UINT8_T, to, tag, self.raw, out))
                .map(Request)
        }
    }

    /// # Safety
    ///
    /// Nothing uses or frees the bytes until the request is done.
    pub unsafe fn start_receive(&self, bytes: *mut [u8], from: usize, tag: c_int) -> Result<Request> {
        let (len, from) = (count(bytes.len())?, from as c_int);
        // SAFETY: the caller's promise. The call writes the request if it succeeds.
        unsafe {
            output("receive", |out| ffi::MPI_Irecv(bytes.cast(), len, ffi::RSMPI_UINT8_T, from, tag, self.raw, out))
                .map(Request)
        }
    }

    /// Fills `all` with the `own` of each rank. Every rank must call it.
    ///
    /// # Safety
    ///
    /// Nothing writes or frees either until the request is done.
    pub unsafe fn start_gathering<T: Pod>(&self, own: &T, all: &mut [T]) -> Result<Request> {
        assert_eq!(all.len(), self.size);
        let (own, all, len) = (std::ptr::from_ref(own).cast(), all.as_mut_ptr().cast(), count(size_of::<T>())?);
        // SAFETY: the caller's promise. There is room for every rank's, and the call writes the request if it succeeds.
        unsafe {
            let byte = ffi::RSMPI_UINT8_T;
            output("gather", |out| ffi::MPI_Iallgather(own, len, byte, all, len, byte, self.raw, out)).map(Request)
        }
    }

    /// A short message that has arrived, and its sender.
    pub fn try_receive<T: Pod>(&self, tag: c_int) -> Result<Option<(T, usize)>> {
        // SAFETY: the communicator is live, a status is plain integers, and MPI writes at most `len` bytes.
        unsafe {
            let (mut has_arrived, mut status) = (0, std::mem::zeroed::<MPI_Status>());
            let code = ffi::MPI_Iprobe(ffi::RSMPI_ANY_SOURCE, tag, self.raw, &mut has_arrived, &mut status);
            check("look for a message", code)?;
            if has_arrived == 0 {
                return Ok(None);
            }
            let (mut message, len, from) = (T::zeroed(), count(size_of::<T>())?, status.MPI_SOURCE);
            let bytes = (&raw mut message).cast();
            check("receive", ffi::MPI_Recv(bytes, len, ffi::RSMPI_UINT8_T, from, tag, self.raw, &mut status))?;
            Ok(Some((message, from as usize)))
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        if !mpi::is_finalized() {
            // SAFETY: the communicator is ours. If this fails, it is only leaked.
            unsafe { ffi::MPI_Comm_free(&mut self.0.raw) };
        }
    }
}

impl Request {
    /// Asking is also what lets MPI move the bytes. An error names `action`.
    pub fn is_done(&mut self, action: &str) -> Result<bool> {
        // SAFETY: the request is live, or MPI has made it the null request. The call writes its output if it succeeds.
        let flag = unsafe { output(action, |out| ffi::MPI_Test(&mut self.0, out, ffi::RSMPI_STATUS_IGNORE)) };
        Ok(flag? != 0)
    }
}

pub fn processor_name() -> Result<Vec<u8>> {
    let mut name = vec![0u8; ffi::MPI_MAX_PROCESSOR_NAME as usize];
    // SAFETY: there is room for the longest name, and the call writes its length if it succeeds.
    let len = unsafe { output("name this machine", |out| ffi::MPI_Get_processor_name(name.as_mut_ptr().cast(), out)) }?;
    name.truncate(len as usize);
    Ok(name)
}

fn count(bytes: usize) -> Result<c_int> {
    let too_long = |_| Error::new(ErrorKind::LimitExceeded, format!("MPI can't move an element of {bytes} bytes"));
    bytes.try_into().map_err(too_long)
}

/// # Safety
///
/// If `call` succeeds, it has written a `T`.
pub unsafe fn output<T>(action: &str, call: impl FnOnce(*mut T) -> c_int) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    // SAFETY: the caller's promise.
    check(action, call(out.as_mut_ptr())).map(|()| unsafe { out.assume_init() })
}

pub fn check(action: &str, code: c_int) -> Result<()> {
    if code == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut len) = ([0u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: there is room for the longest text.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    let text = String::from_utf8_lossy(&text[..len as usize]);
    Err(Error::new(ErrorKind::Communication, format!("MPI could not {action}: {text}")))
}
