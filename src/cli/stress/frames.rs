//! Whole frames, drawn at 256 by 256 with one sun and no shadows, anti-aliasing or tone mapping.

use std::{
    f32::consts::{FRAC_PI_2, FRAC_PI_4, TAU},
    time::Duration,
};

use tierra::{
    Camera, Color, Component, Environment, Gpu, Graphic, Light, LoopMode, Material, Mesh,
    Offscreen, Phase, Playback, Query, RenderSettings, Renderer, Transform, With, World,
    WorldTransform, assets,
    glam::{Quat, Vec3},
};
use tierra_workloads::{
    DT, Report, Timer,
    engine::{Error, Setup, state_hash},
    phase, rss_mb,
};

use crate::cli::{pose, stage::usual_clip};

/// More than other workloads get, since assets upload and buffers grow in the first frames.
const WARM_UP: usize = 20;

struct Spin;
impl Component for Spin {}

/// Turning unit cubes of 16 colours on a Fibonacci sphere of radius 500, seen from its centre.
pub fn cubes(setup: &Setup) -> Result<Report, Error> {
    fn spin(mut cubes: Query<&mut Transform, With<Spin>>) {
        let step = Quat::from_rotation_y(0.01);
        cubes.par_for_each(|mut transform| transform.rotate(step));
    }

    let rss_before = rss_mb();
    let (mut world, count) = (setup.world(), setup.case.scaled(160_000));
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let materials: [_; 16] = std::array::from_fn(|index| {
        let material = Material::new(Color::hsl(22.5 * index as f32, 0.8, 0.5));
        world.assets_mut().insert(&format!("hue {index}"), material)
    });
    for index in 0..count {
        let y = 1.0 - 2.0 * (index as f32 + 0.5) / count as f32;
        let (sin, cos) = (TAU * (index as f64 * 0.618_033_988_749_895).fract() as f32).sin_cos();
        let ring = (1.0 - y * y).sqrt();
        let entity = world
            .spawn(Transform::from_translation(500.0 * Vec3::new(ring * cos, y, ring * sin)))?;
        world.insert(entity, cube.with_material(materials[index % 16]))?;
        world.insert(entity, Spin)?;
    }
    world.add_system(Phase::Update, spin)?;
    time_frames(setup, world, Transform::IDENTITY, rss_before)
}

/// Running copies of the model on a grid, each at its own phase and all in view.
pub fn foxes(setup: &Setup) -> Result<Report, Error> {
    let rss_before = rss_mb();
    let model = setup.case.model.as_ref().map_or_else(|| Ok(assets::character()), assets::load)?;
    let clip = usual_clip(&model, ["run", "walk"]).ok_or("the model has no clip to play")?;
    let (mut world, count, mut nodes) = (setup.world(), setup.case.scaled(1000), Vec::new());
    world.spawn_batch(model.prefab(), count, &mut nodes)?;
    let size = pose::bounds(&world, &nodes[..model.prefab().len()])
        .map_err(|error| error.to_string())?
        .size();
    // The power of ten that brings it to about a metre and a half.
    let scale = 10_f32.powf((1.5 / size.length()).log10().round());

    let columns = (count as f32).sqrt().ceil() as usize;
    for (index, &root) in nodes.iter().step_by(model.prefab().len()).enumerate() {
        let [x, z] =
            [index % columns, index / columns].map(|cell| (2 * cell + 1) as f32 - columns as f32);
        let place = Transform::from_xyz(x, 0.0, z).with_rotation(Quat::from_rotation_y(FRAC_PI_2));
        world.set_transform(root, place.with_scale(Vec3::splat(scale)))?;
        world.play(root, Playback::new(clip).looping(LoopMode::Cycle).phase(phase(index) / 2.0))?;
    }
    let eye = Transform::from_translation(Vec3::new(0.0, 70.0, 80.0) * columns as f32 / 32.0);
    time_frames(setup, world, eye.looking_at(Vec3::ZERO, Vec3::Y), rss_before)
}

/// Adds the sun and a camera at `eye`, and times the world's frames with their drawing.
pub fn time_frames(
    setup: &Setup,
    mut world: World,
    eye: Transform,
    rss_before: f64,
) -> Result<Report, Error> {
    let camera = world.spawn(eye)?;
    world.insert(camera, Camera::perspective(FRAC_PI_4))?;
    world.insert(
        camera,
        Environment::plain(Color::BLACK).with_ambient(Color::linear(0.3, 0.3, 0.3)),
    )?;
    let sun = world.spawn(Transform::IDENTITY.looking_at(Vec3::new(0.0, -1.0, -1.0), Vec3::Y))?;
    world.insert(sun, Light::directional(3.0))?;
    let gpu = if setup.gpu { Gpu::new() } else { Gpu::noop() }?;
    let picture = Offscreen::new(&gpu, 256, 256)?;
    let mut renderer =
        Renderer::new(gpu.device(), gpu.queue()).with_settings(RenderSettings::PLAIN);

    let mut report = Report::new(world.len());
    for frame in setup.case.progress.count(WARM_UP + setup.case.frames.unwrap_or(100)) {
        let timer = Timer::start(&setup.case);
        for _ in 0..world.begin_frame(Duration::from_secs_f32(DT)) {
            world.step();
        }
        world.prepare_render();
        renderer.render(&world, picture.target())?;
        gpu.wait()?;
        world.end_frame().check()?;
        if frame >= WARM_UP {
            report.add(timer.stop());
        }
    }

    report.memory(rss_before);
    let matrices = world.query::<&WorldTransform, ()>()?;
    report.checksum =
        matrices.iter().map(|m| f64::from(m.x_axis.normalize_or_zero().x.abs())).sum();
    report.state_hash = Some(state_hash(&world));
    add_figures(&mut report, setup, &renderer);
    Ok(report)
}

/// Those of the last frame. The noop back end culls nothing, and so has none of what is drawn.
pub fn add_figures(report: &mut Report, setup: &Setup, renderer: &Renderer) {
    let stats = renderer.stats();
    let counts = [
        ("uploaded_bytes", stats.instance_bytes_uploaded),
        ("issued_draw_calls", stats.draw_calls + stats.empty_draw_calls),
    ];
    let drawn = [
        ("meshes_in_view", stats.graphics),
        ("draw_calls", stats.draw_calls),
        ("triangles", stats.indices / 3),
        ("joints_posed", stats.joints),
    ];
    let counts = counts.into_iter().chain(drawn.into_iter().filter(|_| setup.gpu));
    report.extra.extend(counts.map(|(name, count)| (name, count as f64)));
    if let Some(time) = stats.gpu_time.filter(|_| setup.gpu) {
        let times = [
            ("gpu_culling_ms", time.culling),
            ("gpu_shadows_ms", time.shadows),
            ("gpu_drawing_ms", time.drawing),
        ];
        report.extra.extend(times.map(|(name, time)| (name, time.as_secs_f64() * 1e3)));
    }
}
