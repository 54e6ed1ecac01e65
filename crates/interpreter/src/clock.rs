//! Vector clocks that share their parts.
//!
//! A lock that passes through a million items makes a million clocks of up to a million entries, each nearly the
//! same as the last. So a clock is an immutable Patricia tree, and a union visits only the parts that differ.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

/// How many recent unions are remembered.
const RECENT: usize = 1 << 12;

/// A time for each key, which is 0 unless it was given another.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

struct Node {
    /// One of its keys. They all agree above `fork`.
    key: u64,
    /// The bit that tells its halves apart, or 0 in a leaf.
    fork: u64,
    /// The sum of the hashes of its entries. Items that learn the same things make equal nodes apart from one another,
    /// and this shows as much at once. Unequal ones have a chance in 2^64 of passing for equal.
    digest: u64,
    content: Content,
}

enum Content {
    Time(u32),
    Halves([Rc<Node>; 2]),
}

fn hash(key: u64, time: u32) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((key, time))
}

impl Node {
    fn branch(fork: u64, halves: [Rc<Self>; 2]) -> Rc<Self> {
        let (key, digest) = (halves[0].key, halves[0].digest.wrapping_add(halves[1].digest));
        Rc::new(Self { key, fork, digest, content: Content::Halves(halves) })
    }

    fn half(&self, key: u64) -> usize {
        usize::from(key & self.fork != 0)
    }
}

impl Clock {
    pub fn of(key: u64, time: u32) -> Self {
        Self((time > 0).then(|| Rc::new(Node { key, fork: 0, digest: hash(key, time), content: Content::Time(time) })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn time(&self, key: u64) -> u32 {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        loop {
            match &node.content {
                Content::Time(time) => return if node.key == key { *time } else { 0 },
                Content::Halves(halves) => node = &halves[node.half(key)],
            }
        }
    }
}

/// Makes unions. Many items make the same one, or one that differs in a few entries, so it remembers some.
#[derive(Default)]
pub struct Merger {
    /// The digests of two nodes, and their union.
    recent: Vec<Option<([u64; 2], Rc<Node>)>>,
}

impl Merger {
    /// Gives each key of `clock` the later of its two times.
    pub fn merge(&mut self, clock: &mut Clock, other: &Clock) {
        match (&clock.0, &other.0) {
            (_, None) => {}
            (None, _) => clock.clone_from(other),
            (Some(a), Some(b)) => clock.0 = Some(self.union(a, b)),
        }
    }

    fn union(&mut self, a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
        if a.digest == b.digest {
            return a.clone();
        }
        let (a, b) = if (a.fork, a.digest) > (b.fork, b.digest) { (a, b) } else { (b, a) };
        let fork = (a.key ^ b.key).checked_ilog2().map_or(0, |bit| 1 << bit);
        if fork > a.fork {
            let halves = if a.key & fork == 0 { [a, b] } else { [b, a] };
            return Node::branch(fork, halves.map(Rc::clone));
        }
        match (&a.content, &b.content) {
            (Content::Halves(ours), Content::Halves(theirs)) if a.fork == b.fork => {
                self.recent.resize(RECENT, None);
                let (digests, slot) = ([a.digest, b.digest], (a.digest ^ b.digest >> 32) as usize % RECENT);
                if let Some((_, union)) = self.recent[slot].as_ref().filter(|(known, _)| *known == digests) {
                    return union.clone();
                }
                let union = with_halves([a, b], [0, 1].map(|half| self.union(&ours[half], &theirs[half])));
                self.recent[slot] = Some((digests, union.clone()));
                union
            }
            (Content::Halves(halves), _) => {
                let (mut halves, half) = (halves.clone(), a.half(b.key));
                halves[half] = self.union(&halves[half], b);
                with_halves([a, a], halves)
            }
            (Content::Time(time), _) => if *time >= Clock(Some(b.clone())).time(a.key) { a } else { b }.clone(),
        }
    }
}

/// A node like the candidates that has these halves. It is one of them if it can be.
fn with_halves(candidates: [&Rc<Node>; 2], halves: [Rc<Node>; 2]) -> Rc<Node> {
    let digest = halves[0].digest.wrapping_add(halves[1].digest);
    let found = candidates.into_iter().find(|node| node.digest == digest).cloned();
    found.unwrap_or_else(|| Node::branch(candidates[0].fork, halves))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unions_agree_with_those_of_arrays() {
        const KEYS: usize = 50;
        let key = |k: usize| (k as u64).pow(7);
        let (mut merger, mut clocks) = (Merger::default(), vec![(Clock::default(), [0; KEYS]); 20]);
        let mut draws = (0u32..).map(|n| hash(0, n) as usize);
        let mut below = |limit: usize| draws.next().unwrap() % limit;
        for _ in 0..3000 {
            let (fresh, time) = (below(KEYS), below(100) as u32);
            let single = (Clock::of(key(fresh), time), std::array::from_fn(|k| if k == fresh { time } else { 0 }));
            let other = if below(2) == 0 { single } else { clocks[below(20)].clone() };
            let (clock, times) = &mut clocks[below(20)];
            if below(8) == 0 {
                (*clock, *times) = (Clock::default(), [0; KEYS]);
            }
            merger.merge(clock, &other.0);
            *times = std::array::from_fn(|k| times[k].max(other.1[k]));
            assert_eq!(std::array::from_fn(|k| clock.time(key(k))), *times);
        }
    }
}
