use glam::{Vec2, Vec3, Vec4};

/// What each run of indices draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// One pixel for each index.
    Points,
    /// A line, one pixel wide, for each two indices.
    Lines,
    /// A triangle for each three indices, counter-clockwise seen from the front.
    #[default]
    Triangles,
}

impl Topology {
    /// How many indices make one point, line or triangle.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

/// Editable vertex data, which [`Primitive::new`](super::Primitive::new) checks and bakes.
///
/// Every list of attributes is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// What the indices draw.
    pub topology: Topology,
    /// A whole number of points, lines or triangles. `None` takes the vertices in order.
    pub indices: Option<Vec<u32>>,
    /// Where the vertices are. All must be finite.
    pub positions: Vec<Vec3>,
    /// Without normals, triangles are shaded flat, and points and lines are not lit.
    pub normals: Vec<Vec3>,
    /// The direction of growing U, with the bitangent's sign in `w`. Without tangents, normal
    /// maps take their frame from the UVs.
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates, with (0, 0) at an image's top left.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA, multiplied into the base colour.
    pub colors: Vec<Vec4>,
    /// Indices into a [`Skin`](super::Skin)'s joints.
    pub joints: Vec<[u16; 4]>,
    /// How much each of `joints` pulls. Baking scales them to sum to 1; a vertex whose weights
    /// are all 0 follows its first joint.
    pub weights: Vec<[f32; 4]>,
    /// Up to three further sets of joints and weights, for vertices that more than four joints pull.
    pub more_influences: Vec<Influences>,
    /// Displacements that are weighted and added before skinning.
    pub morph_targets: Vec<MorphTarget>,
}

/// Four more joints for each vertex of a [`Geometry`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influences {
    /// As [`Geometry::joints`].
    pub joints: Vec<[u16; 4]>,
    /// As [`Geometry::weights`].
    pub weights: Vec<[f32; 4]>,
}

/// Displacements of a [`Geometry`]'s vertices. Each list is empty or has one entry per vertex.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Added to the positions. All must be finite.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents' directions.
    pub tangents: Vec<Vec3>,
}

