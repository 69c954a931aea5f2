use std::fmt::{self, Display, Write};

use tierra_core::{Asset, Color, Component, Handle};

use super::Anchor;

/// The component that shows text. All texts together are two draw calls, whatever their fonts.
///
/// ```
/// use tierra_core::{Color, World};
/// use tierra_render::{Anchor, Text};
///
/// let mut world = World::new();
/// let score = world.spawn_cosmetic(None, Text::new("0", 32.0).with_anchor(Anchor::screen(1.0, 0.0)))?;
/// world.get_mut::<Text>(score).unwrap().set(format_args!("{} points", 120));
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Text {
    /// It breaks only where it has a line end.
    pub content: String,
    /// Without one, or until that is loaded, it is Noto Sans Bold, which has Latin, Greek and Cyrillic.
    pub font: Option<Handle<Font>>,
    /// The font's size: the height of an em.
    pub size: f32,
    /// Of the letters. Its alpha fades the outline too.
    pub color: Color,
    /// The width of the outline, as a share of `size`, up to 1/8.
    pub outline: f32,
    /// Of the outline.
    pub outline_color: Color,
    /// Where it is.
    pub anchor: Anchor,
}

impl Component for Text {}

impl Text {
    /// White text at its entity.
    pub fn new(content: impl Display, size: f32) -> Self {
        let (content, anchor) = (content.to_string(), Anchor::default());
        Self {
            content,
            font: None,
            size,
            color: Color::WHITE,
            outline: 0.0,
            outline_color: Color::BLACK,
            anchor,
        }
    }

    /// Replaces the content, in the memory that it has.
    pub fn set(&mut self, content: impl Display) {
        self.content.clear();
        _ = write!(self.content, "{content}");
    }

    /// Sets [`Text::font`].
    #[must_use]
    pub fn with_font(self, font: Handle<Font>) -> Self {
        Self { font: Some(font), ..self }
    }

    /// Sets [`Text::outline`] and [`Text::outline_color`].
    #[must_use]
    pub fn with_outline(self, outline: f32, outline_color: Color) -> Self {
        Self { outline, outline_color, ..self }
    }

    /// Sets [`Text::color`].
    #[must_use]
    pub fn with_color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Sets [`Text::anchor`].
    #[must_use]
    pub fn with_anchor(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }
}

/// A TrueType or OpenType font, as an asset.
#[derive(Clone)]
pub struct Font(pub(crate) harfrust::Font);

impl Asset for Font {
    const KIND: &str = "font";
}

/// Why some bytes are no [`Font`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FontError {
    /// They are of another format, or damaged.
    #[error("it is not a TrueType or OpenType font (a WOFF file must be unpacked first)")]
    NotAFont,
    /// The font has only bitmaps, or has been cut short.
    #[error("the font has no outlines")]
    NoOutlines,
}

impl Font {
    /// The font in the bytes of a `.ttf` or `.otf` file, or the first in those of a `.ttc`.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Result<Self, FontError> {
        let font = harfrust::Font::new(bytes.into(), 0)
            .filter(|font| font.units_per_em() > 0)
            .ok_or(FontError::NotAFont)?;
        font.outline_glyphs().source().ok_or(FontError::NoOutlines)?;
        Ok(Self(font))
    }

    pub(crate) fn built_in() -> Self {
        Self(harfrust::Font::new(notosans::BOLD_TTF, 0).expect("it is a font"))
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Font({} glyphs)", self.0.num_glyphs())
    }
}
