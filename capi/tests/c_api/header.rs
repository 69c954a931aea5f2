use std::{env, fs};

#[test]
fn the_header_is_what_the_source_gives() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{folder}/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(format!("{folder}/src/lib.rs"))
        .generate()
        .unwrap();
    let (path, mut made) = (format!("{folder}/include/tierra.h"), Vec::new());
    bindings.write(&mut made);
    if env::var_os("TIERRA_WRITE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(fs::read(path).unwrap() == made, "run `make header`");
}
