#!/usr/bin/env bash
# Builds peers into $PEERS_TARGET/bin (default: target/bin, beside this script).
#
#   build.sh [bevy] [bevy-recursive] [flecs] [hecs] [ozz] [ozz-fixed] [bevy-frame]
#
# flecs needs FLECS_SOURCE, the folder of flecs.c and flecs.h.
set -euo pipefail
target=$(realpath -m "${PEERS_TARGET:-$(dirname "$0")/target}")
[[ -z ${FLECS_SOURCE:-} ]] || FLECS_SOURCE=$(realpath "$FLECS_SOURCE")
cd "$(dirname "$0")"
(($#)) || set -- bevy bevy-recursive ${FLECS_SOURCE:+flecs} hecs ozz ozz-fixed bevy-frame

# Makes folder $1 a copy of the ozz-animation-rs that cargo downloaded, edited by sed script $2.
edited_ozz() {
    [[ ! -d $1 ]] || return 0
    local manifest
    manifest=$(cargo metadata --format-version 1 --filter-platform "$(rustc --print host-tuple)" |
        grep -o '[^"]*/ozz-animation-rs-0\.11\.0/Cargo\.toml')
    cp -r "$(dirname "$manifest")" "$1"
    sed -i "$2" "$1/src/math.rs" "$1/src/sampling_job.rs"
    sed -i '1i #![allow(warnings)]' "$1/src/lib.rs"
}

build() {
    local peer=$1 package=peer-$1 dir=$target edit
    case $peer in
    ozz | ozz-fixed)
        # It uses the unstable portable_simd, where Rust 1.95 has renamed a method.
        edit='s/\.to_int()/.to_simd()/'
        # It never clears its "outdated" flags, as the C++ original does, and so unpacks
        # every key again in every frame. ozz-fixed clears them.
        [[ $peer == ozz ]] ||
            edit+=';s/= args\.outdated\[j\];/= std::mem::take(\&mut args.outdated[j]);/'
        edited_ozz "$target/$peer" "$edit"
        # RUSTC_BOOTSTRAP would make cargo rebuild what it shares with the other peers.
        package=peer-ozz dir=$target/bootstrap
        OZZ_BUILD=$peer RUSTC_BOOTSTRAP=1 cargo build --release -p $package --target-dir "$dir" \
            --config "patch.crates-io.ozz-animation-rs.path='$target/$peer'"
        ;;
    bevy-recursive)
        package='peer-bevy'
        cargo build --release -p $package --target-dir "$dir" --no-default-features
        ;;
    *)
        # Whole Bevy has a folder to itself, so that its clean build can be timed.
        [[ $peer != bevy-frame ]] || dir=$target/frame
        cargo build --release -p "$package" --target-dir "$dir"
        ;;
    esac
    install "$dir/release/$package" "$target/bin/$peer"
}

mkdir -p "$target/bin"
# Patching ozz rewrites the lock file.
cp Cargo.lock "$target/Cargo.lock"
trap 'cp "$target/Cargo.lock" Cargo.lock' EXIT
for peer in "$@"; do build "$peer"; done
