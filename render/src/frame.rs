//! One frame from start to end, and all that the renderer keeps on its device between frames.

use tierra_core::{Camera, Entity, Pixels, World, drawing::Drawn};
use wgpu::{BufferUsages, ErrorFilter};

use crate::{
    DebugLines, FrameStats, Pass, PassFrame, RenderError, RenderSettings, Target,
    catalog::Piece,
    context::{Context, Elastic},
    culling::{Calls, Culler},
    error::check_size,
    labels::Labels,
    loss,
    painter::Painter,
    particles::Particles,
    report::{Report, Reports},
    resources::{Output, Reading, Resources},
    scene::Scene,
    sight::Sight,
    store::Store,
    take::{Station, Take},
    view::{Lights, ShadowMap, Shot, TILES_PER_LAYER},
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
    pub scene: Scene,
    store: Store,
    pub culler: Culler,
    pub resources: Resources,
    pub particles: Particles,
    labels: Labels,
    lights: Lights,
    shadow_map: ShadowMap,
    shots: Vec<Shot>,
    /// One for each shot, and then those of each shot's lamps.
    sights: Vec<Sight>,
    stations: Vec<Station>,
    /// Those of the shot that is being drawn.
    calls: Calls,

    line_ends: Elastic,
    reports: Reports,
    uploaded_bytes: u64,
    unprepared: u64,
    gpu_bytes: u64,
    fault: Option<RenderError>,
}

impl Frames {
    pub fn new(context: Context) -> Self {
        let (store, resources) = (Store::new(&context), Resources::new(&context));
        // wgpu holds on to what was written until the next submission, and none may follow.
        context.queue.submit([]);
        Self {
            scene: Scene::new(context.most_storage_bytes()),
            store,
            culler: Culler::new(&context),
            resources,
            lights: Lights::default(),
            shadow_map: ShadowMap::new(&context, (1, 1)),
            shots: Vec::new(),
            sights: Vec::new(),
            stations: Vec::new(),
            calls: Calls::default(),
            particles: Particles::default(),
            labels: Labels::default(),
            unprepared: 0,
            line_ends: Elastic::new(&context, "debug lines", BufferUsages::VERTEX),
            reports: Reports::new(&context),
            uploaded_bytes: 0,
            gpu_bytes: 0,
            fault: None,
            context,
        }
    }

    pub fn stats(&self) -> FrameStats {
        FrameStats {
            instance_bytes_uploaded: self.uploaded_bytes,
            gpu_bytes: self.gpu_bytes,
            unprepared: self.unprepared,
            ..self.reports.latest()
        }
    }

    pub fn render(&mut self, mut request: Request<'_>) -> Result<(), RenderError> {
        (self.uploaded_bytes, self.unprepared, self.fault) = (0, 0, None);
        request.target.check().inspect_err(|_| self.reports.add_empty())?;
        request.settings = request.settings.within(&self.context.limits);
        // Once a device is lost its objects are invalid, and wgpu panics on uncaught errors.
        let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
            .map(|filter| self.context.device.push_error_scope(filter));
        self.resources.follow(request.world.assets());
        self.particles.follow(request.world);
        let (is_drawn, made) = (request.target.view.is_some(), self.resources.made());
        let mut result = if is_drawn { self.submit(&mut request) } else { Ok(()) };
        // Shots hold the target, which a window needs back before it can be resized.
        self.shots.clear();
        let errors =
            scopes.into_iter().rev().filter_map(|scope| self.context.scopes.end(scope, None));
        for error in self.context.scopes.late_error().into_iter().chain(errors) {
            result = result.and(Err(error));
        }
        if is_drawn && loss::is_known_lost(&self.context.device) {
            result = Err(loss::lost());
        }
        if result.is_err() {
            // Uploads were lost with the frame, so start afresh. Its writes must not pile up.
            self.scene.forget();
            self.particles.forget_device();
            self.stations.clear();
            self.context.queue.submit([]);
        }
        if result.is_err() || !is_drawn {
            self.reports.add_empty();
        }
        (self.gpu_bytes, self.unprepared) = (self.count_gpu_bytes(), self.resources.made() - made);
        result?;
        self.fault.take().or(self.particles.fault.take()).map_or(Ok(()), Err)
    }

    fn submit(&mut self, request: &mut Request<'_>) -> Result<(), RenderError> {
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        self.follow(request);
        self.fit_attachments(&request.settings);
        self.upload_instances(&mut encoder, request)?;
        let line_bytes = size_of_val(&request.lines.ends[..]) as u64;
        check_size(
            || "the list of debug lines, in bytes,".into(),
            line_bytes,
            self.context.limits.max_buffer_size,
        )?;
        self.line_ends.replace(&self.context, &request.lines.ends);

        let words = self.culler.figures_before(self.culler.segments.len());
        let (mut report, mut first_word) =
            (self.reports.open(&self.context, words * self.sights.len() as u32), 0);
        for index in 0..self.shots.len() {
            self.draw_shot(&mut encoder, request, index, (&mut report, &mut first_word))?;
        }
        let frame = pass_frame(&self.context, request.world, request.target);
        request.passes.iter_mut().for_each(|pass| pass.finish(&frame, &mut encoder));
        self.reports.close(&mut encoder, report);
        profiling::scope!("submit");
        self.context.queue.submit([encoder.finish()]);
        if self.scene.catalog.library.is_overgrown() {
            self.scene.forget();
        }
        Ok(())
    }

