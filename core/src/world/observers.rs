//! Callbacks that see an event as it is sent.

use std::{
    fmt,
    marker::PhantomData,
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
};

use super::{Commands, World, buffer::IdShare};
use crate::ecs::component::{Event, Sent};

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

/// The observers of one type of event, in the order in which they are called, each with its id.
type List<E> = Vec<(u64, Observer<E>)>;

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
        self.observers.added += 1;
        let (id, list) = (self.observers.added, self.observers.list::<List<E>>());
        list.insert(if observer.first { 0 } else { list.len() }, (id, observer));
        ObserverId(id, PhantomData)
    }

    /// Removes an observer, and says whether it was there.
    pub fn unobserve<E: Event>(&mut self, observer: ObserverId<E>) -> bool {
        let list = self.observers.list::<List<E>>();
        list.iter().position(|&(id, _)| id == observer.0).map(|at| list.remove(at)).is_some()
    }

    pub(super) fn has_observers<E: Event>(&self) -> bool {
        self.observers.existing_list::<List<E>>().is_some_and(|list| !list.is_empty())
    }

    /// Calls the observers of `event`, and leaves their commands for [`World::run_followups`].
    pub(super) fn notify<E: Event>(&mut self, event: &Sent<E>, mask: u64) {
        let mut list = std::mem::take(self.observers.list::<List<E>>());
        if list.is_empty() {
            return;
        }
        let (mut buffer, mut removed) =
            (std::mem::take(&mut self.observers.buffers()[0]), Vec::new());
        let called = panic::catch_unwind(AssertUnwindSafe(|| {
            let commands = Commands::new(&mut buffer, self.scene.hierarchy.ids(), IdShare::ONLY);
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
        *self.observers.list() = list;
        buffer.reserve(&mut self.scene.hierarchy);
        self.observers.buffers()[0] = buffer;
        called.unwrap_or_else(|panic| panic::resume_unwind(panic));
    }

    /// Applies the observers' commands. If those send more events, whose observers give more
    /// commands, the outermost call applies these too, so that a long chain needs no deep stack.
    pub(crate) fn run_followups(&mut self) {
        while !self.observers.is_applying && !self.observers.buffers()[0].is_empty() {
            self.observers.buffers().swap(0, 1);
            let mut buffer = std::mem::take(&mut self.observers.buffers()[1]);
            self.observers.is_applying = true;
            let applied =
                panic::catch_unwind(AssertUnwindSafe(|| buffer.apply(self, "an observer")));
            self.observers.is_applying = false;
            applied.unwrap_or_else(|panic| panic::resume_unwind(panic));
            self.observers.buffers()[1] = buffer;
        }
    }
}
