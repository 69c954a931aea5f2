//! Trimming a prefab, and fitting another's meshes to it.

use std::time::Duration;

use tierra_core::{
    AlphaMode, Asset, AttachedClips, Clip, Color, Entity, Geometry, Graphic, Handle, Image, Joint,
    Keep, Keys, Layers, LoopMode, Material, Mesh, MorphTarget, MorphWeights, Pixels, Playback,
    Prefab, PrefabError, Primitive, Random, Skin, Texture, Track, Transform, World, describe,
    glam::{Quat, Vec3},
};

use crate::common::{Flag, Score, at, bits, random_transform, random_vector, world_with};

/// Each node's name and its parent's.
const NODES: [(&str, &str); 10] = [
    ("pole", "model"),
    ("hips", "model"),
    ("chest", "hips"),
    ("tail", "hips"),
    ("hand", "chest"),
    ("slot", "hand"),
    ("sword", "hand"),
    ("body", "model"),
    ("arm", "model"),
    ("glove", "model"),
];

const FILE: &str = "knight.glb@0123456789abcdef";

fn triangle(joints: [u16; 2]) -> Geometry {
    let mut geometry = Geometry::new(vec![Vec3::X, Vec3::Y, Vec3::Z * f32::from(joints[1])]);
    geometry.joints = vec![[joints[0], joints[1], 0, 0]; 3];
    geometry.weights = vec![[0.3, 0.4, 0.0, 0.0]; 3];
    geometry
}

fn add<T: Asset>(prefab: &mut Prefab, name: &str, label: &str, value: T) -> Handle<T> {
    let handle = prefab.assets_mut().insert(name, value);
    prefab.assets_mut().set_label(handle, label);
    handle
}

fn add_node(prefab: &mut Prefab, name: &str, parent: &str, transform: Transform) -> u32 {
    let node = prefab.add(prefab.node(parent).unwrap(), transform).unwrap();
    prefab.set_name(node, name).unwrap();
    node
}

fn skin(prefab: &Prefab, joints: &[&str]) -> Skin {
    let joint = |name: &&str| {
        let inverse_bind = at(name.len() as f32, 1.0, 0.0).to_affine();
        Joint { node: prefab.node(name).unwrap(), inverse_bind }
    };
    Skin::new(joints.iter().map(joint))
}

/// A model as the importer names it. `controls` more unused joints come before the others.
fn exported(file: &str, controls: usize) -> Prefab {
    let (mut prefab, mut random) = (Prefab::new(Transform::IDENTITY), Random::new(3));
    prefab.set_name(Prefab::ROOT, "model").unwrap();
    for number in 0..controls {
        add_node(&mut prefab, &format!("control {number}"), "model", Transform::IDENTITY);
    }
    let mut tracks = Vec::new();
    for (name, parent) in &NODES[..7] {
        let node = add_node(&mut prefab, name, parent, random_transform(&mut random));
        // The longest tracks are those that trimming removes.
        let gap = if *name == "pole" { 0.05 } else { 0.04 };
        let times: Vec<f32> = (0..40).map(|key| key as f32 * gap).collect();
        let turns = [(); 40].map(|()| Quat::from_vec4(random_vector(&mut random).extend(0.7)));
        let places = [(); 40].map(|()| random_vector(&mut random));
        tracks.push(Track::rotation(node, Keys::linear(times.clone(), turns)));
        tracks.push(Track::translation(node, Keys::linear(times, places)));
    }
    prefab.insert(prefab.node("sword").unwrap(), Score(7)).unwrap();

    let skin = skin(&prefab, &["pole", "hips", "tail", "chest", "hand", "slot"]);
    let skin = add(&mut prefab, &format!("{file}/skin/0"), "Rig", skin);
    let steel = add(&mut prefab, &format!("{file}/material/0"), "Steel", Material::default());
    for (index, (&(name, parent), joints)) in
        NODES[7..].iter().zip([[1, 3], [3, 4], [4, 1]]).enumerate()
    {
        let mesh = Mesh::new([Primitive::new(triangle(joints), Some(steel)).unwrap()]);
        let mesh = add(&mut prefab, &format!("{file}/mesh/{index}"), name, mesh);
        let node = add_node(&mut prefab, name, parent, Transform::IDENTITY);
        prefab.insert(node, Graphic::new(mesh).with_skin(skin)).unwrap();
    }
    let walk = Clip::new("walk", tracks).and_then(|clip| clip.with_marker("step", 1.9));
    let walk = walk.and_then(|clip| clip.with_range("start", 0.0, 0.5)).unwrap();
    let walk = prefab.add_clip(&format!("{file}/clip/0"), walk);
    prefab.assets_mut().set_label(walk, "walk");
    prefab.insert(Prefab::ROOT, AttachedClips::new([walk])).unwrap();
    prefab
}

