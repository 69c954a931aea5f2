//! Local and world transforms as query data. Every entity has both.

use glam::{Affine3A, Quat, Vec3};

use super::{
    Data, Declared, Lender, QueryData, QueryError, ReadOnly,
    data::{NodePage, copied_borrow, read_only},
};
use crate::{
    base::{
        id::{PageMarks, split},
        math::{
            Transform,
            trs::{self, ROTATION, SCALE, TRANSLATION, Trs},
        },
    },
    tree::{
        hierarchy::EntityError,
        storage::{Address, Local, Locals},
    },
    world::{BadWrites, scene::Scene},
};

impl QueryData for &Transform {
    type Item<'a> = Transform;
    type Filter = ();
    type Borrow<'w> = &'w Scene;
    type Page<'a> = NodePage<'a, &'a Scene>;

    copied_borrow!();

    fn declare(declared: &mut Declared) {
        declared.borrow::<Transform>(Data::Transforms, false);
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<&'w Scene, QueryError> {
        Ok(lender.around.scene)
    }

    #[inline(always)]
    fn page<'a>(scene: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        NodePage::new(*scene, scene, number)
    }

    #[inline(always)]
    fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
        let scene = page.borrow;
        Transform::from_trs(scene.hierarchy.posed_local(page.index(at), &scene.poses()))
    }
}
read_only!(impl ReadOnly for &Transform);

/// Asks a query for world transforms, which it gives as [`Affine3A`].
///
/// They are never out of date, except that a system which also writes transforms sees them as they
/// were when it began. Such a system has the world propagated before it runs.
pub enum WorldTransform {}

impl QueryData for &WorldTransform {
    type Item<'a> = Affine3A;
    type Filter = ();
    /// Whether to read only what is stored.
    type Borrow<'w> = (&'w Scene, bool);
    type Page<'a> = NodePage<'a, (&'a Scene, bool)>;

    const READS_WORLD_TRANSFORMS: bool = true;

    copied_borrow!();

    fn declare(declared: &mut Declared) {
        declared.access.read(Data::Transforms);
        declared.reads_world_transforms = true;
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        Ok((lender.around.scene, lender.reads_stored_world_transforms))
    }

    #[inline(always)]
    fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        NodePage::new(*borrow, borrow.0, number)
    }

    #[inline(always)]
    fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
        let (scene, is_stored) = page.borrow;
        Affine3A::from_cols_array(&match is_stored {
            true => scene.hierarchy.world_at_last_sweep(
                page.index(at),
                page.address(at),
                &scene.poses(),
            ),
            false => scene.hierarchy.world(page.index(at), page.address(at), &scene.poses()),
        })
    }
}
read_only!(impl ReadOnly for &WorldTransform);

/// An entity's authored local transform, which a query may write.
///
/// Transforms are stored a float at a time, so this has methods in place of fields, and touching
/// only the part that changes is quickest. A rotation is brought to unit length. One of no
/// length, or a value that is not finite, is not written, and is reported as a [`Refusal`](crate::Refusal).
pub struct TransformMut<'a> {
    scene: &'a Scene,
    bad_writes: &'a BadWrites,
    /// `None` for a shared node.
    local: Option<Local<'a>>,
    written: Option<PageMarks<'a>>,
    index: u32,
}

impl<'a> TransformMut<'a> {
    #[inline(always)]
    pub(super) fn new(
        (scene, bad_writes): (&'a Scene, &'a BadWrites),
        index: u32,
        address: Address,
    ) -> Self {
        let local =
            (address != Address::NONE).then(|| scene.hierarchy.locals(address.page()).at(address));
        TransformMut {
            scene,
            bad_writes,
            local,
            written: scene.hierarchy.written_marks(split(index).0),
            index,
        }
    }

    /// All of it.
    #[inline(always)]
    pub fn get(&self) -> Transform {
        Transform::from_trs(self.read(0))
    }

    /// Its translation.
    #[inline(always)]
    pub fn translation(&self) -> Vec3 {
        self.read(TRANSLATION).into()
    }

    /// Its rotation.
    #[inline(always)]
    pub fn rotation(&self) -> Quat {
        Quat::from_array(self.read(ROTATION))
    }

    /// Its scale.
    #[inline(always)]
    pub fn scale(&self) -> Vec3 {
        self.read(SCALE).into()
    }

    /// Replaces all of it.
    #[inline(always)]
    pub fn set(&mut self, transform: Transform) {
        self.write(0, transform.to_trs(), transform.rotation);
    }

