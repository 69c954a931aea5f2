//! Reads and writes what a track drives.

use std::any::Any;

use super::{
    assign::{Home, assign, assign_to_component, assign_to_transform},
    context::Player,
    material::MaterialValues,
    material_field::MaterialField,
    resolved::Resolved,
    writes::Writes,
};
use crate::{
    animation::{
        clip::{Attribute, Floats, Part, Sample, SampleKind, Track},
        sample::{MorphWeights, Running, TrackTarget},
    },
    base::{
        asset::Handle,
        graphics::{Graphic, Material, Shape},
        id::{self, Entity, Kind},
    },
    ecs::reflection::{Property, PropertyError, Value, ValueKind},
};

/// A property's `value` for keys of this kind, if they fit it.
fn sample_of(property: &Property, value: &dyn Any, kind: SampleKind) -> Option<Sample> {
    let plain = property.value_type()?;
    let Value::Floats(floats) = plain.get(value)? else { return None };
    let is_rgb = kind == SampleKind::Vec3 && plain.kind() == ValueKind::Color;
    (is_rgb || SampleKind::of(plain.kind()) == Some(kind))
        .then(|| Sample::new(kind, &floats[..kind.width()]))
}

impl Player<'_> {
    /// What a track on `node` writes to.
    pub(super) fn owner_of(
        &self,
        node: Entity,
        track: &Track,
    ) -> Result<TrackTarget, PropertyError> {
        let Attribute::Material(material, field) = &track.place else {
            return Ok(TrackTarget::Entity(node));
        };
        let drawn_with = || {
            let graphic = self.get::<Graphic>(node)?;
            graphic.material.or_else(|| match graphic.shape {
                Shape::Mesh(mesh) => self.assets.get(mesh)?.primitives().first()?.material(),
                Shape::Sprite(sprite) => Some(self.assets.get(sprite)?.material),
            })
        };
        let missing = || PropertyError::Missing { path: format!("Material.{field}"), entity: node };
        material.or_else(drawn_with).map(TrackTarget::Material).ok_or_else(missing)
    }

    /// The present value of what a track on `node` drives.
    pub(super) fn read_track(
        &self,
        resolved: &mut Resolved,
        (node, owner): (Entity, TrackTarget),
        track: &Track,
    ) -> Result<Sample, PropertyError> {
        self.read_place(resolved, (node, owner), &track.place, track.curve.kind)
    }

    pub(super) fn read_place(
        &self,
        resolved: &mut Resolved,
        (node, owner): (Entity, TrackTarget),
        place: &Attribute,
        kind: SampleKind,
    ) -> Result<Sample, PropertyError> {
        let missing = |path| PropertyError::Missing { path, entity: node };
        let wrong = |path, actual| PropertyError::WrongType { path, actual, asked: kind.name() };
        match (place, owner) {
            (Attribute::Transform(property), _) => {
                let local = self.transform(node)?.to_trs();
                Ok(Sample::new(kind, &local[Part::CHANNELS[*property]..][..kind.width()]))
            }
            (Attribute::MorphWeight(target), _) => {
                let weight =
                    self.get::<MorphWeights>(node).and_then(|all| all.0.get(*target as usize));
                weight
                    .map(|weight| weight.to_floats())
                    .ok_or_else(|| missing(format!("morph weight {target}")))
            }
            (Attribute::Path(path), _) => {
                let property = resolved.property(self.reflection, path)?;
                let parts = (&*self.hierarchy, &*self.components, &*self.resources);
                let sample = property.inspect(
                    node,
                    parts,
                    || self.transform(node),
                    |value| sample_of(property, value, kind),
                )?;
                sample.ok_or_else(|| wrong(path.to_string(), property.type_name()))
            }
            (Attribute::Field(name, accessor), _) => {
                let index = self.hierarchy.index(node)?;
                accessor.read(&*self.components, index).ok_or_else(|| missing(name.to_string()))
            }
            (Attribute::Material(_, name), owner) => {
                let field = resolved.material_field(name)?;
                let value = match owner {
                    TrackTarget::Material(material) => self.state.materials.read(
                        self.assets,
                        material,
                        field,
                        Kind::of(node.index()),
                    ),
                    TrackTarget::Entity(_) => None,
                };
                let value = value.ok_or_else(|| missing(format!("Material.{name}")))?;
                field
                    .narrow(value, kind)
                    .map_err(|actual| wrong(format!("Material.{name}"), actual))
            }
        }
    }

    /// Does nothing if the target has gone since the playback started, or the value is not finite.
    pub(super) fn write_place(
        &mut self,
        resolved: &mut Resolved,
        (owner, place): (TrackTarget, &Attribute),
        value: &Sample,
        writer: id::Kind,
    ) -> Option<()> {
        value.is_finite().then_some(())?;
        let entity = match (owner, place) {
            (TrackTarget::Material(material), Attribute::Material(_, name)) => {
                let field = resolved.material_field(name).ok()?;
                return self.write_material(material, field, value, writer);
            }
            (TrackTarget::Entity(entity), _) => entity,
            _ => return None,
        };
        if let Attribute::Path(path) = place {
            let property = resolved.property(self.reflection, path).ok()?;
            if property.is_of_resource() {
                let parts = (&mut *self.hierarchy, &mut *self.components, &mut *self.resources);
                let edit = |old: &mut dyn Any| assign(property, old, value);
                return property.modify(entity, parts, self.time.in_step, edit).ok()?;
            }
        }
        match Home::of(place, resolved)? {
            Home::Transform => {
                assign_to_transform((self.hierarchy, entity), (place, resolved), value)
            }
            Home::Component(key) => {
                let index = self.index(entity)?;
                assign_to_component(
                    self.components.get_mut(key)?.get_any_mut(index)?,
                    (place, resolved),
                    value,
                )
            }
        }
    }

    fn write_material(
        &mut self,
        material: Handle<Material>,
        field: MaterialField,
        value: &Sample,
        writer: Kind,
    ) -> Option<()> {
        let (is_repeated, materials) = (self.is_repeating_a_step(), &mut self.state.materials);
        if writer == Kind::Cosmetic {
            return materials.write_cosmetic(self.assets, (material, field), value);
        }
        let new = materials.write_simulated(self.assets, (material, field), value, is_repeated)?;
        let slot = self.resources.slot::<MaterialValues>();
        slot.written_in_step |= self.time.in_step;
        let values = slot.value.get_or_insert_with(|| Box::new(MaterialValues::default()));
        values.downcast_mut::<MaterialValues>()?.set((material, field.position), new);
        Some(())
    }

    /// Blends the gathered writes of entities of one kind, and writes the results.
    pub(super) fn apply_writes(&mut self, kind: Kind, writes: &mut Writes) {
        self.with_resolved(|player, resolved| {
            writes.drain_blended(|target, value| {
                _ = player.write_place(resolved, target, value, kind)
            });
        });
    }

    /// Writes the properties of one playback without waiting for a pass.
    pub(super) fn write_now(&mut self, index: u32, serial: u64) {
        let blends =
            |running: &Running| running.weight.is_some() || running.additive || running.layer > 0;
        let with_others = self.running_on(index).iter().any(blends);
        let wanted = |running: &Running| with_others || running.serial == serial;
        self.lend(
            |state| &mut state.writes,
            |player, writes| {
                if let Some(playlist) = player.animation.playlists.get(index) {
                    writes.gather(playlist, player.assets, player.animation.clock(index), wanted);
                }
                player.apply_writes(Kind::of(index), writes);
            },
        );
    }
}
