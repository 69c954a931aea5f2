use serde_json::{Value, json};
use tierra::{Clip, LoopMode, MarkerReached, PlaybackEnded, PlaybackWrapped};

use crate::{
    animated::Subject,
    cases::{Cases, duration, items, number},
};

fn marked(clip: Clip, marker: &Value) -> Clip {
    let add = if marker["once"] == true { Clip::with_marker_once } else { Clip::with_marker };
    add(clip, marker["name"].as_str().unwrap(), number(&marker["time"]) as f32).unwrap()
}

#[test]
fn values_markers_wraps_and_ends_match() {
    let file = Cases::load("loops");
    for case in file.list("cases") {
        Subject::all(&case["track"]["type"], &Value::Null)
            .for_each(|subject| run(&file, case, subject));
    }
}

fn run(file: &Cases, case: &Value, mut subject: Subject) {
    let mode = match case["play"]["loop"].as_str().unwrap() {
        "once" => LoopMode::Once,
        "cycle" => LoopMode::Cycle,
        "constant" => LoopMode::Constant,
        "relative" => LoopMode::Relative,
        "yoyo" => LoopMode::Yoyo,
        other => panic!("unknown loop mode {other}"),
    };
    let [from, to, speed] = ["from", "to", "speed"].map(|name| number(&case["play"][name]) as f32);
    let clip = items(&case["markers"]).iter().fold(subject.clip(&case["track"]), marked);
    let id = subject.play(clip, |it| it.looping(mode).range(from, to).speed(speed));
    let world = &mut subject.world;
    let (markers, wraps, ends) = (
        world.subscribe::<MarkerReached>(),
        world.subscribe::<PlaybackWrapped>(),
        world.subscribe::<PlaybackEnded>(),
    );

    let (mut laps, mut ended) = (0, 0);
    for step in items(&case["steps"]) {
        let world = &mut subject.world;
        let Some(delta) = step.get("advance") else {
            let controlled = match (step["seek"].as_f64(), step["set_speed"].as_f64()) {
                (Some(time), _) => world.seek_playback(id, time as f32),
                (_, Some(speed)) => world.set_playback_speed(id, speed as f32),
                _ if step["paused"] == true => world.pause_playback(id),
                _ => world.resume_playback(id),
            };
            assert_eq!(controlled.is_ok(), ended == 0, "{}: {step}", case["name"]);
            continue;
        };
        world.animate(duration(delta));
        let fired: Vec<String> =
            world.receive(&markers).map(|marker| marker.name.to_string()).collect();
        laps += world.receive(&wraps).map(|wrap| wrap.count).sum::<u64>();
        ended += world.receive(&ends).filter(|end| end.finished).count();
        assert_eq!(ended, usize::from(step["ended"] == true), "{}: {step}", case["name"]);
        if step.get("fired").is_some() {
            assert_eq!(
                json!([fired, laps]),
                json!([step["fired"], step["wraps"]]),
                "{}",
                case["name"]
            );
        }
        subject.expect(file, case, &step["value"]);
    }
}
