//! Machine learning.

use crate::inputs::{floats, random};

draft! {
    layer_norm: rows[i in n, row of len] -> f32;
    x: [f32] = floats(n * len, 6, 0.0..1.0), gain: [f32] = floats(len, 7, 0.5..1.5); n: usize = 3000, len: usize = 768; {
        let x = &x[i * len..(i + 1) * len];
        let mean = x.iter().sum::<f32>() / len as f32;
        let variance = x.iter().map(|v| (v - mean) * (v - mean)).sum::<f32>() / len as f32;
        for k in 0..len {
            row[k] = (x[k] - mean) / (variance + 1e-5).sqrt() * gain[k];
        }
    }
}

draft! {
    /// 3 × 3 with a stride of 2, over a flat range.
    max_pool: each[i in planes * side * side] -> f32;
    x: [f32] = floats(planes * 4 * side * side, 8, 0.0..1.0); planes: usize = 128, side: usize = 56; {
        let (plane, oy, ox, mut most) = (i / (side * side), i / side % side, i % side, f32::MIN);
        for y in 2 * oy..(2 * oy + 3).min(2 * side) {
            for u in 2 * ox..(2 * ox + 3).min(2 * side) {
                most = most.max(x[(plane * 2 * side + y) * 2 * side + u]);
            }
        }
        most
    }
}

draft! {
    /// A matrix of bytes times a vector.
    quantised: each[i in n] -> i32;
    weights: [i8] = random(n * len, 9, |rng| rng.i8(..)), x: [i8] = random(len, 10, |rng| rng.i8(..));
    n: usize = 4000, len: usize = 2000; {
        weights[i * len..][..len].iter().zip(x).map(|(&w, &x)| w as i32 * x as i32).sum()
    }
}

draft! {
    /// The sum of each bag's rows of a table.
    embedding: rows[i in n, row of len] -> f32;
    table: [f32] = floats(5000 * len, 11, 0.0..1.0), bags: [u32] = random(n * bag, 12, |rng| rng.u32(..5000));
    n: usize = 4000, len: usize = 96, bag: usize = 20; {
        row.fill(0.0);
        for &word in &bags[i * bag..(i + 1) * bag] {
            for k in 0..len {
                row[k] += table[word as usize * len + k];
            }
        }
    }
}

draft! {
    /// Complete decision trees, each in the order of a heap.
    forest: each[i in n] -> f32;
    samples: [[f32; 12]] = random(n, 13, |rng| [(); 12].map(|()| rng.f32())),
    features: [u8] = random(trees << 7, 14, |rng| rng.u8(..12)), cuts: [f32] = floats(trees << 7, 15, 0.0..1.0);
    n: usize = 10_000, trees: usize = 30; {
        let mut sum = 0.0f32;
        for tree in 0..trees {
            let mut node = 1;
            while node < 64 {
                let at = tree * 128 + node;
                node = 2 * node + (samples[i][features[at] as usize] > cuts[at]) as usize;
            }
            sum += cuts[tree * 128 + node];
        }
        sum
    }
}
