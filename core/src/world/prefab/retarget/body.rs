//! Finds the parts of a body in a skeleton, by their names and by how they hang together.

use std::collections::BTreeMap;

use super::names::{JointName, Side};
use crate::world::prefab::Prefab;

/// Names of what hangs on a limb without being part of it.
const HELPERS: &[&str] = &[
    "twist", "roll", "pole", "ctrl", "control", "target", "slot", "socket", "prop", "weapon",
    "helper", "armor", "armour", "pad", "share", "leaf", "end", "nub", "tip", "meta", "palm",
    "mch", "org",
];
const FINGERS: [&[&str]; 5] = [
    &["thumb", "finger0"],
    &["index", "finger1"],
    &["middle", "mid", "finger2"],
    &["ring", "finger3"],
    &["pinky", "little", "finger4"],
];

/// The words for a limb's root, its upper and lower bone, its end, and the end's own end. The first of a list is best.
struct Limb {
    any: &'static [&'static str],
    upper: &'static [&'static str],
    lower: &'static [&'static str],
    end: &'static [&'static str],
    roles: [fn(Side) -> Role; 3],
}

const ARM: Limb = Limb {
    any: &["shoulder", "clavicle", "collar", "arm", "elbow", "wrist", "hand"],
    upper: &["upperarm", "uparm", "armupper"],
    lower: &["forearm", "lowerarm", "lowarm", "armlower", "elbow"],
    end: &["hand", "wrist"],
    roles: [Role::UpperArm, Role::Forearm, Role::Hand],
};
const LEG: Limb = Limb {
    any: &["thigh", "hip", "leg", "shin", "calf", "knee", "ankle", "foot"],
    upper: &["thigh", "upperleg", "upleg", "legupper"],
    lower: &["shin", "calf", "lowerleg", "lowleg", "leglower", "knee"],
    end: &["foot", "ankle"],
    roles: [Role::Thigh, Role::Shin, Role::Foot],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Hips,
    Chest,
    Neck,
    Head,
    Shoulder(Side),
    UpperArm(Side),
    Forearm(Side),
    Hand(Side),
    /// Which finger, from the thumb on, and which of its joints.
    Finger(Side, usize, usize),
    Thigh(Side),
    Shin(Side),
    Foot(Side),
    Toes(Side),
}

/// It has no parts at all if the skeleton has no limbs.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub names: Vec<JointName>,
    pub parts: BTreeMap<Role, u32>,
    /// The joints between the hips and the chest, upwards.
    pub spine: Vec<u32>,
}

impl Body {
    pub fn of(prefab: &Prefab) -> Self {
        let mut body =
            Body { names: JointName::all_of(prefab), parts: BTreeMap::new(), spine: Vec::new() };
        let mut depths = vec![0; prefab.len()];
        (1..prefab.len())
            .for_each(|node| depths[node] = depths[prefab.nodes()[node].0 as usize] + 1);
        // No body has a joint this deep, and looking at each one's lineage would take long.
        if depths.iter().any(|&depth| depth > 256) {
            return body;
        }
        for side in [Side::Left, Side::Right] {
            body.find_arm(prefab, side);
            body.find_leg(prefab, side);
        }
        body.find_trunk(prefab);
        body
    }

    pub fn get(&self, role: Role) -> Option<u32> {
        self.parts.get(&role).copied()
    }

    /// The longest line of descent beneath `top` among the nodes whose names are `wanted`, downwards.
    fn line(&self, prefab: &Prefab, top: u32, wanted: impl Fn(&JointName) -> bool) -> Vec<u32> {
        let is_wanted = |&node: &u32| {
            let name = &self.names[node as usize];
            wanted(name)
                && !name.has_any(HELPERS)
                && !name.text.starts_with("ik")
                && !name.text.ends_with("ik")
        };
        let ends = (1..prefab.len() as u32).rev().filter(is_wanted);
        let ends = ends.filter(|&end| prefab.lineage(end).skip(1).any(|above| above == top));
        let line = |end| {
            Vec::from_iter(prefab.lineage(end).take_while(|&node| node != top).filter(is_wanted))
        };
        let mut longest = ends.map(line).max_by_key(Vec::len).unwrap_or_default();
        longest.reverse();
        longest
    }

