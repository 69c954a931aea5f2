//! An app on a driver that loses its device and blocks when it is told to.
//!
//! An app needs the main thread, so this program is its own harness, and runs itself as the game.

mod games;
#[cfg(target_os = "linux")]
#[path = "../cli/screen.rs"]
mod screen;
#[cfg(target_os = "linux")]
mod trials;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let ["--game", name] = arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        return games::run(name).unwrap();
    }
    #[cfg(target_os = "linux")]
    for (name, trial) in trials::ALL {
        let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
        let mut filters = arguments.iter().filter(|it| !it.starts_with('-')).peekable();
        if filters.peek().is_some() && !filters.any(|filter| name.contains(filter.as_str())) {
            continue;
        } else if has("--list") {
            println!("{name}: test");
        } else if has("--ignored") || has("--include-ignored") {
            trial();
            println!("test {name} ... ok");
        } else {
            println!("test {name} ... ignored, needs Xvfb, xdotool, cc and Mesa's software driver");
        }
    }
}
