//! Scenes and checks that several test files share.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use tierra_core::{
    Component, Entity, Prefab, Random, Transform, World,
    glam::{Affine3A, Quat, Vec3},
    jobs::Pool,
};

pub const FRAME: Duration = Duration::from_millis(16);

pub fn world_with(threads: usize) -> World {
    World::with_pool(Pool::new(threads))
}

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

pub fn position(world: &World, entity: Entity) -> Vec3 {
    world.world_transform(entity).unwrap().translation.into()
}

#[track_caller]
pub fn assert_near(got: Vec3, want: [f32; 3]) {
    assert!(got.abs_diff_eq(want.into(), 1e-5), "got {got}, expected {want:?}");
}

pub fn bits(matrix: Affine3A) -> [u32; 12] {
    matrix.to_cols_array().map(f32::to_bits)
}

/// A tree in which the parent of node `i` is `(i - 1) / arity`.
pub fn tree(size: u32, arity: u32) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for node in 1..size {
        let turn = Quat::from_xyzw(0.0, 0.0, 0.0007, 0.999_999_76);
        prefab
            .add((node - 1) / arity, at(0.25, (node % 3) as f32 * 0.125, 0.0).with_rotation(turn))
            .unwrap();
    }
    prefab
}

pub fn random_vector(random: &mut Random) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.range(-1.0..1.0)))
}

/// Made with exact operations only, so that pinned hashes hold on every platform.
pub fn random_rotation(random: &mut Random) -> Quat {
    let parts = [(); 4].map(|()| random.range(-1.0..1.0));
    let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
    Quat::from_array(parts.map(|part| part / length))
}

pub fn random_transform(random: &mut Random) -> Transform {
    Transform {
        translation: random_vector(random),
        rotation: random_rotation(random),
        scale: Vec3::ONE + random_vector(random) * 0.01,
    }
}

/// A list that systems and observers add to.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Log(Default::default())
    }

    pub fn share(&self) -> Self {
        Log(self.0.clone())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u64);

impl Component for Score {}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flag;

impl Component for Flag {}
