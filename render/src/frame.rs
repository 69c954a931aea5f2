//! One frame from start to end, and all that the renderer keeps on its device between frames.

use tierra_core::{Background, Camera, Entity, Mesh, Pixels, World, drawing::Drawn};
use wgpu::{BufferUsages, ErrorFilter};

use crate::{
    DebugLines, FrameStats, Pass, PassFrame, PassView, RenderError, RenderSettings, Target,
    context::{Context, DEPTH_FORMAT, Elastic},
    error::check_size,
    loss,
    painter::{Painter, Sweep},
    resources::{Reading, Resources, Utility},
    scene::Scene,
    store::Store,
    view::{Attachments, CameraBindings, Lights, ShadowMap, Shot, begin_pass},
};

/// What the caller supplies for a frame.
pub(crate) struct Request<'a> {
    pub world: &'a World,
    pub target: &'a Target,
    pub settings: RenderSettings,
    pub lines: &'a DebugLines,
    pub passes: &'a mut [Box<dyn Pass>],
}

pub(crate) struct Frames {
    pub context: Context,
    scene: Scene,
    store: Store,
    resources: Resources,
    lights: Lights,
    shadow_map: ShadowMap,
    shots: Vec<Shot>,
    /// One for each shot.
    cameras: Vec<(CameraBindings, Attachments)>,
    /// One for each viewpoint.
    instance_lists: Vec<Elastic>,
    line_ends: Elastic,
    square: Mesh,
    pub stats: FrameStats,
    fault: Option<RenderError>,
}

impl Frames {
    pub fn new(context: Context) -> Self {
        let (store, resources) = (Store::new(&context), Resources::new(&context));
        // wgpu holds on to what was written until the next submission, and none may follow.
        context.queue.submit([]);
        Self {
            scene: Scene::default(),
            store,
            resources,
            lights: Lights::default(),
            shadow_map: ShadowMap::new(&context, (1, 1)),
            shots: Vec::new(),
            cameras: Vec::new(),
            instance_lists: Vec::new(),
            line_ends: Elastic::new(&context, "debug lines", BufferUsages::VERTEX),
            square: Mesh::quad(),
            stats: FrameStats::default(),
            fault: None,
            context,
        }
    }

