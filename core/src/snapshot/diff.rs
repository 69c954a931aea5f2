use std::{any::Any, collections::BTreeSet, fmt};

use super::{Snapshot, capture::Part};
use crate::{
    base::{
        id::{Entity, ID_PAGE, IdSet, PageMask, split},
        math::Transform,
    },
    tree::hierarchy::NodeState,
    world::registry::{Entry, Registry, Role},
};

/// Where two snapshots first differ: see [`Snapshot::diff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, unless it is a resource, an event or a clock that differs.
    pub entity: Option<Entity>,
    /// The path of the field, such as `Health.current`, as far in as fields are registered. It is
    /// a type's name alone if only one side has a value.
    pub field: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entity {
            Some(entity) => write!(f, "`{}` of entity {entity} differs", self.field),
            None => write!(f, "`{}` differs", self.field),
        }
    }
}

/// The index of an entity, if it is one's, and the path.
type Found = (Option<u32>, String);

impl Snapshot {
    /// Finds what makes two checksums differ: a field of the entity with the lowest index, or else
    /// something that belongs to no entity. `None` if the states are the same.
    pub fn diff(&self, other: &Snapshot) -> Option<Difference> {
        let registry = self.registry.as_ref().or(other.registry.as_ref())?;
        let entries = self.entries().chain(other.entries()).map(|(entry, _)| entry);
        let clocks = [
            (self.time != other.time)
                .then(|| registry.reflection.differing_field(&self.time, &other.time)),
            (self.animation != other.animation)
                .then(|| registry.reflection.differing_field(&self.animation, &other.animation)),
        ];
        let found = (self.diff_nodes(other, registry).into_iter())
            .chain(entries.filter_map(|entry| self.diff_part(other, entry, registry)))
            .chain(diff_backlogs(&self.backlogs, &other.backlogs, "Transform"))
            .chain(clocks.into_iter().flatten().map(|field| (None, field)));
        let (index, field) = found.min_by_key(|(index, _)| index.map_or(u64::MAX, u64::from))?;

        let entity = index.map(|index| {
            // Of two generations, the one that lives; of two dead ones, the last entity of either.
            let sides = [self, other].map(|side| side.generation(index));
            let last = sides[0].max(sides[1]).saturating_sub(1);
            Entity::new(
                index,
                sides.into_iter().find(|generation| generation % 2 == 1).unwrap_or(last),
            )
        });
        Some(Difference { entity, field })
    }

    fn diff_nodes(&self, other: &Snapshot, registry: &Registry) -> Option<Found> {
        let pages: BTreeSet<usize> = self.page_numbers().chain(other.page_numbers()).collect();
        let shared_hashes =
            |side: &Snapshot, page| side.shared.page(page).map(|it| it.hashes(page));
        let (index, field) = pages.into_iter().find_map(|page| {
            let [first, second] = [self, other].map(|side| shared_hashes(side, page));
            let mut indices =
                PageMask::FULL.indices(page).take_while(|_| first.is_none() || first != second);
            let node = indices
                .find(|&index| self.node(index).hash(index) != other.node(index).hash(index));
            let in_template = || self.diff_templates(other, page);
            node.map(|index| (index, None)).or_else(|| (first != second).then(in_template))
        })?;
        if let Some(field) = field {
            return Some((Some(index), field.into()));
        }
        let (first, second) = (self.node(index), other.node(index));
        let only_local =
            NodeState { local: second.local, ..first }.hash(index) == second.hash(index);
        let [a, b] = [first, second].map(|node| Transform::from_trs(node.local));
        let field = match only_local {
            true => registry.reflection.differing_field(&a, &b),
            false => registry.reflection.differing_field(&first, &second),
        };
        Some((Some(index), field))
    }

    /// For a page of shared nodes that differs in something other than links and transforms.
    fn diff_templates(&self, other: &Snapshot, page: usize) -> (u32, Option<&'static str>) {
        let field = |index| {
            let names =
                [self, other].map(|side| Some(&side.template_node(index)?.name.as_ref()?.0));
            let graphics =
                [self, other].map(|side| side.shared.page(page)?.graphic(split(index).1));
            (names[0] != names[1])
                .then_some("tierra::Name")
                .or((graphics[0] != graphics[1]).then_some("Graphic"))
        };
        let found = PageMask::FULL.indices(page).find_map(|index| Some((index, field(index)?)));
        let (index, field) = found.unwrap_or(((page * ID_PAGE) as u32, "tierra::Rig"));
        (index, Some(field))
    }

    fn diff_part(&self, other: &Snapshot, entry: &Entry, registry: &Registry) -> Option<Found> {
        let empty = Part::empty(entry);
        let [first, second] = [self, other].map(|side| side.part(entry).unwrap_or(&empty));
        let Some((key, field)) =
            first.stored.difference(&*second.stored as &dyn Any, &registry.reflection)
        else {
            return diff_backlogs(&first.backlogs, &second.backlogs, entry.name);
        };
        Some((
            (entry.role == Role::Component).then_some(key),
            field.filter(|path| !path.is_empty()).unwrap_or_else(|| entry.name.into()),
        ))
    }
}

fn diff_backlogs(first: &[IdSet], second: &[IdSet], name: &str) -> Option<Found> {
    let marks = |sets: &[IdSet]| -> BTreeSet<(u32, usize)> {
        sets.iter()
            .enumerate()
            .flat_map(|(reader, set)| set.iter().map(move |index| (index, reader)))
            .collect()
    };
    let &(index, _) = marks(first).symmetric_difference(&marks(second)).next()?;
    Some((Some(index), format!("Changed<{name}>")))
}
