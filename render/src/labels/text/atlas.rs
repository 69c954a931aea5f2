//! One picture of all glyphs, each as the distance to its edge, which is sharp at any size (Green, "Improved Alpha-Tested
//! Magnification for Vector Textures and Special Effects", 2007).

use ab_glyph_rasterizer::{Rasterizer, point};
use harfrust::font::glyph::outline::{DrawMemory, DrawOptions, PathElement};
use sdf_glyph_renderer::BitmapGlyph;
use tierra_core::glam::{UVec2, Vec2};
use wgpu::{TextureFormat, TextureUsages};

use crate::{
    Font,
    context::{Context, texture_bytes, texture_descriptor},
};

pub(super) const TEXELS_PER_EM: f32 = 64.0;
/// As in `label.wgsl`.
const FIELD_REACH: u32 = 10;
/// Within what every device allows.
const WIDTH: u32 = 4096;
const MOST_ROWS: u32 = 8192;
pub(super) const MOST_BYTES: u64 = WIDTH as u64 * MOST_ROWS as u64;
/// A glyph with a longer side is a fault of its font, and is left out.
const LONGEST_SIDE: f32 = 16.0 * TEXELS_PER_EM;

/// A glyph's field.
pub(super) struct Field {
    /// From its origin to its top left corner, to the right and down, in texels.
    pub corner: Vec2,
    pub size: UVec2,
    texels: Vec<u8>,
}

impl Field {
    /// `None` for a glyph with nothing to draw, such as a space.
    pub fn new(Font(font): &Font, glyph: u32) -> Option<Self> {
        let (mut path, options) = (Vec::new(), DrawOptions::new().with_ppem(Some(TEXELS_PER_EM)));
        font.outline_glyphs()
            .get(glyph.into())?
            .draw(&options, DrawMemory::Scratch, &mut path)
            .ok()?;
        let all = path.iter().flat_map(|element| points(element).into_iter().flatten());
        let (least, most) =
            all.fold((Vec2::MAX, Vec2::MIN), |(least, most), at| (least.min(at), most.max(at)));
        let corner = least.floor() - FIELD_REACH as f32;
        let size = Some(most.ceil() + FIELD_REACH as f32 - corner)
            .filter(|it| it.min_element() > 0.0 && it.max_element() <= LONGEST_SIDE)?;

        let (width, height) = (size.x as usize, size.y as usize);
        let (mut raster, mut start, mut pen) =
            (Rasterizer::new(width, height), point(0.0, 0.0), point(0.0, 0.0));
        for element in path.iter().chain([&PathElement::Close]) {
            let [first, second, end] =
                points(element).map(|at| at.map(|at| point(at.x - corner.x, at.y - corner.y)));
            let end = end.unwrap_or(start);
            match (element, first, second) {
                (PathElement::MoveTo { .. }, ..) => {
                    raster.draw_line(pen, std::mem::replace(&mut start, end))
                }
                (_, Some(first), Some(second)) => raster.draw_cubic(pen, first, second, end),
                (_, Some(first), None) => raster.draw_quad(pen, first, end),
                _ => raster.draw_line(pen, end),
            }
            pen = end;
        }
        let mut cover = vec![0; width * height];
        raster.for_each_pixel(|at, share| cover[at] = (share * 255.0 + 0.5) as u8);
        let distances =
            BitmapGlyph::new(cover, width, height, 0).ok()?.render_sdf(FIELD_REACH as usize);
        let texels =
            distances.iter().map(|outside| ((1.0 - outside) * 127.5 + 0.5) as u8).collect();
        Some(Self { corner, size: size.as_uvec2(), texels })
    }
}

/// Its control points and its end, with Y down.
fn points(element: &PathElement) -> [Option<Vec2>; 3] {
    let at = |x: f32, y: f32| Some(Vec2::new(x, -y));
    match *element {
        PathElement::MoveTo { x, y } | PathElement::LineTo { x, y } => [None, None, at(x, y)],
        PathElement::QuadTo { cx0, cy0, x, y } => [at(cx0, cy0), None, at(x, y)],
        PathElement::CurveTo { cx0, cy0, cx1, cy1, x, y } => [at(cx0, cy0), at(cx1, cy1), at(x, y)],
        PathElement::Close => [None; 3],
    }
}

/// Fields stand on shelves, from the top down.
#[derive(Default)]
pub(crate) struct Atlas {
    texels: Vec<u8>,
    /// Where the next may go.
    cursor: UVec2,
    /// The first row that the GPU lacks, if any.
    unsent: Option<u32>,
    on_gpu: Option<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl Atlas {
    /// Returns its top left corner, unless the atlas is full.
    pub(super) fn add(&mut self, field: &Field) -> Option<UVec2> {
        let at = if self.cursor.x + field.size.x <= WIDTH {
            self.cursor
        } else {
            UVec2::new(0, self.rows())
        };
        let rows = Some(self.rows().max(at.y + field.size.y)).filter(|&rows| rows <= MOST_ROWS)?;
        self.texels.resize((rows * WIDTH) as usize, 0);
        for (y, row) in (at.y..).zip(field.texels.chunks(field.size.x as usize)) {
            self.texels[(y * WIDTH + at.x) as usize..][..row.len()].copy_from_slice(row);
        }
        self.cursor = at + UVec2::X * field.size.x;
        self.unsent.get_or_insert(at.y);
        Some(at)
    }

    pub(super) fn upload(&mut self, context: &Context) {
        let (Some(mut first), rows) = (self.unsent.take(), self.rows()) else { return };
        self.on_gpu.take_if(|(view, _)| view.texture().height() < rows);
        let (view, _) = self.on_gpu.get_or_insert_with(|| {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            let descriptor = texture_descriptor(
                "glyphs",
                [WIDTH, rows.next_power_of_two()],
                TextureFormat::R8Unorm,
                usage,
            );
            let view = context.device.create_texture(&descriptor).create_view(&Default::default());
            first = 0;
            (view.clone(), context.bind_filtered(&view, &context.smooth_sampler))
        });
        context.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: 0, y: first, z: 0 },
                ..view.texture().as_image_copy()
            },
            &self.texels[(first * WIDTH) as usize..],
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(WIDTH), ..Default::default() },
            wgpu::Extent3d { width: WIDTH, height: rows - first, depth_or_array_layers: 1 },
        );
    }

    pub fn bindings(&self) -> Option<&wgpu::BindGroup> {
        self.on_gpu.as_ref().map(|(_, bindings)| bindings)
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.on_gpu.as_ref().map_or(0, |(view, _)| texture_bytes(view))
    }

    fn rows(&self) -> u32 {
        self.texels.len() as u32 / WIDTH
    }
}
