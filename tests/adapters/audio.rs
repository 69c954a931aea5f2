use std::{env, fs, process::Command};

use tierra::{
    Audio, Camera, Commands, Mixer, Phase, Res, Snapshot, Sound, SoundError, SoundRequest, Time,
    Timing, Transform, World,
    glam::{Quat, Vec3},
};

const RATE: u32 = 8_000;

struct Stage {
    world: World,
    audio: Audio,
    mixer: Mixer,
}

/// A level of 0.25 for a tenth of a second, so that two at once are plain to see.
fn level() -> Sound {
    Sound::from_samples(RATE, [0.25; 800]).unwrap()
}

impl Stage {
    fn new() -> Self {
        let mut world = World::new();
        world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
        let (mut audio, mixer) = Audio::with_mixer(&mut world, RATE).unwrap();
        audio.insert("beep", level());
        audio.insert("hum", level().looping());
        Stage { world, audio, mixer }
    }

    /// The next fifth of a second.
    fn render(&mut self) -> Vec<[f32; 2]> {
        let mut frames = vec![[0.0; 2]; 1600];
        self.audio.update(&mut self.world);
        self.mixer.render(&mut frames);
        frames
    }

    /// The left and right levels, in thousandths, once any change has faded in.
    fn hear(&mut self) -> [i32; 2] {
        self.render()[500].map(|sample| (sample * 1000.0).round() as i32)
    }
}

/// A WAV file with 16-bit samples.
fn wav(channels: u16, rate: u32, samples: &[i16]) -> Vec<u8> {
    let length = samples.len() as u32 * 2;
    let format = [16, 1 | u32::from(channels) << 16, rate, rate * 2 * u32::from(channels)];
    let mut bytes = [*b"RIFF", (length + 36).to_le_bytes(), *b"WAVE", *b"fmt "].concat();
    bytes.extend(format.into_iter().flat_map(u32::to_le_bytes));
    bytes.extend([channels * 2, 16].into_iter().flat_map(u16::to_le_bytes));
    bytes.extend([*b"data", length.to_le_bytes()].concat());
    bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    bytes
}

#[test]
fn a_file_plays_once_with_its_channels_at_its_own_speed() {
    let mut stage = Stage::new();
    let sound = Sound::from_bytes(&wav(2, RATE / 2, &[16384, -8192].repeat(400))).unwrap();
    stage.audio.insert("file", sound);
    assert!(stage.render().iter().all(|frame| *frame == [0.0; 2]));
    stage.world.send(SoundRequest::play("file"));
    let frames = stage.render();
    let is_full = |[left, right]: &&[f32; 2]| (left - 0.5).abs() + (right + 0.25).abs() < 1e-3;
    let full = frames.iter().filter(is_full).count();
    assert!((790..=800).contains(&full), "{full} frames");
    assert_eq!(stage.hear(), [0, 0]);
}

#[test]
fn a_loop_plays_until_stopped_and_volumes_multiply() {
    let mut stage = Stage::new();
    stage.audio.insert("soft", level().looping().with_volume(0.4).unwrap());
    stage.world.send(SoundRequest::play("hum"));
    stage.world.send(SoundRequest::play("soft"));
    assert_eq!([stage.hear(), stage.hear()], [[350; 2]; 2]);
    stage.world.send(SoundRequest::stop("hum"));
    assert_eq!(stage.hear(), [100; 2]);
    for (volume, level) in [(0.5, 50), (0.0, 0)] {
        stage.audio.set_volume(volume).unwrap();
        assert_eq!(stage.hear(), [level; 2]);
    }
}

#[test]
fn a_replayed_step_repeats_no_sound_and_a_wrong_guess_makes_none() {
    // Whether steps are confirmed, and whether the step asks for the sound when it first runs and
    // when it is replayed.
    for (confirms, first, second) in
        [(false, true, true), (true, true, true), (true, true, false), (true, false, true)]
    {
        let (mut stage, mut before) = (Stage::new(), Snapshot::new());
        let beep = |fire: Res<bool>, time: &Time, mut commands: Commands| {
            if *fire && time.step() == 0 {
                commands.send(SoundRequest::play("beep"));
            }
        };
        stage.world.add_system(Phase::Update, beep).unwrap();
        confirms.then(|| stage.world.confirm(0));
        stage.world.snapshot(&mut before).unwrap();
        let mut heard = Vec::new();
        for fire in [first, second] {
            stage.world.restore(&before).unwrap();
            stage.world.insert_resource(fire);
            stage.world.step();
            heard.push(stage.hear()[0]);
        }
        confirms.then(|| stage.world.confirm(1));
        heard.push(stage.hear()[0]);
        let expected = if confirms { [0, 0, 250 * i32::from(second)] } else { [250, 0, 0] };
        assert_eq!(heard, expected, "case {confirms} {first} {second}");
    }
}

