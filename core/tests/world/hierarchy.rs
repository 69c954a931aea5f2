use std::f32::consts::FRAC_PI_4;

use tierra_core::{
    Component, Entity, EntityError, Graphic, Handle, Keep, Mesh, Transform, World,
    glam::{Affine3A, Quat, Vec3},
};

use crate::common::*;

fn chain(world: &mut World, length: usize) -> Vec<Entity> {
    let mut chain = vec![world.spawn(Transform::IDENTITY).unwrap()];
    for parent in 0..length - 1 {
        chain.push(world.spawn_child(chain[parent], at(1.0, 0.0, 0.0)).unwrap());
    }
    chain
}

#[test]
fn moving_a_node_moves_exactly_its_subtree() {
    let mut world = world_with(2);
    let root = world.spawn(Transform::IDENTITY).unwrap();
    let children = [0; 3].map(|_| world.spawn_child(root, Transform::IDENTITY).unwrap());
    let leaves = children.map(|child| world.spawn_child(child, Transform::IDENTITY).unwrap());
    let all: Vec<_> = [root].into_iter().chain(children).chain(leaves).collect();
    let stored = |world: &World| -> Vec<f32> {
        all.iter().map(|&e| world.stored_transform(e).unwrap().translation.x).collect()
    };
    (0..3).for_each(|_| world.propagate());

    for moved in children.into_iter().chain([root]) {
        let before = stored(&world);
        world.set_translation(moved, Vec3::X).unwrap();
        world.propagate();
        for ((&entity, before), after) in all.iter().zip(before).zip(stored(&world)) {
            let follows = entity == moved || world.ancestors(entity).any(|e| e == moved);
            assert_eq!(after - before, f32::from(follows), "{entity} after moving {moved}");
        }
    }
}

#[test]
fn a_world_transform_is_right_before_any_step() {
    let mut world = World::new();
    let parent = world.spawn(at(10.0, 0.0, 0.0)).unwrap();
    let child = world.spawn_child(parent, at(1.0, 0.0, 0.0)).unwrap();
    assert_near(position(&world, child), [11.0, 0.0, 0.0]);
    assert_eq!(world.stored_transform(child), None);
}

#[test]
fn detached_debris_outlives_its_ship() {
    for ticks in [0, 100] {
        let mut world = World::new();
        let ship = world.spawn(at(10.0, 0.0, 0.0)).unwrap();
        let turret = world.spawn_child(ship, Transform::IDENTITY).unwrap();
        let debris = world.spawn_child(ship, at(0.0, 2.0, 0.0)).unwrap();
        let spark = world.spawn_child(debris, Transform::IDENTITY).unwrap();
        world.detach(debris, Keep::World).unwrap();
        (0..ticks).for_each(|_| world.frame(FRAME).check().unwrap());
        world.despawn(ship).unwrap();
        world.propagate();

        assert!(!world.contains(ship) && !world.contains(turret));
        assert_near(position(&world, debris), [10.0, 2.0, 0.0]);
        assert_eq!((world.parent(debris), world.parent(spark)), (None, Some(debris)));
        assert!(world.children(debris).eq([spark]));
    }
}

#[test]
fn removing_children_from_a_long_list_leaves_the_rest_in_order() {
    for count in [1000, 1_000_000] {
        let (mut world, mut nodes) = (world_with(2), Vec::new());
        world.spawn_batch(&tree(count as u32 + 1, count as u32), 1, &mut nodes).unwrap();
        world.propagate();
        let mut children = nodes.split_off(1);
        for start in [count - 100, count / 2, 0] {
            children.drain(start..start + 100).for_each(|child| world.despawn(child).unwrap());
        }
        // Nothing is left for the next step to do, however many siblings there are.
        assert!(world.stored_transform(children[0]).is_some());
        world.propagate();
        assert!(world.children(nodes[0]).eq(children));
    }
}

#[test]
fn a_cycle_is_refused_and_changes_nothing() {
    let mut world = World::new();
    let [a, b, c] = chain(&mut world, 3)[..] else { unreachable!() };
    for parent in [c, a] {
        assert_eq!(
            world.reparent(a, parent, Keep::Local),
            Err(EntityError::Cycle { child: a, parent })
        );
        assert_eq!(world.add_child(parent, a), Err(EntityError::Cycle { child: a, parent }));
    }
    world.frame(FRAME).check().unwrap();
    assert!(world.descendants(a).eq([b, c]) && world.ancestors(c).eq([b, a]));
}

