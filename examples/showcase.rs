//! The renderer's features in one scene: materials, shadows, hundreds of lights, a shader of the
//! game's own, a camera that draws into a texture, and debug lines. N switches day and night.

use tierra::{AlphaMode, Environment, Image, OrbitCamera, Pixels, Shader, Texture, prelude::*};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TILES: &str = "
fn shade(given: Surface) -> Surface {
    var surface = given;
    let tile = vec2i(floor(surface.position.xz));
    surface.color *= select(1.0, 0.7, ((tile.x + tile.y) & 1) == 0);
    return surface;
}";

fn main() -> Result {
    let mut world = World::new();
    add_floor(&mut world)?;
    add_spheres(&mut world)?;
    add_monitor(&mut world)?;
    let swarm = add_fireflies(&mut world)?;
    let above = Transform::from_xyz(-2.0, 2.0, 1.5).looking_at(Vec3::ZERO, Vec3::Y);
    let sun = world.spawn((above, Light::directional(3.0).with_shadows()))?;
    let camera = world.spawn((Transform::from_xyz(3.0, 3.5, 9.0), Camera::default()))?;

    let mut night = false;
    let app =
        App::new(world).with_plugin(OrbitCamera::new(camera, Vec3::Y)).on_update(move |app| {
            night ^= app.input.pressed(Key::KeyN);
            let brightness = if night { 0.02 } else { 1.0 };
            let haze = Color::linear(0.62 * brightness, 0.7 * brightness, 0.8 * brightness);
            let mut environment =
                Environment::default().with_fog(haze, 0.015).with_shadow_distance(40.0);
            environment.sky_intensity = brightness;
            app.world.insert(camera, environment)?;
            app.world.set_visible(sun, !night)?;
            app.world
                .set_rotation(swarm, Quat::from_rotation_y(0.1 * app.elapsed.as_secs_f32()))?;
            app.renderer.debug_lines().circle(Vec3::Y * 0.01, Vec3::Y, 5.0, Color::WHITE);
            Ok(())
        });
    #[cfg(feature = "egui")]
    let app = app.on_ui(|app, ui| {
        tierra::egui::Window::new("Renderer").show(ui.ctx(), |ui| {
            ui.checkbox(&mut app.renderer.settings_mut().msaa, "Smooth edges");
            ui.label(app.renderer.stats().to_string());
        });
        Ok(())
    });
    Ok(app.run()?)
}

fn add(world: &mut World, name: &str, mesh: Mesh, material: Material, place: Transform) -> Result {
    let assets = world.assets_mut();
    let graphic =
        Graphic::new(assets.insert(name, mesh)).with_material(assets.insert(name, material));
    world.spawn((place, graphic))?;
    Ok(())
}

fn add_floor(world: &mut World) -> Result {
    let tiles = world.assets_mut().insert("tiles", Shader::new(TILES));
    let material = Material::new(Color::srgb8(150, 145, 135)).with_shader(tiles);
    add(world, "floor", Mesh::plane(), material, Transform::from_scale(Vec3::splat(400.0)))
}

/// Rows of gold, plastic and glass, each from smooth to rough.
fn add_spheres(world: &mut World) -> Result {
    let rows = [
        Material::new(Color::srgb8(255, 200, 110)).with_metallic(1.0),
        Material::new(Color::srgb8(200, 40, 40)),
        Material::new(Color::srgb8(60, 160, 220).with_alpha(0.5)).with_alpha_mode(AlphaMode::Blend),
    ];
    for (row, material) in rows.iter().enumerate() {
        for column in 0..5 {
            let place =
                Transform::from_xyz(1.4 * (column as f32 - 2.0), 0.5, 1.8 * (row as f32 - 1.0));
            let material = material.clone().with_roughness(0.1 + 0.2 * column as f32);
            add(world, &format!("sphere {row} {column}"), Mesh::sphere(24), material, place)?;
        }
    }
    Ok(())
}

/// A screen that shows the scene from above.
fn add_monitor(world: &mut World) -> Result {
    let feed = world.assets_mut().insert("feed", Image::new(256, 256, Pixels::Rendered)?);
    let above = Transform::from_xyz(0.0, 10.0, 0.0).looking_at(Vec3::ZERO, Vec3::NEG_Z);
    world.spawn((above, Camera::orthographic(8.0).with_range(0.0, 20.0).with_target(feed)))?;
    let screen = Material::unlit(Color::WHITE).with_texture(Texture::new(feed));
    let place = Transform::from_xyz(-1.0, 1.8, -4.0).with_scale(Vec3::splat(3.0));
    add(world, "monitor", Mesh::quad(), screen, place)
}

/// Three hundred small lights under one parent.
fn add_fireflies(world: &mut World) -> Result<Entity> {
    let swarm = world.spawn(Transform::IDENTITY)?;
    let glow = world.assets_mut().insert("glow", Material::unlit(Color::WHITE));
    let bead = Graphic::new(world.assets_mut().insert("bead", Mesh::sphere(4))).with_material(glow);
    for index in (0..300).map(|index| index as f32) {
        let at = Quat::from_rotation_y(index * 2.4) * Vec3::new(4.5 + 0.04 * index, 0.25, 0.0);
        let color = Color::hsl(index * 47.0, 1.0, 0.6);
        let place = Transform::from_translation(at).with_scale(Vec3::splat(0.07));
        let light = Light::point(0.25, 1.2).with_color(color);
        world.spawn_child(swarm, (place, bead.with_tint(color).without_shadow(), light))?;
    }
    Ok(swarm)
}