    pub fn render(&mut self, mut request: Request<'_>) -> Result<(), RenderError> {
        (self.stats, self.fault) = Default::default();
        request.target.check()?;
        request.settings = request.settings.within(&self.context.limits);
        // Once a device is lost its objects are invalid, and wgpu panics on uncaught errors.
        let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
            .map(|filter| self.context.device.push_error_scope(filter));
        self.resources.follow(request.world.assets());
        let mut result =
            if request.target.view.is_some() { self.submit(&mut request) } else { Ok(()) };
        // Shots hold the target, which a window needs back before it can be resized.
        self.shots.clear();
        for error in scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())) {
            result = result.and(Err(RenderError::Device(error.to_string())));
        }
        if request.target.view.is_some() && loss::is_known_lost(&self.context.device) {
            result = Err(loss::lost());
        }
        if result.is_err() {
            // Uploads were lost with the frame, so start afresh. Its writes must not pile up.
            self.scene = Scene::default();
            self.context.queue.submit([]);
        }
        self.stats.gpu_bytes = self.gpu_bytes();
        result?;
        self.fault.take().map_or(Ok(()), Err)
    }

    fn submit(&mut self, request: &mut Request<'_>) -> Result<(), RenderError> {
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        self.lights.gather(request.world);
        self.plan_shots(request);
        self.upload_instances(&mut encoder, request)?;
        let line_bytes = size_of_val(&request.lines.ends[..]) as u64;
        check_size(
            || "the list of debug lines, in bytes,".into(),
            line_bytes,
            self.context.limits.max_buffer_size,
        )?;
        self.line_ends.replace(&self.context, &request.lines.ends);
        self.fit_attachments(&request.settings);

        let mut first_view = 0;
        for index in 0..self.shots.len() {
            first_view = self.draw_shot(&mut encoder, request, index, first_view)?;
        }
        let frame = pass_frame(&self.context, request.world, request.target);
        request.passes.iter_mut().for_each(|pass| pass.finish(&frame, &mut encoder));
        profiling::scope!("submit");
        self.context.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn plan_shots(&mut self, request: &Request<'_>) {
        let world = request.world;
        for chunk in Drawn::of(world).chunks::<Camera>() {
            for (entity, camera) in chunk.iter().filter(|(_, camera)| camera.active) {
                let shot = self.target_of(request, entity, camera).and_then(|target| {
                    Shot::new(world, (entity, camera), &target, &request.settings, self.lights.sun)
                });
                match shot {
                    Ok(shot) => self.shots.extend(shot),
                    Err(error) => drop(self.fault.get_or_insert(error)),
                }
            }
        }
        self.shots.sort_unstable_by_key(|shot| {
            (shot.camera.target.is_none(), shot.camera.order, shot.entity)
        });
    }

    fn target_of(
        &mut self,
        request: &Request<'_>,
        entity: Entity,
        camera: &Camera,
    ) -> Result<Target, RenderError> {
        let Some(handle) = camera.target else { return Ok(request.target.clone()) };
        let image = request.world.assets().get(handle);
        let rendered = image.filter(|image| matches!(image.pixels(), Pixels::Rendered));
        let view = rendered.and_then(|_| {
            self.resources.textures.get(&self.context, request.world, handle, Reading::Color)
        });
        let cause = "its target is not a loaded image of Pixels::Rendered";
        view.map(|view| Target::new(&view)).ok_or(RenderError::Camera { entity, cause })
    }

    fn upload_instances(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        request: &Request<'_>,
    ) -> Result<(), RenderError> {
        let (context, world) = (&self.context, request.world);
        let viewpoints =
            self.shots.iter().flat_map(|shot| shot.viewpoints(request.settings.culling));
        self.scene.cull(world, viewpoints);
        let places_changed = self.store.place(context, encoder, self.scene.mirrors())?;
        let mut bytes = self.store.upload(context, encoder, world.pool(), self.scene.mirrors())?;
        self.scene.batch(places_changed);

        let new_list = || Elastic::new(context, "instance list", BufferUsages::VERTEX);
        self.instance_lists.resize_with(self.scene.batches.len(), new_list);
        for (list, batches) in self.instance_lists.iter_mut().zip(&self.scene.batches) {
            let size = size_of_val(&batches.instances[..]) as u64;
            check_size(
                || "the list of instances in view, in bytes,".into(),
                size,
                context.limits.max_buffer_size,
            )?;
            bytes += list.update(context, &batches.instances, batches.changed.clone());
        }
        self.stats.instance_bytes_uploaded = bytes;
        if self.fault.is_none() {
            self.fault = self.scene.fault().cloned();
        }
        Ok(())
    }

    fn fit_attachments(&mut self, settings: &RenderSettings) {
        let shadows = self.shots.iter().any(|shot| shot.cascades[0].is_some());
        let shape =
            if shadows { (settings.shadow_map_size, settings.shadow_cascades) } else { (1, 1) };
        if self.shadow_map.shape() != shape {
            self.shadow_map = ShadowMap::new(&self.context, shape);
        }
        self.cameras.truncate(self.shots.len());
        for (index, shot) in self.shots.iter().enumerate() {
            let attachments = || Attachments::new(&self.context, shot);
            match self.cameras.get_mut(index) {
                Some((_, old)) if old.suit(shot) => {}
                Some((_, old)) => *old = attachments(),
                None => self.cameras.push((CameraBindings::new(&self.context), attachments())),
            }
        }
    }

    /// Draws a shot whose viewpoints start at `view`, and returns where the next shot's start.
    fn draw_shot(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        request: &mut Request<'_>,
        index: usize,
        mut view: usize,
    ) -> Result<usize, RenderError> {
        profiling::scope!("draw");
        let Self { context, resources, store, square, stats, fault, .. } = self;
        let (world, shot, (bindings, attachments)) =
            (request.world, &self.shots[index], &mut self.cameras[index]);
        let lights = (&mut self.lights, request.settings.culling);
        let camera =
            bindings.update((context, resources), world, shot, lights, &self.shadow_map)?;
        let mut painter = Painter { context, world, store, resources, square, stats, fault };

        for cascade in 0..shot.cascades.iter().flatten().count() {
            let depth = (&self.shadow_map.layers[cascade], wgpu::StoreOp::Store);
            let mut pass = begin_pass(encoder, "shadows", None, Some(depth));
            pass.set_bind_group(0, bindings.cascade(cascade), &[]);
            pass.set_vertex_buffer(0, self.instance_lists[view].buffer.slice(..));
            painter.draw(&mut pass, None, &self.scene.batches[view].unsorted, Sweep::Solid);
            view += 1;
        }

        let (batches, output) = (&self.scene.batches[view], shot.output);
        painter.stats.graphics += batches.graphics as u64;
        let mut pass = attachments.begin(encoder, shot);
        pass.set_bind_group(0, &camera, &[]);
        pass.set_vertex_buffer(0, self.instance_lists[view].buffer.slice(..));
        painter.draw(&mut pass, Some(output), &batches.unsorted, Sweep::Solid);
        if shot.environment.background == Background::Sky {
            painter.draw_utility(&mut pass, Utility::Sky(output), 3);
        }
        painter.draw(&mut pass, Some(output), &batches.sorted, Sweep::Blended);
        painter.draw(&mut pass, Some(output), &batches.unsorted, Sweep::Added);
        if !request.lines.ends.is_empty() {
            pass.set_vertex_buffer(0, self.line_ends.buffer.slice(..));
            painter.draw_utility(
                &mut pass,
                Utility::Lines(output),
                request.lines.ends.len() as u32,
            );
        }
        let (frame, pass_view) = (pass_frame(context, world, request.target), pass_view(shot));
        request.passes.iter_mut().for_each(|custom| custom.draw(&frame, &pass_view, &mut pass));
        drop(pass);

        if let Some((_, picture)) = &attachments.aside {
            composite(&mut painter, encoder, shot, picture);
        }
        Ok(view + 1)
    }

    fn gpu_bytes(&self) -> u64 {
        let cameras = self
            .cameras
            .iter()
            .map(|(bindings, attachments)| bindings.gpu_bytes() + attachments.gpu_bytes());
        let lists =
            self.instance_lists.iter().chain([&self.line_ends]).map(|list| list.buffer.size());
        let shared =
            [self.store.gpu_bytes(), self.resources.gpu_bytes(), self.shadow_map.gpu_bytes()];
        cameras.chain(lists).chain(shared).sum()
    }
}

/// Copies a picture that was drawn aside into the shot's viewport.
fn composite(
    painter: &mut Painter<'_>,
    encoder: &mut wgpu::CommandEncoder,
    shot: &Shot,
    picture: &wgpu::BindGroup,
) {
    let color = wgpu::RenderPassColorAttachment {
        view: &shot.target,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
    };
    let mut pass = begin_pass(encoder, "viewport", Some(color), None);
    let (origin, size) = (shot.origin.as_vec2(), shot.size.as_vec2());
    pass.set_viewport(origin.x, origin.y, size.x, size.y, 0.0, 1.0);
    pass.set_scissor_rect(shot.origin.x, shot.origin.y, shot.size.x, shot.size.y);
    pass.set_bind_group(0, picture, &[]);
    let blend = shot.environment.background == Background::Keep;
    painter.draw_utility(&mut pass, Utility::Composite { format: shot.output.format, blend }, 3);
}

fn pass_frame<'a>(context: &'a Context, world: &'a World, target: &'a Target) -> PassFrame<'a> {
    PassFrame { world, device: &context.device, queue: &context.queue, target }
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
