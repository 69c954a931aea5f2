//! The example game, played by the computer. `cargo test` builds it.
#![cfg(feature = "netcode")]

use std::{
    net::UdpSocket,
    path::Path,
    process::{Child, Command, Stdio},
};

use crate::pictures::scratch;

fn command(words: &str) -> Command {
    let binary = Path::new(env!("CARGO_BIN_EXE_tierra")).with_file_name("examples/skirmish");
    let mut command = Command::new(binary);
    command.args(words.split(' ')).stdout(Stdio::piped());
    command
}

fn start(folder: &Path, words: &str) -> Child {
    let game = command(words).args(["--headless", "--units", "60"]).current_dir(folder).spawn();
    game.expect("`cargo build --example skirmish` has been run")
}

fn result(game: Child) -> String {
    let output = game.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_match_ends_alike_at_any_thread_count_through_a_save_file_and_under_rollbacks() {
    let folder = scratch("skirmish");
    let play = |words| result(start(&folder, words));
    let straight = play("--threads 1");
    assert!(straight.contains(" wins after "), "{straight}");
    assert_eq!(play("--threads 8"), straight);
    assert!(play("--steps 250 --save half").starts_with("Undecided after 250 steps"));
    assert_eq!(play("--load half"), straight);
    assert_eq!(play("--sync-test"), straight);
}

#[test]
fn two_players_finish_a_match_over_udp_with_one_checksum() {
    let folder = scratch("skirmish-online");
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let [here, there] = sockets.map(|socket| socket.local_addr().unwrap());
    let games = [("blue", here, there), ("red", there, here)].map(|(team, own, peer)| {
        start(&folder, &format!("--team {team} --bind {own} --peer {peer}"))
    });
    let [blue, red] = games.map(result);
    assert!(!blue.starts_with("Undecided") && blue.contains("checksum"), "{blue}");
    assert_eq!(blue, red);
}
