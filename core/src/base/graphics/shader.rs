use crate::Asset;

/// WGSL for a [`Material`](super::Material). It defines `fn shade(surface: Surface) -> Surface`, or
/// [`displace`](Shader::displacing), or both. The rendering manual lists what they can read and change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    source: String,
    /// The bits of a float.
    reach: Option<u32>,
}

impl Asset for Shader {
    const KIND: &str = "shader";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

impl Shader {
    /// Wraps WGSL source. The renderer compiles it when it is first drawn.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), reach: None }
    }

    /// Says that it defines `fn displace(point: MeshPoint) -> MeshPoint`, which moves each vertex by at most
    /// `reach` units of the world. Culling counts on that.
    #[must_use]
    pub fn displacing(self, reach: f32) -> Self {
        Self { reach: Some(reach.abs().min(f32::MAX).to_bits()), ..self }
    }

    /// How far it moves vertices, if it does.
    pub fn reach(&self) -> Option<f32> {
        self.reach.map(f32::from_bits)
    }

    /// The WGSL source.
    pub fn source(&self) -> &str {
        &self.source
    }
}
