//! Works out all that the GPU is told about one entity, apart from its matrix.

use std::ops::Range;

use tierra_core::{
    Entity, JointReach, MorphWeights,
    drawing::{Drawn, DrawnRig},
    glam::Affine3A,
};

use super::{
    frame::Frame,
    look::{Look, Paint, PoseCounts, Seat},
    parts::{Part, Parts, Site},
    posing::{CpuPose, greatest_weight, skinned_gauge},
    record::Record,
};
use crate::{
    bounds::{Sphere, mirrors, stretch},
    catalog::{Metric, PartKey, Piece, PieceKey, Placement, Reach, Request},
    store::{Block, matrix_block, word_blocks},
};

/// When a description has to be renewed because time has passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Renewal {
    #[default]
    Never,
    /// It only tells where rigid parts are, for their order of blending or the game's levels of detail.
    WhenNear,
    WhenSeen,
    /// Its bounds only hold for this pose.
    Always,
}

/// One of the entity's pieces.
pub(super) struct Draft {
    pub piece: u32,
    pub look: Look,
    /// In [`Describer::data`].
    pub data: Range<usize>,
}

/// Holds the latest description, and the memory for making the next.
#[derive(Default)]
pub(super) struct Describer {
    pub drafts: Vec<Draft>,
    pub data: Vec<Block>,
    pub record: Record,
    pub renewal: Renewal,
    pub is_rig: bool,
    /// Playbacks bear only on its record and its bounds, so that [`Describer::replay`] can follow them.
    pub is_simple: bool,
    pub parts: Parts,
    pub requests: Vec<Request>,
    cpu: CpuPose,
    key: PieceKey,
    /// Empty until it is first needed.
    reach: Vec<JointReach>,
    weights: Vec<f32>,
}

impl Describer {
    /// Says whether the description is complete. If not, it has requested what the catalog lacks.
    pub fn describe(&mut self, entity: Option<Entity>, has_own: bool, frame: &Frame<'_>) -> bool {
        let (rig, asked) =
            (entity.and_then(|entity| Drawn::of(frame.world).rig(entity)), self.requests.len());
        self.start(rig.is_some());
        let Some(entity) = entity else { return true };

        self.parts.gather((entity, has_own), rig.as_ref(), frame);
        let with_parts = rig.as_ref().filter(|_| !self.parts.list.is_empty());
        let skeleton = with_parts.and_then(|rig| {
            self.record.write((entity, rig), &frame.catalog.library, &mut self.requests)
        });
        self.parts.place(
            rig.as_ref(),
            skeleton.map(|it| (it, &self.record)),
            frame,
            &mut self.requests,
        );
        if self.requests.len() > asked {
            return false;
        }
        self.renewal =
            with_parts.map_or(Renewal::Never, |rig| self.renewal_of(rig, skeleton.is_some()));
        // Otherwise hiding the root hides it all.
        let hides_own = self.renewal == Renewal::Always && !frame.world.is_drawn(entity);
        for leader in 0..self.parts.list.len() {
            let part = self.parts.list[leader];
            match part.placement {
                _ if part.leader != leader || hides_own && part.entity == entity => {}
                Placement::Own | Placement::Given => self.draft_placed(entity, &part, frame),
                Placement::Rigged(_) | Placement::Attached(_) => {
                    self.draft_posed(entity, &part, frame)
                }
            }
        }
        let is_simple = |draft: &Draft| {
            let piece = frame.catalog.piece(draft.piece);
            matches!(piece.key.placement, Placement::Rigged(_))
                && piece.metric == Metric::Error
                && !piece.is_blended
        };
        let is_plain = |part: &Part| frame.catalog.kinds[&part.kind].morph_targets == 0;
        self.is_simple = skeleton.is_some()
            && !self.record.may_mirror
            && self.parts.fault.is_none()
            && self.drafts.iter().all(is_simple)
            && self
                .parts
                .list
                .iter()
                .enumerate()
                .all(|(number, part)| part.leader != number || is_plain(part));
        self.requests.len() == asked
    }

