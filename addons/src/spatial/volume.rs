//! The components that give an entity an extent.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::OrientedBox;
use tierra_core::{
    Aabb, Assets, Component, Entity, Graphic, Layers, Mesh, Shape, Skin, Sprite, World,
    drawing::Drawn,
};

/// The component that puts an entity in [spatial queries](crate::spatial::Spatial), and is its shape for
/// intersection triggers: a box in the entity's own space.
///
/// On the root of an animated character it stands for the whole, and no query poses the rig.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bounds {
    /// The box. Nothing finds one that is empty or not finite.
    pub local: Aabb,
    /// What a query or a trigger can select it by.
    pub layers: Layers,
    /// Whether [picking](crate::spatial::WorldSpatial::pick) hits this box, as it does a graphic.
    pub pickable: bool,
}

impl Component for Bounds {}

impl Bounds {
    /// A box on the default layer that picking passes through.
    pub fn new(local: Aabb) -> Self {
        Bounds { local, layers: Layers::DEFAULT, pickable: false }
    }

    /// A box that reaches `half` from the entity's origin along each axis.
    pub fn from_half_size(half: Vec3) -> Self {
        Self::new(Aabb { min: -half, max: half })
    }

    /// Only the entity's origin.
    pub fn point() -> Self {
        Self::from_half_size(Vec3::ZERO)
    }

    /// Sets [`layers`](field@Bounds::layers).
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Bounds { layers, ..self }
    }

    /// Sets [`Bounds::pickable`].
    #[must_use]
    pub fn pickable(self) -> Self {
        Bounds { pickable: true, ..self }
    }
}

/// A component that [`Spatial`](crate::spatial::Spatial) can search by: [`Bounds`] or [`Graphic`].
pub trait Volume: Component + Measure {}

impl Volume for Bounds {}
impl Volume for Graphic {}

/// Which of an entity's transforms a query goes by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Its world transform.
    Simulated,
    /// Where it is drawn, with all its levels of detail.
    Drawn,
}

impl Placement {
    /// A step sees the simulation, and all else sees the picture.
    pub(super) fn current(world: &World) -> Self {
        if world.time().is_in_step() { Placement::Simulated } else { Placement::Drawn }
    }

    #[inline(always)]
    pub(super) fn of(self, world: &World, entity: Entity) -> Option<Affine3A> {
        match self {
            Placement::Simulated => world.world_transform(entity).ok(),
            Placement::Drawn => world.drawn_transform(entity),
        }
    }
}

/// Seals [`Volume`].
pub trait Measure {
    fn layers(&self, world: &World, entity: Entity) -> Layers;
    fn world_box(&self, world: &World, entity: Entity, by: Placement, pose: &mut Pose) -> Aabb;

    /// The asset that gives it its extent.
    fn shape(&self) -> Option<Shape> {
        None
    }

    /// Whether its box can change while its entity stays where it is.
    fn deforms(&self, _: &Assets) -> bool {
        false
    }
}

impl Measure for Bounds {
    #[inline(always)]
    fn layers(&self, _: &World, _: Entity) -> Layers {
        self.layers
    }

    #[inline(always)]
    fn world_box(&self, world: &World, entity: Entity, by: Placement, _: &mut Pose) -> Aabb {
        placed(self.local, world, entity, by).aabb()
    }
}

impl Measure for Graphic {
    fn layers(&self, world: &World, entity: Entity) -> Layers {
        world.apparent_graphic(entity, self).layers
    }

    fn world_box(&self, world: &World, entity: Entity, by: Placement, pose: &mut Pose) -> Aabb {
        oriented(self, world, entity, by, pose).aabb()
    }

    fn shape(&self) -> Option<Shape> {
        Some(self.shape)
    }

    fn deforms(&self, assets: &Assets) -> bool {
        let mesh = self.mesh().and_then(|mesh| assets.get(mesh));
        mesh.is_some_and(|mesh| bends(self, mesh))
    }
}

pub(super) fn bends(graphic: &Graphic, mesh: &Mesh) -> bool {
    graphic.skin.is_some() || mesh.morph_target_count() > 0
}

