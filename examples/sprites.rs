//! A bullet storm in 2D. Turrets on a turning wheel fire flowers of bullets, each an entity with a
//! sprite from one generated atlas, so that all of them are one draw call.

mod demo;

use std::f32::consts::TAU;

use demo::{Demo, Result, Size};
use tierra::{
    AlphaMode, Environment, Image, Rect, Sprite,
    egui::{Slider, Ui},
    prelude::*,
};

const HEIGHT: f32 = 720.0;
/// Seconds, and units a second.
const LIFETIME: f32 = 5.0;
const SPEED: f32 = 125.0;
/// Each turret's distance from the middle, its bullets' cell in the atlas, and their hue.
const TURRETS: [(f32, usize, f32); 4] =
    [(0.0, 0, 325.0), (230.0, 1, 190.0), (230.0, 2, 38.0), (230.0, 3, 255.0)];

/// The atlas's pictures: each gives the distance from its outline, in a cell from −1 to 1.
const OUTLINES: [fn(Vec2) -> f32; 5] = [
    |at| at.length() - 0.42,
    |at| (at.x.abs() * 0.36 + at.y.abs() - 0.29) * 0.9,
    |at| (at.length() - 0.42 - 0.14 * (5.0 * at.to_angle()).cos()) * 0.8,
    |at| (at.length() - 0.45).abs() - 0.1,
    |at| (at.length() - 0.5 - 0.08 * (8.0 * at.to_angle()).cos().signum()).max(0.25 - at.length()),
];
const COG: usize = 4;
const CELL: u32 = 64;

/// White pictures with a halo, to be tinted.
fn atlas() -> Result<Image> {
    demo::paint(CELL * OUTLINES.len() as u32, CELL, |pixel| {
        let cells = pixel / CELL as f32;
        let at = cells.fract() * 2.0 - 1.0;
        let distance = OUTLINES[cells.x as usize](at);
        let body = (0.5 - distance * CELL as f32 / 3.0).clamp(0.0, 1.0);
        let halo = (-distance.max(0.0) * 7.0).exp() * (1.0 - at.length_squared()).max(0.0);
        [1.0, 1.0, 1.0, body.max(0.35 * halo)]
    })
}

struct Storm {
    /// How many volleys each turret fires in a second, and how many bullets are in one.
    rate: f32,
    volley: usize,
    bullet_size: f32,
    petals: u32,
    /// Radians a second by which a bullet's path bends.
    curl: f32,
}

#[derive(Component)]
struct Turret {
    bullet: Graphic,
    hue: f32,
    /// 1 or −1: the way its pattern winds.
    hand: f32,
    /// Seconds since its last volley.
    waited: f32,
}

#[derive(Component)]
struct Bullet {
    velocity: Vec2,
    hand: f32,
    age: f32,
}

/// Radians a second.
#[derive(Component)]
struct Spin(f32);

fn spin(mut wheels: Query<(&mut Transform, &Spin)>, time: &Time) {
    let dt = time.delta_seconds();
    wheels.for_each(|(mut transform, spin)| transform.rotate(Quat::from_rotation_z(spin.0 * dt)));
}

fn fire(
    mut turrets: Query<(&WorldTransform, &mut Turret)>,
    (storm, time): (Res<Storm>, &Time),
    mut commands: Commands,
) {
    turrets.for_each(|(place, mut turret)| {
        turret.waited += time.delta_seconds();
        while turret.waited >= storm.rate.recip() {
            turret.waited -= storm.rate.recip();
            // A volley that was due earlier in the step has already come some way.
            let (age, hand) = (turret.waited, turret.hand);
            let when = time.elapsed().as_secs_f32() - age;
            let hue = (turret.hue + 22.0 * (when * 2.5).sin()).rem_euclid(360.0);
            for number in 0..storm.volley {
                let around = TAU * number as f32 / storm.volley as f32;
                let petal = (around * storm.petals as f32).cos();
                let way = Vec2::from_angle(around + when * hand * 0.5);
                let velocity = way * SPEED * (1.0 + 0.22 * petal);
                let start =
                    Vec3::from(place.translation) + (way * 14.0 + velocity * age).extend(-1.0);
                let look = turret.bullet.with_tint(Color::hsl(hue, 1.0, 0.58 + 0.14 * petal));
                let bullet = Bullet { velocity, hand, age };
                commands.spawn((Transform::from_translation(start), look, bullet));
            }
        }
    });
}

