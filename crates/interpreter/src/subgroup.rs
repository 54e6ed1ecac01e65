//! Exchanges. A batch that has any is a group, so each run of `size` lanes is a subgroup.

use crate::arithmetic::Row;

fn subgroups(active: &[usize], size: usize) -> impl Iterator<Item = &[usize]> {
    active.chunk_by(move |a, b| a / size == b / size)
}

pub fn ballot(active: &[usize], size: usize, holds: Row<'_>, to: Row<'_>) {
    for lanes in subgroups(active, size) {
        let bits = lanes.iter().fold(0, |bits, &lane| bits | holds[lane].get() << (lane % size));
        lanes.iter().for_each(|&lane| to[lane].set(bits));
    }
}

/// A lane with no live item gives 0.
pub fn shuffle(active: &[usize], size: usize, value: Row<'_>, from: Row<'_>, to: Row<'_>) {
    for lanes in subgroups(active, size) {
        let mut offered = [0; ka_ir::MAX_SUBGROUP_SIZE as usize];
        lanes.iter().for_each(|&lane| offered[lane % size] = value[lane].get());
        lanes.iter().for_each(|&lane| to[lane].set(offered[from[lane].get() as usize % size]));
    }
}
