//! Cases recorded from Babylon.js, run through the public API: a module for each file.

mod actions;
mod animated;
mod cases;
mod easing;
mod keyframes;
mod lockstep;
mod loops;
mod weights;
