//! Chooses the clip that an entity's rig plays, and scrubs its playbacks.

use egui::{CollapsingHeader, ComboBox, Slider, SliderClamping, Ui};
use tierra_core::{Clip, Entity, Handle, LoopMode, Playback, PlaybackStatus, World};

use super::edited::Edited;

#[derive(Default)]
pub(super) struct Clips {
    /// Whether a choice also goes to everything else that plays the same clip.
    for_all: bool,
    /// Scratch, kept for its memory.
    playing: Vec<PlaybackStatus>,
}

impl Clips {
    pub fn show(&mut self, world: &mut World, entity: Entity, ui: &mut Ui) -> Edited {
        let rig = world.rig_nodes(entity).and_then(|nodes| Some((*nodes.first()?, nodes.len())));
        self.playing.clear();
        if let Some((root, _)) = rig.filter(|&(root, _)| root != entity) {
            self.playing.extend(world.playbacks(root));
        }
        self.playing.extend(world.playbacks(entity));
        if rig.is_none() && self.playing.is_empty() {
            return Ok(());
        }
        let section = CollapsingHeader::new("Animation").default_open(true).show(ui, |ui| {
            let scrubbed = self
                .playing
                .iter()
                .map(|status| ui.push_id(status.id, |ui| scrub(world, status, ui)).inner);
            let scrubbed = scrubbed.fold(Ok(()), Result::and);
            scrubbed.and(rig.map_or(Ok(()), |(root, nodes)| self.choose(world, root, nodes, ui)))
        });
        section.body_returned.unwrap_or(Ok(()))
    }

    fn choose(&mut self, world: &mut World, root: Entity, nodes: usize, ui: &mut Ui) -> Edited {
        let (current, mut chosen) = (world.playbacks(root).find_map(|status| status.clip), None);
        ui.horizontal(|ui| {
            ComboBox::from_id_salt("clip").selected_text("Choose a clip").show_ui(ui, |ui| {
                let fits = |clip: &Clip| clip.driven_nodes().all(|node| (node as usize) < nodes);
                for (handle, clip) in world.assets().iter::<Clip>().filter(|(_, clip)| fits(clip)) {
                    let asset = world.assets().name(handle).unwrap_or_default();
                    let name = if clip.name().is_empty() { asset } else { clip.name() };
                    let entry = ui.selectable_label(current == Some(handle), name);
                    if entry.on_hover_text(asset).clicked() {
                        chosen = Some(handle);
                    }
                }
            });
            ui.checkbox(&mut self.for_all, "For all alike")
                .on_hover_text("Also for everything else that plays this rig's clip");
        });
        let Some(clip) = chosen else { return Ok(()) };
        let mut roots = vec![root];
        if self.for_all && current.is_some() {
            let is_alike = |&other: &Entity| {
                other != root && world.playbacks(other).any(|status| status.clip == current)
            };
            roots.extend(world.query::<Entity, ()>()?.iter().filter(is_alike));
        }
        roots.into_iter().try_for_each(|root| switch(world, root, clip))
    }
}

/// Loops `clip` in place of all that plays, from as far in, so that a crowd stays out of step.
fn switch(world: &mut World, root: Entity, clip: Handle<Clip>) -> Edited {
    let along = |PlaybackStatus { time, range: [from, to], .. }| (time - from) / (to - from);
    let along = world.playbacks(root).next().map(along).filter(|along| along.is_finite());
    let time = along.unwrap_or(0.0) * world.assets().get(clip).map_or(0.0, Clip::duration);
    let id = world.play(root, Playback::new(clip).looping(LoopMode::Cycle).stop_others(true))?;
    // Seeking also shows the pose in a paused world.
    Ok(world.seek_playback(id, time)?)
}

fn scrub(world: &mut World, status: &PlaybackStatus, ui: &mut Ui) -> Edited {
    let PlaybackStatus { id, mut time, range: [from, to], mut paused, .. } = *status;
    let held = ui.horizontal(|ui| {
        let held = ui.checkbox(&mut paused, "Hold").changed();
        let clip = status.clip.and_then(|clip| world.assets().get(clip));
        ui.strong(clip.map_or("tween", Clip::name));
        if let Some(weight) = status.weight {
            ui.weak(format!("weight {weight:.2}"));
        }
        held
    });
    if world.playback_shares(id).any(|(_, share)| share != 1.0) {
        for (clip, share) in world.playback_shares(id) {
            let name = world.assets().get(clip).map_or("missing", Clip::name);
            ui.add(
                egui::ProgressBar::new(share)
                    .desired_height(14.0)
                    .text(format!("{name} {share:.2}")),
            );
        }
    }
    ui.spacing_mut().slider_width = (ui.available_width() - 80.0).max(40.0);
    let slider = Slider::new(&mut time, from..=to).clamping(SliderClamping::Edits);
    let slider = ui.add(slider.smart_aim(false).fixed_decimals(3).suffix(" s").trailing_fill(true));
    if slider.changed() {
        world.pause_playback(id)?;
        // The very end of a loop is the start of its next lap.
        world.seek_playback(id, time.min(to - (to - from) * 1e-4))?;
    } else if held.inner {
        if paused { world.pause_playback(id) } else { world.resume_playback(id) }?;
    }
    Ok(())
}
