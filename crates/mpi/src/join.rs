//! How the ranks of a communicator come to have a duplicate of it, or learn that one of them never will.
//!
//! MPI's own calls would wait for ever for a rank that has gone on to finalise. So the ranks first meet at a barrier
//! that does not block, and meanwhile ask after one another. They ask over a *lasting* wire, which the first `Comm` of
//! those ranks leaves behind until MPI is finalised. Until there is one, they look for a published [`departure`].

use crate::header::{Cause, Trouble};
use crate::node::{Node, Placement};
use crate::runtime::{self, Lease, Route, State, drive};
use crate::wire::{ErrorsReturned, Members, Wire};
use crate::{departure, invalid};
use bytemuck::{Pod, Zeroable};
use ka_core::Result;
use mpi::ffi::MPI_Comm;
use parking_lot::MutexGuard;
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

/// A rank that waits asks after one more of the others each time that this passes. If all asked all at once, every
/// pair of ranks would need a connection.
const TIME_TO_ASK: Duration = Duration::from_millis(50);

/// This rank's place in a new `Comm`.
pub struct Joined {
    pub rank: usize,
    pub size: usize,
    pub node: Node,
}

/// What each rank tells all the others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RankInfo {
    placement: Placement,
    /// How many of them it has no lasting wire to.
    unconnected: usize,
}

/// Gives `lease` a scheduler on a duplicate of `theirs`. Every rank of that must call it.
///
/// # Safety
///
/// `theirs` is a live communicator.
pub unsafe fn join(lease: &Lease, theirs: MPI_Comm) -> Result<Joined> {
    let mut state = runtime::lock()?;
    // SAFETY: the caller's promise, and MPI is running. This is dropped before the lock is.
    let members = unsafe { Members::of(theirs) }?;
    let Some(members) = members else {
        return Err(invalid("an intercommunicator can't be a `Comm`; `merge` its groups first"));
    };
    // The duplicate inherits this.
    let _errors = ErrorsReturned::on(&members)?;
    let routes = state.routes(&members)?;
    meet(&mut state, &members, &routes)?;

    let wire = duplicate(&mut state, &members)?;
    let unconnected = (0..members.size).filter(|&rank| rank != members.rank && routes[rank].is_none()).count();
    // After an error MPI may still be using these, so they are leaked.
    let mut infos = ManuallyDrop::new(vec![RankInfo { placement: Placement::own()?, unconnected }; 1 + members.size]);
    let (own, all) = infos.split_first_mut().expect("it has one to spare");
    // SAFETY: nothing touches the infos until the request is done.
    let mut gathering = unsafe { wire.start_gathering(own, all) }?;
    drive(&mut state, |_| gathering.is_done("meet the other ranks"))?;
    let infos = &ManuallyDrop::into_inner(infos)[1..];

    if infos.iter().any(|info| info.unconnected > 0) {
        let lasting = duplicate(&mut state, &wire)?;
        state.keep(lasting);
    }
    let node = Node::among(&Vec::from_iter(infos.iter().map(|info| info.placement)), wire.rank);
    let joined = Joined { rank: wire.rank, size: wire.size, node };
    state.open(lease, wire);
    Ok(joined)
}

/// Waits until every rank is here, or one has left. A rank that has been here can't leave before this one is past the
/// barrier, since it waits for this one's [`RankInfo`].
fn meet(state: &mut MutexGuard<'_, State>, members: &Members, routes: &[Option<Route>]) -> Result<()> {
    let others = || (1..members.size).map(|distance| (members.rank + distance) % members.size);
    let left = |rank| Trouble { cause: Cause::Left, rank }.explain();
    let check_answers = |state: &State| {
        let leavers = others().filter_map(|rank| Some((state.has_left(routes[rank]?)?, rank)));
        leavers.min().map_or(Ok(()), |(_, first)| Err(left(first)))
    };
    check_answers(state)?;
    let (mut barrier, mut to_ask, mut last_asked) = (members.start_barrier()?, others().cycle(), Instant::now());
    drive(state, |state| {
        if last_asked.elapsed() >= TIME_TO_ASK
            && let Some(rank) = to_ask.next()
        {
            last_asked = Instant::now();
            match routes[rank] {
                Some(route) => state.ask_after(route)?,
                None if departure::is_published(members, rank) => return Err(left(rank)),
                None => {}
            }
            state.collect_answers()?;
            check_answers(state)?;
        }
        barrier.is_done("meet the other ranks")
    })
}

fn duplicate(state: &mut MutexGuard<'_, State>, members: &Members) -> Result<Wire> {
    let mut duplicate = members.start_duplicate()?;
    drive(state, |_| duplicate.is_done())?;
    // SAFETY: it is done.
    unsafe { duplicate.finish() }
}
