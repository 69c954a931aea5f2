//! A value of any animated type, as a component's field or as part of a joint's pose.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tierra::{
    Animatable, Clip, Color, Component, Entity, Keyframe, Keys, MorphWeights, Playback, PlaybackId,
    Prefab, Track, Transform, World, describe,
    glam::{Mat4, Quat, Vec2, Vec3},
};

use crate::{
    cases::{Cases, items, number},
    easing::easing,
};

#[derive(Clone, Serialize, Deserialize)]
struct Fields {
    scalar: f32,
    vec2: Vec2,
    size: Vec2,
    vec3: Vec3,
    rgb: Color,
    rgba: Color,
    quat: Quat,
    mat4: Mat4,
}

impl Component for Fields {}

pub struct Subject {
    pub world: World,
    root: Entity,
    kind: String,
    /// Poses are sampled by other code than properties.
    in_pose: bool,
    clips: usize,
}

fn floats(json: &Value) -> [f32; 16] {
    std::array::from_fn(|i| json[i].as_f64().unwrap_or(0.0) as f32)
}

fn keys<T: Animatable>(track: &Value, value: fn(&[f32]) -> T) -> Keys<T> {
    let keys = Keys::new(items(&track["keys"]).iter().map(|json| {
        let part = |name: &str| json.get(name).map(|part| value(&floats(part)));
        let mut key = Keyframe::new(number(&json["time"]) as f32, part("value").unwrap());
        key = part("in_tangent").map_or(key, |rate| key.in_tangent(rate));
        key = part("out_tangent").map_or(key, |rate| key.out_tangent(rate));
        key = easing(&json["easing"]).map_or(key, |easing| key.easing(easing));
        if json["step"] == true || track["matrix_mode"] == "hold" { key.step() } else { key }
    }));
    easing(&track["easing"]).into_iter().fold(keys, Keys::easing)
}

fn rgba(floats: &[f32]) -> Color {
    Color::linear(floats[0], floats[1], floats[2]).with_alpha(floats[3])
}

impl Subject {
    /// One for each place where a value of this kind can live, holding `start` if that is given.
    pub fn all(kind: &Value, start: &Value) -> impl Iterator<Item = Subject> {
        let (kind, start) = (kind.as_str().unwrap().to_owned(), floats(start));
        let places = if ["scalar", "vec3", "quat"].contains(&&*kind) { 2 } else { 1 };
        [false, true].into_iter().take(places).map(move |in_pose| {
            let (vec2, vec3, color) =
                (Vec2::from_slice(&start), Vec3::from_slice(&start), rgba(&start));
            let (scalar, quat, mat4) =
                (start[0], Quat::from_slice(&start), Mat4::from_cols_array(&start));
            let mut prefab = Prefab::new(Transform::IDENTITY);
            // A value of another kind, or none, is no rotation.
            let rotation = if quat.is_normalized() { quat } else { Quat::IDENTITY };
            let joint =
                prefab.add(0, Transform::from_translation(vec3).with_rotation(rotation)).unwrap();
            prefab.insert(joint, MorphWeights(vec![scalar])).unwrap();
            prefab
                .insert(
                    0,
                    Fields { scalar, vec2, size: vec2, vec3, rgb: color, rgba: color, quat, mat4 },
                )
                .unwrap();
            prefab.make_rig();
            let mut world = World::new();
            world
                .register_component(describe!(Fields {
                    scalar,
                    vec2,
                    size,
                    vec3,
                    rgb,
                    rgba,
                    quat,
                    mat4
                }))
                .unwrap();
            let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
            Subject { world, root, kind: kind.clone(), in_pose, clips: 0 }
        })
    }

    pub fn clip(&self, json: &Value) -> Clip {
        let path = format!("Fields.{}", self.kind);
        let track = match (&*self.kind, self.in_pose) {
            ("scalar", true) => Track::morph_weight(1, 0, keys(json, |floats| floats[0])),
            ("vec3", true) => Track::translation(1, keys(json, Vec3::from_slice)),
            ("quat", true) => Track::rotation(1, keys(json, Quat::from_slice)),
            ("scalar", _) => Track::property(0, &path, keys(json, |floats| floats[0])),
            ("vec2" | "size", _) => Track::property(0, &path, keys(json, Vec2::from_slice)),
            ("vec3" | "rgb", _) => Track::property(0, &path, keys(json, Vec3::from_slice)),
            ("rgba", _) => Track::property(0, &path, keys(json, rgba)),
            ("quat", _) => Track::property(0, &path, keys(json, Quat::from_slice)),
            _ if json["matrix_mode"] == "elementwise" => {
                Track::property(0, &path, keys(json, Mat4::from_cols_slice).elementwise())
            }
            _ => Track::property(0, &path, keys(json, Mat4::from_cols_slice)),
        };
        Clip::new("case", [track]).unwrap()
    }

    pub fn play(&mut self, clip: Clip, how: impl FnOnce(Playback) -> Playback) -> PlaybackId {
        self.clips += 1;
        let clip = self.world.assets_mut().insert(&self.clips.to_string(), clip);
        self.world.play(self.root, how(Playback::new(clip))).unwrap()
    }

    #[track_caller]
    pub fn expect(&self, file: &Cases, case: &Value, expected: &Value) {
        let (fields, joint) = (
            self.world.get::<Fields>(self.root).unwrap(),
            self.world.rig_nodes(self.root).unwrap()[1],
        );
        let (pose, mut weights) = (self.world.transform(joint).unwrap(), Vec::new());
        self.world.morph_weights(joint, &mut weights);
        let got: Vec<f32> = match (&*self.kind, self.in_pose) {
            ("scalar", true) => weights,
            ("vec3", true) => pose.translation.to_array().into(),
            ("quat", true) => pose.rotation.to_array().into(),
            ("scalar", _) => vec![fields.scalar],
            ("vec2", _) => fields.vec2.to_array().into(),
            ("size", _) => fields.size.to_array().into(),
            ("vec3", _) => fields.vec3.to_array().into(),
            ("rgb", _) => fields.rgb.to_array()[..3].into(),
            ("rgba", _) => fields.rgba.to_array().into(),
            ("quat", _) => fields.quat.to_array().into(),
            _ => fields.mat4.to_cols_array().into(),
        };
        let matches = |sign: f32| {
            let mut pairs = got.iter().zip(items(expected));
            got.len() == items(expected).len()
                && pairs.all(|(got, want)| file.is_close((got * sign).into(), number(want)))
        };
        let (name, in_pose) = (&case["name"], self.in_pose);
        assert!(
            matches(1.0) || self.kind == "quat" && matches(-1.0),
            "{name}, in a pose: {in_pose}: {got:?} for {expected}"
        );
    }
}
