//! A copy of egui's textures. egui sends each only once, and a new device needs them again.

use std::{collections::HashMap, sync::Arc};

use egui::{ImageData, TextureId, TexturesDelta, epaint::ImageDelta};
use tierra_render::Gpu;

/// Past this many waiting patches, as in a hidden window, a texture is sent whole.
const MOST_PATCHES: usize = 32;

struct Kept {
    whole: ImageDelta,
    /// What the painter's texture lacks. `None` if it needs all of it.
    patches: Option<Vec<ImageDelta>>,
    is_on_device: bool,
}

#[derive(Default)]
pub(super) struct Textures {
    kept: HashMap<TextureId, Kept>,
    /// Freed by the last layout, whose shapes may still use them.
    expiring: Vec<TextureId>,
    /// Gone, but still on the device.
    freed: Vec<TextureId>,
}

impl Textures {
    pub fn follow(&mut self, mut changes: TexturesDelta) {
        for id in self.expiring.drain(..) {
            self.freed.extend(self.kept.remove(&id).filter(|kept| kept.is_on_device).map(|_| id));
        }
        self.expiring.extend(changes.free.drain());
        for (id, deltas) in changes.set.drain() {
            deltas.into_iter().for_each(|delta| self.apply(id, delta));
        }
    }

    fn apply(&mut self, id: TextureId, delta: ImageDelta) {
        let kept = self.kept.get_mut(&id);
        let Some([left, top]) = delta.pos else {
            let is_on_device = kept.is_some_and(|kept| kept.is_on_device);
            self.kept.insert(id, Kept { whole: delta, patches: None, is_on_device });
            return;
        };
        let Some(kept) = kept else { return };
        let (ImageData::Color(whole), ImageData::Color(patch)) =
            (&mut kept.whole.image, &delta.image);
        let width = whole.width();
        let rows = Arc::make_mut(whole).pixels_mut().chunks_mut(width.max(1)).skip(top);
        for (row, new) in rows.zip(patch.pixels().chunks(patch.width().max(1))) {
            row.iter_mut().skip(left).zip(new).for_each(|(old, new)| *old = *new);
        }
        kept.whole.options = delta.options;
        kept.patches.take_if(|patches| patches.len() >= MOST_PATCHES);
        if let Some(patches) = &mut kept.patches {
            patches.push(delta);
        }
    }

    pub fn forget_device(&mut self) {
        self.freed.clear();
        self.kept.values_mut().for_each(|kept| (kept.patches, kept.is_on_device) = (None, false));
    }

    /// Brings the painter's textures up to date.
    pub fn upload(&mut self, gpu: &Gpu, painter: &mut egui_wgpu::Renderer) {
        self.freed.drain(..).for_each(|id| painter.free_texture(&id));
        for (&id, kept) in &mut self.kept {
            let patches = kept.patches.replace(Vec::new());
            for delta in patches.as_deref().unwrap_or(std::slice::from_ref(&kept.whole)) {
                painter.update_texture(gpu.device(), gpu.queue(), id, delta);
            }
            kept.is_on_device = true;
        }
    }
}
