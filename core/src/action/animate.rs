//! The actions that start playbacks, and the triggers that wait for their end.

use std::sync::Arc;

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};

use super::{
    ActionError,
    value::{Settable, mismatch},
};
use crate::{
    animation::{Clip, LoopMode, Playback, PlaybackId, Tween},
    asset::Handle,
    binding::{Completions, Interpolate, Owner, Play, Trigger},
    graphics::Color,
    id::Entity,
    registry::Property,
    world::World,
};

impl Play {
    pub(super) fn check(&self) -> Result<(), ActionError> {
        let mut times = self.range.into_iter().flat_map(|(from, to)| [from, to]);
        times.find(|time| time.is_nan()).map_or(Ok(()), |time| Err(ActionError::BadTime(time)))
    }

    pub(super) fn start(&self, world: &mut World, entity: Entity) -> Result<(), ActionError> {
        let mut playback = match &self.clip {
            Some(name) if world.assets().find::<Clip>(name).is_none() => {
                return Err(ActionError::MissingClip(name.clone()));
            }
            Some(name) => Playback::new(Handle::named(name)),
            None => Playback::attached(),
        };
        if let Some((from, to)) = self.range {
            playback = playback.range(from, to);
        }
        let mode = if self.looping { LoopMode::Cycle } else { LoopMode::Once };
        Ok(world.play(entity, playback.looping(mode).stop_others(true)).map(drop)?)
    }
}

impl Interpolate {
    pub(super) fn tween(&self, property: &Property) -> Result<Tween, ActionError> {
        if !(0.0..f32::INFINITY).contains(&self.seconds) {
            return Err(ActionError::BadTime(self.seconds));
        }
        macro_rules! among {
            ($($type:ty),*) => {None$(.or_else(|| {
                let to = <$type>::from_constant(&self.to).filter(|_| property.is::<$type>())?;
                Some(Tween::new(&self.property, to, self.seconds))
            }))*};
        }
        let tween = among!(f32, Vec2, Vec3, Vec4, Color, Quat, Mat4);
        let tween = tween.ok_or_else(|| mismatch("interpolate", property, self.to.clone()))?;
        Ok(self.easing.into_iter().fold(tween, Tween::easing))
    }

    pub(super) fn start(
        &self,
        world: &mut World,
        entity: Entity,
        property: &Property,
        owner: Owner,
    ) -> Result<(), ActionError> {
        let id = world
            .play(entity, Playback::from(self.tween(property)?).stop_others(self.stop_others))?;
        match &self.then_fire {
            Some(name) if self.seconds == 0.0 => {
                world.raise(owner, Trigger::Custom(name.clone()), None)
            }
            Some(name) => {
                let mut waiting = world.remove::<Completions>(entity)?.unwrap_or_default();
                waiting.0.push((id, owner, name.clone()));
                world.insert(entity, waiting)?;
            }
            None => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Scratch {
    entities: Vec<Entity>,
    ended: Vec<(Owner, Arc<str>)>,
}

impl World {
    /// Runs `animate`, and raises the triggers of the playbacks that end in it. Those that had gone
    /// before were stopped.
    pub(crate) fn reporting_completions(&mut self, animate: impl FnOnce(&mut World)) {
        if self.components.column::<Completions>().is_none_or(|column| column.is_empty()) {
            return animate(self);
        }
        self.with_attachment(|world, scratch: &mut Scratch| {
            world.take_ended(scratch);
            animate(world);
            world.take_ended(scratch);
            for (owner, name) in scratch.ended.drain(..) {
                if owner.entity().is_none_or(|entity| world.contains(entity)) {
                    world.raise(owner, Trigger::Custom(name), None);
                }
            }
        });
    }

    fn take_ended(&mut self, Scratch { entities, ended }: &mut Scratch) {
        let (scene, column) = (&self.scene, self.components.column_mut::<Completions>());
        let has_ended = |id: PlaybackId| scene.playbacks(id.entity()).all(|status| status.id != id);
        let changed =
            column.iter().filter(|(_, waiting)| waiting.0.iter().any(|(id, ..)| has_ended(*id)));
        entities.extend(changed.map(|(index, _)| scene.hierarchy.ids.entity(index)));
        ended.clear();
        for index in entities.drain(..).map(Entity::index) {
            let waiting = &mut column.get_mut(index).expect("just found").0;
            ended.extend(
                waiting
                    .extract_if(.., |(id, ..)| has_ended(*id))
                    .map(|(_, owner, name)| (owner, name)),
            );
            if waiting.is_empty() {
                column.remove(index);
            }
        }
    }
}
