//! Typed queues. Each reader has an inbox of its own, so an event that nobody reads costs nothing.

use std::{
    any::{Any, TypeId, type_name},
    marker::PhantomData,
    ops::Deref,
    sync::{Arc, Weak},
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

/// The host's place in the queue of events of one type: see [`World::subscribe`]. Dropping it ends
/// the subscription.
#[derive(Debug)]
#[must_use = "dropping it ends the subscription"]
pub struct Subscription<E> {
    key: Arc<()>,
    kind: PhantomData<fn() -> E>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// To a system of the step. What it has yet to read is simulation state.
    Step,
    Immediate,
    /// Once its step can no longer be rolled back.
    Confirmed,
}

struct Inbox<E> {
    key: Weak<()>,
    /// The system that it belongs to, if any.
    reader: &'static str,
    delivery: Delivery,
    events: Vec<Sent<E>>,
    /// Events of steps that are not confirmed yet.
    unconfirmed: Vec<Sent<E>>,
    /// Events of replayed steps, which are repeats unless the replay turns out to be a new start.
    repeats: Vec<Sent<E>>,
}

pub(crate) struct Channel<E> {
    inboxes: Vec<Inbox<E>>,
    pub(super) observers: Observers<E>,
}

pub(crate) trait AnyChannel: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    /// Whether a system of the step has events left to read.
    fn holds_state(&self) -> bool;
    /// The name of each of the step's systems that reads this type, in the order of their inboxes.
    fn step_reader_names(&self) -> Vec<&'static str>;
    /// Forgets the events of the steps from `step` on that wait to be confirmed.
    fn roll_back(&mut self, step: u64);
    /// Delivers the events of the steps before `step` that wait to be confirmed.
    fn confirm(&mut self, step: u64);
    /// Ends a replay. Its events are delivered if they are `new` to the player, and else dropped.
    fn end_replay(&mut self, new: bool);
}

impl<E: Event> AnyChannel for Channel<E> {
    fn type_name(&self) -> &'static str {
        type_name::<E>()
    }

    fn holds_state(&self) -> bool {
        self.inboxes
            .iter()
            .any(|inbox| inbox.delivery == Delivery::Step && !inbox.events.is_empty())
    }

    fn step_reader_names(&self) -> Vec<&'static str> {
        let of_step = self.inboxes.iter().filter(|inbox| inbox.delivery == Delivery::Step);
        of_step.map(|inbox| inbox.reader).collect()
    }

    fn roll_back(&mut self, step: u64) {
        self.inboxes.iter_mut().for_each(|inbox| inbox.unconfirmed.retain(|sent| sent.step < step));
    }

    fn confirm(&mut self, step: u64) {
        for Inbox { events, unconfirmed, .. } in &mut self.inboxes {
            events.extend(unconfirmed.extract_if(.., |sent| sent.step < step));
        }
    }

    fn end_replay(&mut self, new: bool) {
        for Inbox { events, repeats, .. } in &mut self.inboxes {
            events.extend(repeats.drain(..).filter(|_| new));
        }
    }
}

impl<E> Inbox<E> {
    fn is_open(&self) -> bool {
        self.key.strong_count() > 0
    }
}

impl<E> Channel<E> {
    pub fn step_inboxes(&mut self) -> impl Iterator<Item = &mut Vec<Sent<E>>> {
        let of_step = self.inboxes.iter_mut().filter(|inbox| inbox.delivery == Delivery::Step);
        of_step.map(|inbox| &mut inbox.events)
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

    /// [`World::send`] for an event that concerns a cosmetic entity, and so may differ from machine to
    /// machine. The step's systems do not get it, and it is confirmed at once.
    pub fn send_cosmetic<E: Event>(&mut self, event: E) {
        self.publish(event, u64::MAX, true);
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
        self.open_inbox(Delivery::Immediate, "")
    }

    /// [`World::subscribe`] for side effects, such as sounds: each step's events arrive once, when
    /// that step is [confirmed](World::confirm), however often it is replayed. Those sent between
    /// steps, or about cosmetic entities, arrive at once.
    pub fn subscribe_confirmed<E: Event>(&mut self) -> Subscription<E> {
        self.open_inbox(Delivery::Confirmed, "")
    }

    /// Takes the events that have arrived for a subscription to this world, oldest first.
    pub fn receive<E: Event>(
        &mut self,
        subscription: &Subscription<E>,
    ) -> impl Iterator<Item = Sent<E>> {
        // A host that runs no frames shows its player nothing but events.
        if self.time.frame() == 0 && !self.time.in_step {
            self.show_unfinished_replay();
        }
        let key = Arc::as_ptr(&subscription.key);
        let inbox = self.channel::<E>().inboxes.iter_mut().find(|inbox| inbox.key.as_ptr() == key);
        inbox.into_iter().flat_map(|inbox| inbox.events.drain(..))
    }

    /// Ends a subscription, as dropping it does, and frees its events at once.
    pub fn unsubscribe<E: Event>(&mut self, subscription: Subscription<E>) {
        drop(subscription);
        self.channel::<E>().inboxes.retain(Inbox::is_open);
    }

    pub(crate) fn open_inbox<E: Event>(
        &mut self,
        delivery: Delivery,
        reader: &'static str,
    ) -> Subscription<E> {
        let (inboxes, key) = (&mut self.channel::<E>().inboxes, Arc::new(()));
        let [events, unconfirmed, repeats] = [const { Vec::new() }; 3];
        inboxes.retain(Inbox::is_open);
        inboxes.push(Inbox {
            key: Arc::downgrade(&key),
            reader,
            delivery,
            events,
            unconfirmed,
            repeats,
        });
        Subscription { key, kind: PhantomData }
    }

    pub(crate) fn channel<E: Event>(&mut self) -> &mut Channel<E> {
        let new = || Channel::<E> { inboxes: Vec::new(), observers: Observers::default() };
        let channel = self.channels.get_or_insert(TypeId::of::<E>(), || Box::new(new()));
        (&mut **channel as &mut dyn Any).downcast_mut().expect("filed by type")
    }

    /// Whether anyone would notice an event of this type.
    pub fn is_heard<E: Event>(&self) -> bool {
        let channel = self.channels.get(TypeId::of::<E>());
        channel.and_then(|c| (&**c as &dyn Any).downcast_ref::<Channel<E>>()).is_some_and(
            |channel| !channel.observers.is_empty() || channel.inboxes.iter().any(Inbox::is_open),
        )
    }

    /// Delivers an event, leaving the observers' commands for later. The step's systems do not
    /// hear of what concerns a `cosmetic` entity.
    pub(crate) fn publish<E: Event>(&mut self, event: E, mask: u64, cosmetic: bool) {
        // What no step sends, no replay sends again.
        let is_of_step = self.time.in_step && !cosmetic;
        let (step, replayed) = (self.time.step(), is_of_step && self.time.is_replaying());
        let waits = is_of_step && self.time.confirmed.is_some_and(|confirmed| step >= confirmed);
        let sent = Sent { event, step, replayed };
        let inboxes = &mut self.channel::<E>().inboxes;
        inboxes.retain(Inbox::is_open);
        for inbox in inboxes {
            match inbox.delivery {
                Delivery::Step if cosmetic => {}
                Delivery::Confirmed if waits => inbox.unconfirmed.push(sent.clone()),
                Delivery::Confirmed if replayed => inbox.repeats.push(sent.clone()),
                _ => inbox.events.push(sent.clone()),
            }
        }
        self.notify(&sent, mask);
    }
}
