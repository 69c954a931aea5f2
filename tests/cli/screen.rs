//! An X server of a test's own, with real input.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Screen {
    pub display: String,
    /// Where Xvfb keeps its pixels, four bytes each after a header.
    pixels: PathBuf,
    _server: Running,
}

impl Screen {
    const BYTES: usize = 320 * 240 * 4;

    pub fn new(folder: PathBuf) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-noreset", "-screen", "0", "320x240x24", "-fbdir"])
            .arg(&folder);
        let mut server = Running(xvfb.stdout(Stdio::piped()).spawn().expect("Xvfb is installed"));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { display: format!(":{number}"), pixels: folder.join("Xvfb_screen0"), _server: server }
    }

    pub fn xdotool(&self, words: &str) -> bool {
        let mut xdotool = Command::new("xdotool");
        let output = xdotool.env("DISPLAY", &self.display).args(words.split(' ')).output();
        output.expect("xdotool is installed").status.success()
    }

    pub fn look(&self) -> Vec<u8> {
        let mut file = std::fs::read(&self.pixels).unwrap();
        file.split_off(file.len() - Self::BYTES)
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
