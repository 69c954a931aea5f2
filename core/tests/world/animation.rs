use std::time::Duration;

use tierra_core::{
    Animatable, Clip, Entity, Handle, Keep, Keys, LoopMode, MorphWeights, PlayError, Playback,
    Prefab, Random, SimdLevel, Track, Transform, World,
    glam::{DVec4, Quat, Vec3},
};

use crate::common::*;

/// A track in `f64`, sampled by the book.
struct Curve {
    node: usize,
    /// Translation, rotation, scale, or the first morph weight.
    property: usize,
    /// Step, linear or cubic.
    kind: usize,
    times: Vec<f32>,
    keys: Vec<[DVec4; 3]>,
}

fn slerp(from: DVec4, to: DVec4, u: f64) -> DVec4 {
    let to = if from.dot(to) < 0.0 { -to } else { to };
    let angle = from.dot(to).min(1.0).acos().max(1e-9);
    (from * ((1.0 - u) * angle).sin() + to * (u * angle).sin()) / angle.sin()
}

impl Curve {
    fn random(node: usize, property: usize, random: &mut Random) -> Self {
        let mut time = random.range(0.0..0.3);
        let times = (0..1 + random.below(6)).map(|_| {
            time += random.range(0.05..0.5);
            time
        });
        let times: Vec<f32> = times.collect();
        let mut value = || match property {
            1 => glam_vec(random_rotation(random)),
            2 => (Vec3::ONE + random_vector(random) * 0.1).extend(0.0).as_dvec4(),
            _ => random_vector(random).extend(0.0).as_dvec4(),
        };
        let keys = times.iter().map(|_| [value() * 0.25, value(), value() * 0.25]).collect();
        Curve { node, property, kind: random.below(3), times, keys }
    }

    fn keys<T: Animatable>(&self, convert: impl Fn(DVec4) -> T) -> Keys<T> {
        let keys: Vec<[T; 3]> = self.keys.iter().map(|key| key.map(&convert)).collect();
        let values: Vec<T> = keys.iter().map(|key| key[1]).collect();
        match self.kind {
            0 => Keys::step(&*self.times, values),
            1 => Keys::linear(&*self.times, values),
            _ => Keys::cubic(&*self.times, keys),
        }
    }

    fn track(&self) -> Track {
        let (node, vector) = (self.node as u32, |v: DVec4| v.truncate().as_vec3());
        match self.property {
            0 => Track::translation(node, self.keys(vector)),
            1 => Track::rotation(node, self.keys(|v| Quat::from_vec4(v.as_vec4()))),
            2 => Track::scale(node, self.keys(vector)),
            _ => Track::morph_weight(node, 0, self.keys(|v| v.x as f32)),
        }
    }

    fn sample(&self, time: f64) -> DVec4 {
        let passed = self.times.partition_point(|&key| f64::from(key) <= time);
        let [_, from, leaving] = self.keys[passed.saturating_sub(1)];
        if passed == 0 || passed == self.times.len() || self.kind == 0 {
            return from;
        }
        let [arriving, to, _] = self.keys[passed];
        let span = f64::from(self.times[passed]) - f64::from(self.times[passed - 1]);
        let u = (time - f64::from(self.times[passed - 1])) / span;
        let cubic = from * (2.0 * u * u * u - 3.0 * u * u + 1.0)
            + to * (3.0 * u * u - 2.0 * u * u * u)
            + leaving * span * (u * u * u - 2.0 * u * u + u)
            + arriving * span * (u * u * u - u * u);
        match (self.kind, self.property) {
            (1, 1) => slerp(from, to, u),
            (1, _) => from.lerp(to, u),
            (_, 1) => cubic.normalize(),
            _ => cubic,
        }
    }
}

fn glam_vec(rotation: Quat) -> DVec4 {
    DVec4::from_array(rotation.to_array().map(f64::from))
}

/// One property as the blending rules define it; `layers` are values with their weights.
fn blend(rest: DVec4, layers: &[(DVec4, Option<f32>)], is_rotation: bool) -> DVec4 {
    let weighted: Vec<_> = layers.iter().filter_map(|&(v, w)| Some((v, f64::from(w?)))).collect();
    let total: f64 = weighted.iter().map(|layer| layer.1).sum();
    if weighted.is_empty() {
        return layers.last().map_or(rest, |layer| layer.0);
    }
    let all = (total < 1.0).then_some((rest, 1.0 - total)).into_iter().chain(weighted);
    match is_rotation {
        true => all.reduce(|(q, sum), (v, w)| (slerp(q, v, w / (sum + w)), sum + w)).unwrap().0,
        false => all.map(|(v, w)| v * w).sum::<DVec4>() / total.max(1.0),
    }
}

const JOINTS: usize = 37;

