.PHONY: demo test test-release lint compare check-install header web check-web check-platforms

# A crowd in a window, or in tierra.png if there is no display.
demo:
	@scripts/install-packages run
	cargo run --release

test:
	@scripts/install-packages test
	RUSTC_WORKSPACE_WRAPPER="$(CURDIR)/scripts/rustc-for-tests" cargo test --workspace --all-features $(OPTIONS)

# Full optimisation must not change a bit of a replay.
test-release:
	cargo test --release -p tierra-core --test replay

lint:
	@scripts/install-packages test
	cargo fmt --all --check
	cargo clippy --workspace --all-features --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --all-features --no-deps --lib
	cargo clippy --workspace --no-default-features --lib --bins -- -D warnings
	cargo clippy -p tierra-workloads --no-default-features -- -D warnings

# Tierra against its peers, such as `make compare WORKLOADS="forest crowd" ROUNDS=5`.
compare:
	@scripts/install-packages compare
	python3 -B benches/peers/compare $(WORKLOADS) $(if $(ROUNDS),--rounds $(ROUNDS)) $(OPTIONS)

check-install:
	@scripts/install-packages run
	scripts/check-install

# capi/include/tierra.h, from the Rust source.
header:
	TIERRA_WRITE_HEADER=1 $(MAKE) test OPTIONS="--test c_api -- header"

# The crowd demo as a static page.
web:
	scripts/build-page

check-web:
	scripts/build-page check

# The same hash and each other's saves everywhere, or such as `make check-platforms PLATFORMS=wasm`.
check-platforms:
	scripts/check-platforms $(PLATFORMS)
