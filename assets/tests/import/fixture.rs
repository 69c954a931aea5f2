//! Builds small glTF files, and reads results back.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};
use tierra_assets::{ImportError, ImportErrorKind, Importer, Model, Source};
use tierra_core::{Entity, Geometry, Graphic, LoopMode, Material, Mesh, Playback, World};

pub const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

pub trait Number: Pod {
    const CODE: u32;
}

macro_rules! numbers {
    ($($type:ty = $code:literal),*) => { $(impl Number for $type { const CODE: u32 = $code; })* };
}
numbers!(i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126);

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Gltf {
    /// One node with one triangle, whose positions are accessor 0 in view 0.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        });
        let mut gltf = Self { json, bin: Vec::new() };
        gltf.accessor("VEC3", &TRIANGLE);
        gltf
    }

    /// Sets the value at a JSON pointer, making the objects on the way.
    pub fn set(&mut self, pointer: &str, value: impl Into<Value>) -> &mut Self {
        let steps = pointer.split('/').skip(1);
        *steps.fold(&mut self.json, |at, step| match step.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[step],
        }) = value.into();
        self
    }

    /// Sets a value of the first primitive.
    pub fn primitive(&mut self, pointer: &str, value: impl Into<Value>) -> &mut Self {
        self.set(&format!("/meshes/0/primitives/0/{pointer}"), value)
    }

    pub fn push(&mut self, list: &str, value: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(value);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    pub fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let (offset, bytes) = (self.bin.len(), cast_slice(values));
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.bin.len()}]);
        self.push(
            "bufferViews",
            json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}),
        )
    }

    pub fn accessor<T: Number>(&mut self, shape: &str, values: &[T]) -> usize {
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            _ => shape[3..].parse().unwrap(),
        };
        let (view, count) = (self.view(values), values.len() / width);
        let accessor =
            json!({"bufferView": view, "componentType": T::CODE, "count": count, "type": shape});
        self.push("accessors", accessor)
    }

    /// Gives the first primitive an attribute, and returns its accessor.
    pub fn attribute<T: Number>(&mut self, name: &str, shape: &str, values: &[T]) -> usize {
        let accessor = self.accessor(shape, values);
        self.primitive(&format!("attributes/{name}"), accessor);
        accessor
    }

    pub fn indices<T: Number>(&mut self, values: &[T]) -> &mut Self {
        let accessor = self.accessor("SCALAR", values);
        self.primitive("indices", accessor)
    }

    /// Adds a channel to the first animation.
    pub fn channel(
        &mut self,
        target: Value,
        times: &[f32],
        shape: &str,
        values: &[f32],
    ) -> &mut Self {
        let (input, output) = (self.accessor("SCALAR", times), self.accessor(shape, values));
        if self.json["animations"].is_null() {
            self.set("/animations", json!([{"channels": [], "samplers": []}]));
        }
        let animation = &mut self.json["animations"][0];
        let samplers = animation["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": input, "output": output}));
        let channel = json!({"sampler": samplers.len() - 1, "target": target});
        animation["channels"].as_array_mut().unwrap().push(channel);
        self
    }

    /// Gives the first primitive a base colour texture with this image.
    pub fn textured(&mut self, image: Value) -> &mut Self {
        self.set("/images", json!([image])).set("/textures", json!([{"source": 0}]));
        self.set(
            "/materials",
            json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]),
        );
        self.primitive("material", 0)
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.bin.len())].concat();
        [&header[..], &word(json.len()), b"JSON", &json, &word(self.bin.len()), b"BIN\0", &self.bin]
            .concat()
    }

    /// The `.gltf` form, with the buffer at `uri`.
    pub fn text(&self, uri: &str) -> String {
        serde_json::to_string_pretty(&self.clone().set("/buffers/0/uri", uri).json).unwrap()
    }

    pub fn try_load(&self) -> Result<Model, ImportError> {
        load_bytes(self.glb())
    }

    #[track_caller]
    pub fn load(&self) -> Model {
        self.try_load().unwrap()
    }
}

pub fn load_bytes(bytes: impl Into<Vec<u8>>) -> Result<Model, ImportError> {
    Importer::new().load(Source::bytes("test.glb", bytes))
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

pub fn picture(width: u32, rgb: [u8; 3], format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, 2, image::Rgb(rgb)).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png() -> Vec<u8> {
    picture(2, [10, 20, 30], image::ImageFormat::Png)
}

/// A new folder with these files.
pub fn folder(name: &str, files: &[(&str, &[u8])]) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&folder);
    for (path, bytes) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), bytes).unwrap();
    }
    folder
}

/// The mesh of the first node that has one.
pub fn mesh(model: &Model) -> &Mesh {
    let prefab = model.prefab();
    let graphic = (0..prefab.len() as u32).find_map(|node| prefab.get::<Graphic>(node)).unwrap();
    prefab.assets().get(graphic.mesh().unwrap()).unwrap()
}

pub fn geometry(model: &Model) -> &Geometry {
    mesh(model).primitives()[0].geometry()
}

pub fn positions(model: &Model) -> &[f32] {
    cast_slice(&geometry(model).positions)
}

pub fn material(model: &Model) -> &Material {
    model.prefab().assets().get(mesh(model).primitives()[0].material().unwrap()).unwrap()
}

/// A world with the model held at `time` of a clip, and its entities by prefab node.
pub fn posed(model: &Model, clip: &str, time: f32) -> (World, Vec<Entity>) {
    let (mut world, mut entities) = (World::new(), Vec::new());
    world.spawn_batch(model.prefab(), 1, &mut entities).unwrap();
    let playback = Playback::new(model.clip(clip).unwrap()).looping(LoopMode::Constant);
    world.play(entities[0], playback.phase(time)).unwrap();
    world.animate(Duration::ZERO);
    world.propagate();
    (world, entities)
}

#[track_caller]
pub fn assert_refused(result: Result<Model, ImportError>, kind: ImportErrorKind, words: &str) {
    let error = result.expect_err(words);
    assert!(error.kind() == kind && error.to_string().contains(words), "{words}: got {error:?}");
}

#[track_caller]
pub fn assert_warns(model: &Model, words: &str) {
    let warnings = model.warnings();
    assert!(warnings.iter().any(|it| it.contains(words)), "no {words:?} in {warnings:?}");
}
