//! What every backend must do. It runs on the device that `KA_DEVICE` names, or else on the best one.

#[macro_use]
mod support;

mod algorithms;
mod arguments;
mod atomics;
mod control_flow;
mod copies;
mod dispatch;
mod faults;
mod halves;
mod hazards;
mod items;
mod iterators;
mod language;
mod library;
#[cfg(all(feature = "vulkan", not(target_vendor = "apple")))]
mod metal_stand_in;
mod numbers;
mod printing;
mod profiles;
mod references;
mod routines;
mod special_functions;
mod std_methods;
mod streams;
mod subgroups;
mod subtleties;
mod tour;
mod views;
