use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_math::Vec3;
use bevy_transform::components::{GlobalTransform, Transform};
use tierra_workloads::{Bodies, Case, Scene, velocity};

use crate::scene::{BevyScene, transform};

#[derive(Component)]
struct Velocity(Vec3);

#[derive(Component)]
struct Position(Vec3);

pub struct BevyBodies {
    scene: BevyScene,
    update: Schedule,
    entities: Vec<Entity>,
    are_plain: bool,
}

fn fly(mut movers: Query<(&mut Transform, &Velocity)>) {
    movers.par_iter_mut().for_each(|(mut transform, velocity)| transform.translation += velocity.0);
}

fn add_rows(mut bodies: Query<(&mut Position, &Velocity)>) {
    bodies.iter_mut().for_each(|(mut position, velocity)| position.0 += velocity.0);
}

fn add_slices<const TRACKED: bool>(mut bodies: Query<(&mut Position, &Velocity)>) {
    for (mut positions, velocities) in bodies.contiguous_iter_mut().expect("table components") {
        let positions = if TRACKED { &mut *positions } else { positions.bypass_change_detection() };
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            position.0 += velocity.0;
        }
    }
}

impl BevyBodies {
    pub fn new(case: &Case, count: usize) -> Self {
        let (mut scene, are_plain) = (BevyScene::new(case), case.workload == "iterate");
        let mut update = Schedule::default();
        update.set_executor(SingleThreadedExecutor::new());
        match (are_plain, case.has("slices"), case.has("untracked")) {
            (false, ..) => update.add_systems(fly),
            (true, false, _) => update.add_systems(add_rows),
            (true, true, false) => update.add_systems(add_slices::<true>),
            (true, true, true) => update.add_systems(add_slices::<false>),
        };
        let bodies = (0..count).map(|body| (transform(body), Velocity(velocity(body).into())));
        let entities = if are_plain {
            let plain = bodies.map(|(start, velocity)| (Position(start.translation), velocity));
            scene.world.spawn_batch(plain).collect()
        } else {
            scene.world.spawn_batch(bodies).collect()
        };
        BevyBodies { scene, update, entities, are_plain }
    }
}

impl Bodies for BevyBodies {
    fn frame(&mut self) {
        self.update.run(&mut self.scene.world);
        if !self.are_plain {
            self.scene.propagate();
        }
    }

    fn position(&self, body: usize) -> Option<[f32; 3]> {
        let (world, entity) = (&self.scene.world, self.entities[body]);
        match self.are_plain {
            true => Some(world.get::<Position>(entity)?.0.into()),
            false => Some(world.get::<GlobalTransform>(entity)?.translation().into()),
        }
    }
}
