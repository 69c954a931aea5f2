use glam::{Affine3A, Quat, Vec3};

use super::*;
use crate::Handle;

fn triangle() -> Geometry {
    Geometry::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y])
}

#[test]
fn broken_geometry_is_refused_with_its_cause() {
    let refusal = |edit: fn(&mut Geometry)| {
        let mut geometry = triangle();
        edit(&mut geometry);
        Primitive::new(geometry, None).unwrap_err().to_string()
    };
    assert!(refusal(|g| g.indices = Some(vec![0, 1, 3])).contains("index 3 is out of range"));
    assert!(refusal(|g| g.indices = Some(vec![0, 1])).contains("whole number of Triangles"));
    assert!(refusal(|g| g.normals = vec![Vec3::Z]).contains("1 normals for 3 vertices"));
    assert!(refusal(|g| g.joints = vec![[0; 4]; 3]).contains("0 sets of joint weights"));
    assert!(refusal(|g| g.positions[2].x = f32::NAN).contains("vertex 2 are not finite"));
}

#[test]
fn vertices_are_morphed_and_then_skinned_with_normalised_weights() {
    let mut geometry = triangle();
    geometry.morph_targets =
        vec![MorphTarget { positions: vec![Vec3::X; 3], ..Default::default() }];
    geometry.joints = vec![[0, 1, 999, 0]; 3];
    geometry.weights = vec![[3.0, 1.0, 0.0, 0.0]; 3];
    let mesh = Mesh::new([Primitive::new(geometry, None).unwrap()]);
    assert_eq!(mesh.joint_count(), 2);
    let joints = [Affine3A::from_scale(Vec3::splat(2.0)), Affine3A::from_translation(Vec3::Z)];
    let ignored = Affine3A::from_translation(Vec3::splat(100.0));
    let posed = mesh.primitives()[0].posed_positions(&ignored, &[0.5], &joints).next();
    assert_eq!(posed, Some(Vec3::new(0.875, 0.0, 0.25)));
}

#[test]
fn posed_bounds_hold_every_posed_vertex() {
    let mut state = 1_u32;
    let mut number = move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 22) as f32 - 2.0
    };
    let mut vector = move || Vec3::new(number(), number(), number());
    for case in 0..200 {
        let mut geometry = Geometry::new((0..6).map(|_| vector()).collect());
        let positions = (0..6).map(|_| vector()).collect();
        geometry.morph_targets = vec![MorphTarget { positions, ..Default::default() }];
        geometry.joints = (0..6).map(|i| [i % 4, (i + 1) % 4, 0, 0]).collect();
        geometry.weights = (0..6).map(|_| vector().abs().extend(0.0).to_array()).collect();
        let mesh = Mesh::new([geometry, triangle()].map(|g| Primitive::new(g, None).unwrap()));
        let [world, joints @ ..] = [(); 5].map(|()| {
            let rotation = Quat::from_scaled_axis(vector());
            Affine3A::from_scale_rotation_translation(vector(), rotation, vector() * 9.0)
        });
        let (weights, joints) = ([vector().x], &joints[..case % 5]);
        let bounds = mesh.posed_bounds(&world, &weights, joints).grown(Vec3::splat(1e-4));
        for primitive in mesh.primitives() {
            let mut posed = primitive.posed_positions(&world, &weights, joints);
            assert!(posed.all(|point| bounds.contains(point)), "case {case}");
        }
    }
}

#[test]
fn levels_of_detail_start_strictly_past_their_thresholds() {
    let mut mesh = Mesh::cube();
    for threshold in [0.5, 0.1, 0.3, 0.2] {
        mesh.add_lod(threshold, Some(Handle::named("coarse")));
    }
    assert!(mesh.remove_lod(0.2).is_some());
    let levels = |mesh: &Mesh| [0.0, 0.1, 0.11, 0.5, 0.6].map(|measure| mesh.select_lod(measure));
    assert_eq!(levels(&mesh), [None, None, Some(0), Some(1), Some(2)]);
    mesh.set_lod_metric(LodMetric::ScreenCoverage);
    assert_eq!(levels(&mesh), [Some(0), Some(1), Some(1), None, None]);
}

#[test]
fn generated_shapes_wind_counter_clockwise_around_their_normals() {
    for mesh in [Mesh::cube(), Mesh::plane(), Mesh::quad(), Mesh::sphere(6)] {
        let geometry = mesh.primitives()[0].geometry();
        for corners in geometry.indices.as_ref().unwrap().chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|i| geometry.positions[corners[i] as usize]);
            assert!((b - a).cross(c - a).dot(geometry.normals[corners[0] as usize]) > -1e-6);
        }
    }
}

#[test]
fn depth_runs_from_one_at_the_near_plane_to_zero_at_the_far() {
    for camera in [Camera::default(), Camera::orthographic(2.0)] {
        let clip = camera.with_range(2.0, 10.0).clip_from_view(1.5);
        let depth = |distance: f32| clip.project_point3(Vec3::NEG_Z * distance).z;
        assert!((depth(2.0) - 1.0).abs() < 1e-6 && depth(10.0).abs() < 1e-6);
    }
    assert!(Camera::default().clip_from_view(1.0).is_finite());
}

#[test]
fn an_image_must_have_four_values_for_each_pixel() {
    assert!(Image::new(2, 1, Pixels::Rgba8(vec![0; 8])).is_ok());
    assert!(Image::new(2, 1, Pixels::Rgba8(vec![0; 6])).is_err());
    assert!(Image::new(0, 1, Pixels::Rendered).is_err());
}
