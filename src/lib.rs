//! Write a compute kernel once, in ordinary stable Rust, and run it on a CPU or a GPU.
