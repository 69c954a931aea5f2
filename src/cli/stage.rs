//! The scene that `view` and `render` show: copies of a model in rows, under a sun.

use tierra::{
    Aabb, App, Bloom, Camera, Clip, Color, Entity, Environment, Graphic, Handle, Light, LightKind,
    LoopMode, Material, Mesh, OrbitCamera, Playback, RenderSettings, Transform, World,
    assets::Model,
    drawing::Drawn,
    glam::{Quat, Vec2, Vec3, Vec3Swizzles},
};

use super::{Result, model::ModelArgs, pose, progress};

/// More nodes than this are refused, before they can exhaust memory.
const MOST_NODES: u64 = 50_000_000;
const FIELD_OF_VIEW: f32 = 0.6;

/// One cascade covers the whole stage, since the camera stands outside it.
pub fn settings() -> RenderSettings {
    RenderSettings::default().with_shadows(1, 4096)
}

#[derive(clap::Args, Default)]
pub struct StageArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// How many copies to show [default: 1 if a file is named, or else a crowd of the built-in character]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub count: Option<u32>,
    /// The clip to play, by index or name [default: one that runs or walks, or else the first]
    #[arg(long)]
    pub clip: Option<String>,
    /// How many times nearer the camera stands than where it sees everything
    #[arg(long, value_parser = zoom)]
    pub zoom: Option<f32>,
    /// Whether the inspector starts open [default: only in a window]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    inspector: Option<bool>,
}

fn zoom(text: &str) -> std::result::Result<f32, &'static str> {
    let zoom = text.parse().ok().filter(|zoom| (0.01..=1000.0).contains(zoom));
    zoom.ok_or("expected a number from 0.01 to 1000")
}

impl StageArgs {
    /// The number of copies, given the size of the default crowd.
    pub fn count(&self, crowd: u32) -> u32 {
        self.count.unwrap_or(if self.model.names_a_file() { 1 } else { crowd })
    }

    /// The default crowd is seen from close by.
    pub fn zoom(&self) -> f32 {
        self.zoom.unwrap_or(if !self.model.names_a_file() && self.count.is_none() {
            2.0
        } else {
            1.0
        })
    }

    /// An app for `world`, with the inspector if this build has it.
    pub fn app(&self, world: World) -> App {
        let app = App::new(world);
        app.with_plugin(
            self.inspector.into_iter().fold(tierra::Inspector::new(), tierra::Inspector::with_open),
        )
    }

    pub fn clip(&self, model: &Model) -> Result<Option<Handle<Clip>>> {
        if let Some(clip) = &self.clip {
            return self.model.clip(model, clip).map(Some);
        }
        let gaits = if self.model.file.is_some() { ["run", "walk"] } else { ["walk", "run"] };
        Ok(usual_clip(model, gaits))
    }
}

/// The clip whose name starts with the first of `gaits` that has one, or else the first clip.
pub fn usual_clip(model: &Model, gaits: [&str; 2]) -> Option<Handle<Clip>> {
    let named = |word| model.clips().find(|(name, _)| name.to_lowercase().starts_with(word));
    gaits.into_iter().find_map(named).or(model.clips().next()).map(|(_, clip)| clip)
}

/// What to spawn.
pub struct Cast<'a> {
    pub model: &'a Model,
    pub count: u32,
    pub clip: Option<Handle<Clip>>,
    /// Seconds into the clip of the first copy.
    pub time: f32,
    /// Whether a single copy loops. A crowd always does, each at its own phase.
    pub looping: bool,
    /// Whether copies differ in tint.
    pub tinted: bool,
}

/// A number from 0 to 1 for each index, evenly spread but with no visible pattern.
fn scatter(index: u32, salt: u32) -> f32 {
    let mixed = index.wrapping_mul(salt | 1).wrapping_mul(0x9e37_79b9);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8) as f32 / (1 << 24) as f32
}

impl Cast<'_> {
    /// Spawns the copies, a single one at the origin, and returns the box around them.
    pub fn spawn(&self, world: &mut World) -> Result<Aabb> {
        progress::during("spawning", || None, || self.spawn_quietly(world))
    }

    fn spawn_quietly(&self, world: &mut World) -> Result<Aabb> {
        let (prefab, count) = (self.model.prefab(), self.count);
        let nodes = u64::from(count) * prefab.len() as u64;
        if nodes > MOST_NODES {
            return Err(format!(
                "{count} copies have {nodes} nodes; at most {MOST_NODES} are shown"
            )
            .into());
        }
        let mut entities = Vec::new();
        world.spawn_batch(prefab, count as usize, &mut entities)?;
        for (index, nodes) in (0..).zip(entities.chunks(prefab.len())) {
            if world.name(nodes[0]).is_none() {
                world.set_name(nodes[0], "model")?;
            }
            self.play(world, index, nodes[0])?;
            self.dress(world, index, nodes)?;
        }
        world.animate(std::time::Duration::ZERO);
        let one = pose::bounds(world, &entities[..prefab.len()])?;
        let one = if one.size().is_finite() && one.size().max_element() > 0.0 {
            one
        } else {
            Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE }
        };
        if count == 1 {
            return Ok(one);
        }

        let pitch = one.size().xz() * 1.15 + 0.3 * one.size().max_element();
        let columns =
            (count as f32 * 1.3 * pitch.y / pitch.x).sqrt().ceil().min(count as f32) as u32;
        let mut all = Aabb::EMPTY;
        for (index, nodes) in (0..).zip(entities.chunks(prefab.len())) {
            let jitter = Vec2::new(scatter(index, 3), scatter(index, 5)) * 0.25;
            let at =
                (Vec2::new((index % columns) as f32, (index / columns) as f32) + jitter) * pitch;
            let place = Transform::from_xyz(at.x, 0.0, -at.y);
            let place = place.with_rotation(Quat::from_rotation_y((scatter(index, 7) - 0.5) * 0.3));
            world.set_transform(nodes[0], place)?;
            all = all.union(one.transformed(&place.to_affine()));
        }
        Ok(all)
    }

    fn play(&self, world: &mut World, index: u32, root: Entity) -> Result {
        let Some(clip) = self.clip else { return Ok(()) };
        let duration = world.assets().get(clip).map_or(0.0, Clip::duration);
        let mode =
            if self.looping || self.count > 1 { LoopMode::Cycle } else { LoopMode::Constant };
        let phase = self.time.max(0.0) + scatter(index, 1) * duration;
        world.play(root, Playback::new(clip).looping(mode).phase(phase))?;
        Ok(())
    }

    fn dress(&self, world: &mut World, index: u32, nodes: &[Entity]) -> Result {
        for &node in nodes {
            // A sun lights the whole stage, so one copy's is enough.
            if index > 0
                && world
                    .get::<Light>(node)
                    .is_some_and(|light| light.kind == LightKind::Directional)
            {
                world.set_visible(node, false)?;
            }
            if self.tinted
                && let Some(graphic) = world.get_mut::<Graphic>(node)
            {
                graphic.tint = Color::hsl(360.0 * scatter(index, 9), 0.75, 0.8);
            }
        }
        Ok(())
    }
}

