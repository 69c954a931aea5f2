use tierra_core::{glam::*, *};
use tierra_render::RenderError;

use crate::studio::*;

const WHITE: [u8; 4] = [255; 4];
const CORNERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], WHITE];

fn crisp(image: Handle<Image>) -> Texture {
    let mut texture = Texture::new(image);
    texture.sampler.magnify = Filter::Nearest;
    texture
}

#[test]
fn base_colour_texture_vertex_colour_and_tint_multiply_in_linear_light() {
    let mut studio = Studio::new();
    let mut geometry = square_geometry();
    geometry.colors = vec![Vec4::new(1.0, 0.5, 1.0, 1.0); 4];
    let texture = Texture::new(studio.image(1, &[[188; 4]]));
    let material = studio.add(Material::unlit(Color::linear(0.5, 1.0, 1.0)).with_texture(texture));
    let graphic = Graphic::new(studio.mesh(geometry)).with_material(material);
    studio.spawn(Transform::IDENTITY, graphic.with_tint(Color::linear(1.0, 1.0, 0.25)));
    studio.shoot().expect(0.0, 0.0, [137, 137, 99]);
}

#[test]
fn textures_follow_their_uv_set_transform_and_wrap_mode() {
    let top_left = |edit: fn(&mut Texture)| {
        let mut studio = Studio::new();
        let mut texture = crisp(studio.image(2, &CORNERS));
        edit(&mut texture);
        let mut geometry = square_geometry();
        geometry.uvs[1] = geometry.uvs[0].iter().map(|uv| 1.0 - *uv).collect();
        let material = studio.add(Material::unlit(Color::WHITE).with_texture(texture));
        let graphic = Graphic::new(studio.mesh(geometry)).with_material(material);
        studio.spawn(Transform::from_scale(Vec3::splat(8.0)), graphic);
        studio.shoot().at(-2.0, 2.0)
    };
    assert_eq!(top_left(|_| ()), [255, 0, 0]);
    assert_eq!(top_left(|t| t.uv_set = UvSet::Second), [255; 3]);
    assert_eq!(top_left(|t| t.offset.x = 1.5), [0, 255, 0]);
    assert_eq!(top_left(|t| (t.offset.x, t.sampler.wrap_u) = (1.5, Wrap::Mirror)), [255, 0, 0]);
    assert_eq!(top_left(|t| (t.offset.y, t.sampler.wrap_v) = (2.0, Wrap::Clamp)), [0, 0, 255]);
    assert_eq!(top_left(|t| t.scale = Vec2::new(3.0, 1.0)), [0, 255, 0]);
    // A quarter turn takes (0.25, 0.25) to (0.25, −0.25).
    assert_eq!(top_left(|t| t.rotation = std::f32::consts::FRAC_PI_2), [0, 0, 255]);
}

#[test]
fn a_fine_checkerboard_fades_to_grey_only_with_mipmaps() {
    let pixel = |mipmaps| {
        let mut studio = Studio::new();
        let checks: Vec<_> = (0..256 * 256).map(|i| [((i + i / 256) % 2 * 255) as u8; 4]).collect();
        let mut texture = crisp(studio.image(256, &checks));
        (texture.sampler.minify, texture.sampler.mipmaps) = (Filter::Nearest, mipmaps);
        studio.square([0.0; 3], 3.1, Material::unlit(Color::WHITE).with_texture(texture));
        studio.shoot().at(0.0, 0.0)[0]
    };
    assert_eq!(pixel(Some(Filter::Linear)), 188);
    assert!([0, 255].contains(&pixel(None)));
}

#[test]
fn a_normal_map_tilts_the_same_way_with_and_without_tangents_and_normals() {
    for (tangents, normals, mirror) in [
        (true, true, 1.0),
        (false, true, 1.0),
        (false, false, 1.0),
        (true, true, -1.0),
        (false, true, -1.0),
    ] {
        let mut studio = Studio::new();
        let mut geometry = square_geometry();
        geometry.tangents.resize(if tangents { 4 } else { 0 }, Vec4::new(1.0, 0.0, 0.0, 1.0));
        geometry.normals.truncate(if normals { 4 } else { 0 });
        let mut material = matte(Color::linear(0.5, 0.5, 0.5));
        // (2, 1, 2) / 3: to the right, and up the image.
        material.normal_texture = Some(Texture::new(studio.image(1, &[[212, 170, 212, 255]])));
        let graphic = Graphic::new(studio.mesh(geometry)).with_material(studio.add(material));
        studio.spawn(Transform::from_scale(Vec3::new(4.0 * mirror, 4.0, 4.0)), graphic);
        studio.sun([2.0 * mirror, 1.0, 2.0]);
        studio.shoot().expect(0.0, 0.0, [187; 3]);
    }
}

