use std::ops::Deref;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tierra_core::World;

use super::{NetError, error::in_range};

/// The most bytes that the inputs of one peer take in a step.
const MAX_ENTRY: usize = 1 << 15;

/// What one player does in one step. Any type with these traits has it; keep it to a few bytes.
///
/// Its default means doing nothing. A step gets it as it reads back from its serialised bytes, on
/// every peer alike, and inputs are compared by those bytes.
pub trait NetInput:
    Copy + PartialEq + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T> NetInput for T where
    T: Copy + PartialEq + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

/// The resource in which a step finds each player's input. It dereferences to a slice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerInputs<I> {
    inputs: Vec<I>,
    departed: Vec<bool>,
}

impl<I> PlayerInputs<I> {
    /// For running a networked game's steps with no session, as a test or a replay does.
    pub fn new(inputs: impl IntoIterator<Item = I>) -> Self {
        PlayerInputs { inputs: inputs.into_iter().collect(), departed: Vec::new() }
    }

    /// Whether nobody plays this player in this step: they were disconnected, or have yet to join. Their input is then the default.
    pub fn has_left(&self, player: usize) -> bool {
        self.departed.get(player) == Some(&true)
    }
}

impl<I> Deref for PlayerInputs<I> {
    type Target = [I];

    fn deref(&self) -> &[I] {
        &self.inputs
    }
}

/// Turns the local players' inputs into an entry of their log, and logs into [`PlayerInputs`].
pub(super) struct Codec {
    /// The players of each peer.
    pub seats: Vec<Vec<usize>>,
    /// A default input.
    idle: Vec<u8>,
    entry: Vec<u8>,
}

impl Codec {
    pub fn new<I: NetInput>(seats: Vec<Vec<usize>>) -> Self {
        // If this fails then so does `encode`, which names the player.
        let idle = postcard::to_stdvec(&I::default()).unwrap_or_default();
        Codec { seats, idle, entry: Vec::new() }
    }

    /// The entry is empty if all of the peer's players do nothing.
    pub fn encode<I: NetInput>(
        &mut self,
        peer: usize,
        mut input: impl FnMut(usize) -> I,
    ) -> Result<&[u8], NetError> {
        self.entry.clear();
        let mut all_idle = true;
        for &player in &self.seats[peer] {
            let start = self.entry.len();
            let written = postcard::to_io(&input(player), &mut self.entry).is_ok();
            let bytes = &self.entry[start..];
            if !written || !matches!(postcard::take_from_bytes::<I>(bytes), Ok((_, []))) {
                return Err(NetError::UnreadableInput { player });
            }
            all_idle &= bytes == self.idle;
        }
        in_range("size in bytes of a step's local inputs", self.entry.len(), [0, MAX_ENTRY])?;
        Ok(if all_idle { &[] } else { &self.entry })
    }

    /// Whether an input is a guess is left out: peers differ in that, so a step must not know it.
    pub fn publish<'a, I: NetInput>(
        &self,
        world: &mut World,
        entries: impl Iterator<Item = Option<&'a [u8]>>,
    ) -> Result<(), NetError> {
        if world.resource::<PlayerInputs<I>>().is_none() {
            world.insert_resource(PlayerInputs::<I>::new([]));
        }
        let PlayerInputs::<I> { inputs, departed } =
            world.resource_mut().expect("it was just inserted");
        let count = self.seats.iter().map(Vec::len).sum();
        inputs.clear();
        inputs.resize(count, I::default());
        departed.resize(count, false);
        for (players, entry) in self.seats.iter().zip(entries) {
            players.iter().for_each(|&player| departed[player] = entry.is_none());
            let Some(mut bytes) = entry.filter(|bytes| !bytes.is_empty()) else { continue };
            for &player in players {
                (inputs[player], bytes) = postcard::take_from_bytes(bytes)
                    .map_err(|_| NetError::UnreadableInput { player })?;
            }
            if !bytes.is_empty() {
                return Err(NetError::UnreadableInput { player: players[0] });
            }
        }
        Ok(())
    }
}
