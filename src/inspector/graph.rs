//! The last frames' times, stacked by phase.

use std::collections::VecDeque;

use egui::{Align2, Color32, FontId, Mesh, Rect, Sense, Ui, pos2, vec2};
use tierra_core::{Counter, Counters, Phase};

const FRAMES: usize = 128;
const HEIGHT: f32 = 80.0;
/// Milliseconds. A part that has never taken this long is left out of the legend.
const NOTABLE: f32 = 0.02;

/// The parts of a frame, which do not overlap, in the order in which they run.
const PARTS: [(Counter, u32); 16] = [
    (Phase::Input.counter(), 0x8c6bb1),
    (Phase::BeforeAnimations.counter(), 0xc994c7),
    (Phase::EveryFrame.counter(), 0xe7609e),
    (Phase::BeforeStep.counter(), 0xa65628),
    (Phase::Update.counter(), 0xf28e2b),
    (Counter::ANIMATIONS, 0xedc948),
    (Phase::AfterAnimations.counter(), 0xb5a642),
    (Phase::BeforePhysics.counter(), 0xfcae91),
    (Counter::PHYSICS, 0xe15759),
    (Phase::AfterPhysics.counter(), 0xa5343a),
    (Phase::AfterStep.counter(), 0xd7b5a6),
    (Phase::Cameras.counter(), 0x76b7b2),
    (Phase::BeforeRender.counter(), 0x2a8c82),
    (Counter::PROPAGATION, 0x59c14f),
    (Counter::RENDER, 0x4e89d7),
    (Phase::AfterRender.counter(), 0xa0cbe8),
];
const REST: u32 = 0x808080;

/// The milliseconds of each part, and then of the rest of the frame.
type Sample = [f32; PARTS.len() + 1];

pub(super) struct Graph {
    samples: VecDeque<Sample>,
    /// How many frames the counters had measured at the last sample.
    frames: u64,
    /// It only grows, so that what lies beneath the legend does not jump about.
    notable: [bool; PARTS.len() + 1],
    /// The parts that are left out of the bars, such as a wait for the screen that dwarfs the rest.
    muted: [bool; PARTS.len() + 1],
}

impl Default for Graph {
    fn default() -> Self {
        let usual =
            [Phase::Update.counter(), Counter::ANIMATIONS, Counter::PROPAGATION, Counter::RENDER];
        let notable =
            std::array::from_fn(|at| PARTS.get(at).is_none_or(|it| usual.contains(&it.0)));
        Self {
            samples: VecDeque::with_capacity(FRAMES),
            frames: 0,
            notable,
            muted: Default::default(),
        }
    }
}

