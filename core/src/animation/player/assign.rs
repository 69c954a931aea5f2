//! Puts a track's value in an entity's transform or component. It needs only shared access to the rest, so
//! any job can.

use std::any::{Any, TypeId};

use glam::Quat;

use super::resolved::Resolved;
use crate::{
    animation::{
        clip::{Attribute, Floats, Sample},
        sample::MorphWeights,
    },
    base::{
        id::Entity,
        math::trs::{SCALE, TRANSLATION},
    },
    ecs::reflection::{Property, Root, Value},
    tree::hierarchy::Hierarchy,
};

/// Where on its entity an attribute lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Transform,
    Component(TypeId),
}

impl Home {
    /// `None` for a material's, a resource's, or a path that has not been looked up yet.
    pub fn of(place: &Attribute, resolved: &Resolved) -> Option<Home> {
        match place {
            Attribute::Transform(_) => Some(Home::Transform),
            Attribute::MorphWeight(_) => Some(Home::Component(TypeId::of::<MorphWeights>())),
            Attribute::Field(_, accessor) => Some(Home::Component(accessor.component())),
            Attribute::Path(path) => match resolved.known(path)?.root() {
                Root::Transform => Some(Home::Transform),
                Root::Component(key) => Some(Home::Component(key)),
                Root::Resource(_) => None,
            },
            Attribute::Material(..) => None,
        }
    }
}

/// Overwrites as many floats of a property's `value` as `sample` has.
pub(super) fn assign(property: &Property, value: &mut dyn Any, sample: &Sample) -> Option<()> {
    let plain = property.value_type()?;
    let Value::Floats(old) = plain.get(value)? else { return None };
    let (mut new, count) = (sample.floats, old.len());
    new.iter_mut().zip(old).skip(sample.kind.width()).for_each(|(new, old)| *new = *old);
    plain.set(value, Value::Floats(&new[..count])).then_some(())
}

pub(super) fn assign_to_transform(
    (hierarchy, entity): (&Hierarchy, Entity),
    (place, resolved): (&Attribute, &Resolved),
    value: &Sample,
) -> Option<()> {
    match place {
        Attribute::Transform(0) => {
            hierarchy.try_write(entity, TRANSLATION, value.first::<3>()).ok()
        }
        Attribute::Transform(1) => hierarchy.set_rotation(entity, Quat::from_floats(value)).ok(),
        Attribute::Transform(_) => hierarchy.try_write(entity, SCALE, value.first::<3>()).ok(),
        Attribute::Path(path) => {
            let property = resolved.known(path)?;
            property.modify_transform(entity, hierarchy, |old| assign(property, old, value)).ok()?
        }
        _ => None,
    }
}

pub(super) fn assign_to_component(
    component: &mut dyn Any,
    (place, resolved): (&Attribute, &Resolved),
    value: &Sample,
) -> Option<()> {
    match place {
        Attribute::MorphWeight(target) => {
            *component.downcast_mut::<MorphWeights>()?.0.get_mut(*target as usize)? =
                value.floats[0];
        }
        Attribute::Field(_, accessor) => accessor.assign(component, value),
        Attribute::Path(path) => {
            let property = resolved.known(path)?;
            assign(property, property.follow_mut(component), value)?;
        }
        _ => return None,
    }
    Some(())
}
