use std::collections::BTreeMap;

use tierra_core::{
    Change, Clip, Entity, Graphic, Handle, Keep, Keys, LoopMode, Mesh, Mirror, Playback, Random,
    Snapshot, Track, Transform, World,
    glam::{Affine3A, Vec3},
};

use crate::common::*;

struct Node {
    graphic: Graphic,
    parent: Option<Entity>,
    transform: Affine3A,
    visible: bool,
}

/// A retained tree that panics at any change which a real one could not apply.
#[derive(Default)]
struct Host(BTreeMap<Entity, Node>);

impl Host {
    fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |entity| self.0[entity].parent)
    }

    fn apply(&mut self, change: Change, world: &World) {
        match change {
            Change::GraphicSet(entity, graphic) => {
                let new =
                    Node { graphic, parent: None, transform: Affine3A::IDENTITY, visible: true };
                self.0.entry(entity).or_insert(new).graphic = graphic;
            }
            Change::Reparented(entity, parent) => {
                assert!(
                    parent.is_none_or(|parent| self.lineage(parent).all(|above| above != entity))
                );
                self.0.get_mut(&entity).unwrap().parent = parent;
            }
            Change::Moved(entity, transform) => {
                self.0.get_mut(&entity).unwrap().transform = transform
            }
            Change::Shown(entity, visible) => self.0.get_mut(&entity).unwrap().visible = visible,
            Change::GraphicRemoved(entity) | Change::Despawned(entity) => {
                assert_eq!(world.contains(entity), matches!(change, Change::GraphicRemoved(_)));
                assert!(
                    self.0.remove(&entity).is_some()
                        && self.0.values().all(|node| node.parent != Some(entity))
                );
            }
            _ => unreachable!("{change:?}"),
        }
    }

    fn check(&self, world: &World, context: &str) {
        let graphics = world.query::<(Entity, &Graphic), ()>().unwrap();
        assert_eq!(self.0.len(), graphics.count(), "{context}");
        for (entity, graphic) in graphics.iter() {
            let (node, parent) =
                (&self.0[&entity], world.ancestors(entity).find(|&above| graphics.contains(above)));
            assert_eq!(
                (&node.graphic, node.parent, node.visible),
                (graphic, parent, world.is_visible(entity)),
                "{context}"
            );
            let matrix = self
                .lineage(entity)
                .fold(Affine3A::IDENTITY, |below, above| self.0[&above].transform * below);
            assert!(
                matrix.abs_diff_eq(world.world_transform(entity).unwrap(), 1e-3),
                "{context}: {entity}"
            );
        }
    }
}

fn graphic(number: usize) -> Graphic {
    Graphic::new(Handle::<Mesh>::named(&number.to_string()))
}

#[test]
fn the_feed_keeps_a_hosts_tree_equal_through_edits_animation_and_rollbacks() {
    let mut prefab = tree(4, 1);
    let track = Track::translation(1, Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::Y]));
    let clip = prefab.add_clip("bob", Clip::new("bob", [track]).unwrap());
    prefab.insert(3, graphic(0)).unwrap();

    for seed in 0..40 {
        let (mut world, mut random, mut host) = (World::new(), Random::new(seed), Host::default());
        let (mut snapshot, mut entities) = (Snapshot::new(), Vec::new());
        world.spawn_batch(&prefab, 3, &mut entities).unwrap();
        world.snapshot(&mut snapshot).unwrap();
        let mut mirror = Mirror::new(&mut world);
        for round in 0..60 {
            for _ in 0..random.below(12) {
                entities.push(world.spawn(Transform::IDENTITY).unwrap());
                let [a, b] = [0; 2]
                    .map(|_| entities[entities.len() - 1 - random.below(entities.len().min(25))]);
                // Refusals, of dead ids and cycles, are part of the test.
                match random.below(24) {
                    0..6 => drop(world.insert(a, graphic(random.below(3)))),
                    6..8 => drop(world.remove::<Graphic>(a)),
                    8..15 => drop(world.reparent(a, b, Keep::Local)),
                    15..18 => drop(world.set_transform(a, random_transform(&mut random))),
                    18 => drop(world.despawn(a)),
                    19 => drop(world.set_visible(a, random.below(2) == 0)),
                    20 => drop(world.detach(a, Keep::Local)),
                    21 => {
                        let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
                        world.play(root, Playback::new(clip).looping(LoopMode::Cycle)).unwrap();
                        entities.extend(world.rig_nodes(root).unwrap());
                    }
                    22 => world.snapshot(&mut snapshot).unwrap(),
                    _ => world.restore(&snapshot).unwrap(),
                }
            }
            world.frame(FRAME).check().unwrap();
            mirror.poll(&mut world).iter().for_each(|&change| host.apply(change, &world));
            host.check(&world, &format!("seed {seed}, round {round}"));
            assert_eq!(mirror.poll(&mut world), [], "nothing has changed since");
        }
    }
}

#[test]
fn the_order_of_graphics_and_parenting_does_not_matter() {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    for order in orders {
        let (mut world, mut host) = (World::new(), Host::default());
        let [parent, child] = [0; 2].map(|_| world.spawn(at(1.0, 0.0, 0.0)).unwrap());
        let mut mirror = Mirror::new(&mut world);
        for edit in order {
            match edit {
                0 => world.insert(parent, graphic(0)).unwrap(),
                1 => world.insert(child, graphic(1)).unwrap(),
                _ => world.add_child(parent, child).unwrap(),
            }
            mirror.poll(&mut world).iter().for_each(|&change| host.apply(change, &world));
        }
        host.check(&world, &format!("{order:?}"));
        assert_eq!(host.0[&child].parent, Some(parent));
    }
}
