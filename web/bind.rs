//! `tierra-bind web|node PROGRAM.wasm FOLDER` writes a program, and the JavaScript that starts it, to a folder.

use std::{env, error::Error};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, mut bindgen) = (Vec::from_iter(env::args().skip(1)), Bindgen::new());
    let [host, program, folder] = &arguments[..] else {
        return Err("usage: tierra-bind web|node PROGRAM.wasm FOLDER".into());
    };
    match host.as_str() {
        "web" => bindgen.web(true)?.omit_default_module_path(false).remove_name_section(true),
        "node" => bindgen.nodejs(true)?,
        _ => return Err(format!("`{host}` is neither `web` nor `node`").into()),
    };
    Ok(bindgen.input_path(program).generate(folder)?)
}
