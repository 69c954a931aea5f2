use std::time::{Duration, Instant};

use tierra_assets::{Simplification, Simplified, SimplifyError};
use tierra_core::glam::Vec3;
use tierra_core::jobs::Pool;
use tierra_core::{Geometry, Graphic, Mesh, MorphTarget, Phase, Prefab, Primitive, World};

const CELLS: u32 = 30;

/// Gentle hills of 1,800 triangles that face up, and a morph target equal to the positions.
fn hills(seed: u32, indexed: bool) -> Mesh {
    let point = |index: u32| {
        let (x, z) = ((index % (CELLS + 1)) as f32, (index / (CELLS + 1)) as f32);
        Vec3::new(x, (x * 0.3 + seed as f32).sin() * (z * 0.2 + 2.0 * seed as f32).cos(), z)
    };
    let cells = (0..CELLS * CELLS).map(|cell| cell + cell / CELLS);
    let indices = cells.flat_map(|at| [0, CELLS + 1, 1, 1, CELLS + 1, CELLS + 2].map(|it| at + it));
    let mut geometry = Geometry::new(indices.clone().map(point).collect());
    if indexed {
        geometry.positions = (0..(CELLS + 1).pow(2)).map(point).collect();
        geometry.indices = Some(indices.collect());
    }
    let mut target = MorphTarget::default();
    target.positions = geometry.positions.clone();
    geometry.morph_targets.push(target);
    Mesh::new([Primitive::new(geometry, None).unwrap()])
}

fn simplified(mesh: Mesh, task: impl Fn(Simplification) -> Simplification) -> Geometry {
    let mut world = World::new();
    let mesh = world.assets_mut().insert("mesh", mesh);
    task(Simplification::new(mesh)).start(&mut world).unwrap();
    Simplification::finish_all(&mut world);
    let level = world.assets().get(mesh).unwrap().lods()[0].mesh.unwrap();
    Geometry::clone(world.assets().get(level).unwrap().primitives()[0].geometry())
}

fn triangles(geometry: &Geometry) -> Vec<[Vec3; 3]> {
    let corners: Vec<_> =
        geometry.drawn_indices().map(|it| geometry.positions[it as usize]).collect();
    corners.as_chunks().0.to_vec()
}

#[test]
fn a_level_meets_its_target_keeps_its_border_and_flips_nothing() {
    for (seed, quality) in (0..12).zip([0.9, 0.5, 0.25, 0.1].into_iter().cycle()) {
        let level = simplified(hills(seed, seed % 3 > 0), |task| task.level(quality, 10.0));
        let (triangles, target) = (triangles(&level), (quality * 1800.0) as usize);
        assert!(
            (target * 9 / 10..=target).contains(&triangles.len()),
            "seed {seed}: {}",
            triangles.len()
        );
        let on_border = |it: &&Vec3| [it.x, it.z].iter().any(|&at| at == 0.0 || at == CELLS as f32);
        assert_eq!(
            level.positions.iter().filter(on_border).count(),
            4 * CELLS as usize,
            "seed {seed}"
        );
        assert!(triangles.iter().all(|[a, b, c]| (b - a).cross(c - a).y >= 0.0), "seed {seed}");
        assert_eq!(level.morph_targets[0].positions, level.positions, "seed {seed}");
    }
}

#[test]
fn without_welding_separate_triangles_stay() {
    let level = simplified(hills(0, false), |task| task.level(0.1, 10.0).without_welding());
    assert!(triangles(&level).len() > 1700);
}

#[test]
fn a_skinned_level_keeps_each_vertexs_joints() {
    let model = tierra_assets::character();
    let mesh = model.prefab().get::<Graphic>(Prefab::ROOT).unwrap().mesh().unwrap();
    let mesh = model.prefab().assets().get(mesh).unwrap();
    let (full, level) =
        (mesh.primitives()[0].geometry(), simplified(mesh.clone(), |it| it.level(0.3, 1.0)));
    assert!(triangles(&level).len() * 10 <= triangles(full).len() * 3);
    let vertex =
        |it: &Geometry, i: usize| (it.positions[i], it.joints[i], it.weights[i], it.colors[i]);
    for kept in (0..level.positions.len()).map(|i| vertex(&level, i)) {
        assert!((0..full.positions.len()).any(|i| vertex(full, i) == kept));
    }
}

#[test]
fn frames_install_tasks_in_order_and_report_each_once_with_all_its_levels() {
    let mut world = World::new();
    let events = world.subscribe::<Simplified>();
    let meshes = [0, 1, 2]
        .map(|seed| world.assets_mut().insert(&format!("hills {seed}"), hills(seed, true)));
    let mut unstarted = meshes.into_iter();
    let start_one = move |world: &mut World| match unstarted.next().map(Simplification::new) {
        Some(task) => task.level(0.2, 50.0).level(0.5, 20.0).pool(Pool::new(2)).start(world),
        None => Ok(()),
    };
    world.add_system(Phase::AfterRender, start_one).unwrap();

    let (mut reports, began) = (Vec::new(), Instant::now());
    while reports.len() < 3 {
        assert!(began.elapsed().as_secs() < 600, "the tasks never finished");
        world.frame(Duration::ZERO).check().unwrap();
        reports.extend(world.receive(&events).map(|sent| sent.event.clone()));
        let levels = meshes.map(|mesh| world.assets().get(mesh).unwrap().lods().len());
        assert_eq!(levels, [0, 1, 2].map(|place| if place < reports.len() { 2 } else { 0 }));
    }
    assert!(reports.iter().map(|report| report.mesh).eq(meshes));
    let far = world.assets().get(meshes[0]).unwrap().lods()[1];
    assert_eq!((far.threshold, far.mesh), (50.0, Some(reports[0].levels[0])));
    Simplification::finish_all(&mut world);
    assert_eq!(world.receive(&events).count(), 0);
}

#[test]
fn a_mesh_that_was_freed_or_replaced_gets_no_levels() {
    let mut world = World::new();
    let events = world.subscribe::<Simplified>();
    let meshes = ["freed", "replaced"].map(|name| world.assets_mut().insert(name, hills(0, true)));
    for mesh in meshes {
        Simplification::new(mesh).level(0.5, 1.0).start(&mut world).unwrap();
    }
    world.assets_mut().remove(meshes[0]);
    world.assets_mut().insert("replaced", hills(1, true));
    Simplification::finish_all(&mut world);
    assert!(world.receive(&events).map(|sent| sent.levels.len()).eq([0, 0]));
    assert_eq!(world.assets().iter::<Mesh>().count(), 1);
}

#[test]
fn a_bad_task_is_refused_and_queues_nothing() {
    let mut world = World::new();
    let mesh = world.assets_mut().insert("hills", hills(0, true));
    let task = || Simplification::new(mesh).level(0.5, 1.0);
    assert_eq!(task().level(1.5, 2.0).start(&mut world), Err(SimplifyError::Quality(1.5)));
    assert_eq!(task().level(0.2, -1.0).start(&mut world), Err(SimplifyError::Threshold(-1.0)));
    assert_eq!(task().level(0.2, 1.0).start(&mut world), Err(SimplifyError::Threshold(1.0)));
    assert_eq!(task().start(&mut World::new()), Err(SimplifyError::MissingMesh(mesh)));
    Simplification::finish_all(&mut world);
    assert_eq!(world.assets().get(mesh).unwrap().lods(), []);
}
