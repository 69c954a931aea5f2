//! `tierra render`: one picture of a model.

use std::path::PathBuf;

use tierra::{RenderSettings, World};

use super::{
    Result,
    model::seconds,
    progress,
    render_view::StatedView,
    stage::{self, Cast, StageArgs},
};

const CROWD: u32 = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stage: StageArgs,
    /// Seconds into the clip. Beyond either end, a single copy holds the pose there [default: 0]
    #[arg(long, value_parser = seconds, allow_negative_numbers = true)]
    time: Option<f32>,
    /// A JSON file that states the size, camera, lights, background, clip and time. It turns off
    /// anti-aliasing, shadows and tone mapping
    #[arg(long, value_name = "JSON", conflicts_with_all = ["size", "zoom"])]
    view: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// Where to save the picture
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
}

fn size(text: &str) -> std::result::Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let sides =
        text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("expected a width and a height, as in 1280x720")
}

pub fn run(args: &Args) -> Result {
    let view = args.view.as_deref().map(StatedView::read).transpose()?;
    let model = args.stage.model.load()?;
    let clip = match view.as_ref().filter(|_| args.stage.clip.is_none()) {
        Some(view) => view.clip().map(|clip| args.stage.model.clip(&model, &clip)).transpose()?,
        None => args.stage.clip(&model)?,
    };
    let count = args.stage.count(if view.is_some() { 1 } else { CROWD });
    let cast = Cast {
        model: &model,
        count,
        clip,
        time: args.time.or(view.as_ref().map(|view| view.time)).unwrap_or(0.0),
        looping: false,
        tinted: args.stage.model.file.is_none() && count > 1,
    };

    let mut world = World::new();
    let bounds = cast.spawn(&mut world)?;
    let ([width, height], settings) = match &view {
        Some(view) => {
            view.set(&mut world)?;
            ([view.width, view.height].map(u32::from), RenderSettings::PLAIN)
        }
        None => {
            let aspect = args.size[0] as f32 / args.size[1] as f32;
            stage::set(&mut world, bounds, count > 1, aspect, args.stage.zoom())?;
            (args.size, stage::settings())
        }
    };
    // The picture is of this moment, not of one frame later.
    world.set_paused(true);
    let app = args.stage.app(world).with_size(width, height).with_settings(settings);
    let app = app.with_screenshot(&args.out).with_screenshot_frame(1);
    Ok(progress::during("drawing", || None, || app.run())?)
}
