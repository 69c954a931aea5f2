//! Marks the nodes that animation makes jump, so that they are not drawn between two steps on a way
//! that they never took. None of it runs unless the timing is interpolated.

use crate::{
    animation::{Binding, Owner, Part, Running, Sample, combine},
    id::{Entity, IdSet, Kind},
    math::lanes::{LANES, Row},
    world::World,
};

/// The local transforms of a rig before and after an edit, kept for their memory.
#[derive(Default)]
struct Compared([Vec<[Row; 4]>; 2]);

/// The nodes that the next pass will make jump.
#[derive(Default)]
struct Expected(IdSet);

impl World {
    /// Whether what happens to the entity now will be drawn between two steps.
    pub(super) fn is_drawn_between_steps(&self, index: u32) -> bool {
        self.scene.hierarchy.is_interpolating()
            && self.time.steps_due == 0
            && Kind::of(index) == Kind::Simulated
    }

    /// Runs `edit`, in which no time passes, and marks the nodes of the entity `index` that it moves.
    pub(super) fn marking_jumps<R>(&mut self, index: u32, edit: impl FnOnce(&mut World) -> R) -> R {
        // An edit within another is covered by that one.
        if !self.is_drawn_between_steps(index) || self.attachment_mut::<Compared>().is_none() {
            return edit(self);
        }
        let compare = |world: &mut World, Compared([before, after]): &mut Compared| {
            world.posed_locals(index, before);
            let result = edit(world);
            world.posed_locals(index, after);
            for (at, (before, after)) in before.iter().zip(&*after).enumerate() {
                let kind = Part::Transform { block: 0, property: at % 3 }.kind();
                let value = |rows: &[Row; 4], lane: usize| {
                    Sample::new(kind, &rows.map(|row| row.0[lane])[..kind.width()])
                };
                for lane in
                    (0..LANES).filter(|&lane| value(before, lane).jumps_to(&value(after, lane)))
                {
                    world.mark_node(index, (at / 3 * LANES + lane) as u32);
                }
            }
            result
        };
        self.with_attachment(compare).expect("checked above")
    }

    /// Marks the wraps and step keys that the simulation's clock has just passed.
    pub(super) fn mark_jumps_since(&mut self, before: i64) {
        self.with_attachment(|world, Expected(nodes)| {
            let (animation, assets) = (&world.scene.animation, &world.scene.assets);
            let clocks = [before, animation.state.clock];
            if world.is_drawn_between_steps(0) {
                let animators = animation.animators.iter();
                for (index, animator) in animators.filter(|it| Kind::of(it.0) == Kind::Simulated) {
                    for running in &animator.playbacks {
                        running.jumps(assets, clocks, |node| {
                            world
                                .driven_node(index, node)
                                .into_iter()
                                .for_each(|it| nodes.insert(it));
                        });
                    }
                }
                nodes.iter().for_each(|node| world.scene.hierarchy.mark_jump(node));
            }
            nodes.clear();
        });
    }

    /// Marks the transforms that a playback's first pass is about to write another value to.
    pub(super) fn mark_first_writes(&mut self, running: &Running) {
        self.find_sudden_writes(running, |world, node| world.scene.hierarchy.mark_jump(node));
    }

    /// The same for a playback that will write again in the next pass.
    pub(super) fn expect_resumed(&mut self, running: &Running) {
        self.with_attachment(|world, Expected(nodes)| {
            world.find_sudden_writes(running, |_, node| nodes.insert(node));
        });
    }

    fn find_sudden_writes(&mut self, running: &Running, mut found: impl FnMut(&mut World, u32)) {
        if running.fade.is_some_and(|fade| fade.length > 0) {
            return;
        }
        self.with_resolved(|world, resolved| {
            for binding in running.bindings() {
                let Some(node) = world.moved_by(running, binding) else { continue };
                let mut jumps = false;
                running.layers(world.assets(), world.animation.state.clock, |layer| {
                    let track =
                        binding.track_in(layer.clip).filter(|_| layer.index == binding.clip);
                    let Some(track) = track else { return };
                    let Ok(now) = world.read_track(resolved, (node, binding.owner), track) else {
                        return;
                    };
                    let sample = |time| track.curve.sample(time);
                    let share = layer.share(layer.value(sample(layer.time), sample, Some(now)));
                    jumps |= now.jumps_to(&combine(now, &[share], |share| share));
                });
                if jumps {
                    found(world, node.index());
                }
            }
        });
    }

    /// Expects a jump of each transform that the `leaving` playbacks have been writing over others.
    pub(super) fn expect_uncovered(&mut self, index: u32, leaving: &dyn Fn(&Running) -> bool) {
        self.with_attachment(|world, Expected(nodes)| {
            let (all, clock) = (world.running_on(index), world.animation.state.clock);
            for (at, running) in all.iter().enumerate().filter(|(_, running)| leaving(running)) {
                let mut shows = false;
                running.layers(world.assets(), clock, |layer| shows |= layer.weight != Some(0.0));
                let is_blended = running.weight.is_some() || running.additive;
                let beneath = &all[..if is_blended { all.len() } else { at }];
                let beneath = beneath.iter().filter(|other| other.is_active() && !leaving(other));
                for binding in running.bindings().iter().filter(|_| shows && running.is_active()) {
                    let is_same = |other: &Binding| {
                        (other.owner, other.identity) == (binding.owner, binding.identity)
                    };
                    if beneath.clone().flat_map(Running::bindings).any(is_same)
                        && let Some(node) = world.moved_by(running, binding)
                    {
                        nodes.insert(node.index());
                    }
                }
            }
        });
    }

    /// The living entity whose transform a binding writes.
    fn moved_by(&self, running: &Running, binding: &Binding) -> Option<Entity> {
        running.track(binding, self.assets())?.place.transform_part()?;
        let Owner::Entity(node) = binding.owner else { return None };
        self.contains(node).then_some(node)
    }

    fn mark_node(&mut self, index: u32, node: u32) {
        if let Some(node) = self.driven_node(index, node) {
            self.scene.hierarchy.mark_jump(node);
        }
    }

    /// The index of a node of the entity `index`, if it lives and clips may move it.
    fn driven_node(&self, index: u32, node: u32) -> Option<u32> {
        let animation = &self.scene.animation;
        let Some(rig) = animation.rigs.get(index) else { return (node == 0).then_some(index) };
        let mut rules = animation.animators.get(index).into_iter().flat_map(|it| &it.rules);
        self.index(*rig.nodes.get(node as usize)?).filter(|_| !rules.any(|rule| rule.unlinks(node)))
    }
}
