use tierra_core::{
    Assets, BlockFormat, Filter, Handle, Image, Pixels, Sampler, Texture, World, Wrap, glam::Vec4,
    jobs::Pool,
};
use wgpu::{TextureFormat, TextureUsages};

use super::{
    alpha,
    mipmaps::{Bytes, Encoding, Halves, Level},
};
use crate::{
    context::{Context, texture_bytes, texture_descriptor},
    map::HashMap,
};

/// What an image's texels are taken for. Each needs a texture of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    /// Linear values.
    Data,
    /// Colour, which bytes hold as sRGB.
    Color,
    /// Colour that counts by its alpha.
    Blended,
    /// Colour whose alpha is compared with a cutoff.
    Cutout,
}

pub(crate) struct Textures {
    /// With the image's revision.
    entries: HashMap<(Handle<Image>, Reading), (u64, wgpu::TextureView)>,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    /// Fills bindings that the shader does not read.
    pub blank: wgpu::TextureView,
    pub gpu_bytes: u64,
    pub uploads: u64,
}

impl Textures {
    pub fn new(context: &Context) -> Self {
        let texel = Level { size: [1, 1], texels: vec![[u8::MAX; 4]].into() };
        let blank = upload(context, TextureFormat::Rgba8Unorm, &[texel]);
        Self {
            entries: HashMap::default(),
            samplers: HashMap::default(),
            blank,
            gpu_bytes: 0,
            uploads: 0,
        }
    }

    pub fn follow(&mut self, assets: &Assets) {
        self.entries.retain(|(image, _), (revision, _)| assets.revision(*image) == Some(*revision));
        self.gpu_bytes = self.entries.values().map(|(_, view)| texture_bytes(view)).sum();
    }

    /// The image's texture, if it is loaded. One that is larger than the device allows is shrunk.
    pub fn get(
        &mut self,
        context: &Context,
        world: &World,
        handle: Handle<Image>,
        reading: Reading,
    ) -> Option<wgpu::TextureView> {
        let (image, revision) = (world.assets().get(handle)?, world.assets().revision(handle)?);
        let reading = match (image.pixels(), reading) {
            (Pixels::Rgba8(_), _) | (Pixels::Rgba32F(_), Reading::Blended | Reading::Cutout) => {
                reading
            }
            _ => Reading::Color,
        };
        // Blocks bring their own mipmaps, so alpha makes no difference to them.
        let reading = if reading != Reading::Data && block_format(context, image).is_some() {
            Reading::Color
        } else {
            reading
        };
        let (_, view) = self.entries.entry((handle, reading)).or_insert_with(|| {
            self.uploads += 1;
            let view = create(context, world.pool(), image, reading);
            self.gpu_bytes += texture_bytes(&view);
            (revision, view)
        });
        Some(view.clone())
    }

    /// What stands for `texture` in a bind group.
    pub fn bound(
        &mut self,
        context: &Context,
        world: &World,
        texture: Option<Texture>,
        reading: Reading,
    ) -> (wgpu::TextureView, wgpu::Sampler) {
        let view = texture.and_then(|it| self.get(context, world, it.image, reading));
        (
            view.unwrap_or_else(|| self.blank.clone()),
            self.sampler(context, texture.map(|it| it.sampler).unwrap_or_default()),
        )
    }

    /// Shares what `other` has and this lacks, but for the pictures that its cameras draw into.
    pub fn absorb(&mut self, other: &Textures) {
        other
            .entries
            .iter()
            .filter(|(_, (_, view))| {
                !view.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT)
            })
            .for_each(|(&key, entry)| _ = self.entries.entry(key).or_insert_with(|| entry.clone()));
    }

    pub fn sampler(&mut self, context: &Context, sampler: Sampler) -> wgpu::Sampler {
        let address = |wrap| match wrap {
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            _ => wgpu::AddressMode::Repeat,
        };
        let filter = |filter| match filter {
            Filter::Nearest => wgpu::FilterMode::Nearest,
            Filter::Linear => wgpu::FilterMode::Linear,
        };
        let create = || {
            context.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: address(sampler.wrap_u),
                address_mode_v: address(sampler.wrap_v),
                mag_filter: filter(sampler.magnify),
                min_filter: filter(sampler.minify),
                mipmap_filter: match sampler.mipmaps {
                    Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
                    _ => wgpu::MipmapFilterMode::Nearest,
                },
                // Above 0, so that `minify` still applies, but rounding to the first level.
                lod_max_clamp: if sampler.mipmaps.is_some() { 32.0 } else { 0.25 },
                ..Default::default()
            })
        };
        self.samplers.entry(sampler).or_insert_with(create).clone()
    }
}

