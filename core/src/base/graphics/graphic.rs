use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{Aabb, Color, Material, Mesh, Rect, Skin};
use crate::{Asset, Component, Handle};

/// The component that makes an entity visible: a mesh or a sprite at its world transform.
///
/// Graphics with the same mesh and material are drawn in one batch, whatever their tints.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Graphic {
    /// What is drawn.
    pub shape: Shape,
    /// Replaces the shape's own materials.
    pub material: Option<Handle<Material>>,
    /// Poses the mesh with the nodes of [its rig](crate::Scene::skin_rig).
    pub skin: Option<Handle<Skin>>,
    /// Multiplies the base colour.
    pub tint: Color,
    /// A camera draws the graphic if they share a layer.
    pub layers: Layers,
    /// Whether the graphic blocks light. Blended materials and glass never do.
    pub casts_shadow: bool,
}

impl Component for Graphic {}

/// What a [`Graphic`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// A mesh.
    Mesh(Handle<Mesh>),
    /// A rectangle cut from an atlas.
    Sprite(Handle<Sprite>),
}

impl From<Handle<Mesh>> for Shape {
    fn from(mesh: Handle<Mesh>) -> Self {
        Self::Mesh(mesh)
    }
}

impl From<Handle<Sprite>> for Shape {
    fn from(sprite: Handle<Sprite>) -> Self {
        Self::Sprite(sprite)
    }
}

impl Graphic {
    /// Draws a mesh or a sprite with its own materials, on the default layer.
    pub fn new(shape: impl Into<Shape>) -> Self {
        Self {
            shape: shape.into(),
            material: None,
            skin: None,
            tint: Color::WHITE,
            layers: Layers::DEFAULT,
            casts_shadow: true,
        }
    }

    /// The mesh, unless the shape is something else.
    pub fn mesh(&self) -> Option<Handle<Mesh>> {
        match self.shape {
            Shape::Mesh(mesh) => Some(mesh),
            Shape::Sprite(_) => None,
        }
    }

    /// Sets [`Graphic::material`].
    #[must_use]
    pub fn with_material(self, material: Handle<Material>) -> Self {
        Self { material: Some(material), ..self }
    }

    /// Sets [`Graphic::skin`].
    #[must_use]
    pub fn with_skin(self, skin: Handle<Skin>) -> Self {
        Self { skin: Some(skin), ..self }
    }

    /// Sets [`Graphic::tint`].
    #[must_use]
    pub fn with_tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`Graphic::layers`].
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Clears [`Graphic::casts_shadow`].
    #[must_use]
    pub fn without_shadow(self) -> Self {
        Self { casts_shadow: false, ..self }
    }
}

/// A set of up to 32 layers, one for each bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layers(pub u32);

impl Layers {
    /// Only the first layer, which graphics start on.
    pub const DEFAULT: Self = Self(1);
    /// Every layer, which cameras start with.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether the two sets share a layer.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// A rectangle in an entity's XY plane, facing +Z, that shows part of an atlas.
///
/// All sprites of one material are one batch, so changing a frame of animation is cheap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sprite {
    /// Usually from [`Material::sprite`].
    pub material: Handle<Material>,
    /// The part of the atlas that is shown.
    pub region: Rect,
    /// Width and height in the entity's units.
    pub size: Vec2,
    /// The point at the entity's origin, from (0, 0) at the top left to (1, 1).
    pub pivot: Vec2,
}

impl Asset for Sprite {
    const KIND: &str = "sprite";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

impl Sprite {
    /// A sprite centred on its entity.
    pub fn new(material: Handle<Material>, region: Rect, size: Vec2) -> Self {
        Self { material, region, size, pivot: Vec2::splat(0.5) }
    }

    /// Its box in its own space.
    pub fn bounds(&self) -> Aabb {
        let top_left = Vec2::new(-self.pivot.x, self.pivot.y) * self.size;
        let bottom_right = top_left + Vec2::new(self.size.x, -self.size.y);
        Aabb::from_points([top_left.extend(0.0), bottom_right.extend(0.0)])
    }

    /// Sets [`Sprite::pivot`].
    #[must_use]
    pub fn with_pivot(self, pivot: Vec2) -> Self {
        Self { pivot, ..self }
    }
}
