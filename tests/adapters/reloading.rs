//! Files that change under a running world.

use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tierra::{
    Image, ReloadError, Reloader, Shader, Skin,
    addon::LivePrefab,
    assets::{ImportError, Importer, Model, Source},
    prelude::*,
};

fn folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("reloading").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Reloads until `is_done`, which gets the errors so far.
#[track_caller]
fn until(
    files: &mut Reloader,
    world: &mut World,
    is_done: impl Fn(&World, &[ReloadError]) -> bool,
) -> Vec<ReloadError> {
    let (start, mut errors) = (Instant::now(), Vec::new());
    while !is_done(world, &errors) {
        assert!(start.elapsed() < Duration::from_secs(30), "{errors:?}");
        thread::sleep(Duration::from_millis(10));
        errors.extend(files.reload(world));
    }
    errors
}

#[test]
fn pictures_shaders_animators_and_bindings_follow_their_files_and_outlast_broken_ones() {
    let (folder, mut world, mut files) = (folder("kinds"), World::new(), Reloader::new());
    let paths = ["a.png", "a.wgsl", "animator.ron", "bindings.ron"].map(|name| folder.join(name));
    let write = |width: u32, clip: &str| {
        image::RgbaImage::new(width, 1).save(&paths[0]).unwrap();
        fs::write(
            &paths[1],
            format!("\u{feff}fn shade(it: Surface) -> Surface {{ return it; }} // {clip}"),
        )
        .unwrap();
        fs::write(
            &paths[2],
            format!(
                r#"(layers: [(name: "body", states: [(name: "{clip}", motion: Loop("{clip}"))])])"#
            ),
        )
        .unwrap();
        fs::write(
            &paths[3],
            format!(r#"[(trigger: Pick, chain: [Set("Transform.translation", [{width}, 0, 0])])]"#),
        )
        .unwrap();
    };
    write(1, "walk");
    let model = tierra::assets::character();
    let (image, shader) = (
        files.image(&mut world, &paths[0]).unwrap(),
        files.shader(&mut world, &paths[1], None).unwrap(),
    );
    let animator = files.animator(&mut world, "unit", &paths[2], model.prefab()).unwrap();
    let unit = world.spawn_prefab(model.prefab(), animator.start()).unwrap();
    files.bindings(&mut world, unit, &paths[3]).unwrap();
    let assert_shows = |world: &mut World, width: u32, clip: &str| {
        world.fire(unit, Trigger::Pick).unwrap();
        (0..3).for_each(|_| world.frame(Duration::from_millis(200)).check().unwrap());
        assert_eq!(world.assets().get::<Image>(image).unwrap().width(), width);
        assert!(world.assets().get::<Shader>(shader).unwrap().source().ends_with(clip));
        assert!(world.playbacks(unit).map(|it| it.clip).eq([model.clip(clip).ok()]));
        assert_eq!(
            (world.transform(unit).unwrap().translation.x, world.bindings(unit).count()),
            (width as f32, 1)
        );
    };
    assert_shows(&mut world, 1, "walk");

    write(20, "run");
    assert!(
        until(&mut files, &mut world, |world, _| world.assets().get(image).unwrap().width() == 20)
            .is_empty()
    );
    assert_shows(&mut world, 20, "run");

    paths.iter().for_each(|path| fs::write(path, "fn (").unwrap());
    let errors = until(&mut files, &mut world, |_, errors| errors.len() == 4);
    for (error, path) in errors.iter().zip(&paths) {
        assert!(
            error.path == *path && error.to_string().contains(path.to_str().unwrap()),
            "{error}"
        );
    }
    assert!(errors[0].cause.is::<ImportError>());
    assert_shows(&mut world, 20, "run");
}

/// A triangle that reaches to X = `size`, joints and weights that bind it to joint 1, and keys that move by `size` in a second.
fn buffer(size: f32) -> Vec<u8> {
    let floats = [
        &[0., 0., 0., size, 0., 0., 0., 1., 0.][..],
        &[1., 0., 0., 0.].repeat(3),
        &[0., 1., 0., 0., 0., size, 0., 0.],
    ]
    .concat();
    floats.iter().flat_map(|it| it.to_le_bytes()).chain([1, 0, 0, 0].repeat(3)).collect()
}

/// Its meshes and materials have the names in `parts`, and each material's roughness is the length of its name in tenths.
fn document(nodes: Value, parts: &[&str]) -> Value {
    let accessor = |offset, kind, count| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "type": kind, "count": count});
    let mesh = |(index, name)| json!({"name": name, "primitives": [{"attributes": {"POSITION": 0}, "material": index}]});
    let material = |name: &&str| json!({"name": name, "pbrMetallicRoughness": {"roughnessFactor": name.len() as f32 / 10.0}});
    json!({
        "asset": {"version": "2.0"}, "nodes": nodes,
        "meshes": Vec::from_iter(parts.iter().enumerate().map(mesh)), "materials": Vec::from_iter(parts.iter().map(material)),
        "accessors": [
            accessor(0, "VEC3", 3), accessor(36, "VEC4", 3), accessor(84, "SCALAR", 2), accessor(92, "VEC3", 2),
            {"bufferView": 0, "byteOffset": 116, "componentType": 5121, "type": "VEC4", "count": 3},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 128}], "buffers": [{"byteLength": 128, "uri": "data.bin"}],
    })
}

