//! Primitives compressed with KHR_draco_mesh_compression.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};

use super::accessor::{Component, check_width};
use super::document::Document;
use super::schema::{Accessor, Draco};
use crate::error::{Result, fail};

pub struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    pub fn decode(document: &Document, draco: &Draco) -> Result<Self> {
        let budget = document.budget;
        let limits = DecodeLimits::default()
            .with_max_points(budget.limits.accessor_elements)
            .with_max_faces(budget.limits.accessor_elements / 3)
            .with_max_decoded_bytes(budget.left());
        let mut bytes = DecoderBuffer::new(document.view(draco.buffer_view)?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        match MeshDecoder::new().decode(&mut bytes, &mut mesh) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::LimitExceeded => {
                fail!(TooLarge, "the Draco data exceeds the limits: {error}")
            }
            Err(error) => fail!(Malformed, "the Draco data is corrupt: {error}"),
        }
        budget.spend(mesh.num_faces(), size_of::<[u32; 3]>())?;
        Ok(Self(mesh))
    }

    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    /// `None` for a point cloud.
    pub fn indices(&self) -> Option<Vec<u32>> {
        let faces = Some(self.0.faces()).filter(|faces| !faces.is_empty())?;
        Some(faces.iter().flatten().map(|point| point.0).collect())
    }

    /// Reads an attribute as its accessor describes it. The stream decides the number of
    /// vertices, since encoders weld and split them without always updating the accessors.
    pub fn floats<const N: usize>(
        &self,
        document: &Document,
        id: u32,
        accessor: &Accessor,
    ) -> Result<Vec<[f32; N]>> {
        check_width(accessor, N)?;
        let Some(attribute) = self.0.attribute_by_unique_id(id) else {
            fail!(OutOfBounds, "the Draco data has no attribute {id}");
        };
        let components = attribute.num_components();
        if usize::from(components) != N {
            fail!(Malformed, "Draco attribute {id} has {components} components, not {N}");
        }
        document.budget.spend(self.0.num_points(), size_of::<[f32; N]>())?;
        let mut values = attribute.read_f32s(self.0.num_points(), N);
        if accessor.normalized && attribute.data_type() != DataType::Float32 {
            let component = Component::from_code(accessor.component_type)?;
            values.iter_mut().for_each(|value| *value = component.normalise(*value));
        }
        Ok(values.as_chunks().0.to_vec())
    }
}
