//! What the player has seen, which no rollback takes back: which steps are final, and which repeat.
//!
//! A restore is a *rollback*, whose steps repeat, if it is short or if the steps since are run again
//! before the player sees anything. Otherwise it is a *new start*, and the steps that follow are new.

use std::sync::Arc;

use super::{World, absence::LONGEST_ROLLBACK};

/// Stands for whoever confirms a world's steps: see [`World::start_confirming`].
#[derive(Debug)]
#[must_use = "dropping it stops the confirming"]
pub struct Confirming(#[expect(dead_code, reason = "the world watches it go")] Arc<()>);

impl World {
    /// Makes all steps so far final, and has later ones wait for [`World::confirm`] until the result
    /// is dropped, as for the length of a match.
    pub fn start_confirming(&mut self) -> Confirming {
        self.stop_confirming();
        self.confirm(self.time.step());
        let owner = Arc::new(());
        self.time.confirmer = Some(Arc::downgrade(&owner));
        Confirming(owner)
    }

    /// Stops confirming if nobody is left to do it.
    pub(crate) fn check_confirmer(&mut self) {
        if self.time.confirmer.as_ref().is_some_and(|owner| owner.strong_count() == 0) {
            self.stop_confirming();
        }
    }

    /// Promises that no step before `step` will turn out differently. That releases their events to
    /// those who wait for confirmed ones, and makes their despawns final. Until this is first
    /// called, every step counts as confirmed when it first runs.
    pub fn confirm(&mut self, step: u64) {
        self.time.confirmed = self.time.confirmed.max(Some(step));
        self.release_before(step);
    }

    /// Undoes [`World::confirm`], as at the end of a networked game: all steps so far are final, and
    /// later ones count as confirmed when they first run.
    pub fn stop_confirming(&mut self) {
        (self.time.confirmed, self.time.confirmer) = (None, None);
        self.release_before(u64::MAX);
    }

    /// Ends a rollback if the last step has caught up with it.
    pub(crate) fn end_finished_replay(&mut self) {
        if self.time.state.step == self.time.steps_seen {
            self.channels.entries.iter_mut().for_each(|channel| channel.end_replay(false));
            self.reunite_after_steps();
            self.drop_expired_aside();
        }
    }

    /// Decides what a restore was, now that the player is to see a state that has not caught up.
    pub(crate) fn show_unfinished_replay(&mut self) {
        if self.time.steps_seen.saturating_sub(self.time.step()) > LONGEST_ROLLBACK {
            self.channels.entries.iter_mut().for_each(|channel| channel.end_replay(true));
            self.start_anew();
        } else if self.time.is_replaying() {
            self.reunite_after_steps();
        }
        self.time.replays_are_due = self.time.is_replaying();
    }

    /// Has the steps from here on count as new, whatever their ids.
    pub(crate) fn start_anew(&mut self) {
        let step = self.time.step();
        self.time.steps_seen = step;
        self.time.confirmed = self.time.confirmed.map(|confirmed| confirmed.min(step));
        self.stop_expecting_respawns();
    }

    fn release_before(&mut self, step: u64) {
        self.channels.entries.iter_mut().for_each(|channel| channel.confirm(step));
        self.remove_placeholders(step);
    }
}
