use crate::{time::Counter, world::Event};

/// A point in the frame where systems run, followed by a sync point that applies their commands.
///
/// The phases from [`Phase::BeforeStep`] to [`Phase::AfterStep`] make a step: they are the
/// simulation, run as often as time requires and again after a rollback, and see no cosmetic
/// entities. The others run once a frame.
///
/// A phase is also an [`Event`], sent as it begins, for [observers](crate::World::observe).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Reading the pointer, keys and gamepads.
    Input,
    /// After input, before anything moves.
    BeforeAnimations,
    /// Game logic that goes by frames.
    EveryFrame,
    /// The start of a step.
    BeforeStep,
    /// Game logic that goes by steps: the usual choice.
    Update,
    /// The playbacks have advanced.
    AfterAnimations,
    /// Before each step of the physics plug-in, if there is one.
    BeforePhysics,
    /// After each step of the physics plug-in.
    AfterPhysics,
    /// The end of a step.
    AfterStep,
    /// Moving cameras.
    Cameras,
    /// The last chance to change what is drawn.
    BeforeRender,
    /// The frame has been handed to the renderer.
    AfterRender,
}

impl Event for Phase {}

impl Phase {
    pub(super) const COUNT: usize = Phase::AfterRender as usize + 1;

    /// The bit that its event is sent with, for [`Observer::mask`](crate::Observer::mask).
    pub const fn mask(self) -> u64 {
        1 << self as u32
    }

    /// The counter that measures its systems and its sync point.
    pub const fn counter(self) -> Counter {
        Counter::of_phase(self as usize)
    }

    pub(super) fn is_in_step(self) -> bool {
        (Phase::BeforeStep as usize..=Phase::AfterStep as usize).contains(&(self as usize))
    }
}
