//! Turns text into glyphs and their places, with harfrust.

use harfrust::{Buffer, Direction, Script, ShapeOptions, ShapePlan, ShaperFont};
use tierra_core::{Handle, glam::Vec2};
use unicode_bidi::ParagraphBidiInfo;

use crate::Font;

/// Lengths are in ems, to the right and down from the start of the first line's top.
#[derive(Default)]
pub(super) struct Shaped {
    /// Each glyph, its origin, and the width of its line.
    pub glyphs: Vec<(u32, Vec2, f32)>,
    pub height: f32,
}

/// What one job keeps, since a plan takes far longer to make than to use.
#[derive(Default)]
pub(super) struct Shaper {
    buffer: Buffer,
    plans: Vec<(PlanKey, ShapePlan)>,
}

type PlanKey = (Option<Handle<Font>>, Script, Direction);

impl Shaper {
    /// `handle` tells `font` from the others that this has been given.
    pub fn shape(&mut self, (handle, font): (Option<Handle<Font>>, &Font), text: &str) -> Shaped {
        let line = font.0.metrics().scaled_f32(1.0).h_line();
        let (ascent, descent, gap) =
            line.map_or((0.8, 0.2, 0.0), |it| (it.ascender, it.descender.abs(), it.line_gap));
        let (mut shaped, mut top) = (Shaped::default(), 0.0);
        for line in text.lines() {
            let (start, mut pen) = (shaped.glyphs.len(), Vec2::new(0.0, top + ascent));
            for (run, script, direction) in runs(line) {
                self.add_run((handle, font), (run, script, direction), &mut pen, &mut shaped);
            }
            shaped.glyphs[start..].iter_mut().for_each(|glyph| glyph.2 = pen.x);
            shaped.height = top + ascent + descent;
            top = shaped.height + gap;
        }
        shaped
    }

    fn add_run(
        &mut self,
        (handle, Font(font)): (Option<Handle<Font>>, &Font),
        (run, script, direction): Run<'_>,
        pen: &mut Vec2,
        shaped: &mut Shaped,
    ) {
        let Self { buffer, plans } = self;
        buffer.clear();
        // Fonts have no glyph for a control character, and would show a box.
        let shown =
            run.chars().map(|it| if it == '\t' { ' ' } else { it }).filter(|it| !it.is_control());
        (0..).zip(shown).for_each(|(cluster, letter)| buffer.push(letter.into(), cluster));
        buffer.set_script(Some(script));
        buffer.set_direction(direction);

        let key = (handle, script, direction);
        let position = plans.iter().position(|plan| plan.0 == key).unwrap_or_else(|| {
            plans.push((key, ShapePlan::new(font, direction, Some(script), None, &[])));
            plans.len() - 1
        });
        harfrust::shape(
            &ShaperFont::new(font),
            buffer,
            ShapeOptions::new().plan(Some(&plans[position].1)),
        )
        .expect("the plan was made for this buffer");
        let in_ems =
            |x: i32, y: i32| Vec2::new(x as f32, -(y as f32)) / f32::from(font.units_per_em());
        for (glyph, place) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            shaped.glyphs.push((
                glyph.glyph_id,
                *pen + in_ems(place.x_offset, place.y_offset),
                0.0,
            ));
            *pen += in_ems(place.x_advance, place.y_advance);
        }
    }
}

type Run<'a> = (&'a str, Script, Direction);

/// The parts of a line that have one script and direction, from left to right.
fn runs(line: &str) -> Vec<Run<'_>> {
    let mut runs = Vec::new();
    if line.is_empty() {
        return runs;
    }
    let (levels, ranges) = ParagraphBidiInfo::new(line, None).visual_runs(0..line.len());
    for range in ranges {
        let is_reversed = levels[range.start].is_rtl();
        let direction = if is_reversed { Direction::RightToLeft } else { Direction::LeftToRight };
        let (first, text, mut start, mut script) = (runs.len(), &line[range], 0, Script::COMMON);
        for (at, own) in
            text.char_indices().map(|(at, letter)| (at, harfrust::unicode::script(letter.into())))
        {
            // Digits, spaces and marks go with their neighbours.
            if [script, Script::COMMON, Script::INHERITED, Script::UNKNOWN].contains(&own) {
                continue;
            }
            if script != Script::COMMON {
                runs.push((&text[std::mem::replace(&mut start, at)..at], script, direction));
            }
            script = own;
        }
        runs.push((&text[start..], script, direction));
        if is_reversed {
            runs[first..].reverse();
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_by_script_and_put_in_the_order_that_it_is_read_in() {
        let parts: Vec<_> = runs("ab αβ אב 12 גד")
            .into_iter()
            .map(|(text, _, way)| (text, way == Direction::RightToLeft))
            .collect();
        assert_eq!(
            parts,
            [("ab ", false), ("αβ ", false), (" גד", true), ("12", false), ("אב ", true)]
        );
    }

    #[test]
    fn shaping_composes_marks_and_leaves_out_control_characters() {
        let (font, mut shaper) = (Font::built_in(), Shaper::default());
        let mut glyphs =
            |text| Vec::from_iter(shaper.shape((None, &font), text).glyphs.iter().map(|it| it.0));
        assert_eq!(glyphs("e\u{301}"), glyphs("é"));
        assert_eq!(glyphs("a\tb\0\r\n\n"), glyphs("a b"));
    }
}
