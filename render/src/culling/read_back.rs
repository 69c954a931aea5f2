//! Poses read back from the GPU agree with the CPU's.

use std::{path::PathBuf, time::Duration};

use tierra_core::{
    AttachedClips, Camera, Clip, Easing, Entity, Graphic, Handle, Ik, JointMask, JointOverride,
    Keyframe, Keys, LoopMode, Mesh, MorphWeights, Playback, Prefab, Random, RootMotion, Timing,
    Track, Transform, World,
    drawing::Drawn,
    glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4},
};

use crate::{
    Gpu, Offscreen, RenderSettings, Renderer,
    catalog::{PartKey, Placement},
    store::BLOCK_WORDS,
};

/// Of the model's size.
const TOLERANCE: f32 = 1e-4;

struct Bench {
    gpu: Gpu,
    picture: Offscreen,
    renderer: Renderer,
}

impl Bench {
    fn new() -> Self {
        let gpu = Gpu::new().unwrap();
        let settings = RenderSettings::PLAIN.with_culling(false).with_lod_pixels(0);
        let renderer = Renderer::new(gpu.device(), gpu.queue()).with_settings(settings);
        Self { picture: Offscreen::new(&gpu, 4, 4).unwrap(), renderer, gpu }
    }

    fn read(&self, source: &wgpu::Buffer) -> Vec<u32> {
        let context = &self.renderer.frames.context;
        let copy = context.buffer(
            "copy",
            source.size(),
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        );
        let mut encoder = context.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, source.size());
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        context.queue.submit([encoder.finish()]);
        self.gpu.wait().unwrap();
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }

    /// Draws the world, and returns how many pieces the GPU posed, and the farthest that it put any vertex
    /// from where the CPU has it, as a share of the size of that rig.
    fn compare(&mut self, world: &World) -> (usize, f32) {
        self.renderer.render(world, self.picture.target()).unwrap();
        let (frames, mut count, mut worst) = (&self.renderer.frames, 0, 0.0_f32);
        for segment in &frames.culler.segments {
            let poses: Vec<f32> = bytemuck::cast_vec(self.read(&segment.poses.buffer));
            for (page, run) in
                segment.layout.runs.iter().map(|&(page, run)| (&frames.scene.pages[page], run))
            {
                let piece = frames.scene.catalog.piece(page.seating.runs[run].piece);
                let (level, is_rigged) =
                    (&piece.levels(false)[0], matches!(piece.key.placement, Placement::Rigged(_)));
                for (rank, seat) in (0..).zip(page.seating.seats(run)).filter(|_| is_rigged) {
                    let first = page.seating.first_poses[run] + rank * level.plan.blocks;
                    let (root, pose) =
                        (page.entity_of(seat), &poses[first as usize * BLOCK_WORDS..]);
                    let (mut draws, size) = (level.draws.iter(), size_of_rig(world, root));
                    for part in &piece.key.parts {
                        let mesh = world.assets().get(part.kind.mesh.unwrap()).unwrap();
                        for (primitive, draw) in mesh.primitives().iter().zip(&mut draws) {
                            let [matrices, weights] =
                                draw.offsets.map(|block| &pose[block as usize * BLOCK_WORDS..]);
                            let palette: Vec<_> = matrices
                                .chunks_exact(BLOCK_WORDS)
                                .take(mesh.joint_count().max(1))
                                .map(matrix)
                                .collect();
                            let joints = if draw.surface.skinned { &palette[..] } else { &[] };
                            let got = primitive.posed_positions(&palette[0], weights, joints);
                            let (own, weights, joints) = on_cpu(world, root, part);
                            let wanted = primitive.posed_positions(&own, &weights, &joints);
                            let errors = got
                                .zip(wanted)
                                .step_by(7)
                                .map(|(got, wanted)| got.distance(wanted));
                            worst = worst
                                .max(errors.max_by(f32::total_cmp).unwrap().min(f32::MAX) / size);
                        }
                    }
                    count += 1;
                }
            }
        }
        (count, worst)
    }
}

