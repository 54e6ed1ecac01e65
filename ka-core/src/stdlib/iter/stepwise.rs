//! Iterators that have only `next`, which is written in terms of their parts.

macro_rules! stepwise {
    ($(impl[$($generic:tt)*] $ty:ty, |$parts:pat_param| $next:expr;)*) => {$(
        #[twins]
        impl<$($generic)*> DeviceIterator for $ty {
            fn next(&mut self) -> Option<Self::Item> {
                let $parts = self.parts();
                $next
            }
        }
    )*};
}
pub(super) use stepwise;
