//! Typed queues. Each reader has an inbox of its own, so an event that nobody reads costs nothing.

use std::{
    any::{Any, TypeId, type_name},
    marker::PhantomData,
    ops::Deref,
};

use super::{World, observers::Observers};

/// A message between systems, or between a world and its host.
///
/// ```
/// #[derive(Clone)]
/// struct Scored(u32);
/// impl tierra_core::Event for Scored {}
/// ```
pub trait Event: Clone + Send + Sync + 'static {}

/// An event, which it dereferences to, and when it was sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sent<E> {
    /// The event.
    pub event: E,
    /// The id of the step that sent it; between steps, that of the next one.
    pub step: u64,
    /// Whether that step had run before and was rolled back.
    pub replayed: bool,
}

impl<E> Deref for Sent<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.event
    }
}

/// The host's place in the queue of events of one type: see [`World::subscribe`].
#[derive(Debug)]
#[must_use = "events pile up until they are received or the subscription is ended"]
pub struct Subscription<E> {
    inbox: usize,
    kind: PhantomData<fn() -> E>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// To a system of the step. What it has yet to read is simulation state.
    Step,
    Immediate,
    /// Once its step can no longer be rolled back.
    Confirmed,
    Closed,
}

pub(crate) struct Channel<E> {
    pub inboxes: Vec<(Delivery, Vec<Sent<E>>)>,
    pub(super) observers: Observers<E>,
}

pub(crate) trait AnyChannel: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    /// Whether a system of the step has events left to read.
    fn holds_state(&self) -> bool;
    /// Forgets the unconfirmed events of the steps from `step` on, which will be run again.
    fn roll_back(&mut self, step: u64);
}

impl<E: Event> AnyChannel for Channel<E> {
    fn type_name(&self) -> &'static str {
        type_name::<E>()
    }

    fn holds_state(&self) -> bool {
        self.inboxes
            .iter()
            .any(|(delivery, events)| *delivery == Delivery::Step && !events.is_empty())
    }

    fn roll_back(&mut self, step: u64) {
        for (_, events) in self.inboxes.iter_mut().filter(|inbox| inbox.0 == Delivery::Confirmed) {
            events.retain(|sent| sent.step < step);
        }
    }
}

impl<E> Channel<E> {
    pub fn step_inboxes(&mut self) -> impl Iterator<Item = &mut Vec<Sent<E>>> {
        self.inboxes.iter_mut().filter(|inbox| inbox.0 == Delivery::Step).map(|inbox| &mut inbox.1)
    }
}

impl World {
    /// Sends an event: observers are called at once, and then their commands are applied. Systems
    /// and subscribers find it when they next look.
    pub fn send<E: Event>(&mut self, event: E) {
        self.send_masked(event, u64::MAX);
    }

    /// [`World::send`], to only those observers whose [mask](crate::Observer::mask) shares a bit
    /// with `mask`.
    pub fn send_masked<E: Event>(&mut self, event: E, mask: u64) {
        self.publish(event, mask, false);
        self.run_followups();
    }

    /// Starts keeping events of one type for the host.
    ///
    /// ```
    /// use tierra_core::{Transform, WillDespawn, World};
    ///
    /// let mut world = World::new();
    /// let deaths = world.subscribe::<WillDespawn>();
    /// let entity = world.spawn(Transform::IDENTITY)?;
    /// world.despawn(entity)?;
    /// assert_eq!(world.receive(&deaths).next().unwrap().event, WillDespawn(entity));
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn subscribe<E: Event>(&mut self) -> Subscription<E> {
        self.open_inbox(Delivery::Immediate)
    }

    /// [`World::subscribe`] for side effects, such as sounds: each step's events arrive once, when
    /// that step is [confirmed](World::confirm), however often it is replayed.
    pub fn subscribe_confirmed<E: Event>(&mut self) -> Subscription<E> {
        self.open_inbox(Delivery::Confirmed)
    }

    /// Takes the events that have arrived for a subscription to this world, oldest first.
    pub fn receive<E: Event>(
        &mut self,
        subscription: &Subscription<E>,
    ) -> impl Iterator<Item = Sent<E>> {
        let confirmed = self.time.confirmed;
        let inbox = self.channel::<E>().inboxes.get_mut(subscription.inbox);
        inbox.into_iter().flat_map(move |(delivery, events)| {
            let ready = match (*delivery, confirmed) {
                (Delivery::Confirmed, Some(step)) => {
                    events.partition_point(|sent| sent.step < step)
                }
                _ => events.len(),
            };
            events.drain(..ready)
        })
    }

    /// Ends a subscription.
    pub fn unsubscribe<E: Event>(&mut self, subscription: Subscription<E>) {
        if let Some(inbox) = self.channel::<E>().inboxes.get_mut(subscription.inbox) {
            *inbox = (Delivery::Closed, Vec::new());
        }
    }

    /// Promises that no step before `step` will turn out differently, which releases their events
    /// to those who wait for confirmed ones. Until this is first called, every step counts as
    /// confirmed when it first runs.
    pub fn confirm(&mut self, step: u64) {
        self.time.confirmed = self.time.confirmed.max(Some(step));
    }

    /// Undoes [`World::confirm`], as at the end of a networked game: the events that were waiting
    /// are released, and steps count as confirmed when they first run.
    pub fn stop_confirming(&mut self) {
        self.time.confirmed = None;
    }

    pub(crate) fn open_inbox<E: Event>(&mut self, delivery: Delivery) -> Subscription<E> {
        let inboxes = &mut self.channel::<E>().inboxes;
        inboxes.push((delivery, Vec::new()));
        Subscription { inbox: inboxes.len() - 1, kind: PhantomData }
    }

    pub(crate) fn channel<E: Event>(&mut self) -> &mut Channel<E> {
        let new = || Channel::<E> { inboxes: Vec::new(), observers: Observers::default() };
        let channel = self.channels.get_or_insert(TypeId::of::<E>(), || Box::new(new()));
        (&mut **channel as &mut dyn Any).downcast_mut().expect("filed by type")
    }

    /// Whether anyone would notice an event of this type.
    pub(crate) fn is_heard<E: Event>(&self) -> bool {
        let channel = self.channels.get(TypeId::of::<E>());
        channel.and_then(|c| (&**c as &dyn Any).downcast_ref::<Channel<E>>()).is_some_and(
            |channel| {
                !channel.observers.is_empty()
                    || channel.inboxes.iter().any(|inbox| inbox.0 != Delivery::Closed)
            },
        )
    }

    /// Delivers an event, leaving the observers' commands for later. The step's systems do not
    /// hear of what concerns a `cosmetic` entity.
    pub(crate) fn publish<E: Event>(&mut self, event: E, mask: u64, cosmetic: bool) {
        let (step, replayed) = (self.time.step(), self.time.is_replaying());
        let repeats = replayed && self.time.confirmed.is_none_or(|confirmed| step < confirmed);
        let sent = Sent { event, step, replayed };
        for (delivery, events) in &mut self.channel::<E>().inboxes {
            let wanted = match delivery {
                Delivery::Step => !cosmetic,
                Delivery::Immediate => true,
                Delivery::Confirmed => !repeats,
                Delivery::Closed => false,
            };
            events.extend(wanted.then(|| sent.clone()));
        }
        self.notify(&sent, mask);
    }
}
