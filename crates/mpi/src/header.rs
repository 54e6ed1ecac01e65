//! What two ranks tell each other before they move elements.
//!
//! Each sends one header and gets one. The elements follow only if neither tells of trouble and the contents agree, so
//! both ranks come to the same verdict, and neither is left waiting.

use crate::element::ElementType;
use bytemuck::{Pod, Zeroable};
use ka_core::{Error, ErrorKind};
use std::ffi::c_int;

/// The MPI tag of every header.
pub const HEADER_TAG: c_int = 0;

/// A sort of job. Those of one sort with one peer are matched in the order of the calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    /// Its header goes first. So the peer of an exchange knows that its send is good by the time that it can receive.
    Receive,
    Send,
    AllReduce,
    /// No job, but a question that a rank answers only as it leaves.
    Question,
    Answer,
}

impl Lane {
    const ALL: [Self; 5] = [Self::Receive, Self::Send, Self::AllReduce, Self::Question, Self::Answer];

    /// That of the peer's job.
    pub fn opposite(self) -> Self {
        match self {
            Self::Send => Self::Receive,
            Self::Receive => Self::Send,
            Self::AllReduce => Self::AllReduce,
            Self::Question => Self::Answer,
            Self::Answer => Self::Question,
        }
    }

    /// The MPI tag of its elements.
    pub fn tag(self) -> c_int {
        HEADER_TAG + if self == Self::AllReduce { 2 } else { 1 }
    }
}

/// What a job moves.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Contents {
    count: u64,
    element_bytes: u64,
    element_type: ElementType,
}

impl Contents {
    pub fn of<T>(count: usize) -> Self {
        Self { count: count as u64, element_bytes: size_of::<T>() as u64, element_type: ElementType::of::<T>() }
    }

    pub fn bytes(&self) -> u64 {
        self.count * self.element_bytes
    }

    /// Describes it by what tells it from `other`.
    pub fn as_against(&self, other: &Self) -> String {
        if (self.count, self.element_bytes) == (other.count, other.element_bytes) {
            format!("elements of {}", self.element_type)
        } else {
            format!("{} elements of {} bytes", self.count, self.element_bytes)
        }
    }
}

/// Why no elements will move.
#[derive(Clone, Copy)]
pub enum Cause {
    Fault,
    DeviceFailed,
    OperatorPanicked,
    Mismatch,
    Left,
    /// A rank waits for a transfer with itself, whose other half it has not started.
    Unmatched,
}

impl Cause {
    const ALL: [Self; 6] =
        [Self::Fault, Self::DeviceFailed, Self::OperatorPanicked, Self::Mismatch, Self::Left, Self::Unmatched];
}

/// A cause, and the rank on which it arose.
#[derive(Clone, Copy)]
pub struct Trouble {
    pub cause: Cause,
    pub rank: usize,
}

impl Trouble {
    pub fn explain(self) -> Error {
        let (kind, what) = match self.cause {
            Cause::Fault => (
                ErrorKind::Fault,
                "sent nothing, since its elements depend on a fault; overwrite their whole buffer there first",
            ),
            Cause::DeviceFailed => (ErrorKind::Communication, "sent nothing, since its device failed"),
            Cause::OperatorPanicked => (ErrorKind::Fault, "panicked in the operator of `all_reduce`"),
            Cause::Mismatch => {
                (ErrorKind::InvalidInput, "found that the ranks gave `all_reduce` different lengths or types")
            }
            Cause::Left => (ErrorKind::Communication, "has left without making the matching call; see its own output"),
            Cause::Unmatched => {
                (ErrorKind::InvalidInput, "waited for itself; start both the send and the receive first")
            }
        };
        Error::new(kind, format!("rank {} {what}", self.rank))
    }
}

/// A header, in the form that is sent.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub contents: Contents,
    /// An index into [`Lane::ALL`].
    lane: usize,
    /// An index into [`Cause::ALL`], or past its end.
    cause: usize,
    troubled_rank: usize,
}

impl Header {
    /// The header of a job in `lane`.
    pub fn new(lane: Lane, contents: Contents, trouble: Option<Trouble>) -> Self {
        let (cause, troubled_rank) = trouble.map_or((usize::MAX, 0), |it| (it.cause as usize, it.rank));
        Self { contents, lane: lane as usize, cause, troubled_rank }
    }

    /// That of the job which sent it.
    pub fn lane(&self) -> Lane {
        Lane::ALL[self.lane]
    }

    pub fn trouble(&self) -> Option<Trouble> {
        Cause::ALL.get(self.cause).map(|&cause| Trouble { cause, rank: self.troubled_rank })
    }
}
