//! Shared nodes in a file: each template once, and for each page of ids which instances it has. The
//! nodes that differ from their templates in more than that are in the file's list of nodes.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    SaveError,
    error::{UNDECODABLE, require},
};
use crate::{
    base::{
        id::{ID_PAGE, PageMask},
        math::trs::all_finite,
    },
    tree::instances::{Instance, Occupancy, PageState, SavedPages, Template, TemplateNode},
    world::{
        prefab::template_of,
        registry::encoding::{Blob, decode},
    },
};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SharedNodes {
    /// Each is a list of [`TemplateNode`]s, to be decoded once the new names of its assets are known.
    templates: Vec<Blob>,
    /// Ascending.
    pub pages: Vec<Page>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub number: u32,
    /// The position of its template, and which 1,024 of that one's nodes it holds.
    template: Option<(u32, u32)>,
    least_generation: u32,
    /// The generation and the root of each run of ids.
    instances: Vec<(u32, u32)>,
    /// The places of the dead nodes of the runs that are in use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dead: Vec<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    toggled: Vec<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    without_graphic: Vec<u16>,
}

/// The places of the runs that are in use.
pub(super) fn places_in_use(occupancy: &Occupancy) -> PageMask {
    let runs = (0..occupancy.instances.len()).filter(|&run| occupancy.instances[run].is_in_use());
    runs.fold(PageMask::EMPTY, |all, run| all.or(&occupancy.places_of(run)))
}

impl SharedNodes {
    pub fn of(saved: &SavedPages) -> Result<Self, SaveError> {
        let (mut all, mut positions) = (SharedNodes::default(), BTreeMap::new());
        for (number, PageState { occupancy, toggled, without_graphic, .. }) in saved.pages() {
            let mut template = None;
            if let Some(own) = &occupancy.template {
                let position = *positions.entry(own.id()).or_insert(all.templates.len());
                if position == all.templates.len() {
                    let blob = Blob::of(&own.nodes.to_vec());
                    all.templates
                        .push(blob.map_err(|fault| SaveError::unsavable("a prefab", fault))?);
                }
                template = Some((position as u32, occupancy.section as u32));
            }
            let dead = places_in_use(occupancy).without(&occupancy.alive);
            all.pages.push(Page {
                number: number as u32,
                template,
                least_generation: occupancy.least_generation,
                instances: occupancy.instances.iter().map(|it| (it.generation, it.root)).collect(),
                dead: dead.places().map(|at| at as u16).collect(),
                toggled: toggled.clone(),
                without_graphic: without_graphic.clone(),
            });
        }
        Ok(all)
    }

    /// Each page with its number, and with no node edited.
    pub fn checked(&self) -> Result<Vec<(usize, PageState)>, SaveError> {
        let templates = self.templates.iter().map(template).collect::<Result<Vec<_>, _>>()?;
        require(
            self.pages.is_sorted_by(|a, b| a.number < b.number),
            "its pages of ids are out of order",
        )?;
        self.pages
            .iter()
            .map(|page| Ok((page.number as usize, page.checked(&templates)?)))
            .collect()
    }
}

fn template(blob: &Blob) -> Result<Arc<Template>, SaveError> {
    let nodes: Vec<TemplateNode> = decode(&blob.0).map_err(|_| UNDECODABLE)?;
    let is_sound =
        |(number, node): (u32, &TemplateNode)| node.parent < number && all_finite(node.local);
    require(
        !nodes.is_empty() && (1..).zip(&nodes).all(is_sound),
        "a prefab's nodes are not a tree",
    )?;
    Ok(template_of(nodes))
}

impl Page {
    fn checked(&self, templates: &[Arc<Template>]) -> Result<PageState, SaveError> {
        let fault = "a page of ids does not fit its prefab";
        let mut occupancy =
            Occupancy { least_generation: self.least_generation, ..Occupancy::default() };
        if let Some((position, section)) = self.template {
            let template = templates
                .get(position as usize)
                .filter(|it| (section as usize) < it.sections.len() && section <= self.number / 2);
            occupancy.template = Some(template.ok_or(SaveError::Corrupt(fault))?.clone());
            occupancy.section = section as usize;
        }
        let instances =
            self.instances.iter().map(|&(generation, root)| Instance { generation, root });
        occupancy.instances = instances.collect();
        let mut places = [&self.dead, &self.toggled, &self.without_graphic].into_iter().flatten();
        let fits = occupancy.instances.len() == occupancy.section().map_or(0, |it| it.capacity())
            && self.least_generation.is_multiple_of(2)
            && occupancy
                .instances
                .iter()
                .all(|it| (self.least_generation..u32::MAX).contains(&it.generation))
            && places.all(|&at| usize::from(at) < ID_PAGE);
        require(fits, fault)?;
        let mask_of = |places: &[u16]| PageMask::of(places.iter().map(|&at| at.into()));
        occupancy.alive = places_in_use(&occupancy).without(&mask_of(&self.dead));
        let has_nodes = |run| !occupancy.alive.and(&occupancy.places_of(run)).is_empty();
        let agree = (0..self.instances.len())
            .all(|run| occupancy.instances[run].is_in_use() == has_nodes(run));
        require(agree && occupancy.alive.is_empty() == self.template.is_none(), fault)?;
        let living =
            |places| mask_of(places).and(&occupancy.alive).places().map(|at| at as u16).collect();
        let (toggled, without_graphic) = (living(&self.toggled), living(&self.without_graphic));
        Ok(PageState { occupancy, toggled, without_graphic, ..PageState::default() })
    }
}
