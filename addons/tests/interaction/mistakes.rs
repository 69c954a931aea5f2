//! Actions see the world as it is, and say so when a name leads nowhere.

use serde::{Deserialize, Serialize};
use tierra_addons::{
    actions::{
        Action, ActionError, Binding, Condition, Overlap, Owner, Subject, Trigger, WorldActions,
    },
    spatial::Bounds,
};
use tierra_core::{
    Component, Graphic, Layers, Material, Mesh, Random, Rect, Shape, Snapshot, Sprite, Transform,
    World, describe,
    glam::{Vec2, Vec3},
};

use crate::common::FRAME;

#[derive(Clone, Serialize, Deserialize)]
struct Gate {
    coins: i32,
}

impl Component for Gate {}

#[test]
fn a_condition_sees_what_the_last_action_did() {
    let mut world = World::new();
    world.register_component(describe!(Gate { coins })).unwrap();
    let [gate, _, _, _] = [(); 4].map(|()| {
        let entity = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(entity, Bounds::from_half_size(Vec3::ONE)).unwrap();
        entity
    });
    world.insert(gate, Gate { coins: 1 }).unwrap();
    let take = Action::increment("Gate.coins", -1).when(Condition::greater("Gate.coins", 0));
    let enter = Trigger::Enter(Overlap::WithLayers(Layers::ALL));
    world.bind(gate, Binding::on(enter).then(take)).unwrap();
    world.frame(FRAME).check().unwrap();
    assert_eq!(world.get::<Gate>(gate).unwrap().coins, 0);
}

#[test]
fn an_asset_is_set_by_its_name_or_refused_by_it() {
    let mut world = World::new();
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let paint = world.assets_mut().insert("paint", Material::default());
    let spark = world.assets_mut().insert("spark", Sprite::new(paint, Rect::FULL, Vec2::ONE));
    let thing = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(thing, cube).unwrap();
    let mut run = |action: Action| {
        let id = world.bind(thing, Binding::on(Trigger::Pick).then(action)).unwrap();
        world.fire(thing, Trigger::Pick).unwrap();
        world.unbind(id);
        (
            world.frame(FRAME).check().map_err(|e| e.to_string()),
            *world.get::<Graphic>(thing).unwrap(),
        )
    };

    for (action, named) in [
        (Action::set("Graphic.shape", "shpere"), "no mesh or sprite `shpere`"),
        (Action::set("Graphic.material", "gold"), "no material `gold`"),
        (Action::nothing().when(Condition::different("Graphic.shape", "cub")), "`cub`"),
    ] {
        let (outcome, graphic) = run(action);
        assert!(outcome.unwrap_err().contains(named) && graphic == cube, "{named}");
    }
    let (outcome, graphic) = run(Action::set("Graphic.shape", "spark"));
    assert_eq!((outcome, graphic.shape), (Ok(()), Shape::Sprite(spark)));
    let back =
        Action::set("Graphic.shape", "cube").when(Condition::equal("Graphic.shape", "spark"));
    assert_eq!(run(back), (Ok(()), cube));
}

#[test]
fn a_name_finds_its_only_holder_through_renames_despawns_and_restores() {
    let (mut world, mut random, mut saved) = (World::new(), Random::new(5), Snapshot::new());
    world.snapshot(&mut saved).unwrap();
    let (names, mut spawned) = (["a", "b", "c", "d", "e", "f"], Vec::new());
    for round in 0..600 {
        let name = names[random.below(names.len())];
        let known = spawned.get(random.below(spawned.len() + 1)).copied();
        match (random.below(8), known.filter(|&entity| world.contains(entity))) {
            (0, _) => world.snapshot(&mut saved).unwrap(),
            (1, _) => world.restore(&saved).unwrap(),
            (2, Some(entity)) => world.set_name(entity, name).unwrap(),
            (_, Some(entity)) => world.despawn(entity).unwrap(),
            _ if world.len() < 8 => {
                let entity = world.spawn(Transform::IDENTITY).unwrap();
                world.set_name(entity, name).unwrap();
                spawned.retain(|&old| old != entity);
                spawned.push(entity);
            }
            _ => {}
        }

        let name = names[random.below(names.len())];
        let holders: Vec<_> = spawned.iter().filter(|&&e| world.name(e) == Some(name)).collect();
        let state = format!("round {round}");
        let trigger = Trigger::Custom("mark".into());
        let mark = Action::set_state(&state).on(Subject::named(name));
        match (world.bind(Owner::Scene, Binding::on(trigger.clone()).then(mark)), &holders[..]) {
            (Ok(id), [only]) => {
                world.fire(Owner::Scene, trigger).unwrap();
                world.unbind(id);
                assert_eq!(
                    *world.get::<tierra_addons::actions::ActionState>(**only).unwrap().0,
                    state
                );
            }
            (Err(ActionError::NoSubject(_)), [])
            | (Err(ActionError::AmbiguousName(_)), [_, _, ..]) => {}
            (outcome, _) => panic!("{state}: {outcome:?} with {holders:?}"),
        }
    }
}
