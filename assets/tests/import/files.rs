use serde_json::json;
use tierra_assets::ImportErrorKind::{Forbidden, Unreadable};
use tierra_assets::{Importer, Source, load};
use tierra_core::Graphic;

use crate::fixture::*;

#[test]
fn text_as_editors_and_exporters_save_it_loads_like_clean_text() {
    let gltf = Gltf::triangle();
    let uri = data_uri(&[&gltf.bin[..], &[0]].concat());
    let clean = gltf.text(&uri);
    let with_member = |member: &[u8]| {
        let (before, after) = clean.split_once("\"mesh\"").unwrap();
        [before.as_bytes(), member, b", \"mesh\"", after.as_bytes()].concat()
    };
    let variants = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into(),
        format!("\n{clean}\0\0").into(),
        clean.replace("\"count\": 3", "\"count\": 3.0").into(),
        clean.replace("\"2.0\"", "2").into(),
        gltf.text(uri.trim_end_matches('=')).into(),
        gltf.text(&uri.replace('=', "%3D").replace("application/octet-stream", "")).into(),
        with_member(b"\"children\": null"),
        with_member(b"\"mesh\": 7"),
        with_member(b"\"name\": \"caf\xe9\""),
    ];
    for (index, text) in variants.into_iter().enumerate() {
        assert_eq!(positions(&load_bytes(text).unwrap()), TRIANGLE, "variant {index}");
    }
}

#[test]
fn paths_may_have_spaces_escapes_backslashes_and_any_script() {
    let gltf = Gltf::triangle();
    let names = [
        ("a b.bin", "a b.bin"),
        ("a b.bin", "a%20b.bin"),
        ("größe 模型.bin", "größe 模型.bin"),
        ("größe.bin", "gr%C3%B6%C3%9Fe.bin"),
        ("100% #1+2.bin", "100% #1+2.bin"),
        ("data/a.bin", "data\\a.bin"),
        ("a.bin", "./data/../a.bin?v=2"),
    ];
    for (file, uri) in names {
        let folder =
            folder("päths 100%", &[(file, &gltf.bin), ("m.gltf", gltf.text(uri).as_bytes())]);
        assert_eq!(positions(&load(folder.join("m.gltf")).unwrap()), TRIANGLE, "{uri}");
    }
}

#[test]
fn a_model_stays_in_its_folder_unless_another_is_allowed() {
    let gltf = Gltf::triangle();
    let top = folder("confined", &[("shared/a.bin", &gltf.bin), ("model/m.gltf", b"")]);
    let path = top.join("model/m.gltf");
    let mut uris = vec!["../shared/a.bin", "%2e%2e%2fshared/a.bin", "x\\..\\..\\shared\\a.bin"];
    let absolute = top.canonicalize().unwrap().join("shared/a.bin");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&absolute, top.join("model/link.bin")).unwrap();
        uris.extend(["link.bin", absolute.to_str().unwrap()]);
    }
    for uri in uris {
        std::fs::write(&path, gltf.text(uri)).unwrap();
        assert_refused(load(&path), Forbidden, "outside the model's folder");
        let model = Importer::new().allow_folder(top.join("shared")).load(&path);
        assert_eq!(positions(&model.unwrap()), TRIANGLE, "{uri}");
    }
}

#[test]
fn pictures_in_a_textures_folder_beside_the_models_load_and_nothing_else_outside_does() {
    let png = png();
    let files = ["Textures/wood/a.png", "textures/notes.txt", "private/a.png", "a.png", "m/m.glb"];
    let top = folder("beside", &files.map(|file| (file, &png[..])));
    let load_with = |importer: Importer, uri: &str| {
        let glb = Gltf::triangle().textured(json!({"uri": uri})).glb();
        std::fs::write(top.join("m/m.glb"), glb).unwrap();
        importer.load(top.join("m/m.glb"))
    };
    let model = load_with(Importer::new(), "../Textures/wood/a.png").unwrap();
    let image = material(&model).base_color_texture.unwrap().image;
    assert_eq!(model.prefab().assets().get(image).unwrap().width(), 2);

    let mut refused = vec!["../textures/notes.txt", "../textures/../private/a.png", "../a.png"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(top.join("private"), top.join("textures/link")).unwrap();
        refused.push("../textures/link/a.png");
    }
    for uri in refused {
        assert_refused(load_with(Importer::new(), uri), Forbidden, "Importer::allow_folder");
    }
    let confined = Importer::new().base_folder(top.join("m"));
    assert_refused(load_with(confined, "../Textures/wood/a.png"), Forbidden, "wood\" with");
}

