use std::time::{Duration, Instant};

use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field, prelude::*};
use bevy_app::{App, PostUpdate};
use bevy_asset::{AssetPlugin, Assets};
use bevy_curve::{Interval, SampleAutoCurve, SampleCurve, UnevenSampleAutoCurve};
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_math::{Quat, Vec3};
use bevy_time::Time;
use bevy_transform::{
    TransformPlugin, TransformSystems,
    components::{GlobalTransform, Transform},
};
use tierra_workloads::{self as harness, CLIP_SECONDS, Case, Crowd, DT, JOINTS, KEYS};

use crate::scene::{optimizations, transform};

#[derive(Resource)]
struct PropagateTimer {
    start: Instant,
    millis: f64,
}

pub struct BevyCrowd {
    app: App,
    joints: Vec<Entity>,
}

impl BevyCrowd {
    pub fn new(case: &Case, rigs: usize, clips: usize) -> Self {
        let start = |mut timer: ResMut<PropagateTimer>| timer.start = Instant::now();
        let stop = |mut timer: ResMut<PropagateTimer>| timer.millis = harness::millis(timer.start);
        let mut app = App::new();
        app.add_plugins((AssetPlugin::default(), TransformPlugin, AnimationPlugin))
            .init_resource::<Time>()
            .insert_resource(optimizations(case))
            .insert_resource(PropagateTimer { start: Instant::now(), millis: 0.0 })
            .add_systems(
                PostUpdate,
                (
                    start.after(bevy_app::AnimationSystems).before(TransformSystems::Propagate),
                    stop.after(TransformSystems::Propagate),
                ),
            );
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.finish();
        app.cleanup();

        let world = app.world_mut();
        let targets: Vec<_> =
            (0..JOINTS).map(|j| AnimationTargetId::from_iter([j.to_string()])).collect();
        let mut assets = world.resource_mut::<Assets<AnimationClip>>();
        let handles: Vec<_> =
            (0..clips).map(|c| assets.add(clip(c, &targets, case.has("even")))).collect();
        let (graph, nodes) = AnimationGraph::from_clips(handles);
        let graph = world.resource_mut::<Assets<AnimationGraph>>().add(graph);

        let mut joints: Vec<Entity> = Vec::with_capacity(rigs * JOINTS);
        for rig in 0..rigs {
            let mut player = AnimationPlayer::default();
            for &node in &nodes {
                let animation = player.play(node).repeat();
                animation.set_weight(1.0 / clips as f32).set_seek_time(harness::phase(rig));
            }
            let root = world.spawn((player, AnimationGraphHandle(graph.clone()))).id();
            for (j, &target) in targets.iter().enumerate() {
                let mut joint = match j {
                    0 => world.entity_mut(root),
                    _ => world.spawn(ChildOf(joints[rig * JOINTS + (j - 1) / 2])),
                };
                joints.push(joint.insert((transform(j), target, AnimatedBy(root))).id());
            }
        }
        // Let the asset events through while time stands still.
        app.update();
        app.update();
        BevyCrowd { app, joints }
    }
}

fn clip(index: usize, targets: &[AnimationTargetId], even: bool) -> AnimationClip {
    let mut clip = AnimationClip::default();
    for (joint, &target) in targets.iter().enumerate() {
        let keys = || (0..KEYS).map(move |k| harness::key(index, joint, k));
        let translations = keys().map(|k| Vec3::from(k.translation));
        let rotations = keys().map(|k| Quat::from_array(k.rotation));
        let translation = animated_field!(Transform::translation);
        let rotation = animated_field!(Transform::rotation);
        if even {
            let domain = Interval::new(0.0, CLIP_SECONDS).expect("not empty");
            let curve = SampleAutoCurve::new(domain, translations).expect("enough keys");
            clip.add_curve_to_target(target, AnimatableCurve::new(translation, curve));
            let nlerp = |a: &Quat, b: &Quat, s| a.lerp(*b, s);
            let curve = SampleCurve::new(domain, rotations, nlerp).expect("enough keys");
            clip.add_curve_to_target(target, AnimatableCurve::new(rotation, curve));
        } else {
            let times = || (0..KEYS).map(|k| CLIP_SECONDS * k as f32 / (KEYS - 1) as f32);
            let curve = UnevenSampleAutoCurve::new(times().zip(translations)).expect("enough keys");
            clip.add_curve_to_target(target, AnimatableCurve::new(translation, curve));
            let curve = UnevenSampleAutoCurve::new(times().zip(rotations)).expect("enough keys");
            clip.add_curve_to_target(target, AnimatableCurve::new(rotation, curve));
        }
    }
    clip
}

impl Crowd for BevyCrowd {
    fn frame(&mut self) -> Option<f64> {
        self.app.world_mut().resource_mut::<Time>().advance_by(Duration::from_secs_f32(DT));
        self.app.update();
        Some(self.app.world().resource::<PropagateTimer>().millis)
    }

    fn position(&self, rig: usize, joint: usize) -> Option<[f32; 3]> {
        let global = self.app.world().get::<GlobalTransform>(self.joints[rig * JOINTS + joint]);
        Some(global?.translation().into())
    }
}
