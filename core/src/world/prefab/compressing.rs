//! Compresses a prefab's clips as far as its skin allows.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{
    Prefab, PrefabError,
    rest::{matrix_of, stretch_of},
};
use crate::{
    animation::Clip,
    base::graphics::{Aabb, Graphic},
};

/// The default error, as a part of the model's height: 0.1 mm in 2 m.
const USUAL_ERROR: f64 = 5e-5;
/// A node that moves no mesh is measured this part of the model's height away, since things may be attached to it.
const BARE_REACH: f64 = 0.05;
/// The error is measured at keys and half-way between them. This leaves room for the times in between.
const MARGIN: f64 = 0.9;
/// Each attempt allows a joint this much of the error of the one before.
const TIGHTENING: f64 = 0.75;
const ATTEMPTS: usize = 24;

/// What the error is measured on.
struct Shell {
    /// For each node, the corners of a box around all that it moves directly, in its own space. A vertex is a
    /// weighted mean of points in such boxes, and so is never further off than their corners.
    corners: Vec<[DVec3; 8]>,
    /// How far a unit of each node's translation, rotation and scale moves the furthest of those beneath it.
    levers: Vec<[f64; 3]>,
    height: f64,
}

impl Prefab {
    /// [`Prefab::compress_clips_within`] a twenty-thousandth of its height, which is 0.1 mm for a character of 2 m.
    pub fn compress_clips(&mut self) {
        let shell = self.shell();
        self.compress_for(&shell, USUAL_ERROR * shell.height);
    }