    /// Describes a simple rig with these `seats` again, of which only the playbacks have changed. Says whether
    /// that was enough.
    pub fn replay(&mut self, root: Entity, seats: &[Seat], frame: &Frame<'_>) -> bool {
        let Some(rig) = Drawn::of(frame.world).rig(root) else { return false };
        self.start(true);
        if self.record.write((root, &rig), &frame.catalog.library, &mut self.requests).is_none()
            || self.record.may_mirror
        {
            return false;
        }
        for &Seat { piece, paint, .. } in seats {
            let (bounds, gauge) =
                self.bound(root, frame.catalog.piece(piece), |it| (it.extent, 1.0), frame);
            let look = Look { paint, sprite: None, bounds, gauge, pose: Some(self.pose_counts(0)) };
            self.drafts.push(Draft { piece, look, data: 0..0 });
        }
        (self.renewal, self.is_simple) =
            (if self.record.own.is_changing { Renewal::WhenSeen } else { Renewal::Never }, true);
        true
    }

    fn start(&mut self, is_rig: bool) {
        self.drafts.clear();
        self.data.clear();
        self.reach.clear();
        self.cpu.forget();
        (self.renewal, self.is_rig, self.is_simple, self.parts.fault) =
            (Renewal::Never, is_rig, false, None);
    }

    fn pose_counts(&self, weights: usize) -> PoseCounts {
        PoseCounts {
            rest: self.record.rest,
            clips: self.record.clip_count(),
            own_nodes: self.record.own.nodes.len(),
            weights,
        }
    }

    /// The blocks of the rig's record, if anything needs them.
    pub fn record(&self) -> &[Block] {
        if self.drafts.iter().any(|draft| draft.look.pose.is_some()) {
            &self.record.blocks
        } else {
            &[]
        }
    }

    fn renewal_of(&self, rig: &DrawnRig<'_>, is_posable: bool) -> Renewal {
        let (parts, record) = (&self.parts.list, &self.record);
        let moves = !is_posable || record.clip_count() > 0 || record.own.is_changing;
        let is_loose = |part: &Part| !matches!(part.site, Site::Node(node) if rig.holds(node) && part.kind.skin.is_none());
        if parts.iter().any(|part| part.placement == Placement::Given && (moves || is_loose(part)))
        {
            Renewal::Always
        } else if parts.iter().any(|it| it.placement.is_posed())
            && (record.own.is_changing || record.may_mirror && moves)
        {
            Renewal::WhenSeen
        } else {
            Renewal::Never
        }
    }

    /// For a part that the GPU does not pose.
    fn draft_placed(&mut self, entity: Entity, part: &Part, frame: &Frame<'_>) {
        let (kind, start) = (&frame.catalog.kinds[&part.kind], self.data.len());
        let posed = self.cpu.pose(frame.world, entity, part, kind);
        let is_given = part.placement == Placement::Given;
        self.key.parts.clear();
        self.key.parts.push(PartKey { kind: part.kind, node: 0, mirrored: posed.mirrored });
        let Some(piece) = self.find_piece(part.placement, entity, frame) else { return };
        self.data.extend(self.cpu.palette.iter().filter(|_| is_given).map(matrix_block));
        self.data.extend(word_blocks(bytemuck::cast_slice(&self.cpu.weights)));
        let (bounds, is_made) = (posed.bounds, kind.metric == Metric::Error);
        let gauge =
            if is_made { Sphere { radius: posed.stretch, ..posed.gauge } } else { posed.gauge };
        let look = Look {
            paint: Paint::of(&part.graphic),
            sprite: part.sprite,
            bounds,
            gauge,
            pose: None,
        };
        self.drafts.push(Draft { piece, look, data: start..self.data.len() });
    }

