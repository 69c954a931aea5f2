//! Turns animations into clips. Channels bind by node index, never by name.

use std::collections::BTreeMap;

use tierra_core::glam::{Quat, Vec3};
use tierra_core::{Clip, MorphWeights, Track};

use super::document::Document;
use super::keys::RawKeys;
use super::node::unit;
use super::pointer::{resolve, split};
use super::scene::Scene;
use super::schema::{AnimationSampler, Target, item};
use crate::error::{At, Fault, Result};

pub fn clip(document: &Document, scene: &Scene, index: usize) -> Result<Clip> {
    let animation = &document.root.animations[index];
    // Of two channels with one target, the later wins.
    let pointers: Vec<_> = animation.channels.iter().map(|it| pointer(&it.target)).collect();
    let channel_of_target: BTreeMap<_, usize> = pointers.iter().zip(0..).collect();

    let mut tracks = Vec::new();
    for (number, (source, pointer)) in animation.channels.iter().zip(&pointers).enumerate() {
        let place = &format!("animations[{index}].channels[{number}]");
        let sampler = item(&animation.samplers, source.sampler, "samplers");
        let sampler = sampler.at(format_args!("channels[{number}]"))?;
        let channel = Channel { document, scene, sampler, place };
        match pointer {
            None => channel.warn("has no target and is skipped"),
            Some(_) if channel_of_target[pointer] != number => {
                channel.warn("is skipped, since a later channel has the same target");
            }
            Some(pointer) => {
                tracks.extend(channel.tracks(pointer).at(format_args!("channels[{number}]"))?);
            }
        }
    }
    let name = match animation.name.as_str() {
        "" => &format!("animation_{index}"),
        name => name,
    };
    Clip::new(name, tracks).map_err(Fault::malformed)
}

/// What a channel animates, written as in KHR_animation_pointer.
fn pointer(target: &Target) -> Option<String> {
    match &target.extensions.pointer {
        Some(extension) => Some(extension.pointer.clone()),
        None => Some(format!("/nodes/{}/{}", target.node?, target.path)),
    }
}

struct Channel<'a> {
    document: &'a Document<'a>,
    scene: &'a Scene,
    sampler: &'a AnimationSampler,
    place: &'a str,
}

impl Channel<'_> {
    fn warn(&self, what: impl std::fmt::Display) {
        self.document.warnings.add(format_args!("{}: {what}", self.place));
    }

    fn keys(&self) -> Result<Option<RawKeys>> {
        RawKeys::read(self.document, self.sampler, self.place)
    }

    fn tracks(&self, pointer: &str) -> Result<Vec<Track>> {
        let tracks = match split(pointer, "/nodes/") {
            Some((node, property)) => self.node_tracks(node, property)?,
            None => self.property_tracks(pointer)?,
        };
        Ok(tracks.unwrap_or_else(|| {
            self.warn(format_args!("{pointer:?} cannot be animated and is skipped"));
            Vec::new()
        }))
    }

    /// `None` if there is no such property.
    fn property_tracks(&self, pointer: &str) -> Result<Option<Vec<Track>>> {
        let Some(pointee) = resolve(self.document, self.scene, pointer)? else { return Ok(None) };
        let Some(keys) = self.keys()? else { return Ok(Some(vec![])) };
        pointee.tracks(self.document, &keys).map(Some)
    }

    /// `None` if there is no such property.
    fn node_tracks(&self, index: usize, property: &str) -> Result<Option<Vec<Track>>> {
        let document = self.document;
        // A node of another scene is no fault, and has no tracks.
        let &Some(node) = item(&self.scene.nodes, index, "nodes")? else { return Ok(Some(vec![])) };
        let Some(keys) = self.keys()? else { return Ok(Some(vec![])) };
        let vectors = || keys.check_width(3).and_then(|()| keys.typed(document, Vec3::from_slice));
        let track = match property {
            "translation" => Track::translation(node, vectors()?),
            "scale" => Track::scale(node, vectors()?),
            "rotation" => {
                keys.check_width(4)?;
                // Tangents are not unit length, and cubic results are normalised when sampled.
                let rotation = |parts: &[f32]| match Quat::from_slice(parts) {
                    rotation if keys.is_cubic() => rotation,
                    rotation => unit(rotation.into()),
                };
                Track::rotation(node, keys.typed(document, rotation)?)
            }
            "weights" => return self.morph_tracks(index, node, &keys, 0),
            _ => {
                let target = property.strip_prefix("weights/").and_then(|it| it.parse().ok());
                let Some(target) = target else { return Ok(None) };
                keys.check_width(1)?;
                return self.morph_tracks(index, node, &keys, target);
            }
        };
        Ok(Some(vec![track]))
    }

    fn morph_tracks(
        &self,
        index: usize,
        node: u32,
        keys: &RawKeys,
        first_target: usize,
    ) -> Result<Option<Vec<Track>>> {
        let targets = self.scene.prefab.get::<MorphWeights>(node).map_or(0, |it| it.0.len());
        if first_target >= targets {
            return Ok(None);
        }
        if keys.width > targets {
            self.warn(format_args!("has {} weights for {targets} morph targets", keys.width));
        }
        let instances = self.scene.instances.get(&index).cloned().unwrap_or_default();
        let mut tracks = Vec::new();
        for node in instances.chain([node]) {
            for (lane, target) in (first_target..targets).take(keys.width).enumerate() {
                let weights = keys.typed(self.document, |weights| weights[lane])?;
                tracks.push(Track::morph_weight(node, target as u32, weights));
            }
        }
        Ok(Some(tracks))
    }
}