    /// Makes its clips smaller, so that no vertex of its meshes is ever further than `distance` from where it was. They
    /// keep their handles, and give the same bits on every machine. Do it last: clips that are derived from them, as
    /// by trimming, are not compressed.
    ///
    /// ```
    /// use tierra_core::{Clip, Keys, Prefab, Track, Transform, glam::Vec3};
    ///
    /// let mut lift = Prefab::new(Transform::IDENTITY);
    /// let cabin = lift.add(Prefab::ROOT, Transform::IDENTITY)?;
    /// let times: Vec<f32> = (0..=30).map(|key| key as f32).collect();
    /// let places: Vec<Vec3> = times.iter().map(|&time| Vec3::Y * time).collect();
    /// let rise = lift.add_clip("rise", Clip::new("rise", [Track::translation(cabin, Keys::linear(times, places))])?);
    ///
    /// lift.compress_clips_within(0.001)?;
    /// assert_eq!(lift.assets().get(rise).unwrap().tracks()[0].times(), [0.0, 30.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compress_clips_within(&mut self, distance: f32) -> Result<(), PrefabError> {
        if !(distance > 0.0 && distance.is_finite()) {
            return Err(PrefabError::BadTolerance);
        }
        self.compress_for(&self.shell(), distance.into());
        Ok(())
    }

    fn compress_for(&mut self, shell: &Shell, error: f64) {
        let mut skeletons = Vec::<Arc<_>>::new();
        for handle in self.clips().to_vec() {
            let fits = |clip: &&Clip| !clip.is_additive && clip.node_count as usize <= self.len();
            let compressed = self
                .assets()
                .get(handle)
                .filter(fits)
                .and_then(|clip| self.compressed(clip, shell, error));
            let Some(mut clip) = compressed else { continue };
            // Most of a model's clips drive the same nodes.
            if let Some(own) = &mut clip.skeleton {
                match skeletons.iter().find(|&known| known == own) {
                    Some(known) => own.clone_from(known),
                    None => skeletons.push(own.clone()),
                }
            }
            *self.assets_mut().get_mut(handle).expect("it was read above") = clip;
        }
    }

    fn compressed(&self, clip: &Clip, shell: &Shell, error: f64) -> Option<Clip> {
        let mut times: Vec<f32> =
            clip.transform_tracks().flat_map(|(_, it)| it.keys.times()).copied().collect();
        times.sort_by(f32::total_cmp);
        times.dedup();
        times.extend(Vec::from_iter(
            times.array_windows().map(|&[from, to]| f32::midpoint(from, to)),
        ));

        let (mut poses, mut allowed) = ([Vec::new(), Vec::new()], error / 2.0);
        for _ in 0..ATTEMPTS {
            let packed = clip.packed(|node, property| {
                (allowed / shell.levers[node as usize][property]) as f32
            })?;
            let failure = times.iter().position(|&time| {
                for (clip, pose) in [clip, &packed].into_iter().zip(&mut poses) {
                    let local = |node| matrix_of(&self.local_in(clip, node, time));
                    self.compose(local(Self::ROOT), local, pose);
                }
                !shell.is_within(&poses, MARGIN * error)
            });
            let Some(failure) = failure else { return Some(packed) };
            // The next attempt is likeliest to fail at the same time.
            times[..=failure].rotate_right(1);
            allowed *= TIGHTENING;
        }
        None
    }

    fn shell(&self) -> Shell {
        let (mut pose, boxes) = (Vec::new(), self.moved_boxes());
        let local = |node: u32| matrix_of(&self.nodes()[node as usize].1);
        self.compose(local(Self::ROOT), local, &mut pose);

        let placed = boxes.iter().zip(&pose).map(|(own, matrix)| {
            let corners = if own.is_empty() { [DVec3::ZERO; 8] } else { corners(*own) };
            Aabb::from_points(corners.map(|corner| matrix.transform_point3(corner).as_vec3()))
        });
        let size = placed.fold(Aabb::EMPTY, Aabb::union).size().as_dvec3();
        // Something flat is measured by its breadth.
        let height =
            Some(size.y.max(size.max_element() / 10.0)).filter(|it| it.is_normal()).unwrap_or(1.0);

        let stretch =
            |node: usize| Some(stretch_of(&pose[node])).filter(|it| it.is_normal()).unwrap_or(1.0);
        let corners: Vec<_> = (0..self.len())
            .map(|node| {
                let reach = glam::Vec3::splat((BARE_REACH * height / stretch(node)) as f32);
                corners(if boxes[node].is_empty() {
                    Aabb::from_points([-reach, reach])
                } else {
                    boxes[node]
                })
            })
            .collect();
        let own_reach = |node: usize| {
            corners[node].iter().fold(0.0, |most, it| it.length().max(most)) * stretch(node)
        };
        let (mut reach, mut levers): (Vec<f64>, _) =
            ((0..self.len()).map(own_reach).collect(), vec![[0.0; 3]; self.len()]);
        for (node, &(parent, local)) in self.nodes().iter().enumerate().rev() {
            let (parent, own) = (parent as usize, reach[node].max(BARE_REACH * height));
            let least_scale =
                Some(f64::from(local.scale.abs().min_element())).filter(|it| it.is_normal());
            // A quaternion's floats change by half of the angle.
            levers[node] = [
                if node == 0 { 1.0 } else { stretch(parent) },
                2.0 * own,
                own / least_scale.unwrap_or(1.0),
            ];
            reach[parent] =
                reach[parent].max(own + pose[node].translation.distance(pose[parent].translation));
        }
        Shell { corners, levers, height }
    }

    /// For each node, the box around the vertices that it moves directly.
    fn moved_boxes(&self) -> Vec<Aabb> {
        let mut boxes = vec![Aabb::EMPTY; self.len()];
        for node in 0..self.len() {
            let Some(graphic) = self.get::<Graphic>(node as u32) else { continue };
            let Some(mesh) = graphic.mesh().and_then(|mesh| self.assets().get(mesh)) else {
                continue;
            };
            let joints = graphic
                .skin
                .and_then(|skin| self.assets().get(skin))
                .map_or(&[][..], |skin| skin.joints());
            for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry()) {
                if joints.is_empty() || geometry.joints.is_empty() {
                    boxes[node] =
                        boxes[node].union(Aabb::from_points(geometry.positions.iter().copied()));
                }
                for (vertex, position) in geometry.positions.iter().enumerate() {
                    for joint in geometry
                        .pulls(vertex)
                        .filter_map(|(index, _)| joints.get(usize::from(index)))
                    {
                        let point = joint
                            .inverse_bind
                            .as_daffine3()
                            .transform_point3(position.as_dvec3())
                            .as_vec3();
                        boxes
                            .get_mut(joint.node as usize)
                            .into_iter()
                            .for_each(|own| *own = own.including(point));
                    }
                }
            }
        }
        boxes
    }
}

impl Shell {
    fn is_within(&self, [exact, packed]: &[Vec<DAffine3>; 2], error: f64) -> bool {
        exact.iter().zip(packed).zip(&self.corners).all(|((exact, packed), corners)| {
            let (turned, moved) =
                (packed.matrix3 - exact.matrix3, packed.translation - exact.translation);
            corners
                .iter()
                .all(|&corner| (turned * corner + moved).length_squared() <= error * error)
        })
    }
}

fn corners(Aabb { min, max }: Aabb) -> [DVec3; 8] {
    std::array::from_fn(|at| {
        glam::Vec3::select([1, 2, 4].map(|bit| at & bit != 0).into(), max, min).as_dvec3()
    })
}
