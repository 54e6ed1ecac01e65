//! What a transfer costs between two ranks, and how much of that is MPI's. `scripts/mpi-scaling` runs it.

use ka::Result;
use ka::mpi::Comm;
use ka::mpi::rsmpi::point_to_point::send_receive_into;
use ka::mpi::rsmpi::topology::SimpleCommunicator;
use ka::mpi::rsmpi::traits::Communicator;
use std::time::Instant;

const ROUNDS: usize = 201;

/// In microseconds.
fn median_time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    let mut times: Vec<f64> = (0..ROUNDS).map(time).collect::<Result<_>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[ROUNDS / 2])
}

fn main() -> Result<()> {
    let (comm, world) = (Comm::world()?, SimpleCommunicator::world());
    let (device, peer) = (comm.device()?, comm.size() - 1 - comm.rank());
    let mut table = format!("Microseconds between {} ranks, on {device}:\n\n", comm.size());
    table += "| Bytes | MPI alone | Staging alone | `exchange` | `all_reduce` |\n|--:|--:|--:|--:|--:|\n";
    for len in [1, 1 << 10, 1 << 20] {
        let (on_host, mut into_host) = (vec![0f32; len], vec![0f32; len]);
        let (sent, mut received, mut pinned) = (device.upload(&on_host)?, device.zeros(len)?, device.pinned(len)?);
        let process = world.process_at_rank(peer as i32);
        let mpi = median_time(|| {
            send_receive_into(&on_host[..], &process, &mut into_host[..], &process);
            Ok(())
        })?;
        let staging = median_time(|| {
            device.copy(&mut pinned, &sent)?;
            pinned.as_slice()?;
            device.copy(&mut received, &pinned).and_then(|()| device.synchronize())
        })?;
        let exchange = median_time(|| {
            comm.exchange(&sent, peer, &mut received, peer)?.wait().and_then(|()| device.synchronize())
        })?;
        let all_reduce =
            median_time(|| comm.all_reduce(&mut received, |a, b| a + b)?.wait().and_then(|()| device.synchronize()))?;
        table += &format!("| {} | {mpi:.1} | {staging:.1} | {exchange:.1} | {all_reduce:.1} |\n", 4 * len);
    }
    if comm.rank() == 0 {
        print!("{table}");
    }
    Ok(())
}
