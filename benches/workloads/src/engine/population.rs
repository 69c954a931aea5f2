use tierra_core::{Component, Entity, Phase, Query, With, World, glam::Vec3};

use crate::{Member, Payload, Population, for_each_kind};

struct Position(Vec3);
impl Component for Position {}

struct Velocity(Vec3);
impl Component for Velocity {}

struct Cargo<T>(T);
impl<T: Send + Sync + 'static> Component for Cargo<T> {}

struct Kind<const N: usize>;
impl<const N: usize> Component for Kind<N> {}

const LIVE: &str = "the harness edits only living entities";

/// Tierra's components. Unlike a peer's, each of its entities also has a transform, which is placed and swept.
pub struct TierraPopulation {
    world: World,
    entities: Vec<Entity>,
}

impl TierraPopulation {
    /// Entities in `world`.
    pub fn new(mut world: World) -> Self {
        macro_rules! add {
            ($($n:literal)*) => { [$(world.add_system(Phase::Update, advance_kind::<$n>)),*] };
        }
        assert!(for_each_kind!(add).iter().all(Result::is_ok), "each borrows a type once");
        TierraPopulation { world, entities: Vec::new() }
    }

    fn movers(&mut self) -> Query<'_, (&'static mut Position, &'static Velocity)> {
        self.world.query_all_mut().expect("two types")
    }
}

#[inline(always)]
fn add_all((positions, velocities): (&mut [Position], &[Velocity])) {
    positions.iter_mut().zip(velocities).for_each(|(position, velocity)| position.0 += velocity.0);
}

fn advance_kind<const N: usize>(mut movers: Query<(&mut Position, &Velocity), With<Kind<N>>>) {
    movers.for_each_slice(add_all);
}

#[inline]
fn entity(handle: u64) -> Entity {
    Entity::from_bits(handle).expect("made by to_bits")
}

impl Population for TierraPopulation {
    fn spawn(&mut self, members: &[Member], out: &mut Vec<u64>) {
        let bundle = |member: &Member| {
            let velocity = member.velocity.map(|velocity| Velocity(velocity.into()));
            (Position(member.position.into()), Cargo(Payload::default()), velocity)
        };
        let spawned = self.world.spawn_many(members.iter().map(bundle)).expect("there is room");
        for (member, entity) in members.iter().zip(spawned) {
            macro_rules! mark {
                ($($n:literal)*) => {
                    match member.kind {
                        $(Some($n) => self.world.insert(entity, Kind::<$n>).expect(LIVE),)*
                        _ => {}
                    }
                };
            }
            for_each_kind!(mark);
            out.push(entity.to_bits());
        }
    }

    fn spawn_small(&mut self, members: &[([f32; 3], [f32; 3])], out: &mut Vec<u64>) {
        let bundle = |&(position, velocity): &([f32; 3], [f32; 3])| {
            (Position(position.into()), Velocity(velocity.into()), Cargo(0_u32))
        };
        let spawned = self.world.spawn_many(members.iter().map(bundle)).expect("there is room");
        out.extend(spawned.iter().map(|entity| entity.to_bits()));
    }

    fn despawn(&mut self, entities: &[u64]) {
        self.entities.clear();
        self.entities.extend(entities.iter().map(|&handle| entity(handle)));
        self.world.despawn_all(&self.entities).expect(LIVE);
    }

    fn set_velocities(&mut self, edits: &[(u64, Option<[f32; 3]>)]) {
        for &(handle, velocity) in edits {
            match velocity {
                Some(velocity) => self.world.insert(entity(handle), Velocity(velocity.into())),
                None => self.world.remove::<Velocity>(entity(handle)).map(drop),
            }
            .expect(LIVE);
        }
    }

    fn settle(&mut self) {
        self.world.propagate();
        // Making a query is what packs the entities that were edited.
        self.movers();
    }

    fn advance(&mut self) {
        self.movers().for_each_slice(add_all);
    }

    fn advance_in_order(&mut self) {
        self.movers().for_each(|(mut position, velocity)| position.0 += velocity.0);
    }

    fn run_systems(&mut self) {
        self.world.step();
    }

    fn read(&mut self, entities: &[u64], out: &mut [[f32; 3]]) {
        let positions = self.world.query_all::<&Position>();
        for (&handle, out) in entities.iter().zip(out) {
            *out = positions.get(entity(handle)).expect(LIVE).0.into();
        }
    }

    fn position(&self, handle: u64) -> Option<[f32; 3]> {
        Some(self.world.get::<Position>(entity(handle))?.0.into())
    }
}
