//! Tierra's batched wgpu renderer.
