use std::{
    any::{Any, TypeId},
    fmt,
    sync::Arc,
};

use glam::{Quat, Vec3};

use super::{
    group::Part,
    keys::{Curve, Keys},
    value::{Animatable, Sample},
};
use crate::{
    base::{asset::Handle, graphics::Material, math::hash::StableHasher},
    ecs::component::{Component, Components},
};

const TRANSFORM_PATHS: [&str; 3] =
    ["Transform.translation", "Transform.rotation", "Transform.scale"];

/// What a track drives on its node.
#[derive(Clone)]
pub(crate) enum Attribute {
    /// The translation (0), rotation (1) or scale (2).
    Transform(usize),
    MorphWeight(u32),
    Path(Arc<str>),
    Field(Arc<str>, Arc<dyn Accessor>),
    /// A field of this material, or else of the node's.
    Material(Option<Handle<Material>>, Arc<str>),
}

pub(crate) trait Accessor: Send + Sync {
    fn read(&self, components: &Components, index: u32) -> Option<Sample>;
    fn component(&self) -> TypeId;
    fn assign(&self, component: &mut dyn Any, value: &Sample);
}

impl<C: Component + Clone, T: Animatable> Accessor for fn(&mut C) -> &mut T {
    fn read(&self, components: &Components, index: u32) -> Option<Sample> {
        Some(self(&mut components.column::<C>()?.get(index)?.clone()).to_floats())
    }

    fn component(&self) -> TypeId {
        TypeId::of::<C>()
    }

    fn assign(&self, component: &mut dyn Any, value: &Sample) {
        if let Some(component) = component.downcast_mut() {
            *self(component) = T::from_floats(value);
        }
    }
}

impl Attribute {
    /// Whether it is, or is part of, the translation (0), rotation (1) or scale (2).
    pub fn transform_part(&self) -> Option<usize> {
        match self {
            Attribute::Transform(part) => Some(*part),
            Attribute::Path(path) => {
                TRANSFORM_PATHS.iter().position(|whole| path.starts_with(whole))
            }
            _ => None,
        }
    }

    /// Whether it is a translation or rotation. For the entity that a clip plays on, those say
    /// where it stands in the world, and are no part of its pose.
    pub fn is_placement(&self) -> bool {
        matches!(self.transform_part(), Some(0 | 1))
    }
}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Attribute::Transform(part) => f.write_str(["translation", "rotation", "scale"][*part]),
            Attribute::MorphWeight(target) => write!(f, "morph weight {target}"),
            Attribute::Path(path) | Attribute::Field(path, _) => write!(f, "`{path}`"),
            Attribute::Material(_, field) => write!(f, "`Material.{field}`"),
        }
    }
}

/// Keys for one property of one node. A rig's nodes are named by their index in its prefab, and on
/// any entity node 0 is the entity itself.
#[derive(Clone, Debug)]
pub struct Track {
    pub(crate) node: u32,
    pub(crate) place: Attribute,
    /// Equal for tracks that drive the same thing on a node or material.
    pub(crate) identity: u64,
    pub(crate) curve: Curve,
}

impl Track {
    /// Moves a node.
    pub fn translation(node: u32, keys: Keys<Vec3>) -> Self {
        Self::new(node, Attribute::Transform(0), keys.curve)
    }

    /// Turns a node. The keys need not be of unit length.
    pub fn rotation(node: u32, keys: Keys<Quat>) -> Self {
        Self::new(node, Attribute::Transform(1), keys.curve)
    }

    /// Scales a node.
    pub fn scale(node: u32, keys: Keys<Vec3>) -> Self {
        Self::new(node, Attribute::Transform(2), keys.curve)
    }

    /// Drives the weight of one morph target of a node's mesh.
    pub fn morph_weight(node: u32, target: u32, keys: Keys<f32>) -> Self {
        Self::new(node, Attribute::MorphWeight(target), keys.curve)
    }

