//! What all rigs share on the GPU: clips, masks, rest poses and plans. `sample.wgsl` and `pose.wgsl` read it.

use tierra_core::{
    Assets, Clip, Handle, JointMask, Transform,
    drawing::{Channel, DrawnRig, Interpolation, PoseTrack, sync_spans},
    glam::Vec4,
};

use crate::{
    map::HashMap,
    store::{Block, Row},
};

/// No rig that the GPU poses has more nodes, and no part more morph targets.
pub(crate) const MOST_NODES: u32 = 1025;
/// How many rows may be added beyond doubling, before all that is no longer used is cleared out.
const SPARE_ROWS: usize = 1 << 20;

/// Something in the library.
#[derive(Clone, Copy)]
pub(crate) struct Shelved {
    /// `None` if there was no room for it.
    pub row: Option<u32>,
    /// The least of the scales in it.
    pub least_scale: f32,
}

pub(crate) struct Library {
    /// Only ever added to. Row 0 stands for nothing.
    pub rows: Vec<Row>,
    /// Beyond this only plans are added. Rigs that need anything else are posed on the CPU.
    most_rows: usize,
    /// How many rows the first frame needed.
    settled_rows: Option<usize>,
    pub clips: HashMap<Handle<Clip>, (Option<u64>, Shelved)>,
    pub masks: HashMap<JointMask, Option<u32>>,
    pub rests: HashMap<u64, Shelved>,
}

/// A local transform, with two words to spare at the ends of its first and last row.
pub(crate) fn transform_block(local: &Transform) -> Block {
    bytemuck::cast([
        local.translation.extend(0.0),
        Vec4::from(local.rotation),
        local.scale.extend(0.0),
    ])
}

impl Library {
    pub fn new(most_bytes: u64) -> Self {
        let (most_rows, (clips, masks, rests)) =
            (most_bytes as usize / size_of::<Row>() / 4 * 3, Default::default());
        Self { rows: vec![[0; 4]], most_rows, settled_rows: None, clips, masks, rests }
    }

    /// Call it after each frame. It says whether most rows may be of things that have gone.
    pub fn is_overgrown(&mut self) -> bool {
        self.rows.len() > 2 * *self.settled_rows.get_or_insert(self.rows.len()) + SPARE_ROWS
    }

    pub fn follow(&mut self, assets: &Assets) {
        self.clips.retain(|&clip, (revision, _)| assets.revision(clip) == *revision);
    }

    pub fn add_plan(&mut self, rows: &[Row]) -> u32 {
        self.rows.extend(rows);
        (self.rows.len() - rows.len()) as u32
    }

    /// A row with its number of nodes, the row and number of its sync spans, and its duration; and for each node a row that says where its translation, rotation,
    /// scale and list of morph tracks are.
    pub fn add_clip(&mut self, handle: Handle<Clip>, assets: &Assets) {
        let tracks = || {
            assets
                .get(handle)
                .into_iter()
                .flat_map(PoseTrack::all_of)
                .filter(|it| it.node < MOST_NODES)
        };
        let (mut tracks, start) = (Vec::from_iter(tracks()), self.rows.len());
        tracks.sort_by_key(|track| track.node);
        let nodes = tracks.last().map_or(0, |track| track.node + 1);
        self.rows.push([nodes, 0, 0, 0]);
        self.rows.resize(start + 1 + nodes as usize, [0; 4]);
        if let Some(clip) = assets.get(handle) {
            let spans = self.rows.len() as u32;
            self.rows
                .extend(sync_spans(clip).map(|[from, to]| [from.to_bits(), to.to_bits(), 0, 0]));
            self.rows[start] =
                [nodes, spans, self.rows.len() as u32 - spans, clip.duration().to_bits()];
        }
        let (mut least_scale, mut morphs) = (1.0_f32, Vec::new());
        for own in tracks.chunk_by(|a, b| a.node == b.node) {
            let node = start + 1 + own[0].node as usize;
            for &track in own {
                match track.channel {
                    Channel::Transform(part) => self.rows[node][part] = self.add_track(track),
                    Channel::MorphWeight(target) if target < MOST_NODES => {
                        morphs.resize(morphs.len().max(target as usize + 1), [0; 4]);
                        morphs[target as usize][0] = self.add_track(track);
                    }
                    Channel::MorphWeight(_) => {}
                }
                if track.channel == Channel::Transform(2) {
                    least_scale = track
                        .keys()
                        .map(|key| key.value.truncate().min_element())
                        .fold(least_scale, f32::min);
                }
            }
            if !morphs.is_empty() {
                self.rows[node][3] = self.rows.len() as u32;
                self.rows.push([morphs.len() as u32, 0, 0, 0]);
                self.rows.append(&mut morphs);
            }
        }
        let shelved = Shelved { row: self.keep_from(start), least_scale };
        self.clips.insert(handle, (assets.revision(handle), shelved));
    }

    /// A bit for each node.
    pub fn add_mask(&mut self, mask: JointMask) {
        let (start, word) = (self.rows.len(), |first: u32| {
            (0..32).map(|bit| u32::from(mask.contains(first + bit)) << bit).sum()
        });
        self.rows.extend(
            (0..MOST_NODES).step_by(128).map(|first| [0, 32, 64, 96].map(|at| word(first + at))),
        );
        let row = self.keep_from(start);
        self.masks.insert(mask, row);
    }

    /// A [`transform_block`] for each node.
    pub fn add_rest(&mut self, rig: &DrawnRig<'_>) {
        let start = self.rows.len();
        self.rows.extend(
            [Transform::IDENTITY].into_iter().chain(rig.rest()).flat_map(|it| transform_block(&it)),
        );
        let least_scale = rig.rest().map(|local| local.scale.min_element()).fold(1.0, f32::min);
        let row = self.keep_from(start);
        self.rests.insert(rig.rest_id(), Shelved { row, least_scale });
    }

    /// A row of its number of keys, the rows of each, its first time and its keys to the second. A key is a row
    /// of its time, the next key's and its interpolation; its value; and, in a spline, its two tangents.
    fn add_track(&mut self, track: PoseTrack<'_>) -> u32 {
        let (keys, start) = (Vec::from_iter(track.keys()), self.rows.len() as u32);
        let (first, last) = (keys[0].time, keys[keys.len() - 1].time);
        let rate = if last - first > 1e-6 { (keys.len() - 1) as f32 / (last - first) } else { 0.0 };
        let stride =
            if keys.iter().any(|key| key.interpolation == Interpolation::Cubic) { 4 } else { 2 };
        self.rows.push([keys.len() as u32, stride, first.to_bits(), rate.to_bits()]);
        for (index, key) in keys.iter().enumerate() {
            let (end, way) = keys
                .get(index + 1)
                .map_or((f32::MAX, Interpolation::Step), |next| (next.time, key.interpolation));
            let way = match way {
                Interpolation::Step => 0,
                Interpolation::Linear => 1,
                Interpolation::Cubic => 2,
            };
            self.rows.push([key.time.to_bits(), end.to_bits(), way, 0]);
            let values: Block = bytemuck::cast([key.value, key.tangents[0], key.tangents[1]]);
            self.rows.extend(&values[..stride as usize - 1]);
        }
        start
    }

    fn keep_from(&mut self, start: usize) -> Option<u32> {
        let fits = self.rows.len() <= self.most_rows;
        self.rows.truncate(if fits { usize::MAX } else { start });
        fits.then_some(start as u32)
    }
}