fn matrix(rows: &[f32]) -> Affine3A {
    let [x, y, z] = [0, 4, 8].map(|at| Vec4::from_slice(&rows[at..]));
    Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
}

fn on_cpu(world: &World, root: Entity, part: &PartKey) -> (Affine3A, Vec<f32>, Vec<Affine3A>) {
    let node = |node| world.rig_node(root, node).unwrap();
    let (place, mut weights) = (|number| world.drawn_transform(node(number)).unwrap(), Vec::new());
    Drawn::of(world).morph_weights(node(part.node), &mut weights);
    let skin = part.kind.skin.map(|skin| world.assets().get(skin).unwrap());
    (
        place(part.node),
        weights,
        skin.into_iter().flat_map(|skin| skin.joint_matrices(place)).collect(),
    )
}

/// The longest side of the box around its nodes and its meshes at rest.
fn size_of_rig(world: &World, root: Entity) -> f32 {
    let boxes = world.rig_nodes(root).unwrap().iter().filter_map(|&node| {
        let at = world.drawn_transform(node)?;
        let mesh =
            world.get::<Graphic>(node).filter(|it| it.skin.is_none()).and_then(Graphic::mesh);
        let bounds = mesh.and_then(|mesh| world.assets().get(mesh)).map(Mesh::bounds);
        Some(bounds.unwrap_or(tierra_core::Aabb::from_points([Vec3::ZERO])).transformed(&at))
    });
    boxes.reduce(tierra_core::Aabb::union).unwrap().size().max_element().max(1e-2)
}

fn stage(prefab: &Prefab, count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.spawn(Camera::default()).unwrap();
    let turned =
        |index: usize| Transform::IDENTITY.with_rotation(Quat::from_rotation_y(index as f32));
    let attached = || AttachedClips::new(prefab.clips().iter().copied().take(2));
    let roots = (0..count)
        .map(|index| world.spawn_prefab(prefab, (turned(index), attached())).unwrap())
        .collect();
    (world, roots)
}

/// Any playback of these clips that the GPU samples by itself.
fn any_playback(random: &mut Random, clips: &[Handle<Clip>], nodes: u32) -> Playback {
    let [clip, other] = [(); 2].map(|()| clips[random.below(clips.len())]);
    let mode =
        [LoopMode::Once, LoopMode::Cycle, LoopMode::Constant, LoopMode::Yoyo][random.below(4)];
    let corners =
        [Vec2::ZERO, Vec2::X, Vec2::Y].map(|corner| (corner, clips[random.below(clips.len())]));
    let playback = match random.below(8) {
        2 => Playback::blend_plane(corners, Vec2::new(random.unit(), random.unit())),
        3 => Playback::new(clip).synced(),
        0 => Playback::attached(),
        1 => Playback::blend_space([(0.0, clip), (1.0, other)], random.range(0.0..1.0)),
        _ => Playback::new(clip),
    };
    let playback =
        playback.looping(mode).speed(random.range(-2.0..2.0)).phase(random.range(0.0..1.0));
    let mask = JointMask::new(Vec::from_iter((0..nodes).filter(|_| random.below(2) == 0)));
    match random.below(8) {
        0 | 1 => playback.cross_fade(random.range(0.05..0.6)),
        2 => playback.weight(random.range(0.0..1.0)),
        3 => playback.layer(1).mask(mask).weight(random.range(0.0..1.0)),
        4 => playback.layer(2).mask(mask),
        5 => playback.looping(LoopMode::Once).fade_out(0.3),
        _ => playback,
    }
}

