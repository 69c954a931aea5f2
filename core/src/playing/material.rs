//! Tracks on materials. Assets are not in snapshots, so what tracks wrote to them is kept as state
//! beside them, and put back after a restore.

use std::collections::BTreeMap;

use crate::{
    animation::{Floats, Kind, MaterialValues, Sample},
    asset::Handle,
    graphics::Material,
    registry::PropertyError,
    world::World,
};

/// Reads a field and, given a value, replaces it.
type Access = fn(&mut Material, Option<&Sample>) -> Option<Sample>;

fn exchange<T: Floats + Copy>(field: &mut T, new: Option<&Sample>) -> Option<Sample> {
    let old = field.to_floats();
    *field = new.map_or(*field, T::from_floats);
    Some(old)
}

macro_rules! fields {
    ($($plain:ident)*; $($texture:ident)*; $($index:literal)*) => {
        &[
            $((stringify!($plain), |material, new| exchange(&mut material.$plain, new)),)*
            $(
                fields!($texture.offset), fields!($texture.rotation), fields!($texture.scale),
            )*
            $((concat!("parameters.", $index), |material, new| exchange(&mut material.parameters[$index], new)),)*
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
    0 1 2 3
);

/// A field of any material, or one float of it.
#[derive(Clone, Copy)]
pub(super) struct MaterialField {
    position: u8,
    float: Option<usize>,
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
            .is_none_or(|float| whole.kind != Kind::Scalar && float < whole.kind.width())
            .then_some(whole)
    }

    /// The part of `whole` that keys of this kind drive, or else the name of its type.
    pub fn narrow(self, whole: Sample, kind: Kind) -> Result<Sample, &'static str> {
        let own = self.float.map_or(whole.kind, |_| Kind::Scalar);
        let fits = own == kind || (own, kind) == (Kind::Vec4, Kind::Vec3);
        let floats = &whole.floats[self.float.unwrap_or(0)..];
        fits.then(|| Sample::new(kind, &floats[..kind.width()])).ok_or(own.name())
    }
}

/// For each field that the simulation has written: what it held before, and what was last written.
#[derive(Default)]
struct Written(BTreeMap<(Handle<Material>, u8), [Sample; 2]>);

impl World {
    pub(super) fn write_material(
        &mut self,
        material: Handle<Material>,
        field: MaterialField,
        value: &Sample,
        cosmetic: bool,
    ) -> Option<()> {
        let old = field.read(self.assets().get(material)?)?;
        let mut new = old;
        new.floats[field.float.unwrap_or(0)..]
            .iter_mut()
            .zip(&value.floats[..value.kind.width()])
            .for_each(|(a, b)| *a = *b);
        let key = (material, field.position);
        if new != old {
            self.set_material_field(key, &new);
        }
        if !cosmetic {
            self.with_attachment(|_, Written(written)| {
                written.entry(key).or_insert([old; 2])[1] = new
            });
            if self.resource::<MaterialValues>().is_none() {
                self.insert_resource(MaterialValues::default());
            }
            let MaterialValues(values) = self.resource_mut()?;
            match values.binary_search_by_key(&key, |entry| entry.0) {
                Ok(at) => values[at].1 = new,
                Err(at) => values.insert(at, (key, new)),
            }
        }
        Some(())
    }

    /// Makes the materials agree with a state that was restored.
    pub(crate) fn restore_materials(&mut self) {
        if self.resource::<MaterialValues>().is_none() && self.attachment::<Written>().is_none() {
            return;
        }
        self.with_attachment(|world, Written(written)| {
            for &(key, _) in world.resource().map_or(&[][..], |MaterialValues(values)| values) {
                let field = MaterialField { position: key.1, float: None };
                if let Some(now) =
                    world.assets().get(key.0).and_then(|material| field.read(material))
                {
                    written.entry(key).or_insert([now; 2]);
                }
            }
            for (key, [original, last]) in written {
                let values = world.resource().map_or(&[][..], |MaterialValues(values)| values);
                let wanted = values
                    .binary_search_by_key(key, |entry| entry.0)
                    .map_or(*original, |at| values[at].1);
                if std::mem::replace(last, wanted) != wanted {
                    world.set_material_field(*key, &wanted);
                }
            }
        });
    }

    fn set_material_field(&mut self, (material, position): (Handle<Material>, u8), value: &Sample) {
        if let Some(material) = self.scene.assets.get_mut(material) {
            FIELDS[usize::from(position)].1(material, Some(value));
        }
    }
}