fn knight() -> Prefab {
    exported(FILE, 20)
}

fn trimmed(mut prefab: Prefab) -> Prefab {
    prefab.remove_nodes([prefab.node("sword").unwrap()]).unwrap();
    prefab.remove_unused_joints(&["slot"]).unwrap();
    prefab.merge_skinned_meshes(&[]).unwrap();
    prefab
}

fn names(prefab: &Prefab) -> Vec<&str> {
    (0..prefab.len() as u32).filter_map(|node| prefab.name(node)).collect()
}

fn graphic(prefab: &Prefab, name: &str) -> Graphic {
    *prefab.get(prefab.node(name).unwrap()).unwrap()
}

fn edit_graphic(prefab: &mut Prefab, name: &str, edit: impl FnOnce(Graphic) -> Graphic) {
    prefab.insert(prefab.node(name).unwrap(), edit(graphic(prefab, name))).unwrap();
}

fn mesh_mut<'a>(prefab: &'a mut Prefab, name: &str) -> &'a mut Mesh {
    let mesh = graphic(prefab, name).mesh().unwrap();
    prefab.assets_mut().get_mut(mesh).unwrap()
}

fn set_geometry(prefab: &mut Prefab, name: &str, geometry: Geometry) {
    let mesh = mesh_mut(prefab, name);
    *mesh = Mesh::new([Primitive::new(geometry, mesh.primitives()[0].material()).unwrap()]);
}

fn walking(world: &mut World, prefab: &Prefab) -> Entity {
    let root = world.spawn_prefab(prefab, at(1.0, 2.0, 3.0)).unwrap();
    world.play(root, Playback::attached().looping(LoopMode::Cycle)).unwrap();
    root
}

/// The corners of the triangles beneath `top`, as the nodes of `rig` pose them.
fn corners(world: &World, top: Entity, rig: Entity) -> Vec<Vec3> {
    let (nodes, mut all) = (world.rig_nodes(rig).unwrap(), Vec::new());
    for entity in world.descendants(top) {
        let Some(graphic) = world.get::<Graphic>(entity) else { continue };
        let skin = world.assets().get(graphic.skin.unwrap()).unwrap();
        let joints =
            skin.joint_matrices(|node| world.world_transform(nodes[node as usize]).unwrap());
        let (joints, own): (Vec<_>, _) = (joints.collect(), world.world_transform(entity).unwrap());
        for primitive in world.assets().get(graphic.mesh().unwrap()).unwrap().primitives() {
            let posed: Vec<_> = primitive.posed_positions(&own, &[], &joints).collect();
            all.extend(primitive.geometry().drawn_indices().map(|index| posed[index as usize]));
        }
    }
    all
}

/// All of its joints turn far between keys, so that they are sampled alike at any index.
#[test]
fn a_trimmed_prefab_poses_to_the_same_bits_beside_the_whole_one() {
    let (whole, small, mut world) = (knight(), trimmed(knight()), world_with(1));
    assert_eq!(names(&small), ["model", "hips", "chest", "hand", "slot", "body"]);
    let [a, b] = [&whole, &small].map(|prefab| walking(&mut world, prefab));
    for step in 0..70 {
        world.animate(Duration::from_millis(37));
        world.propagate();
        for name in &names(&small)[1..] {
            let pose = |root| world.world_transform(world.find_descendant(root, name).unwrap());
            assert_eq!(pose(a).map(bits), pose(b).map(bits), "{name}, step {step}");
        }
        assert_eq!(corners(&world, a, a), corners(&world, b, b), "step {step}");
    }
}

