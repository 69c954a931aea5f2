//! The assets that prefabs bring, and rigs whose prefab has changed since they were saved.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::common::world;

const HERE: Transform = Transform::IDENTITY;

fn bringing<T: Asset>(value: T) -> Prefab {
    let mut prefab = Prefab::new(HERE);
    prefab.assets_mut().insert("paint", value);
    prefab
}

fn check_clash<T: Asset>(make: impl Fn(f32) -> T) {
    let mut world = world();
    for _ in 0..2 {
        world.spawn_prefab(&bringing(make(1.0)), HERE).unwrap();
    }
    let mut other = bringing(make(2.0));
    let extra = other.assets_mut().insert("extra", make(3.0));
    let error = world.spawn_prefab(&other, HERE).unwrap_err();
    assert!(error.to_string().contains(&format!("{} `paint`", T::KIND)), "{error}");
    assert_eq!(world.spawn_batch(&other, 2, &mut Vec::new()), Err(error));
    assert_eq!(world.spawn_cosmetic_prefab(&other, HERE), Err(error));
    assert!(world.len() == 2 && world.assets().get(extra).is_none());
}

#[test]
fn two_prefabs_may_bring_equal_assets_under_one_name_but_not_different_ones() {
    check_clash(|red| Material::new(Color::linear(red, 0.0, 0.0)));
    check_clash(|size| Mesh::sphere(3 * size as u8));
    check_clash(|red| Image::new(1, 1, Pixels::Rgba32F(vec![red; 4])).unwrap());
    check_clash(|size| Sprite::new(Handle::named("leaf"), Rect::cell(1, 1, 0), Vec2::splat(size)));
    check_clash(|node| Skin::new([Joint { node: node as u32, inverse_bind: Affine3A::IDENTITY }]));
    check_clash(|line| Shader::new(format!("// {line}")));
    check_clash(|y| Clip::new("lift", [lift(0, y)]).unwrap());
}

#[test]
fn a_games_own_kind_of_asset_is_shared_by_clones_and_never_taken_for_another() {
    #[derive(Clone)]
    struct Level;
    impl Asset for Level {
        const KIND: &str = "level";
    }
    let (mut world, prefab) = (world(), bringing(Level));
    let mut variant = prefab.clone();
    variant.add(Prefab::ROOT, HERE).unwrap();
    [prefab, variant].iter().for_each(|prefab| world.add_prefab(prefab).unwrap());
    assert_eq!(world.add_prefab(&bringing(Level)), Err(EntityError::AssetClash("level `paint`")));
}

#[test]
fn the_game_may_edit_or_replace_an_asset_that_a_prefab_brings() {
    let (mut world, paint) = (world(), Handle::<Material>::named("paint"));
    let red = || bringing(Material::new(Color::linear(1.0, 0.0, 0.0)));
    world.add_prefab(&red()).unwrap();
    world.assets_mut().get_mut(paint).unwrap().roughness = 0.125;
    world.spawn_prefab(&red(), HERE).unwrap();
    assert_eq!(world.assets().get(paint).unwrap().roughness, 0.125);

    world.assets_mut().insert("paint", Material::new(Color::BLACK));
    world.spawn_prefab(&red(), HERE).unwrap();
    assert_eq!(world.assets().get(paint).unwrap().base_color, Color::BLACK);
}

fn lift(node: u32, height: f32) -> Track {
    Track::translation(node, Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::Y * height]))
}

/// A house of these paths, each node with a light. `open` lifts and brightens all but the roof.
fn house(paths: &[&str]) -> Prefab {
    let (mut prefab, mut tracks) = (Prefab::new(HERE), Vec::new());
    for path in paths {
        let (parent, name) = path.split_once('/').unwrap_or(("", path));
        let parent = prefab.node(parent).unwrap_or(Prefab::ROOT);
        let node = prefab.add(parent, Transform::from_xyz(name.len() as f32, 0.0, 0.0)).unwrap();
        prefab.set_name(node, name).unwrap();
        prefab.insert(node, Light::point(0.0, 1.0)).unwrap();
        if ["door", "window"].contains(&name) {
            let glow = Keys::linear([0.0, 1.0], [0.0, name.len() as f32]);
            tracks.extend([lift(node, 4.0), Track::property(node, "Light.intensity", glow)]);
        }
    }
    prefab.add_clip("house/open", Clip::new("open", tracks).unwrap());
    prefab
}

