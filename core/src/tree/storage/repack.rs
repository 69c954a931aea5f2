//! Puts pages back in depth order, with no holes, after edits have scattered their nodes.

use tierra_jobs::Pool;

use super::{
    address::{Address, BLOCKS, SLOTS},
    bed::Filling,
    page::Page,
    store::Store,
};
use crate::base::math::{
    lanes::{LANES, Row},
    shared::plain_rows,
    trs::Matrix,
};

const END: u16 = u16::MAX;

/// The jobs of repacking, kept for their memory.
#[derive(Default)]
pub(crate) struct Repacker {
    jobs: Vec<Job>,
}

#[derive(Default)]
struct Job {
    number: usize,
    /// The old slot of each new one, and the reverse.
    order: Vec<u16>,
    new_slots: Vec<u16>,
    rows: Vec<Row>,
    matrices: Vec<Matrix<f32>>,
}

impl Repacker {
    /// Repacks the pages `numbers` in parallel, and tells `moved` the new address of each entity index.
    pub fn repack(
        &mut self,
        store: &mut Store,
        numbers: impl ExactSizeIterator<Item = usize>,
        pool: &Pool,
        mut moved: impl FnMut(u32, Address),
    ) {
        let mut beds = std::mem::take(&mut store.beds);
        self.jobs.resize_with(self.jobs.len().max(numbers.len()), Job::default);
        let jobs = &mut self.jobs[..numbers.len()];
        beds.extend(numbers.map(|number| store.take_bed(number, 0)));
        pool.for_each(jobs.iter_mut().zip(&mut beds), |(job, bed)| job.run(bed.open(store)));
        beds.drain(..).for_each(|bed| store.return_bed(bed));
        store.beds = beds;
        for job in jobs {
            let page = store.page(job.number);
            for (slot, &index) in page.nodes.entities[..page.len].iter().enumerate() {
                moved(index, Address::new(job.number, slot));
            }
            job.tell_dependents(store);
        }
    }
}

impl Job {
    fn renumber(&self, address: Address) -> Address {
        match address.page() == self.number {
            true => Address::new(self.number, self.new_slots[address.slot()].into()),
            false => address,
        }
    }

    fn run(&mut self, Filling { number, page, .. }: Filling<'_>) {
        self.number = number;
        self.breadth_first(page, number);
        self.new_slots.resize(SLOTS, 0);
        for (new, &old) in self.order.iter().enumerate() {
            self.new_slots[usize::from(old)] = new as u16;
        }
        let nodes = &mut *page.nodes;
        page.joints.iter_mut().for_each(|joints| joints.renumber(&nodes.used, &self.new_slots));
        let (parents, entities) = (nodes.parents, nodes.entities);
        nodes.clear_layout();
        for (new, &old) in self.order.iter().enumerate() {
            let (address, old) = (Address::new(number, new), usize::from(old));
            nodes.occupy(address, entities[old]);
            nodes.set_parent(address, self.renumber(Address(parents.as_flattened()[old])));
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

        page.disorder = 0;
    }

    fn tell_dependents(&mut self, store: &mut Store) {
        let number = self.number;
        let mut dependents = std::mem::take(&mut store.page_mut(number).dependents);
        dependents.retain(|&dependent| {
            // It may be listed from a time when this number was another page's.
            let other =
                store.pages[dependent as usize].as_mut().filter(|_| dependent as usize != number);
            let Some(other) = other else { return false };
            self.order.clear();
            let children =
                other.nodes.top_slots().filter(|&s| other.nodes.parent(s).page() == number);
            self.order.extend(children.map(|slot| slot as u16));
            for slot in self.order.iter().map(|&slot| usize::from(slot)) {
                let parent = self.renumber(other.nodes.parent(slot));
                other.nodes.set_parent(Address::new(dependent as usize, slot), parent);
            }
            !self.order.is_empty()
        });
        store.page_mut(number).dependents = dependents;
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
