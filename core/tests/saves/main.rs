//! Save files and recordings, across updates of a game and of the engine.

mod released;
mod village;