    /// For the piece that `first` leads.
    fn draft_posed(&mut self, root: Entity, first: &Part, frame: &Frame<'_>) {
        let (world, start) = (frame.world, self.data.len());
        let attachment =
            matches!(first.placement, Placement::Attached(_)).then(|| first.attachment());
        self.key.parts.clear();
        for part in
            self.parts.list[first.leader..].iter().filter(|part| part.leader == first.leader)
        {
            let kind = || &frame.catalog.kinds[&part.kind];
            let mirrored = match attachment {
                _ if self.record.may_mirror => self.cpu.pose(world, root, part, kind()).mirrored,
                Some(attachment) => mirrors(&attachment),
                None => part
                    .kind
                    .skin
                    .and_then(|_| kind().pulls.first())
                    .is_some_and(|it| mirrors(&it.inverse_bind)),
            };
            self.key.parts.push(PartKey { kind: part.kind, node: part.node(), mirrored });
        }
        let Some(number) = self.find_piece(first.placement, root, frame) else { return };
        let (piece, kind) = (frame.catalog.piece(number), &frame.catalog.kinds[&first.kind]);
        self.weights.clear();
        let mut margin = 0.0;
        if let Some(mesh) =
            kind.key.mesh.filter(|_| kind.morph_targets > 0).and_then(|it| world.assets().get(it))
        {
            world.morph_reach(first.entity, &mut self.weights);
            let morphed = mesh.posed_bounds(&Affine3A::IDENTITY, &self.weights, &[]);
            margin = (morphed.size() - mesh.bounds().size()).length() / 2.0;
        }
        let weight = greatest_weight(&self.weights);
        let on_node = |own: &Reach| match &attachment {
            Some(attachment) => (kind.sphere.transformed(attachment).extent(), stretch(attachment)),
            None => (own.extent + margin * own.stretch, weight),
        };
        let (bounds, mut gauge) = self.bound(root, piece, on_node, frame);
        if piece.is_blended || piece.metric != Metric::Error {
            gauge = skinned_gauge(world, root, kind).unwrap_or_else(|| {
                self.renewal = self.renewal.max(if self.record.clip_count() > 0 {
                    Renewal::WhenNear
                } else {
                    Renewal::Never
                });
                self.cpu.pose(world, root, first, kind).gauge
            });
        }

        let authored = world.get::<MorphWeights>(first.entity).map_or(&[][..], |it| &it.0);
        let authored = &authored[..authored.len().min(kind.morph_targets)];
        self.data.extend(attachment.as_ref().map(matrix_block));
        self.data.extend(word_blocks(bytemuck::cast_slice(authored)));
        let pose = Some(self.pose_counts(authored.len()));
        let look =
            Look { paint: Paint::of(&first.graphic), sprite: first.sprite, bounds, gauge, pose };
        self.drafts.push(Draft { piece: number, look, data: start..self.data.len() });
    }

    /// A sphere that holds every pose of what is playing, and the gauge for the renderer's levels. `on_node`
    /// says how far the vertices on a node are from it, and how much their errors are stretched there.
    fn bound(
        &mut self,
        root: Entity,
        piece: &Piece,
        on_node: impl Fn(&Reach) -> (f32, f32),
        frame: &Frame<'_>,
    ) -> (Sphere, Sphere) {
        if self.reach.is_empty() {
            frame.world.rig_reach(root, &mut self.reach);
        }
        let (mut radius, mut stretched) = (0.0_f32, 1e-6_f32);
        for own in &piece.reach {
            let (JointReach { distance, scale, .. }, (extent, stretch)) =
                (self.reach[own.node as usize], on_node(own));
            radius = radius.max(Sphere::at_origin(distance + scale * extent).radius);
            stretched = stretched.max(scale / own.rest_scale * stretch);
        }
        (Sphere::at_origin(radius), Sphere::at_origin(stretched))
    }

    /// The number of the piece that has the parts in `self.key`.
    fn find_piece(&mut self, placement: Placement, root: Entity, frame: &Frame<'_>) -> Option<u32> {
        self.key.placement = placement;
        let found = frame.catalog.numbers.get(&self.key).copied();
        self.requests.extend(found.is_none().then(|| Request::Piece(self.key.clone(), root)));
        found
    }
}
