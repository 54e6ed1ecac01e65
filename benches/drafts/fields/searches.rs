//! Searches and counts along each item's own short row, as Rust's iterators spell them.

use crate::inputs::{floats, random};

draft! {
    /// The class with the highest score.
    arg_max: each[i in n] -> u32;
    scores: [f32] = floats(n * len, 31, 0.0..1.0);
    n: usize = 50_000, len: usize = 40; {
        let row = scores[i * len..][..len].iter().enumerate();
        row.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(class, _)| class as u32)
    }
}

draft! {
    /// The bright pixels of each line.
    count: each[i in n] -> u32;
    pixels: [u8] = random(n * len, 32, |rng| rng.u8(..));
    n: usize = 50_000, len: usize = 100; {
        pixels[i * len..][..len].iter().filter(|&&pixel| pixel > 100).count() as u32
    }
}

draft! {
    /// Whether a word starts at each byte of a text.
    starts_with: each[i in n] -> u8;
    text: [u8] = random(n + len, 33, |rng| rng.u8(..4)), word: [u8] = random(len, 34, |rng| rng.u8(..4));
    n: usize = 1_000_000, len: usize = 5; {
        u8::from(text[i..i + len] == *word)
    }
}

draft! {
    /// The steps that each path takes before its first large one.
    take_while: each[i in n] -> u32;
    steps: [f32] = floats(n * len, 35, 0.0..1.0);
    n: usize = 50_000, len: usize = 40; {
        steps[i * len..][..len].iter().take_while(|&&step| step < 0.99).count() as u32
    }
}

draft! {
    /// Whether each list has a key.
    contains: each[i in n] -> u8;
    lists: [u32] = random(n * len, 36, |rng| rng.u32(..10_000));
    n: usize = 10_000, len: usize = 200, key: u32 = 77; {
        u8::from(lists[i * len..][..len].contains(&key))
    }
}
