//! The sounds that are playing.

use kira::{
    AudioManager, AudioManagerSettings, Decibels, Tween,
    backend::Backend,
    listener::ListenerHandle,
    sound::{PlaybackState, static_sound::StaticSoundHandle},
    track::{SpatialTrackBuilder, SpatialTrackHandle},
};
use tierra_addons::sound::SoundRequest;
use tierra_core::{
    Entity, World,
    glam::{Quat, Vec3},
};

use super::{Mixer, Sound, output::Output};

/// A loop whose source is gone pauses for this many steps, longer than any rollback, before it ends.
const STEPS_OF_DOUBT: u64 = 64;

struct Voice {
    request: SoundRequest,
    handle: StaticSoundHandle,
    track: Option<SpatialTrackHandle>,
    loops: bool,
    /// The step at which a loop's source was found missing.
    orphaned: Option<u64>,
}

pub(super) struct Voices {
    manager: AudioManager<Output>,
    listener: ListenerHandle,
    playing: Vec<Voice>,
}

impl Voices {
    pub fn new(host_rate: Option<u32>) -> Result<Self, <Output as Backend>::Error> {
        let settings = AudioManagerSettings { backend_settings: host_rate, ..Default::default() };
        let mut manager = AudioManager::new(settings)?;
        let listener = manager.add_listener(Vec3::ZERO, Quat::IDENTITY).expect("it is the first");
        Ok(Voices { manager, listener, playing: Vec::new() })
    }

    pub fn take_mixer(&mut self) -> Option<Mixer> {
        self.manager.backend_mut().mixer.take()
    }

    pub fn set_volume(&mut self, volume: Decibels) {
        self.manager.main_track().set_volume(volume, Tween::default());
    }

    pub fn listen_from(&mut self, position: Vec3, rotation: Quat) {
        self.listener.set_position(position, Tween::default());
        self.listener.set_orientation(rotation, Tween::default());
    }

    /// Does nothing if as many sounds are playing as kira has room for.
    pub fn play(&mut self, request: SoundRequest, sound: &Sound, position: Option<Vec3>) {
        let mut track = None;
        let played = match position {
            None => self.manager.play(sound.data.clone()),
            Some(position) => {
                let builder = SpatialTrackBuilder::new().distances(sound.range);
                let builder = builder.sound_capacity(1).sub_track_capacity(1);
                let added = self.manager.add_spatial_sub_track(&self.listener, position, builder);
                let Ok(added) = added else { return };
                track.insert(added).play(sound.data.clone())
            }
        };
        let voice = |handle| Voice { request, handle, track, loops: sound.loops(), orphaned: None };
        self.playing.extend(played.map(voice));
    }

    pub fn stop(&mut self, request: &SoundRequest) {
        for Voice { request: own, handle, loops, .. } in &mut self.playing {
            if own.sound == request.sound
                && (request.source.is_none() || own.source == request.source)
            {
                handle.stop(Tween::default());
                *loops = false;
            }
        }
    }

    /// Moves the sounds with their sources, and forgets those that have ended.
    pub fn follow(&mut self, world: &World) {
        self.playing.retain(|voice| voice.handle.state() != PlaybackState::Stopped);
        let now = world.time().step();
        for voice in &mut self.playing {
            let Some(source) = voice.request.source else { continue };
            let position = position(world, source);
            if let (Some(position), Some(track)) = (position, &mut voice.track) {
                track.set_position(position, Tween::default());
            }
            match (voice.loops, position.is_some(), voice.orphaned) {
                (true, true, Some(_)) => {
                    voice.orphaned = None;
                    voice.handle.resume(Tween::default());
                }
                (true, false, None) => {
                    voice.orphaned = Some(now);
                    voice.handle.pause(Tween::default());
                }
                (true, false, Some(since)) if now.abs_diff(since) > STEPS_OF_DOUBT => {
                    voice.loops = false;
                    voice.handle.stop(Tween::default());
                }
                _ => {}
            }
        }
    }
}

pub(super) fn position(world: &World, entity: Entity) -> Option<Vec3> {
    Some(world.world_transform(entity).ok()?.translation.into()).filter(|at: &Vec3| at.is_finite())
}