/// The character, with a morphing cube on a hand and clips that have every kind of key.
fn acrobat() -> (Prefab, Vec<Handle<Clip>>, Handle<Clip>) {
    let mut prefab = tierra_assets::character().prefab().clone();
    let (hand, head) = (prefab.node("hand_r").unwrap(), prefab.node("head").unwrap());
    let mut geometry = tierra_core::Geometry::clone(Mesh::cube().primitives()[0].geometry());
    geometry.morph_targets = vec![Default::default(); 14];
    (0..14).for_each(|it| {
        geometry.morph_targets[it].positions = vec![Vec3::AXES[it % 3]; geometry.positions.len()]
    });
    let cube = prefab
        .assets_mut()
        .insert("cube", Mesh::new([tierra_core::Primitive::new(geometry, None).unwrap()]));
    let held = prefab.add(hand, Transform::from_scale(Vec3::splat(0.2))).unwrap();
    prefab.insert(held, Graphic::new(cube)).unwrap();
    prefab.insert(held, MorphWeights(vec![0.25; 13])).unwrap();

    let turns = [0.0, 2.0, -1.0].map(Quat::from_rotation_x);
    let uneven = [0.1, 0.15, 0.9];
    let tracks = [
        Track::rotation(head, Keys::cubic(uneven, turns.map(|turn| [turns[1], turn, turns[2]]))),
        Track::rotation(hand, Keys::linear(uneven, turns)),
        Track::scale(hand, Keys::step([0.0, 0.25, 0.5], [1.0, 2.0, 0.5].map(Vec3::splat))),
        Track::translation(
            held,
            Keys::new([
                Keyframe::new(0.0, Vec3::X).step(),
                Keyframe::new(0.5, Vec3::Y),
                Keyframe::new(1.0, Vec3::Z),
            ]),
        ),
        Track::morph_weight(held, 12, Keys::cubic([0.0, 1.0], [[0.0, 0.0, 3.0], [1.0, 1.0, 0.0]])),
        Track::morph_weight(held, 13, Keys::linear([0.0, 1.0], [0.0, 1.0])),
        Track::morph_weight(held, 1, Keys::linear([0.0, 0.7], [1.0, -1.0])),
    ];
    let odd = Clip::new("odd", tracks).unwrap();
    let eased =
        Track::rotation(head, Keys::linear([0.0, 1.0], [turns[0], turns[1]]).easing(Easing::CUBIC));
    let differences = odd.additive(&odd, 0.0).unwrap();
    let renamed = |prefab: &Prefab, clip| {
        let clip: &Clip = prefab.assets().get(clip).unwrap();
        let clip = Clip::new(clip.name(), clip.tracks().iter().cloned()).unwrap();
        // Only loops get them: on which side of its seam a clip is sampled is a matter of rounding.
        let (duration, feet) = (clip.duration(), [("b", 0.1), ("a", 0.2), ("b", 0.6), ("a", 0.85)]);
        let feet = &feet[..match clip.name() {
            "walk" => 2,
            "run" => 4,
            _ => 0,
        }];
        feet.iter()
            .fold(clip, |clip, foot| clip.with_sync_marker(foot.0, foot.1 * duration).unwrap())
    };
    let mut clips: Vec<_> = prefab.clips().iter().map(|&clip| renamed(&prefab, clip)).collect();
    clips.extend([odd.clone(), odd, Clip::new("eased", [eased]).unwrap()]);
    let clips = (0..)
        .zip(clips)
        .map(|(number, clip)| prefab.add_clip(&format!("clip {number}"), clip))
        .collect();
    let additive = prefab.add_clip("differences", differences);
    (prefab, clips, additive)
}

