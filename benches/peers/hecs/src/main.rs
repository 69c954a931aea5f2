//! hecs on the component workloads. It tracks no changes and has no scheduler, so a system is a plain call.
//!
//! Variant options:
//! - `rows` / `slices`: an entity at a time / each archetype's columns as slices.

use std::process::ExitCode;

use glam::Vec3;
use hecs::{Entity, Query, With, World};
use tierra_workloads::{
    self as harness, Member, POPULATION_WORKLOADS, Payload, Population, for_each_kind,
};

struct Position(Vec3);
struct Velocity(Vec3);
struct Cargo<T>(T);
struct Kind<const N: usize>;

struct Hecs {
    world: World,
    by_slices: bool,
}

fn main() -> ExitCode {
    let workloads = POPULATION_WORKLOADS.map(|(name, _)| name);
    harness::main(
        "hecs 0.11",
        &workloads,
        |_| &["rows", "slices"],
        |case| {
            Ok(harness::run_population(case, || Hecs {
                world: World::new(),
                by_slices: case.has("slices"),
            }))
        },
    )
}

fn entity(handle: u64) -> Entity {
    Entity::from_bits(handle).expect("made by to_bits")
}

impl Hecs {
    fn advance_with<F: Query>(&mut self) {
        if !self.by_slices {
            let movers = self.world.query_mut::<With<(&mut Position, &Velocity), F>>();
            return movers.into_iter().for_each(|(position, velocity)| position.0 += velocity.0);
        }
        for archetype in self.world.archetypes().filter(|archetype| archetype.satisfies::<F>()) {
            let columns = archetype.get::<&mut Position>().zip(archetype.get::<&Velocity>());
            let Some((mut positions, velocities)) = columns else { continue };
            for (position, velocity) in positions.iter_mut().zip(velocities.iter()) {
                position.0 += velocity.0;
            }
        }
    }
}

impl Population for Hecs {
    fn spawn(&mut self, members: &[Member], out: &mut Vec<u64>) {
        for member in members {
            let (position, cargo) = (Position(member.position.into()), Cargo(Payload::default()));
            let entity = match member.velocity {
                Some(velocity) => self.world.spawn((position, cargo, Velocity(velocity.into()))),
                None => self.world.spawn((position, cargo)),
            };
            macro_rules! mark {
                ($($n:literal)*) => {
                    match member.kind {
                        $(Some($n) => self.world.insert_one(entity, Kind::<$n>).expect("it lives"),)*
                        _ => {}
                    }
                };
            }
            for_each_kind!(mark);
            out.push(entity.to_bits().get());
        }
    }

    fn spawn_small(&mut self, members: &[([f32; 3], [f32; 3])], out: &mut Vec<u64>) {
        let bundle = |&(position, velocity): &([f32; 3], [f32; 3])| {
            (Position(position.into()), Velocity(velocity.into()), Cargo(0_u32))
        };
        out.extend(self.world.spawn_batch(members.iter().map(bundle)).map(|it| it.to_bits().get()));
    }

    fn despawn(&mut self, entities: &[u64]) {
        entities.iter().for_each(|&handle| self.world.despawn(entity(handle)).expect("it lives"));
    }

    fn set_velocities(&mut self, edits: &[(u64, Option<[f32; 3]>)]) {
        for &(handle, velocity) in edits {
            let is_done = match velocity {
                Some(velocity) => {
                    self.world.insert_one(entity(handle), Velocity(velocity.into())).is_ok()
                }
                None => self.world.remove_one::<Velocity>(entity(handle)).is_ok(),
            };
            assert!(is_done);
        }
    }

    fn advance(&mut self) {
        self.advance_with::<()>();
    }

    fn run_systems(&mut self) {
        macro_rules! run {
            ($($n:literal)*) => {{ $(self.advance_with::<&Kind<$n>>();)* }};
        }
        for_each_kind!(run);
    }

    fn read(&mut self, entities: &[u64], out: &mut [[f32; 3]]) {
        let positions = self.world.view_mut::<&Position>();
        for (&handle, out) in entities.iter().zip(out) {
            *out = positions.get(entity(handle)).expect("it lives").0.into();
        }
    }

    fn position(&self, handle: u64) -> Option<[f32; 3]> {
        Some(self.world.get::<&Position>(entity(handle)).ok()?.0.into())
    }
}