#[test]
fn a_sound_follows_its_source_and_is_heard_from_the_camera() {
    let mut stage = Stage::new();
    let camera = stage.world.spawn(Transform::from_xyz(100.0, 0.0, 0.0)).unwrap();
    stage.world.insert(camera, Camera::default()).unwrap();
    let truck = stage.world.spawn(Transform::from_xyz(100.0, 0.0, 0.0)).unwrap();
    let horn = stage.world.spawn_child(truck, Transform::from_xyz(2.0, 0.0, 0.0)).unwrap();
    stage.world.send(SoundRequest::play("hum").at(horn));
    let [far_ear, near_ear] = stage.hear();
    assert!(near_ear > 2 * far_ear && far_ear > 0, "{far_ear} {near_ear}");

    stage.world.set_rotation(camera, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)).unwrap();
    assert_eq!(stage.hear(), [near_ear, far_ear]);
    stage.world.set_translation(truck, Vec3::X * 130.0).unwrap();
    assert!((1..near_ear / 4).contains(&stage.hear()[0]));
    stage.world.set_translation(truck, Vec3::X * 200.0).unwrap();
    assert_eq!(stage.hear(), [0, 0]);
    stage.audio.set_listener(Some(truck));
    assert_eq!(stage.hear(), [far_ear, near_ear]);

    stage.world.send(SoundRequest::stop("hum").at(truck));
    assert_eq!(stage.hear(), [far_ear, near_ear]);
    stage.world.send(SoundRequest::stop("hum").at(horn));
    assert_eq!(stage.hear(), [0, 0]);
}

#[test]
fn a_despawn_ends_a_loop_unless_rolled_back_and_a_last_cry_keeps_its_place() {
    let (mut stage, mut alive) = (Stage::new(), Snapshot::new());
    let unit = stage.world.spawn(Transform::from_xyz(-2.0, 0.0, 0.0)).unwrap();
    stage.world.send(SoundRequest::play("hum").at(unit));
    let on_the_left = stage.hear();
    assert!(on_the_left[0] > 2 * on_the_left[1]);
    stage.world.snapshot(&mut alive).unwrap();

    stage.world.send(SoundRequest::play("beep").at(unit));
    stage.world.despawn(unit).unwrap();
    assert_eq!([stage.hear(), stage.hear()], [on_the_left, [0, 0]]);
    stage.world.restore(&alive).unwrap();
    assert_eq!(stage.hear(), on_the_left);
}

#[test]
fn a_flood_of_sounds_is_capped_and_leaves_room_afterwards() {
    let mut stage = Stage::new();
    let source = stage.world.spawn(Transform::IDENTITY).unwrap();
    stage.audio.set_volume(0.01).unwrap();
    stage.render();
    for request in [SoundRequest::play("beep"), SoundRequest::play("beep").at(source)] {
        let mut level_of = |count| {
            (0..count).for_each(|_| stage.world.send(request.clone()));
            [stage.render(), stage.render(), stage.render()][0][500][0]
        };
        let one = level_of(1);
        assert_eq!([500, 500].map(|count| (level_of(count) / one).round()), [128.0; 2]);
    }
}

#[test]
fn bad_sounds_and_unknown_names_are_reported() {
    let missing = Sound::load("no such file.ogg").unwrap_err().to_string();
    assert!(missing.starts_with("no such file.ogg: "), "{missing}");
    let whole = wav(1, RATE, &[7; 100]);
    let broken = [b"text".to_vec(), whole[..30].to_vec(), wav(1, RATE, &[]), wav(6, RATE, &[0; 6])];
    for bytes in broken.into_iter().chain([wav(1, 0, &[1]), wav(0, RATE, &[1])]) {
        assert!(Sound::from_bytes(&bytes).is_err(), "{bytes:?}");
    }
    assert_eq!(Sound::from_samples(RATE, [f32::NAN]).unwrap_err(), SoundError::Samples);
    assert_eq!(level().with_volume(-1.0).unwrap_err(), SoundError::Volume(-1.0));
    assert!(matches!(level().with_range(5.0, 5.0), Err(SoundError::Range { .. })));

    let mut stage = Stage::new();
    stage.world.send(SoundRequest::play("bep"));
    assert_eq!(stage.hear(), [0, 0]);
    assert_eq!(stage.world.take_refusals()[0].cause(), Some(&SoundError::Unknown("bep".into())));
}

/// It runs itself again with an empty ALSA configuration, in which there is no device.
#[test]
#[cfg(target_os = "linux")]
fn with_no_device_the_game_runs_on_and_says_so_once() {
    const INNER: &str = "TIERRA_TEST_NO_DEVICE";
    if env::var_os(INNER).is_some() {
        let mut world = World::new();
        let mut audio = Audio::open(&mut world);
        audio.insert("beep", level());
        for _ in 0..3 {
            world.send(SoundRequest::play("beep"));
            audio.update(&mut world);
            world.frame(Timing::DEFAULT_STEP).check().unwrap();
        }
        return assert!(!audio.has_output());
    }
    let config = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-devices.conf");
    fs::write(config, "").unwrap();
    let name = "audio::with_no_device_the_game_runs_on_and_says_so_once";
    let mut inner = Command::new(env::current_exe().unwrap());
    inner.args(["--exact", name, "--nocapture"]).env(INNER, "1").env("ALSA_CONFIG_PATH", config);
    let output = inner.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.matches("no audio device").count() == 1, "{said}");
}
