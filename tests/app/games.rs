//! The programs that the trials run. Files in their working directory command them and the driver.

use std::{
    error::Error,
    fs,
    path::Path,
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

use tierra::{egui::Color32, *};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub fn run(name: &str) -> Result {
    match name {
        "window" => Ok(app()?.run()?),
        "screenshot" => screenshot(),
        _ => offscreen(),
    }
}

fn green() -> Result<Image> {
    Ok(Image::new(1, 1, Pixels::Rgba8(vec![0, 255, 0, 255]))?)
}

/// A green square in the middle.
fn scene() -> Result<(World, Entity)> {
    let mut world = World::new();
    let assets = world.assets_mut();
    let texture = Texture::new(assets.insert("green", green()?));
    let material = assets.insert("green", Material::unlit(Color::WHITE).with_texture(texture));
    let graphic = Graphic::new(assets.insert("quad", Mesh::quad())).with_material(material);
    let [square, camera] = [(); 2].map(|()| world.spawn(Transform::IDENTITY).unwrap());
    world.insert(square, graphic)?;
    world.insert(camera, Camera::orthographic(4.0))?;
    world.insert(camera, Environment::plain(Color::BLACK))?;
    Ok((world, camera))
}

static DEVICES: AtomicU8 = AtomicU8::new(1);

struct CountDevices;

impl Pass for CountDevices {
    fn device_changed(&mut self) {
        DEVICES.fetch_add(1, Relaxed);
    }
}

/// The background's red is ten times the number of devices so far. egui shows a texture at the top
/// left, which is loaded once and then patched to blue.
fn app() -> Result<App> {
    let (mut world, camera) = scene()?;
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP))?;
    let mut texture = None;
    let app = App::new(world).with_size(160, 120).with_settings(RenderSettings::PLAIN);
    let app = app.on_update(move |app| {
        if app.world.time().frame() == 0 {
            app.renderer.add_pass(CountDevices);
        }
        let background = Color::srgb8(10 * DEVICES.load(Relaxed), 0, 0);
        app.world.insert(camera, Environment::plain(background))?;
        // Every frame has something to create.
        app.world.assets_mut().insert("green", green()?);
        if fs::remove_file("lose-destroy").is_ok() {
            app.gpu.device().destroy();
        } else if Path::new("exit").exists() {
            app.exit();
        }
        Ok(())
    });
    let app = app.on_step(|app| {
        app.world.step();
        Ok(fs::write("steps", app.world.time().step().to_string())?)
    });
    Ok(app.on_ui(move |_, ui| {
        let (image, options) =
            (|color| egui::ColorImage::filled([2, 2], color), Default::default());
        let texture = texture.get_or_insert_with(|| {
            let mut texture = ui.ctx().load_texture("mark", image(Color32::WHITE), options);
            texture.set_partial([0, 0], image(Color32::BLUE), options);
            texture
        });
        ui.image((texture.id(), egui::Vec2::splat(20.0)));
        Ok(())
    }))
}

/// The device is destroyed in the fifth frame, and lost while the last is drawn.
fn screenshot() -> Result {
    let app = app()?.with_screenshot("shot.png").with_screenshot_frame(10);
    let app = app.on_update(|app| match app.world.time().frame() {
        4 => Ok(fs::write("lose-destroy", "")?),
        9 => Ok(fs::write("lose-vkCreateGraphicsPipelines", "")?),
        _ => Ok(()),
    });
    Ok(app.run()?)
}

fn offscreen() -> Result {
    let (mut world, _) = scene()?;
    let calls = ["vkQueueSubmit", "vkGetSemaphoreCounterValue", "vkCreateBuffer", "destroy"];
    for (call, first) in calls.into_iter().flat_map(|call| [0, 1, 2, 3].map(|it| (call, it))) {
        let gpu = Gpu::new()?;
        let picture = Offscreen::new(&gpu, 8, 8)?;
        let mut renderer = Renderer::new(gpu.device(), gpu.queue());
        renderer.render(&world, picture.target())?;
        picture.read()?;
        assert!(!gpu.is_lost());
        match call {
            "destroy" => gpu.device().destroy(),
            _ => fs::write(format!("lose-{call}"), "")?,
        }
        world.assets_mut().insert("green", green()?);
        for turn in first..first + 4 {
            let noticed = match turn % 4 {
                0 => {
                    matches!(renderer.render(&world, picture.target()), Err(RenderError::Device(_)))
                }
                1 => matches!(picture.read(), Err(RenderError::Device(_))),
                2 => matches!(gpu.wait(), Err(RenderError::Device(_))),
                _ => gpu.is_lost(),
            };
            assert!(noticed, "{call}: call {turn}, starting from {first}");
        }
    }
    Ok(())
}
