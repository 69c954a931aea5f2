//! Reads a model's JSON as forgivingly as JavaScript does, and checks that we can honour it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::Value;

use super::schema::Root;
use super::warnings::Warnings;
use crate::error::{Fault, Result, fail};

const SUPPORTED_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    #[cfg(feature = "ktx2")]
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// Every `extras` value, by the JSON pointer of the object that carries it.
pub type Extras = BTreeMap<String, Value>;

pub fn parse(json: &[u8], warnings: &Warnings) -> Result<(Root, Extras)> {
    let mut value: Value = match serde_json::from_str(&String::from_utf8_lossy(json)) {
        Ok(value) => value,
        Err(error) if error.is_eof() => fail!(Truncated, "truncated JSON: {error}"),
        Err(error) => fail!(Malformed, "invalid JSON: {error}"),
    };
    // These come first, since another version or extension may not fit our schema.
    check_version(&value["asset"], warnings)?;
    let unknown: Vec<_> = names(&value["extensionsRequired"]).filter(|n| !supported(n)).collect();
    if !unknown.is_empty() {
        fail!(Unsupported, "requires the unsupported extension {}", unknown.join(", "));
    }

    let mut tidy = Tidy::default();
    tidy.extensions.extend(names(&value["extensionsUsed"]).map(String::from));
    tidy.visit(&mut value);
    for name in tidy.extensions.iter().filter(|name| !supported(name)) {
        warnings.add(format_args!("the optional extension {name} is ignored"));
    }
    let root = serde_path_to_error::deserialize(value).map_err(Fault::malformed)?;
    Ok((root, tidy.extras))
}

fn supported(extension: &str) -> bool {
    SUPPORTED_EXTENSIONS.contains(&extension)
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn check_version(asset: &Value, warnings: &Warnings) -> Result<()> {
    let read = |field: &str| -> Result<Option<(u32, u32)>> {
        let text = match &asset[field] {
            Value::Null => return Ok(None),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let mut parts = text.split('.').map(str::parse);
        match (parts.next(), parts.next().unwrap_or(Ok(0))) {
            (Some(Ok(major)), Ok(minor)) => Ok(Some((major, minor))),
            _ => fail!(Malformed, "asset.{field}: {text:?} is not a version"),
        }
    };
    if let Some((major, minor)) = read("minVersion")?.filter(|&needed| needed > (2, 0)) {
        fail!(Unsupported, "needs glTF version {major}.{minor} (minVersion); 2.0 is supported");
    }
    match read("version")? {
        None => fail!(Malformed, "not a glTF file: it has no asset.version"),
        Some((2, 0)) => {}
        Some((2, minor)) => warnings.add(format_args!("glTF 2.{minor} is read as 2.0")),
        Some((major, minor)) => {
            fail!(Unsupported, "glTF version {major}.{minor} is not supported, only 2.0")
        }
    }
    Ok(())
}

/// Drops `null` members, makes `3.0` an integer, and collects extras and extension names.
#[derive(Default)]
struct Tidy {
    pointer: String,
    extras: Extras,
    extensions: BTreeSet<String>,
}

impl Tidy {
    /// Recurses at most 128 deep, which is the JSON parser's limit.
    fn visit(&mut self, value: &mut Value) {
        match value {
            Value::Number(number) if number.is_f64() => {
                let whole = |x: &f64| x.is_sign_positive() && *x < 1e15 && x.fract() == 0.0;
                if let Some(whole) = number.as_f64().filter(whole) {
                    *value = Value::from(whole as u64);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit_child(index, item);
                }
            }
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                if let Some(extras) = members.remove("extras") {
                    self.extras.insert(self.pointer.clone(), extras);
                }
                for (key, member) in members {
                    if let ("extensions", Value::Object(extensions)) = (key.as_str(), &mut *member)
                    {
                        self.extensions.extend(extensions.keys().cloned());
                        extensions.retain(|name, _| supported(name));
                    }
                    // No path in glTF is this long, and each extras below would copy it.
                    if self.pointer.len() + key.len() <= 200 {
                        self.visit_child(key, member);
                    }
                }
            }
            _ => {}
        }
    }

    fn visit_child(&mut self, key: impl std::fmt::Display, child: &mut Value) {
        let length = self.pointer.len();
        if child.is_object() || child.is_array() {
            write!(self.pointer, "/{key}").expect("a String accepts any text");
        }
        self.visit(child);
        self.pointer.truncate(length);
    }
}
