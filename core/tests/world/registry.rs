use serde::{Deserialize, Serialize};
use tierra_core::{
    Component, EntityError, PropertyError, RegistryError, Transform, World, describe, glam::Vec3,
};

use crate::common::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Engine {
    thrust: Vec3,
    fuel: Litres,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Litres(u32);

impl Component for Engine {}

#[test]
fn paths_reach_nested_fields_of_components_and_resources() {
    let mut world = World::new();
    world.register_component(describe!(Engine { thrust, fuel })).unwrap();
    world.register_type(describe!(Litres { 0 })).unwrap();
    world.register_resource(describe!(Score { 0 })).unwrap();
    world.insert_resource(Score(1));
    let ship = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(ship, Engine::default()).unwrap();

    let [lift, fuel, score] =
        ["Engine.thrust.y", "Engine.fuel.0", "Score.0"].map(|path| world.property(path).unwrap());
    world.write(ship, &lift, 2.0f32).unwrap();
    world.write(ship, &fuel, 3u32).unwrap();
    let engine = world.get::<Engine>(ship).unwrap();
    assert_eq!(
        (engine.thrust, engine.fuel.0, world.read(ship, &score)),
        (Vec3::Y * 2.0, 3, Ok(1u64))
    );

    assert!(world.component_names(ship).eq(["Transform", "Engine"]));
    assert!(
        world
            .fields_of(&world.property("Engine").unwrap())
            .iter()
            .map(|field| field.path())
            .eq(["Engine.thrust", "Engine.fuel"])
    );
}

#[test]
fn a_wrong_path_type_or_value_is_named_and_changes_nothing() {
    let mut world = World::new();
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    let message = world.property("Transform.scale.w").unwrap_err().to_string();
    assert_eq!(message, r#"in `Transform.scale.w`, `w` is none of ["x", "y", "z"]"#);
    assert!(matches!(world.property("Engine"), Err(PropertyError::Unknown { .. })));

    let [width, light] =
        ["Transform.scale.x", "Light.intensity"].map(|path| world.property(path).unwrap());
    assert_eq!(
        world.write(entity, &width, 2.0f64).unwrap_err().to_string(),
        "`Transform.scale.x` is a `f32`, not a `f64`"
    );
    assert_eq!(
        world.write(entity, &width, f32::NAN),
        Err(EntityError::NotFinite(Some(entity)).into())
    );
    assert!(matches!(world.read::<f32>(entity, &light), Err(PropertyError::Missing { .. })));
    assert_eq!(world.transform(entity), Ok(Transform::IDENTITY));
}

#[test]
fn names_of_types_and_functions_are_checked() {
    let mut world = World::new();
    assert_eq!(
        world.register_component(describe!(Score).named("Light")),
        Err(RegistryError::NameTaken("Light"))
    );
    world.register_function("double", |_, n: u32| n * 2);
    assert_eq!(world.call("double", 4u32), Ok(8u32));
    assert_eq!(
        world.call::<u32, u32>("triple", 4),
        Err(RegistryError::MissingFunction("triple".into()))
    );
    assert!(matches!(
        world.call::<f32, f32>("double", 4.0),
        Err(RegistryError::WrongSignature { .. })
    ));
}
