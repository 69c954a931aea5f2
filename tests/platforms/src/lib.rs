//! The scene whose hashes `core/tests/replay` pins.

#[path = "../../../core/tests/world/common.rs"]
#[allow(dead_code, reason = "the core's tests use the rest")]
mod common;
#[path = "../../../core/tests/replay/game.rs"]
#[allow(missing_docs, reason = "it is test code")]
pub mod game;

use tierra_core::World;

/// The steps that are played after a save is opened.
pub const FURTHER_STEPS: usize = 10;

/// The checksum and the hash of all world transforms, after so many more steps.
pub fn hashes_after(world: &mut World, steps: usize) -> String {
    (0..steps).for_each(|_| world.step());
    format!("{:016x} {:016x}", world.checksum().expect("all is registered"), game::derived(world))
}

/// The game's rules are Rust's. All else is up to `through_c.c`.
#[cfg(feature = "c")]
#[allow(unsafe_code, reason = "they are exported by name")]
mod for_c {
    use tierra_c::{TierraStatus, TierraWorld, with_world};

    use crate::game;

    #[unsafe(no_mangle)]
    extern "C" fn scene_add_rules(world: TierraWorld) -> TierraStatus {
        with_world(world, game::add_rules)
    }

    #[unsafe(no_mangle)]
    extern "C" fn scene_add_units(world: TierraWorld) -> TierraStatus {
        with_world(world, |world| game::add_units(world, game::UNITS, game::PINNED.0))
    }

    #[unsafe(no_mangle)]
    extern "C" fn scene_hash_transforms(world: TierraWorld, out: &mut u64) -> TierraStatus {
        with_world(world, |world| *out = game::derived(world))
    }
}
