use std::time::Duration;

use serde_json::json;
use tierra::LoopMode;

use crate::{
    animated::Subject,
    cases::{Cases, duration, items, number},
};

#[test]
fn mixes_match() {
    let file = Cases::load("weights");
    for case in file.list("mix") {
        for mut subject in Subject::all(&case["type"], &case["rest"]) {
            for layer in items(&case["layers"]) {
                let keys = [0, 1].map(|time| json!({ "time": time, "value": layer["value"] }));
                subject.play(subject.clip(&json!({ "keys": keys })), |playback| {
                    let playback =
                        playback.looping(LoopMode::Cycle).weight(number(&layer["weight"]) as f32);
                    if layer["additive"] == true { playback.additive() } else { playback }
                });
            }
            for _ in 0..3 {
                subject.world.animate(Duration::from_millis(700));
                subject.expect(&file, case, &case["expected"]);
            }
        }
    }
}

#[test]
fn blending_in_matches() {
    let file = Cases::load("weights");
    for case in file.list("blend_in") {
        for mut subject in Subject::all(&case["track"]["type"], &case["start"]) {
            let seconds = number(&case["duration"]) as f32;
            subject.play(subject.clip(&case["track"]), |it| {
                it.looping(LoopMode::Cycle).blend_in(seconds)
            });
            for step in items(&case["steps"]) {
                subject.world.animate(duration(&step["advance"]));
                subject.expect(&file, case, &step["value"]);
            }
        }
    }
}
