//! One shared node: what its template says of it, unless its instance has edited that.

use super::{
    edits::{Edits, OwnLocal},
    occupancy::{Instance, Occupancy},
    template::{Template, TemplateNode, index_of_node},
};
use crate::{
    base::{
        id::{ID_PAGE, split},
        math::{between::between_locals, trs::Trs},
    },
    tree::{
        node::{Links, NONE, RigNode},
        storage::LocalBlock,
    },
};

/// Which of a shared node's local transforms to read.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Now,
    LastSweep,
    /// This fraction of the way through the last step.
    Drawn(f32),
}

/// A node of a run that is in use. It may have been despawned.
#[derive(Clone, Copy)]
pub(crate) struct SharedNode<'a> {
    pub template: &'a Template,
    pub instance: Instance,
    /// Its number in the template.
    pub node: u32,
    /// The index of node 1.
    pub first: u32,
    pub(super) edits: &'a Edits,
}

impl Occupancy {
    /// The node with this index, which is in this page. `edits` gives those of a run.
    #[inline(always)]
    pub(super) fn node<'a>(
        &'a self,
        index: u32,
        edits: impl FnOnce(usize) -> &'a Edits,
    ) -> Option<SharedNode<'a>> {
        let ((run, offset), earlier) = (self.run_at(split(index).1)?, self.section * ID_PAGE);
        Some(SharedNode {
            template: self.template.as_ref()?,
            instance: Some(self.instances[run]).filter(|instance| instance.is_in_use())?,
            node: (1 + earlier + offset) as u32,
            first: index - (2 * earlier + offset) as u32,
            edits: edits(run),
        })
    }
}

impl<'a> SharedNode<'a> {
    /// The index of any node of its rig.
    #[inline(always)]
    pub fn index_of(self, node: u32) -> u32 {
        match node {
            NONE => NONE,
            0 => self.instance.root,
            _ => index_of_node(self.first, node),
        }
    }

    #[inline(always)]
    pub fn in_template(self) -> &'a TemplateNode {
        &self.template.nodes[self.node as usize - 1]
    }

    #[inline(always)]
    pub fn default_links(self) -> Links {
        let Links { parent, first_child, next, previous } = self.template.links[self.node as usize];
        Links {
            parent: self.index_of(parent),
            first_child: self.index_of(first_child),
            next: self.index_of(next),
            previous: self.index_of(previous),
        }
    }

    #[inline(always)]
    pub fn default_joint(self) -> RigNode {
        RigNode { rig: self.instance.root, node: self.node }
    }

    #[inline(always)]
    pub fn links(self) -> Links {
        self.edits.own_links(self.node).map_or_else(|| self.default_links(), |own| own.links)
    }

    #[inline(always)]
    pub fn joint(self) -> RigNode {
        self.edits.own_links(self.node).map_or(self.default_joint(), |own| own.joint)
    }

    /// Its authored transform.
    #[inline]
    pub fn local(self, moment: Moment) -> Trs<f32> {
        self.edits
            .locals
            .get(self.node)
            .map_or_else(|| self.rest_local(), |own| read_at(own, moment))
    }

    /// Its transform, unless it has one of its own.
    #[inline]
    pub(super) fn rest_local(self) -> Trs<f32> {
        self.edits.rest.as_ref().map_or(self.in_template().local, |rest| rest.local(self.node))
    }

    /// The transforms of its whole rig, but for the [own ones](SharedNode::has_own_locals), and whether
    /// any of them is scaled.
    #[inline]
    pub fn rest_blocks(self) -> (&'a [LocalBlock], bool) {
        match &self.edits.rest {
            Some(rest) => (&rest.blocks, rest.is_scaled),
            None => (&self.template.blocks, self.template.is_scaled),
        }
    }

    /// The same for rigs whose [`SharedNode::rest_blocks`] are.
    pub fn rest_id(self) -> u64 {
        self.template.shape_hash ^ self.edits.rest.as_ref().map_or(0, |rest| rest.sum)
    }

    /// Whether any transform of its run is drawn on its way from another.
    pub fn is_in_motion(self) -> bool {
        let mut any = false;
        self.edits.locals.for_each(&mut |own| any |= own.is_in_motion());
        any
    }

    /// Whether it is known that all nodes of its run have their template's transforms.
    pub fn has_template_locals(self) -> bool {
        self.edits.rest.is_none() && !self.has_own_locals()
    }

    /// Whether any node of its run has a transform of its own.
    #[inline(always)]
    pub fn has_own_locals(self) -> bool {
        !self.edits.locals.is_empty()
    }

    /// Whether it is known that all nodes of its instance have their template's links and transforms.
    pub fn is_unedited(self) -> bool {
        self.template.sections.len() == 1
            && self.edits.links.is_empty()
            && self.has_template_locals()
    }

    /// Gives the number and the transform of each node that has one of its own, in any order.
    pub fn for_each_own_local(self, moment: Moment, mut visit: impl FnMut(usize, Trs<f32>)) {
        self.edits.locals.for_each(&mut |own| visit(own.node as usize, read_at(own, moment)));
    }

    /// Whether each node of its run that `is_alive` has the parent and the number that the template
    /// gives it.
    #[inline]
    pub fn has_template_parents(self, is_alive: impl Fn(u32) -> bool) -> bool {
        self.edits.links.iter().all(|own| {
            let shared = SharedNode { node: own.node, ..self };
            let parent = self.index_of(shared.in_template().parent);
            (own.joint, own.links.parent) == (shared.default_joint(), parent)
                || !is_alive(self.index_of(own.node))
        })
    }

    pub(super) fn own_local(self) -> &'a OwnLocal {
        self.edits.locals.get_or_add(self.node, || self.rest_local())
    }
}

fn read_at(own: &OwnLocal, moment: Moment) -> Trs<f32> {
    match moment {
        Moment::LastSweep => own.swept,
        Moment::Drawn(fraction) if own.is_in_motion() => {
            between_locals(&own.previous, &own.read(), fraction)
        }
        Moment::Now | Moment::Drawn(_) => own.read(),
    }
}
