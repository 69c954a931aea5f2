//! Materials, textures and samplers.

use std::collections::BTreeMap;

use tierra_core::{
    AlphaMode, Filter, Finish, Handle, Image, Material, Sampler, Texture, UvSet, Wrap,
};

use super::document::Document;
use super::schema::{self, TextureInfo, check_finite, item};
use crate::error::{At, Result};

/// The images that could be decoded, by their index in the file.
pub type Images = BTreeMap<usize, Handle<Image>>;

fn textures(material: &schema::Material) -> impl Iterator<Item = &TextureInfo> {
    let (pbr, more) = (&material.pbr_metallic_roughness, &material.extensions);
    [
        &pbr.base_color_texture,
        &material.normal_texture,
        &pbr.metallic_roughness_texture,
        &material.emissive_texture,
        &material.occlusion_texture,
        &more.specular.specular_texture,
        &more.specular.specular_color_texture,
        &more.transmission.transmission_texture,
        &more.clearcoat.clearcoat_texture,
        &more.clearcoat.clearcoat_roughness_texture,
        &more.clearcoat.clearcoat_normal_texture,
    ]
    .into_iter()
    .flatten()
}

fn texcoord(info: &TextureInfo) -> usize {
    info.extensions.transform.tex_coord.unwrap_or(info.tex_coord)
}

/// The indices of the images that a material shows.
pub fn images(document: &Document, material: &schema::Material) -> Result<Vec<usize>> {
    let source =
        |info: &TextureInfo| Ok(item(&document.root.textures, info.index, "textures")?.image());
    textures(material).filter_map(|info| source(info).transpose()).collect()
}

/// The two `TEXCOORD` sets that meshes keep for this material: 0 and 1, unless it leaves one of
/// them unused and wants a later one.
pub fn uv_sets(material: &schema::Material) -> [usize; 2] {
    let used = |set| textures(material).any(|info| texcoord(info) == set);
    let mut sets = [0, 1];
    for wanted in textures(material).map(texcoord) {
        if !sets.contains(&wanted)
            && let Some(unused) = sets.iter_mut().rev().find(|set| !used(**set))
        {
            *unused = wanted;
        }
    }
    sets
}

pub fn convert(
    document: &Document,
    source: &schema::Material,
    images: &Images,
) -> Result<Material> {
    let pbr = &source.pbr_metallic_roughness;
    let sets = uv_sets(source);
    let texture = |info: &Option<TextureInfo>| match info {
        Some(info) => convert_texture(document, info, sets, images),
        None => Ok(None),
    };
    let mut material = Material::new(pbr.base_color_factor.0.into());
    material.base_color_texture = texture(&pbr.base_color_texture)?;
    material.metallic = pbr.metallic_factor;
    material.roughness = pbr.roughness_factor;
    material.metallic_roughness_texture = texture(&pbr.metallic_roughness_texture)?;
    material.normal_texture = texture(&source.normal_texture)?;
    material.normal_scale = source.normal_texture.as_ref().and_then(|it| it.scale).unwrap_or(1.0);
    material.occlusion_texture = texture(&source.occlusion_texture)?;
    material.occlusion_strength =
        source.occlusion_texture.as_ref().and_then(|it| it.strength).unwrap_or(1.0);
    material.emissive = source.emissive_factor.opaque();
    material.emissive_strength = source.extensions.emissive.emissive_strength;
    material.emissive_texture = texture(&source.emissive_texture)?;
    material.alpha_mode = match source.alpha_mode.as_deref() {
        None | Some("OPAQUE") => AlphaMode::Opaque,
        Some("MASK") => AlphaMode::Mask,
        Some("BLEND") => AlphaMode::Blend,
        Some(other) => {
            document.warnings.add(format_args!("the alphaMode {other:?} is read as OPAQUE"));
            AlphaMode::Opaque
        }
    };
    material.alpha_cutoff = source.alpha_cutoff;
    material.double_sided = source.double_sided;
    material.unlit = source.extensions.unlit.is_some();

    material.finish = convert_finish(&source.extensions, texture)?;
    let Material { metallic, roughness, normal_scale, occlusion_strength, .. } = material;
    let factors =
        [metallic, roughness, normal_scale, occlusion_strength, material.emissive_strength];
    check_finite(&[&factors], "a factor")?;
    Ok(material)
}

