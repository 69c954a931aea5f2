//! [`Spatial`] as an argument of a system.

use super::{Spatial, Volume};
use crate::{
    animation::MorphWeights,
    system::{CustomParam, Phase, Reads},
    world::World,
};

impl<V: Volume> CustomParam for Spatial<V> {
    type State = ();

    fn reads(reads: &mut Reads<'_>) {
        reads.transforms().component::<V>().component::<MorphWeights>();
    }

    fn init(_: &mut World, _: Phase) {}

    fn prepare((): &mut (), world: &mut World) -> Self {
        world.spatial()
    }
}
