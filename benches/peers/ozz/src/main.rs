//! ozz-animation-rs: sampling, blending and local-to-model jobs, with rayon over rigs.
//!
//! The crate has no offline builder, so the clips are written here in ozz's archive format
//! and loaded as files would be. Variant `1thread` runs without rayon.

use std::process::ExitCode;

use glam::Mat4;
use ozz_animation_rs::{
    Animation, Archive, BlendingContext, BlendingJob, BlendingLayer, LocalToModelJobRef,
    SamplingContext, SamplingJobRef, Skeleton, SoaTransform,
};
use rayon::prelude::*;
use tierra_workloads::{self as harness, CLIP_SECONDS, CROWD_WORKLOADS, Crowd, DT, JOINTS, KEYS};

type Pose = [SoaTransform; JOINTS / 4];

/// Rigs in one parallel task.
const BATCH: usize = 50;

fn main() -> ExitCode {
    // Set by build.sh, which explains the two builds.
    let fixed = option_env!("OZZ_BUILD") == Some("ozz-fixed");
    harness::main(
        if fixed { "ozz-animation-rs 0.11.0 (key cache fixed)" } else { "ozz-animation-rs 0.11.0" },
        &CROWD_WORKLOADS,
        |_| &["rayon", "1thread"],
        |case| {
            rayon::ThreadPoolBuilder::new().num_threads(case.threads).build_global()?;
            Ok(harness::run_crowd(case, |rigs, clips| {
                OzzCrowd::new(rigs, clips, !case.has("1thread"))
            }))
        },
    )
}

struct Rig {
    seconds: f32,
    contexts: Vec<SamplingContext>,
    world: [Mat4; JOINTS],
}

struct OzzCrowd {
    skeleton: Skeleton,
    clips: Vec<Animation>,
    rigs: Vec<Rig>,
    parallel: bool,
}

impl OzzCrowd {
    fn new(rigs: usize, clips: usize, parallel: bool) -> Self {
        let rig = |r| Rig {
            seconds: harness::phase(r),
            contexts: (0..clips).map(|_| SamplingContext::new(JOINTS)).collect(),
            world: [Mat4::IDENTITY; JOINTS],
        };
        OzzCrowd {
            skeleton: skeleton(),
            clips: (0..clips).map(animation).collect(),
            rigs: (0..rigs).map(rig).collect(),
            parallel,
        }
    }
}

/// Local poses are scratch shared by the batch, so they stay in the first-level cache.
fn animate(rigs: &mut [Rig], skeleton: &Skeleton, clips: &[Animation]) {
    let mut sampled: [Pose; 2] = [[SoaTransform::IDENTITY; JOINTS / 4]; 2];
    let mut blended: Pose = sampled[0];
    let mut blend_context = Some(BlendingContext::new(JOINTS / 4));
    for rig in rigs {
        rig.seconds = (rig.seconds + DT) % CLIP_SECONDS;
        for ((clip, context), pose) in clips.iter().zip(&mut rig.contexts).zip(&mut sampled) {
            let mut job = SamplingJobRef::default();
            job.set_animation(clip);
            job.set_context(context);
            job.set_ratio(rig.seconds / CLIP_SECONDS);
            job.set_output(pose);
            job.run().expect("valid sampling job");
        }
        let pose = if clips.len() == 1 {
            &sampled[0]
        } else {
            let mut job = BlendingJob::<&Skeleton, &[SoaTransform], &mut [SoaTransform]>::default();
            job.set_skeleton(skeleton);
            job.set_context(blend_context.take().expect("put back below"));
            let layers = sampled.iter().map(|p| BlendingLayer::with_weight(p.as_slice(), 0.5));
            job.layers_mut().extend(layers);
            job.set_output(&mut blended);
            job.run().expect("valid blending job");
            blend_context = job.take_context();
            drop(job);
            &blended
        };
        let mut job = LocalToModelJobRef::default();
        job.set_skeleton(skeleton);
        job.set_input(pose);
        job.set_output(&mut rig.world);
        job.run().expect("valid local-to-model job");
    }
}

