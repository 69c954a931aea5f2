use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    SaveError,
    container::{self, Container},
};
use crate::{registry::Saved, world::World};

const RECORDING: Container = Container(b"TIERRARC", "recording");

/// A starting state and the input of each step after it, from which a world with the same systems
/// and [lockstep timing](crate::Timing::lockstep) reaches the same state again.
///
/// A step finds its input as the resource `I`.
///
/// ```
/// use tierra_core::{Commands, Phase, Recording, Res, Timing, Transform, World};
///
/// let new_game = || -> Result<World, Box<dyn std::error::Error>> {
///     let mut world = World::new();
///     world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
///     world.add_system(Phase::Update, |x: Res<f32>, mut commands: Commands| {
///         commands.spawn(Transform::from_xyz(*x, 0.0, 0.0));
///     })?;
///     Ok(world)
/// };
/// let mut world = new_game()?;
/// let mut recording = Recording::<f32>::start(&mut world)?;
/// recording.step(&mut world, 1.5)?;
/// assert_eq!(recording.replay(&mut new_game()?)?, world.checksum()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording<I> {
    start: Vec<u8>,
    /// Each step's input, and the checksum after it.
    steps: Vec<(I, u64)>,
}

impl<I: Saved> Recording<I> {
    /// Begins with the world as it is.
    pub fn start(world: &mut World) -> Result<Self, SaveError> {
        Ok(Recording { start: world.save_to_bytes()?, steps: Vec::new() })
    }

    /// Runs one [step](World::step) with this input, and records it.
    pub fn step(&mut self, world: &mut World, input: I) -> Result<(), SaveError> {
        let checksum = run_step(world, &input)?;
        self.steps.push((input, checksum));
        Ok(())
    }

    /// The inputs so far.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &I> {
        self.steps.iter().map(|(input, _)| input)
    }

    /// Loads the starting state and runs every step, stopping at the first whose checksum is not
    /// the recorded one. Returns the last checksum.
    pub fn replay(&self, world: &mut World) -> Result<u64, SaveError> {
        world.load_from_bytes(&self.start)?;
        for (input, recorded) in &self.steps {
            let step = world.time().step();
            if run_step(world, input)? != *recorded {
                return Err(SaveError::Diverged(step));
            }
        }
        Ok(world.checksum()?)
    }

    /// Writes it to a file, which is replaced in one piece or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        container::write(path.as_ref(), &RECORDING.pack(self)?)
    }

    /// Reads what [`Recording::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        RECORDING.unpack(&container::read(path.as_ref())?)
    }
}

fn run_step<I: Saved>(world: &mut World, input: &I) -> Result<u64, SaveError> {
    match world.resource_mut::<I>() {
        Some(resource) => resource.clone_from(input),
        None => world.insert_resource(input.clone()),
    }
    world.step();
    Ok(world.checksum()?)
}
