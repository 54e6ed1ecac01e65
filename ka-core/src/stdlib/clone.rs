//! `Clone`. Nothing in a kernel owns anything, so a derived clone is a copy. std requires that of a `Copy` type too, and
//! the host tries it out. Any other may be written by hand in an `impl` that no macro saw, and is refused.

use ka_macros::twins;

#[twins]
pub fn cloned<T>(value: &T) -> T {
    builtin!(|cx, [value]| {
        let val = cx.load(&cx.referent(value)?)?;
        if let Some(path) = cx.find_adt(&val, |own| own.cloning.is_own) {
            return cx.unsupported(format_args!(
                "a kernel can't reach the hand-written `Clone` of `{path}` through generic code or another type: \
                 call `.clone()` on that type itself, or derive it"
            ));
        }
        if let Some(path) = cx.find_adt(&val, |own| !own.cloning.is_copy && !own.cloning.is_derived) {
            return cx.unsupported(format_args!(
                "a kernel can't tell how `{path}` is cloned: add `#[ka::device]` above its `derive(Clone)`, or to its \
                 `impl Clone`"
            ));
        }
        if let Some(path) = cx.find_adt(&val, |own| !own.cloning.is_derived && (own.cloning.differs)()) {
            return cx.unsupported(format_args!(
                "the `Clone` of `{path}` is no copy, and a kernel can't see it: add `#[ka::device]` to its `impl Clone`"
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
