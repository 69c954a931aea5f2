use crate::{base::time::Counter, ecs::component::Event};

/// A point in the frame where systems run, followed by a sync point that applies their commands.
///
/// The phases from [`Phase::BeforeStep`] to [`Phase::AfterStep`] make a step: they are the
/// simulation, run as often as time requires and again after a rollback, and see no cosmetic
/// entities. The others run once a frame.
///
/// Each of these is also an [`Event`], sent as it begins, for [observers](crate::World::observe).
/// A [phase of your own](crate::World::add_phase) is not sent.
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
    /// One that was [added](crate::World::add_phase).
    Custom(CustomPhase),
}

/// Names a phase that was [added](crate::World::add_phase) to a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CustomPhase {
    /// Its position among the world's phases, of which the built-in ones come first.
    position: u32,
    /// The position of the built-in phase that it runs beside.
    built_in: u8,
}

/// Where a new phase goes. Several at one place run in the order added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Just before this phase, whenever it runs.
    Before(Phase),
    /// Just after this phase, whenever it runs.
    After(Phase),
}

impl Event for Phase {}

impl Phase {
    pub(super) const BUILT_IN: usize = Phase::AfterRender.position() + 1;

    /// The bit that its event is sent with, for [`Observer::mask`](crate::Observer::mask). A phase
    /// of your own has none.
    pub const fn mask(self) -> u64 {
        if let Phase::Custom(_) = self { 0 } else { 1 << self.position() }
    }

    /// The counter that measures its systems and its sync point. A phase of your own shares that
    /// of the built-in phase that it runs beside.
    pub const fn counter(self) -> Counter {
        Counter::of_phase(self.built_in())
    }

    /// Whether it is part of the step, and so of the simulation.
    pub const fn is_in_step(self) -> bool {
        Phase::BeforeStep.position() <= self.built_in()
            && self.built_in() <= Phase::AfterStep.position()
    }

    /// The phase at `position` among a world's, which runs beside `self`.
    pub(super) fn beside(self, position: usize) -> Phase {
        Phase::Custom(CustomPhase { position: position as u32, built_in: self.built_in() as u8 })
    }

    #[inline]
    pub(super) const fn position(self) -> usize {
        match self {
            Phase::Input => 0,
            Phase::BeforeAnimations => 1,
            Phase::EveryFrame => 2,
            Phase::BeforeStep => 3,
            Phase::Update => 4,
            Phase::AfterAnimations => 5,
            Phase::BeforePhysics => 6,
            Phase::AfterPhysics => 7,
            Phase::AfterStep => 8,
            Phase::Cameras => 9,
            Phase::BeforeRender => 10,
            Phase::AfterRender => 11,
            Phase::Custom(custom) => custom.position as usize,
        }
    }

    const fn built_in(self) -> usize {
        if let Phase::Custom(custom) = self { custom.built_in as usize } else { self.position() }
    }
}
