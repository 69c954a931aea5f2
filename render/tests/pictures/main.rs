//! Draws small scenes on a real driver and checks their pixels. A validation error fails a test.

mod animation_lod;
mod cameras;
mod defaults;
mod deformation;
mod detail;
mod embedding;
mod equivalence;
mod lights;
mod materials;
mod occlusion;
mod picking;
mod scale;
mod studio;
mod uploads;
