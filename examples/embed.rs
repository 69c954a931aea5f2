//! A host that owns its window, wgpu device and loop. It paints a backdrop itself, and has Tierra
//! draw a walking character over it. Escape leaves.

use std::{error::Error, sync::Arc, time::Instant};

use tierra::{Background, Environment, Renderer, Target, prelude::*, wgpu};
use winit::{
    application::ApplicationHandler,
    event::{KeyEvent, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::{Key, NamedKey},
    window::{Window, WindowId},
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let mut program = Program { host: None, result: Ok(()) };
    EventLoop::new()?.run_app(&mut program)?;
    program.result
}

fn scene() -> Result<World> {
    let (mut world, model) = (World::new(), tierra::assets::character());
    let walker = world.spawn_prefab(model.prefab(), Transform::IDENTITY)?;
    world.play(walker, Playback::new(model.clip("walk")?).looping(LoopMode::Cycle))?;
    let sun = Transform::from_xyz(1.0, 2.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y);
    world.spawn((sun, Light::directional(3.0)))?;
    let eye = Transform::from_xyz(1.5, 1.4, 2.6).looking_at(Vec3::Y * 0.9, Vec3::Y);
    let see_through = Environment::default().with_background(Background::Keep);
    world.spawn((eye, Camera::default(), see_through))?;
    Ok(world)
}

struct Host {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    last_frame: Instant,
    world: World,
    renderer: Renderer,
}

impl Host {
    fn new(events: &ActiveEventLoop) -> Result<Self> {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title("Host"))?);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config = surface.get_default_config(&adapter, 0, 0).ok_or("the GPU cannot present")?;
        let renderer = Renderer::new(&device, &queue);
        Ok(Self {
            window,
            surface,
            config,
            device,
            queue,
            last_frame: Instant::now(),
            world: scene()?,
            renderer,
        })
    }

    fn frame(&mut self) -> Result {
        let before = std::mem::replace(&mut self.last_frame, Instant::now());
        self.world.frame(self.last_frame - before).check()?;
        let Some(image) = self.next_image() else { return Ok(()) };
        let view = image.texture.create_view(&Default::default());
        self.paint_backdrop(&view);
        self.renderer.render(&self.world, &Target::new(&view))?;
        self.queue.present(image);
        Ok(())
    }

    fn next_image(&mut self) -> Option<wgpu::SurfaceTexture> {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let size: (u32, u32) = self.window.inner_size().into();
        if size.0 == 0 || size.1 == 0 {
            return None;
        }
        if size != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size;
            self.surface.configure(&self.device, &self.config);
        }
        let (Success(image) | Suboptimal(image)) = self.surface.get_current_texture() else {
            // Has the next frame configure the surface again.
            self.config.width = 0;
            return None;
        };
        Some(image)
    }

    fn paint_backdrop(&self, view: &wgpu::TextureView) {
        let load = wgpu::LoadOp::Clear(wgpu::Color { r: 0.05, g: 0.02, b: 0.1, a: 1.0 });
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        self.queue.submit([encoder.finish()]);
    }
}

struct Program {
    host: Option<Host>,
    result: Result,
}

impl ApplicationHandler for Program {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.result = Host::new(events).map(|host| self.host = Some(host));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (&mut self.host, event) {
            (Some(host), WindowEvent::RedrawRequested) if self.result.is_ok() => {
                self.result = host.frame()
            }
            (
                _,
                WindowEvent::CloseRequested
                | WindowEvent::KeyboardInput {
                    event: KeyEvent { logical_key: Key::Named(NamedKey::Escape), .. },
                    ..
                },
            ) => events.exit(),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        match &self.host {
            Some(host) if self.result.is_ok() => host.window.request_redraw(),
            _ => events.exit(),
        }
    }
}
