use std::time::Duration;

use serde_json::{Value, json};
use tierra::{
    Action, Binding, Entity, EntityError, Graphic, Play, Playback, SaveError, Transform, Trigger,
    World, WorldActions,
    assets::{Importer, Model, Source},
};

use crate::file;

const HOUSE: &str = include_str!("house.gltf");

fn import(importer: Importer, text: &str) -> Model {
    importer.load(Source::bytes("house.gltf", text)).unwrap()
}

/// A house whose door has been rising for half a second, at 2 a second.
fn street(model: &Model) -> World {
    let mut world = World::new();
    let house = world.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
    world.play(house, Playback::new(model.clip("lift").unwrap())).unwrap();
    world.animate(Duration::ZERO);
    world.animate(Duration::from_millis(500));
    world
}

fn node(world: &mut World, name: &str) -> Entity {
    let all: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    all.into_iter().find(|&node| world.name(node) == Some(name)).expect(name)
}

fn height(world: &mut World, name: &str) -> f32 {
    let node = node(world, name);
    world.world_transform(node).unwrap().translation.y
}

#[test]
fn a_save_of_version_1_finds_the_assets_of_its_model() {
    let mut world = World::new();
    world.assets_mut().merge(import(Importer::new(), HOUSE).prefab().assets());
    world.load(file("version-1/house.save")).unwrap();
    let mut expected = street(&import(Importer::new(), HOUSE));
    for world in [&mut world, &mut expected] {
        world.animate(Duration::from_millis(500));
        assert_eq!([height(world, "door"), height(world, "roof")], [2.0, 3.0]);
    }
}

/// The house with a chimney before its other nodes.
fn rebuilt() -> String {
    let mut gltf: Value = serde_json::from_str(HOUSE).unwrap();
    gltf["scenes"][0]["nodes"] = json!([2, 0, 1]);
    gltf["nodes"].as_array_mut().unwrap().push(json!({"name": "chimney"}));
    gltf.to_string()
}

/// [`rebuilt`], with a first clip that lifts the roof, and its meshes in the other order.
fn shuffled() -> String {
    let mut gltf: Value = serde_json::from_str(&rebuilt()).unwrap();
    let mut raise = gltf["animations"][0].clone();
    (raise["name"], raise["channels"][0]["target"]["node"]) = (json!("raise"), json!(0));
    gltf["animations"].as_array_mut().unwrap().insert(0, raise);
    gltf["meshes"].as_array_mut().unwrap().swap(0, 1);
    (gltf["nodes"][0]["mesh"], gltf["nodes"][1]["mesh"]) = (json!(1), json!(0));
    gltf.to_string()
}

/// Loads a save of the street in a game that has `model`, and checks that the door goes on rising.
#[track_caller]
fn assert_opens(save: &[u8], model: &Model) -> World {
    let mut world = World::new();
    world.add_prefab(model.prefab()).unwrap();
    world.load_from_bytes(save).unwrap();
    world.animate(Duration::from_millis(500));
    assert_eq!([height(&mut world, "door"), height(&mut world, "roof")], [2.0, 3.0]);
    let (door, prefab) = (node(&mut world, "door"), model.prefab());
    assert_eq!(world.get::<Graphic>(door), prefab.get(prefab.node("door").unwrap()));
    world
}

#[test]
fn a_save_opens_after_its_model_is_exported_again() {
    let importers =
        [("house.save", Importer::new()), ("named-house.save", Importer::new().name("house"))];
    for (old_file, importer) in importers {
        let old = std::fs::read(file("version-1").join(old_file)).unwrap();
        let new = street(&import(importer.clone(), HOUSE)).save_to_bytes().unwrap();
        for text in [HOUSE.replace("first export", "second export"), rebuilt()] {
            let model = import(importer.clone(), &text);
            assert_opens(&old, &model);
            assert_opens(&new, &model);
        }
        assert_opens(&new, &import(importer.clone(), &shuffled()));
        assert_opens(&new, &import(importer, &HOUSE.replace("planks", "boards")));
    }
}

#[test]
fn a_binding_that_names_a_clip_follows_it_to_the_new_export() {
    let (old, new) = (import(Importer::new(), HOUSE), import(Importer::new(), &shuffled()));
    let mut world = street(&old);
    let door = node(&mut world, "door");
    let house = world.parent(door).unwrap();
    let play = Action::play(Play::clip(&format!("{}/scene/0/clip/0", old.name())));
    world.bind(house, Binding::on(Trigger::Pick).then(play)).unwrap();

    let mut world = assert_opens(&world.save_to_bytes().unwrap(), &new);
    world.stop_all_playbacks();
    world.fire(house, Trigger::Pick).unwrap();
    assert_eq!(world.playbacks(house).next().unwrap().clip, new.clip("lift").ok());
}

#[test]
fn an_asset_that_is_gone_or_may_be_either_of_two_is_named() {
    let save = street(&import(Importer::new(), HOUSE)).save_to_bytes().unwrap();
    let load = |texts: &[String]| {
        let mut world = World::new();
        texts.iter().for_each(|t| world.add_prefab(import(Importer::new(), t).prefab()).unwrap());
        world.load_from_bytes(&save)
    };
    let stranger = ["tiles", "planks", "lift"]
        .iter()
        .fold(HOUSE.into(), |text: String, name| text.replace(name, &name.to_uppercase()));
    assert!(matches!(load(std::slice::from_ref(&stranger)), Err(SaveError::MissingAsset { .. })));
    assert!(matches!(load(&[rebuilt(), shuffled()]), Err(SaveError::AmbiguousAsset { .. })));
    load(&[stranger, rebuilt()]).unwrap();
}

#[test]
fn a_model_may_be_loaded_twice_but_no_other_under_its_name() {
    let (mut world, importer) = (World::new(), Importer::new().name("house"));
    let mut spawn = |model: Model| world.spawn_prefab(model.prefab(), Transform::IDENTITY);
    for _ in 0..2 {
        spawn(import(importer.clone(), HOUSE)).unwrap();
        spawn(tierra::assets::character()).unwrap();
    }
    assert!(matches!(spawn(import(importer, &rebuilt())), Err(EntityError::AssetClash(_))));
}