/// The place along X, the size and the roughness of the named part.
fn part(world: &World, root: Entity, name: &str) -> Option<[f32; 3]> {
    let node = world.descendants(root).find(|&node| world.name(node) == Some(name))?;
    let mesh = world.assets().get(world.get::<Graphic>(node)?.mesh()?)?;
    let material = world.assets().get(mesh.primitives()[0].material()?)?;
    Some([world.world_transform(node).ok()?.translation.x, mesh.bounds().max.x, material.roughness])
}

#[test]
fn old_and_new_instances_follow_a_model_and_its_buffer() {
    for name in [None, Some("house")] {
        let (folder, mut world, mut files) =
            (folder(name.unwrap_or("hashed")), World::new(), Reloader::new());
        let (path, data) = (folder.join("house.gltf"), folder.join("data.bin"));
        let nodes = json!([{"name": "wall", "mesh": 0}, {"name": "porch", "mesh": 1}, {"name": "shed", "mesh": 0}]);
        fs::write(&path, document(nodes, &["wall", "porch"]).to_string()).unwrap();
        fs::write(&data, buffer(1.0)).unwrap();
        let import = move |path: &std::path::Path| {
            Ok(name.into_iter().fold(Importer::new(), Importer::name).load(path)?)
        };
        let model = files.model_with(&mut world, &path, import).unwrap();
        let old = world.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
        world.set_translation(world.find(old, "wall").unwrap(), Vec3::X * 9.0).unwrap();

        thread::sleep(Duration::from_millis(20));
        fs::write(&data, buffer(2.0)).unwrap();
        until(&mut files, &mut world, |world, _| {
            part(world, old, "porch") == Some([0.0, 2.0, 0.5])
        });

        // The porch moves under the wall, the shed goes and a chimney comes. Its buffer is written late.
        let nodes = json!([
            {"name": "chimney", "mesh": 0}, {"name": "porch", "mesh": 1, "translation": [3, 0, 0], "children": [0]},
            {"name": "wall", "mesh": 2, "children": [1]},
        ]);
        fs::write(
            &path,
            document(nodes, &["chimney", "porch", "wall"])
                .to_string()
                .replace("data.bin", "late.bin"),
        )
        .unwrap();
        let errors = until(&mut files, &mut world, |_, errors| !errors.is_empty());
        assert!(
            errors[0].to_string().contains("late.bin")
                && part(&world, old, "shed") == Some([0.0, 2.0, 0.4]),
            "{errors:?}"
        );
        fs::write(folder.join("late.bin"), buffer(3.0)).unwrap();
        until(&mut files, &mut world, |world, _| part(world, old, "shed").is_none());
        let new = world.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
        assert!(files.reload(&mut world).is_empty());
        for (root, x) in [(old, 9.0), (new, 0.0)] {
            let parts = ["wall", "porch", "chimney"].map(|name| part(&world, root, name).unwrap());
            assert_eq!(parts, [[x, 3.0, 0.4], [x + 3.0, 3.0, 0.5], [x + 3.0, 3.0, 0.7]]);
            assert_eq!(world.descendants(root).filter(|&node| node != root).count(), 3);
        }
        world.checksum().unwrap();
        if name.is_none() {
            // The game's own handles still reach what is drawn.
            let wall =
                world.assets().find::<Material>(&format!("{}/material/0", model.name())).unwrap();
            world.assets_mut().get_mut(wall).unwrap().roughness = 1.0;
            assert_eq!(part(&world, old, "wall"), Some([9.0, 3.0, 1.0]));
        }
        let mut other = World::new();
        other.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
        other.checksum().unwrap();
    }
}

#[test]
fn a_playing_rig_takes_the_skin_and_clips_of_an_export_whose_nodes_are_numbered_anew() {
    let export = |size: f32, nodes: Value, [hip, hand]: [u32; 2]| -> Model {
        let (folder, mut file) = (folder("rig"), document(nodes, &["body"]));
        file["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 4});
        file["skins"] = json!([{"joints": [hip, hand]}]);
        let channel = json!({"sampler": 0, "target": {"node": hand, "path": "translation"}});
        file["animations"] = json!([{"name": "reach", "samplers": [{"input": 2, "output": 3}], "channels": [channel]}]);
        fs::write(folder.join("data.bin"), buffer(size)).unwrap();
        Importer::new()
            .base_folder(folder)
            .load(Source::bytes("rig.gltf", file.to_string()))
            .unwrap()
    };
    let body = json!({"name": "body", "mesh": 0, "skin": 0});
    let mut first =
        export(1.0, json!([{"name": "hip", "children": [1]}, {"name": "hand"}, body]), [0, 1]);
    let later = export(
        4.0,
        json!([body, {"name": "hip", "translation": [0, 2, 0], "children": [2, 3]}, {"name": "tail"}, {"name": "hand"}]),
        [1, 3],
    );

    let mut world = World::new();
    let mut live = LivePrefab::new(first.prefab_mut());
    let root = world.spawn_prefab(first.prefab(), Transform::IDENTITY).unwrap();
    world.play(root, Playback::new(first.clip("reach").unwrap())).unwrap();
    world.frame(Duration::from_millis(250)).check().unwrap();
    live.replace(&mut world, later.prefab()).unwrap();
    live.update(&mut world).unwrap();
    world.frame(Duration::from_millis(250)).check().unwrap();

    let skin = world.get::<Graphic>(world.find(root, "body").unwrap()).unwrap().skin.unwrap();
    let hand =
        world.rig_node(root, world.assets().get::<Skin>(skin).unwrap().joints()[1].node).unwrap();
    assert_eq!(
        (world.name(hand), world.world_transform(hand).unwrap().translation.to_array()),
        (Some("hand"), [1.0, 2.0, 0.0])
    );
    assert!(world.find(root, "hip/tail").is_some());
}
