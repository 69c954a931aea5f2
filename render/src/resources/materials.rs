use bytemuck::{Pod, Zeroable, bytes_of};
use tierra_core::{AlphaMode, Assets, Handle, Material, Sampler, Texture, UvSet, World};

use super::textures::{Reading, Textures};
use crate::{
    context::{Context, MATERIAL_SLOTS as SLOTS},
    map::HashMap,
};

fn readings(material: &Material) -> [Reading; SLOTS] {
    let base = match material.alpha_mode {
        AlphaMode::Mask if material.alpha_cutoff > 0.0 => Reading::Cutout,
        AlphaMode::Blend | AlphaMode::Add => Reading::Blended,
        _ => Reading::Color,
    };
    let (data, color) = (Reading::Data, Reading::Color);
    [base, data, data, data, color, data, color, data, data, data, data]
}

/// A bit for each slot whose image is loaded.
pub(crate) fn texture_mask(material: &Material, assets: &Assets) -> u16 {
    let bound = bound_images(material, assets);
    (0..SLOTS).map(|slot| u16::from(bound[slot].is_some()) << slot).sum()
}

/// The revision of each slot's image, which also identifies it, and its sampler.
fn bound_images(material: &Material, assets: &Assets) -> [Option<(u64, Sampler)>; SLOTS] {
    material.textures().map(|slot| Some((assets.revision(slot?.image)?, slot?.sampler)))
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
    head_on: [f32; 3],
    specular: f32,
    transmission: f32,
    haze: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    padding: [f32; 3],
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
        let (finish, [specular_color @ .., _]) =
            (&material.finish, material.finish.specular_color.to_array());
        // glTF has 0 stand for an index that reflects everything, and so does this.
        let head_on = ((finish.ior.max(0.0) - 1.0) / (finish.ior.max(0.0) + 1.0)).powi(2);
        Self {
            base_color: material.base_color.to_array(),
            emissive: emissive.map(|value| value * material.emissive_strength),
            alpha_cutoff: material.alpha_cutoff,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            parameters: material.parameters.map(Into::into),
            head_on: specular_color.map(|value| value * head_on),
            specular: finish.specular.clamp(0.0, 1.0),
            transmission: finish.transmission.clamp(0.0, 1.0),
            haze: (2.0 * finish.ior - 2.0).clamp(0.0, 1.0),
            clearcoat: finish.clearcoat.clamp(0.0, 1.0),
            clearcoat_roughness: finish.clearcoat_roughness,
            clearcoat_normal_scale: finish.clearcoat_normal_scale,
            padding: [0.0; 3],
            uv_maps: material.textures().map(|slot| slot.map(uv_map).unwrap_or_default()),
        }
    }
}

type Named<'a> = (Option<Handle<Material>>, &'a Material);

struct Entry {
    revision: Option<u64>,
    /// Whether `uniform` holds older values than the material.
    is_stale: bool,
    readings: [Reading; SLOTS],
    images: [Option<(u64, Sampler)>; SLOTS],
    uniform: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    /// Its first texture alone, for billboards.
    picture: Option<wgpu::BindGroup>,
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
        named: Named<'_>,
    ) -> &wgpu::BindGroup {
        &self.entry(context, world, textures, named).bindings
    }

    /// Those of its base colour texture alone.
    pub fn picture(
        &mut self,
        context: &Context,
        world: &World,
        textures: &mut Textures,
        named: Named<'_>,
    ) -> &wgpu::BindGroup {
        let entry = self.entry(context, world, textures, named);
        entry.picture.get_or_insert_with(|| {
            let (view, sampler) =
                textures.bound(context, world, named.1.base_color_texture, entry.readings[0]);
            context.bind_filtered(&view, &sampler)
        })
    }

    fn entry(
        &mut self,
        context: &Context,
        world: &World,
        textures: &mut Textures,
        (handle, material): Named<'_>,
    ) -> &mut Entry {
        let entry = self.entries.entry(handle).or_insert_with(|| {
            let usage = wgpu::BufferUsages::UNIFORM;
            let uniform = context.buffer_of("material", bytes_of(&Uniform::of(material)), usage);
            let (slots, readings) = (material.textures(), readings(material));
            let bound: [_; SLOTS] = std::array::from_fn(|index| {
                textures.bound(context, world, slots[index], readings[index])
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
                picture: None,
                uniform,
            }
        });
        // New values are written in place, so animating a material makes no GPU object.
        if std::mem::take(&mut entry.is_stale) {
            context.queue.write_buffer(&entry.uniform, 0, bytes_of(&Uniform::of(material)));
        }
        entry
    }

    pub fn gpu_bytes(&self) -> u64 {
        (self.entries.len() * size_of::<Uniform>()) as u64
    }
}
