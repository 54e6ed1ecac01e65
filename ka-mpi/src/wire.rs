//! The calls of MPI that move bytes. The `mpi` crate's own wrappers ignore the codes that they return.

use crate::invalid;
use bytemuck::Pod;
use ka_core::{Error, ErrorKind, Result};
use mpi::ffi::{self, MPI_Comm, MPI_Request, MPI_Status};
use std::ffi::c_int;
use std::mem::MaybeUninit;

/// A communicator that nobody else uses, and whose errors are returned. It must be dropped before MPI is finalised.
pub struct Wire {
    raw: MPI_Comm,
    pub rank: usize,
    pub size: usize,
}

// SAFETY: MPI runs with `MPI_THREAD_MULTIPLE`, so any thread may use its handles.
unsafe impl Send for Wire {}

/// A send, a receive or a barrier that has been started.
pub struct Request(MPI_Request);

// SAFETY: as for `Wire`.
unsafe impl Send for Request {}

impl Wire {
    /// Every rank of `theirs` must call it.
    ///
    /// # Safety
    ///
    /// MPI is running with `MPI_THREAD_MULTIPLE`, and `theirs` is a live communicator.
    pub unsafe fn duplicate(theirs: MPI_Comm) -> Result<Self> {
        // SAFETY: the caller's promise. Each call writes its output if it succeeds.
        unsafe {
            if output("look at a communicator", |out| ffi::MPI_Comm_test_inter(theirs, out))? != 0 {
                return Err(invalid("an intercommunicator can't be a `Comm`; `merge` its groups first"));
            }
            // The duplicate inherits the handler, and theirs gets its own back.
            let mut handler = output("get an error handler", |out| ffi::MPI_Comm_get_errhandler(theirs, out))?;
            check("set an error handler", ffi::MPI_Comm_set_errhandler(theirs, ffi::RSMPI_ERRORS_RETURN))?;
            let ours = output("duplicate a communicator", |out| ffi::MPI_Comm_dup(theirs, out));
            check("set an error handler", ffi::MPI_Comm_set_errhandler(theirs, handler))?;
            check("free an error handler", ffi::MPI_Errhandler_free(&mut handler))?;
            Self::adopt(ours?)
        }
    }

    /// # Safety
    ///
    /// `raw` is a new communicator.
    unsafe fn adopt(raw: MPI_Comm) -> Result<Self> {
        // SAFETY: the caller's promise. Each call writes its output if it succeeds.
        unsafe {
            let rank = output("get a rank", |out| ffi::MPI_Comm_rank(raw, out))? as usize;
            let size = output("count the ranks", |out| ffi::MPI_Comm_size(raw, out))? as usize;
            Ok(Self { raw, rank, size })
        }
    }

    /// The ranks that share this one's memory. Every rank must call it.
    pub fn split_by_node(&self) -> Result<Self> {
        // SAFETY: the communicator is live, and the call writes a new one if it succeeds.
        unsafe {
            let (kind, info) = (ffi::RSMPI_COMM_TYPE_SHARED, ffi::RSMPI_INFO_NULL);
            Self::adopt(output("find a node's ranks", |out| ffi::MPI_Comm_split_type(self.raw, kind, 0, info, out))?)
        }
    }

    /// The ranks that give the same colour. Every rank must call it.
    pub fn split(&self, colour: u16) -> Result<Self> {
        // SAFETY: the communicator is live, and the call writes a new one if it succeeds.
        unsafe { Self::adopt(output("split the ranks", |out| ffi::MPI_Comm_split(self.raw, colour.into(), 0, out))?) }
    }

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

    /// It is done once every rank has called this.
    pub fn start_barrier(&self) -> Result<Request> {
        // SAFETY: the communicator is live, and the call writes the request if it succeeds.
        unsafe { output("start a barrier", |out| ffi::MPI_Ibarrier(self.raw, out)).map(Request) }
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
        // SAFETY: the communicator is ours. If this fails, it is only leaked.
        unsafe { ffi::MPI_Comm_free(&mut self.raw) };
    }
}

impl Request {
    /// Asking is also what lets MPI move the bytes.
    pub fn is_done(&mut self) -> Result<bool> {
        // SAFETY: the request is live, or MPI has made it the null request. The call writes its output if it succeeds.
        let flag =
            unsafe { output("finish a message", |out| ffi::MPI_Test(&mut self.0, out, ffi::RSMPI_STATUS_IGNORE)) };
        Ok(flag? != 0)
    }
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
