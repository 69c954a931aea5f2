//! The importer, the simplifier and the built-in character, through the public API.

mod accessors;
mod animation;
mod character;
mod compression;
mod exports;
mod files;
mod fixture;
mod geometry;
mod lod;
mod materials;
mod refusals;
mod samples;
mod scenes;
mod shared_clips;
mod trimming;
