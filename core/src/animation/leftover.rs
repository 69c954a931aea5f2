//! What clips that have ended left behind, so that a later cross-fade can take it back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Kind, Owner, Place, Sample};
use crate::component::{Component, Components};

/// On the entity that the clips played on, in the order of [`Leftover::key`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Leftovers(pub Vec<Leftover>);

impl Component for Leftovers {}

/// Marks an entity that has leftovers on their way back, which each pass must visit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Returning;

impl Component for Returning {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leftover {
    pub owner: Owner,
    pub place: SavedPlace,
    pub layer: u8,
    pub kind: Kind,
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

/// A [`Place`] with no function in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum SavedPlace {
    Translation,
    Rotation,
    Scale,
    MorphWeight(u32),
    Path(Arc<str>),
    Material(Arc<str>),
}

impl SavedPlace {
    /// A field that has an accessor goes by its name, which is its path if it is registered.
    pub fn of(place: &Place) -> Self {
        match place {
            Place::Transform(0) => SavedPlace::Translation,
            Place::Transform(1) => SavedPlace::Rotation,
            Place::Transform(_) => SavedPlace::Scale,
            Place::MorphWeight(target) => SavedPlace::MorphWeight(*target),
            Place::Path(path) | Place::Field(path, _) => SavedPlace::Path(path.clone()),
            Place::Material(_, field) => SavedPlace::Material(field.clone()),
        }
    }

    pub fn place(&self) -> Place {
        match self {
            SavedPlace::Translation => Place::Transform(0),
            SavedPlace::Rotation => Place::Transform(1),
            SavedPlace::Scale => Place::Transform(2),
            SavedPlace::MorphWeight(target) => Place::MorphWeight(*target),
            SavedPlace::Path(path) => Place::Path(path.clone()),
            SavedPlace::Material(field) => Place::Material(None, field.clone()),
        }
    }
}

impl Leftover {
    /// A value that went from `rest` to `left`; `None` for a matrix.
    pub fn new(owner: Owner, place: &Place, layer: u8, [rest, left]: [&Sample; 2]) -> Option<Self> {
        (rest.kind != Kind::Matrix).then(|| Leftover {
            owner,
            place: SavedPlace::of(place),
            layer,
            kind: rest.kind,
            rest: rest.first(),
            left: left.first(),
            way_back: None,
        })
    }

    pub fn key(&self) -> (Owner, &SavedPlace) {
        (self.owner, &self.place)
    }

    pub fn sample(&self, floats: [f32; 4]) -> Sample {
        Sample::new(self.kind, &floats)
    }
}

impl Leftovers {
    /// Adds one to those of the entity `index`. A clip that started from what an earlier one left has
    /// that one's rest.
    pub fn add(components: &mut Components, index: u32, mut new: Leftover) {
        if new.rest == new.left {
            return;
        }
        let column = components.column_mut::<Leftovers>();
        let Some(Leftovers(list)) = column.get_mut(index) else {
            column.insert(index, Leftovers(vec![new]));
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