#[test]
fn clips_skins_and_components_follow_and_nothing_old_is_left() {
    let (whole, small) = (knight(), trimmed(knight()));
    let [old, new] = [&whole, &small].map(|it| it.assets().get(it.clip("walk").unwrap()).unwrap());
    assert_eq!((new.duration(), new.tracks().len()), (old.duration(), 8));
    assert!(new.markers().eq(old.markers()) && new.ranges().eq(old.ranges()));
    assert_eq!(small.get(Prefab::ROOT), Some(&AttachedClips::new(small.clips().to_vec())));

    let (body, assets) = (graphic(&small, "body"), small.assets());
    assert_eq!(assets.get(body.skin.unwrap()).unwrap().joints().len(), 4);
    assert_eq!(assets.get(body.mesh().unwrap()).unwrap().primitives().len(), 1);
    let counts = [
        assets.iter::<Clip>().count(),
        assets.iter::<Skin>().count(),
        assets.iter::<Mesh>().count(),
    ];
    assert_eq!(counts, [1; 3]);

    let mut world = world_with(1);
    let [a, b] = [&whole, &small].map(|prefab| walking(&mut world, prefab));
    assert!(world.play(a, Playback::new(small.clips()[0])).is_err(), "it has other indices");
    assert!(world.play(b, Playback::new(whole.clips()[0])).is_err(), "it has other indices");
}

#[test]
fn joints_stay_for_a_name_a_component_a_property_track_or_a_level_of_detail() {
    let mut prefab = knight();
    let far = Mesh::new([Primitive::new(triangle([2, 4]), None).unwrap()]);
    let far = prefab.assets_mut().insert("far", far);
    mesh_mut(&mut prefab, "body").add_lod(10.0, Some(far));
    mesh_mut(&mut prefab, "body").add_lod(50.0, None);
    let glow = Keys::linear([0.0, 1.0], [0.0, 1.0]);
    let glow = Track::property(prefab.node("control 3").unwrap(), "Light.intensity", glow);
    prefab.add_clip("glow", Clip::new("glow", [glow]).unwrap());

    assert_eq!(prefab.remove_unused_joints(&["pole"]), Ok(20));
    let kept = ["control 3", "pole", "hips", "chest", "tail", "hand", "sword", "body"];
    assert_eq!(names(&prefab)[1..9], kept);
    assert_eq!(prefab.get(prefab.node("sword").unwrap()), Some(&Score(7)));

    prefab.remove_nodes([prefab.node("pole").unwrap()]).unwrap();
    let (body, assets) = (graphic(&prefab, "body"), prefab.assets());
    let lods = assets.get(body.mesh().unwrap()).unwrap().lods();
    assert_eq!((lods[0].threshold, lods[1].mesh), (10.0, None));
    let joint = assets.get(lods[0].mesh.unwrap()).unwrap().primitives()[0].geometry().joints[0][0];
    let joint = assets.get(body.skin.unwrap()).unwrap().joints()[usize::from(joint)];
    assert_eq!(prefab.name(joint.node), Some("tail"));
}

#[test]
fn a_node_can_be_moved_and_lose_a_component() {
    let (whole, mut prefab) = (knight(), knight());
    let sword = prefab.node("sword").unwrap();
    prefab.set_transform(sword, at(0.0, 5.0, 0.0)).unwrap();
    assert_eq!(prefab.remove::<Score>(sword), Ok(Some(Score(7))));
    assert_eq!(prefab.remove::<Score>(sword), Ok(None));

    let mut world = world_with(1);
    world.add_prefab(&whole).unwrap();
    let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    let sword = world.find_descendant(root, "sword").unwrap();
    assert_eq!(world.transform(sword), Ok(at(0.0, 5.0, 0.0)));
    assert_eq!(world.get::<Score>(sword), None);
}

#[test]
fn a_mistake_names_its_cause_and_changes_nothing() {
    let mut prefab = knight();
    let before = format!("{:?} {:?}", names(&prefab), prefab.assets());
    let [pole, chest, body] = ["pole", "chest", "body"].map(|name| prefab.node(name).unwrap());
    assert_eq!(prefab.remove_nodes([pole, Prefab::ROOT]), Err(PrefabError::RootRemoved));
    assert_eq!(prefab.remove_nodes([pole, 99]), Err(PrefabError::MissingNode(99)));
    let weighted =
        PrefabError::WeightedJoint { joint: chest, name: Some("chest".into()), mesh_node: body };
    assert!(weighted.to_string().contains("`chest`"));
    assert_eq!(prefab.remove_nodes([pole, chest]), Err(weighted));
    assert!(matches!(prefab.remove_unused_joints(&["slto"]), Err(PrefabError::MissingName { .. })));
    assert!(matches!(prefab.merge_skinned_meshes(&["bdoy"]), Err(PrefabError::MissingName { .. })));
    assert_eq!(
        prefab.set_transform(pole, at(f32::NAN, 0.0, 0.0)),
        Err(PrefabError::NotFinite(pole))
    );
    assert_eq!(prefab.remove::<Score>(99), Err(PrefabError::MissingNode(99)));
    assert_eq!(format!("{:?} {:?}", names(&prefab), prefab.assets()), before);

    let mut bare = prefab.clone();
    bare.assets_mut().remove(graphic(&prefab, "body").skin.unwrap());
    assert_eq!(bare.remove_nodes([pole]), Err(PrefabError::MissingSkin(body)));
    assert_eq!(prefab.remove_nodes([chest, body, body + 1, body + 2]), Ok(()), "with its meshes");
}