#[test]
fn random_blends_agree_with_the_cpu() {
    let ((mut prefab, clips, additive), mut bench) = (acrobat(), Bench::new());
    for seed in 0..3 {
        if seed == 2 {
            prefab.compress_clips();
        }
        let ((mut world, roots), mut random) = (stage(&prefab, 24), Random::new(seed));
        if seed == 1 {
            world.set_timing(Timing::lockstep(Duration::from_millis(50)).interpolated()).unwrap();
        }
        for round in 0..30 {
            for &root in &roots {
                let joint = |name| world.rig_node(root, prefab.node(name).unwrap()).unwrap();
                let (hand, head, hips) =
                    (joint("hand_l"), joint("head"), prefab.node("hips").unwrap());
                let playback = any_playback(&mut random, &clips, prefab.len() as u32);
                let turn = Quat::from_rotation_z(random.range(-1.0..1.0));
                match random.below(24) {
                    0..6 => drop(world.play(root, playback).unwrap()),
                    6 => drop(
                        world
                            .play(
                                root,
                                Playback::new(additive).additive().weight(random.range(0.0..1.0)),
                            )
                            .unwrap(),
                    ),
                    7 => drop(world.play(root, Playback::new(clips[0]).blend_in(0.3)).unwrap()),
                    8 => drop(
                        world
                            .play(root, Playback::new(clips[1]).root_motion(RootMotion::new(hips)))
                            .unwrap(),
                    ),
                    9 => world.set_rotation(head, turn).unwrap(),
                    10 => world
                        .override_joint(head, JointOverride::new().rotation(turn).weight(0.5))
                        .unwrap(),
                    12 => world.set_ik(joint("foot_l"), Ik::foot(Vec3::Y * -0.1, Vec3::Y)).unwrap(),
                    11 => world.set_ik(hand, Ik::two_bone(Vec3::ONE * 0.5)).unwrap(),
                    _ => {}
                }
            }
            // Whole steps of the keys come up often.
            world.frame(Duration::from_millis([125, 17, 250, 33][round % 4])).check().unwrap();
            let (count, worst) = bench.compare(&world);
            assert!(
                count >= roots.len() && worst < TOLERANCE,
                "seed {seed}, round {round}: {count} pieces, {worst}"
            );
        }
    }
}

#[test]
fn a_loop_still_agrees_after_a_day_in_which_nothing_was_sent() {
    let ((prefab, clips, _), mut bench) = (acrobat(), Bench::new());
    let (mut world, roots) = stage(&prefab, 6);
    for (number, &root) in roots.iter().enumerate() {
        let mode = [LoopMode::Cycle, LoopMode::Yoyo][number % 2];
        world
            .play(
                root,
                Playback::new(clips[number]).looping(mode).speed(0.37 * number as f32 - 1.0),
            )
            .unwrap();
    }
    for (round, seconds) in [0.0, 0.4, 86_400.123, 0.016].into_iter().enumerate() {
        world.animate(Duration::from_secs_f64(seconds));
        world.propagate();
        let (count, worst) = bench.compare(&world);
        assert!(count == 12 && worst < TOLERANCE, "after {seconds} s: {count} pieces, {worst}");
        assert_eq!(bench.renderer.stats().instance_bytes_uploaded == 0, round > 0);
    }
}

#[test]
#[ignore = "needs third-party models"]
fn every_animated_model_agrees_with_the_cpu() {
    let data =
        std::env::var_os("TIERRA_TEST_DATA").map_or(PathBuf::from("../../shared"), PathBuf::from);
    let files = std::fs::read_dir(data.join("gltf"))
        .unwrap()
        .flat_map(|it| std::fs::read_dir(it.unwrap().path()))
        .flatten();
    let files = files
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "gltf" || it == "glb"));
    let (mut bench, mut random, mut compared) = (Bench::new(), Random::new(3), 0);
    for (file, model) in
        files.filter_map(|file| Some((file.clone(), tierra_assets::load(&file).ok()?)))
    {
        let (prefab, clips) = (model.prefab(), model.prefab().clips());
        if clips.is_empty() {
            continue;
        }
        let (mut world, roots) = stage(prefab, clips.len());
        for (&root, &clip) in roots.iter().zip(clips) {
            world.play(root, Playback::new(clip).looping(LoopMode::Cycle)).unwrap();
        }
        for (round, milliseconds) in [0, 500, 313, 1187, 91, 140].into_iter().enumerate() {
            for &root in roots.iter().filter(|_| round >= 4) {
                world.play(root, any_playback(&mut random, clips, prefab.len() as u32)).unwrap();
            }
            world.animate(Duration::from_millis(milliseconds));
            world.propagate();
            let (count, worst) = bench.compare(&world);
            assert!(worst < TOLERANCE, "{}, round {round}: {worst}", file.display());
            compared += count;
        }
    }
    assert!(compared > 0, "no model has a clip");
}
