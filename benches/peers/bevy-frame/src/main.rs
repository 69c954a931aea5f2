//! Whole frames of Bevy with `bevy_pbr`, drawn to a 256x256 image on wgpu's noop back end.
//!
//! No shadows, multisampling or tone mapping; one directional light. Variant options:
//! - `cpu-cull` / `gpu-cull`: Bevy's default / `NoCpuCulling` on the camera and the meshes
//!   (and for foxes no per-frame skinned bounds), which leaves culling to the GPU.
//! - `serial`: without pipelined rendering.
//! - `1thread`: Bevy's default pools, of one compute thread on up to three cores.
//! - `vulkan`: a real back end, and the last frame saved as `<workload>.png`, to see that
//!   the scene is really drawn.

use std::{
    f32::consts::{PI, TAU},
    path::Path,
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bevy::{
    camera::{RenderTarget, primitives::Frustum, visibility::NoCpuCulling},
    core_pipeline::tonemapping::Tonemapping,
    gltf::{GltfPlugin, GltfSkinnedMeshBoundsPolicy},
    log::{Level, LogPlugin},
    prelude::*,
    render::{
        Render, RenderApp, RenderPlugin, RenderSystems,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{CachedPipelineState, PipelineCache, TextureFormat},
        renderer::{RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper},
        settings::RenderCreation,
        view::screenshot::{Screenshot, save_to_disk},
    },
    tasks::{ComputeTaskPool, TaskPoolBuilder, block_on},
    time::TimeUpdateStrategy,
    transform::systems::StaticTransformOptimizations,
    window::ExitCondition,
};
use tierra_workloads::{self as harness, Case, DT, Report};

const CUBES: usize = 160_000;
const FOXES: usize = 1000;
/// More than the other workloads get: assets upload and buffers grow in the first frames.
const WARM_UP: usize = 20;

/// Render pipelines that have compiled, as last counted in the render world.
static PIPELINES: AtomicUsize = AtomicUsize::new(0);

fn main() -> ExitCode {
    let variants = |_: &str| {
        &["cpu-cull", "cpu-cull+serial", "cpu-cull+1thread", "gpu-cull", "gpu-cull+serial"][..]
    };
    harness::main("bevy 0.19.1 (whole frame)", &["cubes", "foxes"], variants, |case| Ok(run(case)))
}

fn run(case: &Case) -> Report {
    let rss_before = harness::rss_mb();
    let fox = (case.workload == "foxes").then(|| {
        let path = case.model.as_ref().expect("foxes needs --model Fox.glb");
        path.canonicalize().expect("the file named by --model")
    });
    let mut app = app(case, fox.as_deref().and_then(Path::parent));
    let view = match &fox {
        Some(path) => spawn_foxes(&mut app, path),
        None => spawn_cubes(app.world_mut()),
    };

    let world = app.world_mut();
    let image = Image::new_target_texture(256, 256, TextureFormat::Rgba8UnormSrgb, None);
    let image = world.resource_mut::<Assets<Image>>().add(image);
    let target = RenderTarget::from(image.clone());
    world.spawn((Camera3d::default(), target, view, Msaa::Off, Tonemapping::None));
    let light = Transform::default().looking_at(Vec3::new(0.0, -1.0, -1.0), Vec3::Y);
    world.spawn((DirectionalLight::default(), light));
    if case.has("gpu-cull") {
        let mut query = world.query_filtered::<Entity, Or<(With<Mesh3d>, With<Camera>)>>();
        let batch: Vec<_> = query.iter(world).map(|e| (e, NoCpuCulling)).collect();
        world.insert_batch(batch);
    }

    let frames = case.frames.unwrap_or(100);
    let nodes = world.query::<&Transform>().iter(world).count();
    let mut report = Report::new(nodes);
    (0..WARM_UP).for_each(|_| update(&mut app));
    let cpu_before = cpu_ms();
    for _ in 0..frames {
        // When pipelined, this waits for the previous frame's rendering: it is the frame rate.
        let start = Instant::now();
        update(&mut app);
        report.frame(harness::millis(start), None);
    }
    report.extra.push(("cpu_ms", (cpu_ms() - cpu_before) / frames as f64));
    report.memory(rss_before);

    let world = app.world_mut();
    let frustum = *world.query_filtered::<&Frustum, With<Camera>>().single(world).expect("camera");
    let mut meshes = world.query_filtered::<&GlobalTransform, With<Mesh3d>>();
    let in_view = meshes.iter(world).filter(|g| {
        let centre =
            bevy::camera::primitives::Sphere { center: g.translation_vec3a(), radius: 0.0 };
        frustum.intersects_sphere(&centre, false)
    });
    report.extra.push(("meshes_in_view", in_view.count() as f64));
    report.extra.push(("pipelines", PIPELINES.load(Relaxed) as f64));
    let mut globals = world.query::<&GlobalTransform>();
    report.checksum = globals.iter(world).map(|g| f64::from(g.right().x.abs())).sum();

    if case.has("vulkan") {
        let file = format!("{}.png", case.workload);
        world.spawn(Screenshot::image(image)).observe(save_to_disk(file));
        (0..10).for_each(|_| update(&mut app));
    }
    report
}

/// One frame. After a wgpu error Bevy stops rendering, which must not pass for speed.
fn update(app: &mut App) {
    app.update();
    assert!(app.should_exit().is_none(), "the renderer gave up");
}

fn app(case: &Case, assets: Option<&Path>) -> App {
    if !case.has("1thread") {
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(case.threads).build());
    }
    let mut plugins = DefaultPlugins
        .set(LogPlugin { level: Level::WARN, ..default() })
        .set(AssetPlugin {
            file_path: assets.unwrap_or(Path::new(".")).to_string_lossy().into_owned(),
            ..default()
        })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(GltfPlugin {
            skinned_mesh_bounds_policy: if case.has("gpu-cull") {
                GltfSkinnedMeshBoundsPolicy::BindPose
            } else {
                default()
            },
            ..default()
        })
        .set(RenderPlugin {
            render_creation: if case.has("vulkan") { default() } else { noop_device() },
            synchronous_pipeline_compilation: true,
            ..default()
        });
    if case.has("serial") {
        plugins = plugins.disable::<PipelinedRenderingPlugin>();
    }
    let mut app = App::new();
    app.add_plugins(plugins)
        .insert_resource(StaticTransformOptimizations::Disabled)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(DT)))
        .add_systems(Update, spin);
    app.sub_app_mut(RenderApp).add_systems(Render, count_pipelines.in_set(RenderSystems::Cleanup));
    while app.plugins_state() == bevy::app::PluginsState::Adding {
        std::thread::yield_now();
    }
    app.finish();
    app.cleanup();
    app
}

