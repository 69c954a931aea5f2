use crate::RenderError;

/// The texture view that a frame is drawn into, or nothing, as for a minimised window.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) view: Option<wgpu::TextureView>,
    format: wgpu::TextureFormat,
}

impl Target {
    /// A target of zero size.
    pub const EMPTY: Self = Self { view: None, format: wgpu::TextureFormat::Rgba8UnormSrgb };

    /// A view of the first level of a 2D texture that can be rendered to, with one sample a pixel.
    ///
    /// sRGB and `Rgba16Float` formats get linear colour. Other formats get sRGB-encoded colour,
    /// and so blend less exactly.
    pub fn new(view: &wgpu::TextureView) -> Self {
        Self { view: Some(view.clone()), format: view.texture().format() }
    }

    /// Gives the view's format, where that is not its texture's.
    #[must_use]
    pub fn with_format(self, format: wgpu::TextureFormat) -> Self {
        Self { format, ..self }
    }

    /// The view, unless the target is empty.
    pub fn view(&self) -> Option<&wgpu::TextureView> {
        self.view.as_ref()
    }

    /// The view's format.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.format
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.view.as_ref().map_or([0; 2], |view| [view.texture().width(), view.texture().height()])
    }

    pub(crate) fn check(&self) -> Result<(), RenderError> {
        use wgpu::TextureFormatFeatureFlags as Flags;
        let Some(texture) = self.view.as_ref().map(wgpu::TextureView::texture) else {
            return Ok(());
        };
        let abilities = self.format.guaranteed_format_features(wgpu::Features::empty()).flags;
        let cause = if !texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT) {
            "its texture lacks the usage RENDER_ATTACHMENT".into()
        } else if texture.sample_count() > 1 {
            "it has several samples a pixel; give the texture that it resolves to".into()
        } else if !abilities.contains(Flags::BLENDABLE | Flags::MULTISAMPLE_RESOLVE) {
            format!("its format, {:?}, cannot be blended and resolved", self.format)
        } else {
            return Ok(());
        };
        Err(RenderError::Target(cause))
    }
}
