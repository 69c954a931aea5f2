//! Works out which members of a set of entities may have moved, without visiting the subtrees that
//! hold none of them and without posing any rig.

use crate::{
    hierarchy::{Hierarchy, Joint, NONE},
    id::{Audience, IdSet, Mask, Paged},
    scene::Scene,
};

pub(super) struct Motion {
    /// Our numbers in the journals of moves and of edits.
    readers: (usize, usize),
    /// The members, and at least their ancestors.
    watched: IdSet,
    /// At least the ancestors of members.
    carriers: IdSet,
    /// The watched nodes that clips can move.
    joints: IdSet,
    /// The parent that each watched node was last seen with.
    parents: Paged<u32>,
    /// What [`pose_stamp`] was at the last look.
    poses: ([i64; 2], u64, u64),
    news: IdSet,
    pending: Vec<u32>,
}

/// All that poses depend on besides authored transforms: the clocks, the playbacks and the clips.
fn pose_stamp(Scene { animation, assets, .. }: &Scene) -> ([i64; 2], u64, u64) {
    let playbacks = animation.animators.values.revision;
    match animation.animators.is_empty() {
        true => ([0; 2], playbacks, 0),
        false => (animation.clocks(), playbacks, assets.table_revision()),
    }
}

impl Motion {
    pub fn new(hierarchy: &mut Hierarchy) -> Self {
        let moves = hierarchy.add_move_reader(Audience::Frame);
        Motion {
            readers: (moves, hierarchy.edits.add_reader(Audience::Frame, std::iter::empty())),
            watched: IdSet::default(),
            carriers: IdSet::default(),
            joints: IdSet::default(),
            parents: Paged::new(NONE),
            poses: ([0; 2], 0, 0),
            news: IdSet::default(),
            pending: Vec::new(),
        }
    }

    /// Replaces `moved` with at least the members that have moved since the last call, and says
    /// whether anything in the world may have. New members must then be [watched](Motion::watch).
    pub fn collect(&mut self, scene: &mut Scene, moved: &mut IdSet) -> bool {
        let posed = std::mem::replace(&mut self.poses, pose_stamp(scene)) != self.poses;
        let hierarchy = &mut scene.hierarchy;
        hierarchy.moves().take(self.readers.0, moved);
        hierarchy.edits.take(self.readers.1, &mut self.news);
        let anything = posed || !moved.is_untouched() || !self.news.is_untouched();

        self.follow_edits(hierarchy, moved);
        if posed {
            moved.insert_all(&self.joints);
        }
        moved.restrict(|page| self.watched.page(page));
        self.descend(hierarchy, moved);
        anything
    }

    /// Follows the node `index` from now on.
    pub fn watch(&mut self, hierarchy: &Hierarchy, index: u32) {
        if !self.watched.contains(index) {
            self.climb(hierarchy, index);
        }
    }

    fn follow_edits(&mut self, hierarchy: &Hierarchy, moved: &mut IdSet) {
        self.news.restrict(|page| self.watched.page(page));
        for index in self.news.iter() {
            if hierarchy.ids.generation(index).is_multiple_of(2) {
                for set in [&mut self.watched, &mut self.carriers, &mut self.joints] {
                    set.set(index, false);
                }
                continue;
            }
            // The index may have passed to another entity, which then counts as moved already.
            self.joints.set(index, hierarchy.joints[index] != Joint::NONE);
            if hierarchy.links.parent(index).unwrap_or(NONE) != self.parents[index] {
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
            let parent = hierarchy.links.parent(node);
            self.watched.insert(node);
            self.joints.set(node, hierarchy.joints[node] != Joint::NONE);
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
            self.pending.extend(Mask::and(mask, self.carriers.page(page)).indices(page));
        }
        while let Some(carrier) = self.pending.pop() {
            for child in hierarchy.links.children(carrier) {
                if self.watched.contains(child) && !moved.contains(child) {
                    moved.insert(child);
                    self.pending.extend(self.carriers.contains(child).then_some(child));
                }
            }
        }
    }
}
