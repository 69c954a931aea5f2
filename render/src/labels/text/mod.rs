//! Sets texts in their fonts. Each string is shaped once, however many show it, and each glyph is drawn once.

mod atlas;
mod shaping;

use tierra_core::{Handle, World, addon::Components, drawing::DrawnChanges, glam::Vec2};

use self::{
    atlas::{Atlas, Field, TEXELS_PER_EM},
    shaping::{Shaped, Shaper},
};
use super::{
    quad::{Label, Paint, Quad},
    sheet::Sheet,
};
use crate::{Anchor, Font, RenderError, Text, context::Context, map::HashMap};

/// Beyond this many letters, the strings that have been set are forgotten.
const MOST_KEPT_LETTERS: usize = 1 << 20;
/// An atlas that stays full is made afresh after this many frames, in case texts have gone.
const PATIENCE: u32 = 300;
const MOST_SHAPING_JOBS: usize = 16;
const LEAST_STRINGS_PER_JOB: usize = 64;
/// About how long it takes to shape a short string, and to draw a glyph.
const NANOS_TO_SHAPE: usize = 3000;
const NANOS_TO_DRAW: usize = 100_000;
const WIDEST_OUTLINE: f32 = 0.125;

/// A glyph in the atlas. Lengths are in ems, to the right and down.
#[derive(Clone, Copy)]
struct Letter {
    corner: Vec2,
    size: Vec2,
    /// Its place and its size there.
    paint: [u32; 2],
    line_width: f32,
}

struct Setting {
    letters: Box<[Letter]>,
    height: f32,
}

#[derive(Default)]
struct Face {
    settings: HashMap<Box<str>, Setting>,
    /// Each from its own origin. `None` has nothing to draw.
    glyphs: HashMap<u32, Option<Letter>>,
}

#[derive(Default)]
pub(super) struct Typesetter {
    pub atlas: Atlas,
    faces: HashMap<Option<Handle<Font>>, Face>,
    built_in: Option<Font>,
    shapers: Vec<Shaper>,
    /// That of the fonts.
    revision: u64,
    kept_letters: usize,
    /// Some glyph found no room.
    is_full: bool,
    full_frames: u32,
}

impl Typesetter {
    pub fn update(
        &mut self,
        context: &Context,
        world: &World,
        changes: &DrawnChanges,
        sheet: &mut Sheet,
    ) -> Result<(), RenderError> {
        let is_refonted = self.revision != world.assets().kind_revision::<Font>();
        if is_refonted {
            self.start_afresh(world);
        } else if self.kept_letters > MOST_KEPT_LETTERS {
            self.faces.values_mut().for_each(|face| face.settings.clear());
            self.kept_letters = 0;
        }
        let was_full = self.is_full;
        let has_news = self.set_all(world, changes, sheet, is_refonted);
        self.full_frames += u32::from(self.is_full);
        if self.is_full
            && (has_news && (!was_full || changes.since.is_none()) || self.full_frames > PATIENCE)
        {
            // Most of the atlas may be of texts that have gone.
            self.start_afresh(world);
            self.set_all(world, changes, sheet, true);
        }
        self.atlas.upload(context);
        let (what, limit) = ("the picture of the texts' glyphs, in bytes,", atlas::MOST_BYTES);
        if self.is_full {
            Err(RenderError::TooLarge { what: what.into(), size: limit + 1, limit })
        } else {
            Ok(())
        }
    }

    fn start_afresh(&mut self, world: &World) {
        *self = Self {
            revision: world.assets().kind_revision::<Font>(),
            built_in: self.built_in.take(),
            ..Self::default()
        };
    }

    /// Says whether any string was new.
    fn set_all(
        &mut self,
        world: &World,
        changes: &DrawnChanges,
        sheet: &mut Sheet,
        all: bool,
    ) -> bool {
        sheet.survey::<Text>(world, all);
        sheet.update::<Text>(world, self, changes);
        let wanting = sheet
            .pages
            .iter()
            .flat_map(|page| &page.wanting)
            .filter_map(|&index| Components::<Text>::of(world).get(index));
        let mut strings: Vec<_> =
            wanting.map(|text| (text.font, &*text.content, Shaped::default())).collect();
        if strings.is_empty() {
            return false;
        }
        strings.sort_unstable_by_key(|it| (it.0, it.1));
        strings.dedup_by_key(|it| (it.0, it.1));
        self.set(world, strings);
        sheet.update::<Text>(world, self, changes);
        true
    }

