//! Imports run one way. These tests read the source.

mod imports;

use std::{collections::BTreeMap, fs, path::Path};

use imports::{Crate, Module};

/// The library sources of the workspace, relative to this package.
const SOURCES: [&str; 7] = [
    "src",
    "../addons/src",
    "../assets/src",
    "../derive/src",
    "../jobs/src",
    "../render/src",
    "../src",
];

fn module(path: &str) -> Module {
    path.split_whitespace().map(String::from).collect()
}

fn read_crate(source: &str) -> Crate {
    fn visit(folder: &Path, module: &Module, files: &mut BTreeMap<Module, String>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let child = [module.clone(), vec![name.into()]].concat();
            if path.is_dir() {
                visit(&path, &child, files);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let own = if matches!(name, "lib" | "mod") { module.clone() } else { child };
                files.insert(own, fs::read_to_string(&path).unwrap());
            }
        }
    }

    let mut files = BTreeMap::new();
    visit(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), &Vec::new(), &mut files);
    Crate::new(&files)
}

#[test]
fn no_module_imports_a_later_layer() {
    for (source, folders) in
        [("src", &["", "base", "ecs", "tree"][..]), ("../addons/src", &["", "actions"])]
    {
        let whole = read_crate(source);
        for folder in folders {
            assert_eq!(
                whole.imports_of_later_layers(&module(folder)),
                [""; 0],
                "in {source}/{folder}"
            );
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let pairs = SOURCES.iter().flat_map(|source| {
        read_crate(source).mutual_imports().into_iter().map(move |pair| format!("{source}: {pair}"))
    });
    assert_eq!(pairs.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn imports_are_followed_through_reexports_and_paths_but_not_comments() {
    let files = [
        ("", "mod low; mod high; pub use high::Top;"),
        ("low", "mod a; mod b; pub use {a::A, b::B as Bee};"),
        ("low a", "use super::Bee; // use crate::high::Top;\npub struct A;"),
        ("low b", "pub struct B(crate::low::A, crate::Top);"),
        ("high", "use crate::low::{self, A}; pub struct Top(A);"),
    ];
    let made_up = Crate::new(&files.map(|(path, text)| (module(path), text.into())).into());
    assert_eq!(made_up.imports_of_later_layers(&module("")), ["low::b imports high"]);
    assert_eq!(made_up.mutual_imports(), ["low::a and low::b"]);
}
