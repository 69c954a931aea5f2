use tierra_core::{Entity, Keep, Prefab, Transform, TransformMut, World, glam::Quat};

use super::setup::{state_hash, stored_position, transform};
use crate::{Local, Nodes, Reads, Scene, Shape, local};

/// Nobody makes a prefab of a tree that is too big to be spawned twice.
const MOST_PREFAB_NODES: usize = 8192;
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

    fn edit<T: Copy + Sync>(
        &mut self,
        edits: &[(u64, T)],
        apply: impl Fn(TransformMut<'_>, T) + Sync,
    ) {
        self.entities.clear();
        self.entities.extend(edits.iter().map(|edit| entity(edit.0)));
        self.world.edit_transforms(&self.entities, |at, own| apply(own, edits[at].1)).expect(LIVE);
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
        if shape.size > MOST_PREFAB_NODES {
            for k in 0..out.len() {
                let j = k % shape.size;
                out[k] = self.spawn_node(shape.parent(j).map(|p| out[k - j + p]), local(first + k));
            }
            return;
        }

        self.prefab.take_if(|(known, _)| *known != shape);
        let (_, prefab) = self.prefab.get_or_insert_with(|| (shape, prefab_of(shape)));
        self.entities.clear();
        self.world
            .spawn_batch(prefab, out.len() / shape.size, &mut self.entities)
            .expect("a finite prefab");
        self.world
            .edit_transforms(&self.entities, |k, mut own| own.set(transform(local(first + k))))
            .expect(LIVE);
        out.iter_mut().zip(&self.entities).for_each(|(handle, entity)| *handle = entity.to_bits());
        self.entities.clear();
        self.entities.shrink_to(2 * MOST_PREFAB_NODES);
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.edit(edits, |mut own, rotation| own.set_rotation(Quat::from_array(rotation)));
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        self.edit(edits, |mut own, translation| own.set_translation(translation.into()));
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