    fn set(&mut self, world: &World, mut strings: Vec<(Option<Handle<Font>>, &str, Shaped)>) {
        let built_in = &*self.built_in.get_or_insert_with(Font::built_in);
        let font = |handle: Option<Handle<Font>>| {
            handle.and_then(|it| world.assets().get(it)).unwrap_or(built_in)
        };
        let (nanos, each) = (
            strings.len() * NANOS_TO_SHAPE,
            strings.len().div_ceil(MOST_SHAPING_JOBS).max(LEAST_STRINGS_PER_JOB),
        );
        self.shapers.resize_with(MOST_SHAPING_JOBS, Shaper::default);
        world.pool().for_each_if_worth(
            nanos,
            strings.chunks_mut(each).zip(&mut self.shapers),
            |(strings, shaper)| {
                strings.iter_mut().for_each(|(handle, text, shaped)| {
                    *shaped = shaper.shape((*handle, font(*handle)), text)
                });
            },
        );

        let mut fresh = Vec::new();
        for (handle, _, shaped) in &strings {
            let face = self.faces.entry(*handle).or_default();
            for &(glyph, ..) in &shaped.glyphs {
                face.glyphs.entry(glyph).or_insert_with(|| {
                    fresh.push((*handle, glyph, None));
                    None
                });
            }
        }
        world.pool().for_each_if_worth(
            fresh.len() * NANOS_TO_DRAW,
            fresh.iter_mut(),
            |(handle, glyph, field)| *field = Field::new(font(*handle), *glyph),
        );
        for (handle, glyph, field) in
            fresh.into_iter().filter_map(|(handle, glyph, field)| Some((handle, glyph, field?)))
        {
            let letter = self.atlas.add(&field).map(|at| Letter {
                corner: field.corner / TEXELS_PER_EM,
                size: field.size.as_vec2() / TEXELS_PER_EM,
                paint: [at.x | at.y << 16, field.size.x | field.size.y << 12],
                line_width: 0.0,
            });
            self.is_full |= letter.is_none();
            self.faces.entry(handle).or_default().glyphs.insert(glyph, letter);
        }

        for (handle, text, Shaped { glyphs, height }) in strings {
            let face = self.faces.entry(handle).or_default();
            let letters = glyphs.iter().filter_map(|&(glyph, origin, line_width)| {
                face.glyphs[&glyph].map(|own| Letter {
                    corner: own.corner + origin,
                    line_width,
                    ..own
                })
            });
            let setting = Setting { letters: letters.collect(), height };
            self.kept_letters += text.len() + 4;
            face.settings.insert(text.into(), setting);
        }
    }
}

impl Label for Text {
    type Source = Typesetter;

    fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    fn level(&self) -> f32 {
        self.color.a
    }

    fn looks_like(&self, other: &Self) -> bool {
        let style = |it: &Self| {
            (it.font, it.size, it.color.with_alpha(1.0), it.outline, it.outline_color, it.anchor)
        };
        self.content == other.content && style(self) == style(other)
    }

    fn quads(&self, typesetter: &Typesetter, out: &mut Vec<Quad>) -> Option<Paint> {
        let (setting, anchor) =
            (typesetter.faces.get(&self.font)?.settings.get(&*self.content)?, &self.anchor);
        let quad = Quad::new(anchor, [self.color.with_alpha(1.0), self.outline_color]);
        // In sixteenths of a texel.
        let outline = (self.outline.min(WIDEST_OUTLINE) * TEXELS_PER_EM * 16.0) as u32;
        out.extend(setting.letters.iter().map(|&Letter { corner, size, paint, line_width }| {
            let corner = corner - anchor.pivot * Vec2::new(line_width, setting.height);
            quad.placed(
                anchor,
                corner * self.size,
                size * self.size,
                [paint[0], paint[1] | outline << 24],
            )
        }));
        Some(None)
    }
}
