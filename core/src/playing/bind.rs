//! Reads and writes what a track drives.

use std::{any::Any, collections::HashMap, sync::Arc};

use glam::{Quat, Vec3};

use super::material::MaterialField;
use crate::{
    animation::{Floats, Kind, MorphWeights, Owner, Part, Place, Sample, Track},
    graphics::{Graphic, Shape},
    id::{self, Entity},
    reflection::{Property, PropertyError, Value, ValueKind},
    world::World,
};

/// Paths and material fields, each resolved when first used.
#[derive(Default)]
pub(super) struct Resolved {
    paths: HashMap<Arc<str>, Property>,
    fields: HashMap<Arc<str>, MaterialField>,
}

impl Resolved {
    /// The path of a place that has been read, if it is part of a resource.
    pub fn resource_path<'a>(&self, place: &'a Place) -> Option<&'a str> {
        let Place::Path(path) = place else { return None };
        self.paths.get(path)?.is_of_resource().then_some(path)
    }
}

fn cached<'a, T>(
    known: &'a mut HashMap<Arc<str>, T>,
    name: &Arc<str>,
    resolve: impl FnOnce() -> Result<T, PropertyError>,
) -> Result<&'a T, PropertyError> {
    if !known.contains_key(name) {
        known.insert(name.clone(), resolve()?);
    }
    Ok(&known[name])
}

/// A property's `value` for keys of this kind, if they fit it.
fn sample_of(property: &Property, value: &dyn Any, kind: Kind) -> Option<Sample> {
    let plain = property.value_type()?;
    let Value::Floats(floats) = plain.get(value)? else { return None };
    let is_rgb = kind == Kind::Vec3 && plain.kind() == ValueKind::Color;
    (is_rgb || Kind::of(plain.kind()) == Some(kind))
        .then(|| Sample::new(kind, &floats[..kind.width()]))
}

/// Overwrites as many floats of a property's `value` as `sample` has.
fn assign(property: &Property, value: &mut dyn Any, sample: &Sample) -> Option<()> {
    let plain = property.value_type()?;
    let Value::Floats(old) = plain.get(value)? else { return None };
    let (mut new, count) = (sample.floats, old.len());
    for at in sample.kind.width()..count {
        new[at] = old[at];
    }
    plain.set(value, Value::Floats(&new[..count])).then_some(())
}

impl World {
    /// What a track on `node` writes to.
    pub(super) fn owner_of(&self, node: Entity, track: &Track) -> Result<Owner, PropertyError> {
        let Place::Material(material, field) = &track.place else { return Ok(Owner::Entity(node)) };
        let drawn_with = || {
            let graphic = self.get::<Graphic>(node)?;
            graphic.material.or_else(|| match graphic.shape {
                Shape::Mesh(mesh) => self.assets().get(mesh)?.primitives().first()?.material(),
                Shape::Sprite(sprite) => Some(self.assets().get(sprite)?.material),
            })
        };
        let missing = || PropertyError::Missing { path: format!("Material.{field}"), entity: node };
        material.or_else(drawn_with).map(Owner::Material).ok_or_else(missing)
    }

    /// The present value of what a track on `node` drives.
    pub(super) fn read_track(
        &self,
        resolved: &mut Resolved,
        (node, owner): (Entity, Owner),
        track: &Track,
    ) -> Result<Sample, PropertyError> {
        self.read_place(resolved, (node, owner), &track.place, track.curve.kind)
    }

    pub(super) fn read_place(
        &self,
        resolved: &mut Resolved,
        (node, owner): (Entity, Owner),
        place: &Place,
        kind: Kind,
    ) -> Result<Sample, PropertyError> {
        let missing = |path| PropertyError::Missing { path, entity: node };
        let wrong = |path, actual| PropertyError::WrongType { path, actual, asked: kind.name() };
        match (place, owner) {
            (Place::Transform(property), _) => {
                let local = self.transform(node)?.to_trs();
                Ok(Sample::new(kind, &local[Part::CHANNELS[*property]..][..kind.width()]))
            }
            (Place::MorphWeight(target), _) => {
                let weight =
                    self.get::<MorphWeights>(node).and_then(|all| all.0.get(*target as usize));
                weight
                    .map(|weight| weight.to_floats())
                    .ok_or_else(|| missing(format!("morph weight {target}")))
            }
            (Place::Path(path), _) => {
                let property = cached(&mut resolved.paths, path, || self.property(path))?;
                let sample =
                    self.inspect(node, property, |value| sample_of(property, value, kind))?;
                sample.ok_or_else(|| wrong(path.to_string(), property.type_name()))
            }
            (Place::Field(name, accessor), _) => {
                let index = self.scene.hierarchy.index(node)?;
                accessor.read(&self.components, index).ok_or_else(|| missing(name.to_string()))
            }
            (Place::Material(_, name), owner) => {
                let field = cached(&mut resolved.fields, name, || MaterialField::named(name))?;
                let value = match owner {
                    Owner::Material(material) => {
                        self.read_material(material, *field, id::Kind::of(node.index()))
                    }
                    Owner::Entity(_) => None,
                };
                let value = value.ok_or_else(|| missing(format!("Material.{name}")))?;
                field
                    .narrow(value, kind)
                    .map_err(|actual| wrong(format!("Material.{name}"), actual))
            }
        }
    }

    /// Passes over what has gone since the playback started, and values that are not finite.
    pub(super) fn write_place(
        &mut self,
        resolved: &mut Resolved,
        (owner, place): (Owner, &Place),
        value: &Sample,
        writer: id::Kind,
    ) -> Option<()> {
        value.is_finite().then_some(())?;
        let entity = match (owner, place) {
            (Owner::Material(material), Place::Material(_, name)) => {
                let field =
                    cached(&mut resolved.fields, name, || MaterialField::named(name)).ok()?;
                return self.write_material(material, *field, value, writer);
            }
            (Owner::Entity(entity), _) => entity,
            _ => return None,
        };
        match place {
            Place::Transform(0) => self.set_translation(entity, Vec3::from_floats(value)).ok(),
            Place::Transform(1) => self.set_rotation(entity, Quat::from_floats(value)).ok(),
            Place::Transform(_) => self.set_scale(entity, Vec3::from_floats(value)).ok(),
            Place::MorphWeight(target) => {
                *self.get_mut::<MorphWeights>(entity)?.0.get_mut(*target as usize)? =
                    value.floats[0];
                Some(())
            }
            Place::Path(path) => {
                let property = cached(&mut resolved.paths, path, || self.property(path)).ok()?;
                self.modify(entity, property, |old| assign(property, old, value)).ok()?
            }
            Place::Field(_, accessor) => {
                let index = self.index(entity)?;
                accessor.write(&mut self.components, index, value);
                Some(())
            }
            Place::Material(..) => None,
        }
    }
}
