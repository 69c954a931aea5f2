//! Levels of detail that the renderer makes by itself. It makes no GPU call.
//!
//! The parts of a model are simplified as one surface, in its rest pose. Each level says how far it is from
//! that surface, and is drawn where that distance is too small to see.

mod level;
mod silhouette;
mod simplify;
mod source;
mod stand_in;
mod welded;

use std::sync::{
    Arc, OnceLock, Weak,
    mpsc::{self, Sender},
};

pub(crate) use level::CoarseLevel;
pub(crate) use source::{Source, SourcePart};

use tierra_core::{Assets, Handle, Mesh};

use crate::map::HashMap;

/// The levels of one source, from fine to coarse, once they are made.
pub(crate) struct Coarse {
    source: Source,
    levels: OnceLock<Vec<CoarseLevel>>,
    requested: OnceLock<()>,
}

impl Coarse {
    pub fn get(&self) -> Option<&[CoarseLevel]> {
        self.levels.get().map(Vec::as_slice)
    }

    /// Makes them, or waits for the thread that does.
    pub fn finish(&self) -> &[CoarseLevel] {
        self.levels.get_or_init(|| simplify::levels(&self.source))
    }
}

/// Shares levels among all that have the same source, and makes them off the frame's path.
#[derive(Default)]
pub(crate) struct Workshop {
    known: HashMap<u64, Arc<Coarse>>,
    /// Those that were made ahead of their use, each with a mesh and its revision.
    kept: Vec<(Arc<Coarse>, MeshRevision)>,
    /// To a thread that starts with the first job and ends with this. `None` where there are no threads.
    jobs: OnceLock<Option<Sender<Weak<Coarse>>>>,
}

type MeshRevision = (Handle<Mesh>, Option<u64>);

impl Workshop {
    pub fn share(&mut self, source: Source) -> Arc<Coarse> {
        let entry = self.known.entry(source.id());
        entry
            .or_insert_with(|| {
                Arc::new(Coarse { source, levels: OnceLock::new(), requested: OnceLock::new() })
            })
            .clone()
    }

    /// Has the levels made in the background, unless they have been asked for.
    pub fn request(&self, coarse: &Arc<Coarse>) {
        let start = || {
            let (sender, jobs) = mpsc::channel::<Weak<Coarse>>();
            let work = move || {
                jobs.iter().filter_map(|job| job.upgrade()).for_each(|job| _ = job.finish())
            };
            std::thread::Builder::new()
                .name("tierra-detail".into())
                .spawn(work)
                .ok()
                .map(|_| sender)
        };
        if coarse.requested.set(()).is_ok()
            && self
                .jobs
                .get_or_init(start)
                .as_ref()
                .is_none_or(|jobs| jobs.send(Arc::downgrade(coarse)).is_err())
        {
            coarse.finish();
        }
    }

    pub fn keep(&mut self, coarse: &Arc<Coarse>, mesh: (Handle<Mesh>, Option<u64>)) {
        if !self.kept.iter().any(|kept| Arc::ptr_eq(&kept.0, coarse)) {
            self.kept.push((coarse.clone(), mesh));
        }
    }

    /// Stops keeping those whose mesh has changed, and says whether there were any.
    pub fn follow(&mut self, assets: &Assets) -> bool {
        self.kept
            .extract_if(.., |(_, (mesh, revision))| assets.revision(*mesh) != *revision)
            .count()
            > 0
    }

    /// Shares what `other` has and this lacks.
    pub fn absorb(&mut self, other: &Workshop) {
        other
            .known
            .iter()
            .for_each(|(&id, coarse)| _ = self.known.entry(id).or_insert_with(|| coarse.clone()));
        other.kept.iter().for_each(|(coarse, mesh)| self.keep(coarse, *mesh));
    }

    /// Frees those that nothing else holds.
    pub fn tidy(&mut self) {
        self.known.retain(|_, coarse| Arc::strong_count(coarse) > 1);
    }
}
