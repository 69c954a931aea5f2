//! The graphics that one entity draws, and how each of them is placed.

use tierra_core::{
    Entity, Graphic, Shape, Sprite, World,
    drawing::{Drawn, DrawnRig},
    glam::Affine3A,
};

use super::{
    frame::Frame,
    look::sprite_matrix,
    record::{MOST_SAMPLES, Record},
};
use crate::{
    RenderError,
    catalog::{Kind, KindKey, MOST_NODES, Placement, Request},
};

/// A rig with more graphics is a scene rather than a character. Its rigid parts are culled one by one, and
/// batched with others of their mesh.
const MOST_JOINED: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Site {
    /// It is this node, which the rig holds, or else the entity itself.
    Node(u32),
    /// It hangs from such a node, with this transform.
    On(u32, Affine3A),
    Elsewhere,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub entity: Entity,
    pub graphic: Graphic,
    pub sprite: Option<Sprite>,
    pub kind: KindKey,
    pub site: Site,
    pub placement: Placement,
    /// The position of the first part of its piece.
    pub leader: usize,
}

#[derive(Default)]
pub(super) struct Parts {
    pub list: Vec<Part>,
    pub has_sprites: bool,
    /// The first that is not drawn as it asks.
    pub fault: Option<RenderError>,
    /// The first parts of the pieces that others may join.
    leaders: Vec<usize>,
}

impl Part {
    pub fn node(&self) -> u32 {
        match self.site {
            Site::Node(node) | Site::On(node, _) => node,
            Site::Elsewhere => 0,
        }
    }

    /// Takes its mesh to its entity's space.
    pub fn shape_matrix(&self) -> Affine3A {
        self.sprite.as_ref().map(sprite_matrix).unwrap_or_default()
    }

    /// Takes its mesh to the space of its node.
    pub fn attachment(&self) -> Affine3A {
        match self.site {
            Site::On(_, relative) => relative * self.shape_matrix(),
            _ => self.shape_matrix(),
        }
    }

    /// How the GPU would pose it, if it can.
    fn posed(
        &self,
        kind: &Kind,
        rig: &DrawnRig<'_>,
        (skeleton, record): (u64, &Record),
    ) -> Option<Placement> {
        let targets = kind.morph_targets;
        let morphs_fit = !record.own.morphs
            && targets < MOST_NODES as usize
            && targets * record.clip_count() <= MOST_SAMPLES;
        match self.site {
            _ if !kind.pulls.iter().all(|pull| rig.holds(pull.node)) => None,
            Site::Node(_) if self.sprite.is_some() => Some(Placement::Attached(skeleton)),
            Site::Node(_) => (targets == 0 || morphs_fit).then_some(Placement::Rigged(skeleton)),
            _ if targets > 0 => None,
            _ if !kind.has_rigid => Some(Placement::Rigged(skeleton)),
            Site::On(..) => kind.pulls.is_empty().then_some(Placement::Attached(skeleton)),
            Site::Elsewhere => None,
        }
    }
}

impl Parts {
    /// Lists the entity's own graphic, if it `has_own`, and the visible ones of the rig that it is the root of.
    pub fn gather(
        &mut self,
        (entity, has_own): (Entity, bool),
        rig: Option<&DrawnRig<'_>>,
        frame: &Frame<'_>,
    ) {
        let (world, drawn) = (frame.world, Drawn::of(frame.world));
        self.list.clear();
        self.fault = None;
        if let Some(own) = world.get::<Graphic>(entity).filter(|_| has_own) {
            let mut own = drawn.graphic(entity, own);
            if own.skin.take_if(|_| rig.is_none()).is_some() {
                self.fault = Some(RenderError::Skin { entity, cause: "it is not part of a rig" });
            }
            self.add(world, entity, own, Site::Node(0));
        }
        let Some(rig) = rig else { return };
        rig.graphics(|node, entity, graphic| self.add(world, entity, graphic, Site::Node(node)));
        for &(index, _) in frame.guests.at(entity.index()).iter().filter(|guest| guest.1 == entity)
        {
            let guest = world.entity_at(index).filter(|&guest| world.is_drawn(guest));
            let Some((guest, graphic)) =
                guest.and_then(|guest| Some((guest, world.get::<Graphic>(guest)?)))
            else {
                continue;
            };
            let site = drawn.attachment(guest).and_then(|(joint, relative)| {
                let (_, node) = world
                    .place_in_rig(joint)
                    .filter(|&(root, node)| root == entity && rig.holds(node))?;
                Some(Site::On(node, relative))
            });
            self.add(world, guest, drawn.graphic(guest, graphic), site.unwrap_or(Site::Elsewhere));
        }
    }

    /// Chooses each part's placement and piece, or requests its kind. `posable` is the rig's skeleton and
    /// record, if the GPU can pose it.
    pub fn place(
        &mut self,
        rig: Option<&DrawnRig<'_>>,
        posable: Option<(u64, &Record)>,
        frame: &Frame<'_>,
        requests: &mut Vec<Request>,
    ) {
        let (count, is_scene) = (self.list.len(), self.list.len() > MOST_JOINED);
        self.leaders.clear();
        for number in 0..count {
            let part = &self.list[number];
            let Some(kind) = frame.catalog.kinds.get(&part.kind) else {
                requests.push(Request::Kind(part.kind));
                continue;
            };
            if let Some(cause) = kind.skin_fault {
                self.fault.get_or_insert(RenderError::Skin { entity: part.entity, cause });
            }
            let is_rigid = kind.pulls.is_empty() && kind.morph_targets == 0;
            let posed = rig
                .zip(posable)
                .filter(|_| !(is_scene && is_rigid))
                .and_then(|(rig, it)| part.posed(kind, rig, it));
            let is_plain_root =
                is_rigid && matches!(part.site, Site::Node(0)) && (count == 1 || posed.is_none());
            let placement = if rig.is_none() || is_plain_root {
                Placement::Own
            } else {
                posed.unwrap_or(Placement::Given)
            };

            let mut leader = number;
            if matches!(placement, Placement::Rigged(_))
                && kind.is_simplifiable
                && kind.morph_targets == 0
            {
                let look = |it: &Graphic| {
                    (it.tint, it.layers, it.casts_shadow, it.skin.filter(|_| is_scene))
                };
                let alike = self
                    .leaders
                    .iter()
                    .find(|&&other| look(&self.list[other].graphic) == look(&part.graphic));
                leader = alike.copied().unwrap_or(number);
                self.leaders.extend((leader == number).then_some(number));
            }
            (self.list[number].placement, self.list[number].leader) = (placement, leader);
        }
    }

    #[inline]
    fn add(&mut self, world: &World, entity: Entity, graphic: Graphic, site: Site) {
        let Graphic { material, skin, .. } = graphic;
        let (kind, sprite) = match graphic.shape {
            Shape::Mesh(mesh) => (KindKey { material, mesh: Some(mesh), skin }, None),
            Shape::Sprite(sprite) => {
                self.has_sprites = true;
                let Some(&sprite) = world.assets().get(sprite) else { return };
                (
                    KindKey {
                        material: material.or(Some(sprite.material)),
                        mesh: None,
                        skin: None,
                    },
                    Some(sprite),
                )
            }
        };
        self.list.push(Part {
            entity,
            graphic,
            sprite,
            kind,
            site,
            placement: Placement::Own,
            leader: 0,
        });
    }
}
