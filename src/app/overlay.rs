//! egui, laid out by the plug-ins and drawn over the finished picture.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use egui::{ClippedPrimitive, Order, Popup, Pos2, RawInput, Rect};
use tierra_render::{Gpu, Target, wgpu};
use winit::{event::WindowEvent, window::Window};

use super::{AppContext, Plugin, PluginResult, overlay_textures::Textures};

pub(super) struct Overlay {
    context: egui::Context,
    window: Option<(Arc<Window>, egui_winit::State)>,
    /// Made when there is first something to draw, for the target's format.
    painter: Option<(wgpu::TextureFormat, egui_wgpu::Renderer)>,
    shapes: Vec<ClippedPrimitive>,
    textures: Textures,
    /// Where the pointer is now, and what the panels left of the screen, both in points.
    pointer: Option<Pos2>,
    uncovered: Rect,
}

impl Overlay {
    pub fn new(window: Option<Arc<Window>>) -> Self {
        let context = egui::Context::default();
        let window = window.map(|window| {
            let (id, scale) = (egui::ViewportId::ROOT, Some(window.scale_factor() as f32));
            let state = egui_winit::State::new(context.clone(), id, &window, scale, None, None);
            (window, state)
        });
        Self {
            context,
            window,
            painter: None,
            shapes: Vec::new(),
            textures: Textures::default(),
            pointer: None,
            uncovered: Rect::EVERYTHING,
        }
    }

    pub fn forget_device(&mut self) {
        self.painter = None;
        self.textures.forget_device();
    }

    /// Shows egui an event, and says whether the game should ignore it.
    pub fn takes(&mut self, event: &WindowEvent) -> bool {
        let Some((window, state)) = &mut self.window else { return false };
        let consumed = state.on_window_event(window, event).consumed;
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                let pixels = Pos2::new(position.x as f32, position.y as f32);
                self.pointer = Some(pixels / self.context.pixels_per_point());
                consumed
            }
            // egui goes by where the pointer was in the last frame, and it may have moved since.
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } => {
                self.context.egui_is_using_pointer()
                    || Popup::is_any_open(&self.context)
                    || self.pointer.is_some_and(|pointer| self.covers(pointer))
            }
            // egui claims Tab even when it shows nothing.
            WindowEvent::KeyboardInput { .. } => {
                self.context.egui_wants_keyboard_input() || Popup::is_any_open(&self.context)
            }
            _ => consumed,
        }
    }

    fn covers(&self, point: Pos2) -> bool {
        let layer = self.context.layer_id_at(point);
        !self.uncovered.contains(point) || layer.is_some_and(|it| it.order != Order::Background)
    }

    pub fn lay_out(
        &mut self,
        app: &mut AppContext<'_>,
        plugins: &mut [Box<dyn Plugin>],
    ) -> PluginResult {
        let input = match &mut self.window {
            Some((window, state)) => state.take_egui_input(window),
            None => RawInput {
                screen_rect: Some(Rect::from_min_size(
                    Pos2::ZERO,
                    app.size.map(|side| side as f32).into(),
                )),
                time: Some(app.elapsed.as_secs_f64()),
                ..Default::default()
            },
        };
        let mut result = Ok(());
        let output = self.context.run_ui(input, |ui| {
            if result.is_ok() {
                result = plugins.iter_mut().try_for_each(|plugin| plugin.ui(app, ui));
            }
            self.uncovered = ui.available_rect_before_wrap();
        });
        if let Some((window, state)) = &mut self.window {
            state.handle_platform_output(window, output.platform_output);
        }
        self.textures.follow(output.textures_delta);
        self.shapes = self.context.tessellate(output.shapes, output.pixels_per_point);
        result
    }

    pub fn draw(&mut self, gpu: &Gpu, target: &Target) {
        let Some(view) = target.view().filter(|_| !self.shapes.is_empty()) else { return };
        // egui's painter panics on a lost device, and may be the first to meet the loss.
        if !gpu.is_lost()
            && let Err(panic) =
                panic::catch_unwind(AssertUnwindSafe(|| self.paint(gpu, target, view)))
            && !gpu.is_lost()
        {
            panic::resume_unwind(panic);
        }
    }

    fn paint(&mut self, gpu: &Gpu, target: &Target, view: &wgpu::TextureView) {
        let (device, queue, format) = (gpu.device(), gpu.queue(), target.format());
        if self.painter.as_ref().is_some_and(|(made_for, _)| *made_for != format) {
            self.forget_device();
        }
        let new_painter = || (format, egui_wgpu::Renderer::new(device, format, Default::default()));
        let (_, painter) = self.painter.get_or_insert_with(new_painter);
        self.textures.upload(gpu, painter);

        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: target.size(),
            pixels_per_point: self.context.pixels_per_point(),
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let callbacks = painter.update_buffers(device, queue, &mut encoder, &self.shapes, &screen);
        let color = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        };
        let descriptor =
            wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        painter.render(
            &mut encoder.begin_render_pass(&descriptor).forget_lifetime(),
            &self.shapes,
            &screen,
        );
        queue.submit(callbacks.into_iter().chain([encoder.finish()]));
    }
}
