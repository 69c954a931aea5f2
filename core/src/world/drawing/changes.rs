//! What has changed between two frames, for a renderer that cannot keep a reader in the world.

use super::view::Drawn;
use crate::{
    animation::MorphWeights,
    base::{graphics::Graphic, id::IdSet},
    ecs::component::Column,
    world::{World, identity::WorldId},
};

/// Finds what a renderer must look at again. Its cost follows what has changed, and the number of pages
/// of ids. Each list may name more than it has to.
///
/// ```
/// use tierra_core::{Graphic, Handle, Mesh, World, drawing::DrawnChanges};
///
/// let (mut world, mut changes) = (World::new(), DrawnChanges::default());
/// world.spawn(Graphic::new(Handle::<Mesh>::named("rock")))?;
/// world.propagate();
/// changes.update(&world);
/// assert_eq!(changes.pages, [0]);
/// changes.update(&world);
/// assert!(changes.pages.is_empty());
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct DrawnChanges {
    /// The pages of ids in which graphics or morph weights may differ, ascending.
    pub pages: Vec<usize>,
    /// The indices at which a rig has come or gone, or has changed in any way.
    pub rigs: IdSet,
    /// Further roots of rigs, of which only the playbacks, overrides or IK have changed.
    pub playing: IdSet,
    /// The indices whose drawn transform or visibility may differ, apart from what poses move.
    pub moved: IdSet,
    /// Too much has moved for that list. [`Drawn::group`] tells what, given [`DrawnChanges::since`].
    pub many_moved: bool,
    /// The [revision](Drawn::revision) that the changes are counted from. Without one the lists name all
    /// that exists, and not what has gone.
    pub since: Option<u64>,
    /// Whether any drawn transform or pose may differ.
    pub any_motion: bool,
    seen: Option<Seen>,
}

/// The revisions at the last look.
#[derive(Debug)]
struct Seen {
    world: WorldId,
    drawn: u64,
    clocks: [i64; 2],
    graphics: u64,
    morphs: u64,
}

impl DrawnChanges {
    /// Replaces the lists with what has changed since the last call. At first, and for a world that has
    /// been edited since [`World::propagate`], that is everything.
    pub fn update(&mut self, world: &World) {
        let (hierarchy, animation) = (&world.scene.hierarchy, &world.scene.animation);
        let (graphics, morphs) =
            (world.components.column::<Graphic>(), world.components.column::<MorphWeights>());
        let now = Seen {
            world: world.id().clone(),
            drawn: Drawn::of(world).revision(),
            clocks: Drawn::of(world).clocks(),
            graphics: graphics.map_or(0, |column| column.values.revision),
            morphs: morphs.map_or(0, |column| column.values.revision),
        };
        let is_current = world.are_revisions_current() && world.unsent_redraws() == 0;
        let seen = self.seen.take().filter(|seen| is_current && seen.world == now.world);
        self.pages.clear();
        self.rigs.clear();
        self.playing.clear();
        self.moved.clear();
        self.since = seen.as_ref().map(|seen| seen.drawn);
        self.any_motion =
            seen.as_ref().is_none_or(|seen| (seen.drawn, seen.clocks) != (now.drawn, now.clocks));
        self.many_moved = self.since.is_none_or(|since| {
            since != now.drawn && !hierarchy.list_moved(since, &mut self.moved)
        });

        if let Some(seen) = seen {
            self.add_pages(graphics, seen.graphics);
            self.add_pages(morphs, seen.morphs);
            animation.revisions.list(seen.drawn, &mut self.playing, &mut self.rigs);
            if hierarchy.instances().revision > seen.drawn {
                let edited =
                    hierarchy.instances().pages().filter(|(_, page)| page.revision > seen.drawn);
                self.pages.extend(edited.map(|(number, _)| number));
            }
            self.pages.sort_unstable();
            self.pages.dedup();
            for page in self.pages.iter().filter_map(|&page| hierarchy.instances().page(page)) {
                let in_use = page.occupancy.instances.iter().filter(|it| it.is_in_use());
                in_use
                    .filter(|it| hierarchy.is_alive(it.root))
                    .for_each(|it| self.rigs.insert(it.root));
            }
        } else {
            self.pages.extend(0..graphics.map_or(0, |column| column.values.page_count()));
        }
        if self.since.is_none_or(|since| animation.all_revised > since) {
            animation
                .rigs
                .presence
                .masks()
                .for_each(|(page, mask)| self.rigs.insert_page(page, &mask));
        }
        self.seen = Some(now);
    }

    fn add_pages<T>(&mut self, column: Option<&Column<T>>, seen: u64) {
        let values = column.map(|column| &column.values).filter(|values| values.revision != seen);
        if let Some(values) = values {
            self.pages
                .extend((0..values.page_count()).filter(|&page| values.page_revision(page) > seen));
        }
    }
}
