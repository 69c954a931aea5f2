//! Two worlds that hold the same things: one as instances of rigs, and one as plain entities that are
//! built node by node. There each node is animated alone, by clips that have only its own tracks.

use serde::{Deserialize, Serialize};
use tierra_core::{
    Clip, Color, Component, Entity, Graphic, Keys, Mesh, Playback, Prefab, Random, Track,
    Transform, World, WorldTransform,
};

use crate::common::{bits, random_rotation, random_transform, random_vector, world_with};

pub const CLIPS: usize = 2;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark(pub u32);

/// A rig, and a prefab of one node for each of its nodes.
pub struct Kind {
    pub rig: Prefab,
    pub nodes: Vec<Prefab>,
}

impl Kind {
    pub fn random(random: &mut Random, name: usize, size: u32) -> Kind {
        let mut rig = Prefab::new(Transform::IDENTITY);
        let mesh = rig.assets_mut().insert(&format!("{name}/mesh"), Mesh::cube());
        let (mut nodes, mut tracks) = (Vec::new(), [const { Vec::new() }; CLIPS]);
        for node in 0..size {
            let local = random_transform(random);
            if node > 0 {
                rig.add(random.below(node as usize) as u32, local).unwrap();
            }
            let mut alone = Prefab::new(local);
            let [is_named, is_drawn, is_marked, is_hidden] =
                [2, 3, 9, 12].map(|one_in| random.below(one_in) == 0);
            for (prefab, own) in [(&mut rig, node), (&mut alone, 0)] {
                is_named.then(|| prefab.set_name(own, &format!("node {node}")).unwrap());
                let graphic =
                    Graphic::new(mesh).with_tint(Color::from([node as f32, 0.0, 0.0, 1.0]));
                is_drawn.then(|| prefab.insert(own, graphic).unwrap());
                is_marked.then(|| prefab.insert(own, Mark(node)).unwrap());
                prefab.set_visible(own, !is_hidden).unwrap();
            }
            let is_driven = random.below(if node == 0 { 2 } else { 5 }) > 0;
            for (clip, all) in tracks.iter_mut().enumerate() {
                let (times, start) = ([0.0, 0.05, 0.1], random_rotation(random));
                let turns =
                    Keys::linear(times, times.map(|_| start.slerp(random_rotation(random), 0.1)));
                let moves = Keys::linear(times, times.map(|_| random_vector(random)));
                let of = |node| {
                    [Track::rotation(node, turns.clone()), Track::translation(node, moves.clone())]
                };
                // The last node is always driven, which gives every clip its length.
                if is_driven || node + 1 == size {
                    all.extend(of(node));
                    alone.add_clip(
                        &format!("{name}/{node}/{clip}"),
                        Clip::new("own", of(0)).unwrap(),
                    );
                }
            }
            nodes.push(alone);
        }
        for (clip, tracks) in tracks.into_iter().enumerate() {
            rig.add_clip(&format!("{name}/{clip}"), Clip::new("whole", tracks).unwrap());
        }
        Kind { rig, nodes }
    }
}

/// Which entity of the first world is which of the second. Some are dead.
#[derive(Clone, Default)]
pub struct Pairs {
    pub all: Vec<[Entity; 2]>,
    /// The kind of each instance, and where its nodes start in `all`.
    pub instances: Vec<(usize, usize)>,
}

pub fn new_world(kinds: &[Kind], threads: usize) -> World {
    let mut world = world_with(threads);
    world.register::<Mark>().unwrap();
    for prefab in kinds.iter().flat_map(|kind| kind.nodes.iter().chain([&kind.rig])) {
        world.add_prefab(prefab).unwrap();
    }
    world
}

impl Pairs {
    pub fn spawn(
        &mut self,
        [shared, plain]: &mut [World; 2],
        (number, kind): (usize, &Kind),
        at: Transform,
    ) {
        let (root, start) = (shared.spawn_prefab(&kind.rig, at).unwrap(), self.all.len());
        for (node, prefab) in (0..).zip(&kind.nodes) {
            let own = plain.spawn_prefab(prefab, (node == 0).then_some(at)).unwrap();
            if let Some(parent) = kind.rig.parent(node) {
                plain.add_child(self.all[start + parent as usize][1], own).unwrap();
            }
            self.all.push([shared.rig_node(root, node).unwrap(), own]);
        }
        self.instances.push((number, start));
    }

    /// Starts a clip on an instance, if its root lives.
    pub fn play(
        &self,
        [shared, plain]: &mut [World; 2],
        (kind, start): (&Kind, usize),
        clip: usize,
        how: impl Fn(Playback) -> Playback,
    ) {
        if shared.play(self.all[start][0], how(Playback::new(kind.rig.clips()[clip]))).is_ok() {
            for (prefab, &[_, own]) in kind.nodes.iter().zip(&self.all[start..]) {
                if let Some(&clip) = prefab.clips().get(clip).filter(|_| plain.contains(own)) {
                    plain.play(own, how(Playback::new(clip))).unwrap();
                }
            }
        }
    }

    /// A node that outlives its rig keeps the pose that it has.
    pub fn stop_orphans(&self, [shared, plain]: &mut [World; 2], kinds: &[Kind]) {
        for &(kind, start) in self.instances.iter().filter(|it| !shared.contains(self.all[it.1][0]))
        {
            self.all[start..][..kinds[kind].nodes.len()]
                .iter()
                .for_each(|pair| _ = plain.stop_playbacks(pair[1]));
        }
    }

    #[track_caller]
    pub fn assert_alike(&self, worlds: &[World; 2], case: &str) {
        let alive = |side: usize| {
            (0..self.all.len()).filter(move |&at| worlds[side].contains(self.all[at][side]))
        };
        let numbers = [0, 1].map(|side| {
            alive(side)
                .map(|at| (self.all[at][side], at))
                .collect::<std::collections::HashMap<_, _>>()
        });
        assert!(alive(0).eq(alive(1)), "{case}: other entities live");
        assert_eq!(worlds[0].len(), worlds[1].len(), "{case}");
        for at in alive(0) {
            let [shared, plain] = [0, 1].map(|side| {
                let (world, entity, number) =
                    (&worlds[side], self.all[at][side], |entity| numbers[side].get(&entity));
                let tree = (
                    world.parent(entity).map(number),
                    world.children(entity).map(number).collect::<Vec<_>>(),
                );
                let places = [
                    world.transform(entity).unwrap().to_affine(),
                    world.world_transform(entity).unwrap(),
                ];
                let values =
                    (world.name(entity), world.get::<Graphic>(entity), world.get::<Mark>(entity));
                (
                    tree,
                    places.map(bits),
                    values,
                    world.is_visible(entity),
                    world.is_hidden_itself(entity),
                )
            });
            assert_eq!(shared, plain, "{case}: {:?}", self.all[at]);
        }
        let [shared, plain] = [0, 1].map(|side| {
            let query = worlds[side]
                .query_all::<(Entity, &WorldTransform, Option<&Graphic>, Option<&Mark>)>();
            let item = |(entity, place, graphic, mark): (_, _, Option<&Graphic>, Option<&Mark>)| {
                Some((*numbers[side].get(&entity)?, bits(place), graphic.copied(), mark.copied()))
            };
            let mut items: Vec<_> = query.iter().filter_map(item).collect();
            items.sort_by_key(|item| item.0);
            (items, worlds[side].query_all::<(&Graphic, &Transform)>().iter().count())
        });
        assert_eq!(shared.0.len(), numbers[0].len(), "{case}: a query misses entities");
        assert!(shared == plain, "{case}: queries differ");
    }
}
