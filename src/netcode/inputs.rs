use std::{marker::PhantomData, net::SocketAddr, ops::Deref};

use ggrs::InputStatus;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tierra_core::World;

/// What one player does in one step. Any type with these traits has it; keep it to a few bytes.
///
/// Its default means doing nothing.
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

    /// Whether the player was disconnected before this step. Their input is then the default.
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

/// Whether an input is a guess is left out: peers differ in that, so a step must not know it.
pub(super) fn publish<I: NetInput>(world: &mut World, given: &[(I, InputStatus)]) {
    if world.resource::<PlayerInputs<I>>().is_none() {
        world.insert_resource(PlayerInputs::<I>::new([]));
    }
    let PlayerInputs { inputs, departed } = world.resource_mut().expect("it was just inserted");
    inputs.clear();
    inputs.extend(given.iter().map(|(input, _)| *input));
    departed.clear();
    departed.extend(given.iter().map(|(_, status)| *status == InputStatus::Disconnected));
}

/// The types of a ggrs session. It holds no states, as they stay in our ring.
pub(super) struct Types<I>(PhantomData<I>);

impl<I: NetInput> ggrs::Config for Types<I> {
    type Input = I;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = SocketAddr;
}
