//! The passes that read the scene's light.

use super::passes::{Take, single};
use crate::{
    report::Stage,
    resources::{FilmStep, Output, Utility},
    view::{Film, Ladder, begin_pass},
};

impl Take<'_> {
    /// Draws the picture. If it `has_overlays`, the pass that it returns has the shot's depth and samples.
    pub(super) fn develop<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        film: &Film,
        has_overlays: bool,
    ) -> wgpu::RenderPass<'e> {
        if let Some(bloom) = &film.bloom {
            self.descend(encoder, film, (FilmStep::Excess, bloom));
            for [(larger, _), (_, smaller)] in bloom.rungs.array_windows().rev() {
                self.blur(encoder, film, FilmStep::Grow, (smaller, larger));
            }
        }
        let (shot, attachments) = (self.shot, &self.station.attachments);
        let (color, depth, output) = match has_overlays {
            true => (
                attachments.color(self.painter.context, shot, [true; 2]),
                Some(attachments.depth([false, true])),
                shot.output,
            ),
            false => (
                single(attachments.picture(shot), false),
                None,
                Output { samples: 1, ..shot.output },
            ),
        };
        let mut pass =
            begin_pass(encoder, "picture", (Some(color), depth), self.report.timer(Stage::Drawing));
        let glow = film.bloom.as_ref().map_or(&film.no_blur, |bloom| &bloom.rungs[0].1);
        self.draw_step(
            &mut pass,
            film,
            FilmStep::Develop { output, has_depth: has_overlays },
            glow,
        );
        pass
    }

    /// Fills the first rung of `ladder` by one step, and each of the others from the one before.
    pub(super) fn descend(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        film: &Film,
        (first, ladder): (FilmStep, &Ladder),
    ) {
        self.blur(encoder, film, first, (&film.no_blur, &ladder.rungs[0].0));
        for [(_, larger), (smaller, _)] in ladder.rungs.array_windows() {
            self.blur(encoder, film, FilmStep::Shrink, (larger, smaller));
        }
    }

    fn blur(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        film: &Film,
        step: FilmStep,
        (from, to): (&wgpu::BindGroup, &wgpu::TextureView),
    ) {
        let mut pass = begin_pass(
            encoder,
            "blur",
            (Some(single(to, step == FilmStep::Grow)), None),
            self.report.timer(Stage::Drawing),
        );
        self.draw_step(&mut pass, film, step, from);
    }

    fn draw_step(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        film: &Film,
        step: FilmStep,
        source: &wgpu::BindGroup,
    ) {
        pass.set_bind_group(0, &self.station.bindings.bare, &[]);
        pass.set_bind_group(1, &film.exposed, &[]);
        pass.set_bind_group(2, source, &[]);
        self.draw_utility(
            pass,
            Utility::Film { step, is_multisampled: self.shot.output.samples > 1 },
            0..3,
        );
    }
}
