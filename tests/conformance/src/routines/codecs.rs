//! Hashes, text and compression.

#[ka::device]
mod sha256 {
    /// The first 32 bits of the fractions of the roots of the first primes.
    const fn fractions<const N: usize>(root: u32) -> [u32; N] {
        let (mut table, mut found, mut candidate) = ([0; N], 0, 2u128);
        while found < N {
            let mut divisor = 2;
            while candidate % divisor != 0 {
                divisor += 1;
            }
            if divisor == candidate {
                let (mut value, mut bit) = (0u128, 1 << 36);
                while bit > 0 {
                    if (value | bit).pow(root) <= candidate << (32 * root) {
                        value |= bit;
                    }
                    bit >>= 1;
                }
                table[found] = value as u32;
                found += 1;
            }
            candidate += 1;
        }
        table
    }
    const K: [u32; 64] = fractions(3);
    const START: [u32; 8] = fractions(2);

    pub struct Sha256 {
        state: [u32; 8],
        block: [u8; 64],
        length: usize,
    }

    impl Sha256 {
        pub fn new() -> Self {
            Self { state: START, block: [0; 64], length: 0 }
        }

        pub fn update(&mut self, bytes: impl IntoIterator<Item = u8>) {
            for byte in bytes {
                self.block[self.length % 64] = byte;
                self.length += 1;
                if self.length.is_multiple_of(64) {
                    self.compress();
                }
            }
        }

        pub fn finish(mut self) -> [u32; 8] {
            let bits = (self.length as u64 * 8).to_be_bytes();
            let zeros = std::iter::repeat_n(0, (119 - self.length % 64) % 64);
            self.update([0x80].into_iter().chain(zeros).chain(bits));
            self.state
        }

        fn compress(&mut self) {
            let mut w = [0u32; 64];
            for (word, bytes) in w.iter_mut().zip(self.block.chunks_exact(4)) {
                *word = u32::from_be_bytes(bytes.try_into().unwrap());
            }
            for i in 16..64 {
                let s0 = w[i - 15].rotate_right(7) ^ w[i - 15].rotate_right(18) ^ (w[i - 15] >> 3);
                let s1 = w[i - 2].rotate_right(17) ^ w[i - 2].rotate_right(19) ^ (w[i - 2] >> 10);
                w[i] = w[i - 16].wrapping_add(s0).wrapping_add(w[i - 7]).wrapping_add(s1);
            }
            let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = self.state;
            for (&k, &w) in K.iter().zip(&w) {
                let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
                let t1 = [s1, (e & f) ^ (!e & g), k, w].into_iter().fold(h, u32::wrapping_add);
                let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
                let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
                (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
            }
            for (word, add) in self.state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
                *word = word.wrapping_add(add);
            }
        }
    }
}

#[ka::device]
fn digest(len: u32) -> [u32; 8] {
    let mut hasher = sha256::Sha256::new();
    hasher.update(b"abc".iter().copied().cycle().take(len as usize));
    hasher.finish()
}
same_as_host!(sha_256: digest(u32) -> [u32; 8], [0, 3, 55, 56, 64, 130]);

#[test]
fn the_routine_is_sha_256() {
    assert_eq!(digest(3)[..2], [0xba78_16bf, 0x8f01_cfea]);
}

#[ka::device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Utf8Error {
    Truncated,
    Invalid { at: usize },
}

#[ka::device]
fn count_chars(mut bytes: &[u8]) -> Result<u32, Utf8Error> {
    let (total, mut chars) = (bytes.len(), 0);
    while let Some((&lead, rest)) = bytes.split_first() {
        let invalid = Utf8Error::Invalid { at: total - bytes.len() };
        let (extra, least) = match lead {
            0x00..=0x7f => (0, 0),
            0xc2..=0xdf => (1, 0x80),
            0xe0..=0xef => (2, 0x800),
            0xf0..=0xf4 => (3, 0x1_0000),
            _ => return Err(invalid),
        };
        let (tail, after) = rest.split_at_checked(extra).ok_or(Utf8Error::Truncated)?;
        let code = tail.iter().try_fold(u32::from(lead & (0x7f >> extra)), |code, &byte| {
            (byte & 0xc0 == 0x80).then(|| code << 6 | u32::from(byte & 0x3f))
        });
        code.filter(|&code| code >= least).and_then(char::from_u32).ok_or(invalid)?;
        (bytes, chars) = (after, chars + 1);
    }
    Ok(chars)
}

#[ka::device]
fn validate(bytes: [u8; 5]) -> u32 {
    match count_chars(&bytes) {
        Ok(chars) => chars,
        Err(Utf8Error::Truncated) => 100,
        Err(Utf8Error::Invalid { at }) => 200 + at as u32,
    }
}
same_as_host!(utf8_validation: validate([u8; 5]) -> u32, (0..8usize.pow(4)).map(|n| {
    std::array::from_fn(|k| [b'a', 0xc3, 0xa9, 0xe0, 0xed, 0x80, 0xf0, 0x9f][(n * 9) >> (3 * k) & 7])
}));

#[ka::device]
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: [usize; 16] = std::array::from_fn(|j| j);
    for (i, x) in a.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.iter().enumerate() {
            let substituted = diagonal + usize::from(!x.eq_ignore_ascii_case(y));
            diagonal = row[j + 1];
            row[j + 1] = substituted.min(row[j] + 1).min(diagonal + 1);
        }
    }
    row[b.len()]
}

#[ka::device]
fn word_distance(n: usize) -> usize {
    const WORDS: &[&[u8]] = &[b"kitten", b"SITTING", b"", b"kernel", b"colonel"];
    edit_distance(WORDS[n / WORDS.len()], WORDS[n % WORDS.len()])
}
same_as_host!(levenshtein: word_distance(usize) -> usize, 0..25);

#[ka::device]
struct Pcg64(u128);

#[ka::device]
impl Pcg64 {
    const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;

    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(1);
        (((self.0 >> 64) ^ self.0) as u64).rotate_right((self.0 >> 122) as u32)
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for i in (1..items.len()).rev() {
            items.swap(i, ((u128::from(self.next_u64()) * (i as u128 + 1)) >> 64) as usize);
        }
    }
}

#[ka::device]
fn shuffled(seed: u64) -> [u8; 10] {
    let mut deck = *b"0123456789";
    Pcg64(seed.into()).shuffle(&mut deck);
    deck
}
same_as_host!(a_shuffle_by_a_128_bit_generator: shuffled(u64) -> [u8; 10], 0..20);
