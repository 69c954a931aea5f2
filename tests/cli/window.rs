//! `tierra view` in a real window, on an X server of the test's own, with real input.
#![cfg(target_os = "linux")]

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
};

use crate::{
    pictures::{headless, scratch},
    screen::{Running, Screen, eventually},
};

impl Screen {
    /// How many pixels are as dark as the character's visor and outlines, which the sky never is.
    fn dark(&self) -> usize {
        let is_dark = |pixel: &&[u8]| {
            (1..150).contains(&pixel[..3].iter().map(|&c| u32::from(c)).sum::<u32>())
        };
        self.look().chunks(4).filter(is_dark).count()
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_animates_survives_resizing_follows_the_wheel_and_closes_on_escape() {
    let folder = scratch("window");
    let screen = Screen::new(folder.clone());
    let mut viewer = headless(&folder);
    viewer.env("DISPLAY", &screen.display).args(["view", "--count", "1"]);
    viewer.arg("--inspector=false");
    let mut viewer = Running(viewer.spawn().unwrap());
    eventually("it has drawn", || screen.xdotool("search --name draw.calls windowsize 1 1"));
    assert!(
        screen.xdotool("search --name draw.calls windowsize 320 240 windowmove 0 0 windowfocus")
    );
    eventually("the character shows", || (100..5000).contains(&screen.dark()));
    for _ in 0..3 {
        let before = screen.look();
        eventually("it moves", || screen.look() != before);
    }

    assert!(screen.xdotool("mousemove 160 120 click --repeat 20 --delay 5 5"));
    eventually("it is far away", || screen.dark() < 40);
    assert!(screen.xdotool("key Escape"));
    eventually("it has left", || viewer.0.try_wait().unwrap().is_some());
    assert!(viewer.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs Xvfb, xdotool and the examples, which a plain `cargo test` builds"]
fn clicks_in_the_actions_example_cycle_the_chain_from_its_ron_file() {
    let screen = Screen::new(scratch("actions"));
    let example = PathBuf::from(env!("CARGO_BIN_EXE_tierra")).with_file_name("examples/actions");
    let mut example = Command::new(example);
    example.env("DISPLAY", &screen.display).env_remove("WAYLAND_DISPLAY").stdout(Stdio::piped());
    let mut game = Running(example.spawn().expect("`cargo build --example actions` has been run"));
    let place = "search --name ^Actions$ windowsize 320 240 windowmove 0 0 windowfocus";
    eventually("the window is open", || screen.xdotool(place));

    // The red, green and blue of the middle block and of the right one.
    let colors = || {
        let pixels = screen.look();
        [160, 247]
            .map(|x| [2, 1, 0].map(|channel| i32::from(pixels[(118 * 320 + x) * 4 + channel])))
    };
    let tints = || {
        colors().map(|rgb| (0..3).find(|&c| rgb[c] > rgb[(c + 1) % 3].max(rgb[(c + 2) % 3]) + 40))
    };
    eventually("both blocks are white", || {
        colors().as_flattened().iter().all(|&value| value > 120)
    });
    let [red, green, blue] = [0, 1, 2].map(Some);
    for (x, want) in [
        (160, [red, None]),
        (160, [green, None]),
        (247, [green, red]),
        (160, [blue, red]),
        (160, [red, red]),
    ] {
        // A click on the sky, and a drag that starts on a block, are not picks.
        assert!(screen.xdotool(
            "mousemove 5 5 click 1 mousemove 150 118 mousedown 1 mousemove 170 118 mouseup 1"
        ));
        assert!(screen.xdotool(&format!("mousemove {x} 118 click 1")));
        eventually(&format!("the tints are {want:?}"), || tints() == want);
    }
    let lit = colors()[0][0];
    assert!(screen.xdotool("key l"));
    eventually("the light is off", || colors()[0][0] < lit - 10);

    game.0.kill().unwrap();
    let said = BufReader::new(game.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let picks: Vec<_> =
        said.filter_map(|line| Some(line.strip_prefix("Pick: ")?.to_owned())).collect();
    let want = [
        "middle is red",
        "middle is green and raised",
        "right is red",
        "middle is blue",
        "middle is red",
    ];
    assert_eq!(picks, want);
}