#[test]
fn emission_occlusion_and_metalness_come_from_their_textures() {
    let mut studio = Studio::new();
    studio.environment().ambient = [std::f32::consts::PI; 3].into();
    let texture = Some(Texture::new(studio.image(1, &[[64, 0, 255, 255]])));
    let mut glowing =
        matte(Color::BLACK).with_metallic(1.0).with_emissive(Color::linear(1.0, 1.0, 0.25));
    (glowing.emissive_texture, glowing.emissive_strength) = (texture, 2.0);
    let (mut occluded, mut metal) = (matte(Color::WHITE), matte(Color::BLACK).with_metallic(1.0));
    occluded.occlusion_texture = texture;
    // Smooth black plastic reflects 4%, rough plastic less, and black metal nothing.
    metal.metallic_roughness_texture = Some(Texture::new(studio.image(1, &[[255, 0, 0, 255]])));
    for (x, material) in [(-2.0, glowing), (0.0, occluded), (2.0, metal)] {
        studio.square([x, 0.0, 0.0], 1.0, material);
    }
    let photo = studio.shoot();
    photo.expect(-2.0, 0.0, [90, 0, 188]);
    photo.expect(0.0, 0.0, [137; 3]);
    photo.expect(2.0, 0.0, [56; 3]);
}

#[test]
fn a_mask_cuts_holes_and_blending_runs_from_far_to_near() {
    let mut studio = Studio::new();
    let see_through =
        |color: Color, alpha, mode| Material::unlit(color.with_alpha(alpha)).with_alpha_mode(mode);
    let near = studio.square([0.0, 0.0, 2.0], 1.0, see_through(RED, 0.5, AlphaMode::Blend));
    studio.square([0.0, 0.0, 1.0], 1.0, see_through(GREEN, 0.5, AlphaMode::Blend));
    studio.square([-2.0, 0.0, 0.0], 1.0, see_through(RED, 0.4, AlphaMode::Mask));
    studio.square([2.0, 0.0, 0.0], 1.0, see_through(RED, 0.6, AlphaMode::Mask));
    studio.square([2.0, 0.0, 1.0], 1.0, see_through(BLUE, 0.5, AlphaMode::Add));
    studio.square([0.0, 2.0, 0.0], 1.0, see_through(RED, 0.0, AlphaMode::Opaque));
    let photo = studio.shoot();
    photo.expect(0.0, 0.0, [188, 137, 0]);
    photo.expect(-2.0, 0.0, [0; 3]);
    photo.expect(2.0, 0.0, [255, 0, 188]);
    photo.expect(0.0, 2.0, [255, 0, 0]);
    studio.world.set_translation(near, Vec3::NEG_Z * 50.0).unwrap();
    studio.shoot().expect(0.0, 0.0, [137, 188, 0]);
}

#[test]
fn back_faces_show_only_if_double_sided_and_are_then_lit_from_their_own_side() {
    for (double_sided, mirror, expected) in [(false, 1.0, 0), (true, 1.0, 187), (true, -1.0, 187)] {
        let mut studio = Studio::new();
        let mut material = matte(Color::linear(0.5, 0.5, 0.5));
        material.double_sided = double_sided;
        let square = studio.square([0.0; 3], 1.0, material);
        let away = Transform::from_rotation(Quat::from_rotation_y(std::f32::consts::PI));
        studio.world.set_transform(square, away.with_scale(Vec3::new(mirror, 1.0, 1.0))).unwrap();
        studio.sun([0.0, 0.0, 1.0]);
        studio.shoot().expect(0.0, 0.0, [expected; 3]);
    }
}

#[test]
fn mirrored_instances_show_their_outer_faces_correctly_lit() {
    let mut studio = Studio::new();
    let ball =
        Graphic::new(studio.add(Mesh::sphere(12))).with_material(studio.add(matte(Color::WHITE)));
    let mirror = Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let tops = [(-2.0, 0), (0.0, 1), (2.0, 2)].map(|(y, mirrors)| {
        let top = studio.world.spawn(Transform::from_xyz(0.0, y, 0.0)).unwrap();
        let parent =
            (0..mirrors).fold(top, |parent, _| studio.world.spawn_child(parent, mirror).unwrap());
        let child =
            studio.world.spawn_child(parent, Transform::from_scale(Vec3::splat(1.9))).unwrap();
        studio.world.insert(child, ball).unwrap();
        top
    });
    studio.sun([1.0, 0.0, 1.0]);
    for flipped in [None, Some(tops[1]), Some(tops[0])] {
        flipped.inspect(|&top| studio.world.set_scale(top, mirror.scale).unwrap());
        let photo = studio.shoot();
        assert!(photo.at(0.6, -2.0)[0] > 240 && photo.at(-0.6, -2.0)[0] < 150);
        for (x, y) in [-0.6, 0.0, 0.6].into_iter().flat_map(|x| [(x, 0.0), (x, 2.0)]) {
            photo.expect(x, y, photo.at(x, -2.0));
        }
    }
}