impl Graph {
    /// Takes a sample, if a frame has ended since the last.
    pub fn record(&mut self, counters: &Counters) {
        let frame = counters.read(Counter::FRAME);
        if std::mem::replace(&mut self.frames, frame.frames) == frame.frames {
            return;
        }
        let read = |&(counter, _): &(Counter, u32)| counters.read(counter).current as f32;
        let mut sample: Sample = std::array::from_fn(|at| PARTS.get(at).map_or(0.0, read));
        sample[PARTS.len()] = (frame.current as f32 - total(&sample)).max(0.0);
        if self.samples.len() == FRAMES {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
        for (part, notable) in self.notable.iter_mut().enumerate() {
            let mut recent = self.samples.iter().rev().take(3);
            *notable |= self.samples.len() >= 3 && recent.all(|sample| sample[part] >= NOTABLE);
        }
    }

    pub fn show(&mut self, counters: &Counters, ui: &mut Ui) {
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
        let (width, ceiling) = (rect.width() / FRAMES as f32, self.ceiling());
        let mut bars = Mesh::default();
        for (age, sample) in self.samples.iter().rev().enumerate() {
            let (right, mut bottom) = (rect.right() - age as f32 * width, rect.bottom());
            for (part, time) in self.unmuted(sample).iter().enumerate() {
                let top = (bottom - time / ceiling * HEIGHT).max(rect.top());
                let bar = Rect::from_min_max(pos2(right - width, top), pos2(right, bottom));
                if bar.height() > 0.05 {
                    bars.add_colored_rect(bar, color(part));
                }
                bottom = top;
            }
        }
        let pointed = response
            .hover_pos()
            .and_then(|at| self.samples.iter().rev().nth(((rect.right() - at.x) / width) as usize));
        let shown = pointed.copied().unwrap_or_else(|| self.mean());
        let (painter, font) = (ui.painter(), FontId::proportional(11.0));
        painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
        painter.add(bars);
        let (corner, ink) = (rect.left_top() + vec2(3.0, 2.0), ui.visuals().strong_text_color());
        painter.text(corner, Align2::LEFT_TOP, format!("{ceiling} ms"), font, ink);
        let which = if pointed.is_some() { "This frame" } else { "Mean" };
        ui.label(format!("{which}: {:.2} ms", total(&shown)));
        self.legend(&shown, counters, ui);
    }

    fn legend(&mut self, sample: &Sample, counters: &Counters, ui: &mut Ui) {
        let parts = (0..sample.len()).filter(|&part| self.notable[part]);
        let cell = vec2(ui.available_width() / 2.0, 14.0);
        let size = cell * vec2(2.0, parts.clone().count().div_ceil(2) as f32);
        let corner = ui.allocate_exact_size(size, Sense::hover()).0.min;
        for (place, part) in parts.enumerate() {
            let offset = cell * vec2((place % 2) as f32, (place / 2) as f32);
            let rect = Rect::from_min_size(corner + offset, cell);
            let entry = ui.interact(rect, ui.scope_id().with(part), Sense::CLICK);
            self.muted[part] ^= entry.on_hover_text("Click to hide or show its bars").clicked();

            let counter = PARTS.get(part).map(|part| part.0);
            let name = counters.iter().find(|it| Some(it.0) == counter).map_or("other", |it| it.1);
            let (painter, dot) = (ui.painter(), rect.left_center() + vec2(4.0, 0.0));
            let fill = if self.muted[part] { Color32::TRANSPARENT } else { color(part) };
            painter.circle(dot, 3.0, fill, (1.0, color(part)));
            let (text, font) = (format!("{name} {:.2}", sample[part]), FontId::proportional(11.0));
            let ink = ui.visuals().text_color();
            painter.text(dot + vec2(8.0, 0.0), Align2::LEFT_CENTER, text, font, ink);
        }
    }

    fn unmuted(&self, sample: &Sample) -> Sample {
        std::array::from_fn(|part| if self.muted[part] { 0.0 } else { sample[part] })
    }

    fn mean(&self) -> Sample {
        let count = self.samples.len().max(1) as f32;
        std::array::from_fn(|part| self.samples.iter().fold(0.0, |sum, it| sum + it[part]) / count)
    }

    /// A power of two with room above the usual frame. One long frame does not flatten the rest.
    fn ceiling(&self) -> f32 {
        let mut totals = [0.0; FRAMES];
        totals
            .iter_mut()
            .zip(&self.samples)
            .for_each(|(slot, sample)| *slot = total(&self.unmuted(sample)));
        let usual = self.samples.len() * 3 / 4;
        let usual =
            *totals[..self.samples.len().max(1)].select_nth_unstable_by(usual, f32::total_cmp).1;
        (usual * 1.4).max(0.25).log2().ceil().exp2()
    }
}

fn total(sample: &Sample) -> f32 {
    sample.iter().sum()
}

fn color(part: usize) -> Color32 {
    let [_, r, g, b] = PARTS.get(part).map_or(REST, |part| part.1).to_be_bytes();
    Color32::from_rgb(r, g, b)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tierra_core::World;

    use super::*;

    #[test]
    fn each_frame_is_sampled_once_and_only_the_last_are_kept() {
        let (mut world, mut graph) = (World::new(), Graph::default());
        for frame in 1..=FRAMES + 5 {
            world.counters().add(Counter::PHYSICS, frame as u64 * 1_000_000);
            world.frame(Duration::ZERO).check().unwrap();
            graph.record(world.counters());
            graph.record(world.counters());
        }
        let physics = PARTS.iter().position(|part| part.0 == Counter::PHYSICS).unwrap();
        let times = graph.samples.iter().map(|sample| sample[physics].round() as usize);
        assert!(times.eq(6..=FRAMES + 5) && graph.notable[physics]);
    }
}
