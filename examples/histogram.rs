//! Counts samples into bins with atomics, and draws the counts: `cargo run --example histogram`.

use ka::prelude::*;
use ka::random::normal;

const BINS: usize = 24;
const GROUP: usize = 256;

/// The samples that each item counts, so that a group's final adds are few beside them.
const PER_ITEM: usize = 16;

#[ka::kernel]
fn draw(samples: &mut [f32]) {
    samples[global_id()] = normal();
}

/// The bins cover -3 to 3, and the outer ones take what lies beyond.
#[ka::device]
fn bin(sample: f32) -> usize {
    (((sample + 3.0) * (BINS as f32 / 6.0)) as u32).min(BINS as u32 - 1) as usize
}

/// Each group counts in shared memory, where atomics are cheap, and then adds its counts to the whole.
#[ka::kernel(group = GROUP)]
fn count(counts: &[Atomic<u32>], samples: &[f32]) {
    let (own, item) = (shared::<[Atomic<u32>; BINS]>(), local_id());
    if item < BINS {
        own[item].store(0);
    }
    barrier();
    for row in 0..PER_ITEM {
        if let Some(&sample) = samples.get((group_id() * PER_ITEM + row) * GROUP + item) {
            own[bin(sample)].fetch_add(1);
        }
    }
    barrier();
    if item < BINS {
        counts[item].fetch_add(own[item].load());
    }
}

fn main() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut samples, mut counts) = (device.alloc(1_000_000)?, device.zeros(BINS)?);
    device.launch(samples.len(), draw(&mut samples).seed(1))?;
    device.launch(NdRange::groups(samples.len().div_ceil(GROUP * PER_ITEM)), count(&mut counts, &samples))?;

    let counts = counts.to_vec()?;
    for (bin, &count) in counts.iter().enumerate() {
        println!("{:5.2} {count:6} {}", bin as f32 * 6.0 / BINS as f32 - 3.0, "#".repeat(count as usize / 2000));
    }

    let mut expected = [0; BINS];
    samples.to_vec()?.into_iter().for_each(|sample| expected[bin(sample)] += 1);
    assert_eq!(counts, expected);
    println!("The counts match the host's.");
    Ok(())
}
