//! The text and bars over the battle. They are only painted, so the pointer passes through them.

use tierra::{
    egui::{self, Align2, Color32, FontId, Pos2, Rect, Rgba, Stroke, StrokeKind, vec2},
    glam::Vec2,
};

use crate::{
    kit,
    state::{Outcome, Score, Team},
};

const HELP: &str = "Drag: select    Space: all    Right-click: march    WASD, Q, E, wheel: camera    \
                    F5: save    F9: load";
const SHADE: Color32 = Color32::from_black_alpha(150);

pub struct Hud<'a> {
    pub score: &'a Score,
    pub selected: usize,
    /// In pixels.
    pub lasso: Option<[Vec2; 2]>,
    pub outcome: Option<Outcome>,
    pub notice: &'a str,
}

impl Hud<'_> {
    pub fn show(&self, ui: &egui::Ui) {
        let (screen, painter) = (ui.max_rect(), ui.painter());
        let label = |at: Pos2, anchor: Align2, size: f32, text: &str| {
            let text =
                painter.layout_no_wrap(text.into(), FontId::proportional(size), Color32::WHITE);
            let place = anchor.anchor_size(at, text.size());
            painter.rect_filled(place.expand(size / 3.0), 4.0, SHADE);
            painter.galley(place.min, text, Color32::WHITE);
        };

        for (team, side) in Team::BOTH.into_iter().zip([-1.0, 1.0]) {
            let (alive, mustered) =
                (self.score.alive[team as usize], self.score.mustered[team as usize]);
            let (start, width) =
                (screen.center_top() + vec2(side * 4.0, 12.0), screen.width() / 4.0);
            let bar =
                |share: f32| Rect::from_two_pos(start, start + vec2(side * width * share, 22.0));
            let color = kit::color(team);
            painter.rect_filled(bar(1.0), 3.0, SHADE);
            let share = alive as f32 / mustered.max(1) as f32;
            painter.rect_filled(bar(share), 3.0, Rgba::from_rgb(color.r, color.g, color.b));
            let (text, font) = (format!("{team:?} {alive}"), FontId::proportional(15.0));
            painter.text(bar(1.0).center(), Align2::CENTER_CENTER, text, font, Color32::WHITE);
        }
        label(screen.center_bottom() - vec2(0.0, 12.0), Align2::CENTER_BOTTOM, 13.0, HELP);
        if self.selected > 0 {
            let text = format!("{} selected", self.selected);
            label(screen.left_top() + vec2(14.0, 14.0), Align2::LEFT_TOP, 15.0, &text);
        }
        if !self.notice.is_empty() {
            label(screen.center_top() + vec2(0.0, 50.0), Align2::CENTER_TOP, 15.0, self.notice);
        }
        if let Some(outcome) = self.outcome {
            label(screen.center(), Align2::CENTER_CENTER, 56.0, &outcome.to_string());
        }
        if let Some(corners) = self.lasso {
            let [from, to] = corners.map(|at| Pos2::from((at / ui.pixels_per_point()).to_array()));
            let (area, edge) = (Rect::from_two_pos(from, to), Stroke::new(1.0, Color32::WHITE));
            painter.rect(area, 0.0, Color32::from_white_alpha(20), edge, StrokeKind::Inside);
        }
    }
}