#[test]
fn what_would_look_or_behave_differently_is_not_merged() {
    type Change = fn(&mut Prefab, u32);
    let changes: [(&str, Change); 13] = [
        ("tint", |it, _| edit_graphic(it, "arm", |own| own.with_tint(Color::BLACK))),
        ("layers", |it, _| edit_graphic(it, "arm", |own| own.with_layers(Layers(2)))),
        ("shadow", |it, _| edit_graphic(it, "arm", Graphic::without_shadow)),
        ("material", |it, _| {
            *mesh_mut(it, "arm") = Mesh::new([Primitive::new(triangle([3, 4]), None).unwrap()]);
        }),
        ("skin", |it, _| {
            let other = skin(it, &["hips"; 6]);
            let other = it.assets_mut().insert("other", other);
            edit_graphic(it, "arm", |own| own.with_skin(other));
        }),
        ("morph target", |it, _| {
            let mut geometry = triangle([3, 4]);
            geometry.morph_targets.push(MorphTarget::default());
            set_geometry(it, "arm", geometry);
        }),
        ("no joints", |it, _| set_geometry(it, "arm", Geometry::new(vec![Vec3::X; 3]))),
        ("level of detail", |it, _| mesh_mut(it, "arm").add_lod(9.0, None)),
        ("component", |it, arm| it.insert(arm, Flag).unwrap()),
        ("child", |it, arm| _ = it.add(arm, Transform::IDENTITY)),
        ("transform", |it, arm| it.set_transform(arm, at(1.0, 0.0, 0.0)).unwrap()),
        ("track", |it, arm| {
            let shrink = Track::scale(arm, Keys::linear([0.0, 1.0], [Vec3::ONE, Vec3::ZERO]));
            it.add_clip("shrink", Clip::new("shrink", [shrink]).unwrap());
        }),
        ("kept", |_, _| ()),
    ];
    for (what, change) in changes {
        let mut prefab = knight();
        let arm = prefab.node("arm").unwrap();
        change(&mut prefab, arm);
        let keep: &[&str] = if what == "kept" { &["arm"] } else { &[] };
        assert_eq!(prefab.merge_skinned_meshes(keep), Ok(1), "{what}");
        assert!(prefab.node("arm").is_ok() && prefab.node("glove").is_err(), "{what}");
    }

    let mut glass = knight();
    let steel = Handle::<Material>::named(&format!("{FILE}/material/0"));
    glass.assets_mut().get_mut(steel).unwrap().alpha_mode = AlphaMode::Blend;
    assert_eq!(glass.merge_skinned_meshes(&[]), Ok(0));
    assert_eq!(glass.clips(), knight().clips(), "nothing was renumbered");
}

#[test]
fn primitives_with_other_attributes_stay_apart_in_the_merged_mesh() {
    let (mut prefab, mut smooth) = (knight(), triangle([3, 4]));
    smooth.normals = vec![Vec3::Y; 3];
    set_geometry(&mut prefab, "arm", smooth);
    assert_eq!(prefab.merge_skinned_meshes(&[]), Ok(2));
    let primitives = mesh_mut(&mut prefab, "body").primitives().iter().map(|it| it.geometry());
    let sizes: Vec<_> = primitives.map(|it| (it.positions.len(), it.normals.len())).collect();
    assert_eq!(sizes, [(6, 0), (3, 3)]);
}

