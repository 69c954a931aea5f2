//! What all of a camera's passes share.

use std::ops::Range;

use super::station::Station;
use crate::{
    culling::{Calls, Culler, JOINTS_WORD},
    labels::Labels,
    painter::Painter,
    particles::Particles,
    report::Report,
    resources::Utility,
    scene::Scene,
    sight::Sight,
    view::{ShadowMap, Shot},
};

/// All that one camera's passes are recorded with. Its uniforms have been written.
pub(crate) struct Take<'a> {
    pub painter: Painter<'a>,
    pub scene: &'a Scene,
    pub particles: &'a Particles,
    pub labels: &'a Labels,
    pub shot: &'a Shot,
    pub sight: &'a Sight,
    pub lamp_sights: &'a [Sight],
    pub station: &'a Station,
    pub bindings: wgpu::BindGroup,
    pub culler: &'a Culler,
    pub calls: &'a mut Calls,
    pub shadow_map: &'a ShadowMap,
    pub occludes: bool,
    /// The ends of the debug lines, and how many they are.
    pub lines: (&'a wgpu::Buffer, u32),
    pub report: &'a mut Report,
    /// Where in the report the figures of the latest culling go.
    pub first_word: &'a mut u32,
}

impl Take<'_> {
    pub(super) fn draw_utility(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        utility: Utility,
        vertices: Range<u32>,
    ) {
        self.painter.draw_utility(pass, utility, vertices);
        self.report.known.draw_calls += 1;
    }

    /// Has what the latest culling counted read back.
    pub(super) fn read_figures(&mut self, encoder: &mut wgpu::CommandEncoder) {
        for segment in &self.culler.segments {
            self.report.copy(encoder, segment.figures(), *self.first_word);
            self.report.joints.push(*self.first_word + JOINTS_WORD);
            *self.first_word += segment.figures().1;
        }
    }
}

/// An attachment that is not resolved. Unless it `keeps` what it has, it starts transparent.
pub(super) fn single(view: &wgpu::TextureView, keeps: bool) -> wgpu::RenderPassColorAttachment<'_> {
    let load =
        if keeps { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT) };
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
    }
}