#[test]
fn shear_is_propagated_and_cannot_be_detached() {
    let mut world = World::new();
    let parent = world.spawn(Transform::from_scale(Vec3::new(2.0, 1.0, 1.0))).unwrap();
    let turned = Transform::from_rotation(Quat::from_rotation_z(FRAC_PI_4));
    let plain = world.spawn_child(parent, Transform::IDENTITY).unwrap();
    let child = world.spawn_child(parent, turned).unwrap();
    world.propagate();
    let matrix = world.world_transform(child).unwrap();
    let (long, short) = (2f32.sqrt(), 0.5f32.sqrt());
    assert_near(matrix.transform_point3(Vec3::X), [long, short, 0.0]);
    assert_near(matrix.transform_point3(Vec3::Y), [-long, short, 0.0]);

    assert_eq!(world.detach(child, Keep::World), Err(EntityError::Unreachable(child)));
    assert_eq!(world.detach_children(parent, Keep::World), Err(EntityError::Unreachable(child)));
    assert!(world.children(parent).eq([plain, child]));
    assert_eq!(world.transform(child), Ok(turned));
}

#[test]
fn reparenting_can_keep_the_world_transform_unless_the_parent_is_flat() {
    let (mut world, mut random) = (World::new(), tierra_core::Random::new(1));
    let mut similar = |scale| random_transform(&mut random).with_scale(Vec3::splat(scale));
    let [old, new, flat] = [2.0, -0.5, 0.0].map(|scale| world.spawn(similar(scale)).unwrap());
    let child = world.spawn_child(old, similar(1.0).with_scale(Vec3::new(1.0, 2.0, 3.0))).unwrap();
    let before = world.world_transform(child).unwrap();

    assert_eq!(world.reparent(child, flat, Keep::World), Err(EntityError::Unreachable(child)));
    assert_eq!(world.parent(child), Some(old));
    world.reparent(child, new, Keep::World).unwrap();
    assert!(world.world_transform(child).unwrap().abs_diff_eq(before, 1e-5));

    world.set_world_transform(child, Affine3A::IDENTITY).unwrap();
    assert!(world.world_transform(child).unwrap().abs_diff_eq(Affine3A::IDENTITY, 1e-5));
}

#[test]
fn a_child_has_one_parent_until_it_is_reparented() {
    let mut world = World::new();
    let [first, second, child, other] = [0; 4].map(|_| world.spawn(Transform::IDENTITY).unwrap());
    world.add_child(first, child).unwrap();
    world.add_child(first, other).unwrap();
    world.add_child(first, child).unwrap();
    assert!(world.children(first).eq([child, other]));
    assert_eq!(
        world.add_child(second, child),
        Err(EntityError::HasParent { child, parent: first })
    );

    world.reparent(child, second, Keep::Local).unwrap();
    world.detach_children(first, Keep::Local).unwrap();
    assert_eq!((world.parent(child), world.parent(other)), (Some(second), None));
}

#[test]
fn a_stale_id_never_reaches_a_newer_entity() {
    let mut world = World::new();
    let old = world.spawn(Transform::IDENTITY).unwrap();
    world.despawn(old).unwrap();
    let new = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
    assert_eq!(new.index(), old.index());

    let gone = Err(EntityError::Despawned(old));
    assert_eq!(world.set_translation(old, Vec3::Y), gone);
    assert_eq!(world.despawn_all(&[new, old]), gone);
    assert_eq!(world.spawn_child(old, Transform::IDENTITY).map(drop), gone);
    assert_eq!((world.len(), world.transform(new)), (1, Ok(at(1.0, 0.0, 0.0))));
}

#[test]
fn a_transform_that_is_not_finite_is_refused() {
    let mut world = World::new();
    let entity = world.spawn(at(1.0, 2.0, 3.0)).unwrap();
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let refused = Err(EntityError::NotFinite(Some(entity)));
        assert_eq!(world.set_translation(entity, Vec3::new(0.0, bad, 0.0)), refused);
        assert_eq!(world.set_rotation(entity, Quat::from_xyzw(0.0, 0.0, 0.0, bad)), refused);
        assert_eq!(world.set_scale(entity, Vec3::splat(bad)), refused);
        assert_eq!(world.spawn(at(bad, 0.0, 0.0)), Err(EntityError::NotFinite(None)));
        assert!(world.spawn_prefab(&tree(3, 1), at(bad, 0.0, 0.0)).is_err());
    }
    assert_eq!((world.len(), world.transform(entity)), (1, Ok(at(1.0, 2.0, 3.0))));
}

