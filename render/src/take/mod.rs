//! The passes of one camera, in their order: shadows, the scene, developing it, and what is drawn over the picture.

mod developing;
mod passes;
mod scene;
mod station;

pub(crate) use passes::Take;
pub(crate) use station::Station;

use crate::{
    Pass, PassFrame, PassView, context::DEPTH_FORMAT, labels::LabelKind, report::Stage,
    resources::Utility, view::begin_pass,
};

impl Take<'_> {
    pub fn record(
        mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &PassFrame<'_>,
        passes: &mut [Box<dyn Pass>],
    ) {
        let (shot, station) = (self.shot, self.station);
        self.draw_lamps_shadows(encoder);
        let mut pass = self.draw_scene(encoder);
        let has_overlays =
            self.lines.1 > 0 || !passes.is_empty() || self.labels.sheets().next().is_some();
        if let Some(film) = &station.film {
            drop(pass);
            pass = self.develop(encoder, film, has_overlays);
        }
        self.draw_labels(&mut pass);
        if has_overlays {
            pass.set_bind_group(0, &self.bindings, &[]);
        }
        if let (buffer, ends @ 1..) = self.lines {
            pass.set_vertex_buffer(0, buffer.slice(..));
            self.draw_utility(&mut pass, Utility::Lines(shot.output), 0..ends);
        }
        let view = PassView {
            camera: shot.entity,
            clip_from_world: shot.clip_from_world,
            size: shot.size.into(),
            color_format: shot.output.format,
            depth_format: DEPTH_FORMAT,
            samples: shot.output.samples,
        };
        passes.iter_mut().for_each(|custom| custom.draw(frame, &view, &mut pass));
        drop(pass);
        if let Some((_, picture)) = &station.attachments.aside {
            self.composite(encoder, picture);
        }
        self.read_figures(encoder);
    }

    fn draw_labels(&mut self, pass: &mut wgpu::RenderPass<'_>) {
        let labels = self.labels;
        for (is_solid, (kind, sheet, bindings)) in
            [true, false].into_iter().flat_map(|it| labels.sheets().map(move |sheet| (it, sheet)))
        {
            pass.set_bind_group(0, &self.station.bindings.bare, &[]);
            pass.set_bind_group(1, bindings, &[]);
            for (paint, quads) in &sheet.calls {
                let atlas = labels.atlas().filter(|_| kind == LabelKind::Glyph);
                pass.set_bind_group(
                    2,
                    atlas.unwrap_or_else(|| self.painter.picture_of(*paint)),
                    &[],
                );
                self.draw_utility(
                    pass,
                    Utility::Labels { kind, is_solid, output: self.shot.output },
                    6 * quads.start..6 * quads.end,
                );
            }
        }
    }

    /// Copies a picture that was drawn aside into the shot's viewport.
    fn composite(&mut self, encoder: &mut wgpu::CommandEncoder, picture: &wgpu::BindGroup) {
        let shot = self.shot;
        let color = passes::single(&shot.target, true);
        let mut pass =
            begin_pass(encoder, "viewport", (Some(color), None), self.report.timer(Stage::Drawing));
        let (origin, size) = (shot.origin.as_vec2(), shot.size.as_vec2());
        pass.set_viewport(origin.x, origin.y, size.x, size.y, 0.0, 1.0);
        pass.set_scissor_rect(shot.origin.x, shot.origin.y, shot.size.x, shot.size.y);
        pass.set_bind_group(0, picture, &[]);
        let blend = shot.environment.background == tierra_core::Background::Keep;
        self.draw_utility(
            &mut pass,
            Utility::Composite { format: shot.output.format, blend },
            0..3,
        );
    }
}
