//! The actions that start playbacks.

use super::{
    ActionError,
    queue::{firing, queue},
    value::{Floats, convert, mismatch},
};
use tierra_core::{Clip, Entity, Handle, LoopMode, Playback, Property, Tween, World};

use crate::actions::data::{Completions, Interpolate, Owner, Play, Trigger};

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
        let mut room = Floats::default();
        let to = property.value_type().and_then(|plain| convert(&self.to, plain.kind(), &mut room));
        let tween = to.and_then(|to| Tween::of_property(property, to, self.seconds));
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
                let firing = firing(world, owner, Trigger::Custom(name.clone()), None);
                queue(world).push_back(firing);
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
