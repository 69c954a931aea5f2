//! Random edits against a plain tree of vectors.

use std::collections::BTreeMap;

use tierra_core::{
    Entity, EntityError, Keep, Random, SimdLevel, Transform, World,
    glam::{Affine3A, DAffine3},
};

use crate::common::*;

struct Node {
    parent: Option<Entity>,
    children: Vec<Entity>,
    local: Transform,
    hidden: bool,
}

#[derive(Default)]
struct Reference {
    nodes: BTreeMap<Entity, Node>,
    /// Every id ever given out, dead ones too.
    issued: Vec<Entity>,
}

impl Reference {
    fn add(&mut self, entity: Entity, parent: Option<Entity>, local: Transform) {
        let node = Node { parent: None, children: Vec::new(), local, hidden: false };
        assert!(self.nodes.insert(entity, node).is_none(), "{entity} was given out twice");
        self.issued.push(entity);
        self.link(entity, parent);
    }

    fn node(&mut self, entity: Entity) -> &mut Node {
        self.nodes.get_mut(&entity).unwrap()
    }

    fn link(&mut self, child: Entity, parent: Option<Entity>) {
        let old = std::mem::replace(&mut self.node(child).parent, parent);
        if old != parent {
            old.inspect(|&old| self.node(old).children.retain(|&other| other != child));
            parent.inspect(|&parent| self.node(parent).children.push(child));
        }
    }

    fn remove(&mut self, top: Entity) {
        if self.nodes.contains_key(&top) {
            self.link(top, None);
            let mut doomed = vec![top];
            while let Some(entity) = doomed.pop() {
                doomed.extend(self.nodes.remove(&entity).unwrap().children);
            }
        }
    }

    fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |entity| self.nodes[entity].parent)
    }

    /// Mostly living entities, and recent ones more than others.
    fn pick(&self, random: &mut Random) -> Entity {
        let mut pick = || {
            let reach = [30, self.issued.len()][random.below(2)].min(self.issued.len());
            self.issued[self.issued.len() - 1 - random.below(reach)]
        };
        (0..6).map(|_| pick()).find(|entity| self.nodes.contains_key(entity)).unwrap_or_else(pick)
    }

    fn check(&self, world: &World, context: &str) {
        assert_eq!(world.len(), self.nodes.len(), "{context}");
        let roots = self.nodes.iter().filter(|(_, node)| node.parent.is_none());
        let mut stack: Vec<_> = roots.map(|(&root, _)| (root, DAffine3::IDENTITY, true)).collect();
        while let Some((entity, above, visible)) = stack.pop() {
            let node = &self.nodes[&entity];
            let (matrix, visible) =
                (above * node.local.to_affine().as_daffine3(), visible && !node.hidden);
            let got = world.stored_transform(entity).unwrap().as_daffine3();
            let reach = matrix.to_cols_array().iter().fold(1.0, |most, v| v.abs().max(most));
            assert!(
                got.abs_diff_eq(matrix, 2e-3 * reach),
                "{context}: {entity} is at {got}, not {matrix}"
            );
            assert_eq!(world.transform(entity), Ok(node.local), "{context}");
            assert_eq!(world.parent(entity), node.parent, "{context}");
            assert_eq!(world.is_visible(entity), visible, "{context}");
            assert!(world.children(entity).eq(node.children.iter().copied()), "{context}");
            stack.extend(node.children.iter().map(|&child| (child, matrix, visible)));
        }
        assert!(
            self.issued.iter().all(|&e| world.contains(e) == self.nodes.contains_key(&e)),
            "{context}"
        );
    }
}

fn spawn_batch(world: &mut World, reference: &mut Reference, random: &mut Random) {
    let (size, arity, count) =
        [(7, 2, 40), (100, 3, 25), (300, 1, 9), (2500, 4, 1), (2200, 3000, 1), (1100, 2, 3)]
            [random.below(6)];
    let (prefab, mut spawned) = (tree(size, arity), Vec::new());
    world.spawn_batch(&prefab, count, &mut spawned).unwrap();
    for instance in spawned.chunks(prefab.len()) {
        for (node, &entity) in (0..).zip(instance) {
            let parent = prefab.parent(node).map(|parent| instance[parent as usize]);
            reference.add(entity, parent, prefab.transform(node).unwrap());
        }
    }
}

