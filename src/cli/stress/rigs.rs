//! Crowds of a real model.

use std::time::Duration;

use tierra_assets::Model;
use tierra_core::{Entity, LoopMode, Playback, Prefab, Random, World};
use tierra_workloads::engine::{Error, Kit, Setup, check_sweep, run_units, state_hash};
use tierra_workloads::{CountingAllocator, DT, Report, Timer, phase, rss_mb};

/// A rig spends 12 of every 60 frames in a cross-fade.
const FADE_FRAMES: usize = 12;
const FADE_PERIOD: usize = 60;

/// Keeps rigs on random clips, with a fifth of them cross-fading to another at any time.
pub struct Mixer<'a> {
    prefab: &'a Prefab,
    roots: &'a [Entity],
    random: Random,
}

impl<'a> Mixer<'a> {
    /// Starts the clips, and plays until the cross-fades are under way.
    pub fn start(
        world: &mut World,
        prefab: &'a Prefab,
        roots: &'a [Entity],
    ) -> Result<Self, Error> {
        let mut mixer = Mixer { prefab, roots, random: Random::new(1) };
        for (rig, &root) in roots.iter().enumerate() {
            world.play(root, mixer.any_clip(rig))?;
        }
        for frame in 1..=FADE_PERIOD {
            mixer.start_fades(world, frame)?;
            world.animate(Duration::from_secs_f32(DT));
        }
        Ok(mixer)
    }

    pub fn start_fades(&mut self, world: &mut World, frame: usize) -> Result<(), Error> {
        for (rig, &root) in
            self.roots.iter().enumerate().skip(frame % FADE_PERIOD).step_by(FADE_PERIOD)
        {
            world.play(root, self.any_clip(rig).cross_fade(FADE_FRAMES as f32 * DT))?;
        }
        Ok(())
    }

    pub fn cross_fading(&self, world: &World) -> (&'static str, f64) {
        (
            "cross_fading",
            self.roots.iter().filter(|&&root| world.playbacks(root).count() > 1).count() as f64,
        )
    }

    fn any_clip(&mut self, rig: usize) -> Playback {
        let clips = self.prefab.clips();
        Playback::new(clips[self.random.below(clips.len())])
            .looping(LoopMode::Cycle)
            .phase(phase(rig))
    }
}

pub fn animated_model(setup: &Setup) -> Result<Model, Error> {
    let Some(file) = &setup.case.model else { return Ok(tierra_assets::character()) };
    let model = tierra_assets::load(file)?;
    match model.prefab().clips() {
        [] => Err(format!("{}: it has no clips", file.display()).into()),
        _ => Ok(model),
    }
}

/// 2,000 rigs, each on a random clip, with a fifth of them cross-fading to another at any time.
pub fn crowd_mixed(setup: &Setup) -> Result<Report, Error> {
    let mut model = animated_model(setup)?;
    model.prefab_mut().compress_clips();
    mixed(setup, model)
}

/// [`crowd_mixed`] with clips that are not compressed.
pub fn crowd_exact(setup: &Setup) -> Result<Report, Error> {
    mixed(setup, animated_model(setup)?)
}

/// The heap that goes with a prefab's clips, which nothing else may share.
fn clip_bytes(mut prefab: Prefab) -> f64 {
    let (clips, before) = (prefab.clips().to_vec(), CountingAllocator::live_bytes());
    clips.into_iter().for_each(|clip| _ = prefab.assets_mut().remove(clip));
    before
        .zip(CountingAllocator::live_bytes())
        .map_or(0.0, |(before, after)| before as f64 - after as f64)
}

fn mixed(setup: &Setup, model: Model) -> Result<Report, Error> {
    let (case, before) = (&setup.case, rss_mb());
    let (mut world, mut nodes, prefab) = (setup.world(), Vec::new(), model.prefab());
    // Nothing draws it, so a frame stores every matrix.
    world.set_animation_lod(None);
    world.spawn_batch(prefab, case.scaled(2000), &mut nodes)?;
    let roots: Vec<Entity> = nodes.iter().copied().step_by(prefab.len()).collect();
    let mut mixer = Mixer::start(&mut world, prefab, &roots)?;
    let advance = |world: &mut World, mixer: &mut Mixer<'_>, frame| {
        mixer.start_fades(world, frame).map(|()| world.animate(Duration::from_secs_f32(DT)))
    };

    let (mut report, mut last) = (Report::new(nodes.len()), 0);
    for (frame, is_timed) in case.frames(100) {
        let timer = Timer::start(case);
        advance(&mut world, &mut mixer, frame)?;
        world.propagate();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
        last = frame;
    }
    report.memory(before);
    report.extra.push(mixer.cross_fading(&world));

    advance(&mut world, &mut mixer, last + 1)?;
    (report.check, report.state_hash) = (Some(check_sweep(&mut world)?), Some(state_hash(&world)));
    let prefab = prefab.clone();
    drop((world, model));
    report.extra.push(("clip_bytes", clip_bytes(prefab)));
    Ok(report)
}

/// 20,000 moving, animated models that are rolled back.
pub fn knights(setup: &Setup) -> Result<Report, Error> {
    run_units(setup, &Kit { prefab: animated_model(setup)?.prefab(), hand: None })
}

/// [`knights`], each with a sword on the last node that has "hand" in its name.
pub fn armed_knights(setup: &Setup) -> Result<Report, Error> {
    let model = animated_model(setup)?;
    let prefab = model.prefab();
    let is_hand =
        |&node: &u32| prefab.name(node).is_some_and(|name| name.to_lowercase().contains("hand"));
    let hand =
        (0..prefab.len() as u32).rfind(is_hand).ok_or("the model has no node named as a hand")?;
    run_units(setup, &Kit { prefab, hand: Some(hand) })
}
