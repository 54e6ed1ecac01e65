//! Whole routines, written as they would be for the host. Only the attributes are added.

mod codecs;
mod geometry;
mod numerics;
mod simulations;
mod text;
