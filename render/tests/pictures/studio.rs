//! A world, a camera and a small picture.

use std::{path::Path, sync::OnceLock, time::Duration};

use tierra_core::{
    Camera, Color, Entity, Environment, Geometry, Graphic, Handle, Image, Light, Material, Mesh,
    Pixels, Primitive, Transform, World, glam::Vec3,
};
use tierra_render::{FrameStats, Gpu, Offscreen, RenderError, RenderSettings, Renderer, wgpu};

pub const SIDE: u32 = 64;
pub const RED: Color = Color::linear(1.0, 0.0, 0.0);
pub const GREEN: Color = Color::linear(0.0, 1.0, 0.0);
pub const BLUE: Color = Color::linear(0.0, 0.0, 1.0);

pub fn gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| Gpu::new().unwrap_or_else(|error| panic!("{error}")))
}

pub struct Studio {
    pub world: World,
    pub renderer: Renderer,
    pub picture: Offscreen,
    /// Orthographic, at Z = 10, seeing X and Y from −4 to 4 against black.
    pub camera: Entity,
    names: u32,
}

impl Studio {
    pub fn new() -> Self {
        let mut world = World::new();
        let camera = world.spawn(Transform::from_xyz(0.0, 0.0, 10.0)).unwrap();
        world.insert(camera, Camera::orthographic(8.0)).unwrap();
        world.insert(camera, Environment::plain(Color::BLACK)).unwrap();
        let picture = Offscreen::new(gpu(), SIDE, SIDE).unwrap();
        Self { world, renderer: renderer(), picture, camera, names: 0 }
    }

    pub fn add<T: tierra_core::Asset>(&mut self, asset: T) -> Handle<T> {
        self.names += 1;
        self.world.assets_mut().insert(&self.names.to_string(), asset)
    }

    pub fn mesh(&mut self, geometry: Geometry) -> Handle<Mesh> {
        self.add(Mesh::new([Primitive::new(geometry, None).unwrap()]))
    }

    pub fn image(&mut self, width: u32, texels: &[[u8; 4]]) -> Handle<Image> {
        self.add(
            Image::new(width, texels.len() as u32 / width, Pixels::Rgba8(texels.concat())).unwrap(),
        )
    }

    pub fn spawn(
        &mut self,
        transform: Transform,
        component: impl tierra_core::Component,
    ) -> Entity {
        let entity = self.world.spawn(transform).unwrap();
        self.world.insert(entity, component).unwrap();
        entity
    }

    /// A square that faces the camera.
    pub fn square(&mut self, at: [f32; 3], side: f32, material: Material) -> Entity {
        let graphic = Graphic::new(self.add(Mesh::quad())).with_material(self.add(material));
        self.spawn(Transform::from_translation(at.into()).with_scale(Vec3::splat(side)), graphic)
    }

    /// A light that shows a white matte surface that faces it as white.
    pub fn sun(&mut self, from: [f32; 3]) -> Entity {
        let aimed = Transform::from_translation(from.into()).looking_at(Vec3::ZERO, Vec3::Y);
        self.spawn(aimed, Light::directional(std::f32::consts::PI).with_shadows())
    }

    pub fn environment(&mut self) -> &mut Environment {
        self.world.get_mut(self.camera).unwrap()
    }

    pub fn lens(&mut self) -> &mut Camera {
        self.world.get_mut(self.camera).unwrap()
    }

    /// Waits for the frame's own figures.
    pub fn render(&mut self) -> Result<FrameStats, RenderError> {
        self.world.propagate();
        self.renderer.render(&self.world, self.picture.target())?;
        if self.picture.target().view().is_some() {
            self.picture.read()?;
        }
        Ok(self.renderer.stats())
    }