/// A skinned or morphed mesh has no axes of its own, and gets the world's.
fn oriented(
    graphic: &Graphic,
    world: &World,
    entity: Entity,
    by: Placement,
    pose: &mut Pose,
) -> OrientedBox {
    let around = |mesh: &Mesh, bounds: &dyn Fn(&Mesh) -> Aabb| match by {
        Placement::Simulated => bounds(mesh),
        Placement::Drawn => mesh.levels(world.assets()).map(bounds).fold(Aabb::EMPTY, Aabb::union),
    };
    let local = match graphic.shape {
        Shape::Sprite(sprite) => world.assets().get(sprite).map(Sprite::bounds),
        Shape::Mesh(mesh) => match world.assets().get(mesh) {
            Some(mesh) if bends(graphic, mesh) => {
                let at = pose.read(world, entity, graphic, by);
                let posed = around(mesh, &|it| it.posed_bounds(&at, &pose.weights, &pose.joints));
                return OrientedBox::new(posed, &Affine3A::IDENTITY);
            }
            mesh => mesh.map(|mesh| around(mesh, &Mesh::bounds)),
        },
    };
    placed(local.unwrap_or(Aabb::EMPTY), world, entity, by)
}

#[inline(always)]
pub(super) fn placed(local: Aabb, world: &World, entity: Entity, by: Placement) -> OrientedBox {
    OrientedBox::new(local, &by.of(world, entity).unwrap_or(Affine3A::NAN))
}

/// Scratch for the morph weights and joint matrices of one graphic.
#[derive(Default)]
pub struct Pose {
    pub(super) weights: Vec<f32>,
    pub(super) joints: Vec<Affine3A>,
    nodes: Vec<Option<Affine3A>>,
    /// What takes a skinned mesh to the world in its rest pose.
    at_rest: Option<Affine3A>,
}

impl Pose {
    /// Fills itself in, and returns the entity's transform.
    pub(super) fn read(
        &mut self,
        world: &World,
        entity: Entity,
        graphic: &Graphic,
        by: Placement,
    ) -> Affine3A {
        let own = by.of(world, entity).unwrap_or(Affine3A::NAN);
        match by {
            Placement::Drawn => Drawn::of(world).morph_weights(entity, &mut self.weights),
            Placement::Simulated => world.morph_weights(entity, &mut self.weights),
        }
        self.joints.clear();
        self.at_rest = None;
        // The renderer leaves out a skin with too few joints.
        let suits = |skin: &&Skin| {
            let mesh = || graphic.mesh().and_then(|mesh| world.assets().get(mesh));
            by == Placement::Simulated
                || mesh().is_some_and(|it| it.joint_count() <= skin.joints().len())
        };
        let skin = graphic.skin.and_then(|skin| world.assets().get(skin)).filter(suits);
        if let Some((skin, rig)) = skin.zip(world.skin_rig(entity)) {
            let at_rest = Drawn::of(world).rig(rig).map(|rig| rig.skin_at_rest(skin));
            self.at_rest = by.of(world, rig).zip(at_rest).map(|(root, relative)| root * relative);
            let is_drawn = by == Placement::Drawn && Drawn::of(world).is_posed_on_demand(rig);
            if let Some(root) = world.drawn_transform(rig).filter(|_| is_drawn) {
                world.rig_pose(rig, &mut self.nodes);
                let joint = |node| Some(root * (*self.nodes.get(node as usize)?)?);
                self.joints.extend(skin.joint_matrices(|node| joint(node).unwrap_or(own)));
            } else {
                let joint = |node| by.of(world, world.rig_node(rig, node)?);
                self.joints.extend(skin.joint_matrices(|node| joint(node).unwrap_or(own)));
            }
        }
        own
    }

    /// The centre and radius of the sphere that the renderer sorts a mesh by, and chooses its level by.
    pub(super) fn sphere(&self, mesh: &Mesh, at: &Affine3A) -> (Vec3, f32) {
        let at = self.at_rest.as_ref().filter(|_| mesh.joint_count() > 0).unwrap_or(at);
        let (bounds, gram) = (mesh.bounds(), (at.matrix3.transpose() * at.matrix3).abs());
        let stretch = (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt();
        (at.transform_point3(bounds.center()), bounds.size().length() * 0.5 * stretch)
    }

    /// The box of an entity's [`Bounds`], or else of its graphic.
    pub(crate) fn oriented_box(&mut self, world: &World, entity: Entity) -> Option<OrientedBox> {
        let found = match world.get::<Bounds>(entity) {
            Some(bounds) => placed(bounds.local, world, entity, Placement::Simulated),
            None => oriented(world.get(entity)?, world, entity, Placement::Simulated, self),
        };
        Some(found).filter(|found| !found.aabb().is_empty())
    }
}

pub(crate) fn world_bounds(world: &World, entity: Entity) -> Option<Aabb> {
    Some(Pose::default().oriented_box(world, entity)?.aabb())
}
