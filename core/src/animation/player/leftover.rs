//! What clips that have ended left behind, so that a later cross-fade can take it back.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    animation::{
        clip::{Attribute, Sample, SampleKind},
        sample::TrackTarget,
    },
    base::{id::Entity, interner::Interner, math::hash::StableHasher},
    ecs::component::{ColumnCopy, Component, Components},
};

/// Shorter lists are not worth looking for among those of other entities.
const LEAST_SHARED: usize = 4;

/// On the entity that the clips played on, in the order of [`Leftover::key`].
///
/// A clip leaves the same on every instance of a prefab, but for the ids. So they share one list.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Listed<Vec<Leftover>>")]
pub(crate) struct Leftovers {
    list: Arc<Vec<Leftover>>,
    /// What to add to the bits of each entity in the list.
    shift: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Leftovers")]
struct Listed<T>(T);

struct Shifted<'a>(&'a Leftovers);

impl From<Listed<Vec<Leftover>>> for Leftovers {
    fn from(Listed(list): Listed<Vec<Leftover>>) -> Self {
        Leftovers { list: Arc::new(list), shift: 0 }
    }
}

impl Serialize for Leftovers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Listed(Shifted(self)).serialize(serializer)
    }
}

impl Serialize for Shifted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Leftovers { list, shift } = self.0;
        serializer.collect_seq(
            list.iter().map(|it| Leftover { owner: shifted(it.owner, *shift), ..it.clone() }),
        )
    }
}

fn shifted(owner: TrackTarget, shift: u64) -> TrackTarget {
    match owner {
        TrackTarget::Entity(entity) if shift != 0 => {
            let moved = Entity::from_bits(entity.to_bits().wrapping_add(shift));
            TrackTarget::Entity(moved.expect("it was an entity before its list was shared"))
        }
        _ => owner,
    }
}

impl Component for Leftovers {}

/// Marks an entity that has leftovers on their way back, which each pass must visit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Returning;

impl Component for Returning {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leftover {
    pub owner: TrackTarget,
    pub place: SavedAttribute,
    pub layer: u8,
    pub kind: SampleKind,
    /// The value before any clip drove it.
    pub rest: [f32; 4],
    /// The value that it was last given. If it has another, the game has set that, and it stays.
    pub left: [f32; 4],
    pub way_back: Option<WayBack>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct WayBack {
    pub from: [f32; 4],
    pub start: i64,
    pub length: i64,
}

/// A [`Attribute`] with no function in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "SavedPlace")]
pub(crate) enum SavedAttribute {
    Translation,
    Rotation,
    Scale,
    MorphWeight(u32),
    Path(Arc<str>),
    Material(Arc<str>),
}

impl SavedAttribute {
    /// A field that has an accessor goes by its name, which is its path if it is registered.
    pub fn of(place: &Attribute) -> Self {
        match place {
            Attribute::Transform(0) => SavedAttribute::Translation,
            Attribute::Transform(1) => SavedAttribute::Rotation,
            Attribute::Transform(_) => SavedAttribute::Scale,
            Attribute::MorphWeight(target) => SavedAttribute::MorphWeight(*target),
            Attribute::Path(path) | Attribute::Field(path, _) => SavedAttribute::Path(path.clone()),
            Attribute::Material(_, field) => SavedAttribute::Material(field.clone()),
        }
    }

    pub fn place(&self) -> Attribute {
        match self {
            SavedAttribute::Translation => Attribute::Transform(0),
            SavedAttribute::Rotation => Attribute::Transform(1),
            SavedAttribute::Scale => Attribute::Transform(2),
            SavedAttribute::MorphWeight(target) => Attribute::MorphWeight(*target),
            SavedAttribute::Path(path) => Attribute::Path(path.clone()),
            SavedAttribute::Material(field) => Attribute::Material(None, field.clone()),
        }
    }
}

impl Leftover {
    /// A value that went from `rest` to `left`; `None` for a matrix.
    pub fn new(
        owner: TrackTarget,
        place: &Attribute,
        layer: u8,
        [rest, left]: [&Sample; 2],
    ) -> Option<Self> {
        (rest.kind != SampleKind::Matrix).then(|| Leftover {
            owner,
            place: SavedAttribute::of(place),
            layer,
            kind: rest.kind,
            rest: rest.first(),
            left: left.first(),
            way_back: None,
        })
    }

    pub fn key(&self) -> (TrackTarget, &SavedAttribute) {
        (self.owner, &self.place)
    }

    fn bits(&self) -> [[u32; 4]; 2] {
        [self.rest, self.left].map(|floats| floats.map(f32::to_bits))
    }

    pub fn sample(&self, floats: [f32; 4]) -> Sample {
        Sample::new(self.kind, &floats)
    }
}

impl Leftovers {
    /// The list, which it then has to itself.
    pub fn edit(&mut self) -> &mut Vec<Leftover> {
        let (list, shift) = (Arc::make_mut(&mut self.list), std::mem::take(&mut self.shift));
        if shift != 0 {
            list.iter_mut().for_each(|leftover| leftover.owner = shifted(leftover.owner, shift));
        }
        list
    }

    /// Takes another entity's list, if that is the same but for its ids.
    pub fn share(&mut self, known: &mut Interner<Vec<Leftover>>) {
        let origin = |list: &[Leftover]| match list.first().map(|first| first.owner) {
            Some(TrackTarget::Entity(entity)) => entity.to_bits(),
            _ => 0,
        };
        let offset = |leftover: &Leftover, origin: u64| match leftover.owner {
            TrackTarget::Entity(entity)
                if leftover.way_back.is_none() && Entity::from_bits(entity.to_bits()).is_some() =>
            {
                Some(entity.to_bits().wrapping_sub(origin))
            }
            _ => None,
        };
        let (own, mut hasher) = (origin(&self.list), StableHasher::new(0));
        if self.list.len() < LEAST_SHARED {
            return;
        }
        for leftover in self.list.iter() {
            let Some(offset) = offset(leftover, own) else { return };
            hasher.word(offset);
            leftover.bits().as_flattened().iter().for_each(|&bits| _ = hasher.word(bits.into()));
        }
        known.share(&mut self.list, hasher.finish(), |known, new| {
            let contents = |it: &Leftover, origin| {
                (offset(it, origin), it.place.clone(), it.layer, it.kind, it.bits())
            };
            known
                .iter()
                .map(|it| contents(it, origin(known)))
                .eq(new.iter().map(|it| contents(it, own)))
        });
        self.shift = self.shift.wrapping_add(own).wrapping_sub(origin(&self.list));
    }

    /// [`Leftovers::share`] for those that were read from a file.
    pub fn share_all(column: &mut ColumnCopy<Leftovers>) {
        let mut known = Interner::default();
        column.values_mut().for_each(|leftovers| leftovers.share(&mut known));
    }

    /// Adds a leftover to those of the entity `index`. If its clip started from what an earlier
    /// clip left, it keeps the earlier rest value.
    pub fn add(components: &mut Components, index: u32, mut new: Leftover) {
        if new.rest == new.left {
            return;
        }
        let column = components.column_mut::<Leftovers>();
        let Some(list) = column.get_mut(index).map(Leftovers::edit) else {
            column.insert(index, Listed(vec![new]).into());
            return;
        };
        match list.binary_search_by(|old| old.key().cmp(&new.key())) {
            Ok(at) => {
                if (list[at].kind, list[at].left) == (new.kind, new.rest) {
                    new.rest = list[at].rest;
                }
                list[at] = new;
            }
            Err(at) => list.insert(at, new),
        }
    }
}
