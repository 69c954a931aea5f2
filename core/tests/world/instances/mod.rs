//! The instances of a rig share their nodes, and nothing but their cost may show it.

mod examples;
mod model;
mod random;
