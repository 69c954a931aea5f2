//! What clips that have ended left behind, so that a later cross-fade can take it back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    animation::{
        clip::{Attribute, Sample, SampleKind},
        sample::TrackTarget,
    },
    ecs::component::{Component, Components},
};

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

    pub fn sample(&self, floats: [f32; 4]) -> Sample {
        Sample::new(self.kind, &floats)
    }
}

impl Leftovers {
    /// Adds a leftover to those of the entity `index`. If its clip started from what an earlier
    /// clip left, it keeps the earlier rest value.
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
