//! The matrices that place the parts of a piece, and what bounds them.

use tierra_core::{
    drawing::DrawnRig,
    glam::{Affine3A, Vec3},
};

use super::{kind::Kind, plan::Entry};
use crate::bounds::stretch;

/// How far the vertices on one node reach.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    pub node: u32,
    /// From the node, in its space.
    pub extent: f32,
    /// The most that a length in the mesh becomes in that space.
    pub stretch: f32,
    /// The node's [`JointReach::scale`](tierra_core::JointReach::scale) in the rest pose.
    pub rest_scale: f32,
}

/// Where a part's matrices are in the palette.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    pub skin: u32,
    pub rigid: u32,
}

/// The joints of each skin, which its parts share, and then a matrix for each part that needs its own.
#[derive(Default)]
pub(super) struct Palette {
    pub entries: Vec<Option<Entry>>,
    /// One for each part.
    pub offsets: Vec<Offsets>,
    pub reach: Vec<Reach>,
}

impl Palette {
    /// For kinds on these nodes.
    pub fn new(parts: &[(&Kind, u32)]) -> Self {
        let mut palette = Palette::default();
        for (number, &(kind, _)) in parts.iter().enumerate() {
            let shares = |other: &Kind| other.key.skin == kind.key.skin;
            let earlier = parts[..number].iter().position(|it| shares(it.0));
            let skin = earlier.map_or(palette.entries.len() as u32, |at| palette.offsets[at].skin);
            let count = parts
                .iter()
                .filter(|it| shares(it.0))
                .map(|it| it.0.joint_count())
                .max()
                .unwrap_or(0);
            palette.entries.resize(palette.entries.len().max(skin as usize + count), None);
            for pull in &kind.pulls {
                palette.add(skin + pull.index as u32, pull.node, pull.inverse_bind, pull.extent);
            }
            palette.offsets.push(Offsets { skin, rigid: 0 });
        }
        for (number, &(kind, node)) in parts.iter().enumerate().filter(|(_, it)| it.0.has_rigid) {
            palette.offsets[number].rigid = palette.entries.len() as u32;
            palette.entries.push(None);
            palette.add(
                palette.offsets[number].rigid,
                node,
                Affine3A::IDENTITY,
                kind.sphere.extent(),
            );
        }
        palette
    }

    /// Its matrices in the rig's rest pose, relative to the root. This also completes the reach.
    pub fn at_rest(&mut self, rig: &DrawnRig<'_>) -> Vec<Affine3A> {
        let mut nodes = vec![(Affine3A::IDENTITY, 1.0)];
        for (parent, local) in rig.bones() {
            let (above, scale) = nodes[parent as usize];
            let own = Affine3A::from_scale_rotation_translation(
                local.scale,
                local.rotation,
                local.translation,
            );
            nodes.push((above * own, scale * Vec3::abs(local.scale).max_element()));
        }
        self.reach.iter_mut().for_each(|reach| reach.rest_scale = nodes[reach.node as usize].1);
        let posed = |entry: &Entry| nodes[entry.node as usize].0 * entry.bind.unwrap_or_default();
        self.entries.iter().map(|entry| entry.as_ref().map(posed).unwrap_or_default()).collect()
    }

    fn add(&mut self, at: u32, node: u32, bind: Affine3A, extent: f32) {
        self.entries[at as usize] = Some(Entry { node, bind: Some(bind) });
        match self.reach.iter_mut().find(|reach| reach.node == node) {
            Some(it) => {
                (it.extent, it.stretch) = (it.extent.max(extent), it.stretch.max(stretch(&bind)))
            }
            None => {
                self.reach.push(Reach { node, extent, stretch: stretch(&bind), rest_scale: 1.0 })
            }
        }
    }
}
