//! Three blocks whose behaviour is all in `actions.ron`: click them, and press L for the light.
//!
//! Edit the file while it runs, and they follow.
//!
//! `cargo run --example actions [FILE.ron]`

use std::{env, error::Error, process::ExitCode};

use tierra::{ActionState, Firing, Owner, Reloader, prelude::*};

/// The function that the file calls by name.
fn report(world: &mut World, firing: Firing) {
    let Some(block) = firing.source else { return };
    let state = world.get::<ActionState>(block).map_or("new", |state| &state.0);
    println!("{:?}: {} is {state}", firing.trigger, world.name(block).unwrap_or_default());
}

fn run() -> Result<(), Box<dyn Error>> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/actions.ron");
    let path = env::args().nth(1).unwrap_or_else(|| own.into());

    let (mut world, mut files) = (World::new(), Reloader::new());
    world.register_function("report", report);
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    for (name, x) in [("left", -3.5), ("middle", 0.0), ("right", 3.5)] {
        let place = Transform::from_xyz(x, 1.0, 0.0).with_scale(Vec3::splat(2.0));
        let block = world.spawn((place, cube))?;
        world.set_name(block, name)?;
        files.bindings(&mut world, block, &path)?;
    }

    let floor = Transform::from_xyz(0.0, -0.2, 0.0).with_scale(Vec3::new(13.0, 0.2, 6.0));
    world.spawn((floor, cube.with_tint(Color::srgb8(110, 110, 120))))?;
    let eye = Transform::from_xyz(0.0, 5.0, 11.0).looking_at(Vec3::Y, Vec3::Y);
    world.spawn((eye, Camera::default()))?;
    let above = Transform::from_xyz(1.5, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    let sun = world.spawn((above, Light::directional(3.0)))?;

    let shine = |intensity| Action::set("Light.intensity", intensity).on(sun);
    let switch = Binding::on(Trigger::KeyDown("l".into())).then(shine(0.0)).then(shine(3.0));
    world.bind(Owner::Scene, switch)?;
    Ok(App::new(world).with_title("Actions").with_size(960, 540).with_plugin(files).run()?)
}

fn main() -> ExitCode {
    run()
        .map_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
