//! Poses on the CPU, for the few parts that the GPU cannot pose or whose place the CPU must know.

use tierra_core::{Entity, Skin, World, drawing::Drawn, glam::Affine3A};

use super::parts::Part;
use crate::{
    bounds::{Sphere, mirrors, stretch},
    catalog::Kind,
};

#[derive(Default)]
pub(super) struct CpuPose {
    /// Relative to the root. Empty until it is first needed.
    nodes: Vec<Option<Affine3A>>,
    /// Of the latest part: its skin's matrices, and then its own if it needs that.
    pub palette: Vec<Affine3A>,
    pub weights: Vec<f32>,
}

/// A part in one pose, relative to the entity that draws it.
pub(super) struct Posed {
    pub bounds: Sphere,
    /// What the game's levels of detail and the order of blending go by.
    pub gauge: Sphere,
    /// How much its mesh is stretched.
    pub stretch: f32,
    pub mirrored: bool,
}

impl CpuPose {
    /// Call it before the first part of each entity.
    pub fn forget(&mut self) {
        self.nodes.clear();
    }

    /// Fills in the palette and the weights. `root` is the entity that draws the part.
    pub fn pose(&mut self, world: &World, root: Entity, part: &Part, kind: &Kind) -> Posed {
        if self.nodes.is_empty() && (part.entity != root || !kind.pulls.is_empty()) {
            world.rig_pose(root, &mut self.nodes);
        }
        let node = |number: u32| self.nodes.get(number as usize).copied().flatten();
        let own = match world.place_in_rig(part.entity).filter(|place| place.0 == root) {
            _ if part.entity == root => None,
            Some((_, number)) => node(number),
            None => world
                .drawn_transform(root)
                .zip(world.drawn_transform(part.entity))
                .map(|(root, own)| root.inverse() * own),
        };
        let own = own.unwrap_or_default() * part.shape_matrix();

        let joints =
            kind.key.skin.and_then(|skin| world.assets().get(skin)).map_or(&[][..], Skin::joints);
        self.palette.clear();
        // The vertices of a joint that was despawned stay at rest, relative to the graphic.
        let joints = joints[..kind.joint_count()].iter();
        self.palette.extend(
            joints.map(|joint| node(joint.node).map_or(own, |posed| posed * joint.inverse_bind)),
        );
        self.weights.clear();
        if kind.morph_targets > 0 {
            Drawn::of(world).morph_weights(part.entity, &mut self.weights);
            self.weights.resize(kind.morph_targets, 0.0);
        }

        let deforms = !self.palette.is_empty() || !self.weights.is_empty();
        let mesh = kind.key.mesh.filter(|_| deforms).and_then(|mesh| world.assets().get(mesh));
        let deformed =
            mesh.map(|mesh| Sphere::around(mesh.posed_bounds(&own, &self.weights, &self.palette)));
        self.palette.extend(kind.has_rigid.then_some(own));
        Posed {
            bounds: deformed.unwrap_or_else(|| kind.sphere.transformed(&own)),
            gauge: skinned_gauge(world, root, kind)
                .unwrap_or_else(|| kind.base_sphere().transformed(&own)),
            stretch: stretch(&own) * greatest_weight(&self.weights),
            mirrored: mirrors(kind.pulls.first().map_or(&own, |pull| &self.palette[pull.index])),
        }
    }
}

/// `None` unless the kind is skinned.
pub(super) fn skinned_gauge(world: &World, root: Entity, kind: &Kind) -> Option<Sphere> {
    let skin = world.assets().get(kind.key.skin.filter(|_| !kind.pulls.is_empty())?)?;
    Some(kind.base_sphere().transformed(&Drawn::of(world).rig(root)?.skin_at_rest(skin)))
}

/// Levels are made for weights of up to 1, and their errors grow with greater ones.
pub(super) fn greatest_weight(weights: &[f32]) -> f32 {
    weights.iter().fold(1.0, |most, weight| weight.abs().max(most))
}
