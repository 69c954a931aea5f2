use bytemuck::bytes_of;
use tierra_core::{Sampler, World, Wrap, drawing::Drawn};
use wgpu::{BindingResource, BufferUsages};

use super::{Lights, ShadowMap, Shot, uniform::ViewUniform};
use crate::{
    RenderError, RenderSettings,
    context::{Context, Elastic},
    error::check_size,
    resources::Resources,
};

/// The objects that a camera's bind group was made of, which can be replaced.
type Bound = ([wgpu::Buffer; 2], [wgpu::TextureView; 4]);

/// What the shaders read about one camera and its cascades.
pub(crate) struct CameraBindings {
    uniform: wgpu::Buffer,
    lights: Elastic,
    masks: Elastic,
    group: Option<(Bound, wgpu::BindGroup)>,
    /// The uniform alone.
    pub bare: wgpu::BindGroup,
    /// For its cascades, and then for its tiles.
    shadows: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
}

fn uniform_buffer(context: &Context) -> wgpu::Buffer {
    let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
    context.buffer("view", size_of::<ViewUniform>() as u64, usage)
}

impl CameraBindings {
    pub fn new(context: &Context) -> Self {
        let uniform = uniform_buffer(context);
        Self {
            bare: context.bind(&context.layouts.cascade, [uniform.as_entire_binding()]),
            uniform,
            lights: Elastic::new(context, "lights", BufferUsages::STORAGE),
            masks: Elastic::new(context, "light masks", BufferUsages::STORAGE),
            group: None,
            shadows: Vec::new(),
        }
    }

    /// Uploads the shot's values, and returns the camera's bind group.
    pub fn update(
        &mut self,
        (context, resources): (&Context, &mut Resources),
        world: &World,
        shot: &Shot,
        (lights, settings): (&mut Lights, &RenderSettings),
        (shadow_map, behind_glass): (&ShadowMap, Option<&wgpu::TextureView>),
    ) -> Result<wgpu::BindGroup, RenderError> {
        lights.assign(shot, settings);
        let light_bytes = size_of_val(&lights.shown[..]) as u64;
        check_size(
            || "the list of lights, in bytes,".into(),
            light_bytes,
            context.most_storage_bytes(),
        )?;
        self.lights.replace(context, &lights.shown);
        self.masks.replace(context, &lights.masks);

        let (sky, sky_colors) =
            resources.skies.get(context, world, &mut resources.textures, &shot.environment);
        let mut uniform =
            ViewUniform::new(shot, lights, sky_colors, Drawn::of(world).cosmetic_time());
        context.queue.write_buffer(&self.uniform, 0, bytes_of(&uniform));
        let cascades = shot.cascades.iter().flatten().map(|it| (it.clip_from_world, 1));
        for (index, shadow) in
            cascades.chain(shot.tiles.iter().map(|it| (it.clip_from_world, 0))).enumerate()
        {
            if index == self.shadows.len() {
                let buffer = uniform_buffer(context);
                let group = context.bind(&context.layouts.cascade, [buffer.as_entire_binding()]);
                self.shadows.push((buffer, group));
            }
            (uniform.clip_from_world, uniform.flattens) = shadow;
            context.queue.write_buffer(&self.shadows[index].0, 0, bytes_of(&uniform));
        }

        let buffers = [self.lights.buffer.clone(), self.masks.buffer.clone()];
        let bound = (
            buffers,
            [
                shadow_map.all.clone(),
                sky.sharp,
                sky.blurred,
                behind_glass.unwrap_or(&resources.textures.blank).clone(),
            ],
        );
        self.group.take_if(|(before, _)| *before != bound);
        let (_, group) = self.group.get_or_insert_with(|| {
            let mut panorama = Sampler::default();
            panorama.wrap_v = Wrap::Clamp;
            let panorama = resources.textures.sampler(context, panorama);
            let ([lights, masks], [shadows, sharp, blurred, behind_glass]) = &bound;
            let resources = [
                self.uniform.as_entire_binding(),
                lights.as_entire_binding(),
                masks.as_entire_binding(),
                BindingResource::TextureView(shadows),
                BindingResource::Sampler(&shadow_map.sampler),
                BindingResource::TextureView(sharp),
                BindingResource::TextureView(blurred),
                BindingResource::Sampler(&panorama),
                BindingResource::TextureView(&resources.specular_albedo),
                BindingResource::TextureView(behind_glass),
            ];
            let group = context.bind(&context.layouts.camera, resources);
            (bound, group)
        });
        Ok(group.clone())
    }

    pub fn shadow(&self, index: usize) -> &wgpu::BindGroup {
        &self.shadows[index].1
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.lights.buffer.size() + self.masks.buffer.size()
    }
}
