use std::sync::Arc;

use bytemuck::cast_slice;
use tierra_core::{Assets, Geometry, Handle, Mesh, glam::Vec3};
use wgpu::BufferUsages;

use crate::{RenderError, catalog::Surface, context::Context, error::check_size, map::HashMap};

/// Positions, normals, tangents, two sets of UVs, colours, and joints with their weights.
pub(crate) const STREAMS: usize = 7;
const COLOR_STREAM: usize = 5;
/// One set of four joints and their weights.
pub(super) const INFLUENCE_BYTES: usize = 24;
/// The three counts before the displacements.
const MORPH_HEADER_BYTES: u64 = 12;

/// The buffers of one primitive.
#[derive(Clone)]
pub(crate) struct GpuPrimitive {
    /// Streams that the geometry lacks are a constant, to be read with a stride of 0.
    pub streams: [wgpu::Buffer; STREAMS],
    /// A bit for each stream that the geometry has.
    pub stream_mask: u8,
    pub indices: Option<wgpu::Buffer>,
    /// Three lines for each triangle, made when a wireframe first needs them.
    pub edges: Option<wgpu::Buffer>,
    pub morphs: wgpu::BindGroup,
    bytes: u64,
}

#[derive(Clone)]
struct Entry {
    /// Keeps its address from passing to another.
    _geometry: Arc<Geometry>,
    is_used: bool,
    /// It stays while this mesh has this revision, whether or not any piece uses it.
    kept_for: Option<(Option<Handle<Mesh>>, Option<u64>)>,
    primitive: GpuPrimitive,
}

pub(crate) struct Meshes {
    /// By the address of the geometry.
    entries: HashMap<usize, Entry>,
    zeros: wgpu::Buffer,
    ones: wgpu::Buffer,
    no_morphs: wgpu::BindGroup,
    pub gpu_bytes: u64,
    pub uploads: u64,
}

impl Meshes {
    pub fn new(context: &Context) -> Self {
        let zeros = context.buffer("zeros", 32, BufferUsages::VERTEX | BufferUsages::STORAGE);
        let ones = context.buffer_of("ones", cast_slice(&[1.0_f32; 4]), BufferUsages::VERTEX);
        let no_morphs = context.bind(&context.layouts.morphs, [zeros.as_entire_binding()]);
        Self { entries: HashMap::default(), zeros, ones, no_morphs, gpu_bytes: 0, uploads: 0 }
    }