#[test]
fn a_model_never_reaches_the_network() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    for uri in [format!("http://{address}/a.bin"), format!("//{address}/a.bin")] {
        let folder = folder("network", &[("m.gltf", Gltf::triangle().text(&uri).as_bytes())]);
        assert_refused(load(folder.join("m.gltf")), Forbidden, "never the network");
    }
    assert!(server.accept().is_err());
}

#[test]
fn bytes_read_other_files_only_from_a_given_folder() {
    let gltf = Gltf::triangle();
    let folder = folder("bytes", &[("a.bin", &gltf.bin)]);
    let source = Source::bytes(folder.join("m.gltf").to_str().unwrap(), gltf.text("a.bin"));
    assert_refused(Importer::new().load(source.clone()), Forbidden, "a.bin");
    assert_eq!(positions(&Importer::new().base_folder(folder).load(source).unwrap()), TRIANGLE);
}

#[test]
fn a_missing_file_is_named_if_the_scene_needs_it() {
    let mut gltf = Gltf::triangle();
    let textured = gltf.textured(json!({"uri": "lost.png"})).glb();
    let unused = gltf.primitive("material", json!(null)).glb();
    let text = gltf.text("lost.bin");
    let folder =
        folder("missing", &[("t.glb", &textured), ("u.glb", &unused), ("b.gltf", text.as_bytes())]);
    assert_refused(load(folder.join("t.glb")), Unreadable, "t.glb: images[0] (lost.png)");
    assert_refused(load(folder.join("b.gltf")), Unreadable, "buffers[0] (lost.bin)");
    assert_refused(load(folder.join("none.glb")), Unreadable, "none.glb");
    assert_refused(load(&folder), Unreadable, "not a regular file");
    load(folder.join("u.glb")).unwrap();
}

#[test]
fn asset_names_follow_the_content_and_not_the_place_or_the_line_ends() {
    let gltf = Gltf::triangle();
    let text = gltf.text("a.bin");
    let mesh_in = |name, text: &str, bin: &[u8]| {
        let folder = folder(name, &[("scene.gltf", text.as_bytes()), ("a.bin", bin)]);
        load(folder.join("scene.gltf")).unwrap().prefab().get::<Graphic>(1).unwrap().mesh()
    };
    let original = mesh_in("names here", &text, &gltf.bin);
    assert_eq!(mesh_in("names there", &text.replace('\n', "\r\n"), &gltf.bin), original);
    assert_ne!(mesh_in("names here", &text, &[0; 36]), original);
    // Save files hold these names, so the hash must never change.
    assert_eq!(
        load_bytes(r#"{"asset":{"version":"2.0"}}"#).unwrap().name(),
        "test.glb@0d62fa6faf38d7fc"
    );
}

#[test]
fn a_given_name_replaces_the_hash() {
    let model =
        Importer::new().name("hero").load(Source::bytes("x.glb", Gltf::triangle().glb())).unwrap();
    assert!(model.prefab().assets().find::<tierra_core::Mesh>("hero/mesh/0").is_some());
}

#[test]
fn a_background_load_gives_the_same_model_or_error() {
    let gltf = Gltf::triangle().textured(json!({"uri": data_uri(&png())})).clone();
    let loading = Importer::new().load_in_background(Source::bytes("test.glb", gltf.glb()));
    while !loading.is_finished() {
        assert!((0.0..=1.0).contains(&loading.progress()));
        std::thread::yield_now();
    }
    assert_eq!(loading.progress(), 1.0);
    assert_eq!(material(&loading.wait().unwrap()), material(&gltf.load()));
    assert_refused(
        Importer::new().load_in_background("no such.glb").wait(),
        Unreadable,
        "no such.glb",
    );
}

#[test]
fn several_images_are_decoded_on_the_pool() {
    let mut gltf = Gltf::triangle();
    gltf.textured(json!({"uri": data_uri(&png())})).set("/materials/0/normalTexture/index", 1);
    let source =
        gltf.push("images", json!({"uri": data_uri(&picture(5, [0; 3], image::ImageFormat::Png))}));
    gltf.push("textures", json!({"source": source}));
    let pool = tierra_core::jobs::Pool::new(2);
    let model =
        Importer::new().pool(pool.clone()).load(Source::bytes("x.glb", gltf.glb())).unwrap();
    let normals = model.prefab().assets().get(material(&model).normal_texture.unwrap().image);
    assert_eq!((normals.unwrap().width(), pool.wakes()), (5, 1));
}
