use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use tierra_core::*;
use tierra_render::{wgpu, *};

use crate::studio::*;

fn scene() -> Studio {
    let mut studio = Studio::new();
    let texture = Texture::new(studio.image(1, &[[200, 100, 50, 255]]));
    studio.square([0.0; 3], 4.0, matte(Color::WHITE).with_texture(texture));
    studio.sun([0.0, 0.0, 1.0]);
    studio
}

#[test]
fn resizing_to_zero_and_back_gives_the_same_picture() {
    let mut studio = scene();
    *studio.renderer.settings_mut() = RenderSettings::default().with_shadows(2, 256);
    studio.picture = Offscreen::new(gpu(), 640, 480).unwrap();
    let before = studio.shoot();
    for [width, height] in [[0, 0], [0, 480], [1, 1]] {
        studio.picture = Offscreen::new(gpu(), width, height).unwrap();
        assert_eq!(studio.render().unwrap().graphics, u64::from(width));
    }
    studio.picture = Offscreen::new(gpu(), 640, 480).unwrap();
    assert!(before.drawn() > 0 && studio.shoot() == before);
}

#[test]
fn a_lost_device_is_noticed_and_its_replacement_draws_the_same_picture() {
    let mut studio = scene();
    let doomed = Gpu::new().unwrap();
    studio.renderer.set_device(doomed.device(), doomed.queue());
    studio.picture = Offscreen::new(&doomed, SIDE, SIDE).unwrap();
    let before = studio.shoot();
    assert!(!doomed.is_lost());

    doomed.device().destroy();
    // A frame can be under way when the loss strikes, with things to upload.
    let late = studio.square([1.0; 3], 1.0, Material::default());
    assert!(matches!(studio.render(), Err(RenderError::Device(_))));
    assert!(doomed.is_lost());

    studio.world.despawn(late).unwrap();
    studio.renderer.set_device(gpu().device(), gpu().queue());
    studio.picture = Offscreen::new(gpu(), SIDE, SIDE).unwrap();
    assert!(before.drawn() > 0 && studio.shoot() == before);
}

/// Draws into a texture of the host's own, and reads its bytes.
pub fn draw_as_host(
    (device, queue): &(wgpu::Device, wgpu::Queue),
    format: wgpu::TextureFormat,
    draw: impl FnOnce(&Target),
) -> Photo {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    draw(&Target::new(&texture.create_view(&Default::default())));
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let size = u64::from(SIDE * SIDE * 4);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * 4), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    Photo::from_rgba(&buffer.get_mapped_range(..).unwrap(), SIDE)
}

#[test]
fn a_hosts_target_gets_the_same_colours_whether_or_not_its_format_is_srgb() {
    let mut studio = scene();
    *studio.environment() = Environment::plain(Color::srgb8(32, 40, 64));
    let (expected, host) = (studio.shoot(), device_with(Default::default()));
    let mut renderer = Renderer::new(&host.0, &host.1).with_settings(RenderSettings::PLAIN);
    for format in [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Rgba8UnormSrgb] {
        let photo = draw_as_host(&host, format, |target| {
            renderer.render(&studio.world, target).unwrap();
        });
        assert_eq!(photo.differences(&expected, 1), 0, "{format:?}");
    }
    draw_as_host(&host, wgpu::TextureFormat::Rgba8Uint, |target| {
        assert!(matches!(renderer.render(&studio.world, target), Err(RenderError::Target(_))));
    });
}

#[test]
fn what_exceeds_the_devices_limits_is_shrunk_or_named() {
    let host = device_with(wgpu::Limits {
        max_texture_dimension_2d: 256,
        max_buffer_size: 1 << 18,
        ..Default::default()
    });
    let mut studio = Studio::new();
    let wide = Texture::new(studio.image(300, &[[0, 255, 0, 255]; 600]));
    studio.square([0.0; 3], 1.0, Material::unlit(Color::WHITE).with_texture(wide));
    let dense = studio.world.assets_mut().insert("dense", Mesh::sphere(128));
    studio.spawn(Transform::from_xyz(2.0, 0.0, 0.0), Graphic::new(dense));
    let photo = draw_as_host(&host, wgpu::TextureFormat::Rgba8UnormSrgb, |target| {
        let error = Renderer::new(&host.0, &host.1).render(&studio.world, target).unwrap_err();
        assert!(error.to_string().contains("\"dense\""), "{error}");
    });
    photo.expect(0.0, 0.0, [0, 255, 0]);
}

