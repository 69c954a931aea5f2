//! Draws small scenes on a real driver and checks their pixels. A validation error fails a test.

mod animation_lod;
mod cameras;
mod defaults;
mod deformation;
mod embedding;
mod equivalence;
mod lights;
mod materials;
mod picking;
mod scale;
mod studio;