#[test]
fn points_lines_and_wireframes_cover_only_their_own_pixels() {
    let drawn = |topology, wireframe| {
        let mut studio = Studio::new();
        let mut geometry = Geometry::new(
            [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]].map(|[x, y]| Vec3::new(x, y, 0.0) + 0.06).into(),
        );
        geometry.topology = topology;
        geometry.indices = (topology == Topology::Lines).then(|| vec![0, 1]);
        let mut material = Material::unlit(Color::WHITE);
        material.wireframe = wireframe;
        let graphic = Graphic::new(studio.mesh(geometry)).with_material(studio.add(material));
        studio.spawn(Transform::IDENTITY, graphic);
        studio.shoot().drawn()
    };
    assert_eq!(drawn(Topology::Points, false), 3);
    assert!((15..=17).contains(&drawn(Topology::Lines, false)));
    assert!((44..=50).contains(&drawn(Topology::Triangles, true)));
    assert!((120..=136).contains(&drawn(Topology::Triangles, false)));
}

#[test]
fn sprites_of_one_atlas_are_one_draw_call_even_when_flipped() {
    let mut studio = Studio::new();
    let atlas = studio.image(2, &CORNERS);
    let material = studio.add(Material::sprite(atlas).with_texture(crisp(atlas)));
    let parent = studio.world.spawn(Transform::from_xyz(-3.0, 0.0, 0.0)).unwrap();
    for cell in 0..4 {
        let sprite = studio.add(Sprite::new(material, Rect::cell(2, 2, cell), Vec2::ONE));
        let place = Transform::from_xyz(2.0 * cell as f32, 0.0, cell as f32);
        let flip = Vec3::new(if cell % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0);
        let child = studio.world.spawn_child(parent, place.with_scale(flip)).unwrap();
        studio.world.insert(child, Graphic::new(sprite)).unwrap();
    }
    let whole =
        studio.add(Sprite::new(material, Rect::FULL, Vec2::new(4.0, 2.0)).with_pivot(Vec2::ZERO));
    studio.spawn(Transform::from_xyz(0.0, 3.0, 0.0), Graphic::new(whole));
    let photo = studio.shoot();
    for (cell, [r, g, b, _]) in CORNERS.into_iter().enumerate() {
        photo.expect(2.0 * cell as f32 - 3.0, 0.0, [r, g, b]);
        photo.expect(1.0 + 2.0 * (cell % 2) as f32, 2.5 - (cell / 2) as f32, [r, g, b]);
    }
    assert_eq!((photo.drawn(), studio.renderer.stats().draw_calls), (12 * 64, 1));
}

#[test]
fn a_games_own_shader_draws_and_a_broken_one_is_named_while_the_rest_is_drawn() {
    let mut studio = Studio::new();
    let source = "fn shade(given: Surface) -> Surface {
        var surface = given;
        surface.color = select(material.parameters[0], material.parameters[1], surface.uv.x > 0.5);
        return surface;
    }";
    let shader = studio.world.assets_mut().insert("halves", Shader::new(source));
    let mut material = Material::unlit(Color::WHITE).with_shader(shader);
    material.parameters[..2].copy_from_slice(&[RED, BLUE].map(|color| color.to_array().into()));
    studio.square([0.0; 3], 4.0, material);
    studio.square([0.0, 3.0, 0.0], 1.0, Material::unlit(GREEN));
    let photo = studio.shoot();
    assert_eq!([photo.at(-1.0, 0.0), photo.at(1.0, 0.0)], [[255, 0, 0], [0, 0, 255]]);

    studio.world.assets_mut().insert("halves", Shader::new(source.replace("uv.x", "nonsense")));
    let Err(RenderError::Shader { name, message }) = studio.render() else { panic!("it compiled") };
    assert!(
        name == "halves" && message.contains("nonsense") && message.contains(":3:"),
        "{message}"
    );
    assert_eq!(Photo::of(&studio.picture).drawn(), 64);

    studio.world.assets_mut().insert("halves", Shader::new(source));
    assert!(studio.shoot() == photo);
}
