//! Data for the first drafts, the same in every run.

use super::kernels::Node;
use bytemuck::Zeroable;

/// Spread evenly over `range`.
pub fn floats(len: usize, seed: u64, range: std::ops::Range<f32>) -> Vec<f32> {
    random(len, seed, |rng| range.start + (range.end - range.start) * rng.f32())
}

pub fn random<T>(len: usize, seed: u64, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..len).map(|_| draw(&mut rng)))
}

/// Half of them are alive.
pub fn cells(len: usize) -> Vec<u8> {
    random(len, 7, |rng| rng.u8(..2))
}

/// Small spheres in the unit cube, and a tree of boxes round them.
pub fn scene(count: usize) -> (Vec<Node>, Vec<[f32; 4]>) {
    let sphere = |s: &[f32]| [s[0], s[1], s[2], 0.005 + 0.01 * s[3]];
    let mut spheres = Vec::from_iter(floats(4 * count, 18, 0.0..1.0).chunks(4).map(sphere));
    let mut nodes = vec![Node::zeroed()];
    split(&mut nodes, 0, &mut spheres, 0, 0);
    (nodes, spheres)
}

/// Makes node `at` of the spheres from number `first` on, which it halves along `axis`.
fn split(nodes: &mut Vec<Node>, at: usize, spheres: &mut [[f32; 4]], first: usize, axis: usize) {
    let low = [0, 1, 2].map(|k| spheres.iter().map(|s| s[k] - s[3]).fold(f32::MAX, f32::min));
    let high = [0, 1, 2].map(|k| spheres.iter().map(|s| s[k] + s[3]).fold(f32::MIN, f32::max));
    nodes[at] = Node { low, high, first: first as u32, count: spheres.len() as u32 };
    if spheres.len() > 4 {
        let (child, half) = (nodes.len(), spheres.len() / 2);
        (nodes[at].first, nodes[at].count) = (child as u32, 0);
        nodes.extend([Node::zeroed(); 2]);
        spheres.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        let (left, right) = spheres.split_at_mut(half);
        split(nodes, child, left, first, (axis + 1) % 3);
        split(nodes, child + 1, right, first + half, (axis + 1) % 3);
    }
}

/// Where each of `n` rows starts, and each entry's column. A row has 3 to 20, in a band round the diagonal.
pub fn sparse_pattern(n: usize) -> (Vec<u32>, Vec<u32>) {
    let (band, mut rng) = (n.min(2000), fastrand::Rng::with_seed(35));
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n {
        let (first, count) = (row.saturating_sub(band / 2).min(n - band) as u32, rng.u32(3..=20));
        let gap = band as u32 / count;
        columns.extend((0..count).map(|k| first + k * gap + rng.u32(..gap)));
        starts.push(columns.len() as u32);
    }
    (starts, columns)
}

/// The factors of the pass of a Fourier transform that joins runs of `half`.
pub fn twiddles(half: usize) -> Vec<[f32; 2]> {
    let turn = |k: usize| (-std::f64::consts::PI * k as f64 / half as f64).sin_cos();
    Vec::from_iter((0..half).map(turn).map(|(sin, cos)| [cos as f32, sin as f32]))
}
