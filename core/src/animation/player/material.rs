//! Tracks on materials.
//!
//! Assets are not in snapshots, so the values that simulated tracks write are also kept in the
//! resource `MaterialValues`, and put back into the materials after a restore. Cosmetic tracks write
//! to the same materials. The simulation must not see that, so its own values are remembered too.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::{Deserialize, Serialize};

use super::material_field::MaterialField;
use crate::{
    animation::clip::Sample,
    base::{
        asset::{Assets, Handle},
        graphics::Material,
        id::Kind,
    },
};

/// The resource that holds what the simulation's tracks last wrote to the fields of materials, in
/// the order of their keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MaterialValues(pub Vec<((Handle<Material>, u8), Sample)>);

/// A material, and the position of one of its fields.
type Key = (Handle<Material>, u8);

/// What a cosmetic track wrote to one float.
#[derive(Clone, Copy)]
struct CosmeticValue {
    value: f32,
    /// The simulation's value at the time. The cosmetic one is shown whenever the simulation has this
    /// value, so it is back after a rollback and its replay.
    over: f32,
    is_shown: bool,
}

#[derive(Default)]
pub(super) struct MaterialTracks {
    /// For each field that the simulation has written: what it held before, and what was last written.
    simulated: BTreeMap<Key, [Sample; 2]>,
    cosmetic: BTreeMap<Key, [Option<CosmeticValue>; 4]>,
    /// The length of `cosmetic` when the fields of removed materials were last dropped from it.
    pruned_at: usize,
}

/// Tells 0 from -0, as a checksum does.
fn is_same(first: &Sample, second: &Sample) -> bool {
    first.floats.map(f32::to_bits) == second.floats.map(f32::to_bits)
}

impl MaterialTracks {
    /// All of a field, as the tracks of entities of the kind `reader` see it.
    pub fn read(
        &self,
        assets: &Assets,
        material: Handle<Material>,
        field: MaterialField,
        reader: Kind,
    ) -> Option<Sample> {
        let mut value = field.read(assets.get(material)?)?;
        let hidden =
            self.cosmetic.get(&(material, field.position)).filter(|_| reader == Kind::Simulated);
        for (float, cosmetic) in value.floats.iter_mut().zip(hidden.into_iter().flatten()) {
            // Any other value is one that the game has assigned since.
            let cosmetic =
                cosmetic.filter(|it| it.is_shown && it.value.to_bits() == float.to_bits());
            *float = cosmetic.map_or(*float, |cosmetic| cosmetic.over);
        }
        Some(value)
    }

    pub fn write_cosmetic(
        &mut self,
        assets: &mut Assets,
        (material, field): (Handle<Material>, MaterialField),
        value: &Sample,
    ) -> Option<()> {
        let simulated = self.read(assets, material, field, Kind::Simulated)?;
        let mut new = self.read(assets, material, field, Kind::Cosmetic)?;
        let floats = overwrite(&mut new, field, value)?;
        if self.cosmetic.len() > 2 * self.pruned_at {
            self.cosmetic.retain(|&(material, _), _| assets.get(material).is_some());
            self.pruned_at = self.cosmetic.len();
        }
        let key = (material, field.position);
        let all = self.cosmetic.entry(key).or_default().iter_mut().enumerate();
        for (at, cosmetic) in all.filter(|(at, _)| floats.contains(at)) {
            let (value, over) = (new.floats[at], simulated.floats[at]);
            *cosmetic = Some(CosmeticValue { value, over, is_shown: true });
        }
        show(assets, key, &new)
    }

    /// Returns all of the field, for [`MaterialValues::set`]. The write replaces cosmetic values,
    /// unless it `is_repeated` by a replayed step and so is older than they are.
    pub fn write_simulated(
        &mut self,
        assets: &mut Assets,
        (material, field): (Handle<Material>, MaterialField),
        value: &Sample,
        is_repeated: bool,
    ) -> Option<Sample> {
        let (key, old) =
            ((material, field.position), self.read(assets, material, field, Kind::Simulated)?);
        let mut new = old;
        let floats = overwrite(&mut new, field, value)?;
        if !is_repeated && let Some(cosmetic) = self.cosmetic.get_mut(&key) {
            cosmetic.get_mut(floats)?.fill(None);
        }
        self.show_simulated(assets, key, new);
        self.simulated.entry(key).or_insert([old; 2])[1] = new;
        Some(new)
    }

    /// Gives the materials the restored `values`, and other written fields what they held at first.
    pub fn restore(&mut self, assets: &mut Assets, values: Option<&MaterialValues>) {
        let values = values.map_or(&[][..], |values| &values.0);
        let mut simulated = std::mem::take(&mut self.simulated);
        for &(key, _) in values {
            if let Entry::Vacant(entry) = simulated.entry(key)
                && let Some(now) =
                    self.read(assets, key.0, MaterialField::whole(key.1), Kind::Simulated)
            {
                entry.insert([now; 2]);
            }
        }
        for (key, [original, last]) in &mut simulated {
            let found = values.binary_search_by_key(key, |entry| entry.0);
            let wanted = found.map_or(*original, |at| values[at].1);
            if !is_same(&std::mem::replace(last, wanted), &wanted) {
                self.show_simulated(assets, *key, wanted);
            }
        }
        self.simulated = simulated;
    }

    /// Gives a field the simulation's value, but for the floats where a cosmetic one is shown.
    fn show_simulated(&mut self, assets: &mut Assets, key: Key, mut value: Sample) -> Option<()> {
        let shown = MaterialField::whole(key.1).read(assets.get(key.0)?)?;
        let all = self.cosmetic.get_mut(&key).into_iter().flatten();
        for ((cosmetic, float), shown) in all.zip(&mut value.floats).zip(shown.floats) {
            cosmetic.take_if(|it| it.is_shown && it.value.to_bits() != shown.to_bits());
            if let Some(cosmetic) = cosmetic {
                cosmetic.is_shown = cosmetic.over.to_bits() == float.to_bits();
                *float = if cosmetic.is_shown { cosmetic.value } else { *float };
            }
        }
        show(assets, key, &value)
    }
}

impl MaterialValues {
    pub(super) fn set(&mut self, key: Key, value: Sample) {
        match self.0.binary_search_by_key(&key, |entry| entry.0) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (key, value)),
        }
    }
}

/// Copies `value` into the floats of `whole` that `field` names, and returns which those are.
fn overwrite(
    whole: &mut Sample,
    field: MaterialField,
    value: &Sample,
) -> Option<std::ops::Range<usize>> {
    let first = field.float.unwrap_or(0);
    let floats = first..first + value.kind.width();
    whole.floats.get_mut(floats.clone())?.copy_from_slice(&value.floats[..floats.len()]);
    Some(floats)
}

/// Leaves a material that has this value untouched, so that no renderer uploads it again.
fn show(assets: &mut Assets, (material, position): Key, value: &Sample) -> Option<()> {
    let field = MaterialField::whole(position);
    if !is_same(&field.read(assets.get(material)?)?, value) {
        field.write(assets.get_mut(material)?, value);
    }
    Some(())
}
