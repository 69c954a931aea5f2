use std::time::Duration;

use tierra_core::{Component, Entity, Phase, Query, Transform, World, glam::Vec3};

use super::setup::{state_hash, stored_position, transform};
use crate::{Bodies, DT, local, velocity};

struct Velocity(Vec3);
impl Component for Velocity {}

struct Position(Vec3);
impl Component for Position {}

/// Tierra's components and systems.
pub struct TierraBodies {
    /// The world that holds them.
    pub world: World,
    entities: Vec<Entity>,
    are_plain: bool,
}

impl TierraBodies {
    /// The bodies of `movers`, whose frame is a whole `World::frame`.
    pub fn movers(mut world: World, count: usize) -> Self {
        fn fly(mut movers: Query<(&mut Transform, &Velocity)>) {
            movers.par_for_each(|(mut transform, velocity)| transform.translate(velocity.0));
        }

        world.add_system(Phase::Update, fly).expect("it borrows each type once");
        Self::spawn(world, count, false)
    }

    /// The bodies of `iterate`.
    pub fn plain(world: World, count: usize) -> Self {
        Self::spawn(world, count, true)
    }

    fn spawn(mut world: World, count: usize, are_plain: bool) -> Self {
        let spawn = |body| {
            let entity = world.spawn(transform(local(body)))?;
            if are_plain {
                world.insert(entity, Position(local(body).translation.into()))?;
            }
            world.insert(entity, Velocity(velocity(body).into())).map(|()| entity)
        };
        let entities = (0..count).map(spawn).collect::<Result<_, _>>().expect("finite transforms");
        world.propagate();
        TierraBodies { world, entities, are_plain }
    }
}

impl Bodies for TierraBodies {
    fn frame(&mut self) {
        if self.are_plain {
            let mut bodies =
                self.world.query_mut::<(&mut Position, &Velocity), ()>().expect("two types");
            bodies.for_each_slice(|(positions, velocities)| {
                positions
                    .iter_mut()
                    .zip(velocities)
                    .for_each(|(position, velocity)| position.0 += velocity.0);
            });
        } else {
            self.world.frame(Duration::from_secs_f32(DT)).check().expect("finite velocities");
        }
    }

    fn position(&self, body: usize) -> Option<[f32; 3]> {
        match self.are_plain {
            true => Some(self.world.get::<Position>(self.entities[body])?.0.into()),
            false => stored_position(&self.world, self.entities[body]),
        }
    }

    fn state_hash(&self) -> Option<u64> {
        Some(state_hash(&self.world))
    }
}
