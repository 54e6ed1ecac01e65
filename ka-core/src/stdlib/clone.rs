//! `Clone`. Nothing in a kernel owns anything, so a derived clone is a copy. So is that of a `Copy` type, as std
//! requires. Any other may be written by hand in an `impl` that no macro saw, and is refused.

use crate::roster::Roster;
use crate::value::AdtDef;
use ka_macros::twins;

/// A type whose `Clone` is written by hand. Only a call on that very type finds its twin.
pub struct OwnClone {
    /// Where the `impl` is.
    pub module: &'static str,
    /// The type's name, with no path.
    pub name: &'static str,
}

/// Those of the whole program.
pub static OWN_CLONES: Roster<OwnClone> = Roster::empty();

/// A generic type has no path that its `impl` could name, so this goes by the crate and the name.
fn has_own_clone(&AdtDef { path, .. }: &AdtDef) -> bool {
    OWN_CLONES.all().iter().any(|own| {
        path.rsplit("::").next() == Some(own.name) && path.split("::").next() == own.module.split("::").next()
    })
}

#[twins]
pub fn cloned<T>(value: &T) -> T {
    builtin!(|cx, [value]| {
        let val = cx.load(&cx.referent(value)?)?;
        if let Some(path) = cx.find_adt(&val, has_own_clone) {
            return cx.unsupported(format_args!(
                "a kernel can't reach the hand-written `Clone` of `{path}` through generic code or another type: \
                 call `.clone()` on that type itself, or derive it"
            ));
        }
        if let Some(path) = cx.find_adt(&val, |own| !own.is_copy && !own.derives_clone) {
            return cx.unsupported(format_args!(
                "a kernel can't tell how `{path}` is cloned: add `#[ka::device]` above its `derive(Clone)`, or to its \
                 `impl Clone`"
            ));
        }
        Ok(val)
    })
}

#[twins(CloneTwins)]
impl<T: Clone> T {
    fn clone(&self) -> Self {
        cloned(self)
    }

    fn clone_from(&mut self, source: &Self) {
        *self = cloned(source);
    }
}
