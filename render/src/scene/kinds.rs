//! The distinct things that one chunk's graphics draw, looked up in the assets once.

use std::ops::Range;

use tierra_core::{
    Aabb, AlphaMode, Assets, Graphic, Handle, Material, Mesh, Shape, Skin, Sprite,
    glam::{Vec2, Vec3},
};

use super::cull::Sphere;
use crate::map::HashMap;

/// What all the instances of a batch have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BatchKey {
    pub material: Option<Handle<Material>>,
    /// `None` for the square of a sprite.
    pub mesh: Option<Handle<Mesh>>,
    pub skinned: bool,
    /// Whether the instances' transforms turn their triangles inside out.
    pub mirrored: bool,
}

/// How the materials of a batch's primitives want to be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Needs {
    /// Some primitive can be drawn in any order.
    pub unsorted: bool,
    /// How many primitives are drawn from far to near.
    pub sorted: u32,
    pub casts_shadow: bool,
    /// Some primitive hides its back faces, so mirrored instances need a batch of their own.
    pub one_sided: bool,
}

impl Needs {
    fn of(key: &BatchKey, assets: &Assets) -> Self {
        let mut needs = Self { unsorted: false, sorted: 0, casts_shadow: false, one_sided: false };
        let mut include = |own: Option<Handle<Material>>| {
            let material = key.material.or(own).and_then(|handle| assets.get(handle));
            let mode = material.map_or(AlphaMode::Opaque, |material| material.alpha_mode);
            needs.unsorted |= mode != AlphaMode::Blend;
            needs.sorted += u32::from(mode == AlphaMode::Blend);
            needs.casts_shadow |= matches!(mode, AlphaMode::Opaque | AlphaMode::Mask);
            needs.one_sided |= !material.is_some_and(|material| material.double_sided);
        };
        match key.mesh.and_then(|mesh| assets.get(mesh)) {
            Some(mesh) => mesh.primitives().iter().for_each(|part| include(part.material())),
            None => include(None),
        }
        needs
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct KindKey {
    shape: Shape,
    material: Option<Handle<Material>>,
    skin: Option<Handle<Skin>>,
}

/// A shape, material and skin that some graphics share.
#[derive(Clone)]
pub(super) struct Kind {
    /// Around every level of detail, in the entity's space.
    pub sphere: Sphere,
    /// The base mesh's share of that radius.
    pub base_radius_share: f32,
    pub mesh: Option<Handle<Mesh>>,
    pub sprite: Option<Sprite>,
    /// `None` also if the skin cannot pose the mesh.
    pub skin: Option<Handle<Skin>>,
    pub skin_fault: Option<&'static str>,
    pub morph_targets: usize,
    /// In [`Kinds::levels`]: the base shape, and then each level of detail.
    pub levels: Range<usize>,
}

/// An asset's revision when a kind was made from it.
#[derive(Clone, Copy)]
enum Source {
    Mesh(Handle<Mesh>, Option<u64>),
    Skin(Handle<Skin>, Option<u64>),
    Sprite(Handle<Sprite>, Option<u64>),
}

#[derive(Default)]
pub(super) struct Kinds {
    pub kinds: Vec<Kind>,
    /// Indices into `batches`; `None` draws nothing.
    pub levels: Vec<Option<u32>>,
    /// The keys are those of unmirrored instances.
    pub batches: Vec<(BatchKey, Needs)>,
    sources: Vec<Source>,
    kind_indices: HashMap<KindKey, u16>,
    batch_indices: HashMap<BatchKey, u32>,
    /// Neighbours are usually alike, which saves hashing.
    latest: Option<(KindKey, u16)>,
}

impl Kinds {
    pub fn clear(&mut self) {
        self.kinds.clear();
        self.levels.clear();
        self.batches.clear();
        self.sources.clear();
        self.kind_indices.clear();
        self.batch_indices.clear();
        self.latest = None;
    }

    /// Whether the assets would give the same kinds again. Changing a material's colour, as an
    /// animation does every frame, leaves them valid.
    pub fn are_valid(&self, assets: &Assets) -> bool {
        let unchanged = |source: &Source| match *source {
            Source::Mesh(handle, revision) => assets.revision(handle) == revision,
            Source::Skin(handle, revision) => assets.revision(handle) == revision,
            Source::Sprite(handle, revision) => assets.revision(handle) == revision,
        };
        self.sources.iter().all(unchanged)
            && self.batches.iter().all(|(key, needs)| Needs::of(key, assets) == *needs)
    }

    /// The index of the graphic's kind, which is added if it is new.
    #[inline]
    pub fn index_of(&mut self, graphic: &Graphic, in_rig: bool, assets: &Assets) -> u16 {
        let skin = graphic.skin.filter(|_| in_rig);
        let key = KindKey { shape: graphic.shape, material: graphic.material, skin };
        let known = self.latest.filter(|(latest, _)| *latest == key).map(|(_, index)| index);
        let index = known.or_else(|| self.kind_indices.get(&key).copied());
        let index = index.unwrap_or_else(|| self.add(key, assets));
        self.latest = Some((key, index));
        index
    }

    fn add(&mut self, key: KindKey, assets: &Assets) -> u16 {
        let mut kind = Kind {
            sphere: Sphere::NOTHING,
            base_radius_share: 1.0,
            mesh: None,
            sprite: None,
            skin: None,
            skin_fault: None,
            morph_targets: 0,
            levels: self.levels.len()..0,
        };
        match key.shape {
            Shape::Mesh(mesh) => self.describe_mesh(&mut kind, mesh, key, assets),
            Shape::Sprite(sprite) => self.describe_sprite(&mut kind, sprite, key, assets),
        }
        kind.levels.end = self.levels.len();
        let index = self.kinds.len() as u16;
        self.kinds.push(kind);
        self.kind_indices.insert(key, index);
        index
    }

    fn describe_sprite(
        &mut self,
        kind: &mut Kind,
        handle: Handle<Sprite>,
        key: KindKey,
        assets: &Assets,
    ) {
        self.sources.push(Source::Sprite(handle, assets.revision(handle)));
        let Some(sprite) = assets.get(handle) else { return };
        let corners = [Vec2::ZERO, Vec2::ONE].map(|corner| (corner - sprite.pivot) * sprite.size);
        kind.sphere = Sphere::around(Aabb::from_points(corners.map(|c| Vec3::new(c.x, -c.y, 0.0))));
        kind.sprite = Some(*sprite);
        self.add_level(None, key.material.or(Some(sprite.material)), false, assets);
    }

    fn describe_mesh(
        &mut self,
        kind: &mut Kind,
        base: Handle<Mesh>,
        key: KindKey,
        assets: &Assets,
    ) {
        self.sources.push(Source::Mesh(base, assets.revision(base)));
        let Some(mesh) = assets.get(base) else { return };
        let mut joints = 0;
        if let Some(handle) = key.skin.filter(|_| mesh.joint_count() > 0) {
            self.sources.push(Source::Skin(handle, assets.revision(handle)));
            match assets.get(handle).map(|skin| skin.joints().len()) {
                None => kind.skin_fault = Some("the skin is not loaded"),
                Some(count) if count < mesh.joint_count() => {
                    kind.skin_fault = Some("the mesh uses more joints than the skin has");
                }
                Some(count) => (kind.skin, joints) = (Some(handle), count),
            }
        }
        let base_sphere = Sphere::around(mesh.bounds());
        (kind.mesh, kind.sphere) = (Some(base), base_sphere);
        for level in [Some(base)].into_iter().chain(mesh.lods().iter().map(|lod| lod.mesh)) {
            let Some(handle) = level else {
                self.levels.push(None);
                continue;
            };
            self.sources.push(Source::Mesh(handle, assets.revision(handle)));
            let (handle, level) = assets.get(handle).map_or((base, mesh), |found| (handle, found));
            kind.morph_targets = kind.morph_targets.max(level.morph_target_count());
            let own = Sphere::around(level.bounds());
            let reach = own.center.distance(base_sphere.center) + own.radius;
            if reach > kind.sphere.radius {
                (kind.sphere.radius, kind.base_radius_share) = (reach, base_sphere.radius / reach);
            }
            let skinned = (1..=joints).contains(&level.joint_count());
            self.add_level(Some(handle), key.material, skinned, assets);
        }
        if kind.skin.is_some() || kind.morph_targets > 0 {
            // Its sphere is then around the posed base mesh alone.
            kind.base_radius_share = 1.0;
        }
    }

    fn add_level(
        &mut self,
        mesh: Option<Handle<Mesh>>,
        material: Option<Handle<Material>>,
        skinned: bool,
        assets: &Assets,
    ) {
        let key = BatchKey { material, mesh, skinned, mirrored: false };
        let batch = self.batch_indices.entry(key).or_insert_with(|| {
            self.batches.push((key, Needs::of(&key, assets)));
            self.batches.len() as u32 - 1
        });
        self.levels.push(Some(*batch));
    }
}
