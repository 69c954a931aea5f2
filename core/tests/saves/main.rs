//! Save files and recordings, across updates of a game and of the engine.

mod common;
mod damaged;
mod edits;
mod equal_states;
mod fields;
mod prefabs;
mod random_changes;
mod recordings;
mod released;
mod systems;
mod types;
mod values;
mod village;
