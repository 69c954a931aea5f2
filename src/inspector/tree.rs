//! Draws the hierarchy's rows, and scrolls, folds, finds and selects.

use egui::{Align2, Key, Rect, Sense, Shape, Stroke, TextEdit, TextStyle, Ui, pos2, vec2};
use tierra_core::{Entity, Outline};

use super::rows::Rows;

const ROW: f32 = 18.0;
const INDENT: f32 = 10.0;
/// Rows that lie deeper are indented no further.
const DEEPEST: usize = 12;
const LEVER_WIDTH: f32 = 12.0;
/// Rows a second, with the lever just off its middle and at its end.
const LEVER_SPEEDS: [f32; 2] = [8.0, 400_000.0];

#[derive(Default)]
pub(super) struct Tree {
    rows: Rows,
    to_reveal: Option<Entity>,
    /// Rows that are yet to be scrolled down, with their fraction.
    scroll: f32,
    sought: String,
    not_found: bool,
}

/// An entity's name, if it has one, and its id.
pub(super) fn title(scene: &tierra_core::Scene, entity: Entity) -> String {
    scene.name(entity).map_or_else(|| entity.to_string(), |name| format!("{name}  {entity}"))
}

impl Tree {
    pub fn reveal(&mut self, entity: Option<Entity>) {
        self.to_reveal = entity;
    }

    pub fn show(&mut self, outline: Outline<'_>, selected: &mut Option<Entity>, ui: &mut Ui) {
        ui.label(format!("{} entities, {} roots", outline.len(), outline.root_count()));
        ui.horizontal(|ui| {
            if ui.button("Top").clicked() {
                self.rows.go_to_start(outline);
            }
            if ui.button("End").clicked() {
                self.rows.go_to_end(outline);
            }
            self.search_box(outline, selected, ui);
        });
        let size = ui.available_size().max(vec2(LEVER_WIDTH, ROW));
        let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
        let (list, lever) = rect.split_left_right_at_x(rect.right() - LEVER_WIDTH);
        self.lever(lever, ui);
        if ui.rect_contains_pointer(rect) {
            self.scroll -= ui.input(|input| input.smooth_scroll_delta().y) / ROW;
        }
        let room = (list.height() / ROW) as usize;
        if let Some(entity) = self.to_reveal.take() {
            self.rows.reveal(outline, entity, room);
        }
        self.rows.update(outline, self.scroll as isize, room);
        self.scroll = self.scroll.fract();
        for place in 0..self.rows.shown().len() {
            let corner = list.min + vec2(0.0, place as f32 * ROW);
            let rect = Rect::from_min_size(corner, vec2(list.width() - 2.0, ROW));
            self.row(outline, self.rows.shown()[place], rect, selected, ui);
        }
    }

    fn search_box(&mut self, outline: Outline<'_>, selected: &mut Option<Entity>, ui: &mut Ui) {
        let ink = self.not_found.then_some(ui.visuals().error_fg_color);
        let field = TextEdit::singleline(&mut self.sought).hint_text("Find a name or an index");
        let response = ui.add(field.text_color_opt(ink).desired_width(ui.available_width()));
        self.not_found &= !response.changed();
        if response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            self.to_reveal = find(outline, self.sought.trim(), *selected);
            self.not_found = self.to_reveal.is_none();
            *selected = self.to_reveal.or(*selected);
            response.request_focus();
        }
    }

    /// A scroll bar needs the number of rows, which takes a walk. This sets a speed instead.
    fn lever(&mut self, track: Rect, ui: &Ui) {
        let response = ui.interact(track, ui.scope_id().with("lever"), Sense::drag());
        let (middle, reach) = (track.center(), (track.height() / 2.0 - ROW).max(1.0));
        let held = response.interact_pointer_pos();
        let pull = held.map_or(0.0, |at| ((at.y - middle.y) / reach).clamp(-1.0, 1.0));
        if pull.abs() * reach > ROW / 2.0 {
            let [slowest, fastest] = LEVER_SPEEDS;
            let speed = slowest * (fastest / slowest).powf(pull * pull);
            self.scroll += speed.copysign(pull) * ui.input(|input| input.stable_dt).min(0.05);
        }
        let size = vec2(LEVER_WIDTH - 2.0, track.height().min(2.0 * ROW));
        let knob = Rect::from_center_size(middle + vec2(0.0, pull * reach), size);
        ui.painter().rect_filled(track, 4.0, ui.visuals().extreme_bg_color);
        ui.painter().rect_filled(knob, 4.0, ui.style().interact(&response).bg_fill);
        response.on_hover_text("Pull to scroll: the further, the faster");
    }

    fn row(
        &mut self,
        outline: Outline<'_>,
        entity: Entity,
        rect: Rect,
        selected: &mut Option<Entity>,
        ui: &Ui,
    ) {
        let response = ui.interact(rect, ui.scope_id().with(entity), Sense::CLICK);
        let (painter, visuals) = (ui.painter_at(rect), ui.visuals());
        let depth = outline.ancestors(entity).take(DEEPEST).count();
        let arrow = pos2(rect.left() + depth as f32 * INDENT + 8.0, rect.center().y);
        let (text_start, has_children) =
            (arrow + vec2(9.0, 0.0), outline.last_child(entity).is_some());
        if response.clicked() {
            let on_arrow = response.interact_pointer_pos().is_some_and(|at| at.x < text_start.x);
            if has_children && (on_arrow || response.double_clicked()) {
                self.rows.toggle(entity);
            } else {
                *selected = Some(entity);
            }
        }

        let mut ink = if outline.is_visible(entity) {
            visuals.text_color()
        } else {
            visuals.weak_text_color()
        };
        if *selected == Some(entity) {
            painter.rect_filled(rect, 2.0, visuals.selection.bg_fill);
            ink = visuals.selection.stroke.color;
        } else if response.hovered() {
            painter.rect_filled(rect, 2.0, visuals.widgets.hovered.weak_bg_fill);
        }
        if has_children {
            let tip = if self.rows.is_unfolded(entity) { vec2(0.0, 3.5) } else { vec2(3.5, 0.0) };
            let corners = [tip, -tip - tip.rot90(), -tip + tip.rot90()].map(|by| arrow + by);
            painter.add(Shape::convex_polygon(corners.into(), ink, Stroke::NONE));
        }
        let font = TextStyle::Body.resolve(ui.style());
        painter.text(text_start, Align2::LEFT_CENTER, title(&outline, entity), font, ink);
    }
}

/// The next entity after `current` that has this index, or whose name contains the text in any case.
fn find(outline: Outline<'_>, text: &str, current: Option<Entity>) -> Option<Entity> {
    let (index, text) = (text.parse::<u32>().ok(), text.as_bytes());
    let is_named = |name: &str| {
        !text.is_empty()
            && name.as_bytes().windows(text.len()).any(|it| it.eq_ignore_ascii_case(text))
    };
    let matches = |&entity: &Entity| match index {
        Some(index) => entity.index() == index,
        None => outline.name(entity).is_some_and(is_named),
    };
    let all =
        || outline.roots().flat_map(|root| [root].into_iter().chain(outline.descendants(root)));
    let mut later = all().skip_while(|&entity| Some(entity) != current).skip(1);
    later.find(matches).or_else(|| all().find(matches))
}
