use tierra_core::{Entity, Keep, Prefab, Transform, World, glam::Quat};

use super::setup::{state_hash, stored_position, transform};
use crate::{Local, Nodes, Reads, Scene, Shape, local};

/// Instances get their own transforms every so many nodes, while they are still in the cache.
const NODES_PER_BATCH: usize = 8192;
const LIVE: &str = "the harness edits only living nodes";

/// Tierra's hierarchy.
pub struct TierraScene {
    /// The world that holds it.
    pub world: World,
    prefab: Option<(Shape, Prefab)>,
    entities: Vec<Entity>,
}

impl TierraScene {
    /// A scene in `world`.
    pub fn new(world: World) -> Self {
        TierraScene { world, prefab: None, entities: Vec::new() }
    }
}

/// A tree of `shape` whose node `j` has `local(j)`.
pub(super) fn prefab_of(shape: Shape) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for j in 1..shape.size {
        let parent = shape.parent(j).expect("not the root") as u32;
        prefab.add(parent, transform(local(j))).expect("parents come first");
    }
    prefab
}

#[inline]
fn entity(node: u64) -> Entity {
    Entity::from_bits(node).expect("made by to_bits")
}

impl Scene for TierraScene {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        // Nobody makes a prefab of a tree that is too big to be spawned twice.
        if shape.size > NODES_PER_BATCH {
            for k in 0..out.len() {
                let j = k % shape.size;
                out[k] = self.spawn_node(shape.parent(j).map(|p| out[k - j + p]), local(first + k));
            }
            return;
        }

        self.prefab.take_if(|(known, _)| *known != shape);
        let (_, prefab) = self.prefab.get_or_insert_with(|| (shape, prefab_of(shape)));
        let mut node = first;
        for batch in out.chunks_mut(NODES_PER_BATCH / shape.size * shape.size) {
            self.entities.clear();
            let trees = batch.len() / shape.size;
            self.world.spawn_batch(prefab, trees, &mut self.entities).expect("a finite prefab");
            for (handle, &entity) in batch.iter_mut().zip(&self.entities) {
                self.world.set_transform(entity, transform(local(node))).expect(LIVE);
                *handle = entity.to_bits();
                node += 1;
            }
        }
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        for &(node, rotation) in edits {
            self.world.set_rotation(entity(node), Quat::from_array(rotation)).expect(LIVE);
        }
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        for &(node, translation) in edits {
            self.world.set_translation(entity(node), translation.into()).expect(LIVE);
        }
    }

    fn despawn(&mut self, roots: &[u64]) {
        self.entities.clear();
        self.entities.extend(roots.iter().map(|&root| entity(root)));
        self.world.despawn_all(&self.entities).expect(LIVE);
    }

    fn reparent(&mut self, moves: &[(u64, u64)]) {
        for &(node, parent) in moves {
            self.world.reparent(entity(node), entity(parent), Keep::Local).expect(LIVE);
        }
    }

    fn propagate(&mut self) {
        self.world.propagate();
    }

    fn position(&self, node: u64) -> Option<[f32; 3]> {
        // A node that is alive but not stored must not pass for a despawned one.
        let unstored = self.world.contains(entity(node)).then_some([f32::NAN; 3]);
        stored_position(&self.world, entity(node)).or(unstored)
    }

    fn state_hash(&self) -> Option<u64> {
        Some(state_hash(&self.world))
    }
}

impl Nodes for TierraScene {
    #[inline]
    fn spawn_node(&mut self, parent: Option<u64>, local: Local) -> u64 {
        let spawned = match parent {
            Some(parent) => self.world.spawn_child(entity(parent), transform(local)),
            None => self.world.spawn(transform(local)),
        };
        spawned.expect(LIVE).to_bits()
    }
}

impl Reads for TierraScene {
    fn transform_points(&self, nodes: &[u64], point: [f32; 3], out: &mut [[f32; 3]]) {
        for (&node, out) in nodes.iter().zip(out) {
            let world = self.world.world_transform(entity(node)).expect(LIVE);
            *out = world.transform_point3(point.into()).into();
        }
    }
}
