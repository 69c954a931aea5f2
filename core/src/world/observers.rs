//! Callbacks that see an event as it is sent.

use std::{
    fmt,
    marker::PhantomData,
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
};

use super::{
    Commands, Event, Sent, World,
    buffer::{CommandBuffer, Stream},
};

type Callback<E> = dyn FnMut(&mut Notice<'_, E>) + Send;

/// A callback for events of one type, and when to call it: see [`World::observe`].
#[must_use]
pub struct Observer<E> {
    // The mutex is never locked; it lets a world be shared whatever the callback holds.
    callback: Mutex<Box<Callback<E>>>,
    mask: u64,
    first: bool,
    once: bool,
}

impl<E: Event> Observer<E> {
    /// Calls `callback` for every event, after the observers added before it.
    pub fn new(callback: impl FnMut(&mut Notice<'_, E>) + Send + 'static) -> Self {
        Observer {
            callback: Mutex::new(Box::new(callback)),
            mask: u64::MAX,
            first: false,
            once: false,
        }
    }

    /// Goes before the observers added so far.
    pub fn first(self) -> Self {
        Observer { first: true, ..self }
    }

    /// Is removed after its first call.
    pub fn once(self) -> Self {
        Observer { once: true, ..self }
    }

    /// Gets only the events whose [mask](World::send_masked) shares a bit with `mask`.
    pub fn mask(self, mask: u64) -> Self {
        Observer { mask, ..self }
    }
}

/// Names an observer of events of type `E`, to remove it by.
pub struct ObserverId<E>(u64, PhantomData<fn() -> E>);

impl<E> Clone for ObserverId<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for ObserverId<E> {}

impl<E> fmt::Debug for ObserverId<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObserverId({})", self.0)
    }
}

/// What an observer is given.
#[non_exhaustive]
pub struct Notice<'a, E> {
    /// The event.
    pub event: &'a Sent<E>,
    /// The world as it is when the event is sent.
    pub world: &'a World,
    /// Applied once every observer has been called; for a despawn, once the subtree is gone.
    pub commands: Commands<'a>,
    removed: &'a mut Vec<u64>,
    stopped: bool,
}

impl<E> Notice<'_, E> {
    /// Keeps this event from the remaining observers.
    pub fn stop(&mut self) {
        self.stopped = true;
    }

    /// Removes an observer at once, so that it does not get this event if it has not yet.
    pub fn remove(&mut self, observer: ObserverId<E>) {
        self.removed.push(observer.0);
    }
}

pub(super) struct Observers<E> {
    list: Vec<(u64, Observer<E>)>,
    added: u64,
}

impl<E> Default for Observers<E> {
    fn default() -> Self {
        Observers { list: Vec::new(), added: 0 }
    }
}

impl<E> Observers<E> {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

/// Observers' commands: those being gathered, and a buffer to apply them from.
#[derive(Default)]
pub(super) struct Followups {
    buffers: Mutex<[CommandBuffer; 2]>,
    applying: bool,
}

impl Followups {
    fn buffers(&mut self) -> &mut [CommandBuffer; 2] {
        self.buffers.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl World {
    /// Adds an observer. One added by an observer's command waits for the next event.
    ///
    /// ```
    /// use tierra_core::{Observer, Transform, WillDespawn, World};
    ///
    /// let mut world = World::new();
    /// world.observe(Observer::<WillDespawn>::new(|notice| {
    ///     let wreck = notice.world.transform(notice.event.0).unwrap();
    ///     notice.commands.spawn(wreck);
    /// }).once());
    /// let ship = world.spawn(Transform::IDENTITY)?;
    /// world.despawn(ship)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn observe<E: Event>(&mut self, observer: Observer<E>) -> ObserverId<E> {
        let Observers { list, added } = &mut self.channel::<E>().observers;
        *added += 1;
        list.insert(if observer.first { 0 } else { list.len() }, (*added, observer));
        ObserverId(*added, PhantomData)
    }

    /// Removes an observer, and says whether it was there.
    pub fn unobserve<E: Event>(&mut self, observer: ObserverId<E>) -> bool {
        let list = &mut self.channel::<E>().observers.list;
        list.iter().position(|&(id, _)| id == observer.0).map(|at| list.remove(at)).is_some()
    }

    pub(super) fn notify<E: Event>(&mut self, event: &Sent<E>, mask: u64) {
        let mut list = std::mem::take(&mut self.channel::<E>().observers.list);
        if list.is_empty() {
            return;
        }
        let (mut buffer, mut removed) =
            (std::mem::take(&mut self.followups.buffers()[0]), Vec::new());
        let called = panic::catch_unwind(AssertUnwindSafe(|| {
            let commands = Commands::new(&mut buffer, &self.scene.hierarchy.ids, Stream::ONLY);
            let mut notice =
                Notice { event, world: self, commands, removed: &mut removed, stopped: false };
            for (id, observer) in &mut list {
                if observer.mask & mask != 0 && !notice.stopped && !notice.removed.contains(id) {
                    notice.removed.extend(observer.once.then_some(*id));
                    observer.callback.get_mut().unwrap_or_else(PoisonError::into_inner)(
                        &mut notice,
                    );
                }
            }
        }));
        list.retain(|(id, _)| !removed.contains(id));
        self.channel::<E>().observers.list = list;
        buffer.reserve(&mut self.scene.hierarchy.ids);
        self.followups.buffers()[0] = buffer;
        called.unwrap_or_else(|panic| panic::resume_unwind(panic));
    }

    /// Applies the observers' commands, and those that they set off in turn, without recursing.
    pub(crate) fn run_followups(&mut self) {
        while !self.followups.applying && !self.followups.buffers()[0].is_empty() {
            self.followups.buffers().swap(0, 1);
            let mut buffer = std::mem::take(&mut self.followups.buffers()[1]);
            self.followups.applying = true;
            let applied =
                panic::catch_unwind(AssertUnwindSafe(|| buffer.apply(self, "an observer")));
            self.followups.applying = false;
            applied.unwrap_or_else(|panic| panic::resume_unwind(panic));
            self.followups.buffers()[1] = buffer;
        }
    }
}
