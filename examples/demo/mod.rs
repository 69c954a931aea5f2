//! What the stress demos share: their flags, and a panel with their size, speed and figures.

#![allow(dead_code, reason = "each demo uses a part of this")]

use std::{path::PathBuf, time::Duration};

use clap::Parser;
use tierra::{
    Counter, Image, Inspector, OrbitCamera, Pixels, RenderSettings,
    egui::{Align2, Grid, Slider, SliderClamping, Ui, Window},
    prelude::*,
};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A slower frame slows the demo down, since a longer step would make the next one slower still.
const LONGEST_STEP: Duration = Duration::from_millis(100);

#[derive(Parser)]
struct Flags {
    /// About how many nodes, characters or bullets to make; the default is less on a software driver
    #[arg(long)]
    count: Option<usize>,
    /// Run off screen and save a picture
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// The frame that the picture shows
    #[arg(long, default_value_t = 360)]
    frame: u32,
    /// Show the controls in the picture too
    #[arg(long)]
    panel: bool,
}

#[cfg(not(target_family = "wasm"))]
fn flags() -> Result<Flags> {
    Ok(Flags::parse())
}

/// A page takes them from its address, as in `?count=500&panel`.
#[cfg(target_family = "wasm")]
fn flags() -> Result<Flags> {
    let query =
        web_sys::window().and_then(|window| window.location().search().ok()).unwrap_or_default();
    let is_flag = |part: &&str| {
        ["count", "screenshot", "frame", "panel"].contains(&part.split('=').next().unwrap_or(""))
    };
    let flags = query.split(['?', '&']).filter(is_flag).map(|part| format!("--{part}"));
    Ok(Flags::try_parse_from(["demo".into()].into_iter().chain(flags))?)
}

/// How many things a demo has: by default on a GPU and on a software driver, and at most.
pub struct Size {
    pub unit: &'static str,
    pub usual: usize,
    pub software: usize,
    pub most: usize,
}

pub trait Demo: Sized + 'static {
    const NAME: &str;
    const SIZE: Size;
    /// What the camera looks at.
    const CENTER: Vec3 = Vec3::ZERO;
    /// Whether the player can move the camera around that.
    const ORBITS: bool = true;

    /// Places the camera, and adds what does not depend on the size.
    fn new(world: &mut World, camera: Entity) -> Result<Self>;

    fn resize(&mut self, world: &mut World, count: usize) -> Result;

    /// The widgets that only this demo has.
    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result;
}

pub fn run<D: Demo>() -> Result {
    let (flags, mut world) = (flags()?, World::new());
    if flags.count.is_some_and(|count| !(1..=D::SIZE.most).contains(&count)) {
        return Err(format!("--count takes from 1 to {} {}", D::SIZE.most, D::SIZE.unit).into());
    }
    let camera = world.spawn_cosmetic(None, Camera::default())?;
    world.set_name(camera, "camera")?;
    let demo = D::new(&mut world, camera)?;

    let app = App::new(world).with_title(D::NAME).with_screenshot_frame(flags.frame);
    let app = flags.screenshot.into_iter().fold(app, App::with_screenshot);
    let app = if D::ORBITS { app.with_plugin(OrbitCamera::new(camera, D::CENTER)) } else { app };
    let (count, shown) = (flags.count.unwrap_or(0), flags.panel);
    let panel = Panel { demo, count, built: 0, speed: 1.0, shown, interval: 0.0 };
    Ok(app.with_plugin(Inspector::new().with_open(false)).with_plugin(panel).run()?)
}

struct Panel<D> {
    demo: D,
    /// The size on the slider, and the size of the scene.
    count: usize,
    built: usize,
    speed: f32,
    shown: bool,
    /// The smoothed seconds from frame to frame.
    interval: f32,
}

