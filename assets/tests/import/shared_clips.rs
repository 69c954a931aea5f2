//! Real models' clips, compressed and on each other.

use std::time::Duration;

use tierra_assets::{Model, character, load};
use tierra_core::{glam::Vec3, *};

use crate::samples::{folder, models};

/// Every so many of a model's vertices, at times that fall between its keys.
fn skin(prefab: &Prefab, clip: Handle<Clip>) -> Vec<Vec3> {
    let (mut world, mut all) = (World::new(), Vec::new());
    let root = world.spawn_prefab(prefab, ()).unwrap();
    let (nodes, duration) =
        (world.rig_nodes(root).unwrap().to_vec(), prefab.assets().get(clip).unwrap().duration());
    world.play(root, Playback::new(clip).looping(LoopMode::Constant)).unwrap();
    for _ in 0..4 {
        world.animate(Duration::from_secs_f32(duration * 0.313));
        let matrices =
            Vec::from_iter(nodes.iter().map(|&node| world.world_transform(node).unwrap()));
        for (graphic, matrix) in nodes
            .iter()
            .zip(&matrices)
            .filter_map(|(&node, it)| Some((world.get::<Graphic>(node)?, it)))
        {
            let skin = graphic.skin.and_then(|skin| world.assets().get(skin));
            let joints = Vec::from_iter(
                skin.into_iter()
                    .flat_map(|skin| skin.joint_matrices(|node| matrices[node as usize])),
            );
            let primitives = world.assets().get(graphic.mesh().unwrap()).unwrap().primitives();
            all.extend(
                primitives
                    .iter()
                    .flat_map(|it| it.posed_positions(matrix, &[], &joints).step_by(7)),
            );
        }
    }
    all
}

/// The furthest that compression within `distance` moves a vertex.
fn error_of(model: &Model, distance: f32) -> f32 {
    let mut compressed = model.prefab().clone();
    compressed.compress_clips_within(distance).unwrap();
    let errors = model
        .clips()
        .flat_map(|(_, clip)| skin(model.prefab(), clip).into_iter().zip(skin(&compressed, clip)));
    errors.fold(0.0, |worst, (exact, near)| exact.distance(near).max(worst))
}

#[test]
fn the_characters_skin_stays_within_the_error() {
    assert!((1e-6..=1e-4).contains(&error_of(&character(), 1e-4)));
}

#[test]
#[ignore = "needs the third-party glTF models"]
fn every_models_skin_stays_within_the_error() {
    for (path, model) in
        models().into_iter().filter_map(|path| Some((path.clone(), load(path).ok()?)))
    {
        let Some((_, clip)) = model.clips().next() else { continue };
        let distance =
            Aabb::from_points(skin(model.prefab(), clip)).size().max_element().max(0.1) * 5e-5;
        let error = error_of(&model, distance);
        assert!(error <= distance, "{}: {error} of {distance}", path.display());
    }
}

/// The direction of each limb's upper and lower bone, at some times of a clip.
fn limbs(prefab: &Prefab, clip: Handle<Clip>, joints: &[Vec<&str>]) -> Vec<Vec3> {
    let (mut world, mut all) = (World::new(), Vec::new());
    let root = world.spawn_prefab(prefab, ()).unwrap();
    world.play(root, Playback::new(clip).looping(LoopMode::Cycle)).unwrap();
    for _ in 0..5 {
        world.animate(Duration::from_millis(170));
        let place = |name| {
            Vec3::from(
                world
                    .world_transform(world.find_descendant(root, name).unwrap())
                    .unwrap()
                    .translation,
            )
        };
        all.extend(
            joints
                .iter()
                .flat_map(|limb| limb.array_windows())
                .map(|&[from, to]| (place(to) - place(from)).normalize()),
        );
    }
    all
}

#[test]
#[ignore = "needs the third-party glTF models"]
fn the_limbs_of_humanoids_point_alike_in_each_others_clips() {
    let files = [
        ("KayKitKnight/Knight.glb", "Walking_A"),
        ("CesiumMan/CesiumMan.glb", "animation_0"),
        ("Sintel/human-sintel.glb", ""),
    ];
    let files =
        files.into_iter().filter_map(|(file, clip)| Some((load(folder().join(file)).ok()?, clip)));
    let all: Vec<_> = files.chain([(character(), "run")]).collect();
    // The character tells which joints of each are the limbs.
    let names =
        |model: &Model| {
            let map = character().prefab().match_joints(model.prefab());
            let theirs = |ours: String| {
                map.pairs()
                    .find(|pair| pair.1 == ours)
                    .unwrap_or_else(|| panic!("{model:?} has no {ours}"))
                    .0
                    .to_owned()
            };
            let limbs = [["upper_arm", "forearm", "hand"], ["thigh", "shin", "foot"]];
            Vec::from_iter(["l", "r"].into_iter().flat_map(|side| {
                limbs.map(|limb| limb.map(|joint| theirs(format!("{joint}_{side}"))))
            }))
        };
    let directions = |prefab: &Prefab, model, clip| {
        limbs(
            prefab,
            clip,
            &Vec::from_iter(names(model).iter().map(|limb| limb.iter().map(|it| &**it).collect())),
        )
    };
    for (source, clip) in
        all.iter().filter_map(|(model, clip)| Some((model, model.clip(*clip).ok()?)))
    {
        for (target, _) in &all {
            let mut prefab = target.prefab().clone();
            let retargeted =
                prefab.add_clip("retargeted", prefab.retarget(source.prefab(), clip).unwrap());
            let pairs = directions(source.prefab(), source, clip)
                .into_iter()
                .zip(directions(&prefab, target, retargeted));
            let worst =
                pairs.fold(0.0, |worst, (theirs, ours)| theirs.angle_between(ours).max(worst));
            assert!(worst < 0.06, "{} on {}: {worst} radians", source.name(), target.name());
        }
    }
}
