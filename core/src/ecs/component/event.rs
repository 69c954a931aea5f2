//! Typed queues. Each reader has an inbox of its own, so an event that nobody reads costs nothing.

use std::{
    any::{Any, TypeId, type_name},
    marker::PhantomData,
    ops::Deref,
    sync::{Arc, Weak},
};

use super::TypeTable;

/// A message between systems, or between a world and its host.
///
/// ```
/// #[derive(Clone, tierra_core::Event)]
/// struct Scored(u32);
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

/// The host's place in the queue of events of one type: see [`subscribe`](crate::World::subscribe).
/// Dropping it ends the subscription.
#[derive(Debug)]
#[must_use = "dropping it ends the subscription"]
pub struct Subscription<E> {
    key: Arc<()>,
    kind: PhantomData<fn() -> E>,
}

/// When an inbox gets an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// To a system of the step. What it has yet to read is simulation state.
    Step,
    /// As soon as it is sent.
    Immediate,
    /// Once its step can no longer be rolled back.
    Confirmed,
}

/// What a delivery depends on, besides whether the event is replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// No rollback can undo the event.
    Final,
    /// A step sent it that may still be rolled back.
    Unconfirmed,
    /// It concerns a cosmetic entity, so the step's systems must not hear of it.
    Cosmetic,
}

struct Inbox<E> {
    /// The inbox is open as long as its [`Subscription`] lives.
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
        self.inboxes.iter().any(|inbox| {
            inbox.delivery == Delivery::Step && inbox.is_open() && !inbox.events.is_empty()
        })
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

impl<E: Event> Channel<E> {
    /// `reader` is the name of the system that it is for, if any.
    pub fn open_inbox(&mut self, delivery: Delivery, reader: &'static str) -> Subscription<E> {
        let (key, [events, unconfirmed, repeats]) = (Arc::new(()), [const { Vec::new() }; 3]);
        self.drop_closed_inboxes();
        let weak = Arc::downgrade(&key);
        let inbox = Inbox { key: weak, reader, delivery, events, unconfirmed, repeats };
        // A system takes the place that a removed one of its name has left.
        let is_vacant = |old: &&mut Inbox<E>| {
            !old.is_open() && (old.delivery, old.reader) == (delivery, reader)
        };
        match self.inboxes.iter_mut().find(is_vacant) {
            Some(old) => *old = inbox,
            None => self.inboxes.push(inbox),
        }
        Subscription { key, kind: PhantomData }
    }

    /// Those of the step's systems stay, because snapshots know them by their positions.
    pub fn drop_closed_inboxes(&mut self) {
        self.inboxes.retain(|inbox| inbox.is_open() || inbox.delivery == Delivery::Step);
    }

    /// The events that have arrived for a subscription, if it is to this channel.
    pub fn arrived(&mut self, subscription: &Subscription<E>) -> Option<&mut Vec<Sent<E>>> {
        let key = Arc::as_ptr(&subscription.key);
        Some(&mut self.inboxes.iter_mut().find(|inbox| inbox.key.as_ptr() == key)?.events)
    }

    pub fn deliver(&mut self, sent: &Sent<E>, occasion: Occasion) {
        self.drop_closed_inboxes();
        for inbox in &mut self.inboxes {
            let list = match inbox.delivery {
                Delivery::Step if occasion == Occasion::Cosmetic || !inbox.is_open() => continue,
                Delivery::Confirmed if occasion == Occasion::Unconfirmed => &mut inbox.unconfirmed,
                Delivery::Confirmed if sent.replayed => &mut inbox.repeats,
                _ => &mut inbox.events,
            };
            list.push(sent.clone());
        }
    }

    /// What each of the step's systems has yet to read. One that was removed has nothing.
    pub fn step_inboxes(&mut self) -> impl Iterator<Item = &mut Vec<Sent<E>>> {
        let of_step = self.inboxes.iter_mut().filter(|inbox| inbox.delivery == Delivery::Step);
        of_step.map(|inbox| {
            if !inbox.is_open() {
                inbox.events.clear();
            }
            &mut inbox.events
        })
    }
}

/// A channel for each type of event.
pub(crate) type Channels = TypeTable<Box<dyn AnyChannel>>;

impl Channels {
    /// The channel of this type, made if need be.
    pub fn channel<E: Event>(&mut self) -> &mut Channel<E> {
        let new = || Box::new(Channel::<E> { inboxes: Vec::new() }) as _;
        let channel = self.get_or_insert(TypeId::of::<E>(), new);
        (&mut **channel as &mut dyn Any).downcast_mut().expect("filed by type")
    }

    /// Whether an event of this type would reach any inbox.
    pub fn has_reader<E: Event>(&self) -> bool {
        let channel = self.get(TypeId::of::<E>()).map(|channel| &**channel as &dyn Any);
        let channel = channel.and_then(|channel| channel.downcast_ref::<Channel<E>>());
        channel.is_some_and(|channel| channel.inboxes.iter().any(Inbox::is_open))
    }
}