    /// Replaces its translation.
    #[inline(always)]
    pub fn set_translation(&mut self, translation: Vec3) {
        self.write(TRANSLATION, translation.to_array(), Quat::IDENTITY);
    }

    /// Replaces its rotation.
    #[inline(always)]
    pub fn set_rotation(&mut self, rotation: Quat) {
        let unit = trs::to_unit(rotation.to_array()).unwrap_or([f32::NAN; 4]);
        self.write(ROTATION, unit, rotation);
    }

    /// Replaces its scale.
    #[inline(always)]
    pub fn set_scale(&mut self, scale: Vec3) {
        self.write(SCALE, scale.to_array(), Quat::IDENTITY);
    }

    /// Moves it by `offset`, in its parent's space.
    #[inline(always)]
    pub fn translate(&mut self, offset: Vec3) {
        self.update(TRANSLATION, Quat::IDENTITY, |old| (Vec3::from(old) + offset).to_array());
    }

    /// Turns it by `turn`, in its parent's space. Unlike glam's product, this gives the same bits
    /// on every platform, and the rotation stays of unit length.
    #[inline(always)]
    pub fn rotate(&mut self, turn: Quat) {
        self.update(ROTATION, turn, |old| trs::unit_product(turn.to_array(), old));
    }

    /// A read and a write. They branch once, which keeps a shared node's way out of a query's loop.
    #[inline(always)]
    fn update<const N: usize>(
        &mut self,
        first: usize,
        given: Quat,
        change: impl FnOnce([f32; N]) -> [f32; N],
    ) {
        #[cold]
        #[inline(never)]
        fn apart(work: impl FnOnce()) {
            work();
        }

        let TransformMut { scene, bad_writes, local, written, index } = *self;
        match local {
            Some(local) => self.write(first, change(local.read_on(first)), given),
            None => apart(move || {
                let mut shared = TransformMut { scene, bad_writes, local: None, written, index };
                shared.write(first, change(shared.read(first)), given);
            }),
        }
    }

    #[inline(always)]
    fn read<const N: usize>(&self, first: usize) -> [f32; N] {
        let Some(local) = self.local else {
            let all = shared_local(self.scene, self.index);
            return std::array::from_fn(|i| all[first + i]);
        };
        local.read_on(first)
    }

    /// `given` is the caller's rotation, if any, to explain a refusal by.
    #[inline(always)]
    fn write<const N: usize>(&mut self, first: usize, values: [f32; N], given: Quat) {
        if !trs::all_finite(values) {
            std::hint::cold_path();
            let entity = self.scene.hierarchy.entity(self.index);
            let cause = EntityError::of_bad_transform(Some(entity), given);
            return self.bad_writes.add(entity, cause);
        }
        match self.local {
            Some(local) => local.write(first, values),
            None => {
                std::hint::cold_path();
                self.scene.hierarchy.instances().write(self.index, first, &{ values })
            }
        }
        if let Some(written) = self.written {
            written.mark(self.index);
        }
    }
}

#[cold]
#[inline(never)]
fn shared_local(scene: &Scene, index: u32) -> Trs<f32> {
    scene.hierarchy.authored(index)
}

pub struct Writing<'a> {
    nodes: NodePage<'a, (&'a Scene, &'a BadWrites)>,
    written: Option<PageMarks<'a>>,
    /// The page of storage that the last node was in, which the next is likely to share.
    last: Option<(usize, Locals<'a>)>,
}

impl QueryData for &mut Transform {
    type Item<'a> = TransformMut<'a>;
    type Filter = ();
    type Borrow<'w> = (&'w Scene, &'w BadWrites);
    type Page<'a> = Writing<'a>;

    const WRITES_TRANSFORMS: bool = true;

    copied_borrow!();

    fn declare(declared: &mut Declared) {
        declared.borrow::<Transform>(Data::Transforms, true);
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        Ok((lender.around.scene, lender.around.bad_writes))
    }

    #[inline(always)]
    fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        let written = borrow.0.hierarchy.written_marks(number);
        Writing { nodes: NodePage::new(*borrow, borrow.0, number), written, last: None }
    }

    #[inline(always)]
    fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> TransformMut<'a> {
        let ((scene, bad_writes), address) = (page.nodes.borrow, page.nodes.address(at));
        let locals = match page.last {
            Some((number, locals)) if number == address.page() => Some(locals),
            _ if address == Address::NONE => None,
            _ => Some(page.last.insert((address.page(), scene.hierarchy.locals(address.page()))).1),
        };
        let (local, index) = (locals.map(|locals| locals.at(address)), page.nodes.index(at));
        TransformMut { scene, bad_writes, local, written: page.written, index }
    }
}
