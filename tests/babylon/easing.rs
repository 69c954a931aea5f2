use serde_json::Value;
use tierra::Easing;

use crate::cases::{Cases, items, number};

pub fn easing(json: &Value) -> Option<Easing> {
    let param = |name: &str, default| json["params"][name].as_f64().unwrap_or(default) as f32;
    let easing = match json["kind"].as_str()? {
        "quadratic" => Easing::QUADRATIC,
        "cubic" => Easing::CUBIC,
        "quartic" => Easing::QUARTIC,
        "quintic" => Easing::QUINTIC,
        "sine" => Easing::SINE,
        "circle" => Easing::CIRCLE,
        "power" => Easing::power(param("power", 2.0)),
        "exponential" => Easing::exponential(param("exponent", 2.0)),
        "back" => Easing::back(param("amplitude", 1.0)),
        "elastic" => Easing::elastic(param("oscillations", 3.0), param("springiness", 3.0)),
        "bounce" => Easing::bounce(param("bounces", 3.0), param("bounciness", 2.0)),
        "bezier" => {
            Easing::bezier(param("x1", 0.0), param("y1", 0.0), param("x2", 1.0), param("y2", 1.0))
        }
        other => panic!("unknown easing {other}"),
    };
    Some(match json["mode"].as_str() {
        Some("out") => easing.out(),
        Some("in_out") => easing.in_out(),
        _ => easing,
    })
}

#[test]
fn curves_match() {
    let file = Cases::load("easing");
    for case in file.list("cases") {
        let easing = easing(&case["easing"]).unwrap();
        for sample in items(&case["samples"]) {
            let got = easing.apply(number(&sample[0]) as f32);
            assert!(
                file.is_close(got.into(), number(&sample[1])),
                "{}: {got} for {sample}",
                case["name"]
            );
        }
    }
}