#[test]
fn one_renderer_can_be_given_another_world() {
    let mut studios = [RED, BLUE].map(|color| {
        let mut studio = Studio::new();
        studio.square([color.r * 2.0, 0.0, 0.0], 1.0, Material::unlit(color));
        studio
    });
    let expected = studios[1].shoot();
    assert!(studios[0].shoot() != expected);
    let [first, second] = &mut studios;
    std::mem::swap(&mut first.world, &mut second.world);
    assert!(first.shoot() == expected);
}

#[test]
fn assets_can_change_while_running_and_their_memory_comes_back() {
    let mut studio = Studio::new();
    let settled =
        |studio: &mut Studio| (0..12).map(|_| studio.render().unwrap().gpu_bytes).last().unwrap();
    let empty = settled(&mut studio);
    let flat = |color| Image::new(512, 512, Pixels::Rgba8([color; 512 * 512].concat())).unwrap();
    let (mesh, image) = (Handle::<Mesh>::named("late"), Handle::named("late"));
    let material = studio.add(Material::unlit(Color::WHITE).with_texture(Texture::new(image)));
    let things: Vec<_> = (0..5000)
        .map(|_| studio.spawn(Transform::IDENTITY, Graphic::new(mesh).with_material(material)))
        .collect();
    assert_eq!(studio.shoot().drawn(), 0);
    studio.world.assets_mut().insert("late", Mesh::quad());
    studio.shoot().expect(0.0, 0.0, [255; 3]);
    studio.world.assets_mut().insert("late", flat([255, 0, 0, 255]));
    studio.shoot().expect(0.0, 0.0, [255, 0, 0]);
    studio.world.assets_mut().insert("late", flat([255, 255, 0, 255]));
    studio.world.assets_mut().get_mut(material).unwrap().base_color = GREEN;
    studio.shoot().expect(0.0, 0.0, [0, 255, 0]);
    studio.world.assets_mut().insert("late", Mesh::sphere(3));
    assert!((20..60).contains(&studio.shoot().drawn()));
    assert!(settled(&mut studio) > empty + 1_500_000);

    studio.world.despawn_all(&things).unwrap();
    let assets = studio.world.assets_mut();
    assert!(assets.remove(mesh) && assets.remove(image) && assets.remove(material));
    assert!(settled(&mut studio) <= empty + 65_536);
}

struct Curtain(Arc<AtomicU32>);

impl Pass for Curtain {
    fn draw(&mut self, frame: &PassFrame<'_>, view: &PassView, pass: &mut wgpu::RenderPass<'_>) {
        let source =
            "@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4(f32(i & 1u) * 4.0 - 1.0, f32(i >> 1u) * 4.0 - 1.0, 0.01, 1.0);
        }
        @fragment fn fragment() -> @location(0) vec4f { return vec4(0.0, 0.0, 1.0, 1.0); }";
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = &frame
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        pass.set_pipeline(&frame.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(view.color_format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: view.depth_format,
                depth_write_enabled: Some(false),
                depth_compare: Some(wgpu::CompareFunction::Greater),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: view.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        }));
        pass.draw(0..3, 0..1);
    }

    fn finish(&mut self, frame: &PassFrame<'_>, _: &mut wgpu::CommandEncoder) {
        self.0.fetch_add(frame.target.size()[0], Relaxed);
    }
}

#[test]
fn a_games_own_pass_draws_with_the_scenes_depth() {
    let (mut studio, finished) = (Studio::new(), Arc::new(AtomicU32::new(0)));
    studio.square([0.0; 3], 1.0, Material::unlit(RED));
    studio.renderer.settings_mut().msaa = true;
    studio.renderer.add_pass(Curtain(finished.clone()));
    let photo = studio.shoot();
    assert_eq!([photo.at(0.0, 0.0), photo.at(3.0, 3.0)], [[255, 0, 0], [0, 0, 255]]);
    assert_eq!(finished.load(Relaxed), SIDE);
}
