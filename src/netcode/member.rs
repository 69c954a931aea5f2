//! Runs the world of a peer that has a seat: by the logs, and by guesses where those end.

use std::{marker::PhantomData, ops::RangeInclusive};

use tierra_core::World;

use super::{
    Address, NetError, NetInput,
    exchange::Exchange,
    feed::Message,
    inputs::Codec,
    pacing::{CATCH_UP, Pacing},
    ring::Ring,
};

pub(super) struct Member<I, A: Address> {
    pub exchange: Exchange<A>,
    pub ring: Ring,
    pub is_sync_test: bool,
    codec: Codec,
    pacing: Pacing,
    /// The turn at which it took its seat.
    first_turn: u64,
    input: PhantomData<I>,
}

impl<I: NetInput, A: Address> Member<I, A> {
    pub fn new(exchange: Exchange<A>, world: &mut World) -> Result<Self, NetError> {
        let (settings, first_turn) = (exchange.roster.settings, exchange.turn);
        let (codec, ring) = (
            Codec::new::<I>(exchange.lineup.seats.clone()),
            Ring::new(settings.max_rollback.max(settings.history)),
        );
        let mut member = Self {
            exchange,
            ring,
            is_sync_test: false,
            codec,
            pacing: Pacing::default(),
            first_turn,
            input: PhantomData,
        };
        member.publish(world, first_turn)?;
        if member.exchange.has_started {
            member.begin(world)?;
        }
        Ok(member)
    }

    /// Those whose states are confirmed and still in the ring.
    pub fn remembered_turns(&self) -> Option<RangeInclusive<u64>> {
        let oldest = self.exchange.turn.saturating_sub(self.ring.depth()).max(self.first_turn);
        self.exchange.checksums.last().map(|(turn, _)| oldest..=turn)
    }

    fn begin(&mut self, world: &mut World) -> Result<(), NetError> {
        let checksum = world.checksum()?;
        self.ring.save(world, self.first_turn, checksum)?;
        self.exchange.checksums.push(checksum);
        Ok(())
    }

    fn publish(&self, world: &mut World, turn: u64) -> Result<(), NetError> {
        self.codec
            .publish::<I>(world, self.exchange.logs.iter().map(|log| log.entry_or_guess(turn)))
    }

    /// Gives new guests the world's state, which is the last confirmed one.
    fn welcome(&mut self, world: &mut World) {
        let (turn, save) = (self.confirmed_turn(), world.save_to_bytes());
        let Exchange { lineup, origin, hosting, link, .. } = &mut self.exchange;
        let (seats, host, checksum) =
            (lineup.seats.clone(), lineup.seats[lineup.own][0], self.ring.checksum(turn));
        let state = save.as_deref().map(|save| Message::State {
            seats,
            host,
            origin: *origin,
            turn,
            checksum,
            save,
        });
        hosting.welcome(state.ok().as_ref(), link);
    }

    pub fn advance(
        &mut self,
        world: &mut World,
        input: impl FnMut(usize) -> I,
    ) -> Result<bool, NetError> {
        self.check_untouched(world)?;
        let (turn, steps) = (self.exchange.turn, self.steps_to_run());
        let own = self.exchange.roster.own;
        let delayed = turn + self.exchange.roster.settings.input_delay as u64;
        let log = &mut self.exchange.logs[own];
        if steps > 0 && log.end() <= delayed {
            // Catching up can use all the entries, and the input delay then begins again.
            log.idle_until(delayed);
            log.offer(delayed, self.codec.encode(own, input)?);
        }
        self.exchange.send();

        if steps > 0 && self.exchange.checksums.last().is_none() {
            self.begin(world)?;
        }
        self.replay(world)?;
        for turn in turn..turn + steps {
            let checksum = self.run(world, turn)?;
            self.exchange.turn += 1;
            // Saving takes the place of the oldest state, whose checksum may yet be needed.
            self.confirm(world, turn);
            self.ring.save(world, turn + 1, checksum)?;
        }
        self.confirm(world, self.exchange.turn);
        self.exchange.compare_checksums();
        self.exchange.failure.clone().map_or(Ok(steps > 0), Err)
    }

    /// The first step starts from the world as it is then, so edits before it last.
    fn check_untouched(&self, world: &mut World) -> Result<(), NetError> {
        let turn = self.exchange.turn;
        self.check_step(world, turn)?;
        if !world.time().is_lockstep() {
            return Err(NetError::NotLockstep);
        } else if turn > 0 && world.checksum()? != self.ring.checksum(turn) {
            let step = self.exchange.origin + turn;
            return Err(NetError::Edited { step, difference: self.ring.difference(world, turn) });
        }
        Ok(())
    }

    fn check_step(&self, world: &World, turn: u64) -> Result<(), NetError> {
        let (expected, found) = (self.exchange.origin + turn, world.time().step());
        (expected == found).then_some(()).ok_or(NetError::OutOfStep { expected, found })
    }

    fn steps_to_run(&mut self) -> u64 {
        let exchange = &mut self.exchange;
        let (turn, unknown) = (exchange.turn, exchange.first_unknown());
        if exchange.is_away {
            let behind = unknown.saturating_sub(turn);
            exchange.is_away = behind > CATCH_UP as u64;
            if behind > 0 {
                return behind.min(CATCH_UP as u64);
            }
        }
        let has_room = turn < unknown + exchange.roster.settings.max_rollback as u64;
        u64::from(exchange.has_started && has_room && !self.pacing.sits_out(exchange.lead()))
    }

    /// Runs the turns again from the first that was guessed wrongly; a sync test, from the first
    /// that is not confirmed.
    fn replay(&mut self, world: &mut World) -> Result<(), NetError> {
        let surprise = self.exchange.logs.iter_mut().filter_map(|log| log.take_surprise()).min();
        let welcomes =
            self.exchange.hosting.wants_state() && self.exchange.checksums.last().is_some();
        let first =
            if self.is_sync_test || welcomes { Some(self.confirmed_turn()) } else { surprise };
        let first = first.unwrap_or(u64::MAX);
        if first < self.exchange.turn {
            self.ring.restore(world, first)?;
        }
        if welcomes {
            self.welcome(world);
        }
        for turn in first..self.exchange.turn {
            let checksum = self.run(world, turn)?;
            if self.is_sync_test && checksum != self.ring.checksum(turn + 1) {
                let difference = self.ring.difference(world, turn + 1);
                return Err(NetError::Diverged { step: self.exchange.origin + turn, difference });
            }
            self.ring.save(world, turn + 1, checksum)?;
        }
        Ok(())
    }

    /// Returns the checksum after the turn.
    fn run(&self, world: &mut World, turn: u64) -> Result<u64, NetError> {
        self.publish(world, turn)?;
        world.step();
        self.check_step(world, turn + 1)?;
        Ok(world.checksum()?)
    }

    /// Confirms the states that no input can change, up to that before the turn `saved`.
    fn confirm(&mut self, world: &mut World, saved: u64) {
        let exchange = &mut self.exchange;
        let last = match self.is_sync_test {
            true => exchange.turn.saturating_sub(exchange.roster.settings.max_rollback as u64),
            false => exchange.first_unknown(),
        };
        for turn in exchange.checksums.end().max(1)..=last.min(saved) {
            exchange.checksums.push(self.ring.checksum(turn));
            exchange.hosting.feed(&exchange.logs, turn - 1, self.ring.checksum(turn));
        }
        world.confirm(self.exchange.origin + self.confirmed_turn());
    }

    pub fn confirmed_turn(&self) -> u64 {
        self.exchange.checksums.end().saturating_sub(1)
    }
}
