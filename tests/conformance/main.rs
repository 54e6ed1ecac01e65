//! What every backend must do. It runs on the device that `KA_DEVICE` names, or else on the best one.

mod hazards;
mod language;
mod tour;
