use tierra_core::{Component, glam::Vec4};

/// The component that gives a material's [shader](tierra_core::Shader) four floats of one instance, as its `values`.
///
/// A graphic gets those of the nearest entity at or above it that has any, or else zeros. The graphics of a rig start
/// looking at its root. They do not split a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShaderValues(pub Vec4);

impl Component for ShaderValues {}
