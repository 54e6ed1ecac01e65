//! Finance, signals and physics.

use crate::inputs::{floats, random};

draft! {
    /// The price of an American put.
    binomial: each[i in n] -> f32;
    spots: [f32] = floats(n, 16, 80.0..110.0); n: usize = 3000, steps: usize = 50; {
        let (up, p, mut values) = (1.03f32, 0.51f32, [0.0f32; 65]);
        let mut lowest = spots[i] / up.powi(steps as i32);
        for level in (0..=steps).rev() {
            let mut price = lowest;
            for k in 0..=level {
                let held = if level == steps { 0.0 } else { 0.999 * (p * values[k + 1] + (1.0 - p) * values[k]) };
                values[k] = held.max(120.0 - price);
                price *= up * up;
            }
            lowest *= up;
        }
        values[0]
    }
}

draft! {
    /// A recursive filter on each channel.
    biquad: rows[i in channels, row of len] -> f32;
    x: [f32] = floats(channels * len, 17, -1.0..1.0); channels: usize = 64, len: usize = 20_000; {
        let (mut s1, mut s2) = (0.0f32, 0.0f32);
        for (y, &x) in row.iter_mut().zip(&x[i * len..]) {
            *y = 0.2 * x + s1;
            s1 = 0.4 * x + 0.37 * *y + s2;
            s2 = 0.2 * x - 0.196 * *y;
        }
    }
}

draft! {
    /// A filter that keeps every few samples.
    decimate: each[i in n] -> f32;
    x: [f32] = floats(n * factor + 48, 18, 0.0..1.0), taps: [f32] = floats(48, 19, 0.0..1.0);
    n: usize = 200_000, factor: usize = 3; {
        taps.iter().enumerate().map(|(k, tap)| tap * x[i * factor + k]).sum()
    }
}

draft! {
    /// Thomas's algorithm on each row.
    tridiagonal: rows[i in n, row of len] -> f64;
    right: [f64] = random(n * len, 20, |rng| rng.f64()); n: usize = 4000, len: usize = 120; {
        let (right, mut upper) = (&right[i * len..][..len], [0.0f64; 128]);
        (upper[0], row[0]) = (-1.0 / 2.5, right[0] / 2.5);
        for k in 1..len {
            let pivot = 2.5 + upper[k - 1];
            upper[k] = -1.0 / pivot;
            row[k] = (right[k] + row[k - 1]) / pivot;
        }
        for k in (0..len - 1).rev() {
            row[k] -= upper[k] * row[k + 1];
        }
    }
}

draft! {
    /// The HLL flux of Euler's equations between two cells.
    shock: each[i in n] -> [f64; 3];
    cells: [[f64; 3]] = random(n + 1, 21, |rng| [1.0 + rng.f64(), 4.0 * rng.f64() - 2.0, 2.5 + rng.f64()]);
    n: usize = 200_000; {
        let side = |[density, momentum, energy]: [f64; 3]| {
            let speed = momentum / density;
            let pressure = 0.4 * (energy - 0.5 * momentum * speed);
            (speed, (1.4 * pressure / density).sqrt(), [momentum, momentum * speed + pressure, (energy + pressure) * speed])
        };
        let (left, right) = (cells[i], cells[i + 1]);
        let ((ul, cl, fl), (ur, cr, fr)) = (side(left), side(right));
        let (slow, fast) = ((ul - cl).min(ur - cr), (ul + cl).max(ur + cr));
        if slow >= 0.0 {
            fl
        } else if fast <= 0.0 {
            fr
        } else {
            std::array::from_fn(|k| (fast * fl[k] - slow * fr[k] + slow * fast * (right[k] - left[k])) / (fast - slow))
        }
    }
}

draft! {
    /// An ensemble of orbits, by the midpoint rule.
    lorenz: each[i in n] -> [f64; 3];
    starts: [[f64; 3]] = random(n, 22, |rng| [(); 3].map(|()| rng.f64())); n: usize = 5000, steps: u32 = 200; {
        let rate = |[x, y, z]: [f64; 3]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
        let moved = |p: [f64; 3], v: [f64; 3], dt: f64| std::array::from_fn(|k| p[k] + dt * v[k]);
        (0..steps).fold(starts[i], |p, _| moved(p, rate(moved(p, rate(p), 0.005)), 0.01))
    }
}

draft! {
    /// Half a sweep of Metropolis's algorithm on a torus.
    ising: each[y in n, x in n] -> i32;
    spins: [i32] = random(n * n, 23, |rng| 2 * rng.i32(0..2) - 1), chances: [f32] = vec![1.0, 1.0, 1.0, 0.17, 0.03];
    n: usize = 1100, colour: usize = 1; {
        let own = spins[y * n + x];
        if (x + y) % 2 != colour {
            return own;
        }
        let around = spins[(y + 1) % n * n + x] + spins[(y + n - 1) % n * n + x]
            + spins[y * n + (x + 1) % n] + spins[y * n + (x + n - 1) % n];
        let mut bits = ((y * n + x) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let chance = (bits >> 40) as f32 / (1 << 24) as f32;
        if chance < chances[(own * around / 2 + 2) as usize] { -own } else { own }
    }
}