impl<D: Demo> Panel<D> {
    fn resize(&mut self, world: &mut World) -> Result {
        if std::mem::replace(&mut self.built, self.count) == self.count {
            return Ok(());
        }
        self.demo.resize(world, self.count)
    }

    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        let Size { unit, software, most, .. } = D::SIZE;
        let size = Slider::new(&mut self.count, (software / 20).min(self.built)..=most);
        let size =
            size.logarithmic(true).clamping(SliderClamping::Edits).update_while_editing(false);
        // Building can take a second, so it waits until the slider is let go.
        if !ui.add(size.text(unit)).is_pointer_button_down_on() {
            self.resize(app.world)?;
        }
        ui.add(Slider::new(&mut self.speed, 0.0..=3.0).text("speed"));
        self.demo.controls(app, ui)?;
        let mut paused = app.world.time().is_paused();
        if ui.checkbox(&mut paused, "pause (Space)").changed() {
            app.world.set_paused(paused);
        }
        ui.separator();
        Grid::new("figures").show(ui, |ui| self.figures(app, ui));
        ui.weak("F1 opens the inspector.");
        Ok(())
    }

    fn figures(&self, app: &AppContext<'_>, ui: &mut Ui) {
        let mut row = |name: &str, value: String| {
            ui.label(name);
            ui.strong(value);
            ui.end_row();
        };
        let drawn = app.renderer.stats();
        row("entities", app.world.len().to_string());
        row("drawn", format!("{} in {} calls", drawn.graphics, drawn.draw_calls));
        row("triangles", (drawn.indices / 3).to_string());
        row("frame", format!("{:.1} ms", self.interval * 1e3));
        for (name, counter) in [
            ("systems", Phase::Update.counter()),
            ("animation", Counter::ANIMATIONS),
            ("propagation", Counter::PROPAGATION),
            ("drawing", Counter::RENDER),
        ] {
            row(name, format!("{:.2} ms", app.world.counters().read(counter).last_second));
        }
    }
}

impl<D: Demo> Plugin for Panel<D> {
    fn start(&mut self, app: &mut AppContext<'_>) -> Result {
        if self.count == 0 {
            self.count = if app.gpu.is_software() { D::SIZE.software } else { D::SIZE.usual };
        }
        // A software driver is slow, and queues the triangles of a pass in memory.
        let is_huge = self.count > D::SIZE.usual;
        if app.gpu.is_software() && (app.window.is_some() || is_huge) {
            let plain = RenderSettings::PLAIN.with_shadows(1, 1024);
            *app.renderer.settings_mut() = plain.with_lod_pixels(if is_huge { 3 } else { 1 });
        }
        self.shown |= app.window.is_some();
        self.resize(app.world)
    }

    fn ui(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        if !self.shown {
            return Ok(());
        }
        let window = Window::new(D::NAME).resizable(false).anchor(Align2::LEFT_TOP, [8.0, 8.0]);
        let window = window.constrain_to(ui.available_rect_before_wrap());
        let shown = window.show(&ui.ctx().clone(), |ui| self.controls(app, ui));
        shown.and_then(|shown| shown.inner).unwrap_or(Ok(()))
    }

    fn update(&mut self, app: &mut AppContext<'_>) -> Result {
        if app.input.pressed(Key::Escape) {
            app.exit();
        }
        app.world.set_paused(app.world.time().is_paused() != app.input.pressed(Key::Space));
        self.interval += (app.delta.as_secs_f32() - self.interval) * 0.1;
        let step = app.delta.min(LONGEST_STEP).mul_f32(self.speed);
        Ok(app.world.set_timing(Timing::constant(step))?)
    }
}

/// Switches for shadows and anti-aliasing.
pub fn quality_controls(app: &mut AppContext<'_>, ui: &mut Ui) {
    let settings = app.renderer.settings_mut();
    ui.add(Slider::new(&mut settings.shadow_cascades, 0..=4).text("shadow maps"));
    ui.checkbox(&mut settings.msaa, "anti-aliasing");
}

/// An image whose sRGB colour and alpha, from 0 to 1, are a function of each pixel's middle.
pub fn paint(width: u32, height: u32, color: impl Fn(Vec2) -> [f32; 4]) -> Result<Image> {
    let middle = |at: u32| Vec2::new((at % width) as f32, (at / width) as f32) + 0.5;
    let bytes =
        (0..width * height).flat_map(|at| color(middle(at))).map(|it| (it * 255.0).round() as u8);
    Ok(Image::new(width, height, Pixels::Rgba8(bytes.collect()))?)
}
