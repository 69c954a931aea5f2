//! Panels that show and edit a running world.

mod animator;
mod clips;
mod counters;
mod edited;
mod fields;
mod graph;
mod marker;
mod picker;
mod rows;
mod selection;
mod tree;
mod values;

use egui::{Button, CollapsingHeader, Panel, Ui};
use tierra_core::{Entity, World};
use tierra_render::FrameStats;

use self::{graph::Graph, marker::Marker, picker::Picker, selection::Selection, tree::Tree};
use crate::{AppContext, Key, Plugin, PluginResult, WorldSpatial};

/// A plug-in that shows a world's frame times, counters and hierarchy, edits the entity that is
/// selected, and pauses and steps. F1 opens and closes it.
///
/// ```no_run
/// use tierra::{App, Inspector, World};
///
/// App::new(World::new()).with_plugin(Inspector::new()).run()?;
/// # Ok::<(), tierra::AppError>(())
/// ```
pub struct Inspector {
    /// `None` until it is said, or until it is known whether there is a window.
    open: Option<bool>,
    key: Key,
    selected: Option<Entity>,
    drawn: Option<FrameStats>,
    graph: Graph,
    tree: Tree,
    selection: Selection,
    picker: Picker,
    marker: Marker,
}

impl Inspector {
    /// An inspector that starts open in a window, and closed off screen.
    pub fn new() -> Self {
        Self {
            open: None,
            key: Key::F1,
            selected: None,
            drawn: None,
            graph: Graph::default(),
            tree: Tree::default(),
            selection: Selection::default(),
            picker: Picker::default(),
            marker: Marker::default(),
        }
    }

    /// Says whether it starts open, with or without a window.
    #[must_use]
    pub fn with_open(self, open: bool) -> Self {
        Self { open: Some(open), ..self }
    }

    /// Has this key open and close it.
    #[must_use]
    pub fn with_key(self, key: Key) -> Self {
        Self { key, ..self }
    }

    /// The entity that is being edited.
    pub fn selected(&self) -> Option<Entity> {
        self.selected
    }

    /// Selects an entity and brings it into view in the tree, or selects nothing.
    pub fn select(&mut self, entity: Option<Entity>) {
        self.selected = entity;
        self.tree.reveal(entity);
    }

    /// Lays out the panels at the sides of `ui`. An [`App`](crate::App) does this for its plug-in;
    /// a host with its own egui calls it between frames.
    pub fn show(&mut self, world: &mut World, ui: &mut Ui) {
        self.graph.record(world.counters());
        self.selected = self.selected.filter(|&entity| world.contains(entity));
        Panel::left("tierra inspector").default_size(270.0).min_size(200.0).show(ui, |ui| {
            time_controls(world, ui);
            CollapsingHeader::new("Frame time")
                .default_open(true)
                .show_unindented(ui, |ui| self.graph.show(world.counters(), ui));
            CollapsingHeader::new("Counters")
                .show_unindented(ui, |ui| counters::show(world.counters(), self.drawn, ui));
            ui.separator();
            self.tree.show(world.outline(), &mut self.selected, ui);
        });
        if let Some(entity) = self.selected {
            let panel = Panel::right("tierra selection").default_size(300.0).min_size(280.0);
            let next = panel.show(ui, |ui| self.selection.show(world, entity, ui)).inner;
            if next != self.selected {
                self.select(next);
            }
        }
    }

    fn is_open(&self) -> bool {
        self.open == Some(true)
    }
}

fn time_controls(world: &mut World, ui: &mut Ui) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        let paused = world.time().is_paused();
        let button = |text| Button::new(text).min_size([60.0, 20.0].into());
        if ui.add(button(if paused { "Resume" } else { "Pause" }).selected(paused)).clicked() {
            world.set_paused(!paused);
        }
        if ui.add(button("Step")).on_hover_text("Pause, and run one step").clicked() {
            world.set_paused(true);
            world.request_step();
        }
        let time = world.time();
        ui.weak(format!("step {}, {:.2} s", time.step(), time.elapsed().as_secs_f32()));
    });
}

impl Default for Inspector {
    fn default() -> Self {
        Self::new()
    }
}

impl Plugin for Inspector {
    fn start(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        self.open.get_or_insert(app.window.is_some());
        Ok(())
    }

    fn ui(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> PluginResult {
        if self.is_open() {
            self.drawn = Some(app.renderer.stats());
            self.show(app.world, ui);
        }
        Ok(())
    }

    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        // Also while closed, so that a stutter can be looked up afterwards.
        self.graph.record(app.world.counters());
        self.open = Some(self.is_open() != app.input.pressed(self.key));
        if let Some(point) = self.picker.click(app.input).filter(|_| self.is_open()) {
            let screen = app.size.map(|side| side as f32).into();
            self.select(app.world.pick_at(point, screen, |_, _| true).map(|hit| hit.entity));
        }
        Ok(())
    }

    fn before_draw(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        if let Some(entity) = self.selected.filter(|_| self.is_open()) {
            self.marker.draw(app.world, entity, app.renderer.debug_lines());
        }
        Ok(())
    }
}