fn fly(
    mut bullets: Query<(Entity, &mut Transform, &mut Bullet)>,
    (storm, time): (Res<Storm>, &Time),
    mut commands: Commands,
) {
    let dt = time.delta_seconds();
    let bend = Vec2::from_angle(storm.curl * dt);
    bullets.par_for_each_with(&mut commands, |(entity, mut transform, mut bullet), commands| {
        bullet.age += dt;
        if bullet.age >= LIFETIME {
            return commands.despawn(entity);
        }
        bullet.velocity = bend.with_y(bend.y * bullet.hand).rotate(bullet.velocity);
        // It grows out of its turret, and shrinks away at the end.
        let size = (0.25 + bullet.age * 0.6).min(LIFETIME - bullet.age).min(1.0);
        transform.translate((bullet.velocity * dt).extend(0.0));
        transform.set_rotation(Quat::from_rotation_arc_2d(Vec2::X, bullet.velocity.normalize()));
        transform.set_scale(Vec3::splat(size * storm.bullet_size));
    });
}

struct Sprites {
    material: Handle<Material>,
}

fn storm(world: &mut World) -> Result<&mut Storm> {
    Ok(world.resource_mut().ok_or("there is no storm")?)
}

impl Demo for Sprites {
    const NAME: &str = "Sprites";
    const SIZE: Size = Size { unit: "bullets", usual: 200_000, software: 10_000, most: 2_000_000 };
    const ORBITS: bool = false;

    fn new(world: &mut World, camera: Entity) -> Result<Self> {
        let night = Environment::plain(Color::srgb8(10, 8, 26));
        world.insert(camera, (Camera::orthographic(HEIGHT), night))?;
        let assets = world.assets_mut();
        let material = Material::sprite(assets.insert("atlas", atlas()?));
        let material = assets.insert("atlas", material.with_alpha_mode(AlphaMode::Add));
        let pictures: [_; OUTLINES.len()] = std::array::from_fn(|cell| {
            let region = Rect::cell(OUTLINES.len() as u32, 1, cell as u32);
            let sprite = Sprite::new(material, region, Vec2::ONE);
            Graphic::new(assets.insert(&format!("cell {cell}"), sprite))
        });

        let wheel = world.spawn(Spin(0.1))?;
        world.set_name(wheel, "wheel")?;
        for (number, (distance, cell, hue)) in TURRETS.into_iter().enumerate() {
            let at = Vec2::from_angle(TAU * number as f32 / 3.0) * distance;
            let place = Transform::from_translation(at.extend(0.0)).with_scale(Vec3::splat(56.0));
            let hand = if number == 0 { -1.0 } else { 1.0 };
            let cog = pictures[COG].with_tint(Color::hsl(hue, 1.0, 0.85));
            let turret = Turret { bullet: pictures[cell], hue, hand, waited: 0.0 };
            world.spawn_child(wheel, (place, cog, turret, Spin(hand)))?;
        }
        world.insert_resource(Storm {
            rate: 1.0,
            volley: 0,
            bullet_size: 1.0,
            petals: 6,
            curl: 0.25,
        });
        world.add_system(Phase::Update, spin)?;
        world.add_system(Phase::Update, fire)?;
        world.add_system(Phase::Update, fly)?;
        Ok(Sprites { material })
    }

    fn resize(&mut self, world: &mut World, count: usize) -> Result {
        let (storm, each_second) = (storm(world)?, count as f32 / TURRETS.len() as f32 / LIFETIME);
        // Far more bullets in a volley than volleys, so that each reads as a line.
        storm.volley = (each_second.powf(0.6) * 5.0).ceil() as usize;
        storm.rate = each_second / storm.volley as f32;
        storm.bullet_size = (1300.0 / (count as f32).sqrt()).clamp(1.5, 24.0);
        Ok(())
    }

    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        let storm = storm(app.world)?;
        ui.add(Slider::new(&mut storm.petals, 0..=12).text("petals"));
        ui.add(Slider::new(&mut storm.curl, -1.0..=1.0).text("curl"));
        let material = app.world.assets().get(self.material);
        let mut sorted = material.is_some_and(|material| material.alpha_mode == AlphaMode::Blend);
        if ui.checkbox(&mut sorted, "sort and blend").changed()
            && let Some(material) = app.world.assets_mut().get_mut(self.material)
        {
            material.alpha_mode = if sorted { AlphaMode::Blend } else { AlphaMode::Add };
        }
        Ok(())
    }
}

fn main() -> Result {
    demo::run::<Sprites>()
}
