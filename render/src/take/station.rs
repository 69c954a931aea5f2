use wgpu::BufferUsages;

use crate::{
    context::{Context, Elastic},
    culling::CameraCulling,
    scene::Sorted,
    view::{Attachments, CameraBindings, Film, Shot, TILES_PER_LAYER},
};

/// What one camera keeps between frames.
pub(crate) struct Station {
    pub bindings: CameraBindings,
    pub attachments: Attachments,
    pub film: Option<Film>,
    pub culling: CameraCulling,
    /// One for each layer of its lamps' shadows.
    pub lamp_cullings: Vec<CameraCulling>,
    pub sorted: Sorted,
    pub sorted_items: Elastic,
}

impl Station {
    pub fn new(context: &Context, shot: &Shot) -> Self {
        let attachments = Attachments::new(context, shot);
        Self {
            bindings: CameraBindings::new(context),
            culling: CameraCulling::new(context, Some(&attachments.depth)),
            attachments,
            film: None,
            lamp_cullings: Vec::new(),
            sorted: Sorted::default(),
            sorted_items: Elastic::new(context, "blended instances", BufferUsages::VERTEX),
        }
    }

    /// Has it hold what `shot` needs. `blank` is any small texture.
    pub fn fit(&mut self, context: &Context, shot: &Shot, blank: &wgpu::TextureView) {
        if !self.attachments.suit(shot) {
            *self = Self::new(context, shot);
        }
        self.film = shot
            .has_film()
            .then(|| self.film.take().unwrap_or_else(|| Film::new(context, shot, blank)));
        self.film.iter_mut().for_each(|film| film.fit(context, shot));
        let layers = shot.tiles.len().div_ceil(TILES_PER_LAYER).max(self.lamp_cullings.len());
        self.lamp_cullings.resize_with(layers, || CameraCulling::new(context, None));
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.bindings.gpu_bytes()
            + self.attachments.gpu_bytes()
            + self.film.as_ref().map_or(0, Film::gpu_bytes)
            + self.culling.gpu_bytes()
            + self.sorted_items.buffer.size()
    }
}
