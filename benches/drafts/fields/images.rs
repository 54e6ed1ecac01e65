//! Images and graphics.

use crate::inputs::{floats, random};

draft! {
    /// Of 3 × 3 pixels, by an insertion sort.
    median: each[y in h, x in w] -> u8;
    image: [u8] = random(h * w, 1, |rng| rng.u8(..)); h: usize = 480, w: usize = 700; {
        let mut near = [0u8; 9];
        for dy in 0..3 {
            for dx in 0..3 {
                near[dy * 3 + dx] = image[(y + dy).saturating_sub(1).min(h - 1) * w + (x + dx).saturating_sub(1).min(w - 1)];
            }
        }
        for i in 1..9 {
            let mut j = i;
            while j > 0 && near[j - 1] > near[j] {
                near.swap(j - 1, j);
                j -= 1;
            }
        }
        near[4]
    }
}

draft! {
    /// From RGB to YCbCr.
    luma: each[i in n] -> [u8; 3];
    pixels: [[u8; 3]] = random(n, 2, |rng| [(); 3].map(|()| rng.u8(..))); n: usize = 2_000_000; {
        let [r, g, b] = pixels[i].map(|it| it as f32);
        let y = 0.299 * r + 0.587 * g + 0.114 * b;
        [y as u8, (128.0 + 0.564 * (b - y)) as u8, (128.0 + 0.713 * (r - y)) as u8]
    }
}

draft! {
    bilateral: each[y in h, x in w] -> f32;
    image: [f32] = floats(h * w, 3, 0.0..1.0); h: usize = 300, w: usize = 500, radius: i32 = 2; {
        let (centre, mut sum, mut total) = (image[y * w + x], 0.0f32, 0.0f32);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let (v, u) = (y as i32 + dy, x as i32 + dx);
                if v < 0 || u < 0 || v >= h as i32 || u >= w as i32 {
                    continue;
                }
                let p = image[v as usize * w + u as usize];
                let weight = (-((dx * dx + dy * dy) as f32) / 8.0 - (p - centre).powi(2) * 10.0).exp();
                sum += weight * p;
                total += weight;
            }
        }
        sum / total
    }
}

draft! {
    /// Bilinear, of a Bayer mosaic with a border.
    demosaic: each[y in h, x in w] -> [u8; 4];
    raw: [u8] = random((h + 2) * (w + 2), 4, |rng| rng.u8(..)); h: usize = 1000, w: usize = 1500; {
        let at = |dy: usize, dx: usize| raw[(y + dy) * (w + 2) + x + dx] as u32;
        let (own, across, down) = (at(1, 1), (at(1, 0) + at(1, 2)) / 2, (at(0, 1) + at(2, 1)) / 2);
        let corners = (at(0, 0) + at(0, 2) + at(2, 0) + at(2, 2)) / 4;
        let (r, g, b) = match (y % 2, x % 2) {
            (0, 0) => (own, (across + down) / 2, corners),
            (0, _) => (across, own, down),
            (_, 0) => (down, own, across),
            _ => (corners, (across + down) / 2, own),
        };
        [r as u8, g as u8, b as u8, 255]
    }
}

draft! {
    /// The last step of computed tomography.
    backproject: each[y in n, x in n] -> f32;
    sinogram: [f32] = floats(90 * bins, 5, 0.0..1.0),
    angles: [[f32; 2]] = Vec::from_iter((0..90).map(|k| (k as f32 * 0.0349).sin_cos().into()));
    n: usize = 250, bins: usize = 360; {
        let (u, v, mut sum) = (x as f32 - n as f32 / 2.0, y as f32 - n as f32 / 2.0, 0.0f32);
        for (k, &[sin, cos]) in angles.iter().enumerate() {
            let t = u * cos + v * sin + bins as f32 / 2.0;
            let (bin, part) = (t.floor() as usize, t - t.floor());
            if bin + 1 < bins {
                sum += sinogram[k * bins + bin] * (1.0 - part) + sinogram[k * bins + bin + 1] * part;
            }
        }
        sum
    }
}

draft! {
    /// Steps along each ray by its distance from a lattice of spheres.
    march: each[y in n, x in n] -> f32;
    ; n: usize = 300; {
        let (dx, dy, mut t) = (x as f32 / n as f32 - 0.5, y as f32 / n as f32 - 0.5, 0.0f32);
        for _ in 0..64 {
            let p = [dx * t + 0.5, dy * t + 0.5, 0.8 * t].map(|it| it - it.round());
            let distance = p.iter().map(|it| it * it).sum::<f32>().sqrt() - 0.25;
            if distance < 1e-3 || t > 20.0 {
                break;
            }
            t += distance;
        }
        t
    }
}
