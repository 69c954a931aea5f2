use std::time::Duration;

use tierra::{
    Entity, Playback, Transform, World,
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

fn height(world: &mut World, name: &str) -> f32 {
    let all: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    let node = all.into_iter().find(|&node| world.name(node) == Some(name)).expect(name);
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
