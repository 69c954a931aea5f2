//! What the stress demos share: their flags, their size and their figures.

use std::path::PathBuf;

use clap::Parser;
use tierra::{
    App, Camera, Counter, Entity, Environment, OrbitCamera, Transform, World, glam::Vec3,
};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Flags {
    /// About how many nodes to make; the default is smaller on a software driver
    #[arg(long)]
    nodes: Option<usize>,
    /// Run off screen and save a picture
    #[arg(long, value_name = "PNG")]
    screenshot: Option<PathBuf>,
    /// The frame that the picture shows
    #[arg(long, default_value_t = 360)]
    frame: u32,
}

pub struct Demo {
    pub name: &'static str,
    /// The default number of nodes on a GPU, and on a software driver.
    pub nodes: [usize; 2],
    pub eye: Vec3,
    pub environment: Environment,
    /// Fills a world with about so many nodes, and adds its systems.
    pub build: fn(&mut World, usize) -> Result,
}

impl Demo {
    pub fn run(self) -> Result {
        let (flags, mut world) = (Flags::parse(), World::new());
        let camera: Entity = world.spawn_cosmetic(None, Transform::from_translation(self.eye))?;
        world.insert(camera, Camera::default())?;
        world.insert(camera, self.environment)?;

        let app = App::new(world).with_title(self.name).with_screenshot_frame(flags.frame);
        let app = flags.screenshot.into_iter().fold(app, App::with_screenshot);
        let (mut built, mut reported) = (false, 0);
        let app = app.with_plugin(OrbitCamera::new(camera, Vec3::ZERO)).on_update(move |app| {
            if !std::mem::replace(&mut built, true) {
                let default = self.nodes[usize::from(app.gpu.is_software())];
                (self.build)(app.world, flags.nodes.unwrap_or(default))?;
            }
            if std::mem::replace(&mut reported, app.elapsed.as_secs()) != reported {
                let ms = |counter| app.world.counters().read(counter).last_second;
                let (update, propagation) =
                    (ms(tierra::Phase::Update.counter()), ms(Counter::PROPAGATION));
                let nodes = app.world.len();
                println!("{nodes} nodes: systems {update:.2} ms, propagation {propagation:.2} ms");
            }
            Ok(())
        });
        Ok(app.run()?)
    }
}
