use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

#[test]
fn a_shader_gets_the_time_and_each_instances_values_in_one_batch() {
    let mut studio = Studio::new();
    let shader = studio.add(Shader::new(
        "fn shade(given: Surface) -> Surface { var it = given; it.color = vec4(it.values.xy, it.time, 1.0); return it; }",
    ));
    let plain =
        studio.square([-2.0, 0.0, 0.0], 1.0, Material::unlit(Color::WHITE).with_shader(shader));
    let graphic = *studio.world.get::<Graphic>(plain).unwrap();
    let own = studio.world.spawn((graphic, ShaderValues(Vec4::X))).unwrap();
    let parent = studio.spawn(Transform::from_xyz(2.0, 0.0, 0.0), ShaderValues(Vec4::Y));
    studio.world.spawn_child(parent, graphic).unwrap();
    let photo = studio.after(0.25);
    [(-2.0, [0.0, 0.0, 0.25]), (0.0, [1.0, 0.0, 0.25]), (2.0, [0.0, 1.0, 0.25])]
        .into_iter()
        .for_each(|(x, color)| photo.expect(x, 0.0, srgb(color)));
    assert_eq!(studio.renderer.stats().draw_calls, 1);

    studio.world.remove::<ShaderValues>(own).unwrap();
    studio.world.get_mut::<ShaderValues>(parent).unwrap().0.x = 0.5;
    let photo = studio.after(0.25);
    photo.expect(0.0, 0.0, srgb([0.0, 0.0, 0.5]));
    photo.expect(2.0, 0.0, srgb([0.5, 1.0, 0.5]));
}

#[test]
fn a_shader_moves_a_mesh_into_view_and_its_shadow_with_it() {
    let mut studio = Studio::new();
    *studio.renderer.settings_mut() = RenderSettings::PLAIN.with_shadows(1, 1024);
    studio.square([0.0; 3], 8.0, matte(Color::WHITE));
    studio.sun([1.0, 0.0, 1.0]);
    studio.environment().shadow_distance = 12.0;
    let source = "fn displace(point: MeshPoint) -> MeshPoint { var it = point; it.position.y -= it.values.x * it.time; return it; }";
    let shader = studio.add(Shader::new(source).displacing(20.0));
    let flag = studio.square([1.0, 20.0, 2.0], 1.0, Material::unlit(RED).with_shader(shader));
    studio.world.insert(flag, ShaderValues(Vec4::X * 38.0)).unwrap();
    let photo = studio.after(0.5);
    photo.expect(1.0, 1.0, [255, 0, 0]);
    photo.expect(-1.0, 1.0, [0; 3]);
    assert_eq!(photo.pixels.iter().filter(|it| it[0] < 150).count(), 8 * 8);
}

#[test]
fn a_mistake_in_a_shader_is_found_without_a_device() {
    let error =
        check_shader("waves", &Shader::new("fn shade(it: Surface) -> Surface {\n return wave;\n}"))
            .unwrap_err()
            .to_string();
    assert!(error.contains("waves") && error.contains(":2:"), "{error}");
    let unbounded = Shader::new("fn displace(it: MeshPoint) -> MeshPoint { return it; }");
    assert!(check_shader("wind", &unbounded).unwrap_err().to_string().contains("displacing"));
}