/// Why a [`Geometry`] cannot be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum MeshError {
    #[error("there are {len} {attribute} for {vertices} vertices")]
    AttributeLength { attribute: &'static str, len: usize, vertices: usize },
    #[error("index {index} is out of range for {vertices} vertices")]
    IndexOutOfRange { index: u32, vertices: usize },
    #[error("{count} indices do not make a whole number of {topology:?}")]
    IncompleteElement { count: usize, topology: Topology },
    #[error("the {attribute} of vertex {vertex} are not finite")]
    NotFinite { attribute: &'static str, vertex: usize },
    #[error("vertex {vertex} has a negative joint weight")]
    NegativeWeight { vertex: usize },
    #[error("there are {0} further sets of joints, and at most 3 are allowed")]
    TooManyInfluences(usize),
}

impl Geometry {
    /// The most joints that can pull one vertex.
    pub const MOST_JOINTS: usize = 16;

    /// Triangles with these corners and no other attributes.
    pub fn new(positions: Vec<Vec3>) -> Self {
        Self { positions, ..Self::default() }
    }

    /// The vertices in the order they are drawn, whether or not there is an index list.
    pub fn drawn_indices(&self) -> impl ExactSizeIterator<Item = u32> + '_ {
        let count = self.indices.as_ref().map_or(self.positions.len(), Vec::len);
        (0..count).map(|i| self.indices.as_ref().map_or(i as u32, |indices| indices[i]))
    }

    /// Each set of joints with its weights, from the first on. There is none unless it is skinned.
    pub fn influences(&self) -> impl Iterator<Item = (&[[u16; 4]], &[[f32; 4]])> + Clone {
        let more = self.more_influences.iter().map(|it| (&it.joints[..], &it.weights[..]));
        std::iter::once((&self.joints[..], &self.weights[..]))
            .filter(|it| !it.0.is_empty())
            .chain(more)
    }

    /// The joints that have any weight on a vertex, with those weights.
    pub fn pulls(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> + Clone {
        let sets = self
            .influences()
            .filter_map(move |(joints, weights)| joints.get(vertex).zip(weights.get(vertex)));
        sets.flat_map(|(&joints, &weights)| joints.into_iter().zip(weights))
            .filter(|&(_, weight)| weight > 0.0)
    }

    pub(crate) fn influences_mut(
        &mut self,
    ) -> impl Iterator<Item = (&mut Vec<[u16; 4]>, &mut Vec<[f32; 4]>)> {
        let more = self.more_influences.iter_mut().map(|it| (&mut it.joints, &mut it.weights));
        std::iter::once((&mut self.joints, &mut self.weights)).chain(more)
    }

    pub(super) fn check(&self) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        let skinned = self.influences().next().is_some() || !self.weights.is_empty();
        if self.more_influences.len() >= Self::MOST_JOINTS / 4 {
            return Err(MeshError::TooManyInfluences(self.more_influences.len()));
        }
        let length = |attribute, len, required: bool| match len {
            0 if !required => Ok(()),
            _ if len == vertices => Ok(()),
            _ => Err(MeshError::AttributeLength { attribute, len, vertices }),
        };
        length("normals", self.normals.len(), false)?;
        length("tangents", self.tangents.len(), false)?;
        length("UVs in set 0", self.uvs[0].len(), false)?;
        length("UVs in set 1", self.uvs[1].len(), false)?;
        length("colours", self.colors.len(), false)?;
        length("sets of joints", self.joints.len(), skinned)?;
        length("sets of joint weights", self.weights.len(), skinned)?;
        for Influences { joints, weights } in &self.more_influences {
            length("further sets of joints", joints.len(), true)?;
            length("further sets of joint weights", weights.len(), true)?;
        }
        for target in &self.morph_targets {
            length("morphed positions", target.positions.len(), false)?;
            length("morphed normals", target.normals.len(), false)?;
            length("morphed tangents", target.tangents.len(), false)?;
            finite("morph displacements", target.positions.iter().map(|p| p.is_finite()))?;
        }
        finite("coordinates", self.positions.iter().map(|p| p.is_finite()))?;
        finite(
            "joint weights",
            (0..self.weights.len()).map(|vertex| self.total_weight(vertex).is_finite()),
        )?;
        for (_, weights) in self.influences() {
            if let Some(vertex) = weights.iter().position(|w| w.iter().any(|&w| w < 0.0)) {
                return Err(MeshError::NegativeWeight { vertex });
            }
        }
        if let Some(index) = self.drawn_indices().find(|&index| index as usize >= vertices) {
            return Err(MeshError::IndexOutOfRange { index, vertices });
        }
        let count = self.drawn_indices().len();
        if !count.is_multiple_of(self.topology.corners()) {
            return Err(MeshError::IncompleteElement { count, topology: self.topology });
        }
        Ok(())
    }

    /// Makes weights sum to 1, and points unused influences at joint 0, since exporters leave
    /// any number there.
    pub(super) fn normalize_weights(&mut self) {
        for vertex in 0..self.weights.len() {
            let sum = self.total_weight(vertex);
            if sum == 0.0 {
                self.weights[vertex] = [1.0, 0.0, 0.0, 0.0];
            }
            for (joints, weights) in self.influences_mut() {
                for (joint, weight) in joints[vertex].iter_mut().zip(&mut weights[vertex]) {
                    *weight /= if sum == 0.0 { 1.0 } else { sum };
                    *joint = if *weight == 0.0 { 0 } else { *joint };
                }
            }
        }
    }

    fn total_weight(&self, vertex: usize) -> f32 {
        self.influences().flat_map(|(_, weights)| weights[vertex]).sum()
    }
}

fn finite(attribute: &'static str, mut each: impl Iterator<Item = bool>) -> Result<(), MeshError> {
    each.position(|finite| !finite)
        .map_or(Ok(()), |vertex| Err(MeshError::NotFinite { attribute, vertex }))
}
