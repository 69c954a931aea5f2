use std::{
    any::type_name,
    collections::BTreeSet,
    panic::{self, AssertUnwindSafe},
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{
    SaveError,
    asset_names::{self, AssetRecord, Renames},
    container::{self, Container},
    recorded_sums::{Comparison, RecordedSums},
    version_1,
};
use crate::{
    base::asset::{handles_serialised_by, replacing_handles},
    ecs::{component::short_name, reflection::Saved},
    world::{
        World,
        registry::encoding::{Blob, Mismatch, Values, decode, encode, hash},
    },
};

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
    /// A save file.
    start: Blob,
    inputs: Vec<I>,
    /// Empty if they are of version 1, whose checksums were defined otherwise.
    sums: RecordedSums,
    /// Those that the inputs and the recorded values refer to.
    assets: Vec<AssetRecord>,
    #[serde(skip)]
    listed_handles: BTreeSet<u64>,
}

impl<I> Recording<I> {
    /// The same recording with each input converted, for a game whose input type has changed in a
    /// way that [`Recording::load`] cannot match by name.
    pub fn map<New>(self, convert: impl FnMut(I) -> New) -> Recording<New> {
        let Recording { start, inputs, sums, assets, listed_handles } = self;
        let inputs = inputs.into_iter().map(convert).collect();
        Recording { start, inputs, sums, assets, listed_handles }
    }

    fn without_sums(start: Vec<u8>, inputs: Vec<I>) -> Self {
        let (sums, assets, listed_handles) = Default::default();
        Recording { start: Blob(start), inputs, sums, assets, listed_handles }
    }

    fn with_inputs<New>(&self, inputs: Vec<New>) -> Recording<New> {
        let (sums, assets) = (self.sums.clone(), self.assets.clone());
        Recording { sums, assets, ..Recording::without_sums(self.start.0.clone(), inputs) }
    }
}

impl<I: Saved> Recording<I> {
    /// Begins with the world as it is.
    pub fn start(world: &mut World) -> Result<Self, SaveError> {
        let mut recording = Self::without_sums(world.save_to_bytes()?, Vec::new());
        recording.add_sums(world, BTreeSet::new())?;
        Ok(recording)
    }

    /// Runs one [step](World::step) with this input, and records it.
    pub fn step(&mut self, world: &mut World, input: I) -> Result<(), SaveError> {
        let (_, handles) = handles_serialised_by(|| hash(0, &input));
        // The sums of version 1 are not there to be added to.
        let has_sums = self.sums.states() == self.inputs.len() + 1;
        self.run_step(world, &input);
        self.inputs.push(input);
        if has_sums { self.add_sums(world, handles) } else { Ok(()) }
    }

    /// The inputs so far.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &I> {
        self.inputs.iter()
    }

    /// Loads the starting state and runs every step, stopping at the first whose checksum is not
    /// the recorded one. Returns the last checksum.
    ///
    /// A type whose fields have changed since is left out of the comparison, and so is everything
    /// in a file of version 1.
    pub fn replay(&self, world: &mut World) -> Result<u64, SaveError> {
        let renames = Renames::find(&self.assets, world.assets())?;
        let renamed = |input: &I| decode(&encode(input)?);
        let renamed: Result<Vec<I>, Mismatch> = replacing_handles(&renames.keys, || {
            self.inputs.iter().take_while(|_| !renames.keys.is_empty()).map(renamed).collect()
        });
        let renamed = renamed.map_err(|fault| SaveError::unsavable(Self::input_name(), fault))?;

        world.load_from_bytes(&self.start.0)?;
        let mut comparison = Comparison::new(&self.sums, &self.assets);
        comparison.holds(world)?;
        for input in if renamed.is_empty() { &self.inputs } else { &renamed } {
            let step = world.time().step();
            self.run_step(world, input);
            if !comparison.holds(world)? {
                return Err(SaveError::Diverged(step));
            }
        }
        Ok(world.checksum()?)
    }

    /// Writes it to a file, which is replaced in one piece or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let inputs = self.inputs.iter().map(Blob::of).collect::<Result<_, _>>();
        let inputs = inputs.map_err(|fault| SaveError::unsavable(Self::input_name(), fault))?;
        container::write(path.as_ref(), &RECORDING.pack(&self.with_inputs::<Blob>(inputs))?)
    }

    /// Reads what [`Recording::save`] wrote. The fields of `I` are matched by name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let version_1 = |payload: &[u8]| {
            let changed = || SaveError::ChangedType(Self::input_name().into());
            let (start, inputs) = version_1::read_recording::<I>(payload).ok_or_else(changed)?;
            let inputs = inputs.iter().map(Blob::of).collect::<Result<_, _>>();
            Ok(Recording::without_sums(start, inputs.map_err(|_| changed())?))
        };
        let file: Recording<Blob> =
            RECORDING.unpack(&container::read(path.as_ref())?, version_1)?;
        let read = Values { blobs: &file.inputs, ..Values::default() }.read();
        Ok(file.with_inputs(read.map_err(|fault| SaveError::changed(Self::input_name(), fault))?))
    }

    /// Inputs may name entities, so a recording of version 1 has rigs get the ids that they got then.
    fn run_step(&self, world: &mut World, input: &I) {
        match world.resource_mut::<I>() {
            Some(resource) => resource.clone_from(input),
            None => world.insert_resource(input.clone()),
        }
        world.lists_rigs = container::version_of(&self.start.0) == Some(1);
        let stepped = panic::catch_unwind(AssertUnwindSafe(|| world.step()));
        world.lists_rigs = false;
        stepped.unwrap_or_else(|panic| panic::resume_unwind(panic));
    }

    fn input_name() -> &'static str {
        short_name(type_name::<I>())
    }

    /// Records the world's sums, and the names of the assets that are new to the recording.
    fn add_sums(&mut self, world: &mut World, handles: BTreeSet<u64>) -> Result<(), SaveError> {
        self.sums.add(world)?;
        let all = self.sums.handles().chain(handles);
        let new: Vec<u64> = all.filter(|&key| self.listed_handles.insert(key)).collect();
        if !new.is_empty() {
            self.assets.extend(asset_names::list(world.assets(), &BTreeSet::new(), new));
            self.assets.sort_by_cached_key(AssetRecord::key);
            self.assets.dedup_by_key(|record| record.key());
        }
        Ok(())
    }
}
