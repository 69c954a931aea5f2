//! What a single node carries: its transform, instances, camera and light.

use tierra_core::glam::{Affine3A, DQuat, DVec3, Mat4, Quat};
use tierra_core::{Camera, Light, Transform};

use super::accessor::Rows;
use super::document::Document;
use super::schema::{self, Attributes, Node, check_finite};
use crate::error::{At, Result, fail};
use crate::limits::check_limit;

/// Roughly what a prefab keeps for each node.
const NODE_BYTES: usize = 256;

pub fn transform(document: &Document, index: usize) -> Result<Transform> {
    let Node { matrix, translation, rotation, scale, .. } = &document.root.nodes[index];
    // Some exporters write an identity matrix beside the parts that they mean.
    let Some(matrix) = matrix.filter(|matrix| *matrix != Mat4::IDENTITY.to_cols_array()) else {
        return from_parts(*translation, *rotation, *scale);
    };
    check_finite(&[&matrix], "the matrix")?;
    let matrix = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
    if let Some(transform) = Transform::from_affine(matrix) {
        return Ok(transform);
    }
    document.warnings.add(format_args!("nodes[{index}]: the shear in its matrix is dropped"));
    let transform = without_shear(matrix);
    from_parts(transform.translation.into(), transform.rotation.into(), transform.scale.into())
}

/// Decomposes as other loaders do: as if the axes were at right angles.
fn without_shear(matrix: Affine3A) -> Transform {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.as_dvec3());
    let mirror = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
    let [along_x, along_y, along_z] = [x * mirror, y, z].map(DVec3::normalize_or_zero);
    Transform {
        translation: matrix.translation.into(),
        rotation: DQuat::from_rotation_axes(along_x, along_y, along_z).as_quat(),
        scale: DVec3::new(x.length() * mirror, y.length(), z.length()).as_vec3(),
    }
}

fn from_parts(translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3]) -> Result<Transform> {
    check_finite(&[&translation, &rotation, &scale], "the transform")?;
    Ok(Transform { translation: translation.into(), rotation: unit(rotation), scale: scale.into() })
}

/// Normalises in `f64`, which gives the same bits on every machine. Zero means no rotation.
pub fn unit(rotation: [f32; 4]) -> Quat {
    let length = rotation.iter().map(|&part| f64::from(part) * f64::from(part)).sum::<f64>().sqrt();
    match length > 0.0 {
        true => Quat::from_array(rotation.map(|part| (f64::from(part) / length) as f32)),
        false => Quat::IDENTITY,
    }
}

/// The transforms of EXT_mesh_gpu_instancing.
pub fn instances(
    document: &Document,
    attributes: &Attributes,
    nodes_so_far: usize,
) -> Result<Vec<Transform>> {
    let mut count = 0;
    for (name, &accessor) in attributes {
        if ["TRANSLATION", "ROTATION", "SCALE"].contains(&name.as_str()) {
            count = count.max(document.accessor(accessor).at(name)?.count);
        } else {
            document.warnings.add(format_args!("the instance attribute {name} is ignored"));
        }
    }
    // With only custom attributes, all instances would coincide.
    let count = if count == 0 && !attributes.contains_key("TRANSLATION") { 1 } else { count };
    let nodes = count.saturating_add(nodes_so_far) as u64;
    check_limit(nodes, "nodes", document.budget.limits.nodes, "nodes")?;
    document.budget.spend(count, NODE_BYTES)?;

    fn read<const N: usize>(
        document: &Document,
        accessor: Option<&usize>,
        count: usize,
        absent: [f32; N],
    ) -> Result<Vec<[f32; N]>> {
        let Some(&accessor) = accessor else { return Ok(vec![absent; count]) };
        // The longest attribute sets the count, so nothing else vouches for its length.
        let longest = document.accessor(accessor)?.count == count;
        document.floats(accessor, if longest { Rows::All } else { Rows::First(count) })
    }
    let translations = read(document, attributes.get("TRANSLATION"), count, [0.0; 3])?;
    let rotations = read(document, attributes.get("ROTATION"), count, Quat::IDENTITY.into())?;
    let scales = read(document, attributes.get("SCALE"), count, [1.0; 3])?;
    (0..count).map(|i| from_parts(translations[i], rotations[i], scales[i])).collect()
}

/// The camera is inactive, so that spawning a model does not take over the screen.
pub fn camera(source: &schema::Camera) -> Result<Camera> {
    let mut camera = match (source.kind.as_str(), &source.perspective, &source.orthographic) {
        ("perspective", Some(lens), _) => Camera::perspective(lens.yfov).with_range(
            lens.znear,
            lens.zfar.filter(|&far| far > lens.znear).unwrap_or(f32::INFINITY),
        ),
        ("orthographic", _, Some(lens)) => {
            Camera::orthographic(2.0 * lens.ymag).with_range(lens.znear, lens.zfar)
        }
        (kind, ..) => fail!(Malformed, "a camera of type {kind:?} lacks its parameters"),
    };
    check_finite(&[&[camera.vertical_fov, camera.height, camera.near]], "a parameter")?;
    camera.active = false;
    Ok(camera)
}

pub fn light(source: &schema::Light) -> Result<Light> {
    let &schema::Light { color, intensity, ref spot, .. } = source;
    let cone = [spot.inner_cone_angle, spot.outer_cone_angle];
    check_finite(&[&[intensity], &cone], "a parameter")?;
    // Exporters write 0 for a range without end.
    let range = source.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY);
    let light = match source.kind.as_str() {
        "directional" => Light::directional(intensity),
        "point" => Light::point(intensity, range),
        "spot" => Light::spot(intensity, range).with_cone(cone[0], cone[1]),
        kind => fail!(Malformed, "{kind:?} is not a type of light"),
    };
    Ok(light.with_color(color.opaque()))
}
