//! Reads files of version 1, which are postcard: values in order, with no names or types.
//!
//! The structs in this folder are the engine's as they were in that version. They are frozen, and
//! use nothing from the rest of the engine. Each value is read as one of them and written again by
//! name, which is how it reaches the live type.

mod animation;
mod binding;
mod common;
mod file;
mod graphics;
mod input;
mod layout;
mod rewrite;

use serde::{Serialize, de::DeserializeOwned};

use self::{
    layout::{Frozen, Part},
    rewrite::rewrite,
};
use super::{
    SaveError,
    asset_names::{self, AssetRecord},
    error::{UNDECODABLE, require},
    format::Contents,
    nodes::Node,
    readers::Reader,
    saved_type::Type,
};
use crate::{
    base::later_field::ReadingVersion1,
    world::registry::{
        Role,
        encoding::{Blob, decode, encode, from_postcard},
    },
};

const MAX_INBOXES: u32 = 1024;

/// The bytes of the starting save and the inputs. `None` if they are not of this type.
pub(super) fn read_recording<I: Serialize + DeserializeOwned>(
    payload: &[u8],
) -> Option<(Vec<u8>, Vec<I>)> {
    let _reading = ReadingVersion1::begin();
    let (recording, rest) = from_postcard::<(Vec<u8>, Vec<(I, u64)>)>(payload)?;
    let is_exact = rest.is_empty() && postcard::to_stdvec(&recording).ok()?.len() == payload.len();
    is_exact.then(|| (recording.0, recording.1.into_iter().map(|(input, _)| input).collect()))
}

pub(super) fn read_save(payload: &[u8]) -> Result<Contents, SaveError> {
    let Some((file, [])) = from_postcard::<file::Contents>(payload) else {
        return Err(UNDECODABLE);
    };
    let types = file.types.into_iter().map(read_type).collect::<Option<Vec<_>>>();
    let types = types.ok_or(UNDECODABLE)?;
    let mut assets = Vec::new();
    for (key, kind, name) in file.assets {
        let record = AssetRecord { kind, name, label: None, needed: true };
        require(record.key() == key, "an asset's key is not that of its name")?;
        assets.push(record);
    }
    assets.extend(asset_names::named_by_bindings(&types));
    let node = |file::Node { index, generation, parent, joint, hidden, local }| Node {
        index,
        generation,
        parent,
        joint,
        hidden,
        local,
        stays: false,
    };
    Ok(Contents {
        time: by_name(&file.time).ok_or(UNDECODABLE)?,
        animation: by_name(&file.animation).ok_or(UNDECODABLE)?,
        assets,
        models: Vec::new(),
        nodes: file.nodes.into_iter().map(node).collect(),
        shared: Default::default(),
        dead: file.dead,
        readers: unnamed(file.backlogs),
        types,
        systems: Vec::new(),
        lacks_skeletons: true,
    })
}

fn by_name<Live: DeserializeOwned>(frozen: &impl Serialize) -> Option<Live> {
    decode(&encode(frozen).ok()?).ok()
}

fn unnamed(unseen: Vec<Vec<u32>>) -> Vec<Reader> {
    Reader::list(vec![""; unseen.len()], unseen)
}

fn read_type(saved: file::Type) -> Option<Type> {
    let role = match saved.role {
        file::Role::Component => Role::Component,
        file::Role::Resource => Role::Resource,
        file::Role::Event => Role::Event,
    };
    let (layout, mut unseen) = (layout_of(&saved.name), saved.backlogs);
    let (mut values, mut entities, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for (position, (key, bytes)) in (0..).zip(&saved.values) {
        let mut bytes = &bytes[..];
        // An event lies between the position of its inbox and its step.
        if role == Role::Event {
            let (inbox, rest) = from_postcard::<u32>(bytes).filter(|read| read.0 < MAX_INBOXES)?;
            unseen.resize(unseen.len().max(inbox as usize + 1), Vec::new());
            unseen[inbox as usize].push(position);
            bytes = rest;
        }
        entities.extend((role == Role::Component).then_some(*key));
        let Some(layout) = layout else {
            values.push(Blob(bytes.into()));
            continue;
        };
        let (value, mut rest) = rewrite(layout, bytes)?;
        if role == Role::Event {
            let step;
            (step, rest) = from_postcard(rest)?;
            steps.push(step);
        }
        values.push(rest.is_empty().then_some(value)?);
    }
    let (readers, listed) = (unnamed(unseen), layout.is_none().then_some(saved.fields));
    Some(Type { role, name: saved.name, version: 0, values, entities, steps, readers, listed })
}

/// `None` for a type that a game or a plug-in registered.
fn layout_of(name: &str) -> Option<Part> {
    Some(match name {
        "Graphic" => graphics::Graphic::layout,
        "Light" => graphics::Light::layout,
        "Camera" => graphics::Camera::layout,
        "Environment" => graphics::Environment::layout,
        "Bounds" => graphics::Bounds::layout,
        "Unpickable" => <()>::layout,
        "MorphWeights" => <Vec<f32>>::layout,
        "AttachedClips" => animation::AttachedClips::layout,
        "MarkerReached" => animation::MarkerReached::layout,
        "PlaybackWrapped" => animation::PlaybackWrapped::layout,
        "PlaybackEnded" => animation::PlaybackEnded::layout,
        "RootMoved" => animation::RootMoved::layout,
        "tierra::MaterialValues" => animation::MaterialValues::layout,
        "tierra::Rig" => animation::Rig::layout,
        "tierra::Animator" => animation::Animator::layout,
        "ActionState" | "tierra::Name" => String::layout,
        "tierra::Completions" => binding::Completions::layout,
        "tierra::Bindings" => binding::Bindings::layout,
        "Firing" => binding::Firing::layout,
        "KeyEvent" => input::KeyEvent::layout,
        "PointerEvent" => input::PointerEvent::layout,
        "tierra::GamepadEvent" => input::GamepadEvent::layout,
        "Random" => common::Random::layout,
        "WillDespawn" => common::Entity::layout,
        _ => return None,
    })
}

#[test]
fn a_material_inside_a_games_value_is_read_without_the_fields_that_it_has_gained() {
    use crate::base::graphics::{Color, Material};
    let none = None::<u8>;
    let factors = (Color::BLACK, none, 0.0_f32, 0.7_f32, none, none, 1.0_f32, none, 1.0_f32);
    let rest = (Color::BLACK, 1.0_f32, none, 0_u32, 0.5_f32, [false; 3], none, [[0.0_f32; 4]; 4]);
    let payload = postcard::to_stdvec(&(vec![1_u8], vec![((factors, rest, 9_u8), 0_u64)])).unwrap();
    assert_eq!(
        read_recording(&payload),
        Some((vec![1], vec![(Material::new(Color::BLACK), 9_u8)]))
    );
}