/// A device with the features and limits of a desktop GPU, so that Bevy takes its fastest
/// paths (GPU preprocessing, multi-draw indirect, bindless materials).
fn noop_device() -> RenderCreation {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::NOOP,
        flags: wgpu::InstanceFlags::empty(),
        memory_budget_thresholds: default(),
        display: None,
        backend_options: wgpu::BackendOptions {
            noop: wgpu::NoopBackendOptions { enable: true },
            ..default()
        },
    });
    let adapter = block_on(instance.request_adapter(&default())).expect("noop adapter");
    // Asked about its own texture formats, the noop adapter says that it supports none.
    let unwanted = wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
        | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS
        | wgpu::Features::all_experimental_mask();
    let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() - unwanted,
        required_limits: wgpu::Limits {
            max_texture_dimension_1d: 16384,
            max_texture_dimension_2d: 16384,
            max_uniform_buffer_binding_size: 65536,
            max_compute_workgroups_per_dimension: 65535,
            max_immediate_size: 256,
            max_bind_groups: 8,
            max_vertex_buffers: 16,
            max_color_attachments: 8,
            min_uniform_buffer_offset_alignment: 256,
            min_storage_buffer_offset_alignment: 256,
            ..adapter.limits()
        },
        ..default()
    }))
    .expect("noop device");
    RenderCreation::manual(
        device.into(),
        RenderQueue(Arc::new(WgpuWrapper::new(queue))),
        RenderAdapterInfo(WgpuWrapper::new(adapter.get_info())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance))),
    )
}

