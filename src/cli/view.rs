//! `tierra view`: a window on animated copies of a model.

use std::time::Duration;

use tierra::{AppContext, Key, OrbitCamera, Plugin, PluginResult, World, assets::Model};

use super::{
    Result,
    stage::{self, Cast, StageArgs},
};

const CROWD: u32 = 2000;
/// What a software driver can keep moving.
const SOFTWARE_CROWD: u32 = 48;
const TITLE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args, Default)]
#[command(after_help = "Drag or use the arrow keys to turn, drag with the right button to slide, \
scroll to zoom, and press Escape to leave. F1 opens and closes the inspector, in which a click \
selects. With no display, it saves tierra.png instead.")]
pub struct Args {
    #[command(flatten)]
    stage: StageArgs,
}

pub fn run(args: Args) -> Result {
    let model = args.stage.model.load()?;
    args.stage.clip(&model)?;
    let app = args.stage.app(World::new());
    let viewer = Viewer { stage: args.stage, model, orbit: None, frames: 0, since: Duration::ZERO };
    Ok(app.with_settings(stage::settings()).with_plugin(viewer).run()?)
}

struct Viewer {
    stage: StageArgs,
    model: Model,
    orbit: Option<OrbitCamera>,
    /// The frames since the title was last set, and when that was.
    frames: u32,
    since: Duration,
}

impl Plugin for Viewer {
    fn start(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        let slow = app.gpu.is_software() && app.window.is_some();
        if slow {
            *app.renderer.settings_mut() = stage::settings().with_msaa(false).with_shadows(1, 1024);
        }
        let cast = Cast {
            model: &self.model,
            count: self.stage.count(if slow { SOFTWARE_CROWD } else { CROWD }),
            clip: self.stage.clip(&self.model)?,
            time: 0.0,
            looping: true,
            tinted: self.stage.model.file.is_none(),
        };
        let bounds = cast.spawn(app.world)?;
        let aspect = app.size[0].max(1) as f32 / app.size[1].max(1) as f32;
        let zoom = if slow { self.stage.zoom.unwrap_or(1.0) } else { self.stage.zoom() };
        self.orbit = Some(stage::set(app.world, bounds, cast.count > 1, aspect, zoom)?);
        Ok(())
    }

    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        if app.input.pressed(Key::Escape) {
            app.exit();
        }
        self.frames += 1;
        let interval = app.elapsed - self.since;
        if let Some(window) = app.window.filter(|_| interval >= TITLE_INTERVAL) {
            let milliseconds = interval.as_secs_f32() * 1000.0 / self.frames as f32;
            window.set_title(&format!(
                "Tierra: {}, {milliseconds:.1} ms a frame",
                app.renderer.stats()
            ));
            (self.frames, self.since) = (0, app.elapsed);
        }
        self.orbit.as_mut().map_or(Ok(()), |orbit| orbit.update(app))
    }
}
