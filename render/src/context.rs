//! The device, and the few shapes of wgpu object that the renderer makes on it.

use wgpu::{BindingType, ShaderStages};

use crate::scopes::Scopes;

/// Reversed float depth, for cameras and shadows alike.
pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// What a scene is drawn in before it is developed.
pub(crate) const LIGHT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// The textures of a material, as in `surface.wgsl`.
pub(crate) const MATERIAL_SLOTS: usize = 11;

#[derive(Clone)]
pub(crate) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub scopes: Scopes,
    pub layouts: Layouts,
    /// Linear, and clamped to the edge.
    pub smooth_sampler: wgpu::Sampler,
}

/// The bind groups of the shaders, with bindings numbered in order.
#[derive(Clone)]
pub(crate) struct Layouts {
    pub camera: wgpu::BindGroupLayout,
    pub cascade: wgpu::BindGroupLayout,
    /// Instance data, poses and lists.
    pub instances: wgpu::BindGroupLayout,
    pub morphs: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub picture: wgpu::BindGroupLayout,
    /// A picture and its sampler.
    pub filtered: wgpu::BindGroupLayout,
    /// For light with one sample a pixel, and with several.
    pub exposed: [wgpu::BindGroupLayout; 2],
    /// Quads and spots.
    pub labels: wgpu::BindGroupLayout,
    /// The three groups of `seats.wgsl`.
    pub sight: wgpu::BindGroupLayout,
    pub segment: wgpu::BindGroupLayout,
    pub dispatches: wgpu::BindGroupLayout,
    /// For depth with one sample a pixel, and with several.
    pub pyramid: [wgpu::BindGroupLayout; 2],
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        use wgpu::{TextureSampleType as Sample, TextureViewDimension as Dimension};
        let layout = |label, visibility, types: &[BindingType]| {
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            let descriptor =
                wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries };
            device.create_bind_group_layout(&descriptor)
        };
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = buffer(wgpu::BufferBindingType::Uniform);
        let storage = buffer(wgpu::BufferBindingType::Storage { read_only: true });
        let written = buffer(wgpu::BufferBindingType::Storage { read_only: false });
        let depth = |multisampled| BindingType::Texture {
            sample_type: Sample::Depth,
            view_dimension: Dimension::D2,
            multisampled,
        };
        let image = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let texture = image(Sample::Float { filterable: true }, Dimension::D2);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let shadows = image(Sample::Depth, Dimension::D2Array);
        let compare = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let camera = [
            uniform, storage, storage, shadows, compare, texture, texture, sampler, texture,
            texture,
        ];
        let light = |multisampled| BindingType::Texture {
            sample_type: Sample::Float { filterable: false },
            view_dimension: Dimension::D2,
            multisampled,
        };
        let material = [&[uniform], &[texture, sampler].repeat(MATERIAL_SLOTS)[..]].concat();
        Self {
            camera: layout("camera", ShaderStages::VERTEX_FRAGMENT, &camera),
            cascade: layout("cascade", ShaderStages::VERTEX_FRAGMENT, &[uniform]),
            instances: layout("instances", ShaderStages::VERTEX, &[storage; 3]),
            morphs: layout("morphs", ShaderStages::VERTEX, &[storage]),
            material: layout("material", ShaderStages::VERTEX_FRAGMENT, &material),
            picture: layout("picture", ShaderStages::FRAGMENT, &[texture]),
            filtered: layout("filtered", ShaderStages::FRAGMENT, &[texture, sampler]),
            exposed: [false, true]
                .map(|it| layout("exposed", ShaderStages::FRAGMENT, &[light(it)])),
            labels: layout("labels", ShaderStages::VERTEX, &[storage; 2]),
            sight: layout("sight", ShaderStages::COMPUTE, &[uniform, storage]),
            segment: layout(
                "segment",
                ShaderStages::COMPUTE,
                &[storage, storage, storage, written, written, written],
            ),
            dispatches: layout("dispatches", ShaderStages::COMPUTE, &[written]),
            pyramid: [false, true]
                .map(|it| layout("pyramid", ShaderStages::COMPUTE, &[uniform, written, depth(it)])),
        }
    }
}

