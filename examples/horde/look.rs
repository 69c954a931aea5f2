//! All that is only seen. No snapshot, checksum or save holds any of it.

use tierra::{EmitterRegion, Environment, ShaderValues, glam::Vec4, prelude::*};

use super::{
    Result,
    rules::{Game, Health, Hit, WHIRL_RADIUS},
};

/// Seconds until a number has faded.
#[derive(Component, Clone)]
struct Fading(f32);

/// The ground, the lights, and a camera that follows the hero.
pub fn add_scenery(world: &mut World) -> Result {
    let plane = Graphic::new(world.assets_mut().insert("plane", Mesh::plane())).without_shadow();
    let earth = Material::new(Color::srgb8(70, 78, 88)).with_roughness(1.0);
    let ground = plane.with_material(world.assets_mut().insert("earth", earth));
    world.spawn_cosmetic(None, (Transform::from_scale(Vec3::splat(9000.0)), ground))?;
    let moon = Light::directional(2.2).with_color(Color::srgb8(170, 190, 255)).with_shadows();
    let aloft = Transform::from_xyz(-3.0, 4.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn_cosmetic(None, (aloft, moon))?;
    let mut night = Environment::default().with_fog(Color::srgb8(12, 14, 30), 0.011);
    night.sky_intensity = 0.12;
    let rig = world.spawn_cosmetic(None, Transform::IDENTITY)?;
    let eye = Transform::from_xyz(0.0, 15.0, 23.0).looking_at(Vec3::NEG_Z * 3.0, Vec3::Y);
    world.spawn_cosmetic(Some(rig), (eye, Camera::default(), night, Bloom::default()))?;
    let glow = Light::point(170.0, 40.0).with_color(Color::srgb8(255, 190, 130));
    world.spawn_cosmetic(Some(rig), (Transform::from_xyz(0.0, 5.0, 1.0), glow))?;
    world.add_system(Phase::Cameras, move |world: &mut World| {
        let hero = world.resource::<Game>().and_then(|game| world.drawn_transform(game.hero));
        hero.map_or(Ok(()), |hero| world.set_translation(rig, hero.translation.into()))
    })?;
    Ok(())
}

/// Sparks, numbers, bars and flashes.
pub fn add_effects(world: &mut World) -> Result {
    world.add_system(Phase::BeforeRender, show_hits)?;
    world.add_system(Phase::BeforeRender, fade)?;
    world.add_system(Phase::BeforeRender, show_health)?;
    Ok(())
}

fn number(damage: u8) -> Text {
    let color = if damage > 75 { Color::srgb8(255, 215, 60) } else { Color::WHITE };
    let text = Text::new(damage, 0.25 + f32::from(damage) / 250.0).with_color(color);
    text.with_outline(0.1, Color::BLACK).with_anchor(Anchor::above(1.0).on_top())
}

pub fn sparks() -> Emitter {
    let fire = [Color::linear(14.0, 7.0, 1.5), Color::linear(5.0, 0.6, 0.1)];
    let sparks = Emitter::burst(12).with_scatter(7.0).with_gravity(Vec3::NEG_Y * 12.0);
    sparks.with_lifetime(0.3, 0.7).with_sizes([0.1, 0.0]).with_colors(fire).with_stretch(0.04)
}

fn show_hits(hits: Confirmed<Hit>, scene: &Scene, mut commands: Commands) {
    for &Hit { victim, place, damage } in hits.iter().map(|sent| &sent.event) {
        let chest = Transform::from_translation(place + Vec3::Y * 1.2);
        commands.spawn_cosmetic(None, (chest, number(damage), sparks(), Fading(0.8)));
        if scene.contains(victim) {
            commands.insert(victim, ShaderValues(Vec4::X));
        }
    }
}

fn fade(
    mut numbers: Query<(Entity, &mut Fading, &mut Text)>,
    mut flashes: Query<(Entity, &mut ShaderValues)>,
    (time, mut commands): (&Time, Commands),
) {
    for (entity, mut fading, mut text) in &mut numbers {
        fading.0 -= time.delta_seconds();
        text.anchor.offset.y += 2.0 * time.delta_seconds();
        text.color.a = (fading.0 * 4.0).min(1.0);
        if fading.0 <= 0.0 {
            commands.despawn(entity);
        }
    }
    for (entity, mut flash) in &mut flashes {
        flash.0.x -= 6.0 * time.delta_seconds();
        if flash.0.x <= 0.0 {
            commands.remove::<ShaderValues>(entity);
        }
    }
}

fn show_health(
    changed: Query<(Entity, &Health), Changed<Health>>,
    game: Option<Res<Game>>,
    mut commands: Commands,
) {
    for (entity, health) in &changed {
        let is_hero = game.as_ref().is_some_and(|game| game.hero == entity);
        let (width, hue, height) = if is_hero { (2.0, 200.0, 3.2) } else { (0.6, 95.0, 2.0) };
        let bar = Bar::new(width, width / 8.0, Color::hsl(hue, 0.6, 0.45)).with_fill(health.0);
        match health.0 > 0.0 {
            true => commands.insert(entity, bar.with_anchor(Anchor::above(height))),
            false => commands.remove::<Bar>(entity),
        }
        if is_hero {
            let whirl = Emitter::stream(if health.0 > 0.0 { 900.0 } else { 0.0 })
                .with_colors(Color::linear(0.6, 3.0, 9.0))
                .with_region(EmitterRegion::Disc(0.3))
                .with_outward(2.0 * WHIRL_RADIUS)
                .with_velocity(Vec3::Y * 2.0);
            commands.insert(entity, whirl.with_lifetime(0.4, 0.5).with_stretch(0.03));
        }
    }
}
