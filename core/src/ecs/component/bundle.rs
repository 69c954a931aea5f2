//! Components, and sets of them that are given to an entity in one call.

use tierra_jobs::Pool;

use super::{Components, for_tuples};
use crate::base::{id::Entity, math::Transform};

/// A type that entities can carry, one value each.
///
/// ```
/// #[derive(tierra_core::Component)]
/// struct Health(u32);
/// ```
pub trait Component: Send + Sync + 'static {}

/// What an entity is spawned with: a [`Transform`], a [`Component`], or a tuple or `Option` of
/// bundles. Of two parts of one type, the later counts. It cannot be implemented outside Tierra.
///
/// ```
/// use tierra_core::{Component, Transform, World};
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Enemy;
///
/// let mut world = World::new();
/// let orc = world.spawn((Transform::from_xyz(1.0, 0.0, 0.0), Health(3), Enemy))?;
/// assert_eq!(world.get::<Health>(orc).unwrap().0, 3);
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, a `Transform` or a tuple of them",
    note = "a type of your own needs `#[derive(Component)]`"
)]
pub trait Bundle: Send + 'static {
    /// The components of many bundles, in a list for each part.
    #[doc(hidden)]
    type Lists: Default + Send;

    #[doc(hidden)]
    #[inline(always)]
    fn given_transform(&self) -> Option<Transform> {
        None
    }

    #[doc(hidden)]
    fn insert_components(self, target: &mut Target<'_>);

    /// Adds those of the bundle at `position`, after which at least `more` follow.
    #[doc(hidden)]
    fn list_components(self, position: u32, more: usize, lists: &mut Self::Lists);

    /// Empties them.
    #[doc(hidden)]
    fn insert_lists(lists: &mut Self::Lists, targets: &mut Targets<'_>);
}

/// The entity that a bundle's components go to.
pub struct Target<'a> {
    pub(crate) components: &'a mut Components,
    pub(crate) index: u32,
}

/// The entities that many bundles go to, by position. Their indices ascend.
pub struct Targets<'a> {
    pub(crate) components: &'a mut Components,
    pub(crate) entities: &'a [Entity],
    pub(crate) pool: &'a Pool,
}

impl<T: Component> Bundle for T {
    type Lists = Vec<(u32, Option<T>)>;

    #[inline]
    fn list_components(self, position: u32, more: usize, list: &mut Self::Lists) {
        list.reserve(1 + more);
        list.push((position, Some(self)));
    }

    fn insert_lists(
        list: &mut Self::Lists,
        Targets { components, entities, pool }: &mut Targets<'_>,
    ) {
        if !list.is_empty() {
            list.iter_mut()
                .for_each(|(position, _)| *position = entities[*position as usize].index());
            components.column_mut().insert_all(list, pool);
        }
    }

    #[inline]
    fn insert_components(self, target: &mut Target<'_>) {
        target.components.column_mut().insert(target.index, self);
    }
}

impl Bundle for Transform {
    type Lists = ();

    #[inline(always)]
    fn list_components(self, _: u32, _: usize, (): &mut ()) {}

    fn insert_lists((): &mut (), _: &mut Targets<'_>) {}

    #[inline(always)]
    fn given_transform(&self) -> Option<Transform> {
        Some(*self)
    }

    #[inline(always)]
    fn insert_components(self, _: &mut Target<'_>) {}
}

impl<B: Bundle> Bundle for Option<B> {
    type Lists = B::Lists;

    #[inline]
    fn list_components(self, position: u32, _: usize, lists: &mut B::Lists) {
        if let Some(bundle) = self {
            bundle.list_components(position, 0, lists);
        }
    }

    fn insert_lists(lists: &mut B::Lists, targets: &mut Targets<'_>) {
        B::insert_lists(lists, targets);
    }

    #[inline]
    fn given_transform(&self) -> Option<Transform> {
        self.as_ref()?.given_transform()
    }

    #[inline]
    fn insert_components(self, target: &mut Target<'_>) {
        if let Some(bundle) = self {
            bundle.insert_components(target);
        }
    }
}

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::let_and_return)]
        impl<$($name: Bundle),*> Bundle for ($($name,)*) {
            type Lists = ($($name::Lists,)*);

            #[inline]
            fn list_components(self, position: u32, more: usize, lists: &mut Self::Lists) {
                $(self.$index.list_components(position, more, &mut lists.$index);)*
            }

            fn insert_lists(lists: &mut Self::Lists, targets: &mut Targets<'_>) {
                $($name::insert_lists(&mut lists.$index, targets);)*
            }

            #[inline]
            fn given_transform(&self) -> Option<Transform> {
                let last = None;
                $(let last = self.$index.given_transform().or(last);)*
                last
            }

            #[inline]
            fn insert_components(self, target: &mut Target<'_>) {
                $(self.$index.insert_components(target);)*
            }
        }
    };
}
for_tuples!(implement);
