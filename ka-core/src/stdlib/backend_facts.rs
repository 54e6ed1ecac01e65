//! What the library asks of the backend that it is lowered for, which answers with an override.

/// Whether the driver promises to deal consecutive items to a subgroup's lanes. A backend whose driver only
/// tends to overrides this, and kernels then check as they start.
#[ka_macros::device]
pub fn promises_lane_order() -> bool {
    true
}

/// Whether `get_unchecked` checks its index all the same. A backend that is made for checking overrides this.
#[ka_macros::device]
pub fn checks_unsafe_code() -> bool {
    false
}
