//! The portable maths, against `f64` and against the bits that it has always given.

use std::f32::consts::PI;

use tierra_core::{
    Random,
    glam::{DQuat, EulerRot, Quat, Vec3},
    math,
};

const CASES: usize = 500;

fn vector(random: &mut Random) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.range(-9.0..9.0)))
}

fn rotation(random: &mut Random) -> Quat {
    math::normalize(Quat::from_array([(); 4].map(|()| random.range(-1.0..1.0))))
}

fn wide(rotation: Quat) -> DQuat {
    rotation.as_dquat().normalize()
}

#[track_caller]
fn assert_same_rotation(got: Quat, want: DQuat) {
    let is_near = |want| got.as_dquat().abs_diff_eq(want, 3e-7);
    assert!(is_near(want) || is_near(-want), "{got} is not {want}");
}

#[test]
fn functions_of_numbers_are_within_two_roundings_of_f64() {
    let mut random = Random::new(1);
    for _ in 0..CASES {
        let (x, y) = (random.range(-40.0..40.0), random.range(-5.0..5.0));
        let (unit, positive) = (random.range(-1.0..1.0), random.range(0.01..50.0));
        let [wx, wy, wide_unit, wide_positive] = [x, y, unit, positive].map(f64::from);
        for (name, got, want) in [
            ("sin", math::sin(x), wx.sin()),
            ("cos", math::cos(x), wx.cos()),
            ("sin_cos.0", math::sin_cos(x).0, wx.sin()),
            ("sin_cos.1", math::sin_cos(x).1, wx.cos()),
            ("tan", math::tan(x), wx.tan()),
            ("asin", math::asin(unit), wide_unit.asin()),
            ("acos", math::acos(unit), wide_unit.acos()),
            ("atan", math::atan(x), wx.atan()),
            ("atan2", math::atan2(y, x), wy.atan2(wx)),
            ("pow", math::pow(positive, y), wide_positive.powf(wy)),
            ("exp", math::exp(x), wx.exp()),
            ("ln", math::ln(positive), wide_positive.ln()),
            ("wrap_angle", math::wrap_angle(x), wx.sin().atan2(wx.cos())),
        ] {
            let allowed = want.abs() * 2.0 * f64::from(f32::EPSILON);
            assert!((f64::from(got) - want).abs() <= allowed, "{name}: {got} is not {want}");
        }
    }
}

#[test]
fn rotations_agree_with_f64() {
    let mut random = Random::new(2);
    for _ in 0..CASES {
        let (a, b) = (rotation(&mut random), rotation(&mut random));
        let (u, v) = (vector(&mut random), vector(&mut random));
        let (angle, fraction) = (random.range(-7.0..7.0), random.unit());
        let (wa, wb, wu, wv, turn) = (wide(a), wide(b), u.as_dvec3(), v.as_dvec3(), angle.into());

        assert_same_rotation(math::rotation_x(angle), DQuat::from_rotation_x(turn));
        assert_same_rotation(math::rotation_y(angle), DQuat::from_rotation_y(turn));
        assert_same_rotation(math::rotation_z(angle), DQuat::from_rotation_z(turn));
        let about_u = DQuat::from_axis_angle(wu.normalize(), turn);
        assert_same_rotation(math::from_axis_angle(u, angle), about_u);
        let euler = DQuat::from_euler(EulerRot::YXZ, wu.x, wu.y, wu.z);
        assert_same_rotation(math::from_yaw_pitch_roll(u.x, u.y, u.z), euler);
        let arc = DQuat::from_rotation_arc(wu.normalize(), wv.normalize());
        assert_same_rotation(math::rotation_between(u, v), arc);
        assert_same_rotation(math::product(a, b), wa * wb);
        assert_same_rotation(math::normalize(a * 7.0), wa);
        assert_same_rotation(math::slerp(a, b, fraction), wa.slerp(wb, fraction.into()));
        let turned = wa.rotate_towards(wb, turn.abs());
        assert_same_rotation(math::turn_towards(a, b, angle.abs()), turned);
        let (axis, back) = math::to_axis_angle(a);
        assert_same_rotation(math::from_axis_angle(axis, back), wa);

        assert!((f64::from(math::angle_between(a, b)) - wa.angle_between(wb)).abs() < 3e-7);
        let between = f64::from(math::angle_between_directions(u, v));
        assert!((between - wu.angle_between(wv)).abs() < 3e-7);
        for (got, want) in [
            (math::rotate(a, v), wa * wv),
            (math::turn_direction_towards(u, v, fraction), wu.rotate_towards(wv, fraction.into())),
            (math::move_towards(u, v, angle.abs()), wu.move_towards(wv, turn.abs())),
            (math::lerp(u, v, fraction), wu.lerp(wv, fraction.into())),
        ] {
            assert!(got.as_dvec3().abs_diff_eq(want, 4e-6), "{got} is not {want}");
        }
    }
}

