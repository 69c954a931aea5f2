//! Whole frames of animated models that march on a grid.

use std::time::Duration;

use tierra_core::{
    Camera, Entity, Environment, Light, LoopMode, Mesh, Playback, Prefab, Transform, With, World,
    describe,
    glam::{Quat, Vec3},
};
use tierra_render::{Gpu, Offscreen, RenderSettings, Renderer};
use tierra_workloads::engine::{Error, Setup, state_hash};
use tierra_workloads::{DT, Report, Timer, phase, rss_mb};

use super::{
    frames::add_figures,
    rigs::{Mixer, animated_model},
};

/// The distance between two models, and the frames after which they turn back.
const SPACING: f32 = 2.0;
const MARCH_FRAMES: usize = 600;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Marcher;

impl tierra_core::Component for Marcher {}

/// 100,000 rigs that run, with about 5,000 in view.
pub fn army(setup: &Setup) -> Result<Report, Error> {
    let (model, before) = (animated_model(setup)?, rss_mb());
    let (mut world, roots) = muster(setup, model.prefab())?;
    let clip =
        model.clip("Run").or_else(|_| model.clip("run")).unwrap_or(model.prefab().clips()[0]);
    for (rig, &root) in roots.iter().enumerate() {
        world.play(root, Playback::new(clip).looping(LoopMode::Cycle).phase(phase(rig) / 2.0))?;
    }
    let eye = Vec3::new(0.0, 0.22, 0.255) * roots.len().isqrt() as f32;
    light_and_watch(&mut world, Light::directional(3.0), eye)?;
    let mut report = march(setup, &mut world, [256, 256], |_, _| Ok(()))?;
    report.memory(before);
    Ok(report)
}

/// 100,000 rigs on random clips, a fifth of them cross-fading. All are in view and cast shadows.
pub fn legion(setup: &Setup) -> Result<Report, Error> {
    let (model, before) = (animated_model(setup)?, rss_mb());
    let (mut world, roots) = muster(setup, model.prefab())?;
    let mut mixer = Mixer::start(&mut world, model.prefab(), &roots)?;
    // Far enough to have them in view at either end of the march.
    let width = roots.len().isqrt() as f32 * SPACING + MARCH_FRAMES as f32 * DT;
    let camera = light_and_watch(
        &mut world,
        Light::directional(3.0).with_shadows(),
        Vec3::new(0.0, 0.7, 1.1) * width,
    )?;
    world.insert(camera, Environment::default().with_shadow_distance(2.0 * width))?;
    let mut report =
        march(setup, &mut world, [1280, 720], |world, frame| mixer.start_fades(world, frame + 1))?;
    report.memory(before);
    report.extra.extend([("characters", roots.len() as f64), mixer.cross_fading(&world)]);
    Ok(report)
}

fn muster(setup: &Setup, prefab: &Prefab) -> Result<(World, Vec<Entity>), Error> {
    let (mut world, mut nodes, count) = (setup.world(), Vec::new(), setup.case.scaled(100_000));
    world.register_component(describe!(Marcher))?;
    world.spawn_batch(prefab, count, &mut nodes)?;
    let roots: Vec<_> = nodes.into_iter().step_by(prefab.len()).collect();
    let sizes = prefab.assets().iter::<Mesh>().map(|(_, mesh)| mesh.bounds().size().max_element());
    let (scale, side) = (Vec3::splat(1.55 / sizes.fold(1e-6, f32::max)), count.isqrt().max(1));
    for (rig, &root) in roots.iter().enumerate() {
        let [x, z] =
            [rig % side, rig / side].map(|cell| (cell as f32 - side as f32 / 2.0) * SPACING);
        let facing = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
        world.set_transform(
            root,
            Transform::from_xyz(x, 0.0, z).with_rotation(facing).with_scale(scale),
        )?;
        world.insert(root, Marcher)?;
    }
    Ok((world, roots))
}

/// Returns the camera.
fn light_and_watch(world: &mut World, light: Light, eye: Vec3) -> Result<Entity, Error> {
    let sun = world.spawn(Transform::IDENTITY.looking_at(Vec3::new(0.0, -1.0, -1.0), Vec3::Y))?;
    world.insert(sun, light)?;
    let camera = world
        .spawn_cosmetic(None, Transform::from_translation(eye).looking_at(Vec3::ZERO, Vec3::Y))?;
    world.insert(camera, Camera::default())?;
    Ok(camera)
}

/// Times frames of this `size`, each of which starts with `orders`.
fn march(
    setup: &Setup,
    world: &mut World,
    [width, height]: [u32; 2],
    mut orders: impl FnMut(&mut World, usize) -> Result<(), Error>,
) -> Result<Report, Error> {
    let gpu = if setup.gpu { Gpu::new() } else { Gpu::noop() }?;
    let screen = Offscreen::new(&gpu, width, height)?;
    let settings = RenderSettings::default().with_msaa(false);
    let mut renderer = Renderer::new(gpu.device(), gpu.queue()).with_settings(settings);
    let mut report = Report::new(world.len());
    for (frame, is_timed) in setup.case.frames(100) {
        let timer = Timer::start(&setup.case);
        orders(world, frame)?;
        let stride = Vec3::X * if (frame / MARCH_FRAMES).is_multiple_of(2) { DT } else { -DT };
        world
            .query_mut::<&mut Transform, With<Marcher>>()?
            .par_for_each(|mut at| at.translate(stride));
        world.frame(Duration::from_secs_f32(DT)).check()?;
        renderer.render(world, screen.target())?;
        gpu.wait()?;
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
    }
    add_figures(&mut report, setup, &renderer);
    report.state_hash = Some(state_hash(world));
    Ok(report)
}
