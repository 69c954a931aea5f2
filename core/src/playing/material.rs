//! Tracks on materials. Assets are not in snapshots, so what tracks wrote to them is kept as state
//! beside them, and put back after a restore. A material shows the tracks of cosmetic entities too,
//! so the simulation's own values are remembered beneath those.

use std::collections::{BTreeMap, btree_map::Entry};

use crate::{
    animation::{Floats, Kind, MaterialValues, Sample},
    asset::Handle,
    graphics::Material,
    id,
    reflection::PropertyError,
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
    fn read(self, material: &Material) -> Option<Sample> {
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

/// A material, and a position in [`FIELDS`].
type Key = (Handle<Material>, u8);

/// For each field that the simulation has written: what it held before, and what was last written.
#[derive(Default)]
struct Written(BTreeMap<Key, [Sample; 2]>);

/// What a cosmetic track wrote to one float. It shows while the simulation's value is the one that it
/// was written over, so a rollback and its replay leave it as it was.
#[derive(Clone, Copy)]
struct Cover {
    value: f32,
    over: f32,
    is_shown: bool,
}

#[derive(Default)]
struct Covers {
    fields: BTreeMap<Key, [Option<Cover>; 4]>,
    /// How many fields there were when those of removed materials were last dropped.
    kept: usize,
}

/// Tells 0 from -0, as a checksum does.
fn is_same(first: &Sample, second: &Sample) -> bool {
    first.floats.map(f32::to_bits) == second.floats.map(f32::to_bits)
}

impl World {
    /// All of a field, as the tracks of entities of this kind see it.
    pub(super) fn read_material(
        &self,
        material: Handle<Material>,
        field: MaterialField,
        reader: id::Kind,
    ) -> Option<Sample> {
        let mut value = field.read(self.assets().get(material)?)?;
        let covers = self.attachment::<Covers>().filter(|_| reader == id::Kind::Simulated);
        let covers = covers.and_then(|covers| covers.fields.get(&(material, field.position)));
        for (float, cover) in value.floats.iter_mut().zip(covers.into_iter().flatten()) {
            // Any other value is one that the game has assigned since.
            let cover = cover.filter(|it| it.is_shown && it.value.to_bits() == float.to_bits());
            *float = cover.map_or(*float, |cover| cover.over);
        }
        Some(value)
    }

    pub(super) fn write_material(
        &mut self,
        material: Handle<Material>,
        field: MaterialField,
        value: &Sample,
        writer: id::Kind,
    ) -> Option<()> {
        let (key, first) = ((material, field.position), field.float.unwrap_or(0));
        let simulated = self.read_material(material, field, id::Kind::Simulated)?;
        let mut new = self.read_material(material, field, writer)?;
        let floats = first..first + value.kind.width();
        new.floats.get_mut(floats.clone())?.copy_from_slice(&value.floats[..floats.len()]);

        if writer == id::Kind::Cosmetic {
            let covers = self.covers_of(key)?;
            for (at, cover) in covers.iter_mut().enumerate().filter(|it| floats.contains(&it.0)) {
                let (value, over) = (new.floats[at], simulated.floats[at]);
                *cover = Some(Cover { value, over, is_shown: true });
            }
            self.show(key, &new);
            return Some(());
        }
        if !self.is_repeating_a_step()
            && let Some(covers) = self.attachment_mut::<Covers>()?.fields.get_mut(&key)
        {
            covers.get_mut(floats)?.fill(None);
        }
        self.show_simulated(key, new);
        self.attachment_mut::<Written>()?.0.entry(key).or_insert([simulated; 2])[1] = new;
        if self.resource::<MaterialValues>().is_none() {
            self.insert_resource(MaterialValues::default());
        }
        let MaterialValues(values) = self.resource_mut()?;
        match values.binary_search_by_key(&key, |entry| entry.0) {
            Ok(at) => values[at].1 = new,
            Err(at) => values.insert(at, (key, new)),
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
                if let Entry::Vacant(entry) = written.entry(key)
                    && let Some(now) = world.read_material(key.0, whole(key), id::Kind::Simulated)
                {
                    entry.insert([now; 2]);
                }
            }
            for (key, [original, last]) in written {
                let values = world.resource().map_or(&[][..], |MaterialValues(values)| values);
                let wanted = values
                    .binary_search_by_key(key, |entry| entry.0)
                    .map_or(*original, |at| values[at].1);
                if !is_same(&std::mem::replace(last, wanted), &wanted) {
                    world.show_simulated(*key, wanted);
                }
            }
        });
    }

    fn covers_of(&mut self, key: Key) -> Option<&mut [Option<Cover>; 4]> {
        if self.attachment::<Covers>().is_some_and(|it| it.fields.len() > 2 * it.kept) {
            self.with_attachment(|world, Covers { fields, kept }| {
                fields.retain(|&(material, _), _| world.assets().get(material).is_some());
                *kept = fields.len();
            });
        }
        Some(self.attachment_mut::<Covers>()?.fields.entry(key).or_default())
    }

    /// Gives a field the simulation's value, but for the floats that are covered.
    fn show_simulated(&mut self, key: Key, mut value: Sample) -> Option<()> {
        let shown = self.read_material(key.0, whole(key), id::Kind::Cosmetic)?;
        let covers = self.attachment_mut::<Covers>()?.fields.get_mut(&key).into_iter().flatten();
        for ((cover, float), shown) in covers.zip(&mut value.floats).zip(shown.floats) {
            cover.take_if(|it| it.is_shown && it.value.to_bits() != shown.to_bits());
            if let Some(cover) = cover {
                cover.is_shown = cover.over.to_bits() == float.to_bits();
                *float = if cover.is_shown { cover.value } else { *float };
            }
        }
        self.show(key, &value)
    }

    /// Leaves a material that has this value untouched, so that no renderer uploads it again.
    fn show(&mut self, key: Key, value: &Sample) -> Option<()> {
        if !is_same(&self.read_material(key.0, whole(key), id::Kind::Cosmetic)?, value) {
            FIELDS[usize::from(key.1)].1(self.scene.assets.get_mut(key.0)?, Some(value));
        }
        Some(())
    }
}

fn whole((_, position): Key) -> MaterialField {
    MaterialField { position, float: None }
}
