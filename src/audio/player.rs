use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tierra_addons::sound::SoundRequest;
use tierra_core::{
    Camera, Entity, Observer, ObserverId, Sent, Subscription, Transform, World, drawing::Drawn,
    glam::Vec3,
};

use super::{
    Mixer, Sound, SoundError,
    sound::{check_rate, decibels},
    voice::{Voices, position},
};
use crate::app::{AppContext, Plugin, PluginResult};

/// Where the source of each request was, by the request's step and source.
type Origins = BTreeMap<(u64, Entity), Vec3>;

/// Plays the [`SoundRequest`]s that a world sends, each once, when its step is confirmed.
///
/// It is a [`Plugin`] for an app; a host with its own loop calls [`Audio::update`] once a frame.
///
/// ```
/// use tierra::{Audio, Sound, SoundRequest, World};
///
/// let mut world = World::new();
/// let (mut audio, mut mixer) = Audio::with_mixer(&mut world, 48_000)?;
/// audio.insert("buzz", Sound::from_samples(48_000, (0..4800).map(|n| (n % 100) as f32 / 200.0))?);
///
/// world.send(SoundRequest::play("buzz"));
/// audio.update(&mut world);
/// let mut frames = [[0.0; 2]; 256];
/// mixer.render(&mut frames);
/// assert!(frames.iter().any(|[left, _]| *left > 0.4));
/// # Ok::<(), tierra::SoundError>(())
/// ```
pub struct Audio {
    /// `None` with no device.
    voices: Option<Voices>,
    sounds: BTreeMap<Arc<str>, Sound>,
    listener: Option<Entity>,
    requests: Subscription<SoundRequest>,
    arrived: Vec<Sent<SoundRequest>>,
    /// A source is often despawned in the step that asks for its sound, so an observer notes these.
    origins: Arc<Mutex<Origins>>,
    observer: ObserverId<SoundRequest>,
}

impl Audio {
    /// Plays on the default device. If there is none, it says so once on standard error and the
    /// game runs on in silence.
    pub fn open(world: &mut World) -> Self {
        let voices = Voices::new(None).inspect_err(|cause| {
            eprintln!("There is no audio device, so there will be no sound: {cause}");
        });
        Self::new(world, voices.ok())
    }

    /// Uses no device: the host pulls the samples from the [`Mixer`], at `rate` frames a second.
    pub fn with_mixer(world: &mut World, rate: u32) -> Result<(Self, Mixer), SoundError> {
        let mut voices = Voices::new(Some(check_rate(rate)?)).expect("only a device can fail");
        let mixer = voices.take_mixer().expect("there is one where there is no device");
        Ok((Self::new(world, Some(voices)), mixer))
    }

    /// Whether the sounds go anywhere.
    pub fn has_output(&self) -> bool {
        self.voices.is_some()
    }

    /// Gives a sound the name that requests know it by, replacing any other of that name.
    pub fn insert(&mut self, name: &str, sound: Sound) {
        self.sounds.insert(name.into(), sound);
    }

    /// Hears from this entity, with +X to the right. The default, and the choice while the entity
    /// is despawned, is the active camera of the lowest order that draws to the screen.
    pub fn set_listener(&mut self, listener: Option<Entity>) {
        self.listener = listener;
    }

    /// Multiplies all that is played by `volume`.
    pub fn set_volume(&mut self, volume: f32) -> Result<(), SoundError> {
        let volume = decibels(volume)?;
        self.voices.iter_mut().for_each(|voices| voices.set_volume(volume));
        Ok(())
    }

    /// Starts and stops the sounds that have been confirmed, and moves them and the listener. A
    /// request for an unknown name is [refused](tierra_core::FrameReport::refused).
    pub fn update(&mut self, world: &mut World) {
        self.arrived.extend(world.receive(&self.requests));
        let newest = self.arrived.last().map(|sent| sent.step);
        for Sent { event: request, step, .. } in self.arrived.drain(..) {
            match (self.sounds.get(&request.sound), &mut self.voices) {
                (None, _) => world.refuse("audio", SoundError::Unknown(request.sound)),
                (Some(_), None) => {}
                (Some(_), Some(voices)) if request.stop => voices.stop(&request),
                (Some(sound), Some(voices)) => {
                    let noted = |source| lock(&self.origins).get(&(step, source)).copied();
                    let at = request.source.and_then(|e| position(world, e).or_else(|| noted(e)));
                    voices.play(request, sound, at);
                }
            }
        }
        if let Some(newest) = newest {
            lock(&self.origins).retain(|&(step, _), _| step > newest);
        }
        let Some(voices) = &mut self.voices else { return };
        voices.follow(world);
        let listener = self.listener.filter(|&e| world.contains(e)).or_else(|| main_camera(world));
        if let Some(matrix) = listener.and_then(|entity| world.world_transform(entity).ok()) {
            let aimed =
                Transform::IDENTITY.looking_at((-matrix.z_axis).into(), matrix.y_axis.into());
            voices.listen_from(matrix.translation.into(), aimed.rotation);
        }
    }

    /// Falls silent, and stops collecting the requests of a world that runs on.
    pub fn close(self, world: &mut World) {
        world.unsubscribe(self.requests);
        world.unobserve(self.observer);
    }

    fn new(world: &mut World, voices: Option<Voices>) -> Self {
        let origins = Arc::<Mutex<Origins>>::default();
        let notes = origins.clone();
        let note = Observer::<SoundRequest>::new(move |notice| {
            let (step, source) = (notice.event.step, notice.event.source);
            lock(&notes).extend(source.and_then(|e| Some(((step, e), position(notice.world, e)?))));
        });
        Audio {
            voices,
            sounds: BTreeMap::new(),
            listener: None,
            requests: world.subscribe_confirmed(),
            arrived: Vec::new(),
            origins,
            observer: world.observe(note.first()),
        }
    }
}

fn lock(origins: &Mutex<Origins>) -> MutexGuard<'_, Origins> {
    origins.lock().unwrap_or_else(PoisonError::into_inner)
}

fn main_camera(world: &World) -> Option<Entity> {
    let cameras = Drawn::of(world).chunks::<Camera>().flat_map(|chunk| chunk.iter());
    let on_screen = cameras.filter(|(_, camera)| camera.active && camera.target.is_none());
    on_screen.min_by_key(|(_, camera)| camera.order).map(|(entity, _)| entity)
}

impl Plugin for Audio {
    fn before_draw(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        self.update(app.world);
        Ok(())
    }
}

impl fmt::Debug for Audio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Audio").field("sounds", &self.sounds.keys()).finish_non_exhaustive()
    }
}
