//! Marks the selected entity in the scene with its axes and a box around its graphic.

use tierra_core::{Aabb, Color, Entity, Graphic, Shape, World, glam::Affine3A};
use tierra_render::DebugLines;

const COLOR: Color = Color::linear(1.0, 0.55, 0.0);

/// Scratch lists, kept for their memory.
#[derive(Default)]
pub(super) struct Marker {
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Marker {
    pub fn draw(&mut self, world: &World, entity: Entity, lines: &mut DebugLines) {
        let Some(matrix) = world.drawn_transform(entity) else { return };
        let bounds = self.bounds(world, entity, &matrix).filter(|bounds| !bounds.is_empty());
        bounds.into_iter().for_each(|bounds| lines.aabb(bounds, COLOR));
        // Models come in any unit, so the axes go by the graphic, or else by the bone.
        let bone = || {
            let parent = world.drawn_transform(world.parent(entity)?)?;
            Some(parent.translation.distance(matrix.translation)).filter(|&length| length > 0.0)
        };
        let length = bounds.map(|bounds| bounds.size().max_element() * 0.6).or_else(bone);
        let scale = matrix.matrix3.x_axis.length().max(f32::MIN_POSITIVE);
        lines.axes(&matrix, length.map_or(1.0, |length| length / scale));
    }

    fn bounds(&mut self, world: &World, entity: Entity, matrix: &Affine3A) -> Option<Aabb> {
        let (graphic, assets) = (world.get::<Graphic>(entity)?, world.assets());
        let mesh = match graphic.shape {
            Shape::Mesh(mesh) => assets.get(mesh)?,
            Shape::Sprite(sprite) => return Some(assets.get(sprite)?.bounds().transformed(matrix)),
        };
        self.joints.clear();
        let skin = graphic.skin.and_then(|skin| assets.get(skin));
        if let Some((skin, rig)) = skin.zip(world.skin_rig(entity)) {
            let drawn = |node| world.drawn_transform(world.rig_node(rig, node)?);
            self.joints.extend(skin.joint_matrices(|node| drawn(node).unwrap_or(*matrix)));
        }
        world.morph_weights(entity, &mut self.weights);
        Some(mesh.posed_bounds(matrix, &self.weights, &self.joints))
    }
}