fn edit(world: &mut World, reference: &mut Reference, random: &mut Random) {
    let (a, b, local) = (reference.pick(random), reference.pick(random), random_transform(random));
    if let Some(&dead) = [a, b].iter().find(|entity| !reference.nodes.contains_key(entity)) {
        return assert_eq!(world.reparent(a, b, Keep::Local), Err(EntityError::Despawned(dead)));
    }
    match random.below(40) {
        0..3 => reference.add(world.spawn(local).unwrap(), None, local),
        3..14 => reference.add(world.spawn_child(a, local).unwrap(), Some(a), local),
        14..22 => {
            world.set_transform(a, local).unwrap();
            reference.node(a).local = local;
        }
        22..32 if reference.lineage(b).any(|ancestor| ancestor == a) => {
            assert_eq!(
                world.reparent(a, b, Keep::Local),
                Err(EntityError::Cycle { child: a, parent: b })
            );
        }
        22..32 => {
            world.reparent(a, b, Keep::Local).unwrap();
            reference.link(a, Some(b));
        }
        32..34 => {
            world.detach(a, Keep::Local).unwrap();
            reference.link(a, None);
        }
        34..36 => {
            let hidden = random.below(2) == 0;
            world.set_visible(a, !hidden).unwrap();
            reference.node(a).hidden = hidden;
        }
        36 => {
            let root = reference.lineage(b).last().unwrap();
            let doomed = if random.below(4) == 0 { [a, root] } else { [a, b] };
            world.despawn_all(&doomed).unwrap();
            doomed.into_iter().for_each(|entity| reference.remove(entity));
        }
        _ => {
            world.set_translation(a, local.translation).unwrap();
            reference.node(a).local.translation = local.translation;
        }
    }
}

/// The most edits between two sweeps. Checking the invariants reads every node, so a run of long
/// rounds does so once before and after each sweep, and one of short rounds after every edit.
const LONG_ROUND: usize = 400;
const SHORT_ROUND: usize = 30;

/// Returns the bits of every world transform at the end.
fn run(seed: u64, mut world: World, most_edits: usize) -> Vec<[u32; 12]> {
    let (mut random, mut reference) = (Random::new(seed), Reference::default());
    for round in 0..40 {
        if round % 4 == 0 {
            spawn_batch(&mut world, &mut reference, &mut random);
        }
        let check = |world: &World| {
            assert_eq!(world.check_invariants(), Ok(()), "seed {seed}, round {round}");
        };
        for _ in 0..[1, 10, most_edits][random.below(3)] {
            edit(&mut world, &mut reference, &mut random);
            if most_edits == SHORT_ROUND {
                check(&world);
            }
        }
        check(&world);
        let sample: Vec<Entity> = (0..50).map(|_| reference.pick(&mut random)).collect();
        let on_demand: Vec<Option<Affine3A>> =
            sample.iter().map(|&e| world.world_transform(e).ok()).collect();
        if random.below(4) > 0 || round == 39 {
            world.propagate();
            check(&world);
            let context = format!("seed {seed}, round {round}");
            reference.check(&world, &context);
            for (&entity, on_demand) in sample.iter().zip(on_demand) {
                assert_eq!(
                    world.stored_transform(entity).map(bits),
                    on_demand.map(bits),
                    "{context}"
                );
            }
        }
    }
    reference.nodes.keys().map(|&entity| bits(world.stored_transform(entity).unwrap())).collect()
}

#[test]
fn random_edits_agree_with_a_plain_tree() {
    for seed in 0..16 {
        run(seed, world_with(2), LONG_ROUND);
    }
}

#[test]
fn the_invariants_hold_after_every_edit() {
    for seed in 16..18 {
        run(seed, world_with(2), SHORT_ROUND);
    }
}

#[test]
fn threads_and_simd_levels_do_not_change_a_bit() {
    let serial = run(99, world_with(1), LONG_ROUND);
    assert!(serial.len() > 5000);
    for (level, threads) in SimdLevel::available().zip([2, 8].into_iter().cycle()) {
        let mut world = world_with(threads);
        world.set_simd(level).unwrap();
        assert!(run(99, world, LONG_ROUND) == serial, "diverged at {level} with {threads} threads");
    }
}

/// So many at once that lifting, placing and repacking are all shared among jobs.
#[test]
fn a_churning_forest_agrees_with_a_plain_tree() {
    let (mut world, mut random, mut reference) =
        (world_with(3), Random::new(7), Reference::default());
    (0..12).for_each(|_| spawn_batch(&mut world, &mut reference, &mut random));
    for round in 0..6 {
        (0..3000).for_each(|_| edit(&mut world, &mut reference, &mut random));
        let wakes = world.pool().wakes();
        world.propagate();
        assert_eq!(world.check_invariants(), Ok(()), "round {round}");
        assert!(world.pool().wakes() > wakes + 2, "round {round} was not parallel");
        reference.check(&world, &format!("round {round}"));
    }
}
