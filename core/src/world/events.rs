//! Sending and receiving events.

use super::World;
use crate::ecs::component::{Delivery, Event, Occasion, Sent, Subscription};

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
        self.channels.channel().open_inbox(Delivery::Immediate, "")
    }

    /// [`World::subscribe`] for side effects, such as sounds: each step's events arrive once, when
    /// that step is [confirmed](World::confirm), however often it is replayed. Those sent between
    /// steps, or about cosmetic entities, arrive at once.
    pub fn subscribe_confirmed<E: Event>(&mut self) -> Subscription<E> {
        self.channels.channel().open_inbox(Delivery::Confirmed, "")
    }

    /// Takes the events that have arrived for a subscription to this world, oldest first.
    pub fn receive<E: Event>(
        &mut self,
        subscription: &Subscription<E>,
    ) -> impl Iterator<Item = Sent<E>> {
        // A host that runs no frames learns what happened only here, so this counts as showing it.
        if self.time.frame() == 0 && !self.time.in_step {
            self.show_unfinished_replay();
        }
        let arrived = self.channels.channel().arrived(subscription);
        arrived.into_iter().flat_map(|events| events.drain(..))
    }

    /// Ends a subscription, as dropping it does, and frees its events at once.
    pub fn unsubscribe<E: Event>(&mut self, subscription: Subscription<E>) {
        drop(subscription);
        self.channels.channel::<E>().drop_closed_inboxes();
    }

    /// Whether anyone would notice an event of this type.
    pub fn is_heard<E: Event>(&self) -> bool {
        self.channels.has_reader::<E>() || self.has_observers::<E>()
    }

    /// Delivers an event, leaving the observers' commands for later. The step's systems do not
    /// hear of what concerns a `cosmetic` entity.
    pub(crate) fn publish<E: Event>(&mut self, event: E, mask: u64, cosmetic: bool) {
        // Only a step is replayed, so any other event is sent once.
        let is_of_step = self.time.in_step && !cosmetic;
        let (step, replayed) = (self.time.step(), is_of_step && self.time.is_replaying());
        let waits = is_of_step && self.time.confirmed.is_some_and(|confirmed| step >= confirmed);
        let occasion = match (cosmetic, waits) {
            (true, _) => Occasion::Cosmetic,
            (_, true) => Occasion::Unconfirmed,
            _ => Occasion::Final,
        };
        let sent = Sent { event, step, replayed };
        self.channels.channel().deliver(&sent, occasion);
        self.notify(&sent, mask);
    }
}
