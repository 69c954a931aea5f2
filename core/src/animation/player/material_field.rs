//! The fields of a material that tracks can drive.

use crate::{
    animation::clip::{Floats, Sample, SampleKind},
    base::graphics::Material,
    ecs::reflection::PropertyError,
};

/// Reads a field and, given a value, replaces it.
type Access = fn(&mut Material, Option<&Sample>) -> Option<Sample>;

fn exchange<T: Floats + Copy>(field: &mut T, new: Option<&Sample>) -> Option<Sample> {
    let old = field.to_floats();
    *field = new.map_or(*field, T::from_floats);
    Some(old)
}

macro_rules! fields {
    ($($plain:ident)*; $($texture:ident)*; $($index:literal)*; $($finish:ident)*) => {
        &[
            $((stringify!($plain), |material, new| exchange(&mut material.$plain, new)),)*
            $(
                fields!($texture.offset), fields!($texture.rotation), fields!($texture.scale),
            )*
            $((concat!("parameters.", $index), |material, new| exchange(&mut material.parameters[$index], new)),)*
            $((concat!("finish.", stringify!($finish)), |material, new| exchange(&mut material.finish.$finish, new)),)*
        ]
    };
    ($texture:ident . $field:ident) => {
        (concat!(stringify!($texture), ".", stringify!($field)), |material, new| {
            exchange(&mut material.$texture.as_mut()?.$field, new)
        })
    };
}

/// Save files hold positions in this list, so it may only grow at its end.
const FIELDS: &[(&str, Access)] = fields!(
    base_color metallic roughness normal_scale occlusion_strength emissive emissive_strength alpha_cutoff;
    base_color_texture metallic_roughness_texture normal_texture occlusion_texture emissive_texture;
    0 1 2 3;
    ior specular specular_color transmission clearcoat clearcoat_roughness clearcoat_normal_scale
);

/// A field of any material, or one float of it.
#[derive(Clone, Copy)]
pub(super) struct MaterialField {
    pub position: u8,
    pub float: Option<usize>,
}

impl MaterialField {
    pub fn named(name: &str) -> Result<Self, PropertyError> {
        let position = |name| Some(FIELDS.iter().position(|field| field.0 == name)? as u8);
        let part = || {
            let (whole, part) = name.rsplit_once('.')?;
            let float =
                ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&known| known == part)?;
            Some(MaterialField { position: position(whole)?, float: Some(float % 4) })
        };
        let whole = position(name).map(|position| MaterialField { position, float: None });
        whole.or_else(part).ok_or_else(|| PropertyError::Unknown {
            path: format!("Material.{name}"),
            part: name.into(),
            known: FIELDS.iter().map(|field| field.0).collect(),
        })
    }

    /// All of the field, if the material has it and it has the float.
    pub fn read(self, material: &Material) -> Option<Sample> {
        let whole = FIELDS.get(usize::from(self.position))?.1(&mut material.clone(), None)?;
        self.float
            .is_none_or(|float| whole.kind != SampleKind::Scalar && float < whole.kind.width())
            .then_some(whole)
    }

    pub fn whole(position: u8) -> Self {
        MaterialField { position, float: None }
    }

    /// Replaces all of the field, if the material has it.
    pub fn write(self, material: &mut Material, value: &Sample) {
        FIELDS[usize::from(self.position)].1(material, Some(value));
    }

    /// The part of `whole` that keys of this kind drive, or else the name of its type.
    pub fn narrow(self, whole: Sample, kind: SampleKind) -> Result<Sample, &'static str> {
        let own = self.float.map_or(whole.kind, |_| SampleKind::Scalar);
        let fits = own == kind || (own, kind) == (SampleKind::Vec4, SampleKind::Vec3);
        let floats = &whole.floats[self.float.unwrap_or(0)..];
        fits.then(|| Sample::new(kind, &floats[..kind.width()])).ok_or(own.name())
    }
}
