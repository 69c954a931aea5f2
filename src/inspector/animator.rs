//! Shows the states of a character's animator, and edits its parameters.

use egui::{CollapsingHeader, DragValue, Grid, Ui};
use tierra_addons::animator::{Animated, AnyParameter};
use tierra_core::{Entity, World};

pub(super) fn show(world: &mut World, entity: Entity, ui: &mut Ui) {
    let root = world.place_in_rig(entity).map_or(entity, |(root, _)| root);
    let Some(before) = world.get::<Animated>(root) else { return };
    let Some(animator) = world.assets().get(before.animator()) else { return };
    let mut edited = before.clone();
    CollapsingHeader::new("Animator").default_open(true).show(ui, |ui| {
        Grid::new("animator").num_columns(2).show(ui, |ui| {
            for (layer, state) in animator.states(before) {
                ui.label(layer);
                ui.strong(state);
                ui.end_row();
            }
            for (name, parameter) in animator.parameters() {
                ui.label(name);
                edit(&mut edited, parameter, ui);
                ui.end_row();
            }
        });
    });
    if edited != *before {
        world
            .get_mut::<Animated>(root)
            .into_iter()
            .for_each(|animated| animated.clone_from(&edited));
    }
}

fn edit(animated: &mut Animated, parameter: AnyParameter, ui: &mut Ui) {
    match parameter {
        AnyParameter::Number(number) => {
            let mut value = animated.number(number);
            ui.add(DragValue::new(&mut value).speed(0.02))
                .changed()
                .then(|| animated.set(number, value))
        }
        AnyParameter::Flag(flag) => {
            let mut is_on = animated.flag(flag);
            ui.checkbox(&mut is_on, "").changed().then(|| animated.set(flag, is_on))
        }
        AnyParameter::Trigger(trigger) => {
            ui.button("Fire").clicked().then(|| animated.fire(trigger))
        }
    };
}
