//! `play SAVE` prints the pinned scene's hashes at each SIMD level, and saves it. `open SAVE` prints them for that
//! save, and again some steps later.

use tierra_core::SimdLevel;
use tierra_platforms::{FURTHER_STEPS, game, hashes_after};

#[cfg(not(target_family = "wasm"))]
mod host {
    pub fn arguments() -> Vec<String> {
        std::env::args().skip(1).collect()
    }

    pub fn print(line: &str) {
        println!("{line}");
    }

    pub fn read(path: &str) -> Vec<u8> {
        std::fs::read(path).expect("a save")
    }

    pub fn write(path: &str, bytes: &[u8]) {
        std::fs::write(path, bytes).expect("room for a save");
    }
}

/// Node's.
#[cfg(target_family = "wasm")]
mod host {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = ["process", "argv"], js_name = slice)]
        fn arguments_from(first: usize) -> Vec<String>;
        #[wasm_bindgen(js_namespace = console, js_name = log)]
        pub fn print(line: &str);
    }

    #[wasm_bindgen(module = "node:fs")]
    extern "C" {
        #[wasm_bindgen(js_name = readFileSync)]
        pub fn read(path: &str) -> Vec<u8>;
        #[wasm_bindgen(js_name = writeFileSync)]
        pub fn write(path: &str, bytes: &[u8]);
    }

    pub fn arguments() -> Vec<String> {
        std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
        arguments_from(2)
    }
}

fn main() {
    match &host::arguments()[..] {
        [verb, path] if verb == "play" => {
            for (level, threads) in SimdLevel::available().zip([1, 3].into_iter().cycle()) {
                let mut world = game::new(game::PINNED.0, threads);
                world.set_simd(level).expect("it is available");
                host::print(&format!("{} {level}", hashes_after(&mut world, game::PINNED.1)));
                host::write(path, &world.save_to_bytes().expect("all is registered"));
            }
        }
        [verb, path] if verb == "open" => {
            let mut world = game::empty(2);
            world.load_from_bytes(&host::read(path)).expect("a save of this game");
            [0, FURTHER_STEPS]
                .into_iter()
                .for_each(|steps| host::print(&hashes_after(&mut world, steps)));
        }
        _ => panic!("usage: play|open SAVE"),
    }
}
