//! The limit on a kernel's size, once every call is inlined.

use super::{Flow, Lowering};
use crate::ErrorKind;
use crate::description::{Body, Fact, Function};
use rustc_hash::FxHashMap;
use std::any::TypeId;

const MAX_EXPRESSIONS: u32 = 1 << 22;
/// Here lowering looks ahead, so that it need not go all the way to the limit. It can't at the start,
/// since much of a kernel may be in branches that constants rule out.
const LOOK_AHEAD_AT: u32 = MAX_EXPRESSIONS / 32;

impl Lowering {
    pub(super) fn count_expression(&mut self) -> Flow<()> {
        self.expressions += 1;
        let mut size = self.expressions;
        if size == LOOK_AHEAD_AT {
            let kernel = self.frames[0].function.clone();
            size = self.inlined_size(&kernel, &mut FxHashMap::default());
        }
        if size <= MAX_EXPRESSIONS {
            return Ok(());
        }
        self.blame_recursion()?;
        let reason = format!(
            "with every call inlined it has over {MAX_EXPRESSIONS} expressions: turn repeated calls into loops"
        );
        self.refuse(ErrorKind::LimitExceeded, reason)
    }

    /// At least how many expressions the user wrote in a function and in all that it calls.
    fn inlined_size(&mut self, function: &Function, known: &mut FxHashMap<TypeId, u32>) -> u32 {
        let Body::Source(source) = &function.body else { return 0 };
        if source.syntax.is_library {
            return 0;
        }
        let mut size = source.facts.len() as u32;
        for fact in &source.facts {
            let &(Fact::Callee(callee) | Fact::Checked(callee, _)) = fact else { continue };
            if !known.contains_key(&callee.key) {
                // Recursion and bad overrides are reported if lowering comes to them.
                known.insert(callee.key, 0);
                let own = self.resolve(callee).map_or(0, |function| self.inlined_size(&function, known));
                known.insert(callee.key, own);
            }
            size = size.saturating_add(known[&callee.key]);
        }
        size
    }
}
