//! [`Spatial`] as an argument of a system.

use tierra_core::{CustomParam, MorphWeights, Phase, Reads, World};

use super::{Spatial, Volume, query::spatial};

impl<V: Volume> CustomParam for Spatial<V> {
    type State = ();

    fn reads(reads: &mut Reads<'_>) {
        reads.transforms().component::<V>().component::<MorphWeights>();
    }

    fn init(_: &mut World, _: Phase) {}

    fn prepare((): &mut (), world: &mut World) -> Self {
        spatial(world)
    }
}