    /// Plans the shots, and brings the CPU's side of the scene up to date.
    fn follow(&mut self, request: &Request<'_>) {
        let (world, settings, reach) = (request.world, &request.settings, self.resources.reach());
        self.lights.gather(world);
        self.plan_shots(request);
        self.sights.clear();
        self.sights.extend(self.shots.iter().map(|shot| shot.sight(settings, reach)));
        for (index, shot) in self.shots.iter_mut().enumerate() {
            self.lights.choose_lamps(shot, settings);
            self.sights.extend(shot.lamp_sights(self.sights[index], reach));
        }
        if self.scene.starts_afresh(world) {
            self.culler.forget();
            self.labels = Labels::default();
        }
        self.scene.update(world, &self.sights, settings.lod_pixels > 0);
        if self.scene.catalog.tidy() {
            self.resources.meshes.retain(self.scene.catalog.pieces().flat_map(Piece::geometries));
        }
        self.shots.iter_mut().for_each(|shot| shot.has_glass = self.scene.has_glass);
    }

    /// Finds the scene's pieces without drawing, and returns what each camera would draw them into.
    pub fn survey(&mut self, request: &Request<'_>) -> Vec<Output> {
        self.resources.follow(request.world.assets());
        self.follow(request);
        self.shots.drain(..).map(|shot| shot.scene_output()).collect()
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
        let Self { context, scene, store, culler, sights, .. } = self;
        let world = request.world;
        let cascades = sights.iter().map(|sight| sight.cascades).max().unwrap_or(0);
        self.uploaded_bytes = culler.follow(
            (context, encoder),
            scene,
            store,
            [cascades as u32, self.shots.len() as u32],
        )?;
        self.uploaded_bytes += store.upload(context, encoder, world.pool(), &mut scene.pages)?;
        for (sight, Station { sorted, sorted_items, .. }) in sights.iter().zip(&mut self.stations) {
            scene.sort(world, sight, sorted);
            let size = size_of_val(&sorted.items[..]) as u64;
            check_size(
                || "the list of blended instances in view, in bytes,".into(),
                size,
                context.limits.max_buffer_size,
            )?;
            self.uploaded_bytes +=
                sorted_items.update(context, &sorted.items, sorted.changed.clone());
        }
        self.uploaded_bytes += self.particles.upload(context)
            + self.labels.update(context, world, &scene.changes, &mut self.fault);
        if self.fault.is_none() {
            self.fault = scene.fault().cloned();
        }
        Ok(())
    }

    fn fit_attachments(&mut self, settings: &RenderSettings) {
        let has_sun = self.sights[..self.shots.len()].iter().any(|sight| sight.cascades > 0);
        let layers =
            settings.shadow_cascades * u32::from(has_sun) + self.lights.lamp_layers(settings);
        let shape = if layers > 0 { (settings.shadow_map_size, layers) } else { (1, 1) };
        if self.shadow_map.shape() != shape {
            self.shadow_map = ShadowMap::new(&self.context, shape);
        }
        self.stations.truncate(self.shots.len());
        for (index, shot) in self.shots.iter().enumerate() {
            if index == self.stations.len() {
                self.stations.push(Station::new(&self.context, shot));
            }
            self.stations[index].fit(&self.context, shot, &self.resources.textures.blank);
        }
    }

    fn draw_shot(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        request: &mut Request<'_>,
        index: usize,
        (report, first_word): (&mut Report, &mut u32),
    ) -> Result<(), RenderError> {
        profiling::scope!("draw");
        let Self {
            context,
            resources,
            scene,
            culler,
            calls,
            shadow_map,
            particles,
            labels,
            fault,
            ..
        } = self;
        let (shot, sight, station) =
            (&self.shots[index], &self.sights[index], &mut self.stations[index]);
        let (world, RenderSettings { culling, occlusion, .. }) = (request.world, request.settings);
        let behind_glass =
            station.film.as_ref().and_then(|film| film.behind_glass.as_ref()).map(|it| &it.whole);
        let bindings = station.bindings.update(
            (context, resources),
            world,
            shot,
            (&mut self.lights, &request.settings),
            (shadow_map, behind_glass),
        )?;
        let occludes =
            culling && occlusion && culler.has_occludable() && station.culling.can_occlude();
        station.culling.update(context, (shot, sight), Drawn::of(world).clocks(), index, occludes);
        let layers = |shot: &Shot| shot.tiles.len().div_ceil(TILES_PER_LAYER);
        let lamp_sights = &self.sights
            [self.shots.len() + self.shots[..index].iter().map(layers).sum::<usize>()..]
            [..layers(shot)];
        for (sight, culling) in lamp_sights.iter().zip(&station.lamp_cullings) {
            culling.update(context, (shot, sight), Drawn::of(world).clocks(), index, false);
        }

        let painter = Painter {
            context,
            world,
            catalog: &scene.catalog,
            segments: &culler.segments,
            resources,
            fault,
        };
        let lines = (&self.line_ends.buffer, request.lines.ends.len() as u32);
        let take = Take {
            painter,
            scene,
            particles,
            labels,
            shot,
            sight,
            lamp_sights,
            station,
            bindings,
            culler,
            calls,
            shadow_map,
            occludes,
            lines,
            report,
            first_word,
        };
        take.record(encoder, &pass_frame(context, world, request.target), request.passes);
        Ok(())
    }

    fn count_gpu_bytes(&self) -> u64 {
        let shared = [
            self.store.gpu_bytes(),
            self.culler.gpu_bytes(),
            self.resources.gpu_bytes(),
            self.shadow_map.gpu_bytes(),
            self.particles.gpu_bytes(),
            self.labels.gpu_bytes(),
        ];
        self.stations.iter().map(Station::gpu_bytes).chain(shared).sum::<u64>()
            + self.line_ends.buffer.size()
    }
}

fn pass_frame<'a>(context: &'a Context, world: &'a World, target: &'a Target) -> PassFrame<'a> {
    PassFrame { world, device: &context.device, queue: &context.queue, target }
}