fn create(context: &Context, pool: &Pool, image: &Image, reading: Reading) -> wgpu::TextureView {
    if let Some(view) = upload_blocks(context, image, reading) {
        return view;
    }
    let size = [image.width(), image.height()];
    let limit = context.limits.max_texture_dimension_2d;
    match image.pixels() {
        Pixels::Rgba8(bytes) => {
            let (level, srgb) =
                (Level { size, texels: bytes.as_chunks().0.into() }, reading != Reading::Data);
            let format =
                if srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
            upload(context, format, &levels(level, &Bytes::new(srgb), reading, limit, pool))
        }
        Pixels::Rgba32F(floats) => {
            let levels = levels(to_halves(size, floats), &Halves, reading, limit, pool);
            upload(context, TextureFormat::Rgba16Float, &levels)
        }
        _ => {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
            let shrink = size[0].max(size[1]).div_ceil(limit);
            let size = size.map(|side| side.div_ceil(shrink));
            let descriptor =
                texture_descriptor("rendered", size, TextureFormat::Rgba8UnormSrgb, usage);
            context.device.create_texture(&descriptor).create_view(&Default::default())
        }
    }
}

/// The best form of its blocks that the device reads. wgpu takes only whole ones at the first level.
fn block_format(context: &Context, image: &Image) -> Option<(BlockFormat, TextureFormat)> {
    let fits =
        |side: u32| side.is_multiple_of(4) && side <= context.limits.max_texture_dimension_2d;
    image.blocks().filter(|_| fits(image.width()) && fits(image.height()))?;
    let astc =
        TextureFormat::Astc { block: wgpu::AstcBlock::B4x4, channel: wgpu::AstcChannel::Unorm };
    let formats = [
        (BlockFormat::Bc7, TextureFormat::Bc7RgbaUnorm),
        (BlockFormat::Astc, astc),
        (BlockFormat::Etc2, TextureFormat::Etc2Rgba8Unorm),
    ];
    formats
        .into_iter()
        .find(|(_, format)| context.device.features().contains(format.required_features()))
}

fn upload_blocks(context: &Context, image: &Image, reading: Reading) -> Option<wgpu::TextureView> {
    let (kind, format) = block_format(context, image)?;
    let all = image.blocks()?.levels(kind)?;
    let whole = |(level, bytes): (u32, _)| {
        let size =
            [image.width(), image.height()].map(|side| (side >> level).max(1).next_multiple_of(4));
        let blocks = <[u8]>::as_chunks::<16>(bytes).0;
        (blocks.len() == (size[0] / 4 * size[1] / 4) as usize)
            .then_some(Level { size, texels: blocks.into() })
    };
    let numbered =
        (0..=image.width().max(image.height()).ilog2()).zip(all.iter().map(Vec::as_slice));
    let levels =
        numbered.map(whole).collect::<Option<Vec<_>>>().filter(|levels| !levels.is_empty())?;
    Some(upload(
        context,
        if reading == Reading::Data { format } else { format.add_srgb_suffix() },
        &levels,
    ))
}

/// The mipmaps with no side above `limit`.
fn levels<'a, E: Encoding>(
    first: Level<'a, E::Texel>,
    encoding: &E,
    reading: Reading,
    limit: u32,
    pool: &Pool,
) -> Vec<Level<'a, E::Texel>> {
    let mut levels = match reading {
        Reading::Blended => alpha::blended_chain(first, encoding, pool),
        Reading::Cutout => alpha::masked_chain(first, encoding, pool),
        _ => first.chain(encoding, pool).collect(),
    };
    levels.retain(|level| level.size.iter().all(|&side| side <= limit));
    levels
}

pub(super) fn to_halves(size: [u32; 2], floats: &[f32]) -> Level<'static, [u16; 4]> {
    let texels = floats.as_chunks().0.iter().map(|&texel| Halves.encode(Vec4::from_array(texel)));
    Level { size, texels: texels.collect() }
}

/// A texture with these mipmap levels.
pub(super) fn upload<T: bytemuck::Pod>(
    context: &Context,
    format: TextureFormat,
    levels: &[Level<'_, T>],
) -> wgpu::TextureView {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let texture = context.device.create_texture(&wgpu::TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..texture_descriptor("image", levels[0].size, format, usage)
    });
    for (mip_level, Level { size: [width, height], texels }) in (0..).zip(levels) {
        let bytes_per_row = Some(width / format.block_dimensions().0 * size_of::<T>() as u32);
        context.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            bytemuck::cast_slice(texels),
            wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
            wgpu::Extent3d { width: *width, height: *height, depth_or_array_layers: 1 },
        );
    }
    texture.create_view(&Default::default())
}
