//! A million nodes in orbits within orbits: moons about planets about stars, in clusters that
//! wheel about the core. A parallel system turns the hubs, and propagation carries the rest.

mod demo;

use std::f32::consts::TAU;

use demo::{Demo, Result, Size};
use tierra::{
    AlphaMode, Environment,
    egui::{Slider, Ui},
    prelude::*,
};

/// How many of each circle the one before: stars in a cluster, planets, moons.
const BROOD: [usize; 3] = [10, 3, 2];
const NODES_PER_CLUSTER: usize = 2 + 10 * (1 + 3 * (1 + 2));
const RADIUS: f32 = 60.0;
const ARMS: usize = 2;
/// Only so many clusters glow, since each glow covers many pixels.
const HAZY_CLUSTERS: usize = 900;

/// Radians a second, about the entity's Y axis.
#[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
struct Spin(f32);

fn spin(mut hubs: Query<(&mut Transform, &Spin)>, time: &Time) {
    let dt = time.delta_seconds();
    hubs.par_for_each(|(mut transform, spin)| transform.rotate(Quat::from_rotation_y(spin.0 * dt)));
}

fn on_circle(angle: f32, radius: f32, height: f32) -> Vec3 {
    Vec3::new(angle.cos() * radius, height, angle.sin() * radius)
}

/// Roughly normal, within ±1.5.
fn scatter(random: &mut Random) -> f32 {
    random.unit() + random.unit() + random.unit() - 1.5
}

/// The hub that a cluster's stars circle, itself carried around the core.
fn add_cluster(
    world: &mut World,
    random: &mut Random,
    core: Entity,
    number: usize,
    size: f32,
) -> Result<(Entity, f32)> {
    let out = random.unit().powf(1.25);
    let arm = TAU * (number % ARMS) as f32 / ARMS as f32;
    let stray = if random.below(5) == 0 { 2.0 } else { 0.3 + 0.08 / (out + 0.02) };
    let angle = arm + 7.5 * out.sqrt() + scatter(random) * stray;
    let place = on_circle(angle, RADIUS * out, scatter(random) * (0.8 + 0.5 / (out + 0.12)));
    let pivot = world.spawn_child(core, Spin(0.06 + 0.01 / (out + 0.2)))?;
    let place = Transform::from_translation(place).with_scale(Vec3::splat(size));
    Ok((world.spawn_child(pivot, (place, Spin(random.range(-0.4..0.4))))?, out))
}

/// A square that lies flat and glows from its middle, for the light of stars too faint to draw.
fn haze(world: &mut World) -> Result<(Graphic, Handle<Material>)> {
    let blot = demo::paint(64, 64, |at| {
        let out = (at / 32.0 - 1.0).length_squared();
        [1.0, 1.0, 1.0, (1.0 - out).max(0.0).powi(4)]
    })?;
    let assets = world.assets_mut();
    let material = Material::sprite(assets.insert("haze", blot)).with_alpha_mode(AlphaMode::Add);
    let material = assets.insert("haze", material);
    let square = Graphic::new(assets.insert("haze", Mesh::plane()));
    Ok((square.with_material(material), material))
}

fn add_haze(world: &mut World, haze: Graphic, parent: Entity, width: f32, tint: Color) -> Result {
    world.spawn_child(parent, (Transform::from_scale(Vec3::splat(width)), haze.with_tint(tint)))?;
    Ok(())
}

/// Old and yellow near the core, young and blue further out, and pink where stars are born.
fn hue(random: &mut Random, out: f32, is_nursery: bool) -> f32 {
    let is_old = random.unit() > out * 2.4 - 0.15;
    let usual = if is_old { 32.0 } else { 220.0 };
    12.0 * scatter(random) + if is_nursery { 325.0 } else { usual }
}

struct Galaxy {
    core: Entity,
    body: Graphic,
    haze: Graphic,
    haze_material: Handle<Material>,
}

