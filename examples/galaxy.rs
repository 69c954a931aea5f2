//! A million nodes in orbits within orbits: moons about planets about stars, in clusters that
//! wheel about the core. A parallel system turns the hubs, and propagation carries the rest.

mod demo;

use std::f32::consts::TAU;

use demo::{Demo, Result};
use tierra::{
    Color, Component, Entity, Environment, Graphic, Material, Mesh, Phase, Query, Random, Time,
    Transform, World,
    glam::{Quat, Vec3},
};

/// How many of each circle the one before: stars in a cluster, planets, moons.
const BROOD: [usize; 3] = [10, 3, 2];
const NODES_PER_CLUSTER: usize = 2 + 10 * (1 + 3 * (1 + 2));
const RADIUS: f32 = 60.0;
const ARMS: usize = 2;

/// Radians a second, about the entity's Y axis.
struct Spin(f32);
impl Component for Spin {}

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
    number: usize,
    size: f32,
) -> Result<(Entity, f32)> {
    let out = random.unit().powf(1.25);
    let arm = TAU * (number % ARMS) as f32 / ARMS as f32;
    let stray = if random.below(5) == 0 { 2.0 } else { 0.3 + 0.08 / (out + 0.02) };
    let angle = arm + 7.5 * out.sqrt() + scatter(random) * stray;
    let place = on_circle(angle, RADIUS * out, scatter(random) * (0.8 + 0.5 / (out + 0.12)));
    let pivot = world.spawn(Transform::IDENTITY)?;
    world.insert(pivot, Spin(0.06 + 0.01 / (out + 0.2)))?;
    let hub = world
        .spawn_child(pivot, Transform::from_translation(place).with_scale(Vec3::splat(size)))?;
    world.insert(hub, Spin(random.range(-0.4..0.4)))?;
    Ok((hub, out))
}

fn build(world: &mut World, nodes: usize) -> Result {
    let assets = world.assets_mut();
    let glow = assets.insert("glow", Material::unlit(Color::WHITE));
    let body =
        Graphic::new(assets.insert("body", Mesh::sphere(2))).with_material(glow).without_shadow();
    let (mut random, clusters) = (Random::new(3), nodes.div_ceil(NODES_PER_CLUSTER));
    // Fewer bodies are drawn larger, so that the galaxy is as bright at any size.
    let size = (8.0 / (clusters as f32).sqrt()).min(0.5);

    for number in 0..clusters {
        let (hub, out) = add_cluster(world, &mut random, number, size)?;
        let is_nursery = out > 0.3 && random.below(9) == 0;
        let mut parents = vec![hub];
        for (depth, (brood, reach)) in BROOD.into_iter().zip([2.5 / size, 4.0, 3.0]).enumerate() {
            for parent in std::mem::take(&mut parents).repeat(brood) {
                let distance = reach * random.range(0.3..1.0);
                let place = on_circle(
                    random.range(0.0..TAU),
                    distance,
                    distance * 0.2 * scatter(&mut random),
                );
                let scale = Vec3::splat(random.range(0.45..0.9));
                let child = world
                    .spawn_child(parent, Transform::from_translation(place).with_scale(scale))?;
                let is_old = random.unit() > out * 2.4 - 0.15;
                let hue = if is_nursery {
                    325.0
                } else if is_old {
                    35.0
                } else {
                    218.0
                };
                let lightness = random.range(0.6..0.95) - 0.14 * depth as f32;
                world.insert(
                    child,
                    body.with_tint(Color::hsl(hue + 12.0 * scatter(&mut random), 0.9, lightness)),
                )?;
                if depth + 1 < BROOD.len() {
                    world.insert(child, Spin(random.range(0.5..2.0)))?;
                    parents.push(child);
                }
            }
        }
    }
    Ok(world.add_system(Phase::Update, spin).map(drop)?)
}

fn main() -> Result {
    let environment = Environment::plain(Color::srgb8(3, 4, 12));
    let eye = Vec3::new(0.0, 88.0, 92.0);
    Demo { name: "Galaxy", nodes: [1_000_000, 100_000], eye, environment, build }.run()
}