fn convert_finish(
    source: &schema::MaterialExtensions,
    texture: impl Fn(&Option<TextureInfo>) -> Result<Option<Texture>>,
) -> Result<Finish> {
    let schema::MaterialExtensions { ior, specular, transmission, clearcoat, .. } = source;
    let mut finish = Finish::default();
    finish.ior = ior.ior;
    finish.specular = specular.specular_factor;
    finish.specular_texture = texture(&specular.specular_texture)?;
    finish.specular_color = specular.specular_color_factor.opaque();
    finish.specular_color_texture = texture(&specular.specular_color_texture)?;
    finish.transmission = transmission.transmission_factor;
    finish.transmission_texture = texture(&transmission.transmission_texture)?;
    finish.clearcoat = clearcoat.clearcoat_factor;
    finish.clearcoat_texture = texture(&clearcoat.clearcoat_texture)?;
    finish.clearcoat_roughness = clearcoat.clearcoat_roughness_factor;
    finish.clearcoat_roughness_texture = texture(&clearcoat.clearcoat_roughness_texture)?;
    finish.clearcoat_normal_texture = texture(&clearcoat.clearcoat_normal_texture)?;
    finish.clearcoat_normal_scale =
        clearcoat.clearcoat_normal_texture.as_ref().and_then(|it| it.scale).unwrap_or(1.0);
    let coat = [finish.clearcoat, finish.clearcoat_roughness, finish.clearcoat_normal_scale];
    check_finite(&[&[finish.ior, finish.specular, finish.transmission], &coat], "a factor")?;
    Ok(finish)
}

fn convert_texture(
    document: &Document,
    info: &TextureInfo,
    uv_sets: [usize; 2],
    images: &Images,
) -> Result<Option<Texture>> {
    let place = format!("textures[{}]", info.index);
    let source = item(&document.root.textures, info.index, "textures")?;
    let Some(&image) = source.image().and_then(|image| images.get(&image)) else {
        document
            .warnings
            .add(format_args!("{place} has no image in a format that is read, and is left out"));
        return Ok(None);
    };
    let mut texture = Texture::new(image);
    if let Some(sampler) = source.sampler {
        texture.sampler =
            convert_sampler(item(&document.root.samplers, sampler, "samplers").at(&place)?);
    }
    match uv_sets.iter().position(|&set| set == texcoord(info)) {
        Some(0) => {}
        Some(_) => texture.uv_set = UvSet::Second,
        None => {
            document.warnings.add(format_args!("{place} needs a third UV set and gets the first"))
        }
    }
    let transform = &info.extensions.transform;
    check_finite(
        &[&transform.offset, &[transform.rotation], &transform.scale],
        "a texture transform",
    )?;
    texture.offset = transform.offset.into();
    texture.rotation = transform.rotation;
    texture.scale = transform.scale.into();
    Ok(Some(texture))
}

/// The numbers are OpenGL's. Any other gets the default, as in other loaders.
fn convert_sampler(source: &schema::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    let wrap = |mode| match mode {
        Some(33071) => Wrap::Clamp,
        Some(33648) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let mut sampler = Sampler::default();
    sampler.magnify = if source.mag_filter == Some(9728) { Nearest } else { Linear };
    (sampler.minify, sampler.mipmaps) = match source.min_filter {
        Some(9728) => (Nearest, None),
        Some(9729) => (Linear, None),
        Some(9984) => (Nearest, Some(Nearest)),
        Some(9985) => (Linear, Some(Nearest)),
        Some(9986) => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    (sampler.wrap_u, sampler.wrap_v) = (wrap(source.wrap_s), wrap(source.wrap_t));
    sampler
}