fn random_rig(random: &mut Random) -> (Prefab, Vec<Vec<Curve>>) {
    let mut prefab = tree(JOINTS as u32, 2);
    (0..JOINTS as u32).for_each(|node| prefab.insert(node, MorphWeights(vec![0.5, 0.25])).unwrap());
    let clips = (0..3).map(|clip| {
        let targets = (0..JOINTS).flat_map(|node| (0..4).map(move |property| (node, property)));
        let mut curves = Vec::new();
        for (node, property) in targets {
            if random.below(4) <= clip {
                curves.push(Curve::random(node, property, random));
            }
        }
        prefab.add_clip(
            &clip.to_string(),
            Clip::new("random", curves.iter().map(Curve::track)).unwrap(),
        );
        curves
    });
    let clips = clips.collect();
    (prefab, clips)
}

/// Checks a crowd of random blends against the reference, and returns its world transforms.
fn run_crowd(seed: u64, mut world: World) -> Vec<[u32; 12]> {
    let mut random = Random::new(seed);
    let ((prefab, clips), mut nodes) = (random_rig(&mut random), Vec::new());
    world.spawn_batch(&prefab, 150, &mut nodes).unwrap();
    let mut start = |root| {
        let (clip, phase) = (random.below(3), random.below(256) as f32 / 128.0);
        let weight = [None, Some(0.25), Some(0.5), Some(1.0)][random.below(4)];
        let playback = Playback::new(prefab.clips()[clip]).looping(LoopMode::Constant).phase(phase);
        world.play(root, weight.into_iter().fold(playback, Playback::weight)).unwrap();
        (clip, f64::from(phase) + 0.125, weight)
    };
    let playing: Vec<Vec<_>> = nodes
        .chunks(JOINTS)
        .zip((0..4).cycle())
        .map(|(rig, n)| (0..n).map(|_| start(rig[0])).collect())
        .collect();
    world.animate(Duration::from_secs(9));
    world.propagate();
    world.animate(Duration::from_millis(125));

    let mut weights = Vec::new();
    for (rig, playing) in nodes.chunks(JOINTS).zip(&playing) {
        for (node, &entity) in rig.iter().enumerate() {
            world.morph_weights(entity, &mut weights);
            let parts = |t: Transform, weight: f32| {
                let [translation, scale] =
                    [t.translation, t.scale].map(|v| v.extend(0.0).as_dvec4());
                [translation, glam_vec(t.rotation), scale, DVec4::X * f64::from(weight)]
            };
            let got = parts(world.transform(entity).unwrap(), weights[0]);
            for (property, rest) in
                parts(prefab.transform(node as u32).unwrap(), 0.5).into_iter().enumerate()
            {
                let layers = playing.iter().filter_map(|&(clip, time, weight)| {
                    let curve =
                        clips[clip].iter().find(|c| (c.node, c.property) == (node, property))?;
                    Some((curve.sample(time), weight))
                });
                let mut want = blend(rest, &layers.collect::<Vec<_>>(), property == 1);
                want *= if property == 3 { DVec4::X } else { DVec4::ONE };
                let mirrored = property == 1 && got[1].abs_diff_eq(-want, 1e-5);
                let got = got[property];
                assert!(
                    mirrored || got.abs_diff_eq(want, 1e-5),
                    "seed {seed}, {entity}, {property}: {got} for {want}"
                );
            }
            assert_eq!(weights[1], 0.25);
        }
    }

    let on_demand: Vec<_> =
        nodes.iter().map(|&e| bits(world.world_transform(e).unwrap())).collect();
    world.set_animation_lod(None);
    world.propagate();
    let stored: Vec<_> = nodes.iter().map(|&e| bits(world.stored_transform(e).unwrap())).collect();
    assert!(stored == on_demand, "seed {seed}: a sweep and a single joint differ");
    stored
}

#[test]
fn random_clips_and_blends_agree_with_the_reference() {
    (0..6).for_each(|seed| drop(run_crowd(seed, world_with(2))));
}

#[test]
fn poses_have_the_same_bits_at_every_simd_level_and_thread_count() {
    let serial = run_crowd(7, world_with(1));
    for level in SimdLevel::available() {
        let mut world = world_with(8);
        world.set_simd(level).unwrap();
        assert!(run_crowd(7, world) == serial, "diverged at {level}");
    }
}

/// A root and a child whose `x` goes from 0 to 4 in two seconds.
fn slider(world: &mut World) -> (Entity, Entity, Handle<Clip>) {
    let mut prefab = tree(2, 1);
    let track = Track::translation(1, Keys::linear([0.0, 2.0], [Vec3::ZERO, Vec3::X * 4.0]));
    let clip = prefab.add_clip("slide", Clip::new("slide", [track]).unwrap());
    let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    (root, world.rig_nodes(root).unwrap()[1], clip)
}

fn x_after(world: &mut World, entity: Entity, seconds: f32) -> f32 {
    world.animate(Duration::from_secs_f32(seconds));
    world.propagate();
    position(world, entity).x
}

