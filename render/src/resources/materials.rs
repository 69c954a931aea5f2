use bytemuck::{Pod, Zeroable, bytes_of};
use tierra_core::{AlphaMode, Assets, Handle, Material, Sampler, Texture, UvSet, World};

use super::textures::{Reading, Textures};
use crate::{context::Context, map::HashMap};

const SLOTS: usize = 5;

fn readings(material: &Material) -> [Reading; SLOTS] {
    let base = match material.alpha_mode {
        AlphaMode::Mask if material.alpha_cutoff > 0.0 => Reading::Cutout,
        AlphaMode::Blend | AlphaMode::Add => Reading::Blended,
        _ => Reading::Color,
    };
    [base, Reading::Data, Reading::Data, Reading::Data, Reading::Color]
}

fn slots(material: &Material) -> [Option<Texture>; SLOTS] {
    [
        material.base_color_texture,
        material.metallic_roughness_texture,
        material.normal_texture,
        material.occlusion_texture,
        material.emissive_texture,
    ]
}

/// A bit for each slot whose image is loaded.
pub(crate) fn texture_mask(material: &Material, assets: &Assets) -> u8 {
    let bound = bound_images(material, assets);
    (0..SLOTS).map(|slot| u8::from(bound[slot].is_some()) << slot).sum()
}

/// The revision of each slot's image, which also identifies it, and its sampler.
fn bound_images(material: &Material, assets: &Assets) -> [Option<(u64, Sampler)>; SLOTS] {
    slots(material).map(|slot| Some((assets.revision(slot?.image)?, slot?.sampler)))
}

/// `Material` in `surface.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    base_color: [f32; 4],
    emissive: [f32; 3],
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    parameters: [[f32; 4]; 4],
    uv_maps: [[[f32; 4]; 2]; SLOTS],
}

impl Uniform {
    fn of(material: &Material) -> Self {
        let uv_map = |texture: Texture| {
            let ((sin, cos), scale) = (texture.rotation.sin_cos(), texture.scale);
            let second_set = f32::from(texture.uv_set == UvSet::Second);
            let mipmapped = f32::from(texture.sampler.mipmaps.is_some());
            [
                [cos * scale.x, sin * scale.y, texture.offset.x, second_set],
                [-sin * scale.x, cos * scale.y, texture.offset.y, mipmapped],
            ]
        };
        let [emissive @ .., _] = material.emissive.to_array();
        Self {
            base_color: material.base_color.to_array(),
            emissive: emissive.map(|value| value * material.emissive_strength),
            alpha_cutoff: material.alpha_cutoff,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            parameters: material.parameters.map(Into::into),
            uv_maps: slots(material).map(|slot| slot.map(uv_map).unwrap_or_default()),
        }
    }
}

struct Entry {
    revision: Option<u64>,
    /// Whether `uniform` holds older values than the material.
    is_stale: bool,
    readings: [Reading; SLOTS],
    images: [Option<(u64, Sampler)>; SLOTS],
    uniform: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

#[derive(Default)]
pub(crate) struct Materials {
    /// `None` is the default material.
    entries: HashMap<Option<Handle<Material>>, Entry>,
}

impl Materials {
    pub fn follow(&mut self, assets: &Assets) {
        self.entries.retain(|handle, entry| {
            let Some(handle) = *handle else { return true };
            let Some(material) = assets.get(handle) else { return false };
            let revision = assets.revision(handle);
            entry.is_stale |= std::mem::replace(&mut entry.revision, revision) != revision;
            entry.images == bound_images(material, assets) && entry.readings == readings(material)
        });
    }

    /// The bindings of `material`, which is what `handle` names.
    pub fn get(
        &mut self,
        context: &Context,
        world: &World,
        textures: &mut Textures,
        (handle, material): (Option<Handle<Material>>, &Material),
    ) -> &wgpu::BindGroup {
        let entry = self.entries.entry(handle).or_insert_with(|| {
            let usage = wgpu::BufferUsages::UNIFORM;
            let uniform = context.buffer_of("material", bytes_of(&Uniform::of(material)), usage);
            let (slots, readings) = (slots(material), readings(material));
            let bound: [_; SLOTS] = std::array::from_fn(|index| {
                let slot = slots[index];
                let view =
                    slot.and_then(|s| textures.get(context, world, s.image, readings[index]));
                let sampler =
                    textures.sampler(context, slot.map(|s| s.sampler).unwrap_or_default());
                (view.unwrap_or_else(|| textures.blank.clone()), sampler)
            });
            let resources: [_; 1 + 2 * SLOTS] = std::array::from_fn(|binding| match binding {
                0 => uniform.as_entire_binding(),
                _ if binding % 2 == 1 => wgpu::BindingResource::TextureView(&bound[binding / 2].0),
                _ => wgpu::BindingResource::Sampler(&bound[binding / 2 - 1].1),
            });
            Entry {
                revision: handle.and_then(|handle| world.assets().revision(handle)),
                is_stale: false,
                readings,
                images: bound_images(material, world.assets()),
                bindings: context.bind(&context.layouts.material, resources),
                uniform,
            }
        });
        // New values are written in place, so animating a material makes no GPU object.
        if std::mem::take(&mut entry.is_stale) {
            context.queue.write_buffer(&entry.uniform, 0, bytes_of(&Uniform::of(material)));
        }
        &entry.bindings
    }

    pub fn gpu_bytes(&self) -> u64 {
        (self.entries.len() * size_of::<Uniform>()) as u64
    }
}
