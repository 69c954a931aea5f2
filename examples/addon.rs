//! A whole add-on, on the public API alone: factions that pay upkeep for their members. It has a
//! phase, saved state, a change reader and a system argument of its own, and passes a sync test.
//!
//! `cargo run --example addon --features netcode`

use std::error::Error;

use tierra::{NetSession, PlayerInputs, prelude::*};

use factions::{Faction, Factions, Headcount, Treasury};

mod factions {
    use std::collections::HashMap;

    use serde::{Deserialize, Serialize};
    use tierra::{
        CustomParam, Reads,
        addon::{ChangeReader, InstallResult},
        prelude::*,
    };

    const FACTIONS: usize = 2;

    /// Makes an entity a member of the faction with this number.
    #[derive(Component, Clone, Serialize, Deserialize)]
    pub struct Faction(pub usize);

    /// Each faction's gold. It is registered, so it is rolled back and saved.
    #[derive(Resource, Clone, Debug, Serialize, Deserialize)]
    pub struct Treasury(pub [i64; FACTIONS]);

    /// The add-on.
    pub struct Factions {
        pub starting_gold: i64,
    }

    impl Addon for Factions {
        fn install(self, world: &mut World) -> InstallResult {
            world.register::<Faction>()?;
            world.register::<Treasury>()?;
            world.insert_resource(Treasury([self.starting_gold; FACTIONS]));
            let upkeep = world.add_phase("upkeep", Place::After(Phase::Update))?;
            world.add_system(upkeep, pay_upkeep)?;
            Ok(())
        }
    }

    fn pay_upkeep(headcount: Headcount, mut treasury: ResMut<Treasury>) {
        treasury.0.iter_mut().zip(headcount.0).for_each(|(gold, members)| *gold -= members);
    }

    /// A system argument: how many members each faction has. It costs what has changed.
    pub struct Headcount(pub [i64; FACTIONS]);

    /// Derived data, which needs no snapshot: a rollback reaches it through the reader.
    pub struct Census {
        reader: ChangeReader,
        members: HashMap<Entity, usize>,
        counts: [i64; FACTIONS],
    }

    impl CustomParam for Headcount {
        type State = Census;

        fn reads(reads: &mut Reads) {
            reads.component::<Faction>();
        }

        fn init(world: &mut World, _: Phase) -> Census {
            let reader = ChangeReader::of_component::<Faction>(world);
            Census { reader, members: HashMap::new(), counts: [0; FACTIONS] }
        }

        fn prepare(Census { reader, members, counts }: &mut Census, world: &mut World) -> Self {
            let changes = reader.read(world);
            // Cosmetic entities differ from peer to peer, so they must not count.
            let all = changes.removed.iter().chain(changes.changed);
            for &entity in all.filter(|entity| !entity.is_cosmetic()) {
                if let Some(faction) = members.remove(&entity) {
                    counts[faction] -= 1;
                }
                if let Some(&Faction(faction)) = world.get(entity) {
                    members.insert(entity, faction);
                    counts[faction] += 1;
                }
            }
            Headcount(*counts)
        }
    }
}

/// Each player recruits with a positive input, up to five members, and dismisses with a negative one.
fn command(
    inputs: Res<PlayerInputs<i8>>,
    headcount: Headcount,
    members: Query<(Entity, &Faction)>,
    mut commands: Commands,
) {
    for player in 0..2 {
        let first = members.iter().find(|(_, faction)| faction.0 == player);
        match (inputs[player], first) {
            (1.., _) if headcount.0[player] < 5 => {
                _ = commands.spawn((Transform::IDENTITY, Faction(player)))
            }
            (..=-1, Some((member, _))) => commands.despawn(member),
            _ => {}
        }
    }
}

fn game() -> Result<World, Box<dyn Error>> {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
    world.install(Factions { starting_gold: 1000 })?;
    world.add_system(Phase::Update, command)?;
    Ok(world)
}

/// Plays 100 steps, each after a rollback of 8.
fn sync_test(world: &mut World) -> Result<(), Box<dyn Error>> {
    let mut net = NetSession::<i8>::sync_test(world, 2, 8)?;
    for step in 0..100 {
        net.step(world, |player| if player == 0 || step % 2 == 0 { 1 } else { -1 })?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = game()?;
    sync_test(&mut world)?;
    println!("In sync, with {:?}.", world.resource::<Treasury>().ok_or("no treasury")?);
    Ok(())
}

#[test]
fn it_passes_a_sync_test_and_its_state_is_saved() -> Result<(), Box<dyn Error>> {
    let (mut played, mut loaded) = (game()?, game()?);
    sync_test(&mut played)?;
    loaded.load_from_bytes(&played.save_to_bytes()?)?;
    // One faction grows to five members, and the other has one in every second step.
    assert_eq!(
        loaded.resource::<Treasury>().unwrap().0,
        [1000 - (1 + 2 + 3 + 4 + 96 * 5), 1000 - 50]
    );
    Ok(())
}
