//! The table of functions that backends replace.

use crate::description::Callee;
use crate::driver::is_backend_name;
use crate::kernel::Target;
use crate::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::sync::LazyLock;

/// The backend name that stands for every GPU.
const ANY_GPU: &str = "gpu";

/// What `#[ka::device_override]` registers.
pub struct Override {
    /// Where it applies.
    pub backend: &'static str,
    /// The replacement's name.
    pub name: &'static str,
    /// The replacement's file and line.
    pub at: (&'static str, u32),
    /// Gives the function that is replaced, and its replacement.
    pub functions: fn() -> (Callee, Callee),
}

inventory::collect!(Override);

static TABLE: LazyLock<FxHashMap<TypeId, Vec<&'static Override>>> = LazyLock::new(|| {
    let mut table = FxHashMap::<_, Vec<_>>::default();
    for entry in inventory::iter::<Override> {
        table.entry((entry.functions)().0.key).or_default().push(entry);
    }
    table.values_mut().for_each(|entries| entries.sort_by_key(|entry| entry.at));
    table
});

impl Override {
    /// What `target` runs for `callee`: its backend's override, else the one for GPUs, else `callee`.
    pub(super) fn resolve(callee: Callee, target: &Target) -> Result<Callee> {
        let Some(entries) = TABLE.get(&callee.key) else { return Ok(callee) };
        let invalid = |message| Err(Error::new(ErrorKind::InvalidInput, message));
        if let Some(entry) = entries.iter().find(|entry| entry.backend != ANY_GPU && !is_backend_name(entry.backend)) {
            return invalid(format!("the override {entry} is for {:?}, which is no backend's name", entry.backend));
        }
        for backend in target.backend.into_iter().chain(target.is_gpu.then_some(ANY_GPU)) {
            let mut matching = entries.iter().filter(|entry| entry.backend == backend);
            match (matching.next(), matching.next()) {
                (None, _) => {}
                (Some(only), None) => return Ok((only.functions)().1),
                (Some(first), Some(second)) => {
                    let name = (callee.describe)().name;
                    return invalid(format!(
                        "`{name}` has two overrides for {backend:?}, {first} and {second}: remove one"
                    ));
                }
            }
        }
        Ok(callee)
    }
}

impl std::fmt::Display for Override {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` at {}:{}", self.name, self.at.0, self.at.1)
    }
}
