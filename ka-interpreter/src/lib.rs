//! The reference device of kernel-abstractions, which needs no driver.