#[test]
fn names_are_found_by_path_and_at_any_depth() {
    let mut world = World::new();
    let nodes = chain(&mut world, 3);
    world.set_name(nodes[1], "arm").unwrap();
    world.set_name(nodes[2], "händ/1").unwrap();
    assert_eq!(world.find(nodes[0], "arm"), Some(nodes[1]));
    assert_eq!(world.find(nodes[0], "arm/foot"), None);
    assert_eq!(world.find_descendant(nodes[0], "händ/1"), Some(nodes[2]));
    world.set_name(nodes[2], "hand").unwrap();
    assert_eq!(world.find(nodes[0], "arm/hand"), Some(nodes[2]));
}

#[test]
fn a_very_deep_chain_needs_no_stack_whichever_end_it_grows_from() {
    const LENGTH: usize = 200_000;
    let work = || {
        let mut world = world_with(2);
        let leaf = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
        let root = (1..LENGTH).fold(leaf, |top, _| {
            let above = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
            world.add_child(above, top).unwrap();
            above
        });
        let tail = chain(&mut world, LENGTH);
        world.add_child(leaf, tail[0]).unwrap();
        assert_eq!(position(&world, leaf).x, LENGTH as f32);
        world.propagate();
        assert_eq!(position(&world, tail[LENGTH - 1]).x, (2 * LENGTH - 1) as f32);
        world.set_visible(root, false).unwrap();
        assert!(!world.is_visible(tail[LENGTH - 1]));
        world.despawn(root).unwrap();
        assert!(world.is_empty());
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_parallel_cascade_removes_exactly_its_subtrees_and_their_components() {
    #[derive(Clone)]
    struct Tag(u32);
    impl Component for Tag {}

    let mut prefab = tree(100, 3);
    (0..100).for_each(|node| prefab.insert(node, Tag(node)).unwrap());
    let (mut world, mut nodes) = (world_with(8), Vec::new());
    world.spawn_batch(&prefab, 3000, &mut nodes).unwrap();
    let doomed: Vec<_> = nodes.chunks(100).enumerate().map(|(i, tree)| tree[i % 3]).collect();
    let expected: Vec<_> = nodes
        .iter()
        .map(|&e| !world.ancestors(e).chain([e]).any(|a| doomed.binary_search(&a).is_ok()))
        .collect();
    world.despawn_all(&doomed).unwrap();

    for ((&entity, alive), node) in nodes.iter().zip(expected).zip((0..100).cycle()) {
        assert_eq!(world.get::<Tag>(entity).map(|tag| tag.0), alive.then_some(node));
    }
    assert_eq!(world.query::<&Tag, ()>().unwrap().count(), world.len());
}

#[test]
fn strict_linking_wants_graphics_on_both_ends() {
    let mut world = World::new();
    let [parent, child] = [0; 2].map(|_| world.spawn(Transform::IDENTITY).unwrap());
    world.set_strict_linking(true);
    for bare in [parent, child] {
        assert_eq!(world.add_child(parent, child), Err(EntityError::NoGraphic(bare)));
        world.insert(bare, Graphic::new(Handle::<Mesh>::named("cube"))).unwrap();
    }
    world.add_child(parent, child).unwrap();
}

#[test]
fn a_small_world_does_not_wake_the_pool() {
    let mut world = world_with(8);
    let root = world.spawn_prefab(&tree(100, 3), Transform::IDENTITY).unwrap();
    let turn = |mut all: tierra_core::Query<&mut Transform>| {
        all.par_for_each(|mut t| t.translate(Vec3::X))
    };
    world.add_system(tierra_core::Phase::Update, turn).unwrap();
    (0..10).for_each(|_| world.frame(FRAME).check().unwrap());
    world.despawn(root).unwrap();
    assert_eq!(world.pool().wakes(), 0);
}

#[test]
fn the_first_scale_in_an_unscaled_page_takes_effect() {
    let (mut world, mut nodes) = (World::new(), Vec::new());
    world.spawn_batch(&tree(2, 1), 500, &mut nodes).unwrap();
    world.propagate();
    world.set_scale(nodes[0], Vec3::new(1.0, 2.0, 1.0)).unwrap();
    world.propagate();
    assert_near(position(&world, nodes[1]), [0.25, 0.25, 0.0]);
}
