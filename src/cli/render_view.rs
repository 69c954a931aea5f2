//! The file that `tierra render --view` reads.

use std::{num::NonZeroU32, path::Path};

use serde::Deserialize;
use tierra::{Camera, Color, Environment, Light, Transform, World, glam::Vec3};

use super::Result;

#[derive(Deserialize)]
pub struct StatedView {
    pub width: NonZeroU32,
    pub height: NonZeroU32,
    /// Without one, the model is at rest.
    clip: Option<ClipChoice>,
    #[serde(default)]
    pub time: f32,
    camera: Lens,
    light: Lights,
    background_srgb8: [u8; 3],
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "the clip must be an index, a name or null")]
enum ClipChoice {
    Index(usize),
    Name(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lens {
    position: Vec3,
    target: Vec3,
    up: Vec3,
    vertical_fov_degrees: f32,
    near: f32,
    far: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lights {
    directional: Option<Directional>,
    ambient: Option<Ambient>,
}

#[derive(Deserialize)]
struct Directional {
    /// The way that the light travels.
    direction: Vec3,
    color: [f32; 3],
    intensity: f32,
}

#[derive(Deserialize)]
struct Ambient {
    color: [f32; 3],
    intensity: f32,
}

impl StatedView {
    pub fn read(path: &Path) -> Result<Self> {
        let parse =
            || -> Result<Self> { serde_json::from_slice::<Self>(&std::fs::read(path)?)?.checked() };
        Ok(parse().map_err(|error| format!("{}: {error}", path.display()))?)
    }

    fn checked(self) -> Result<Self> {
        let (lens, sun) = (&self.camera, self.light.directional.as_ref());
        let rules = [
            (
                (lens.target - lens.position).try_normalize().is_some(),
                "the camera is at its own target",
            ),
            (0.0 < lens.near && lens.near < lens.far, "the camera needs 0 < near < far"),
            (
                0.0 < lens.vertical_fov_degrees && lens.vertical_fov_degrees < 180.0,
                "vertical_fov_degrees must be between 0 and 180",
            ),
            (sun.is_none_or(|sun| sun.direction != Vec3::ZERO), "the light's direction is zero"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(self), |&(_, cause)| Err(cause.into()))
    }

    /// The clip, as `--clip` would name it.
    pub fn clip(&self) -> Option<String> {
        self.clip.as_ref().map(|clip| match clip {
            ClipChoice::Index(index) => index.to_string(),
            ClipChoice::Name(name) => name.clone(),
        })
    }

    /// Adds the camera and the lights.
    pub fn set(&self, world: &mut World) -> Result {
        let (lens, [r, g, b]) = (&self.camera, self.background_srgb8);
        let ambient = self.light.ambient.as_ref();
        let ambient =
            ambient.map_or([0.0; 3], |light| light.color.map(|value| value * light.intensity));
        let camera = world
            .spawn(Transform::from_translation(lens.position).looking_at(lens.target, lens.up))?;
        let projection = Camera::perspective(lens.vertical_fov_degrees.to_radians());
        world.insert(camera, projection.with_range(lens.near, lens.far))?;
        world.insert(
            camera,
            Environment::plain(Color::srgb8(r, g, b)).with_ambient(ambient.into()),
        )?;
        if let Some(light) = &self.light.directional {
            let sun = world.spawn(Transform::IDENTITY.looking_at(light.direction, Vec3::Y))?;
            world
                .insert(sun, Light::directional(light.intensity).with_color(light.color.into()))?;
        }
        Ok(())
    }
}
