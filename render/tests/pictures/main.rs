//! Draws small scenes on a real driver and checks their pixels. A validation error fails a test.
//!
//! To look at them, set `TIERRA_PHOTOS` to a folder: each is saved there as a PPM.

mod animation_lod;
mod cameras;
mod defaults;
mod deformation;
mod detail;
mod embedding;
mod equivalence;
mod exports;
mod film;
mod finishes;
mod labels;
mod lamps;
mod lights;
mod materials;
mod occlusion;
mod particles;
mod picking;
mod preparation;
mod scale;
mod shaders;
mod studio;
mod uploads;