    /// Drives what a [path](crate::World::property) names, such as `Light.intensity` or
    /// `Transform.scale.x`. A path that starts with `Material.` goes on as in [`Track::material`],
    /// for the material that the node is drawn with. `Vec3` keys drive a colour and leave its alpha.
    ///
    /// The path and type are checked when the clip starts to play.
    pub fn property<T: Animatable>(node: u32, path: &str, keys: Keys<T>) -> Self {
        Self::at_path(node, path, keys.curve)
    }

    /// Drives a field of any component, registered or not. Tracks with the same `name` blend.
    ///
    /// ```
    /// use tierra_core::{Keys, Light, Track};
    ///
    /// let keys = Keys::linear([0.0, 1.0], [5.0, 20.0]);
    /// let track = Track::field(0, "Light.range", |light: &mut Light| &mut light.range, keys);
    /// ```
    pub fn field<C: Component + Clone, T: Animatable>(
        node: u32,
        name: &str,
        field: fn(&mut C) -> &mut T,
        keys: Keys<T>,
    ) -> Self {
        Self::new(node, Attribute::Field(name.into(), Arc::new(field)), keys.curve)
    }

    /// Drives a field of a material, for everything drawn with it: a number or colour such as
    /// `roughness` or `base_color.a`, a texture's `offset`, `rotation` or `scale` as in
    /// `normal_texture.offset`, or one of `parameters.0` to `parameters.3`.
    pub fn material<T: Animatable>(material: Handle<Material>, field: &str, keys: Keys<T>) -> Self {
        Self::new(0, Attribute::Material(Some(material), field.into()), keys.curve)
    }

    /// The node that it drives.
    pub fn node(&self) -> u32 {
        self.node
    }

    /// The times of its keys.
    pub fn times(&self) -> &[f32] {
        &self.curve.times
    }

    pub(crate) fn at_path(node: u32, path: &str, curve: Curve) -> Self {
        let whole = TRANSFORM_PATHS.iter().position(|known| *known == path);
        let whole =
            whole.filter(|&property| Part::Transform { block: 0, property }.kind() == curve.kind);
        let place = match (whole, path.strip_prefix("Material.")) {
            (Some(property), _) => Attribute::Transform(property),
            (_, Some(field)) => Attribute::Material(None, field.into()),
            _ => Attribute::Path(path.into()),
        };
        Self::new(node, place, curve)
    }

    /// Drives the translation (0), rotation (1) or scale (2).
    pub(crate) fn transform(node: u32, property: usize, curve: Curve) -> Self {
        Self::new(node, Attribute::Transform(property), curve)
    }

    /// Whether a rig can leave it unsampled until it is read.
    pub(crate) fn is_pose(&self) -> bool {
        matches!(self.place, Attribute::Transform(_) | Attribute::MorphWeight(_))
    }

    pub(crate) fn with_material(
        &self,
        other: impl Fn(Handle<Material>) -> Handle<Material>,
    ) -> Self {
        match &self.place {
            Attribute::Material(own, field) => {
                Self { place: Attribute::Material(own.map(other), field.clone()), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    /// Equal for the tracks of a clip that drive the same thing.
    pub(crate) fn target(&self) -> (u32, Option<Handle<Material>>, u64) {
        let material =
            if let Attribute::Material(material, _) = self.place { material } else { None };
        (self.node, material, self.identity)
    }

    pub(crate) fn label(&self) -> String {
        format!("{:?} of node {}", self.place, self.node)
    }

    fn new(node: u32, place: Attribute, curve: Curve) -> Self {
        let hash = |seed, name: &str| StableHasher::new(seed).bytes(name.as_bytes()).finish();
        let identity = match &place {
            Attribute::Transform(property) => hash(0, TRANSFORM_PATHS[*property]),
            Attribute::MorphWeight(target) => u64::from(*target),
            Attribute::Path(path) | Attribute::Field(path, _) => hash(0, path),
            Attribute::Material(_, field) => hash(1, field),
        };
        Track { node, place, identity, curve }
    }
}
