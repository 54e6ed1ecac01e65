//! The CUDA and ROCm backends on the stand-in, and their offline compiles on the real compilers.

#![cfg(target_os = "linux")]

mod caching;
mod failures;
mod installation;
mod offline;
mod running;
mod streams;
mod support;