/// A cape on a chest and on a `hem` beneath it, which the knight lacks. Its nodes have other indices.
fn cape(top: &str) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    prefab.set_name(Prefab::ROOT, "model").unwrap();
    let mut random = Random::new(5);
    let nodes =
        [("cape", "model"), ("stray", "model"), (top, "model"), ("fold", top), ("hem", "fold")];
    for (name, parent) in nodes {
        add_node(&mut prefab, name, parent, random_transform(&mut random));
    }
    let skin = skin(&prefab, &["stray", top, "hem"]);
    let assets = prefab.assets_mut();
    let weave = assets.insert("cape/weave", Image::new(1, 1, Pixels::Rgba8(vec![255; 4])).unwrap());
    let cloth = assets.insert("cape/cloth", Material::default().with_texture(Texture::new(weave)));
    assets.insert("cape/unused", Material::default());
    let mesh = Mesh::new([Primitive::new(triangle([2, 1]), Some(cloth)).unwrap()]);
    let graphic = Graphic::new(assets.insert("cape/mesh", mesh));
    let graphic = graphic.with_skin(assets.insert("cape/skin", skin));
    prefab.insert(1, graphic).unwrap();
    prefab.insert(1, MorphWeights(vec![0.5])).unwrap();
    prefab.add_clip("cape/flap", Clip::new("flap", []).unwrap());
    prefab
}

#[test]
fn a_fitted_mesh_moves_as_it_would_if_its_own_joints_were_posed_alike() {
    let (cape, mut world) = (cape("chest"), world_with(1));
    for knight in [knight(), trimmed(knight())] {
        let fitted = knight.fit(&cape).unwrap();
        assert_eq!((names(&fitted), fitted.len()), (vec!["cape"], 2));
        assert_eq!(fitted.get(1), Some(&MorphWeights(vec![0.5])));
        let assets = fitted.assets();
        let counts = [assets.iter::<Material>().count(), assets.iter::<Image>().count()];
        assert_eq!((counts, assets.iter::<Clip>().count()), ([1, 1], 0));

        let rig = walking(&mut world, &knight);
        let [worn, own] =
            [&fitted, &cape].map(|it| world.spawn_prefab(it, Transform::IDENTITY).unwrap());
        assert_eq!(world.rig_nodes(worn), None);
        let [theirs, ours] = [rig, own].map(|root| world.find_descendant(root, "chest").unwrap());
        world.set_transform(ours, Transform::IDENTITY).unwrap();
        world.reparent(ours, theirs, Keep::Local).unwrap();
        for _ in 0..5 {
            world.animate(Duration::from_millis(210));
            let (got, want) = (corners(&world, worn, rig), corners(&world, own, own));
            assert_eq!(got.len(), 3);
            assert!(
                got.iter().zip(&want).all(|(a, b)| a.abs_diff_eq(*b, 1e-4)),
                "{got:?} {want:?}"
            );
        }
    }
}

#[test]
fn an_outfit_with_nothing_to_follow_is_refused() {
    let unmatched = PrefabError::UnmatchedJoint { joint: 3, name: Some("torso".into()) };
    assert_eq!(knight().fit(&cape("torso")).unwrap_err(), unmatched);
    let empty = Prefab::new(Transform::IDENTITY);
    assert_eq!(knight().fit(&empty).unwrap_err(), PrefabError::NothingToFit);
}

#[test]
fn a_save_loads_with_the_same_trimming_even_of_a_new_export() {
    let cast = |whole: Prefab| {
        let mut other = whole.clone();
        other.remove_unused_joints(&["tail"]).unwrap();
        let small = trimmed(whole.clone());
        [
            small.fit(&cape("chest")).unwrap(),
            whole.fit(&cape("chest")).unwrap(),
            whole,
            other,
            small,
        ]
    };
    let new_world = || {
        let mut world = world_with(1);
        world.register_component(describe!(Score { 0 })).unwrap();
        world
    };
    let (mut world, prefabs) = (new_world(), cast(knight()));
    let rigs = [2, 3, 4].map(|at| walking(&mut world, &prefabs[at]));
    for (outfit, rig) in [(0, rigs[2]), (1, rigs[0])] {
        let worn = world.spawn_prefab(&prefabs[outfit], Transform::IDENTITY).unwrap();
        world.reparent(worn, rig, Keep::Local).unwrap();
    }
    (0..3).for_each(|_| world.animate(Duration::from_millis(100)));
    let saved = world.save_to_bytes().unwrap();
    world.animate(Duration::from_millis(300));

    for (is_same, export) in
        [(true, knight()), (false, exported("knight.glb@fedcba9876543210", 23))]
    {
        let mut loaded = new_world();
        cast(export).iter().for_each(|prefab| loaded.add_prefab(prefab).unwrap());
        loaded.load_from_bytes(&saved).unwrap();
        loaded.animate(Duration::from_millis(300));
        for rig in rigs {
            assert_eq!(corners(&loaded, rig, rig), corners(&world, rig, rig), "same: {is_same}");
        }
        assert!(!is_same || loaded.checksum().unwrap() == world.checksum().unwrap());
    }
}
