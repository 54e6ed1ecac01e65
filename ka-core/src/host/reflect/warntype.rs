//! The report of what will be slow, by source line.

use crate::driver::{DeviceInfo, Feature, Listing, Warning};
use ka_ir::{Kernel, Op, Piece, Site, Stmt, StmtKind, Type, Value};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// Merges the backend's `warnings` with what the IR itself shows.
pub(super) fn report(kernel: &Kernel, info: &DeviceInfo, listing: &Listing, mut warnings: Vec<Warning>) -> String {
    warnings.extend_from_slice(&listing.warnings);
    let mut finder =
        Finder { kernel, cheap_checks: &listing.cheap_checks, slow_f64: !info.has(Feature::FastF64), warnings };
    finder.block(&kernel.body, false);
    let mut warnings = finder.warnings;
    warnings.retain(|warning| !is_ours(warning.at.file));
    if warnings.is_empty() {
        return "nothing was found that will be slow\n".into();
    }
    warnings.sort();
    warnings.dedup_by(|a, b| (a.at, &a.message) == (b.at, &b.message));
    warnings.sort_by_key(|warning| Reverse(warning.cost));
    warnings.iter().map(|warning| format!("{}: {}\n", warning.at, warning.message)).collect()
}

/// The folder of a crate of `ka`'s that has kernels. A user can do nothing about its lines.
pub struct OwnSource(pub &'static str);

inventory::collect!(OwnSource);

fn is_ours(file: &str) -> bool {
    inventory::iter::<OwnSource>().any(|own| file.starts_with(own.0))
}

struct Finder<'k> {
    kernel: &'k Kernel,
    cheap_checks: &'k FxHashSet<Site>,
    slow_f64: bool,
    warnings: Vec<Warning>,
}

impl Finder<'_> {
    fn block(&mut self, block: &[Stmt], in_loop: bool) {
        for stmt in block {
            let finding = match stmt.kind {
                StmtKind::Let(value) if self.slow_f64 && self.computes_in_f64(value) => {
                    Some((stmt.at, "f64 arithmetic is slow on this device; use f32 if that is precise enough"))
                }
                StmtKind::Check { site, .. }
                    if in_loop && self.is_bounds_check(site) && !self.cheap_checks.contains(&site) =>
                {
                    Some((
                        self.kernel.sites[site].at,
                        "a bounds check is left in a loop; loop up to the `len()` of what is indexed, or iterate over it",
                    ))
                }
                _ => None,
            };
            self.warnings.extend(finding.map(|(at, message)| Warning { at, message: message.into(), cost: 0 }));
            let in_loop = in_loop || stmt.is_loop();
            stmt.kind.blocks().for_each(|inner| self.block(inner, in_loop));
        }
    }

    /// Merely moving an `f64` is as fast as moving any 8 bytes.
    fn computes_in_f64(&self, value: Value) -> bool {
        let op = self.kernel.op(value);
        let mut has_f64 = self.kernel.ty(value) == Type::F64;
        op.for_each_operand(|operand| has_f64 |= self.kernel.ty(operand) == Type::F64);
        has_f64 && !matches!(op, Op::Get(_) | Op::Load(_) | Op::Select(..) | Op::Bitcast(_))
    }

    /// The IR has one kind of check, so this goes by Rust's wording for a bad index or range.
    fn is_bounds_check(&self, site: Site) -> bool {
        self.kernel.sites[site].message.iter().any(
            |piece| matches!(piece, Piece::Text(text) if text.contains("out of bounds") || text.contains("out of range")),
        )
    }
}
