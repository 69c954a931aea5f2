//! Compiles and uploads ahead of time. A second renderer, on a thread of its own, draws a tiny picture of a *stage* that has
//! one of everything, and then hands over what it made for that.

use std::{
    collections::HashSet,
    panic::{self, AssertUnwindSafe},
    sync::{
        atomic::Ordering::Relaxed,
        mpsc::{self, Receiver},
    },
    thread::{self, JoinHandle},
};

use tierra_core::{
    Camera, Component, Entity, EntityError, Environment, Graphic, Light, Prefab, Transform, World,
    addon::Components, drawing::Drawn, glam::Vec3, jobs::Pool,
};

use crate::{
    Bar, Billboard, Bloom, DebugLines, Emitter, Preparation, RenderError, RenderSettings, Target,
    bounds::mirrors,
    catalog::Sweep,
    context::texture_descriptor,
    culling::Kernels,
    detail::Workshop,
    frame::{Frames, Request},
    painter::{Painter, Subject},
    preparation::Status,
    resources::Resources,
};

/// The side of its picture, and of its shadow maps.
const SIDE: u32 = 64;

/// What outlasts the second renderer.
struct Made {
    resources: Resources,
    kernels: Kernels,
    workshop: Workshop,
}

pub(crate) struct Rehearsal {
    pub preparation: Preparation,
    made: Receiver<Made>,
    thread: Option<JoinHandle<()>>,
}

impl Rehearsal {
    pub fn start(
        frames: &Frames,
        mut stage: World,
        settings: RenderSettings,
        format: wgpu::TextureFormat,
    ) -> Self {
        let mut second = Frames::new(frames.context.clone());
        second.resources.absorb(&frames.resources);
        second.culler.kernels.absorb(&frames.culler.kernels);
        second.scene.catalog.workshop.absorb(&frames.scene.catalog.workshop);
        let (preparation, (sender, made)) = (Preparation::default(), mpsc::channel());
        let status = preparation.0.clone();
        let work = move || {
            let result = panic::catch_unwind(AssertUnwindSafe(|| {
                rehearse(&mut second, &mut stage, (settings, format), &status)
            }));
            _ = sender.send(Made {
                resources: second.resources,
                kernels: second.culler.kernels,
                workshop: second.scene.catalog.workshop,
            });
            _ = status.result.set(
                result
                    .unwrap_or_else(|_| Err(RenderError::Device("preparing has panicked".into()))),
            );
        };
        // A browser has no other thread.
        if cfg!(target_family = "wasm") {
            work();
            return Self { preparation, made, thread: None };
        }
        let thread = thread::Builder::new().name("tierra-prepare".into()).spawn(work);
        let thread = thread
            .map_err(|error| preparation.0.result.set(Err(RenderError::Device(error.to_string()))))
            .ok();
        Self { preparation, made, thread }
    }

    /// Gives `frames` what has been made, if it is finished. Says whether it was.
    pub fn hand_over(&self, frames: &mut Frames) -> bool {
        let is_finished = self.preparation.is_finished();
        for made in self.made.try_iter() {
            frames.resources.absorb(&made.resources);
            frames.culler.kernels.absorb(&made.kernels);
            frames.scene.catalog.workshop.absorb(&made.workshop);
        }
        is_finished
    }
}

impl Drop for Rehearsal {
    fn drop(&mut self) {
        self.preparation.0.is_cancelled.store(true, Relaxed);
        // A driver can crash if the process ends while it is at work.
        self.thread.take().map(JoinHandle::join);
    }
}