impl Context {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (limits, layouts) = (device.limits(), Layouts::new(device));
        let linear = wgpu::FilterMode::Linear;
        let smooth_sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        Self {
            device: device.clone(),
            queue: queue.clone(),
            limits,
            scopes: Scopes::default(),
            layouts,
            smooth_sampler,
        }
    }

    /// The size of the largest storage buffer that the renderer makes.
    pub fn most_storage_bytes(&self) -> u64 {
        // Far larger ones would take more workgroups to fill than a dispatch may have.
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(128 << 20)
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let label = Some(label);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn buffer_of(
        &self,
        label: &str,
        contents: &[u8],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        // Not `create_buffer_init`, which panics once the device is lost.
        let buffer =
            self.buffer(label, contents.len() as u64, usage | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    pub fn shader(&self, label: &str, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
    }

    pub fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let descriptor =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        self.device.create_pipeline_layout(&descriptor)
    }

    pub fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry: &str,
        groups: &[&wgpu::BindGroupLayout],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&self.pipeline_layout(groups)),
            module,
            entry_point: Some(entry),
            // No shader reads shared memory before writing it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    pub fn bind_filtered(
        &self,
        view: &wgpu::TextureView,
        sampler: &wgpu::Sampler,
    ) -> wgpu::BindGroup {
        self.bind(
            &self.layouts.filtered,
            [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)],
        )
    }

    pub fn bind<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource<'_>; N],
    ) -> wgpu::BindGroup {
        let mut next = 0;
        let entries = resources.map(|resource| {
            next += 1;
            wgpu::BindGroupEntry { binding: next - 1, resource }
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

/// A plain 2D texture, to be adjusted with struct update syntax.
pub(crate) fn texture_descriptor(
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

/// The memory of the view's whole texture, without the driver's padding.
pub(crate) fn texture_bytes(view: &wgpu::TextureView) -> u64 {
    let texture = view.texture();
    let level = |level| texture.size().mip_level_size(level, texture.dimension());
    let levels = (0..texture.mip_level_count()).map(level);
    let bytes: u64 = levels.map(|size| texture.format().theoretical_memory_footprint(size)).sum();
    bytes * u64::from(texture.sample_count())
}

/// A buffer that is replaced when its contents outgrow it, or use little of it.
pub(crate) struct Elastic {
    label: &'static str,
    pub buffer: wgpu::Buffer,
}

impl Elastic {
    const LEAST_BYTES: u64 = 1024;

    pub fn new(context: &Context, label: &'static str, usage: wgpu::BufferUsages) -> Self {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        Self { label, buffer: context.buffer(label, Self::LEAST_BYTES, usage) }
    }

    /// Makes room for `size` bytes, as far as the device allows. Says whether the contents were lost.
    pub fn fit(&mut self, context: &Context, size: u64) -> bool {
        let is_bound = self.buffer.usage().contains(wgpu::BufferUsages::STORAGE);
        let most =
            if is_bound { context.most_storage_bytes() } else { context.limits.max_buffer_size };
        let size = size.clamp(Self::LEAST_BYTES, most);
        let is_replaced = !(size..size * 8).contains(&self.buffer.size());
        if is_replaced {
            // Small ones double, and large ones waste at most an eighth.
            let step =
                size.next_power_of_two().div_ceil(16).max(size.next_power_of_two().min(1 << 20));
            self.buffer = context.buffer(
                self.label,
                size.next_multiple_of(step).min(most),
                self.buffer.usage(),
            );
        }
        is_replaced
    }

    /// Makes the buffer start with `contents`, given that only the `changed` elements differ from
    /// the last call's. Returns the bytes uploaded.
    pub fn update<T: bytemuck::NoUninit>(
        &mut self,
        context: &Context,
        contents: &[T],
        mut changed: std::ops::Range<usize>,
    ) -> u64 {
        if self.fit(context, size_of_val(contents) as u64) {
            changed = 0..contents.len();
        }
        let offset = (changed.start * size_of::<T>()) as u64;
        let bytes: &[u8] = bytemuck::cast_slice(&contents[changed]);
        if !bytes.is_empty() {
            context.queue.write_buffer(&self.buffer, offset, bytes);
        }
        bytes.len() as u64
    }

    pub fn replace<T: bytemuck::NoUninit>(&mut self, context: &Context, contents: &[T]) -> u64 {
        self.update(context, contents, 0..contents.len())
    }
}
