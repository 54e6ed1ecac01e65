//! Text, databases and maps.

use crate::inputs::{floats, random};

const CRC_TABLE: [u32; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < 8 * 256 {
        let old = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = (old >> 1) ^ ((old & 1) * 0xedb8_8320);
        step += 1;
    }
    table
};

/// Open addressing, about half full of even keys.
fn table(slots: usize) -> Vec<u32> {
    let mut table = vec![0; slots];
    for key in (2..slots as u32).step_by(2) {
        let home = key.wrapping_mul(0x9e37_79b1) as usize >> 7;
        let free = (home..).map(|at| at % slots).find(|&at| table[at] == 0);
        free.into_iter().for_each(|at| table[at] = key);
    }
    table
}

/// Where each of `n` decimal numbers starts, and their text.
fn numbers(n: usize) -> (Vec<u32>, Vec<u8>) {
    let lines = random(n, 24, |rng| format!("{}\n", rng.i32(..) >> rng.u32(1..31)));
    let starts = lines.iter().scan(0, |end, line| Some(std::mem::replace(end, *end + line.len() as u32)));
    (starts.collect(), lines.concat().into())
}

draft! {
    /// From each read of DNA to a pattern.
    edit_distance: each[i in n] -> u32;
    reads: [u8] = random(n * len, 25, |rng| rng.u8(..4)), pattern: [u8] = random(24, 26, |rng| rng.u8(..4));
    n: usize = 4000, len: usize = 50; {
        let mut costs: [u32; 33] = std::array::from_fn(|k| k as u32);
        for (row, &base) in reads[i * len..(i + 1) * len].iter().enumerate() {
            let mut diagonal = costs[0];
            costs[0] = row as u32 + 1;
            for (k, &wanted) in pattern.iter().enumerate() {
                let best = (diagonal + (base != wanted) as u32).min(costs[k] + 1).min(costs[k + 1] + 1);
                diagonal = std::mem::replace(&mut costs[k + 1], best);
            }
        }
        costs[pattern.len()]
    }
}

draft! {
    lower_bound: each[i in n] -> u32;
    sorted: [u32] = Vec::from_iter((0..100_000).map(|k| 7 * k)), keys: [u32] = random(n, 27, |rng| rng.u32(..700_000));
    n: usize = 200_000; {
        sorted.partition_point(|&it| it < keys[i]) as u32
    }
}

draft! {
    /// The slot of each key in a hash table, or 0.
    probe: each[i in n] -> u32;
    slots: [u32] = table(100_003), keys: [u32] = random(n, 28, |rng| rng.u32(1..100_000)); n: usize = 400_000; {
        let mut at = (keys[i].wrapping_mul(0x9e37_79b1) as usize >> 7) % slots.len();
        while slots[at] != 0 {
            if slots[at] == keys[i] {
                return at as u32;
            }
            at = (at + 1) % slots.len();
        }
        0
    }
}

draft! {
    /// Of each packet.
    crc: each[i in n] -> u32;
    bytes: [u8] = random(n * len, 29, |rng| rng.u8(..)); n: usize = 2000, len: usize = 1500; {
        !bytes[i * len..][..len].iter().fold(!0u32, |crc, &byte| CRC_TABLE[(crc as u8 ^ byte) as usize] ^ (crc >> 8))
    }
}

draft! {
    parse: each[i in n] -> i32;
    starts: [u32] = numbers(n).0, text: [u8] = numbers(n).1; n: usize = 300_000; {
        let field = &text[starts[i] as usize..];
        let (sign, digits) = if field[0] == b'-' { (-1, &field[1..]) } else { (1, field) };
        sign * digits.iter().take_while(|it| it.is_ascii_digit()).fold(0, |sum, &it| 10 * sum + (it - b'0') as i32)
    }
}

draft! {
    /// Whether each point is inside, by the edges that a ray from it crosses.
    polygon: each[i in n] -> u8;
    points: [[f32; 2]] = random(n, 30, |rng| [rng.f32(), rng.f32()]), corners: [f32] = floats(2 * 40, 31, 0.0..1.0);
    n: usize = 100_000; {
        let ([x, y], count, mut is_inside) = (points[i], corners.len() / 2, false);
        for a in 0..count {
            let b = (a + 1) % count;
            let (ax, ay, bx, by) = (corners[2 * a], corners[2 * a + 1], corners[2 * b], corners[2 * b + 1]);
            if (ay > y) != (by > y) && x < ax + (bx - ax) * (y - ay) / (by - ay) {
                is_inside = !is_inside;
            }
        }
        is_inside as u8
    }
}
