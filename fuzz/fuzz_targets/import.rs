//! Any bytes either give an error, or a model that can be spawned and animated.

#![no_main]

use std::time::Duration;

use tierra_assets::{Importer, Limits, Source};
use tierra_core::jobs::Pool;
use tierra_core::{Playback, World};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut limits = Limits::default();
    limits.memory_bytes = 32 << 20;
    limits.accessor_elements = 1 << 18;
    let importer = Importer::new().limits(limits).pool(Pool::new(1));
    let Ok(model) = importer.load(Source::bytes("fuzz.glb", as_file(data))) else { return };

    let (mut world, mut entities) = (World::with_pool(Pool::new(1)), Vec::new());
    world.spawn_batch(model.prefab(), 1, &mut entities).expect("an imported prefab spawns");
    for (_, clip) in model.clips() {
        world.play(entities[0], Playback::new(clip).phase(0.3)).expect("its own clips play");
        world.animate(Duration::from_millis(400));
    }
    world.propagate();
});

/// Packs `JSON, a zero, binary data` as GLB, so that mutations need not get its lengths right.
/// Anything else is taken as a file.
fn as_file(data: &[u8]) -> Vec<u8> {
    let zero = data.iter().position(|&byte| byte == 0).filter(|_| data.starts_with(b"{"));
    let Some(zero) = zero else { return data.to_vec() };
    let (json, binary) = (&data[..zero], &data[zero + 1..]);
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + binary.len())].concat();
    [&header[..], &word(json.len()), b"JSON", json, &word(binary.len()), b"BIN\0", binary].concat()
}
