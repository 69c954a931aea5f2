//! One job's share of the scene: the graphics of one chunk of the world's storage.

use tierra_core::{
    Color, Graphic, World,
    drawing::{Chunk as Graphics, Drawn, DrawnGroup},
};

use super::{
    cull::{self, GROUP, SphereGroup, set_bits},
    deform::Deformations,
    frame::Frame,
    items::{Items, Look},
    record,
    rigs::Rigs,
    visible::VisibleList,
};
use crate::{RenderError, store::Mirror};

#[derive(Default)]
pub(super) struct Chunk {
    /// The index of the world's chunk that it follows.
    pub index: usize,
    /// The revision of the graphics that `items` was built from.
    revision: Option<u64>,
    items: Items,
    deformations: Deformations,
    has_morphs: bool,
    /// Whether [`Rigs`] has charge of every item.
    is_all_rigs: bool,
    rigs: Rigs,

    in_view: Vec<u16>,
    pub mirror: Mirror,
    /// One for each viewpoint.
    pub lists: Vec<VisibleList>,
    pub fault: Option<RenderError>,
}

impl AsMut<Mirror> for Chunk {
    fn as_mut(&mut self) -> &mut Mirror {
        &mut self.mirror
    }
}

impl Chunk {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    /// Brings bounds, visible lists and the records of what is in view up to date.
    pub fn update(&mut self, graphics: &Graphics<'_, Graphic>, frame: &Frame<'_>) {
        let world = frame.world;
        let rebuilt = self.revision != Some(graphics.revision())
            || frame.assets_changed && !self.items.kinds.are_valid(world.assets());
        if rebuilt {
            self.rebuild(graphics, world);
        }
        let mut moved = match frame.moved_since {
            _ if self.is_all_rigs => false,
            _ if rebuilt => self.refresh_bounds(frame, None),
            Some(revision) => self.refresh_bounds(frame, Some(revision)),
            None => {
                self.has_morphs && self.refresh_bounds(frame, Some(Drawn::of(world).revision()))
            }
        };

        let views_changed = frame.views.iter().any(|(_, changed)| *changed);
        if rebuilt
            || views_changed
            || frame.moved_since.is_some()
            || self.rigs.lagging
            || self.has_morphs
        {
            moved |=
                self.rigs.refresh(frame, &mut self.items, &mut self.deformations, &mut self.mirror);
        }

        self.lists.resize_with(frame.views.len(), VisibleList::default);
        for (index, (view, view_changed)) in frame.views.iter().enumerate() {
            self.lists[index].changed = rebuilt;
            if rebuilt || moved || *view_changed {
                cull::cull(frame.simd, &view.frustum, &self.items.spheres, &mut self.in_view);
                self.write_records(world);
                let in_view = set_bits(self.in_view.iter().copied());
                self.lists[index].fill(in_view, &self.items, view, world.assets());
            }
        }
    }