    /// Returns the joints of the limb's line before its upper bone, and after its end.
    fn find_limb(&mut self, prefab: &Prefab, limb: &Limb, side: Side) -> [Option<u32>; 2] {
        let is_part = |name: &JointName| {
            name.side == Some(side)
                && name.has_any(limb.any)
                && !FINGERS.iter().any(|finger| name.has_any(finger))
        };
        let line = self.line(prefab, Prefab::ROOT, is_part);
        let named = |words: &[&str], before: usize| {
            words.iter().find_map(|word| {
                line[..before].iter().position(|&it| self.names[it as usize].has_any(&[word]))
            })
        };
        let is_girdle = |&&node: &&u32| {
            self.names[node as usize].has_any(&["shoulder", "clavicle", "collar", "hip"])
        };
        let first = line.iter().take_while(is_girdle).count().min(line.len().saturating_sub(3));
        let end =
            named(limb.end, line.len()).or(Some(first + 2).filter(|&third| third < line.len()));
        // Of two joints, the second is the lower bone unless it says otherwise, or the first is only a girdle.
        let is_short = line.len() == 2
            && (named(limb.lower, 2) == Some(1)
                || named(limb.upper, 2) != Some(1) && !is_girdle(&&line[0]));
        let lower = end
            .and_then(|end| named(limb.lower, end).or(end.checked_sub(1)))
            .or(is_short.then_some(1));
        let lone = || {
            named(limb.upper, line.len())
                .or(line.iter().position(|node| !is_girdle(&node)))
                .or(Some(0))
        };
        let upper = lower
            .and_then(|it| named(limb.upper, it).or(it.checked_sub(1)))
            .or(lone().filter(|_| end.is_none()));
        for (role, at) in limb.roles.into_iter().zip([upper, lower, end]) {
            self.parts.extend(at.and_then(|at| Some((role(side), *line.get(at)?))));
        }
        [upper.and_then(|at| at.checked_sub(1)), end.map(|at| at + 1)]
            .map(|at| line.get(at?).copied())
    }

    fn find_arm(&mut self, prefab: &Prefab, side: Side) {
        let [shoulder, _] = self.find_limb(prefab, &ARM, side);
        self.parts.extend(shoulder.map(|node| (Role::Shoulder(side), node)));
        let Some(hand) = self.get(Role::Hand(side)) else { return };
        for (finger, words) in FINGERS.into_iter().enumerate() {
            let line = self.line(prefab, hand, |name| name.has_any(words));
            self.parts.extend(
                line.into_iter()
                    .take(3)
                    .enumerate()
                    .map(|(at, node)| (Role::Finger(side, finger, at), node)),
            );
        }
    }

    fn find_leg(&mut self, prefab: &Prefab, side: Side) {
        let [_, next] = self.find_limb(prefab, &LEG, side);
        let toes = self
            .get(Role::Foot(side))
            .map(|foot| self.line(prefab, foot, |name| name.has_any(&["toe", "ball"])));
        self.parts.extend(
            toes.and_then(|line| line.first().copied())
                .or(next)
                .map(|node| (Role::Toes(side), node)),
        );
    }

    fn find_trunk(&mut self, prefab: &Prefab) {
        let fork = |a: u32, b: u32| {
            prefab.lineage(a).find(|&above| prefab.lineage(b).any(|it| it == above))
        };
        let between = |role: fn(Side) -> Role| {
            fork(self.get(role(Side::Left))?, self.get(role(Side::Right))?)
        };
        let (legs, chest) = (between(Role::Thigh), between(Role::UpperArm));
        let hips = legs
            .and_then(|legs| fork(legs, chest.unwrap_or(legs)))
            .filter(|&hips| hips != Prefab::ROOT);
        let chest = chest.filter(|&chest| Some(chest) != hips && chest != Prefab::ROOT);
        let (mut neck, mut head) = (None, None);
        if let Some(top) = chest.or(hips) {
            let line = self
                .line(prefab, top, |name| name.side.is_none() && name.has_any(&["neck", "head"]));
            let named =
                line.iter().copied().find(|&node| self.names[node as usize].has_any(&["head"]));
            head = named.or(line.last().copied());
            neck = line.first().copied().filter(|&first| Some(first) != head);
        }
        if let Some((hips, chest)) = hips.zip(chest) {
            self.spine.extend(prefab.lineage(chest).skip(1).take_while(|&node| node != hips));
            self.spine.reverse();
        }
        let found =
            [(Role::Hips, hips), (Role::Chest, chest), (Role::Neck, neck), (Role::Head, head)];
        self.parts.extend(found.into_iter().filter_map(|(role, node)| Some((role, node?))));
    }
}