    #[track_caller]
    pub fn shoot(&mut self) -> Photo {
        self.world.propagate();
        self.renderer.render(&self.world, self.picture.target()).unwrap();
        let photo = Photo::of(&self.picture);
        if let Some(folder) = std::env::var_os("TIERRA_PHOTOS") {
            self.names += 1;
            let name = format!("{}-{:03}.ppm", std::thread::current().name().unwrap(), self.names);
            let header = format!("P6 {} {} 255\n", photo.width, photo.pixels.len() / photo.width);
            std::fs::write(
                Path::new(&folder).join(name),
                [header.as_bytes(), photo.pixels.as_flattened()].concat(),
            )
            .unwrap();
        }
        photo
    }

    /// Runs a frame of this length, and draws it.
    #[track_caller]
    pub fn after(&mut self, seconds: f32) -> Photo {
        self.world.frame(Duration::from_secs_f32(seconds)).check().unwrap();
        self.shoot()
    }
}

pub fn renderer() -> Renderer {
    Renderer::new(gpu().device(), gpu().queue()).with_settings(RenderSettings::PLAIN)
}

pub fn square_geometry() -> Geometry {
    Geometry::clone(Mesh::quad().primitives()[0].geometry())
}

/// How linear light is stored.
pub fn srgb(light: [f32; 3]) -> [u8; 3] {
    light.map(|it| {
        (255.0 * if it <= 0.0031308 { 12.92 * it } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 })
            .round() as u8
    })
}

pub fn matte(color: Color) -> Material {
    Material::new(color).with_roughness(1.0)
}

pub fn device_with(limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}

#[derive(Clone, PartialEq)]
pub struct Photo {
    pub pixels: Vec<[u8; 3]>,
    pub width: usize,
}

impl Photo {
    pub fn of(picture: &Offscreen) -> Self {
        let image = picture.read().unwrap();
        let Pixels::Rgba8(bytes) = image.pixels() else { panic!("not bytes") };
        Self::from_rgba(bytes, image.width())
    }

    pub fn from_rgba(bytes: &[u8], width: u32) -> Self {
        let pixels = bytes.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Self { pixels, width: width as usize }
    }

    /// The pixel that the studio's camera sees at this point of the world.
    pub fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let pixel = |at: f32| ((at + 4.0) / 8.0 * self.width as f32) as usize;
        self.pixels[pixel(-y) * self.width + pixel(x)]
    }

    #[track_caller]
    pub fn expect(&self, x: f32, y: f32, color: [u8; 3]) {
        let found = self.at(x, y);
        assert!(distance(found, color) <= 3, "at ({x}, {y}): {found:?}, not {color:?}");
    }

    /// The left, bottom, right and top of what is not black, in the world.
    #[track_caller]
    pub fn expect_box(&self, wanted: [f32; 4]) {
        let (pixel, mut found) =
            (8.0 / self.width as f32, [f32::MAX, f32::MAX, f32::MIN, f32::MIN]);
        for (at, _) in self.pixels.iter().enumerate().filter(|(_, color)| **color != [0; 3]) {
            let (x, y) =
                ((at % self.width) as f32 * pixel - 4.0, 4.0 - (at / self.width) as f32 * pixel);
            found = [
                found[0].min(x),
                found[1].min(y - pixel),
                found[2].max(x + pixel),
                found[3].max(y),
            ];
        }
        assert!(
            found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= 1.1 * pixel),
            "{found:?}, not {wanted:?}"
        );
    }

    /// The sum of one channel over all pixels, as linear light.
    pub fn light(&self) -> f32 {
        self.pixels.iter().map(|&[r, g, b]| Color::srgb8(r, g, b).r).sum()
    }

    /// How many pixels are not black.
    pub fn drawn(&self) -> usize {
        self.pixels.iter().filter(|&&pixel| pixel != [0; 3]).count()
    }

    /// How many pixels differ by more than `tolerance` in some channel.
    pub fn differences(&self, other: &Photo, tolerance: u8) -> usize {
        assert_eq!(self.pixels.len(), other.pixels.len());
        self.pixels.iter().zip(&other.pixels).filter(|&(&a, &b)| distance(a, b) > tolerance).count()
    }
}

fn distance(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3).map(|i| a[i].abs_diff(b[i])).max().unwrap()
}
