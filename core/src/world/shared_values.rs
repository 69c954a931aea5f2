//! Tells the columns of names and graphics which shared nodes have theirs from a template.

use super::World;
use crate::{
    base::{
        graphics::Graphic,
        id::{IdSet, PageMask},
    },
    ecs::component::SharedValues,
    tree::instances::{InstancePage, Section, TemplateNode},
};

impl World {
    /// Catches up with a page in which the places `changed` may have other entities, or none.
    pub(super) fn share_values(&mut self, number: usize, changed: &PageMask) {
        let page = self.scene.hierarchy.instances().page(number);
        let sharers = |of_section: fn(&Section) -> &PageMask| {
            let mask = page
                .and_then(|it| Some(of_section(it.occupancy.section()?).and(&it.occupancy.alive)));
            mask.unwrap_or_default()
        };
        let names = || values_in(page, |node| node.name.as_ref());
        self.scene.names.share(number, sharers(|section| &section.named), changed, names);
        let removed = page.map_or(&PageMask::EMPTY, |page| &page.without_graphic);
        let sharers = sharers(|section| &section.with_graphic).without(removed);
        if !sharers.is_empty() || self.components.column::<Graphic>().is_some() {
            let graphics = || values_in(page, |node| node.graphic.as_ref());
            self.components.column_mut::<Graphic>().share(number, sharers, changed, graphics);
        }
    }

    /// [`World::share_values`] for each page of `changed` that is of shared nodes, or that `was`.
    pub(crate) fn share_values_in(&mut self, changed: &IdSet, was: impl Fn(usize) -> bool) {
        for (page, places) in changed.pages() {
            if self.scene.hierarchy.instances().page(page).is_some() || was(page) {
                self.share_values(page, places);
            }
        }
    }
}

fn values_in<T: Clone>(
    page: Option<&InstancePage>,
    of_node: fn(&TemplateNode) -> Option<&T>,
) -> SharedValues<T> {
    let occupancy = &page.expect("it has sharers").occupancy;
    let (template, section) =
        occupancy.template.as_ref().zip(occupancy.section()).expect("it has sharers");
    SharedValues {
        nodes: template.nodes.clone(),
        section: (section.start, section.len),
        of_node,
        clone: T::clone,
    }
}
