//! Finds the characters whose parameters may lag behind the properties that they follow.

use tierra_core::{
    Entity, Property, Value, World,
    addon::{ChangeReader, IdSet},
};

use super::{asset::Animator, parameter::AnyParameter};

#[derive(Default)]
pub(super) struct Following {
    /// That of the animators when `sources` were listed.
    revision: Option<u64>,
    sources: Vec<Source>,
}

enum Source {
    Entities(ChangeReader),
    /// With the bits that it last had.
    Resource(Property, Option<u32>),
}

/// What a property makes of a parameter; `None` if the entity lacks it.
pub(super) fn followed_value(
    world: &World,
    entity: Entity,
    (parameter, property): &(AnyParameter, Property),
) -> Option<f32> {
    let value = read(world, entity, property)?;
    Some(if let AnyParameter::Flag(_) = parameter { f32::from(value != 0.0) } else { value })
}

fn read(world: &World, entity: Entity, property: &Property) -> Option<f32> {
    let number =
        world.inspect(entity, property, |value| match property.value_type()?.get(value)? {
            Value::Bool(is_on) => Some(f32::from(is_on)),
            Value::Integer(value) => Some(value as f32),
            Value::F64(value) => Some(value as f32),
            Value::Floats(&[value]) => Some(value),
            Value::Floats(vector) => Some(vector.iter().map(|it| it * it).sum::<f32>().sqrt()),
            _ => None,
        });
    number.ok()?
}

impl Following {
    /// Gives `suspect` the entities whose properties have changed, and says whether everyone has to be looked at.
    pub fn read(
        &mut self,
        world: &mut World,
        scratch: &mut IdSet,
        mut suspect: impl FnMut(&IdSet),
    ) -> bool {
        let revision = Some(world.assets().kind_revision::<Animator>());
        let mut is_everyone = std::mem::replace(&mut self.revision, revision) != revision;
        if is_everyone {
            let followed =
                world.assets().iter::<Animator>().flat_map(|(_, animator)| &animator.0.followed);
            let mut properties: Vec<Property> =
                followed.map(|(_, property)| property.clone()).collect();
            // One reader serves all fields of a component.
            let source = |it: &Property| {
                it.path()
                    .split('.')
                    .take(if it.is_of_resource() { usize::MAX } else { 1 })
                    .map(String::from)
                    .collect::<Vec<_>>()
            };
            properties.sort_by_cached_key(source);
            properties.dedup_by_key(|property| source(property));
            let source = |it| {
                ChangeReader::of_property(world, &it)
                    .map_or(Source::Resource(it, None), Source::Entities)
            };
            self.sources = properties.into_iter().map(source).collect();
        }
        for source in &mut self.sources {
            match source {
                Source::Entities(reader) => {
                    reader.read_indices(world, scratch);
                    suspect(scratch);
                }
                Source::Resource(property, last) => {
                    let now = read(world, Entity::NONE, property).map(f32::to_bits);
                    is_everyone |= std::mem::replace(last, now) != now;
                }
            }
        }
        is_everyone
    }
}