/// Adds light, a camera that looks at `bounds` and, under a crowd, ground. Returns the camera's
/// controls.
pub fn set(
    world: &mut World,
    bounds: Aabb,
    crowd: bool,
    aspect: f32,
    zoom: f32,
) -> Result<OrbitCamera> {
    let (center, extent) = (bounds.center(), bounds.size().length());
    let mut environment = Environment::default();
    if Drawn::of(world).chunks::<Light>().any(|chunk| !chunk.is_empty()) {
        environment.sky_intensity = 0.15;
    } else {
        environment.ambient = Color::linear(0.45, 0.4, 0.3);
        let sun =
            world.spawn(Transform::from_xyz(-0.7, 1.0, 0.8).looking_at(Vec3::ZERO, Vec3::Y))?;
        world.set_name(sun, "sun")?;
        world.insert(
            sun,
            Light::directional(2.9).with_color(Color::linear(1.0, 0.93, 0.82)).with_shadows(),
        )?;
    }
    if crowd {
        let plane = world.assets_mut().insert("stage/ground", Mesh::plane());
        let grass = Material::new(Color::srgb8(128, 146, 100)).with_roughness(1.0);
        let grass = world.assets_mut().insert("stage/ground", grass);
        let place = Transform::from_translation(center.with_y(bounds.min.y));
        let ground = world.spawn(place.with_scale(Vec3::splat(extent * 40.0)))?;
        world.set_name(ground, "ground")?;
        world.insert(ground, Graphic::new(plane).with_material(grass).without_shadow())?;
        environment.fog_density = 0.2 / extent;
    }

    let height = if crowd { 0.62 / zoom.max(1.0) } else { 0.3 };
    let facing = Transform::from_xyz(0.45, height, 1.0).looking_at(Vec3::ZERO, Vec3::Y);
    let fit = offset_to_fit(bounds, facing.rotation, aspect);
    // The nearer the camera, the more it aims at the middle and not at the whole.
    let aim = center + facing.rotation * fit.with_z(0.0) / zoom.max(1.0).powi(4);
    let distance = fit.z / zoom;
    let camera =
        world.spawn(facing.with_translation(aim + facing.rotation * Vec3::Z * distance))?;
    world.set_name(camera, "camera")?;
    world.insert(
        camera,
        Camera::perspective(FIELD_OF_VIEW).with_range(extent * 1e-3, f32::INFINITY),
    )?;
    world.insert(camera, environment.with_shadow_distance((distance + extent * 0.5) * 1.1))?;
    let glows = |material: &Material| {
        let brightest = material.emissive.r.max(material.emissive.g).max(material.emissive.b);
        brightest * material.emissive_strength > 1.0
    };
    if world.assets().iter::<Material>().any(|(_, material)| glows(material)) {
        world.insert(camera, Bloom::default())?;
    }
    // The aim can lie underground, where zooming in must not lead.
    let back = facing.rotation * Vec3::Z;
    let raised = ((center.y - aim.y) / back.y).clamp(0.0, distance * 0.9);
    Ok(OrbitCamera::new(camera, aim + back * raised))
}

/// Where a camera that is turned by `rotation` just sees all of `bounds`: from their middle, along
/// its own axes.
fn offset_to_fit(bounds: Aabb, rotation: Quat, aspect: f32) -> Vec3 {
    let slope = Vec2::new(aspect, 1.0) * (FIELD_OF_VIEW * 0.5).tan() * 0.94;
    let corners = (0..8).map(|corner: u8| {
        let signs = Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -0.5 } else { 0.5 }));
        rotation.inverse() * (bounds.size() * signs)
    });
    // How far out each side of the view has to be.
    let [high, low] = [1.0, -1.0].map(|side| {
        corners.clone().map(|seen| seen.xy() * side + slope * seen.z).fold(Vec2::MIN, Vec2::max)
    });
    ((high - low) * 0.5).extend(((high + low) * 0.5 / slope).max_element())
}
