use serde_json::Value;
use tierra::LoopMode;

use crate::{
    animated::Subject,
    cases::{Cases, items, number},
};

#[test]
fn samples_match() {
    let file = Cases::load("keyframes");
    for case in file.list("cases") {
        for mut subject in Subject::all(&case["track"]["type"], &Value::Null) {
            let id =
                subject.play(subject.clip(&case["track"]), |it| it.looping(LoopMode::Constant));
            for sample in items(&case["samples"]) {
                subject.world.seek_playback(id, number(&sample[0]) as f32).unwrap();
                subject.expect(&file, case, &sample[1]);
            }
        }
    }
}
