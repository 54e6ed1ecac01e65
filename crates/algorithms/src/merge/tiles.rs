//! The merge sort, where a group takes each piece. Inside a tile, its items share a merge out as groups do.

use super::Level;
use super::pair::{Pair, Shares, merge};
use crate::cut::piece;
use crate::tile::{self, GROUP};
use ka_core::{Closure, Element, Shared, barrier, device, group, group_id, kernel, local_id, shared};
use std::cmp::Ordering;

/// The elements in a block. A group keeps two tiles, and merges from one to the other.
#[device]
pub fn per_item<T>() -> usize {
    tile::block_len::<T>(44)
}

#[kernel]
pub fn sort_each<T: Element>(x: &mut [T], compare: &Closure<impl Fn(T, T) -> Ordering>, mut tiles: Shared<T>) {
    let (per_item, len) = (per_item::<T>(), x.len());
    let x = &mut x[piece(group_id(), GROUP * per_item, len)];
    let (mut from, mut to) = tiles.split_at_mut(GROUP * per_item);
    tile::load(from, per_item, x.len(), |at| x[at]);
    from[tile::own_block(per_item, x.len())].sort_by(|&a, &b| compare(a, b));
    let mut level = Level { len: x.len(), piece_len: per_item, span: 1 };
    while level.span * per_item < x.len() {
        barrier();
        merge_together(to, &from[..x.len()], level.pair(local_id()), compare);
        std::mem::swap(&mut from, &mut to);
        level.span *= 2;
    }
    tile::store(x, from, per_item);
}

#[kernel]
pub fn merge_each<T: Element>(
    to: &mut [T],
    from: &[T],
    splits: &[usize],
    overlaps: &[u32],
    level: Level,
    compare: &Closure<impl Fn(T, T) -> Ordering>,
    mut tiles: Shared<T>,
) {
    let (per_item, to) = (per_item::<T>(), &mut to[piece(group_id(), level.piece_len, level.len)]);
    let Shares { first, second } = level.safe_shares(group_id(), splits, overlaps);
    let pair = Pair { start: 0, middle: first.len(), end: to.len() };
    let (shares, merged) = tiles.split_at_mut(GROUP * per_item);
    let source = |at| if at < pair.middle { first.start + at } else { second.start + (at - pair.middle) };
    tile::load(shares, per_item, to.len(), |at| from[source(at)]);
    merge_together(merged, &shares[..to.len()], pair, compare);
    tile::store(to, merged, per_item);
}

/// Each item fills its block of `to`, from the `pair` that it is a part of.
#[device]
fn merge_together<T: Element>(to: &mut [T], from: &[T], pair: Pair, compare: &Closure<impl Fn(T, T) -> Ordering>) {
    let (item, block) = (local_id(), tile::own_block(per_item::<T>(), from.len()));
    let (splits, split) = (shared::<[u32; GROUP]>(), pair.split(from, block.start, compare));
    splits[item] = split as u32;
    barrier();
    let shares = pair.shares(block.clone(), split, || splits[item + 1] as usize);
    let none_overlap = group::all(shares.is_some());
    let shares = shares.filter(|_| none_overlap).unwrap_or(Shares::unmerged(block.clone()));
    merge(&mut to[block], from, shares, compare);
}
