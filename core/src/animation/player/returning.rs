//! A clip that ends leaves its values, which are remembered as *leftovers*. The next cross-fade takes
//! them back to rest, as it would have if that clip were still playing.

use super::{
    context::Player,
    leftover::{Leftover, Leftovers, Returning, SavedAttribute, WayBack},
    resolved::Resolved,
};
use crate::{
    animation::{
        clip::{Attribute, Part, Sample},
        sample::{BoundTrack, MorphWeights, Running, Source, TrackTarget},
    },
    base::{
        id::{Entity, Kind},
        math::lanes::LANES,
    },
};

impl Player<'_> {
    /// Remembers as leftovers the properties that the `leaving` playbacks of an entity have
    /// changed. Baking does the same for poses.
    pub(super) fn note_leftovers(&mut self, index: u32, leaving: &dyn Fn(&Running) -> bool) {
        let writes = |running: &&Running| {
            !running.bindings().is_empty()
                && !matches!(running.source, Source::Tween(_))
                && running.is_active()
                && leaving(running)
        };
        if !self.running_on(index).iter().any(|running| writes(&running)) {
            return;
        }
        let root = self.hierarchy.entity(index);
        self.lend(
            |state| &mut state.new_leftovers,
            |player, found| {
                player.with_resolved(|player, resolved| {
                    for running in player.running_on(index).iter().filter(writes) {
                        found.extend(running.bindings().iter().filter_map(|binding| {
                            let (owner, rest) = (binding.owner, &binding.rest);
                            let place = &running.track(binding, player.assets)?.place;
                            if owner == TrackTarget::Entity(root) && place.is_placement() {
                                return None;
                            }
                            let mut leftover =
                                Leftover::new(owner, place, running.layer, [rest; 2])?;
                            leftover.left = player.read_leftover(resolved, root, &leftover)?;
                            Some(leftover)
                        }));
                    }
                });
                found.drain(..).for_each(|new| Leftovers::add(&mut *player.components, index, new));
            },
        );
    }

    /// `heir` is starting a cross-fade that lasts `length`. Has the leftovers of its layer and
    /// higher ones return to rest in that time, but for those outside its mask and those that it
    /// drives.
    pub(super) fn return_leftovers_under(&mut self, index: u32, heir: &Running, length: i64) {
        let mask = heir.extras.as_ref().and_then(|extras| extras.mask.as_ref());
        let is_full = heir.fade.is_some_and(|fade| fade.to.is_none_or(|weight| weight == 1.0));
        self.send_back(index, length, &|player, leftover| {
            let is_masked = mask.is_some_and(|mask| {
                player.node_of(index, leftover).is_none_or(|node| !mask.contains(node))
            });
            let is_replaced = is_full && player.drives(index, heir, leftover).all(|drives| drives);
            (leftover.layer >= heir.layer && !is_masked).then_some(!is_replaced)
        });
    }

    /// `ended` reached its end while it was being faded out. Has the values that no other playback
    /// drives return to rest in `length`, which is what was left of the fade.
    pub(super) fn return_leftovers_of(&mut self, index: u32, ended: &Running, length: i64) {
        self.send_back(index, length, &|player, leftover| {
            let drives = |running| player.drives(index, running, leftover).any(|drives| drives);
            (drives(ended) && !player.running_on(index).iter().any(drives)).then_some(true)
        });
    }

    pub(super) fn any_returning(&self) -> bool {
        self.components.column::<Returning>().is_some_and(|column| !column.is_empty())
    }

    /// Moves the leftovers of all entities of one kind that are on their way back.
    pub(super) fn advance_leftovers(&mut self, kind: Kind) {
        self.lend(
            |state| &mut state.listed,
            |player, entities| {
                entities.clear();
                let all =
                    player.components.column_mut::<Returning>().iter().map(|(index, _)| index);
                entities.extend(all.filter(|&index| Kind::of(index) == kind));
                for index in entities.drain(..) {
                    player.edit_leftovers(index, |player, resolved, root, leftover| {
                        player.move_back(resolved, root, leftover)
                    });
                }
            },
        );
    }

    /// For each leftover, `returns` gives `true` to start its way back to rest, `false` to stop it
    /// where it is, or `None` to leave it alone.
    fn send_back(
        &mut self,
        index: u32,
        length: i64,
        returns: &dyn Fn(&Player<'_>, &Leftover) -> Option<bool>,
    ) {
        let start = self.animation.clock(index);
        self.edit_leftovers(index, |player, resolved, root, leftover| {
            let Some(returns) = returns(player, leftover) else { return true };
            leftover.way_back = returns.then_some(WayBack { from: leftover.left, start, length });
            !returns
                || !player.return_unseen(resolved, root, leftover)
                    && player.move_back(resolved, root, leftover)
        });
    }

    /// Keeps the leftovers of an entity for which `edit` gives `true`.
    fn edit_leftovers(
        &mut self,
        index: u32,
        mut edit: impl FnMut(&mut Self, &mut Resolved, Entity, &mut Leftover) -> bool,
    ) {
        if self.components.column::<Leftovers>().is_none() && !self.any_returning() {
            return;
        }
        let root = self.hierarchy.entity(index);
        let own = self.components.column_mut::<Leftovers>().get_mut(index);
        let mut list = own.map(|own| std::mem::take(own.edit())).unwrap_or_default();
        self.with_resolved(|player, resolved| {
            list.retain_mut(|leftover| edit(player, resolved, root, leftover));
        });

        let marks = self.components.column_mut::<Returning>();
        let is_returning = list.iter().any(|leftover| leftover.way_back.is_some());
        match (is_returning, marks.get(index)) {
            (true, None) => _ = marks.insert(index, Returning),
            (false, Some(_)) => _ = marks.remove(index),
            _ => {}
        }
        let column = self.components.column_mut::<Leftovers>();
        match column.get_mut(index) {
            Some(own) if !list.is_empty() => *own.edit() = list,
            Some(_) => _ = column.remove(index),
            None => return,
        }
        if !is_returning {
            self.share_what_is_left(index);
        }
    }

    /// Has a rig whose clips have written its joints share those transforms and its leftovers with others
    /// that have the same. It changes no state.
    pub(super) fn share_what_is_left(&mut self, index: u32) {
        let Some((first, _)) = self.animation.rigs.get(index).and_then(|rig| rig.shared) else {
            return;
        };
        self.hierarchy.fold_locals(first.index());
        if self.components.column::<Leftovers>().is_some()
            && let Some(own) = self.components.column_mut::<Leftovers>().get_mut(index)
        {
            own.share(&mut self.state.known_leftovers);
        }
    }

    /// Moves a leftover along its way back. Gives `false` if it can be forgotten, because it is at
    /// rest or the game has set the value.
    fn move_back(
        &mut self,
        resolved: &mut Resolved,
        root: Entity,
        leftover: &mut Leftover,
    ) -> bool {
        let Some(WayBack { from, start, length }) = leftover.way_back else { return true };
        if self.read_leftover(resolved, root, leftover) != Some(leftover.left) {
            return false;
        }
        let passed = self.animation.clock(root.index()).saturating_sub(start);
        if passed >= length {
            self.write_leftover(resolved, root, leftover, leftover.rest);
            return false;
        } else if passed > 0 {
            let along = (passed as f64 / length as f64) as f32;
            let value = leftover.sample(from).mix(&leftover.sample(leftover.rest), along);
            self.write_leftover(resolved, root, leftover, value.first());
            leftover.left = self.read_leftover(resolved, root, leftover).unwrap_or(leftover.left);
        }
        true
    }

    /// If a playback at full weight hides a leftover, nobody can see the leftover change. This then
    /// puts it to rest at once and gives `true`, so that the playback fades straight to rest.
    fn return_unseen(
        &mut self,
        resolved: &mut Resolved,
        root: Entity,
        leftover: &Leftover,
    ) -> bool {
        let (index, clock) = (root.index(), self.animation.clock(root.index()));
        let hides = |running: &Running| {
            running.is_active()
                && !running.additive
                && running.weight_at(clock).is_none_or(|weight| weight == 1.0)
                && self.drives(index, running, leftover).all(|drives| drives)
        };
        let Some(at) = self.running_on(index).iter().position(hides) else { return false };
        let running = &self.running_on(index)[at];
        if running.bindings().iter().any(|binding| self.binds(running, binding, leftover)) {
            let mut running = running.clone();
            for position in 0..running.bindings().len() {
                let binding = &running.bindings()[position];
                if self.binds(&running, binding, leftover) && binding.rest.first() == leftover.left
                {
                    running.extras_mut().bindings[position].rest = leftover.sample(leftover.rest);
                }
            }
            self.animation.playlists.get_mut(index).expect("read above").playbacks[at] = running;
        } else if self.read_leftover(resolved, root, leftover) == Some(leftover.left) {
            self.write_leftover(resolved, root, leftover, leftover.rest);
        }
        true
    }

    /// For each clip of a playback on the entity `index`, whether it drives a leftover's value.
    fn drives<'a>(
        &'a self,
        index: u32,
        running: &'a Running,
        leftover: &'a Leftover,
    ) -> impl Iterator<Item = bool> {
        let mask = running.extras.as_ref().and_then(|extras| extras.mask.as_ref());
        let node = self
            .node_of(index, leftover)
            .filter(|&node| running.poses && mask.is_none_or(|mask| mask.contains(node)));
        let posed = node.and_then(|node| match leftover.place.place() {
            Attribute::Transform(property) => {
                Some((Part::Transform { block: node as usize / LANES, property }, node as usize))
            }
            Attribute::MorphWeight(target) => {
                Some((Part::Morph { node, block: target as usize / LANES }, target as usize))
            }
            _ => None,
        });
        running.source.clips(self.assets).map(move |(position, clip)| match posed {
            Some((part, lane)) => {
                clip.group(part).is_some_and(|group| group.lanes >> (lane % LANES) & 1 == 1)
            }
            None => running.bindings().iter().any(|binding| {
                binding.clip as usize == position && self.binds(running, binding, leftover)
            }),
        })
    }

    fn binds(&self, running: &Running, binding: &BoundTrack, leftover: &Leftover) -> bool {
        let place = || Some(SavedAttribute::of(&running.track(binding, self.assets)?.place));
        (binding.owner, binding.rest.kind) == (leftover.owner, leftover.kind)
            && place().as_ref() == Some(&leftover.place)
    }

    /// Which node of the entity `index` a leftover is on.
    fn node_of(&self, index: u32, leftover: &Leftover) -> Option<u32> {
        let TrackTarget::Entity(entity) = leftover.owner else { return None };
        let own = self.index(entity)?;
        Some(if own == index { 0 } else { self.hierarchy.joint(own).node })
    }

    /// The authored value, whatever clips make of it.
    fn read_leftover(
        &self,
        resolved: &mut Resolved,
        root: Entity,
        leftover: &Leftover,
    ) -> Option<[f32; 4]> {
        let node = if let TrackTarget::Entity(node) = leftover.owner { node } else { root };
        let value = match leftover.place.place() {
            Attribute::Transform(property) => {
                let local = self.hierarchy.authored(self.index(node)?);
                let kind = Part::Transform { block: 0, property }.kind();
                Sample::new(kind, &local[Part::CHANNELS[property]..][..kind.width()])
            }
            Attribute::MorphWeight(target) => {
                let weight = *self.get::<MorphWeights>(node)?.0.get(target as usize)?;
                return Some([weight, 0.0, 0.0, 0.0]);
            }
            place => {
                self.read_place(resolved, (node, leftover.owner), &place, leftover.kind).ok()?
            }
        };
        (value.kind == leftover.kind).then(|| value.first())
    }

    fn write_leftover(
        &mut self,
        resolved: &mut Resolved,
        root: Entity,
        leftover: &Leftover,
        value: [f32; 4],
    ) {
        let target = (leftover.owner, &leftover.place.place());
        self.write_place(resolved, target, &leftover.sample(value), Kind::of(root.index()));
    }
}