impl Crowd for OzzCrowd {
    fn frame(&mut self) -> Option<f64> {
        let batch = |rigs: &mut [Rig]| animate(rigs, &self.skeleton, &self.clips);
        if self.parallel {
            self.rigs.par_chunks_mut(BATCH).for_each(batch);
        } else {
            batch(&mut self.rigs);
        }
        None
    }

    fn position(&self, rig: usize, joint: usize) -> Option<[f32; 3]> {
        Some(self.rigs[rig].world[joint].w_axis.truncate().into())
    }
}

/// The start of a little-endian archive.
fn header(tag: &str, version: u32) -> Vec<u8> {
    [&[1], tag.as_bytes(), &[0], &version.to_le_bytes()].concat()
}

fn skeleton() -> Skeleton {
    let names: String = (0..JOINTS).map(|j| format!("{j}\0")).collect();
    let mut bytes = header(Skeleton::tag(), Skeleton::version());
    bytes.extend([JOINTS, names.len()].iter().flat_map(|&n| (n as u32).to_le_bytes()));
    bytes.extend(names.bytes());
    bytes.extend((0..JOINTS as i16).flat_map(|j| (j - 1).div_euclid(2).to_le_bytes()));
    // The rest pose is never used, as the weights add up to 1.
    bytes.extend([0; size_of::<Pose>()]);
    Skeleton::from_archive(&mut Archive::from_vec(bytes).expect("header")).expect("skeleton")
}

fn animation(clip: usize) -> Animation {
    let mut bytes = header(Animation::tag(), Animation::version());
    bytes.extend(CLIP_SECONDS.to_le_bytes());
    // Tracks, name length, time points, keys of the three kinds, and no seek index.
    let counts = [JOINTS, 0, KEYS, KEYS * JOINTS, KEYS * JOINTS, 2 * JOINTS, 0, 0, 0, 0, 0, 0];
    bytes.extend(counts.iter().flat_map(|&n| (n as u32).to_le_bytes()));
    bytes.extend((0..KEYS).flat_map(|k| (k as f32 / (KEYS - 1) as f32).to_le_bytes()));
    let all: Vec<usize> = (0..KEYS).collect();
    write_keys(&mut bytes, &all, |j, k| harness::key(clip, j, k).translation.map(half));
    write_keys(&mut bytes, &all, |j, k| pack_rotation(harness::key(clip, j, k).rotation));
    // ozz has no absent track: a constant one is two keys.
    write_keys(&mut bytes, &[0, KEYS - 1], |_, _| [half(1.0); 3]);
    Animation::from_archive(&mut Archive::from_vec(bytes).expect("header")).expect("animation")
}

/// Keys ordered by time and then by joint, each with the distance back to its predecessor.
fn write_keys(bytes: &mut Vec<u8>, times: &[usize], value: impl Fn(usize, usize) -> [u16; 3]) {
    let keys = || times.iter().flat_map(|&k| (0..JOINTS).map(move |j| (j, k)));
    bytes.extend(keys().map(|(_, k)| k as u8));
    bytes.extend(keys().flat_map(|(_, k)| if k == 0 { 0 } else { JOINTS as u16 }.to_le_bytes()));
    bytes.extend(1f32.to_le_bytes()); // Seek interval: the whole clip.
    bytes.extend(keys().flat_map(|(j, k)| value(j, k)).flat_map(u16::to_le_bytes));
}

/// To half precision, for values in its range; those too small to be normal become 0.
fn half(value: f32) -> u16 {
    let sign = (value.to_bits() >> 16) & 0x8000;
    let rounded = (value.abs().to_bits() + 0x1000) >> 13;
    let magnitude = rounded.saturating_sub((127 - 15) << 10);
    (sign | if magnitude < 0x400 { 0 } else { magnitude }) as u16
}

/// The three smallest components at 15 bits each. In these clips the largest is a positive w.
fn pack_rotation([x, y, z, w]: [f32; 4]) -> [u16; 3] {
    use std::f32::consts::FRAC_1_SQRT_2;
    assert!(w > FRAC_1_SQRT_2);
    let bits = |c: f32| ((c * FRAC_1_SQRT_2 + 0.5) * 32767.0).round() as u64;
    let packed = 3 | bits(x) << 3 | bits(y) << 18 | bits(z) << 33;
    [packed as u16, (packed >> 16) as u16, (packed >> 32) as u16]
}