fn count_pipelines(cache: Res<PipelineCache>) {
    let ready = cache.pipelines().filter(|p| matches!(p.state, CachedPipelineState::Ok(_)));
    PIPELINES.store(ready.count(), Relaxed);
}

/// User and system time of all threads so far (Linux, in ticks of 10 ms; 0 elsewhere).
fn cpu_ms() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    fields.skip(11).take(2).filter_map(|t| t.parse::<f64>().ok()).sum::<f64>() * 10.0
}

#[derive(Component)]
struct Spin;

fn spin(mut cubes: Query<&mut Transform, With<Spin>>) {
    let step = Quat::from_rotation_y(0.01);
    cubes.par_iter_mut().for_each(|mut transform| transform.rotate(step));
}

/// Unit cubes on a Fibonacci sphere of radius 500. Returns the camera: at the centre.
fn spawn_cubes(world: &mut World) -> Transform {
    let mesh = world.resource_mut::<Assets<Mesh>>().add(Cuboid::default());
    let mut assets = world.resource_mut::<Assets<StandardMaterial>>();
    let materials: Vec<_> =
        (0..16).map(|m| assets.add(Color::hsl(22.5 * m as f32, 0.8, 0.5))).collect();
    world.spawn_batch((0..CUBES).map(|i| {
        let y = 1.0 - 2.0 * (i as f32 + 0.5) / CUBES as f32;
        let (sin, cos) = (TAU * (i as f64 * 0.618_033_988_749_895).fract() as f32).sin_cos();
        let ring = (1.0 - y * y).sqrt();
        let at = Transform::from_translation(500.0 * Vec3::new(ring * cos, y, ring * sin));
        (Mesh3d(mesh.clone()), MeshMaterial3d(materials[i % 16].clone()), at, Spin)
    }));
    Transform::default()
}

/// Running foxes on a grid, each at its own phase. Returns a camera that sees them all.
fn spawn_foxes(app: &mut App, path: &Path) -> Transform {
    let name = path.file_name().expect("a file").to_string_lossy().into_owned();
    let world = app.world_mut();
    let server = world.resource::<AssetServer>().clone();
    let scene = server.load(GltfAssetLabel::Scene(0).from_asset(name.clone()));
    let run: Handle<AnimationClip> = server.load(GltfAssetLabel::Animation(2).from_asset(name));
    let (graph, node) = AnimationGraph::from_clip(run);
    let graph = world.resource_mut::<Assets<AnimationGraph>>().add(graph);
    for i in 0..FOXES {
        let at =
            Transform::from_xyz((i % 32) as f32 * 2.0 - 31.0, 0.0, (i / 32) as f32 * 2.0 - 31.0)
                .with_rotation(Quat::from_rotation_y(PI / 2.0))
                .with_scale(Vec3::splat(0.01));
        world.spawn((WorldAssetRoot(scene.clone()), at));
    }

    let mut query = world.query_filtered::<Entity, With<AnimationPlayer>>();
    let start = Instant::now();
    while query.iter(app.world()).count() < FOXES {
        assert!(start.elapsed().as_secs() < 60, "the model did not load, or has no animation");
        update(app);
    }
    let players: Vec<_> = query.iter(app.world()).collect();
    for (i, entity) in players.into_iter().enumerate() {
        let mut player = AnimationPlayer::default();
        player.play(node).repeat().set_seek_time(harness::phase(i) / 2.0);
        app.world_mut().entity_mut(entity).insert((player, AnimationGraphHandle(graph.clone())));
    }
    Transform::from_xyz(0.0, 70.0, 80.0).looking_at(Vec3::ZERO, Vec3::Y)
}
