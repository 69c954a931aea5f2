//! Text, bars and billboards: *labels*, which are drawn over the developed picture.

mod page;
mod plain;
mod quad;
mod sheet;
#[cfg(feature = "text")]
mod text;

pub(crate) use sheet::Sheet;
use tierra_core::{Material, Sprite, World, drawing::DrawnChanges};

use crate::{Bar, Billboard, RenderError, context::Context};

/// In the order of `KIND` in `label.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LabelKind {
    Billboard,
    Bar,
    Glyph,
}

#[derive(Default)]
pub(crate) struct Labels {
    /// By kind.
    sheets: [Sheet; 3],
    /// Those of the sprites and the materials.
    revisions: [u64; 2],
    #[cfg(feature = "text")]
    typesetter: text::Typesetter,
}

impl Labels {
    /// Uploads what has changed, and returns its bytes. `fault` gets what is left out.
    pub fn update(
        &mut self,
        context: &Context,
        world: &World,
        changes: &DrawnChanges,
        fault: &mut Option<RenderError>,
    ) -> u64 {
        profiling::scope!("labels");
        let (assets, [billboards, bars, _glyphs]) = (world.assets(), &mut self.sheets);
        let revisions = [assets.kind_revision::<Sprite>(), assets.kind_revision::<Material>()];
        billboards.survey::<Billboard>(
            world,
            std::mem::replace(&mut self.revisions, revisions) != revisions,
        );
        billboards.update::<Billboard>(world, assets, changes);
        bars.survey::<Bar>(world, false);
        bars.update::<Bar>(world, &(), changes);
        #[cfg(feature = "text")]
        if let Err(error) = self.typesetter.update(context, world, changes, _glyphs) {
            fault.get_or_insert(error);
        }
        let upload = |sheet: &mut Sheet| {
            sheet.upload(context).map_err(|error| _ = fault.get_or_insert(error)).ok()
        };
        self.sheets.iter_mut().filter_map(upload).sum()
    }

    /// Those that have anything to draw.
    pub fn sheets(&self) -> impl Iterator<Item = (LabelKind, &Sheet, &wgpu::BindGroup)> {
        let all =
            [LabelKind::Billboard, LabelKind::Bar, LabelKind::Glyph].into_iter().zip(&self.sheets);
        all.filter_map(|(kind, sheet)| Some((kind, sheet, sheet.bindings()?)))
    }

    /// The picture of all glyphs, if any has been drawn.
    pub fn atlas(&self) -> Option<&wgpu::BindGroup> {
        cfg_select! {
            feature = "text" => self.typesetter.atlas.bindings(),
            _ => None,
        }
    }

    pub fn gpu_bytes(&self) -> u64 {
        let sheets = self.sheets.iter().map(Sheet::gpu_bytes);
        #[cfg(feature = "text")]
        let sheets = sheets.chain([self.typesetter.atlas.gpu_bytes()]);
        sheets.sum()
    }
}
