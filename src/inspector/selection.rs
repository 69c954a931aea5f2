//! The panel of the selected entity.

use egui::{ScrollArea, Ui};
use tierra_core::{Entity, World};

use super::{animator, clips::Clips, edited::Edited, fields::Fields, tree::title};

#[derive(Default)]
pub(super) struct Selection {
    clips: Clips,
    fields: Fields,
    /// The last edit that was refused, and whose it was.
    refusal: Option<(Entity, String)>,
}

impl Selection {
    /// Returns what is to be selected from now on.
    pub fn show(&mut self, world: &mut World, entity: Entity, ui: &mut Ui) -> Option<Entity> {
        let mut next = Some(entity);
        ui.add_space(4.0);
        ui.add(egui::Label::new(egui::RichText::new(title(world, entity)).heading()).truncate());
        let shown = ui.horizontal(|ui| -> Edited {
            if ui.button("Deselect").clicked() {
                next = None;
            }
            if ui.add_enabled(world.parent(entity).is_some(), egui::Button::new("Parent")).clicked()
            {
                next = world.parent(entity);
            }
            let mut visible = !world.is_hidden_itself(entity);
            if ui.checkbox(&mut visible, "Visible").changed() {
                world.set_visible(entity, visible)?;
            }
            if visible && !world.is_visible(entity) {
                ui.weak("(hidden above)");
            }
            Ok(())
        });
        if let Ok(matrix) = world.world_transform(entity) {
            let [x, y, z] = matrix.translation.to_array();
            ui.weak(format!("In the world at {x:.2}, {y:.2}, {z:.2}"));
        }
        self.show_refusal(entity, ui);
        ui.separator();
        let edited = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            animator::show(world, entity, ui);
            self.clips.show(world, entity, ui).and(self.fields.show(world, entity, ui))
        });
        if let Err(error) = shown.inner.and(edited.inner) {
            self.refusal = Some((entity, error.to_string()));
        }
        next
    }

    fn show_refusal(&mut self, entity: Entity, ui: &mut Ui) {
        // In a scope of its own, so that the widgets below keep their ids when it comes and goes.
        ui.scope(|ui| {
            let Some((whose, text)) = &self.refusal else { return };
            ui.colored_label(ui.visuals().error_fg_color, text);
            if ui.small_button("Dismiss").clicked() || *whose != entity {
                self.refusal = None;
            }
        });
    }
}
