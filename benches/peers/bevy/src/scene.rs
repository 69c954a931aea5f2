use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_math::Quat;
use bevy_transform::{
    components::{GlobalTransform, Transform},
    systems::{
        StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
        sync_simple_transforms,
    },
};
use tierra_workloads::{self as harness, Case, Reads, Scene, Shape};

pub fn optimizations(case: &Case) -> StaticTransformOptimizations {
    if case.has("static") {
        StaticTransformOptimizations::Enabled
    } else {
        StaticTransformOptimizations::Disabled
    }
}

pub fn transform(i: usize) -> Transform {
    let local = harness::local(i);
    Transform::from_translation(local.translation.into())
        .with_rotation(Quat::from_array(local.rotation))
}

pub struct BevyScene {
    pub world: World,
    schedule: Schedule,
    transforms: QueryState<&'static mut Transform>,
    by_level: bool,
}

impl BevyScene {
    pub fn new(case: &Case) -> Self {
        // The systems of `TransformPlugin`, less its observer that warns of misuse, which
        // would slow every spawn. They form a chain, so only their insides can be parallel.
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new()).add_systems(
            (mark_dirty_trees, propagate_parent_transforms, sync_simple_transforms).chain(),
        );
        let mut world = World::new();
        world.insert_resource(optimizations(case));
        let transforms = world.query();
        BevyScene { world, schedule, transforms, by_level: case.has("levels") }
    }

    fn edit<T: Copy>(&mut self, edits: &[(u64, T)], apply: impl Fn(&mut Transform, T)) {
        let mut transforms = self.transforms.query_mut(&mut self.world);
        for &(node, value) in edits {
            apply(&mut transforms.get_mut(Entity::from_bits(node)).expect("live node"), value);
        }
    }

    /// Spawns the nodes at `indices` of `out`, whose parents exist, as one batch.
    fn spawn_batch<B: Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>>(
        &mut self,
        indices: &[usize],
        out: &mut [u64],
        bundle: impl Fn(usize, &[u64]) -> B,
    ) {
        let spawned: Vec<_> =
            self.world.spawn_batch(indices.iter().map(|&k| bundle(k, out))).collect();
        for (&k, entity) in indices.iter().zip(spawned) {
            out[k] = entity.to_bits();
        }
    }
}

impl Scene for BevyScene {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        // A parent is born with room for its children, as `Children::spawn` arranges, so
        // that it never has to move to another archetype.
        let fan_out = |k: usize| shape.children(k % shape.size).len();
        let room = |k| Children::with_capacity(fan_out(k));
        let child = |k: usize, out: &[u64]| {
            let j = k % shape.size;
            let parent = out[k - j + shape.parent(j).expect("not a root")];
            (transform(first + k), ChildOf(Entity::from_bits(parent)))
        };

        if !self.by_level {
            for k in 0..out.len() {
                let entity = match (k % shape.size, fan_out(k)) {
                    (0, _) => self.world.spawn((transform(first + k), room(k))),
                    (_, 0) => self.world.spawn(child(k, out)),
                    _ => self.world.spawn((child(k, out), room(k))),
                };
                out[k] = entity.id().to_bits();
            }
            return;
        }

        let roots: Vec<usize> = (0..out.len()).step_by(shape.size).collect();
        self.spawn_batch(&roots, out, |k, _| (transform(first + k), room(k)));
        let mut level = shape.children(0);
        while !level.is_empty() {
            let (inner, leaves): (Vec<_>, Vec<_>) = roots
                .iter()
                .flat_map(|root| level.clone().map(move |j| root + j))
                .partition(|&k| fan_out(k) > 0);
            self.spawn_batch(&inner, out, |k, out| (child(k, out), room(k)));
            self.spawn_batch(&leaves, out, child);
            level = shape.children(level.start).start..shape.children(level.end - 1).end;
        }
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.edit(edits, |t, r| t.rotation = Quat::from_array(r));
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        self.edit(edits, |t, v| t.translation = v.into());
    }

    fn despawn(&mut self, roots: &[u64]) {
        for &root in roots {
            self.world.despawn(Entity::from_bits(root));
        }
    }

    fn reparent(&mut self, moves: &[(u64, u64)]) {
        for &(node, parent) in moves {
            let parent = ChildOf(Entity::from_bits(parent));
            self.world.entity_mut(Entity::from_bits(node)).insert(parent);
        }
    }

    fn propagate(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn position(&self, node: u64) -> Option<[f32; 3]> {
        Some(self.world.get::<GlobalTransform>(Entity::from_bits(node))?.translation().into())
    }
}

impl Reads for BevyScene {
    fn transform_points(&self, nodes: &[u64], point: [f32; 3], out: &mut [[f32; 3]]) {
        for (&node, out) in nodes.iter().zip(out) {
            let global = self.world.get::<GlobalTransform>(Entity::from_bits(node));
            *out = global.expect("live node").transform_point(point.into()).into();
        }
    }
}
