//! Things that shatter, reparent and despawn all the time. Crystals rise and burst; their shards
//! fall, a turning ring catches some and carries them for a while, and all of them fade in the end.

mod demo;

use std::f32::consts::TAU;

use demo::{Demo, Result, Size};
use tierra::{
    Environment, Sky,
    egui::{Slider, Ui},
    prelude::*,
};

/// A crystal is a root, with this many shards of three pieces each.
const SHARDS: usize = 14;
const NODES_PER_CRYSTAL: usize = 1 + 3 * SHARDS;
/// About how long a crystal's nodes last, in seconds.
const LIFETIME: f32 = 4.0;
const RING: std::ops::Range<f32> = 15.0..19.0;
const RING_HEIGHT: f32 = 5.0;

#[derive(Component)]
struct Flying(Vec3);

#[derive(Component, Clone)]
struct Crystal;

/// Seconds left.
#[derive(Component)]
struct Fading(f32);

struct Fountain {
    crystals: Vec<Prefab>,
    ring: Entity,
    size: f32,
    per_second: f32,
    /// The greatest speed outwards.
    spread: f32,
    /// The ring's radians a second.
    turn: f32,
}

fn crystal(cube: Graphic, hue: f32, random: &mut Random) -> Result<Prefab> {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    prefab.insert(Prefab::ROOT, Crystal)?;
    for _ in 0..SHARDS {
        let outward =
            Vec3::from_array([(); 3].map(|()| random.range(-1.0..1.0))).normalize_or(Vec3::Y);
        let mut place = Transform::from_translation(outward * 0.8)
            .with_rotation(math::rotation_between(Vec3::Y, outward));
        let mut parent = Prefab::ROOT;
        for lightness in [0.42, 0.55, 0.72] {
            parent = prefab.add(parent, place)?;
            prefab.insert(
                parent,
                cube.with_tint(Color::hsl(hue + random.range(-12.0..12.0), 0.9, lightness)),
            )?;
            place = Transform::from_xyz(0.0, 0.8, 0.0).with_scale(Vec3::splat(0.65));
        }
    }
    Ok(prefab)
}

fn launch(
    (fountain, time): (Res<Fountain>, &Time),
    mut due: Local<f32>,
    mut random: ResMut<Random>,
    mut commands: Commands,
) {
    *due += fountain.per_second * time.delta_seconds();
    while *due >= 1.0 {
        *due -= 1.0;
        let (way, spread) = (random.unit(), random.range(0.5..fountain.spread));
        let prefab = &fountain.crystals[(way * fountain.crystals.len() as f32) as usize];
        let (sin, cos) = math::sin_cos(way * TAU);
        let flying = Flying(Vec3::new(cos * spread, random.range(16.0..21.0), sin * spread));
        commands.spawn_prefab(prefab, (Transform::from_scale(Vec3::splat(fountain.size)), flying));
    }
}

/// At the top of its flight a crystal lets go of its shards, and is gone.
fn shatter(
    mut crystals: Query<(Entity, &Flying, &Parent), With<Crystal>>,
    random: Res<Random>,
    mut commands: Commands,
) {
    crystals.par_for_each_with(&mut commands, |(crystal, flying, shards), commands| {
        if flying.0.y < 2.0 {
            for shard in shards.iter() {
                let mut random = random.fork(shard.to_bits());
                let kick = Vec3::from_array([(); 3].map(|()| random.range(-2.5..2.5)));
                let fading = Fading(random.range(2.0..3.4));
                commands.insert(shard, (Flying(flying.0 * 2.2 + kick), fading));
            }
            commands.detach_children(crystal, Keep::World);
            commands.despawn(crystal);
        }
    });
}

fn fly(
    mut things: Query<(Entity, &mut Transform, &mut Flying)>,
    (fountain, time): (Res<Fountain>, &Time),
    mut commands: Commands,
) {
    let (dt, ring) = (time.delta_seconds(), fountain.ring);
    things.par_for_each_with(&mut commands, |(entity, mut transform, mut flying), commands| {
        flying.0.y -= 12.0 * dt;
        transform.translate(flying.0 * dt);
        transform.rotate(math::rotation_x(2.0 * dt));
        let place = transform.translation();
        let is_caught = place.y < RING_HEIGHT && RING.contains(&place.with_y(0.0).length());
        if is_caught || place.y < 0.0 {
            commands.remove::<Flying>(entity);
        }
        if is_caught {
            commands.reparent(entity, ring, Keep::World);
            commands.insert(entity, Fading(3.0));
        }
    });
}

fn fade(mut things: Query<(Entity, &mut Fading)>, time: &Time, mut commands: Commands) {
    things.par_for_each_with(&mut commands, |(entity, mut fading), commands| {
        fading.0 -= time.delta_seconds();
        if fading.0 < 0.0 {
            commands.despawn(entity);
        }
    });
}

