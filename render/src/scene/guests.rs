//! A *guest* is a graphic that a rig's pose moves or bends though the rig does not hold it, such as a sword
//! or armour. The rig's root, its *host*, draws it.

use smallvec::SmallVec;
use tierra_core::{Entity, Graphic, MorphWeights, World, drawing::Drawn};

use crate::map::HashMap;

/// That the guest at an index has changed, or has left one host for another.
pub(super) struct GuestNews {
    pub index: u32,
    pub hosts: [Option<Entity>; 2],
}

/// The indices of each host's guests, ascending, by the host's index. That may have passed to another rig.
#[derive(Default)]
pub(super) struct Guests(HashMap<u32, SmallVec<[(u32, Entity); 2]>>);

impl Guests {
    /// Each guest's index, and the host that it was last seen with.
    pub fn at(&self, host: u32) -> &[(u32, Entity)] {
        if self.0.is_empty() { &[] } else { self.0.get(&host).map_or(&[], |guests| guests) }
    }

    pub fn hear(&mut self, &GuestNews { index, hosts: [old, new] }: &GuestNews) {
        if old == new {
            return;
        }
        if let Some((old, guests)) = old.and_then(|old| Some((old, self.0.get_mut(&old.index())?)))
        {
            guests.retain(|guest| guest.0 != index);
            if guests.is_empty() {
                self.0.remove(&old.index());
            }
        }
        if let Some(new) = new {
            let guests = self.0.entry(new.index()).or_default();
            guests.insert(guests.partition_point(|guest| guest.0 < index), (index, new));
        }
    }
}

pub(super) fn host_of(world: &World, entity: Entity, graphic: &Graphic) -> Option<Entity> {
    match world.place_in_rig(entity) {
        Some((_, 0)) => None,
        Some((root, _)) if world.get::<MorphWeights>(entity).is_some() => Some(root),
        _ => graphic.skin.and_then(|_| world.skin_rig(entity)).or_else(|| {
            let (joint, _) = Drawn::of(world).attachment(entity)?;
            Some(world.place_in_rig(joint)?.0)
        }),
    }
}
