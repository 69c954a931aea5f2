//! Puts one page back in depth order, with no holes, after edits have scattered its nodes.

use super::{
    address::{Address, BLOCKS, SLOTS},
    page::Page,
    store::Store,
};
use crate::base::math::{
    lanes::{LANES, Row},
    shared::plain_rows,
    trs::Matrix,
};

const END: u16 = u16::MAX;

/// The lists that repacking needs, kept for their memory.
#[derive(Default)]
pub(crate) struct Repacker {
    /// The old slot of each new one.
    order: Vec<u16>,
    rows: Vec<Row>,
    matrices: Vec<Matrix<f32>>,
}

impl Repacker {
    /// Repacks page `number`, telling `moved` the new address of each entity index.
    pub fn repack(
        &mut self,
        store: &mut Store,
        number: usize,
        mut moved: impl FnMut(u32, Address),
    ) {
        let mut page = store.pages[number].take().expect("an open page");
        self.breadth_first(&page, number);
        let mut new_slots = [0; SLOTS];
        for (new, &old) in self.order.iter().enumerate() {
            new_slots[usize::from(old)] = new as u16;
        }
        let renumber = |address: Address| match address.page() == number {
            true => Address::new(number, new_slots[address.slot()].into()),
            false => address,
        };

        let nodes = &mut *page.nodes;
        page.joints.iter_mut().for_each(|joints| joints.renumber(&nodes.used, &new_slots));
        let (parents, entities) = (nodes.parents, nodes.entities);
        nodes.clear_layout();
        for (new, &old) in self.order.iter().enumerate() {
            let (address, old) = (Address::new(number, new), usize::from(old));
            nodes.occupy(address, entities[old]);
            nodes.set_parent(address, renumber(Address(parents.as_flattened()[old])));
            moved(entities[old], address);
        }
        self.permute(plain_rows(&mut nodes.placements));
        if let Some(scales) = page.scales.get_mut() {
            self.permute(plain_rows(scales));
        }
        if let Some(previous) = &mut page.previous {
            self.matrices.clear();
            self.matrices.extend(
                self.order
                    .iter()
                    .map(|&old| previous[usize::from(old) / LANES].get(usize::from(old) % LANES)),
            );
            self.matrices
                .iter()
                .enumerate()
                .for_each(|(new, &matrix)| previous[new / LANES].set(new % LANES, matrix));
        }

        page.dependents.retain(|&dependent| {
            let Some(other) = &mut store.pages[dependent as usize] else { return false };
            self.order.clear();
            let children =
                other.nodes.top_slots().filter(|&s| other.nodes.parent(s).page() == number);
            self.order.extend(children.map(|slot| slot as u16));
            for slot in self.order.iter().map(|&slot| usize::from(slot)) {
                let parent = renumber(other.nodes.parent(slot));
                other.nodes.set_parent(Address::new(dependent as usize, slot), parent);
            }
            !self.order.is_empty()
        });
        page.disorder = 0;
        store.pages[number] = Some(page);
        store.dirty.insert(number);
    }

    fn breadth_first(&mut self, page: &Page, number: usize) {
        let (mut first_child, mut next_sibling) = ([END; SLOTS], [END; SLOTS]);
        self.order.clear();
        // Backwards, so that siblings keep their order.
        for slot in (0..SLOTS)
            .rev()
            .filter(|slot| page.nodes.used_lanes(slot / LANES) >> (slot % LANES) & 1 == 1)
        {
            let parent = page.nodes.parent(slot);
            if parent.page() == number {
                next_sibling[slot] =
                    std::mem::replace(&mut first_child[parent.slot()], slot as u16);
            } else {
                self.order.push(slot as u16);
            }
        }
        self.order.reverse();
        for position in 0..page.len {
            let mut child = first_child[usize::from(self.order[position])];
            while child != END {
                self.order.push(child);
                child = next_sibling[usize::from(child)];
            }
        }
    }

    fn permute<const N: usize>(&mut self, blocks: &mut [[Row; N]; BLOCKS]) {
        self.rows.clear();
        self.rows.extend_from_slice(blocks.as_flattened());
        let before = self.rows.as_chunks::<N>().0;
        for (new, old) in self.order.iter().map(|&old| usize::from(old)).enumerate() {
            let (to, from) = (&mut blocks[new / LANES], &before[old / LANES]);
            for i in 0..N {
                to[i].0[new % LANES] = from[i].0[old % LANES];
            }
        }
    }
}
