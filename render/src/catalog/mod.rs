//! What instances have in common: their kinds and pieces, and the library of clips. It makes no GPU call.
//!
//! Jobs only read it. What they miss they ask for, and it is added before they try again.

mod kind;
mod library;
mod palette;
mod piece;
mod plan;

pub(crate) use kind::{Kind, KindKey, Metric, SQUARE, Surface, Sweep, Traits};
pub(crate) use library::{Library, MOST_NODES, transform_block};
pub(crate) use palette::Reach;
pub(crate) use piece::{Draw, Level, PartKey, Piece, PieceKey, Placement};
use tierra_core::{Assets, Clip, Entity, Handle, JointMask, World, drawing::Drawn};

use crate::{detail::Workshop, map::HashMap};

/// Drawing this many of one piece in full would take about as long as making its levels, so a frame waits.
const LEAST_AWAITED: usize = 256;
/// How many more pieces may be out of use than in use.
const SPARE_PIECES: usize = 64;

/// Something that the catalog lacks. The entities are the roots of rigs that need it.
pub(crate) enum Request {
    Kind(KindKey),
    Piece(PieceKey, Entity),
    Clip(Handle<Clip>),
    Mask(JointMask),
    Rest(Entity),
}

pub(crate) struct Catalog {
    pub library: Library,
    pub kinds: HashMap<KindKey, Kind>,
    pub numbers: HashMap<PieceKey, u32>,
    /// By number.
    pieces: Vec<Option<Piece>>,
    vacant: Vec<u32>,
    pub workshop: Workshop,
    /// Some piece has gone since [`Catalog::tidy`].
    has_lost: bool,
}

impl Catalog {
    /// `most_bytes` is what the library may take on the GPU.
    pub fn new(most_bytes: u64) -> Self {
        let (library, (kinds, numbers, pieces, vacant, workshop)) =
            (Library::new(most_bytes), Default::default());
        Self { library, kinds, numbers, pieces, vacant, workshop, has_lost: true }
    }

    /// Forgets all but the levels that have been made.
    pub fn clear(&mut self, most_bytes: u64) {
        *self = Self { workshop: std::mem::take(&mut self.workshop), ..Self::new(most_bytes) };
    }

    #[inline]
    pub fn piece(&self, number: u32) -> &Piece {
        self.pieces[number as usize].as_ref().expect("a piece lasts as long as it is in use")
    }

    pub fn has_piece(&self, number: u32) -> bool {
        self.pieces[number as usize].is_some()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().flatten()
    }

    /// Drops what no longer matches its assets, and says whether any piece is among that.
    pub fn follow(&mut self, assets: &Assets) -> bool {
        self.library.follow(assets);
        self.has_lost |= self.workshop.follow(assets);
        let before = self.kinds.len();
        self.kinds.retain(|_, kind| kind.is_valid(assets));
        if self.kinds.len() == before {
            return false;
        }
        let kinds = std::mem::take(&mut self.kinds);
        self.retain_pieces(|_, key| key.parts.iter().all(|part| kinds.contains_key(&part.kind)));
        self.kinds = kinds;
        true
    }

    pub fn supply(&mut self, request: Request, world: &World) {
        let (assets, library) = (world.assets(), &mut self.library);
        match request {
            Request::Kind(key) => {
                _ = self.kinds.entry(key).or_insert_with(|| Kind::new(key, assets))
            }
            Request::Piece(key, root) if !self.numbers.contains_key(&key) => {
                let kinds: Vec<_> = key.parts.iter().map(|part| &self.kinds[&part.kind]).collect();
                let piece = Piece::new(
                    key.clone(),
                    &kinds,
                    Drawn::of(world).rig(root),
                    (library, &mut self.workshop),
                );
                let number = self.vacant.pop().unwrap_or(self.pieces.len() as u32);
                self.pieces.resize_with(self.pieces.len().max(number as usize + 1), || None);
                self.pieces[number as usize] = Some(piece);
                self.numbers.insert(key, number);
            }
            Request::Clip(clip) if !library.clips.contains_key(&clip) => {
                library.add_clip(clip, assets)
            }
            Request::Mask(mask) if !library.masks.contains_key(&mask) => library.add_mask(mask),
            Request::Rest(root) => {
                let rig = Drawn::of(world)
                    .rig(root)
                    .filter(|rig| !library.rests.contains_key(&rig.rest_id()));
                rig.inspect(|rig| library.add_rest(rig));
            }
            _ => {}
        }
    }

    /// Has the levels of the pieces in use made, given how many instances each has, and installs those that
    /// are ready. Says whether any piece got some.
    pub fn make_levels(&mut self, counts: &[usize]) -> bool {
        let mut any = false;
        for (piece, &count) in self.pieces.iter_mut().zip(counts) {
            let Some(piece) = piece.as_mut().filter(|_| count > 0) else { continue };
            match &piece.coming {
                Some(coarse) if count >= LEAST_AWAITED => _ = coarse.finish(),
                Some(coarse) => self.workshop.request(coarse),
                None => continue,
            }
            any |= piece.receive_levels(&mut self.library);
        }
        any
    }

    /// How many numbers its pieces have.
    pub fn piece_count(&self) -> u32 {
        self.pieces.len() as u32
    }

    /// Makes the levels of a piece now, and keeps them for as long as its first mesh stays as it is.
    pub fn keep_levels(&mut self, number: u32, assets: &Assets) {
        let Some(piece) = &mut self.pieces[number as usize] else { return };
        if let Some((coarse, mesh)) = piece.coming.as_ref().zip(piece.key.parts[0].kind.mesh) {
            coarse.finish();
            self.workshop.keep(coarse, (mesh, assets.revision(mesh)));
        }
        piece.receive_levels(&mut self.library);
    }

    /// Drops the pieces that have no instances, if they are many.
    pub fn drop_unused(&mut self, counts: &[usize]) {
        if self.numbers.len() > 2 * counts.iter().filter(|&&count| count > 0).count() + SPARE_PIECES
        {
            self.retain_pieces(|number, _| {
                counts.get(number as usize).is_some_and(|&count| count > 0)
            });
        }
    }

    /// Frees what only the pieces that have gone needed, and says whether any has.
    pub fn tidy(&mut self) -> bool {
        if self.has_lost {
            self.workshop.tidy();
        }
        std::mem::take(&mut self.has_lost)
    }

    fn retain_pieces(&mut self, keeps: impl Fn(u32, &PieceKey) -> bool) {
        for (_, number) in self.numbers.extract_if(|key, number| !keeps(*number, key)) {
            self.pieces[number as usize] = None;
            self.vacant.push(number);
            self.has_lost = true;
        }
    }
}