/// Saves a house that `start` has set going, and gives the loaded world half a second on.
fn reloaded(old: &Prefab, new: &Prefab, start: impl Fn(&mut World, Entity)) -> (World, Entity) {
    let (mut first, mut update) = (world(), world());
    let root = first.spawn_prefab(old, HERE).unwrap();
    start(&mut first, root);
    first.animate(Duration::ZERO);
    update.add_prefab(new).unwrap();
    update.load_from_bytes(&first.save_to_bytes().unwrap()).unwrap();
    let (again, checksum) = (update.save_to_bytes().unwrap(), update.checksum().unwrap());
    update.load_from_bytes(&again).unwrap();
    assert_eq!(update.checksum().unwrap(), checksum);
    update.animate(Duration::from_millis(500));
    (update, root)
}

fn open(world: &mut World, root: Entity) {
    world.play(root, Playback::new(Handle::named("house/open"))).unwrap();
}

/// A node's height in the world, and the intensity of its light.
fn state(world: &World, root: Entity, name: &str) -> [f32; 2] {
    let node = world.find_descendant(root, name).expect(name);
    [
        world.world_transform(node).unwrap().translation.y,
        world.get::<Light>(node).unwrap().intensity,
    ]
}

#[test]
fn the_door_rises_whatever_nodes_its_model_gains_loses_or_reorders() {
    let old = house(&["roof", "door", "window"]);
    let exports: [&[&str]; 4] = [
        &["chimney", "roof", "door", "window"],
        &["window", "door", "roof"],
        &["door", "window"],
        &["roof", "hinge", "window", "hinge/door"],
    ];
    for paths in exports {
        let new = house(paths);
        let (world, root) = reloaded(&old, &new, open);
        let states = ["door", "window", "roof"].map(|name| state(&world, root, name));
        assert_eq!(states, [[2.0, 2.0], [2.0, 3.0], [0.0, 0.0]], "{paths:?}");
        let nodes = world.rig_nodes(root).unwrap();
        for node in 1..new.len() as u32 {
            let entity = nodes[node as usize];
            assert_eq!(world.name(entity), new.name(node));
            assert_eq!(world.parent(entity), Some(nodes[new.parent(node).unwrap() as usize]));
            assert!(world.get::<Light>(entity).is_some());
        }
    }
}

#[test]
fn masks_overrides_and_root_motion_follow_their_nodes() {
    let (old, new) =
        (house(&["roof", "door", "window"]), house(&["eave", "window", "roof", "door"]));
    let playback = || Playback::new(Handle::named("house/open"));
    let (world, root) = reloaded(&old, &new, |world, root| {
        world.play(root, playback().mask(old.mask("door").unwrap())).unwrap();
        let roof = world.find(root, "roof").unwrap();
        world.override_joint(roof, JointOverride::new().translation(Vec3::Y * 9.0)).unwrap();
    });
    let heights = ["door", "window", "roof", "eave"].map(|name| state(&world, root, name)[0]);
    assert_eq!(heights, [2.0, 0.0, 9.0, 0.0]);

    let (world, root) = reloaded(&old, &new, |world, root| {
        let motion = RootMotion::new(old.node("door").unwrap()).vertical();
        world.play(root, playback().root_motion(motion)).unwrap();
    });
    assert_eq!(
        ["door", "window", "roof"].map(|name| state(&world, root, name)[0]),
        [2.0, 4.0, 2.0]
    );
}

#[test]
fn a_rig_at_rest_whose_nodes_the_game_renamed_or_despawned_is_matched_too() {
    let (old, new) =
        (house(&["roof", "door", "window"]), house(&["eave", "window", "roof", "door"]));
    let (mut world, root) = reloaded(&old, &new, |world, root| {
        world.insert(root, AttachedClips::new([Handle::named("house/open")])).unwrap();
        world.set_name(world.find(root, "door").unwrap(), "way in").unwrap();
        world.despawn(world.find(root, "window").unwrap()).unwrap();
    });
    assert_eq!(world.children(root).count(), 3);
    open(&mut world, root);
    [0, 500].into_iter().for_each(|time| world.animate(Duration::from_millis(time)));
    assert_eq!([state(&world, root, "way in"), state(&world, root, "roof")], [[2.0; 2], [0.0; 2]]);
}

#[test]
fn prefabs_that_share_clips_are_not_taken_for_new_exports_of_each_other() {
    let plain = house(&["roof", "door"]);
    let mut fancy = plain.clone();
    let flag = fancy.add(Prefab::ROOT, HERE).unwrap();
    fancy.set_name(flag, "flag").unwrap();
    for (old, new) in [(&plain, &fancy), (&fancy, &plain)] {
        let (world, root) = reloaded(old, new, open);
        assert_eq!((world.len(), state(&world, root, "door")), (old.len(), [2.0; 2]));
    }
}
