//! Code that a world keeps and calls with itself. `W` is always `World`, which holds these.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

/// A moment that is no [`Phase`](crate::Phase), at which an add-on can be called: see
/// [`World::add_hook`](crate::World::add_hook).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// Before a snapshot, a checksum or a save reads the state: the time to write what is kept in a
    /// form of its own into a registered resource.
    BeforeSnapshot,
    /// After a restore or a load has replaced the state: the time to drop what was derived from it.
    AfterRestore,
    /// After a load, and after its [`Hook::AfterRestore`].
    AfterLoad,
    /// Before playbacks advance, in a step or, for cosmetic ones, in a frame.
    BeforeAnimation,
    /// After they have.
    AfterAnimation,
}

type Call<W> = Arc<dyn Fn(&mut W) + Send + Sync>;
type PhysicsStep<W> = Box<dyn FnMut(&mut W, Duration) + Send>;

pub(crate) struct Callbacks<W> {
    /// In the order added.
    pub hooks: Vec<(Hook, Call<W>)>,
    pub physics: PhysicsSlot<W>,
}

pub(crate) enum PhysicsSlot<W> {
    Empty,
    // The mutex is never locked; it lets a world be shared whatever the engine holds.
    Ready { step: Mutex<PhysicsStep<W>>, substep: Option<Duration> },
    Running,
}

impl<W> Default for Callbacks<W> {
    fn default() -> Self {
        Callbacks { hooks: Vec::new(), physics: PhysicsSlot::Empty }
    }
}