fn rehearse(
    frames: &mut Frames,
    stage: &mut World,
    (settings, format): (RenderSettings, wgpu::TextureFormat),
    status: &Status,
) -> Result<(), RenderError> {
    stage.propagate();
    // Host's devices panic over errors that nothing catches, as after a loss. The frame at the end reports that.
    let _scope = frames.context.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let picture = frames.context.device.create_texture(&texture_descriptor(
        "rehearsal",
        [SIDE; 2],
        format,
        wgpu::TextureUsages::RENDER_ATTACHMENT,
    ));
    let (world, target) = (&*stage, &Target::new(&picture.create_view(&Default::default())));
    let tiny = settings
        .with_shadows(settings.shadow_cascades.min(1), SIDE)
        .with_culling(false)
        .with_lod_pixels(0);
    let request =
        Request { world, target, settings: tiny, lines: &DebugLines::default(), passes: &mut [] };
    let outputs = frames.survey(&request);

    let (mut fault, count) = (None, frames.scene.catalog.piece_count());
    for number in 0..count {
        if status.is_cancelled.load(Relaxed) {
            return Err(RenderError::Device(
                "the renderer has left the device that was being prepared".into(),
            ));
        }
        let Frames { context, scene, resources, .. } = frames;
        if settings.lod_pixels > 0 {
            scene.catalog.keep_levels(number, world.assets());
        }
        let (mut painter, piece) = (
            Painter {
                context,
                world,
                catalog: &scene.catalog,
                segments: &[],
                resources,
                fault: &mut fault,
            },
            scene.catalog.piece(number),
        );
        for draw in piece.levels(true).iter().flat_map(|level| &level.draws) {
            let shadow = (settings.shadow_cascades > 0
                && draw.surface.traits.sweep() == Sweep::Solid)
                .then_some(None);
            for output in outputs.iter().copied().map(Some).chain(shadow) {
                painter.make_ready(Subject::of(piece, draw, false), output);
            }
            painter.resources.meshes.keep(world.assets(), &draw.surface);
        }
        status.progress.store(((number + 1) as f32 / (count + 1) as f32).to_bits(), Relaxed);
    }
    frames.culler.kernels.compile_all(&frames.context);
    fault.map_or(Ok(()), Err).and(frames.render(request))
}

/// A world with the assets and the cameras of `world`, one of each thing that is drawn there, and `prefabs`.
pub(crate) fn stage(world: &World, prefabs: &[&Prefab]) -> Result<World, EntityError> {
    let mut stage = World::with_pool(Pool::new(1));
    *stage.assets_mut() = world.assets().clone();
    for (entity, camera) in
        Components::<Camera>::of(world).iter().filter(|(_, camera)| camera.active)
    {
        let copy = stage
            .spawn((*camera, world.get::<Environment>(entity).copied().unwrap_or_default()))?;
        world.get::<Bloom>(entity).map_or(Ok(()), |&bloom| stage.insert(copy, bloom))?;
    }
    if stage.is_empty() {
        stage.spawn(Camera::default())?;
    }
    stage.spawn(Light::directional(1.0).with_shadows())?;

    let mut known = HashSet::new();
    let loose = Drawn::of(world)
        .chunks::<Graphic>()
        .flat_map(|chunk| Drawn::of(world).unheld_graphics(chunk.index()).indices(chunk.index()));
    for (entity, graphic) in
        loose.filter_map(|index| Components::<Graphic>::of(world).get_with_entity(index))
    {
        let is_mirrored = world.drawn_transform(entity).is_some_and(|it| mirrors(&it));
        if graphic.skin.is_none() && known.insert((graphic.shape, graphic.material, is_mirrored)) {
            stage.spawn((
                Transform::from_scale(Vec3::splat(if is_mirrored { -1.0 } else { 1.0 })),
                *graphic,
            ))?;
        }
    }
    copy_distinct(world, &mut stage, |it: &Emitter| (it.shape, it.material))?;
    copy_distinct(world, &mut stage, |it: &Billboard| it.sprite)?;
    copy_distinct(world, &mut stage, |_: &Bar| ())?;
    #[cfg(feature = "text")]
    if !Components::<crate::Text>::of(world).is_empty() {
        stage.spawn(crate::Text::new(0, 1.0))?;
    }

    for prefab in prefabs {
        let root = stage.spawn_prefab(prefab, Transform::IDENTITY)?;
        // Which parts are shown decides the levels of detail, so those that are hidden come in a second instance.
        if stage.descendants(root).any(|node| stage.is_hidden_itself(node)) {
            let root = stage.spawn_prefab(prefab, Transform::IDENTITY)?;
            Vec::<Entity>::from_iter(stage.descendants(root))
                .into_iter()
                .try_for_each(|node| stage.set_visible(node, true))?;
        }
    }
    stage
        .query_all_mut::<&mut Emitter>()
        .into_iter()
        .for_each(|mut all| all.for_each(|mut emitter| emitter.bursts = 1));
    Ok(stage)
}

fn copy_distinct<T: Component + Clone, K: Eq + std::hash::Hash>(
    world: &World,
    stage: &mut World,
    key: impl Fn(&T) -> K,
) -> Result<(), EntityError> {
    let mut known = HashSet::new();
    let mut distinct = Components::<T>::of(world).iter().filter(|(_, it)| known.insert(key(it)));
    distinct.try_for_each(|(_, it)| stage.spawn(it.clone()).map(drop))
}
