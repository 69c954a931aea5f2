//! Lists an entity's registered components, field by field.

use std::collections::BTreeMap;

use egui::{CollapsingHeader, Ui};
use tierra_core::{Entity, Property, World};

use super::{edited::Edited, values};

const LABEL_WIDTH: f32 = 92.0;

#[derive(Default)]
pub(super) struct Fields {
    /// Resolving a path allocates, so each is resolved once.
    components: BTreeMap<&'static str, Node>,
    /// Scratch, kept for its memory.
    names: Vec<&'static str>,
}

struct Node {
    property: Property,
    /// `None` until it is first shown.
    fields: Option<Vec<Node>>,
}

impl Fields {
    pub fn show(&mut self, world: &mut World, entity: Entity, ui: &mut Ui) -> Edited {
        self.names.clear();
        self.names.extend(world.component_names(entity));
        let mut result = Ok(());
        for &name in &self.names {
            if !self.components.contains_key(name) {
                self.components.insert(name, Node::new(world.property(name)?));
            }
            if let Some(node) = self.components.get_mut(name) {
                result = result.and(node.section(world, entity, true, ui));
            }
        }
        result
    }
}

impl Node {
    fn new(property: Property) -> Self {
        Self { property, fields: None }
    }

    fn name(&self) -> &str {
        self.property.path().rsplit('.').next().unwrap_or_default()
    }

    fn fields(&mut self, world: &World) -> &mut [Node] {
        let resolve = || world.fields_of(&self.property).into_iter().map(Node::new).collect();
        self.fields.get_or_insert_with(resolve)
    }

    fn section(&mut self, world: &mut World, entity: Entity, open: bool, ui: &mut Ui) -> Edited {
        let section = CollapsingHeader::new(self.name()).default_open(open).show(ui, |ui| {
            if self.fields(world).is_empty() {
                ui.weak("No registered fields");
            }
            let fields = self.fields(world).iter_mut();
            fields.map(|field| field.line(world, entity, ui)).fold(Ok(()), Result::and)
        });
        section.body_returned.unwrap_or(Ok(()))
    }

    fn line(&mut self, world: &mut World, entity: Entity, ui: &mut Ui) -> Edited {
        let editor = values::editor(&self.property);
        if editor.is_none() && !self.fields(world).is_empty() {
            return self.section(world, entity, false, ui);
        }
        let line = |ui: &mut Ui| {
            let label = ui.label(self.name()).rect;
            ui.add_space((LABEL_WIDTH - label.width()).max(0.0));
            ui.spacing_mut().item_spacing.x = 3.0;
            let Some(editor) = editor else {
                ui.add(
                    egui::Label::new(egui::RichText::new(self.property.type_name()).weak())
                        .truncate(),
                );
                return Ok(());
            };
            editor(values::Place { world, entity, property: &self.property }, ui)
        };
        // The entity is part of the id, so that half-typed text never lands in another.
        ui.push_id((entity, self.property.path()), |ui| ui.horizontal(line).inner).inner
    }
}
