use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::screen::{Running, Screen, eventually};

pub const ALL: [(&str, fn()); 4] = [
    ("an_app_draws_on_whichever_call_loses_the_device", losses),
    ("steps_go_on_while_the_window_is_hidden_or_the_driver_blocks", stalls),
    ("a_screenshot_outlives_its_device", screenshot),
    ("drawing_off_screen_after_a_loss_is_an_error", offscreen),
];

struct Game {
    folder: PathBuf,
    process: Running,
    screen: Screen,
}

impl Game {
    fn start(name: &str, folder: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/app/driver.c");
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o", "driver.so"]).arg(source);
        assert!(cc.current_dir(&folder).status().expect("cc is installed").success());
        let manifest = r#"{"file_format_version": "1.0.0",
            "ICD": {"api_version": "1.3.0", "library_path": "./driver.so"}}"#;
        fs::write(folder.join("driver.json"), manifest).unwrap();

        let screen = Screen::new(folder.clone());
        let mut game = Command::new(std::env::current_exe().unwrap());
        game.args(["--game", name]).current_dir(&folder).env("DISPLAY", &screen.display);
        game.env_remove("WAYLAND_DISPLAY").env_remove("TIERRA_SCREENSHOT");
        game.env("VK_DRIVER_FILES", folder.join("driver.json"));
        game.stderr(fs::File::create(folder.join("stderr")).unwrap());
        Self { process: Running(game.spawn().unwrap()), folder, screen }
    }

    fn order(&self, file: &str) {
        fs::write(self.folder.join(file), "").unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap_or_default()
    }

    fn window(&self, action: &str) {
        assert!(self.screen.xdotool(&format!("search --name ^Tierra$ {action}")));
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        eventually(what, || {
            let ended = self.process.0.try_wait().unwrap();
            assert!(ended.is_none(), "{ended:?} before {what}: {}", self.read("stderr"));
            holds(self)
        });
    }

    /// Waits for the whole picture, drawn by the game's device with this number.
    fn shows(&mut self, devices: u8, after: &str) {
        self.until(&format!("it draws after {after}"), |game| {
            let pixels = game.screen.look();
            let at =
                |x: usize, y: usize| [2, 1, 0].map(|channel| pixels[(y * 320 + x) * 4 + channel]);
            [at(10, 100), at(80, 60), at(10, 10)]
                == [[10 * devices, 0, 0], [0, 255, 0], [0, 0, 255]]
        });
    }

    fn keeps_stepping(&mut self, although: &str) {
        let first = std::cell::OnceCell::new();
        self.until(&format!("it steps although {although}"), |game| {
            let steps = game.read("steps").parse::<u64>();
            steps.is_ok_and(|steps| steps > first.get_or_init(|| steps) + 30)
        });
    }

    fn ends_well(&mut self) {
        eventually("it has ended", || self.process.0.try_wait().unwrap().is_some());
        let (status, said) = (self.process.0.wait().unwrap(), self.read("stderr"));
        assert!(status.success() && !said.contains("panicked"), "{status}: {said}");
    }
}

fn losses() {
    let mut game = Game::start("window", "losses");
    game.shows(1, "starting");
    let calls = [
        "destroy",
        "vkAcquireNextImageKHR",
        "vkQueueSubmit",
        "vkQueuePresentKHR",
        "vkGetSemaphoreCounterValue",
        "vkWaitSemaphores",
        "vkCreateBuffer",
        "vkCreateImage",
        "vkCreateImageView",
        "vkCreateSwapchainKHR",
        "vkDeviceWaitIdle",
    ];
    for (call, devices) in calls.into_iter().zip(2..) {
        // The driver also refuses the first new device.
        game.order("lose-vkCreateDevice");
        game.order(&format!("lose-{call}"));
        if ["vkWaitSemaphores", "vkCreateSwapchainKHR", "vkDeviceWaitIdle"].contains(&call) {
            game.window(&format!("windowsize {} 120", 160 + devices));
        }
        game.shows(devices, call);
    }
    // The new device is lost in its first frame.
    game.order("lose-vkCreateGraphicsPipelines");
    game.order("lose-destroy");
    game.shows(calls.len() as u8 + 3, "two losses in a row");
    game.order("exit");
    game.ends_well();
}

fn stalls() {
    let mut game = Game::start("window", "stalls");
    game.shows(1, "starting");
    game.window("windowunmap --sync");
    game.keeps_stepping("its window is hidden");
    game.window("windowmap --sync");
    game.shows(1, "being hidden");
    for (call, devices) in [("vkAcquireNextImageKHR", 2), ("vkQueuePresentKHR", 3)] {
        game.order(&format!("block-{call}"));
        game.until("it is blocked", |game| game.folder.join("blocked").exists());
        game.order("lose-destroy");
        game.keeps_stepping(&format!("{call} blocks"));
        fs::remove_file(game.folder.join(format!("block-{call}"))).unwrap();
        game.shows(devices, call);
        fs::remove_file(game.folder.join("blocked")).unwrap();
    }
    game.order("block-vkQueuePresentKHR");
    game.until("it is blocked", |game| game.folder.join("blocked").exists());
    game.order("exit");
    game.ends_well();
}

fn screenshot() {
    let mut game = Game::start("screenshot", "lost screenshot");
    game.ends_well();
    assert!(!game.folder.join("lose-vkCreateGraphicsPipelines").exists());
    let shot = image::open(game.folder.join("shot.png")).unwrap().into_rgb8();
    let colors = [(10, 100), (80, 60), (10, 10)].map(|(x, y)| shot.get_pixel(x, y).0);
    assert_eq!(colors, [[20, 0, 0], [0, 255, 0], [0, 0, 255]]);
}

fn offscreen() {
    Game::start("offscreen", "lost off screen").ends_well();
}
