//! Turns elements into vectors of their fields and back, with shuffles that stay inside *blocks* of 16 bytes.
//!
//! Shuffles that cross blocks are slow before AVX-512, and they are what the C compiler would choose. So each
//! block of a vector deals with the few items whose lanes it has, and gets their elements from memory itself.

use super::Writer;
use super::code::put;
use ka_ir::Type;

pub const BLOCK_BYTES: u32 = 16;

/// The lanes of a block.
pub fn block_lanes(ty: Type) -> u32 {
    BLOCK_BYTES / ty.size()
}

pub fn shuffle(a: &str, b: &str, picks: impl IntoIterator<Item = u32>) -> String {
    format!("SHUFFLE({a}, {b}, {})", Vec::from_iter(picks.into_iter().map(|it| it.to_string())).join(", "))
}

impl Writer<'_> {
    pub fn shuffles_by_block(&self, ty: Type) -> bool {
        ty.size() >= 4 && self.plan.native_lanes == 8 && self.lanes * ty.size() >= 2 * BLOCK_BYTES
    }

    /// Deals numbered blocks out to `count` vectors in turn, and returns their names.
    pub fn parts_of_blocks(&mut self, ty: Type, count: u32, block: impl Fn(u32) -> String) -> Vec<String> {
        let vector = self.vector_type(ty);
        Vec::from_iter((0..count).map(|part| {
            let blocks = Vec::from_iter((0..self.lanes / block_lanes(ty)).map(|round| block(round * count + part)));
            self.as_written(ty, &format!("({vector})({})", blocks.join(", ")))
        }))
    }

    /// Stores each lane of as many vectors as a block has lanes, side by side, in that lane's `block`.
    pub fn scatter_blocks(&mut self, ty: Type, vectors: &[String], block: impl Fn(u32) -> String) {
        let (vectors, width) = (Vec::from_iter(vectors.iter().map(|it| self.as_written(ty, it))), block_lanes(ty));
        for in_block in 0..width {
            let blocks = self.pick_in_blocks(ty, |field| (&vectors[field as usize], in_block));
            for first in (0..self.lanes).step_by(width as usize) {
                put!(self, "{} = {};", block(first + in_block), shuffle(&blocks, &blocks, first..first + width));
            }
        }
    }

    /// A vector in which lane `k` of each block is lane `source(k).1` of that block in the vector `source(k).0`.
    pub fn pick_in_blocks<'v>(&mut self, ty: Type, source: impl Fn(u32) -> (&'v str, u32)) -> String {
        if block_lanes(ty) == 2 {
            let [(a, i), (b, j)] = [0, 1].map(source);
            return self.shuffle_blocks(ty, a, b, &[i], &[j]);
        }
        // Lanes are first taken with their neighbours, so that the next field finds the same shuffle done.
        let [(a, i), (b, j), (c, k), (d, l)] = [0, 1, 2, 3].map(source);
        let low = self.shuffle_blocks(ty, a, b, &[i & 2, i | 1], &[j & 2, j | 1]);
        let high = self.shuffle_blocks(ty, c, d, &[k & 2, k | 1], &[l & 2, l | 1]);
        self.shuffle_blocks(ty, &low, &high, &[i & 1, 2 + (j & 1)], &[k & 1, 2 + (l & 1)])
    }

    /// In each block, some lanes of `a` and then some of `b`.
    fn shuffle_blocks(&mut self, ty: Type, a: &str, b: &str, from_a: &[u32], from_b: &[u32]) -> String {
        let lanes = self.lanes;
        let in_block = from_a.iter().copied().chain(from_b.iter().map(|lane| lanes + lane));
        let blocks = (0..lanes).step_by(block_lanes(ty) as usize);
        self.as_written(ty, &shuffle(a, b, blocks.flat_map(|first| in_block.clone().map(move |lane| first + lane))))
    }

    /// Names a vector, and keeps the C compiler from merging it with the shuffles that use it.
    pub fn as_written(&mut self, ty: Type, vector: &str) -> String {
        let opaque = format!("{}({vector})", self.library.opaque(ty, self.lanes));
        self.name(ty, &opaque)
    }
}
