//! What an item has besides its arguments: state that any function can reach, and the launch's seed.

use super::emit::Blocks;
use super::{Flow, Lowering, Val};
use ka_ir::{ParamRole, Type};
use std::any::TypeId;

impl Lowering {
    /// What `make`, which captures nothing, returns when it is called as the item starts. It is
    /// called once for each `key`, and only in a kernel that asks.
    pub(crate) fn once(&mut self, key: TypeId, make: Val) -> Flow<Val> {
        if let Some(state) = self.hidden_state.get(&key) {
            return Ok(state.clone());
        }
        let (block, state) = self.new_block(|cx| cx.call_value(cx.fixed(make), Vec::new()));
        self.blocks.insert(Blocks::start(), block);
        self.hidden_state.insert(key, state?);
        Ok(self.hidden_state[&key].clone())
    }

    /// Declares the seed, which is the last parameter. Only [`once`](Self::once) leads here.
    pub(crate) fn seed(&mut self) -> Val {
        self.needs.has_seed = true;
        self.new_param(Type::U64, ParamRole::Plain, "seed").into()
    }
}