    /// Frees all but those that are `used`.
    pub fn retain<'a>(&mut self, used: impl Iterator<Item = &'a Arc<Geometry>>) {
        for geometry in used {
            self.entries
                .entry(Arc::as_ptr(geometry).addr())
                .and_modify(|entry| entry.is_used = true);
        }
        self.entries
            .retain(|_, entry| std::mem::take(&mut entry.is_used) || entry.kept_for.is_some());
        self.count_bytes();
    }

    /// Frees those that were kept for a mesh that has changed.
    pub fn follow(&mut self, assets: &Assets) {
        self.entries.retain(|_, entry| {
            entry
                .kept_for
                .is_none_or(|(mesh, revision)| mesh.and_then(|it| assets.revision(it)) == revision)
        });
        self.count_bytes();
    }

    /// Has the buffers of a surface stay for as long as its mesh does.
    pub fn keep(&mut self, assets: &Assets, surface: &Surface) {
        if let Some(entry) = self.entries.get_mut(&Arc::as_ptr(&surface.geometry).addr()) {
            entry.kept_for =
                Some((surface.mesh, surface.mesh.and_then(|mesh| assets.revision(mesh))));
        }
    }

    /// Shares what `other` has and this lacks.
    pub fn absorb(&mut self, other: &Meshes) {
        for (&key, entry) in &other.entries {
            let own = self.entries.entry(key).or_insert_with(|| entry.clone());
            own.kept_for = own.kept_for.or(entry.kept_for);
        }
    }

    fn count_bytes(&mut self) {
        self.gpu_bytes = self.entries.values().map(|entry| entry.primitive.bytes).sum();
    }

    pub fn get(
        &mut self,
        context: &Context,
        assets: &Assets,
        surface: &Surface,
    ) -> Result<&GpuPrimitive, RenderError> {
        let (geometry, wireframe) = (&surface.geometry, surface.is_wireframe());
        let key = Arc::as_ptr(geometry).addr();
        let name = || surface.mesh.and_then(|mesh| assets.name(mesh)).unwrap_or_default();
        let what = || format!("one buffer of the mesh {:?}, in bytes,", name());
        if !self.entries.contains_key(&key) {
            let primitive = self.upload(context, geometry, &what)?;
            self.gpu_bytes += primitive.bytes;
            self.entries.insert(
                key,
                Entry { _geometry: geometry.clone(), is_used: false, kept_for: None, primitive },
            );
            self.uploads += 1;
        }
        let primitive = &mut self.entries.get_mut(&key).expect("it was just added").primitive;
        if wireframe && primitive.edges.is_none() {
            let bytes = geometry.drawn_indices().len() as u64 * 8;
            check_size(what, bytes, context.limits.max_buffer_size)?;
            let corners: Vec<_> = geometry.drawn_indices().collect();
            let triangles = corners.as_chunks().0.iter();
            let edges: Vec<_> = triangles.map(|&[a, b, c]| [a, b, b, c, c, a]).collect();
            primitive.edges =
                Some(context.buffer_of("edges", cast_slice(&edges), BufferUsages::INDEX));
            primitive.bytes += bytes;
            self.gpu_bytes += bytes;
        }
        Ok(primitive)
    }

    fn upload(
        &self,
        context: &Context,
        geometry: &Geometry,
        what: &dyn Fn() -> String,
    ) -> Result<GpuPrimitive, RenderError> {
        let attributes = morphed_attributes(geometry);
        let displacements = geometry.morph_targets.len() * geometry.positions.len() * attributes;
        let morph_bytes = MORPH_HEADER_BYTES + (displacements * size_of::<Vec3>()) as u64;
        check_size(what, morph_bytes, context.most_storage_bytes())?;

        let mut influences = Vec::with_capacity(
            geometry.joints.len() * geometry.influences().count() * INFLUENCE_BYTES,
        );
        for vertex in 0..geometry.joints.len() {
            // A joint that pulls nothing is not posed, and its matrix may hold anything.
            let pulling = geometry.pulls(vertex).next().map_or(0, |(joint, _)| joint);
            for (joints, weights) in
                geometry.influences().map(|(joints, weights)| (joints[vertex], weights[vertex]))
            {
                let joints: [u16; 4] =
                    std::array::from_fn(|i| if weights[i] > 0.0 { joints[i] } else { pulling });
                influences.extend_from_slice(cast_slice(&joints));
                influences.extend_from_slice(cast_slice(&weights));
            }
        }
        let streams: [&[u8]; STREAMS] = [
            cast_slice(&geometry.positions),
            cast_slice(&geometry.normals),
            cast_slice(&geometry.tangents),
            cast_slice(&geometry.uvs[0]),
            cast_slice(&geometry.uvs[1]),
            cast_slice(&geometry.colors),
            &influences,
        ];
        let indices: Option<&[u8]> = geometry.indices.as_deref().map(cast_slice);
        let sizes = streams.iter().chain(&indices).map(|bytes| bytes.len() as u64);
        check_size(what, sizes.clone().max().unwrap_or(0), context.limits.max_buffer_size)?;

        let stream = |index: usize| match streams[index] {
            [] if index == COLOR_STREAM => self.ones.clone(),
            [] => self.zeros.clone(),
            bytes => context.buffer_of("vertices", bytes, BufferUsages::VERTEX),
        };
        Ok(GpuPrimitive {
            streams: std::array::from_fn(stream),
            stream_mask: (0..STREAMS)
                .map(|index| u8::from(!streams[index].is_empty()) << index)
                .sum(),
            indices: indices.map(|bytes| context.buffer_of("indices", bytes, BufferUsages::INDEX)),
            edges: None,
            morphs: match displacements {
                0 => self.no_morphs.clone(),
                _ => upload_morphs(context, geometry, attributes),
            },
            bytes: sizes.sum::<u64>() + morph_bytes,
        })
    }
}

/// 1 if the targets move only positions, 2 with normals, and 3 with tangents.
fn morphed_attributes(geometry: &Geometry) -> usize {
    let each = geometry.morph_targets.iter().map(|target| match target {
        _ if !target.tangents.is_empty() => 3,
        _ if !target.normals.is_empty() => 2,
        _ => 1,
    });
    each.max().unwrap_or(1)
}

fn upload_morphs(context: &Context, geometry: &Geometry, attributes: usize) -> wgpu::BindGroup {
    let vertices = geometry.positions.len();
    let mut words = vec![[geometry.morph_targets.len(), vertices, attributes].map(|n| n as u32)];
    for target in &geometry.morph_targets {
        let lists = [&target.positions, &target.normals, &target.tangents];
        for vertex in 0..vertices {
            let each = lists[..attributes].iter().map(|list| list.get(vertex).copied());
            words.extend(each.map(|moved| moved.unwrap_or_default().to_array().map(f32::to_bits)));
        }
    }
    let buffer = context.buffer_of("morph targets", cast_slice(&words), BufferUsages::STORAGE);
    context.bind(&context.layouts.morphs, [buffer.as_entire_binding()])
}
