//! One queue for all kinds of event, in the order in which they were sent.

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::{CString, c_char},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tierra_addons::animator::{StateEntered, StateLeft};
use tierra_core::{
    Entity, Event, MarkerReached, Observer, PlaybackEnded, PlaybackId, PlaybackWrapped,
    WillDespawn, World,
};

use crate::{geometry::TierraEntity, status::c_string};

/// An entity is about to be despawned.
pub const TIERRA_EVENT_DESPAWN: u32 = 1;
/// A playback has reached the marker `name`.
pub const TIERRA_EVENT_MARKER: u32 = 2;
/// A looping playback has passed from one lap to another.
pub const TIERRA_EVENT_WRAP: u32 = 4;
/// A playback has reached its end.
pub const TIERRA_EVENT_FINISH: u32 = 8;
/// A playback was stopped, or has faded out.
pub const TIERRA_EVENT_STOP: u32 = 16;
/// An animator's `layer` enters the state `name`.
pub const TIERRA_EVENT_ENTER_STATE: u32 = 32;
/// An animator's `layer` leaves the state `name`.
pub const TIERRA_EVENT_LEAVE_STATE: u32 = 64;

/// Names a running playback. It is the same on every machine, so it may be kept in a component.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraPlayback {
    /// The entity that it plays on.
    pub entity: TierraEntity,
    /// Tells it from that entity's others.
    pub serial: u64,
}

impl From<PlaybackId> for TierraPlayback {
    fn from(id: PlaybackId) -> Self {
        TierraPlayback { entity: id.entity().to_bits(), serial: id.serial() }
    }
}

/// Something that happened. Its texts are never null, and last as long as the world.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraEvent {
    /// One of the `TIERRA_EVENT_` bits.
    pub kind: u32,
    /// Whether its step had run before and was rolled back, so that a sound has been played already.
    pub is_replayed: bool,
    /// The step that sent it; between steps, the next one.
    pub step: u64,
    /// Whom it concerns.
    pub entity: TierraEntity,
    /// The playback that it concerns, or zeros.
    pub playback: TierraPlayback,
    /// The marker or the state.
    pub name: *const c_char,
    /// The animator's layer.
    pub layer: *const c_char,
}

/// An event whose texts are still Rust's.
struct Waiting {
    kind: u32,
    entity: Entity,
    playback: Option<PlaybackId>,
    names: [Option<Arc<str>>; 2],
}

/// Each with its step, and whether that was replayed.
type Queue = Mutex<VecDeque<(Waiting, u64, bool)>>;

#[derive(Default)]
pub(crate) struct Events {
    queue: Arc<Queue>,
    /// Every name that has been handed out.
    names: Mutex<BTreeMap<Box<str>, CString>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn of_playback(kind: u32, playback: PlaybackId, name: Option<Arc<str>>) -> Waiting {
    Waiting { kind, entity: playback.entity(), playback: Some(playback), names: [name, None] }
}

fn of_state(kind: u32, entity: Entity, names: [&Arc<str>; 2]) -> Waiting {
    Waiting { kind, entity, playback: None, names: names.map(|name| Some(name.clone())) }
}

impl Events {
    /// Starts keeping the events of the `kinds`.
    pub fn new(world: &mut World, kinds: u32) -> Self {
        let events = Events::default();
        events.listen(world, kinds & TIERRA_EVENT_DESPAWN, |&WillDespawn(entity)| Waiting {
            kind: TIERRA_EVENT_DESPAWN,
            entity,
            playback: None,
            names: [None, None],
        });
        events.listen(world, kinds & TIERRA_EVENT_MARKER, |it: &MarkerReached| {
            of_playback(TIERRA_EVENT_MARKER, it.playback, Some(it.name.clone()))
        });
        events.listen(world, kinds & TIERRA_EVENT_WRAP, |it: &PlaybackWrapped| {
            of_playback(TIERRA_EVENT_WRAP, it.playback, None)
        });
        events.listen(
            world,
            kinds & (TIERRA_EVENT_FINISH | TIERRA_EVENT_STOP),
            |it: &PlaybackEnded| {
                of_playback(
                    if it.finished { TIERRA_EVENT_FINISH } else { TIERRA_EVENT_STOP },
                    it.playback,
                    None,
                )
            },
        );
        events.listen(world, kinds & TIERRA_EVENT_ENTER_STATE, |it: &StateEntered| {
            of_state(TIERRA_EVENT_ENTER_STATE, it.entity, [&it.state, &it.layer])
        });
        events.listen(world, kinds & TIERRA_EVENT_LEAVE_STATE, |it: &StateLeft| {
            of_state(TIERRA_EVENT_LEAVE_STATE, it.entity, [&it.state, &it.layer])
        });
        events
    }

    fn listen<E: Event>(&self, world: &mut World, kinds: u32, convert: fn(&E) -> Waiting) {
        if kinds != 0 {
            let queue = self.queue.clone();
            world.observe(Observer::<E>::new(move |notice| {
                let (event, sent) = (convert(&notice.event.event), notice.event);
                lock(&queue).extend((event.kind & kinds != 0).then_some((
                    event,
                    sent.step,
                    sent.replayed,
                )));
            }));
        }
    }

    /// A copy of `name` that lasts as long as this does.
    pub fn keep_name(&self, name: &str) -> *const c_char {
        let mut names = lock(&self.names);
        match names.get(name) {
            Some(kept) => kept.as_ptr(),
            None => names.entry(name.into()).or_insert(c_string(name)).as_ptr(),
        }
    }

    /// Each is taken as it is asked for, oldest first.
    pub fn take(&self) -> impl Iterator<Item = TierraEvent> {
        let mut queue = lock(&self.queue);
        std::iter::from_fn(move || queue.pop_front()).map(|(event, step, is_replayed)| {
            let [name, layer] =
                event.names.map(|name| name.map_or(c"".as_ptr(), |name| self.keep_name(&name)));
            let (entity, playback) =
                (event.entity.to_bits(), event.playback.map(Into::into).unwrap_or_default());
            TierraEvent { kind: event.kind, is_replayed, step, entity, playback, name, layer }
        })
    }
}
