//! The passes that cull and draw graphics and particles.

use tierra_core::Background;

use super::{
    passes::{Take, single},
    station::Station,
};
use crate::{
    catalog::Sweep,
    culling::{CameraCulling, View},
    painter::{Canvas, Instances},
    report::Stage,
    resources::{FilmStep, Utility},
    sight::Sight,
    view::{TILES_PER_LAYER, begin_pass},
};

impl Take<'_> {
    pub(super) fn draw_lamps_shadows(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let (station, first, side) =
            (self.station, self.sight.cascades, self.shadow_map.shape().0 as f32 / 2.0);
        for (layer, (sight, culling)) in
            self.lamp_sights.iter().zip(&station.lamp_cullings).enumerate()
        {
            self.cull(encoder, sight, culling);
            let pass =
                self.shadow_map.begin(encoder, first + layer, self.report.timer(Stage::Shadows));
            let mut canvas = Canvas::new(pass, None, &station.bindings.bare);
            for tile in 0..sight.cascades {
                canvas.pass.set_viewport(
                    (tile % 2) as f32 * side,
                    (tile / 2) as f32 * side,
                    side,
                    side,
                    0.0,
                    1.0,
                );
                canvas.pass.set_bind_group(
                    0,
                    station.bindings.shadow(first + layer * TILES_PER_LAYER + tile),
                    &[],
                );
                self.draw_sweep(&mut canvas, View::Cascade(tile), Sweep::Solid);
            }
            drop(canvas);
            self.read_figures(encoder);
        }
    }

    /// With the sun's shadows. Returns the last of its passes.
    pub(super) fn draw_scene(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
    ) -> wgpu::RenderPass<'static> {
        let (shot, station) = (self.shot, self.station);
        self.cull(encoder, self.sight, &station.culling);
        for cascade in 0..self.sight.cascades {
            let pass = self.shadow_map.begin(encoder, cascade, self.report.timer(Stage::Shadows));
            self.draw_sweep(
                &mut Canvas::new(pass, None, station.bindings.shadow(cascade)),
                View::Cascade(cascade),
                Sweep::Solid,
            );
        }

        let mut canvas = self.begin_drawing(encoder, [true, !self.occludes]);
        self.draw_sweep(&mut canvas, View::Early, Sweep::Solid);
        if self.occludes {
            drop(canvas);
            self.culler.late(
                self.painter.context,
                &mut self.begin_culling(encoder),
                &station.culling,
            );
            canvas = self.begin_drawing(encoder, [false, true]);
            self.draw_sweep(&mut canvas, View::Late, Sweep::Solid);
        }
        if shot.environment.background == Background::Sky {
            self.draw_utility(&mut canvas.pass, Utility::Sky(shot.scene_output()), 0..3);
        }
        let sees_glass = || {
            station.sorted.calls.iter().any(|(id, _)| self.scene.catalog.piece(id.piece).has_glass)
        };
        if let Some(film) = &station.film
            && let Some(behind) = film.behind_glass.as_ref().filter(|_| sees_glass())
        {
            drop(canvas);
            self.descend(encoder, film, (FilmStep::Copy, behind));
            canvas = self.begin_drawing(encoder, [false, true]);
        }
        self.draw_sorted(&mut canvas);
        self.draw_sweep(&mut canvas, View::Early, Sweep::Blended);
        self.draw_sweep(&mut canvas, View::Early, Sweep::Added);
        canvas.pass
    }

    fn cull(&mut self, encoder: &mut wgpu::CommandEncoder, sight: &Sight, culling: &CameraCulling) {
        self.calls.choose(&self.culler.segments, self.scene, self.painter.world, sight);
        self.culler.clear(encoder);
        self.culler.early(self.painter.context, &mut self.begin_culling(encoder), culling);
    }

    fn begin_culling<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
    ) -> wgpu::ComputePass<'e> {
        let timestamp_writes =
            self.report.timer(Stage::Culling).map(|timer| timer.of_compute_pass());
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("culling"),
            timestamp_writes,
        })
    }

    /// The two say whether it is the scene's first pass, and whether it is its last.
    fn begin_drawing(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        ends @ [is_first, _]: [bool; 2],
    ) -> Canvas<'static> {
        let Station { attachments, film, .. } = self.station;
        let (color, depth) = match film {
            Some(film) => (single(&film.light, !is_first), attachments.depth([is_first, false])),
            None => {
                (attachments.color(self.painter.context, self.shot, ends), attachments.depth(ends))
            }
        };
        let pass = begin_pass(
            encoder,
            "camera",
            (Some(color), Some(depth)),
            self.report.timer(Stage::Drawing),
        );
        Canvas::new(pass.forget_lifetime(), Some(self.shot.scene_output()), &self.bindings)
    }

    /// What the GPU has listed, and the particles.
    fn draw_sweep(&mut self, canvas: &mut Canvas<'_>, view: View, sweep: Sweep) {
        for call in self.calls.of(view, sweep) {
            let segment = &self.culler.segments[call.id.segment];
            let (buffer, offset, told) = segment.record(view, call.draw);
            canvas.pass.set_vertex_buffer(0, told);
            if let Some(mut tally) =
                self.painter.draw(canvas, call.id, Instances::Indirect(buffer, offset))
            {
                tally.graphics = if let View::Cascade(_) = view { 0 } else { call.graphics };
                let word = *self.first_word
                    + self.culler.figures_before(call.id.segment)
                    + segment.count_word(view, call.draw);
                self.report.tallies.push((word, tally));
            }
        }
        for batch in self
            .particles
            .batches
            .iter()
            .filter(|batch| view != View::Late && batch.is_on(self.sight.layers))
        {
            self.painter.draw_particles(canvas, batch, sweep, &mut self.report.known);
        }
    }

    fn draw_sorted(&mut self, canvas: &mut Canvas<'_>) {
        let Station { sorted, sorted_items, .. } = self.station;
        if !sorted.calls.is_empty() {
            canvas.pass.set_vertex_buffer(0, sorted_items.buffer.slice(..));
        }
        self.report.known.graphics += sorted.graphics;
        for (id, instances) in &sorted.calls {
            let tally = self.painter.draw(canvas, *id, Instances::Direct(instances.clone()));
            tally.inspect(|tally| tally.add_to(&mut self.report.known, instances.len() as u32));
        }
    }
}