/// The ground, the evening sun and the glowing mouth of the fountain.
fn stage(world: &mut World) -> Result {
    let assets = world.assets_mut();
    let slate = Material::new(Color::srgb8(66, 66, 84)).with_roughness(0.6);
    let floor = Graphic::new(assets.insert("floor", Mesh::plane()));
    let floor = floor.with_material(assets.insert("slate", slate)).without_shadow();
    let ember = Material::new(Color::BLACK).with_emissive(Color::linear(5.0, 2.4, 0.8));
    let dome = Graphic::new(assets.insert("dome", Mesh::sphere(16)));
    let dome = dome.with_material(assets.insert("ember", ember)).without_shadow();

    world.spawn((Transform::from_scale(Vec3::splat(4000.0)), floor))?;
    world.spawn((Transform::from_scale(Vec3::new(4.0, 1.5, 4.0)), dome))?;
    let glow = Light::point(400.0, 45.0).with_color(Color::linear(1.0, 0.5, 0.2));
    world.spawn((Transform::from_xyz(0.0, 3.0, 0.0), glow))?;
    let sun = Transform::from_xyz(-1.6, 1.6, 1.5).looking_at(Vec3::ZERO, Vec3::Y);
    let sunlight = Light::directional(4.0).with_color(Color::linear(1.0, 0.88, 0.75));
    world.spawn((sun, sunlight.with_shadows()))?;
    Ok(())
}

/// A wheel of slats, with gaps that show it turning.
fn ring(world: &mut World, cube: Graphic) -> Result<Entity> {
    const SLATS: u8 = 48;
    let ring = world.spawn(Transform::IDENTITY)?;
    world.set_name(ring, "ring")?;
    for slat in 0..SLATS {
        let turn = math::rotation_y(TAU * f32::from(slat) / f32::from(SLATS));
        let place = turn * Vec3::new(RING.start.midpoint(RING.end), RING_HEIGHT - 0.5, 0.0);
        let place = Transform::from_translation(place).with_rotation(turn);
        let size = Vec3::new(RING.end - RING.start, 0.3, 1.8);
        let slat = cube.with_tint(Color::srgb8(190, 190, 205));
        world.spawn_child(ring, (place.with_scale(size), slat))?;
    }
    Ok(ring)
}

fn turn(mut rings: Query<&mut Transform>, fountain: Res<Fountain>, time: &Time) {
    if let Some(mut ring) = rings.get_mut(fountain.ring) {
        ring.rotate(math::rotation_y(fountain.turn * time.delta_seconds()));
    }
}

struct Churn;

impl Demo for Churn {
    const NAME: &str = "Churn";
    const SIZE: Size = Size { unit: "nodes", usual: 300_000, software: 20_000, most: 3_000_000 };
    const CENTER: Vec3 = Vec3::new(0.0, 7.5, 0.0);

    fn new(world: &mut World, camera: Entity) -> Result<Self> {
        let (zenith, horizon) = (Color::srgb8(28, 36, 92), Color::srgb8(170, 120, 130));
        let dusk = Environment::default()
            .with_sky(Sky::Gradient { zenith, horizon, ground: horizon }, 1.0)
            .with_fog(horizon, 0.004);
        let eye = Transform::from_xyz(0.0, 18.0, 42.0);
        world.insert(camera, (eye, dusk.with_shadow_distance(90.0)))?;
        stage(world)?;

        let assets = world.assets_mut();
        let gloss = assets.insert("gloss", Material::new(Color::WHITE).with_roughness(0.3));
        let cube = Graphic::new(assets.insert("cube", Mesh::cube())).with_material(gloss);
        let (mut random, ring) = (Random::new(1), ring(world, cube)?);
        let crystals =
            (0..24).map(|n| crystal(cube, n as f32 * 15.0, &mut random)).collect::<Result<_>>()?;
        let (size, per_second, spread) = (0.0, 0.0, 4.0);
        world.insert_resource(Fountain { crystals, ring, size, per_second, spread, turn: 0.8 });
        world.add_system(Phase::Update, turn)?;
        world.add_system(Phase::Update, launch)?;
        world.add_system(Phase::Update, fly)?;
        world.add_system(Phase::Update, shatter)?;
        world.add_system(Phase::Update, fade)?;
        Ok(Churn)
    }

    fn resize(&mut self, world: &mut World, nodes: usize) -> Result {
        let fountain = world.resource_mut::<Fountain>().ok_or("there is no fountain")?;
        fountain.per_second = nodes as f32 / NODES_PER_CRYSTAL as f32 / LIFETIME;
        fountain.size = (1.3 / fountain.per_second.cbrt()).min(0.6);
        Ok(())
    }

    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        let fountain = app.world.resource_mut::<Fountain>().ok_or("there is no fountain")?;
        ui.add(Slider::new(&mut fountain.spread, 1.0..=8.0).text("spread"));
        ui.add(Slider::new(&mut fountain.turn, -3.0..=3.0).text("ring's turn"));
        demo::quality_controls(app, ui);
        Ok(())
    }
}

fn main() -> Result {
    demo::run::<Churn>()
}
