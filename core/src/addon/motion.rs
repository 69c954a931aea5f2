use super::ChangeReader;
use crate::{
    base::id::{IdSet, IdTable, PageMask},
    tree::hierarchy::{Hierarchy, NONE, RigNode},
    world::{World, scene::Scene},
};

/// Tells which of the entities that it watches, its *members*, may have a new world transform: by an
/// edit, a parent or a clip. It visits no subtree without members, and poses no rig.
pub struct MotionReader {
    moves: ChangeReader,
    edits: ChangeReader,
    /// The members, and at least their ancestors.
    watched: IdSet,
    /// At least the ancestors of members.
    carriers: IdSet,
    /// The watched nodes that clips can move.
    joints: IdSet,
    /// The parent that each watched node was last seen with.
    parents: IdTable<u32>,
    /// What [`pose_stamp`] was at the last look.
    poses: ([i64; 2], u64, u64),
    news: IdSet,
    pending: Vec<u32>,
}

/// All that poses depend on besides authored transforms: the clocks, the playbacks and the clips.
fn pose_stamp(Scene { animation, assets, .. }: &Scene) -> ([i64; 2], u64, u64) {
    let playbacks = animation.playlists.values.revision;
    match animation.playlists.is_empty() {
        true => ([0; 2], playbacks, 0),
        false => (animation.clocks(), playbacks, assets.table_revision()),
    }
}

impl MotionReader {
    /// A reader with no members.
    pub fn new(world: &mut World) -> Self {
        MotionReader {
            moves: ChangeReader::of_transforms(world),
            edits: ChangeReader::of_hierarchy(world),
            watched: IdSet::default(),
            carriers: IdSet::default(),
            joints: IdSet::default(),
            parents: IdTable::new(NONE),
            poses: ([0; 2], 0, 0),
            news: IdSet::default(),
            pending: Vec::new(),
        }
    }

    /// Replaces `moved` with the indices of at least the members that have moved since the last call,
    /// and says whether anything in the world may have.
    pub fn read(&mut self, world: &mut World, moved: &mut IdSet) -> bool {
        let posed = std::mem::replace(&mut self.poses, pose_stamp(world)) != self.poses;
        self.moves.read_indices(world, moved);
        self.edits.read_indices(world, &mut self.news);
        let hierarchy = &world.scene.hierarchy;
        let anything = posed || !moved.is_untouched() || !self.news.is_untouched();

        self.follow_edits(hierarchy, moved);
        if posed {
            moved.insert_all(&self.joints);
        }
        moved.restrict(|page| self.watched.page(page));
        self.descend(hierarchy, moved);
        anything
    }

    /// Makes the living entity with this index a member, until it is despawned. Call it after
    /// [`MotionReader::read`], and before any further edit.
    pub fn watch(&mut self, world: &World, index: u32) {
        if !self.watched.contains(index) {
            self.climb(&world.scene.hierarchy, index);
        }
    }

    fn follow_edits(&mut self, hierarchy: &Hierarchy, moved: &mut IdSet) {
        self.news.restrict(|page| self.watched.page(page));
        for index in self.news.iter() {
            if !hierarchy.is_alive(index) {
                for set in [&mut self.watched, &mut self.carriers, &mut self.joints] {
                    set.set(index, false);
                }
                continue;
            }
            // The index may have passed to another entity, which then counts as moved already.
            self.joints.set(index, hierarchy.joint(index) != RigNode::NONE);
            if hierarchy.links().parent(index).unwrap_or(NONE) != self.parents[index] {
                moved.insert(index);
                self.pending.push(index);
            }
        }
        while let Some(relinked) = self.pending.pop() {
            self.climb(hierarchy, relinked);
        }
    }

    fn climb(&mut self, hierarchy: &Hierarchy, mut node: u32) {
        loop {
            let parent = hierarchy.links().parent(node);
            self.watched.insert(node);
            self.joints.set(node, hierarchy.joint(node) != RigNode::NONE);
            let Some(parent) = parent else { return self.parents.reset(node) };
            self.parents[node] = parent;
            self.carriers.insert(parent);
            if self.watched.contains(parent) {
                return;
            }
            node = parent;
        }
    }

    /// Adds the watched nodes beneath those in `moved`.
    fn descend(&mut self, hierarchy: &Hierarchy, moved: &mut IdSet) {
        for (page, mask) in moved.pages() {
            self.pending.extend(PageMask::and(mask, self.carriers.page(page)).indices(page));
        }
        while let Some(carrier) = self.pending.pop() {
            for child in hierarchy.links().children(carrier) {
                if self.watched.contains(child) && !moved.contains(child) {
                    moved.insert(child);
                    self.pending.extend(self.carriers.contains(child).then_some(child));
                }
            }
        }
    }
}
