//! The launches of a kernel that are tuned together.

use ka_ir::{Builtin, Kernel, MAX_RANK, Op, Param};

/// Launches that have some numbers in common, and are of about one shape.
pub(super) struct Class {
    /// The bits of each scalar that is the same in all.
    pub scalars: Vec<(Param, u64)>,
    /// Each extent that is.
    pub extents: [Option<u64>; MAX_RANK],
    /// That of one of them.
    pub shape: Vec<u64>,
}

impl Class {
    /// What suits one shape may not suit one that is this many times as long or as short.
    const SPREAD: u64 = 4;

    pub fn has(&self, shape: &[u64], scalars: &[u64]) -> bool {
        let is_near = |((&extent, &usual), fixed): ((&u64, &u64), &Option<u64>)| {
            fixed.map_or(extent.max(usual) / Self::SPREAD < extent.min(usual), |fixed| fixed == extent)
        };
        self.scalars.iter().all(|&(param, bits)| scalars[param.index()] == bits)
            && shape.iter().zip(&self.shape).zip(&self.extents).all(is_near)
    }

    /// Keeps only the numbers that `other` has too.
    pub fn widen(&mut self, other: &Self) {
        self.scalars.retain(|scalar| other.scalars.contains(scalar));
        self.extents = std::array::from_fn(|d| self.extents[d].filter(|&own| other.extents[d] == Some(own)));
    }

    pub fn has_constants(&self) -> bool {
        !self.scalars.is_empty() || self.extents.iter().any(Option::is_some)
    }

    /// Writes its numbers into a kernel.
    pub fn specialise(&self, kernel: &mut Kernel) {
        kernel.extents = self.extents;
        kernel.fix_ambients(|op| match *op {
            Op::Param(param) => self.scalars.iter().find(|it| it.0 == param).map(|it| it.1),
            Op::Builtin(Builtin::GlobalShape(d)) => self.extents[usize::from(d)],
            _ => None,
        });
    }

    /// Its numbers, and the order of magnitude of each extent that changes.
    pub fn describe(&self, kernel: &Kernel) -> String {
        let extent = |(usual, fixed): (&u64, &Option<u64>)| {
            fixed.map_or_else(|| format!("about {}", 1u64 << usual.ilog2()), |fixed| fixed.to_string())
        };
        let scalars = self.scalars.iter().map(|&(param, bits)| {
            let def = &kernel.params[param];
            format!(", {} = {}", def.name.escape_debug(), ka_ir::Constant::from_bits(def.ty, bits))
        });
        let range = Vec::from_iter(self.shape.iter().zip(&self.extents).map(extent)).join(", ");
        format!("the range [{range}]{}", String::from_iter(scalars))
    }
}
