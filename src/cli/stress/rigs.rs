//! Crowds of a real model.

use std::time::Duration;

use tierra_assets::Model;
use tierra_core::{
    Camera, Entity, Light, LoopMode, Playback, Random, Transform, With, World, describe,
    glam::{Quat, Vec3},
};
use tierra_render::{Gpu, Offscreen, RenderSettings, Renderer};
use tierra_workloads::engine::{Error, Kit, Setup, check_sweep, run_units, state_hash};
use tierra_workloads::{DT, Report, Timer, phase, rss_mb};

/// A rig spends 12 of every 60 frames in a cross-fade.
const FADE_FRAMES: usize = 12;
const FADE_PERIOD: usize = 60;
/// The distance between two of the army, and the frames after which it turns back.
const SPACING: f32 = 2.0;
const MARCH_FRAMES: usize = 600;

fn animated_model(setup: &Setup) -> Result<Model, Error> {
    let Some(file) = &setup.case.model else { return Ok(tierra_assets::character()) };
    let model = tierra_assets::load(file)?;
    match model.prefab().clips() {
        [] => Err(format!("{}: it has no clips", file.display()).into()),
        _ => Ok(model),
    }
}

/// 2,000 rigs, each on a random clip, with a fifth of them cross-fading to another at any time.
pub fn crowd_mixed(setup: &Setup) -> Result<Report, Error> {
    let (case, model, before) = (&setup.case, animated_model(setup)?, rss_mb());
    let (mut world, mut nodes, prefab) = (setup.world(), Vec::new(), model.prefab());
    // Nothing draws it, so a frame stores every matrix.
    world.set_animation_lod(None);
    world.spawn_batch(prefab, case.scaled(2000), &mut nodes)?;
    let roots: Vec<Entity> = nodes.iter().copied().step_by(prefab.len()).collect();
    let mut random = Random::new(1);
    let mut any_clip = |rig| {
        let clip = prefab.clips()[random.below(prefab.clips().len())];
        Playback::new(clip).looping(LoopMode::Cycle).phase(phase(rig))
    };
    for (rig, &root) in roots.iter().enumerate() {
        world.play(root, any_clip(rig))?;
    }
    let mut advance = |world: &mut World, frame: usize| {
        for (rig, &root) in roots.iter().enumerate().skip(frame % FADE_PERIOD).step_by(FADE_PERIOD)
        {
            world.play(root, any_clip(rig).cross_fade(FADE_FRAMES as f32 * DT))?;
        }
        world.animate(Duration::from_secs_f32(DT));
        Ok::<_, Error>(())
    };
    (0..FADE_PERIOD).try_for_each(|frame| advance(&mut world, frame + 1))?;

    let (mut report, mut last) = (Report::new(nodes.len()), 0);
    for (frame, is_timed) in case.frames(100) {
        let timer = Timer::start(case);
        advance(&mut world, frame)?;
        world.propagate();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
        last = frame;
    }
    report.memory(before);
    let fading = roots.iter().filter(|&&root| world.playbacks(root).count() > 1).count();
    report.extra.push(("cross_fading", fading as f64));

    advance(&mut world, last + 1)?;
    (report.check, report.state_hash) = (Some(check_sweep(&mut world)?), Some(state_hash(&world)));
    Ok(report)
}

/// 20,000 moving, animated models that are rolled back.
pub fn knights(setup: &Setup) -> Result<Report, Error> {
    run_units(setup, &Kit { prefab: animated_model(setup)?.prefab(), hand: None })
}

/// [`knights`], each with a sword on the deepest node that has "hand" in its name.
pub fn armed_knights(setup: &Setup) -> Result<Report, Error> {
    let model = animated_model(setup)?;
    let prefab = model.prefab();
    let is_hand =
        |&node: &u32| prefab.name(node).is_some_and(|name| name.to_lowercase().contains("hand"));
    let hand =
        (0..prefab.len() as u32).rfind(is_hand).ok_or("the model has no node named as a hand")?;
    run_units(setup, &Kit { prefab, hand: Some(hand) })
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Marcher;

impl tierra_core::Component for Marcher {}

/// Whole frames of 100,000 rigs on a grid that all move, with about 5,000 in view.
pub fn army(setup: &Setup) -> Result<Report, Error> {
    let (case, model, before) = (&setup.case, animated_model(setup)?, rss_mb());
    let (mut world, mut nodes, prefab) = (setup.world(), Vec::new(), model.prefab());
    world.register_component(describe!(Marcher))?;

    let count = case.scaled(100_000);
    world.spawn_batch(prefab, count, &mut nodes)?;
    let clip = model.clip("Run").or_else(|_| model.clip("run")).unwrap_or(prefab.clips()[0]);
    let size = prefab
        .assets()
        .iter::<tierra_core::Mesh>()
        .map(|(_, mesh)| mesh.bounds().size().max_element());
    let scale = Vec3::splat(1.55 / size.fold(1e-6, f32::max));
    let side = count.isqrt().max(1);
    for (rig, &root) in nodes.iter().step_by(prefab.len()).enumerate() {
        let [x, z] =
            [rig % side, rig / side].map(|cell| (cell as f32 - side as f32 / 2.0) * SPACING);
        let facing = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
        world.set_transform(
            root,
            Transform::from_xyz(x, 0.0, z).with_rotation(facing).with_scale(scale),
        )?;
        world.insert(root, Marcher)?;
        world.play(root, Playback::new(clip).looping(LoopMode::Cycle).phase(phase(rig) / 2.0))?;
    }
    let sun = world.spawn(Transform::IDENTITY.looking_at(Vec3::new(0.0, -1.0, -1.0), Vec3::Y))?;
    world.insert(sun, Light::directional(3.0))?;
    let eye = Vec3::new(0.0, 0.22, 0.255) * side as f32;
    let camera = world
        .spawn_cosmetic(None, Transform::from_translation(eye).looking_at(Vec3::ZERO, Vec3::Y))?;
    world.insert(camera, Camera::default())?;

    let gpu = if setup.gpu { Gpu::new() } else { Gpu::noop() }?;
    let settings = RenderSettings::default().with_msaa(false);
    let screen = Offscreen::new(&gpu, 256, 256)?;
    let mut renderer = Renderer::new(gpu.device(), gpu.queue()).with_settings(settings);
    let mut report = Report::new(nodes.len());
    for (frame, is_timed) in case.frames(100) {
        let timer = Timer::start(case);
        let stride = Vec3::X * if (frame / MARCH_FRAMES).is_multiple_of(2) { DT } else { -DT };
        world
            .query_mut::<&mut Transform, With<Marcher>>()?
            .par_for_each(|mut at| at.translate(stride));
        world.frame(Duration::from_secs_f32(DT)).check()?;
        renderer.render(&world, screen.target())?;
        gpu.wait()?;
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
    }
    report.memory(before);
    let stats = renderer.stats();
    report
        .extra
        .extend([("graphics_drawn", stats.graphics as f64), ("joints_drawn", stats.joints as f64)]);
    report.state_hash = Some(state_hash(&world));
    Ok(report)
}