    fn rebuild(&mut self, graphics: &Graphics<'_, Graphic>, world: &World) {
        let items = &mut self.items;
        items.entities.clear();
        items.kind_indices.clear();
        items.looks.clear();
        items.kinds.clear();
        self.deformations.clear();
        self.fault = None;

        let (mut next_block, inherits) = (graphics.len(), Drawn::of(world).has_inherited_looks());
        let mut tint = (Color::WHITE, record::pack_tint(Color::WHITE));
        for (item, (entity, graphic)) in graphics.iter().enumerate() {
            let inherited = inherits.then(|| Drawn::of(world).graphic(entity, graphic));
            let graphic = inherited.as_ref().unwrap_or(graphic);
            let in_rig = graphic.skin.is_some() && world.skin_rig(entity).is_some();
            let kind_index = items.kinds.index_of(graphic, in_rig, world.assets());
            let kind = &items.kinds.kinds[usize::from(kind_index)];
            let no_rig = (graphic.skin.is_some() && !in_rig).then_some("it is not part of a rig");
            if let Some(cause) = no_rig.or(kind.skin_fault) {
                self.fault.get_or_insert(RenderError::Skin { entity, cause });
            }
            self.deformations.add(world, (item, entity), kind, &mut next_block);
            if graphic.tint != tint.0 {
                tint = (graphic.tint, record::pack_tint(graphic.tint));
            }
            items.entities.push(entity);
            items.kind_indices.push(kind_index);
            items.looks.push(Look {
                tint: tint.1,
                layers: graphic.layers,
                deformed: None,
                in_rig: false,
                casts_shadow: graphic.casts_shadow,
                mirrored: false,
            });
        }
        self.deformations.finish();
        for (index, deformed) in (0..).zip(&self.deformations.items) {
            items.looks[deformed.item].deformed = Some(index);
        }
        self.rigs.rebuild(world, items);
        self.deformations.items.iter_mut().for_each(|it| it.in_rig = items.looks[it.item].in_rig);

        self.has_morphs = self.deformations.has_morphs();
        self.is_all_rigs = items.looks.iter().all(|look| look.in_rig);

        let groups = items.entities.len().div_ceil(GROUP);
        items.spheres.clear();
        items.spheres.resize(groups, SphereGroup::NOTHING);
        items.stale.resize(groups, 0);
        items.rigid.clear();
        items.rigid.resize(groups, (SphereGroup::NOTHING, 0));
        for (item, (look, &kind)) in items.looks.iter().zip(&items.kind_indices).enumerate() {
            let (spheres, lanes) = &mut items.rigid[item / GROUP];
            spheres.set(item % GROUP, items.kinds.kinds[usize::from(kind)].sphere);
            *lanes |= u16::from(look.deformed.is_none() && !look.in_rig) << (item % GROUP);
        }
        self.in_view.resize(groups, 0);
        self.mirror.fit(next_block);
        self.revision = Some(graphics.revision());
    }

    /// Recomputes the bounds of all items, or of those changed `since`. Says if there were any.
    fn refresh_bounds(&mut self, frame: &Frame<'_>, since: Option<u64>) -> bool {
        let (items, world) = (&mut self.items, frame.world);
        let (mut moved, mut drawn) = (false, DrawnGroup::default());
        for (group, (entities, (local, lanes))) in
            items.entities.chunks(GROUP).zip(&items.rigid).enumerate()
        {
            Drawn::of(world).group(entities, *lanes, since, &mut drawn);
            if drawn.changed != 0 {
                cull::transform(frame.simd, local, &drawn, &mut items.spheres[group]);
                items.stale[group] |= drawn.changed;
                moved = true;
            }
        }
        self.deformations.refresh(world, since, &mut self.mirror, |item, sphere| {
            items.moved_to(item, sphere);
            moved = true;
        });
        moved
    }

    /// Writes and sends the data of the stale items that are in view.
    fn write_records(&mut self, world: &World) {
        let Items { entities, kind_indices, looks, stale, kinds, posed, .. } = &mut self.items;
        let due = self.in_view.iter().zip(stale).map(|(&in_view, stale)| {
            let due = in_view & *stale;
            *stale &= !in_view;
            due
        });
        for item in set_bits(due) {
            let look = &mut looks[item];
            let matrix = match look.in_rig {
                true => posed[item],
                false => world.drawn_transform(entities[item]).unwrap_or_default(),
            };
            look.mirrored = matrix.matrix3.determinant() < 0.0;
            let mut data = [0; 2];
            if let Some(index) = look.deformed {
                let deformed = &self.deformations.items[usize::from(index)];
                look.mirrored = deformed.joints_mirror.unwrap_or(look.mirrored);
                data = [deformed.joint_blocks.start, deformed.weight_blocks.start];
                self.mirror.send(deformed.joint_blocks.clone());
                self.mirror.send(deformed.weight_blocks.clone());
            }
            let block = match &kinds.kinds[usize::from(kind_indices[item])].sprite {
                Some(sprite) => record::sprite(&matrix, look.tint, sprite),
                None => record::mesh(&matrix, look.tint, item, data),
            };
            self.mirror.write(item, &block);
            self.mirror.send(item..item + 1);
        }
    }
}
