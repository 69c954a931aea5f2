//! The passes of one camera, in their order.

use tierra_core::Background;
use wgpu::BufferUsages;

use crate::{
    Pass, PassFrame, PassView,
    catalog::Sweep,
    context::{Context, DEPTH_FORMAT, Elastic},
    culling::{Calls, CameraCulling, Culler, JOINTS_WORD, View},
    painter::{Canvas, Instances, Painter},
    report::{Report, Stage},
    resources::Utility,
    scene::Sorted,
    view::{Attachments, CameraBindings, ShadowMap, Shot, begin_pass},
};

/// What one camera keeps between frames.
pub(crate) struct Station {
    pub bindings: CameraBindings,
    pub attachments: Attachments,
    pub culling: CameraCulling,
    pub sorted: Sorted,
    pub sorted_items: Elastic,
}

impl Station {
    pub fn new(context: &Context, shot: &Shot) -> Self {
        let attachments = Attachments::new(context, shot);
        Self {
            bindings: CameraBindings::new(context),
            culling: CameraCulling::new(context, &attachments.depth),
            attachments,
            sorted: Sorted::default(),
            sorted_items: Elastic::new(context, "blended instances", BufferUsages::VERTEX),
        }
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.bindings.gpu_bytes()
            + self.attachments.gpu_bytes()
            + self.culling.gpu_bytes()
            + self.sorted_items.buffer.size()
    }
}

/// All that one camera's passes are recorded with. Its uniforms have been written.
pub(crate) struct Take<'a> {
    pub painter: Painter<'a>,
    pub shot: &'a Shot,
    pub station: &'a Station,
    pub bindings: wgpu::BindGroup,
    pub culler: &'a Culler,
    pub calls: &'a Calls,
    pub shadow_map: &'a ShadowMap,
    pub occludes: bool,
    /// The ends of the debug lines, and how many they are.
    pub lines: (&'a wgpu::Buffer, u32),
    pub report: &'a mut Report,
    /// Where in the report each segment's figures go.
    pub first_words: &'a [u32],
}

impl Take<'_> {
    pub fn record(
        mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: &PassFrame<'_>,
        passes: &mut [Box<dyn Pass>],
    ) {
        let (shot, station, culler) = (self.shot, self.station, self.culler);
        culler.clear(encoder);
        culler.early(self.painter.context, &mut self.begin_culling(encoder), &station.culling);
        for cascade in 0..shot.cascades.iter().flatten().count() {
            let pass = self.shadow_map.begin(encoder, cascade, self.report.timer(Stage::Shadows));
            self.draw_listed(
                &mut Canvas::new(pass, None, station.bindings.cascade(cascade)),
                View::Cascade(cascade),
                Sweep::Solid,
            );
        }
        if self.occludes {
            let mut canvas = self.begin_drawing(encoder, [true, false]);
            self.draw_listed(&mut canvas, View::Early, Sweep::Solid);
            drop(canvas);
            culler.late(self.painter.context, &mut self.begin_culling(encoder), &station.culling);
        }

        let mut canvas = self.begin_drawing(encoder, [!self.occludes, true]);
        self.draw_listed(
            &mut canvas,
            if self.occludes { View::Late } else { View::Early },
            Sweep::Solid,
        );
        if shot.environment.background == Background::Sky {
            self.draw_utility(&mut canvas.pass, Utility::Sky(shot.output), 3);
        }
        self.draw_sorted(&mut canvas);
        self.draw_listed(&mut canvas, View::Early, Sweep::Added);
        if let (buffer, ends @ 1..) = self.lines {
            canvas.pass.set_vertex_buffer(0, buffer.slice(..));
            self.draw_utility(&mut canvas.pass, Utility::Lines(shot.output), ends);
        }
        passes.iter_mut().for_each(|custom| custom.draw(frame, &pass_view(shot), &mut canvas.pass));
        drop(canvas);

        if let Some((_, picture)) = &station.attachments.aside {
            self.composite(encoder, picture);
        }
        for (segment, &first) in culler.segments.iter().zip(self.first_words) {
            self.report.copy(encoder, segment.figures(), first);
            self.report.joints.push(first + JOINTS_WORD);
        }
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

    fn begin_drawing<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        ends: [bool; 2],
    ) -> Canvas<'e> {
        let pass = self.station.attachments.begin(
            encoder,
            self.shot,
            ends,
            self.report.timer(Stage::Drawing),
        );
        Canvas::new(pass, Some(self.shot.output), &self.bindings)
    }

    fn draw_listed(&mut self, canvas: &mut Canvas<'_>, view: View, sweep: Sweep) {
        for call in self.calls.of(view, sweep) {
            let segment = &self.culler.segments[call.id.segment];
            let (buffer, offset, told) = segment.record(view, call.draw);
            canvas.pass.set_vertex_buffer(0, told);
            if let Some(mut tally) =
                self.painter.draw(canvas, call.id, Instances::Indirect(buffer, offset))
            {
                tally.graphics = if let View::Cascade(_) = view { 0 } else { call.graphics };
                self.report.tallies.push((
                    self.first_words[call.id.segment] + segment.count_word(view, call.draw),
                    tally,
                ));
            }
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

    fn draw_utility(&mut self, pass: &mut wgpu::RenderPass<'_>, utility: Utility, vertices: u32) {
        self.painter.draw_utility(pass, utility, vertices);
        self.report.known.draw_calls += 1;
    }

    /// Copies a picture that was drawn aside into the shot's viewport.
    fn composite(&mut self, encoder: &mut wgpu::CommandEncoder, picture: &wgpu::BindGroup) {
        let shot = self.shot;
        let color = wgpu::RenderPassColorAttachment {
            view: &shot.target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        };
        let mut pass =
            begin_pass(encoder, "viewport", (Some(color), None), self.report.timer(Stage::Drawing));
        let (origin, size) = (shot.origin.as_vec2(), shot.size.as_vec2());
        pass.set_viewport(origin.x, origin.y, size.x, size.y, 0.0, 1.0);
        pass.set_scissor_rect(shot.origin.x, shot.origin.y, shot.size.x, shot.size.y);
        pass.set_bind_group(0, picture, &[]);
        let blend = shot.environment.background == Background::Keep;
        self.draw_utility(&mut pass, Utility::Composite { format: shot.output.format, blend }, 3);
    }
}

fn pass_view(shot: &Shot) -> PassView {
    PassView {
        camera: shot.entity,
        clip_from_world: shot.clip_from_world,
        size: shot.size.into(),
        color_format: shot.output.format,
        depth_format: DEPTH_FORMAT,
        samples: shot.output.samples,
    }
}
