//! Trimming and fitting, on whole models.

use std::time::Duration;

use tierra_assets::{character, load};
use tierra_core::{Entity, Graphic, LoopMode, Playback, Prefab, Transform, World, glam::Vec3};

use crate::samples::{folder, models};

fn playing(world: &mut World, prefab: &Prefab, clip: usize) -> Entity {
    let root = world.spawn_prefab(prefab, Transform::IDENTITY).unwrap();
    if let Some(&clip) = prefab.clips().get(clip) {
        world.play(root, Playback::new(clip).looping(LoopMode::Cycle)).unwrap();
    }
    root
}

/// The skinned corners at and beneath `top`, as the nodes of `rig` pose them.
fn corners(world: &World, top: Entity, rig: Entity) -> Vec<Vec3> {
    let (nodes, mut all) = (world.rig_nodes(rig).unwrap_or_default(), Vec::new());
    for entity in world.descendants(top).chain([top]) {
        let Some(graphic) = world.get::<Graphic>(entity) else { continue };
        let Some(skin) = graphic.skin.map(|skin| world.assets().get(skin).unwrap()) else {
            continue;
        };
        let joints =
            skin.joint_matrices(|node| world.world_transform(nodes[node as usize]).unwrap());
        let (joints, own): (Vec<_>, _) = (joints.collect(), world.world_transform(entity).unwrap());
        for primitive in world.assets().get(graphic.mesh().unwrap()).unwrap().primitives() {
            let posed: Vec<Vec3> = primitive.posed_positions(&own, &[], &joints).collect();
            all.extend(primitive.geometry().drawn_indices().map(|index| posed[index as usize]));
        }
    }
    all
}

/// The greatest difference in a coordinate, whatever the order, which merging may change.
fn distance(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len(), "the number of corners");
    let sorted = |corners: &[Vec3], axis: usize| {
        let mut values: Vec<f32> = corners.iter().map(|corner| corner[axis]).collect();
        values.sort_unstable_by(f32::total_cmp);
        values
    };
    let pairs = (0..3).flat_map(|axis| sorted(a, axis).into_iter().zip(sorted(b, axis)));
    pairs.fold(0.0, |most, (a, b)| (a - b).abs().max(most))
}

/// Checks that `small` has the vertices of `whole`, as has `whole` when fitted to it.
fn assert_same_vertices(what: &str, whole: &Prefab, small: &Prefab, fitted: Option<&Prefab>) {
    let (mut world, clip) = (World::new(), whole.clips().len().saturating_sub(1).min(2));
    let [a, b] = [whole, small].map(|prefab| playing(&mut world, prefab, clip));
    let worn = fitted.map(|it| world.spawn_prefab(it, Transform::IDENTITY).unwrap());
    (0..2).for_each(|_| world.animate(Duration::from_millis(230)));
    world.propagate();
    let want = corners(&world, a, a);
    let size = want.iter().fold(0.0, |most, corner| corner.abs().max_element().max(most));
    for top in [b].into_iter().chain(worn) {
        let error = distance(&corners(&world, top, b), &want);
        assert!(error <= size * 1e-5, "{what} is off by {error}; fitted: {}", top != b);
    }
}

/// How a rotation is rounded depends on the tracks that are sampled with it, so on its node's index.
fn assert_same_poses(whole: &Prefab, small: &Prefab) {
    let mut world = World::new();
    for clip in 0..whole.clips().len() {
        let roots = [whole, small].map(|prefab| playing(&mut world, prefab, clip));
        for _ in 0..4 {
            world.animate(Duration::from_millis(230));
            for name in (1..small.len() as u32).filter_map(|node| small.name(node)) {
                let [a, b] = roots.map(|root| world.find_descendant(root, name).unwrap());
                let [a, b] = [a, b].map(|node| world.transform(node).unwrap());
                assert_eq!((a.translation, a.scale), (b.translation, b.scale), "{name}, {clip}");
                assert!(a.rotation.abs_diff_eq(b.rotation, 2e-6), "{name}, clip {clip}");
            }
        }
        world.despawn_all(&roots).unwrap();
    }
}

fn trimmed(whole: &Prefab) -> Prefab {
    let mut small = whole.clone();
    small.merge_skinned_meshes(&[]).unwrap();
    small.remove_unused_joints(&[]).unwrap();
    small
}

#[test]
fn the_character_keeps_its_vertices() {
    let model = character();
    let small = trimmed(model.prefab());
    let fitted = small.fit(model.prefab()).unwrap();
    assert_same_vertices("character", model.prefab(), &small, Some(&fitted));
}

#[test]
#[ignore = "needs the third-party glTF models"]
fn every_model_keeps_its_vertices() {
    for path in models() {
        let Ok(model) = load(&path) else { continue };
        let (whole, what) = (model.prefab(), path.display().to_string());
        let small = trimmed(whole);
        let is_named = (1..whole.len() as u32).all(|node| whole.name(node).is_some());
        let fitted = small.fit(whole).ok().filter(|_| is_named);
        assert_same_vertices(&what, whole, &small, fitted.as_ref());
    }
}

#[test]
#[ignore = "needs the third-party glTF models"]
fn the_knight_loses_half_of_its_nodes_and_wears_another_model() {
    let model = load(folder().join("KayKitKnight/Knight.glb")).unwrap();
    let (whole, mut small) = (model.prefab(), model.prefab().clone());
    let spare =
        ["1H_Sword_Offhand", "2H_Sword", "Badge_Shield", "Rectangle_Shield", "Spike_Shield"];
    small.remove_nodes(spare.map(|name| whole.node(name).unwrap())).unwrap();
    let removed = small.remove_unused_joints(&["handslot.l", "handslot.r"]).unwrap();
    let merged = small.merge_skinned_meshes(&[]).unwrap();
    assert_eq!((whole.len(), removed, merged, small.len()), (58, 18, 5, 30));
    assert_same_poses(whole, &small);
    assert_same_vertices("knight", whole, &small, Some(&small.fit(whole).unwrap()));

    // Only `root` and `head` match, so most of her joints follow an ancestor.
    let sintel = load(folder().join("Sintel/human-sintel.glb")).unwrap();
    let mut world = World::new();
    let rig = playing(&mut world, &small, 0);
    let worn =
        world.spawn_prefab(&small.fit(sintel.prefab()).unwrap(), Transform::IDENTITY).unwrap();
    let own = playing(&mut world, sintel.prefab(), 0);
    assert_eq!(corners(&world, worn, rig).len(), corners(&world, own, own).len());
}