impl Galaxy {
    fn add_bodies(
        &self,
        world: &mut World,
        random: &mut Random,
        (hub, size): (Entity, f32),
        hue: impl Fn(&mut Random) -> f32,
    ) -> Result {
        let mut parents = vec![hub];
        for (depth, (brood, reach)) in BROOD.into_iter().zip([3.0 / size, 5.0, 3.0]).enumerate() {
            for parent in std::mem::take(&mut parents).repeat(brood) {
                let (angle, distance) = (random.range(0.0..TAU), reach * random.range(0.3..1.0));
                let place = on_circle(angle, distance, distance * 0.2 * scatter(random));
                let scale = Vec3::splat(random.range(0.45..0.9));
                let place = Transform::from_translation(place).with_scale(scale);
                let lightness = random.range(0.65..0.95) - 0.1 * depth as f32;
                let body = self.body.with_tint(Color::hsl(hue(random), 0.9, lightness));
                let spin = (depth + 1 < BROOD.len()).then(|| Spin(random.range(0.5..2.0)));
                parents.push(world.spawn_child(parent, (place, body, spin))?);
            }
        }
        Ok(())
    }
}

impl Demo for Galaxy {
    const NAME: &str = "Galaxy";
    const SIZE: Size =
        Size { unit: "nodes", usual: 1_000_000, software: 100_000, most: 10_000_000 };
    const CENTER: Vec3 = Vec3::new(0.0, -14.0, 0.0);

    fn new(world: &mut World, camera: Entity) -> Result<Self> {
        world.set_translation(camera, Vec3::new(0.0, 84.0, 92.0))?;
        world.insert(camera, Environment::plain(Color::srgb8(3, 4, 12)))?;
        let (haze, haze_material) = haze(world)?;
        let assets = world.assets_mut();
        let glow = Material::unlit(Color::WHITE.with_alpha(0.7)).with_alpha_mode(AlphaMode::Add);
        let glow = assets.insert("glow", glow);
        let body = Graphic::new(assets.insert("body", Mesh::sphere(2))).with_material(glow);

        let (sky, mut random) = (world.spawn(Transform::IDENTITY)?, Random::new(4));
        world.set_name(sky, "far stars")?;
        for _ in 0..2500 {
            let (angle, height) = (random.range(0.0..TAU), random.range(-1.0..1.0));
            let place = on_circle(angle, (1.0 - height * height).sqrt(), height) * 500.0;
            let scale = Vec3::splat(0.7 + 1.5 * random.unit().powi(4));
            let star = body.with_tint(Color::hsl(220.0, 0.4, random.range(0.4..0.9)));
            world.spawn_child(sky, (Transform::from_translation(place).with_scale(scale), star))?;
        }
        world.register::<Spin>()?;
        world.add_system(Phase::Update, spin)?;
        Ok(Galaxy { core: world.spawn(Transform::IDENTITY)?, body, haze, haze_material })
    }

    fn resize(&mut self, world: &mut World, nodes: usize) -> Result {
        world.despawn(self.core)?;
        self.core = world.spawn(Transform::IDENTITY)?;
        world.set_name(self.core, "galaxy")?;
        for (width, alpha) in [(150.0, 0.02), (50.0, 0.2), (18.0, 0.8)] {
            let tint = Color::hsl(if width > 100.0 { 235.0 } else { 35.0 }, 0.9, 0.75);
            add_haze(world, self.haze, self.core, width, tint.with_alpha(alpha))?;
        }
        let (mut random, clusters) = (Random::new(3), nodes.div_ceil(NODES_PER_CLUSTER));
        // Fewer bodies are drawn larger, so that the galaxy is as bright at any size.
        let size = (7.0 / (clusters as f32).sqrt()).min(0.5);
        for number in 0..clusters {
            let (hub, out) = add_cluster(world, &mut random, self.core, number, size)?;
            let is_nursery = out > 0.3 && random.below(9) == 0;
            if number < HAZY_CLUSTERS {
                let tint = Color::hsl(hue(&mut random, out, is_nursery), 0.9, 0.62);
                add_haze(world, self.haze, hub, 24.0 / size, tint.with_alpha(0.008 + 0.012 * out))?;
            }
            self.add_bodies(world, &mut random, (hub, size), |it| hue(it, out, is_nursery))?;
        }
        Ok(())
    }

    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        let mut haze = app.world.assets().get(self.haze_material).map_or(0.0, |it| it.base_color.a);
        if ui.add(Slider::new(&mut haze, 0.0..=3.0).text("haze")).changed()
            && let Some(material) = app.world.assets_mut().get_mut(self.haze_material)
        {
            material.base_color.a = haze;
        }
        Ok(())
    }
}

fn main() -> Result {
    demo::run::<Galaxy>()
}