#[test]
fn moving_and_turning_arrive_exactly_by_the_shorter_way_and_never_back_off() {
    let mut random = Random::new(3);
    for _ in 0..50 {
        let (a, b) = (rotation(&mut random), rotation(&mut random));
        let steps = (math::angle_between(a, b) / 0.1) as usize + 1;
        assert_eq!((0..steps).fold(a, |now, _| math::turn_towards(now, b, 0.1)), b);
        assert_same_rotation(math::turn_towards(a, b, -1.0), wide(a));

        let (u, v) = (vector(&mut random), vector(&mut random));
        let steps = (u.distance(v) / 0.5) as usize + 1;
        assert_eq!((0..steps).fold(u, |now, _| math::move_towards(now, v, 0.5)), v);
        assert_eq!(math::move_towards(u, v, -1.0), u);
        assert_eq!([0.0, 1.0].map(|fraction| math::lerp(u, v, fraction)), [u, v]);
    }
    assert!((math::turn_angle_towards(3.1, -3.0, 0.1) - (3.2 - 2.0 * PI)).abs() < 1e-6);
    assert!((math::turn_angle_towards(1.0, -1.0, 0.25) - 0.75).abs() < 1e-6);
    assert_eq!(math::turn_angle_towards(3.1, -3.0, 0.2), -3.0);
}

#[test]
fn opposite_tiny_and_empty_inputs_give_sensible_results() {
    for from in [Vec3::Z, Vec3::NEG_X, Vec3::Y, Vec3::new(1.0, 2.0, 3.0)] {
        assert!(math::rotate(math::rotation_between(from, -from), from).abs_diff_eq(-from, 1e-6));
    }
    assert_eq!(math::turn_direction_towards(Vec3::Z, Vec3::NEG_Z, 1.0).y, 0.0, "it stays level");
    assert_eq!(math::turn_direction_towards(Vec3::Z, Vec3::ZERO, 1.0), Vec3::Z);
    assert_eq!(math::move_towards(Vec3::ONE, Vec3::ONE, 0.0), Vec3::ONE);
    for none in [
        math::from_axis_angle(Vec3::ZERO, 1.0),
        math::rotation_between(Vec3::ZERO, Vec3::X),
        math::normalize(Quat::from_array([0.0; 4])),
        math::slerp(Quat::IDENTITY, -Quat::IDENTITY, 0.5),
    ] {
        assert_eq!(none, Quat::IDENTITY);
    }
    let tiny = math::angle_between(Quat::IDENTITY, math::rotation_y(1e-5));
    assert!((tiny - 1e-5).abs() < 1e-11);
    assert_eq!([math::acos(1.0001), math::asin(-1.0001)], [0.0, math::asin(-1.0)]);
}

/// Games' saves and recordings depend on these bits.
#[test]
fn the_bits_are_pinned() {
    let (mut random, mut hash) = (Random::new(4), 0xcbf2_9ce4_8422_2325_u64);
    let mut add = |floats: &[f32]| {
        for float in floats {
            hash = (hash ^ u64::from(float.to_bits())).wrapping_mul(0x0100_0000_01b3);
        }
    };
    for _ in 0..CASES {
        let (a, b) = (rotation(&mut random), rotation(&mut random));
        let (u, v) = (vector(&mut random), vector(&mut random));
        let (x, t) = (random.range(-40.0..40.0), random.range(0.01..1.0));
        add(&[math::sin, math::cos, math::tan, math::atan, math::exp].map(|f| f(x)));
        add(&[math::asin, math::acos, math::ln, math::wrap_angle].map(|f| f(t)));
        add(&[math::sin_cos(x).0, math::sin_cos(x).1, math::atan2(t, x), math::pow(t, u.x)]);
        add(&[math::turn_angle_towards(x, u.x, t), math::lerp(x, u.x, t)]);
        add(&[math::angle_between(a, b), math::angle_between_directions(u, v)]);
        add(&[math::to_axis_angle(a).1]);
        for rotation in [
            math::rotation_x(x),
            math::rotation_y(x),
            math::rotation_z(x),
            math::from_axis_angle(u, x),
            math::from_yaw_pitch_roll(u.x, u.y, u.z),
            math::rotation_between(u, v),
            math::product(a, b),
            math::slerp(a, b, t),
            math::turn_towards(a, b, t),
        ] {
            add(&rotation.to_array());
        }
        for vector in [
            math::to_axis_angle(a).0,
            math::rotate(a, v),
            math::turn_direction_towards(u, v, t),
            math::move_towards(u, v, t),
        ] {
            add(&vector.to_array());
        }
    }
    assert_eq!(hash, 0xb2e2_c698_0b02_2c81);
}