#[test]
fn loop_mode_speed_and_phase_set_the_playhead() {
    let cases = [
        (LoopMode::Once, 1.0, 0.0, [0.0, 3.0, 4.0], false),
        (LoopMode::Constant, 1.0, 0.0, [0.0, 3.0, 4.0], true),
        (LoopMode::Cycle, 1.0, 0.5, [1.0, 0.0, 3.0], true),
        (LoopMode::Cycle, 0.5, 0.0, [0.0, 1.5, 3.0], true),
        (LoopMode::Once, -1.0, 0.0, [4.0, 1.0, 0.0], false),
    ];
    for (mode, speed, phase, expected, still_playing) in cases {
        let mut world = World::new();
        let (root, child, clip) = slider(&mut world);
        world.play(root, Playback::new(clip).looping(mode).speed(speed).phase(phase)).unwrap();
        assert_eq!(
            [0; 3].map(|_| x_after(&mut world, child, 1.5)),
            expected,
            "{mode:?} at {speed}"
        );
        assert_eq!(world.playbacks(root).count() == 1, still_playing);
    }
}

#[test]
fn changing_speed_never_jumps_and_stopping_keeps_the_pose() {
    let mut world = World::new();
    let (root, child, clip) = slider(&mut world);
    let id = world.play(root, Playback::new(clip).phase(1.0)).unwrap();
    assert_eq!(x_after(&mut world, child, 0.0), 2.0);
    world.set_playback_speed(id, -2.0).unwrap();
    assert_eq!([0.0, 0.25].map(|seconds| x_after(&mut world, child, seconds)), [2.0, 1.0]);
    world.stop_playback(id).unwrap();
    assert_eq!(x_after(&mut world, child, 1.0), 1.0);
    assert_eq!(world.stop_playback(id), Err(PlayError::Ended(id)));
}

#[test]
fn a_joint_goes_back_to_rest_when_its_weight_or_its_clip_is_gone() {
    let mut world = World::new();
    let (root, child, clip) = slider(&mut world);
    let id = world.play(root, Playback::new(clip).looping(LoopMode::Constant).phase(2.0)).unwrap();
    assert_eq!(x_after(&mut world, child, 0.0), 4.0);
    for (weight, x) in [(0.0, 0.25), (1.0, 4.0)] {
        world.set_playback_weight(id, weight).unwrap();
        assert_eq!(x_after(&mut world, child, 0.0), x);
    }
    world.assets_mut().remove(clip);
    assert_eq!(x_after(&mut world, child, 0.0), 0.25);
}

#[test]
fn a_detached_joint_plays_on_and_freezes_when_its_rig_dies() {
    let mut world = World::new();
    let (root, child, clip) = slider(&mut world);
    world.play(root, Playback::new(clip)).unwrap();
    world.detach(child, Keep::Local).unwrap();
    assert_eq!([0.0, 1.0].map(|seconds| x_after(&mut world, child, seconds)), [0.0, 2.0]);
    world.despawn(root).unwrap();
    let (heir, ..) = slider(&mut world);
    world.play(heir, Playback::new(clip)).unwrap();
    assert_eq!([0.0, 0.5].map(|seconds| x_after(&mut world, child, seconds)), [2.0, 2.0]);
}

#[test]
fn mistakes_in_clips_and_playbacks_are_named() {
    let message = |track| Clip::new("bad", [track]).unwrap_err().to_string();
    let scale =
        |times: &[f32], values: &[Vec3]| message(Track::scale(3, Keys::linear(times, values)));
    assert_eq!(scale(&[], &[]), "clip `bad`, scale of node 3: there are no keys");
    assert!(scale(&[1.0, 0.0], &[Vec3::ONE; 2]).contains("key 1 is earlier"));
    assert!(scale(&[0.0], &[Vec3::NAN]).contains("key 0 is infinite"));
    assert!(scale(&[0.0], &[Vec3::ONE; 2]).contains("1 times but 2 values"));
    assert!(
        message(Track::rotation(0, Keys::step([0.0], [Quat::from_array([0.0; 4])])))
            .contains("length zero")
    );

    let mut world = World::new();
    let (root, child, clip) = slider(&mut world);
    let wide = Clip::new("wide", [Track::scale(2, Keys::step([0.0], [Vec3::ONE]))]).unwrap();
    let (wide, missing) = (world.assets_mut().insert("wide", wide), Handle::named("missing"));
    assert_eq!(world.play(child, Playback::new(clip)), Err(PlayError::NotARig(child)));
    assert_eq!(world.play(root, Playback::new(missing)), Err(PlayError::MissingClip(missing)));
    assert_eq!(
        world.play(root, Playback::new(wide)),
        Err(PlayError::MissingNode { clip: "wide".into(), node: 2 })
    );
    assert_eq!(
        world.play(root, Playback::new(clip).speed(f32::NAN)),
        Err(PlayError::NotFinite("speed"))
    );
    assert_eq!(world.playbacks(root).count(), 0);
}
