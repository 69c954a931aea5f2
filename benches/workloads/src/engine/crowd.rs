use std::time::Duration;

use tierra_core::{
    Clip, Entity, Handle, Keys, LoopMode, Playback, Prefab, Track, World,
    glam::{Quat, Vec3},
};

use super::{
    scene::prefab_of,
    setup::{state_hash, stored_position},
};
use crate::{CLIP_SECONDS, Crowd, DT, JOINTS, KEYS, Shape, key, phase};

/// Tierra's animation.
pub struct TierraCrowd {
    world: World,
    joints: Vec<Entity>,
}

impl TierraCrowd {
    /// Spawns `rigs` rigs that each play `clips` clips.
    pub fn new(mut world: World, rigs: usize, clips: usize) -> Self {
        // Every matrix is stored, as the peers do.
        world.set_animation_lod(None);
        let mut prefab = prefab_of(Shape { size: JOINTS, arity: 2 });
        let handles: Vec<_> = (0..clips).map(|clip| add_clip(&mut prefab, clip, 0)).collect();
        let mut joints = Vec::with_capacity(rigs * JOINTS);
        world.spawn_batch(&prefab, rigs, &mut joints).expect("a finite prefab");
        for (rig, &root) in joints.iter().step_by(JOINTS).enumerate() {
            for &clip in &handles {
                let playback = Playback::new(clip).looping(LoopMode::Cycle).phase(phase(rig));
                world.play(root, playback.weight(1.0 / clips as f32)).expect("the rig's own clip");
            }
        }
        // A playback stays at its phase through its first `animate`.
        world.animate(Duration::ZERO);
        TierraCrowd { world, joints }
    }
}

/// Adds clip `index`, with translation and rotation tracks for the nodes from `first_node` on.
pub(super) fn add_clip(prefab: &mut Prefab, index: usize, first_node: usize) -> Handle<Clip> {
    let times: [f32; KEYS] = std::array::from_fn(|k| CLIP_SECONDS * k as f32 / (KEYS - 1) as f32);
    let tracks = (first_node..prefab.len()).flat_map(|joint| {
        let keys: [_; KEYS] = std::array::from_fn(|k| key(index, joint, k));
        let translations = Keys::linear(times, keys.map(|key| Vec3::from(key.translation)));
        let rotations = Keys::linear(times, keys.map(|key| Quat::from_array(key.rotation)));
        [Track::translation(joint as u32, translations), Track::rotation(joint as u32, rotations)]
    });
    let name = format!("wave{index}");
    prefab.add_clip(&name, Clip::new(name.as_str(), tracks).expect("sorted, finite keys"))
}

impl Crowd for TierraCrowd {
    fn frame(&mut self) -> Option<f64> {
        self.world.animate(Duration::from_secs_f32(DT));
        self.world.propagate();
        None
    }

    fn position(&self, rig: usize, joint: usize) -> Option<[f32; 3]> {
        stored_position(&self.world, self.joints[rig * JOINTS + joint])
    }

    fn state_hash(&self) -> Option<u64> {
        Some(state_hash(&self.world))
    }
}
