//! A widget for each type of value.

use std::{any::Any, fmt::Debug};

use egui::{ComboBox, DragValue, Label, Ui, emath::Numeric};
use tierra_core::{
    Asset, Assets, Color, Entity, Handle, Image, Layers, LightKind, Material, Mesh, Projection,
    Property, Shape, Skin, Sprite, ToneMapping, World,
    glam::{EulerRot, Quat, Vec2, Vec3, Vec4},
};

use super::{edited::Edited, tree::title};

/// One property of one entity.
pub(super) struct Place<'a> {
    pub world: &'a mut World,
    pub entity: Entity,
    pub property: &'a Property,
}

pub(super) type Editor = fn(Place<'_>, &mut Ui) -> Edited;

/// Each widget says whether it changed the value.
macro_rules! first_that_fits {
    ($property:expr; $($type:ty => $widget:expr,)*) => {
        $(if $property.is::<$type>() {
            return Some(|place, ui| place.edit::<$type>(ui, $widget));
        })*
    };
}

pub(super) fn editor(property: &Property) -> Option<Editor> {
    first_that_fits! { property;
        f32 => number, f64 => number,
        u8 => number, u16 => number, u32 => number, u64 => number, usize => number,
        i8 => number, i16 => number, i32 => number, i64 => number, isize => number,
        bool => |value, _, ui| ui.checkbox(value, "").changed(),
        String => |value, _, ui| ui.text_edit_singleline(value).changed(),
        Vec2 => |value, world, ui| numbers(value.as_mut(), world, ui),
        Vec3 => |value, world, ui| numbers(value.as_mut(), world, ui),
        Vec4 => |value, world, ui| numbers(value.as_mut(), world, ui),
        Quat => rotation,
        Color => color,
        Layers => |value, _, ui| ui.add(DragValue::new(&mut value.0).hexadecimal(8, false, false)).changed(),
        LightKind => |value, _, ui| choice(value, &[LightKind::Directional, LightKind::Point, LightKind::Spot], ui),
        Projection => |value, _, ui| choice(value, &[Projection::Perspective, Projection::Orthographic], ui),
        ToneMapping => |value, _, ui| choice(value, &[ToneMapping::None, ToneMapping::Neutral, ToneMapping::Filmic], ui),
        Shape => shape,
        Option<Handle<Material>> => optional_asset,
        Option<Handle<Skin>> => |value, world, ui| text(asset_name(*value, world.assets()), ui),
        Option<Handle<Image>> => |value, world, ui| text(asset_name(*value, world.assets()), ui),
        Entity => |value, world, ui| text(&title(world, *value), ui),
    }
    None
}

impl Place<'_> {
    /// Writes only what was changed, since a write counts as a change of the component.
    fn edit<V: Any + Clone>(
        self,
        ui: &mut Ui,
        widget: fn(&mut V, &World, &mut Ui) -> bool,
    ) -> Edited {
        let mut value = self.world.read(self.entity, self.property)?;
        if widget(&mut value, self.world, ui) {
            self.world.write(self.entity, self.property, value)?;
        }
        Ok(())
    }
}

fn text(text: &str, ui: &mut Ui) -> bool {
    ui.add(Label::new(text).truncate());
    false
}

fn number<N: Numeric>(value: &mut N, _: &World, ui: &mut Ui) -> bool {
    let size = Some(value.to_f64().abs()).filter(|size| size.is_finite()).unwrap_or(0.0);
    let speed = (size * 0.005).max(if N::INTEGRAL { 0.2 } else { 0.01 });
    let widget = DragValue::new(value).speed(speed).clamp_existing_to_range(false);
    ui.add(widget.update_while_editing(false)).changed() && !value.to_f64().is_nan()
}

fn numbers<const N: usize>(values: &mut [f32; N], world: &World, ui: &mut Ui) -> bool {
    values.iter_mut().fold(false, |changed, value| number(value, world, ui) | changed)
}

/// Degrees about X, Y and Z.
fn rotation(value: &mut Quat, _: &World, ui: &mut Ui) -> bool {
    let from_degrees = |degrees: [f32; 3]| {
        let [x, y, z] = degrees.map(f32::to_radians);
        Quat::from_euler(EulerRot::YXZ, y, x, z)
    };
    // A rotation has many sets of angles. Keeping the one that was entered lets a drag pass 90°.
    let entered = ui.data(|data| data.get_temp::<[f32; 3]>(ui.scope_id()));
    let mut degrees = entered.filter(|&it| from_degrees(it) == *value).unwrap_or_else(|| {
        let (y, x, z) = value.to_euler(EulerRot::YXZ);
        [x, y, z].map(|angle| angle.to_degrees() + 0.0)
    });
    let mut changed = false;
    for angle in &mut degrees {
        let widget = DragValue::new(angle).speed(0.5).max_decimals(1).suffix("°");
        changed |= ui.add(widget.update_while_editing(false)).changed();
    }
    if changed {
        *value = from_degrees(degrees);
        ui.data_mut(|data| data.insert_temp(ui.scope_id(), degrees));
    }
    changed
}

fn color(value: &mut Color, _: &World, ui: &mut Ui) -> bool {
    let mut channels = value.to_array();
    let changed = ui.color_edit_button_rgba_unmultiplied(&mut channels).changed();
    *value = channels.into();
    changed
}

fn choice<T: Copy + Debug + PartialEq>(value: &mut T, all: &[T], ui: &mut Ui) -> bool {
    let before = *value;
    menu(&format!("{before:?}"), ui, |ui| {
        for &option in all {
            ui.selectable_value(value, option, format!("{option:?}"));
        }
    });
    *value != before
}

fn shape(value: &mut Shape, world: &World, ui: &mut Ui) -> bool {
    let (before, assets) = (*value, world.assets());
    let name = match before {
        Shape::Mesh(mesh) => asset_name(Some(mesh), assets),
        Shape::Sprite(sprite) => asset_name(Some(sprite), assets),
    };
    menu(name, ui, |ui| {
        asset_entries::<Mesh, _>(value, assets, ui);
        asset_entries::<Sprite, _>(value, assets, ui);
    });
    *value != before
}

fn optional_asset<A: Asset>(value: &mut Option<Handle<A>>, world: &World, ui: &mut Ui) -> bool {
    let before = *value;
    menu(asset_name(before, world.assets()), ui, |ui| {
        ui.selectable_value(value, None, "none");
        asset_entries::<A, _>(value, world.assets(), ui);
    });
    *value != before
}

fn asset_entries<A: Asset, V: From<Handle<A>> + PartialEq>(
    value: &mut V,
    assets: &Assets,
    ui: &mut Ui,
) {
    for (handle, _) in assets.iter::<A>() {
        ui.selectable_value(value, handle.into(), asset_name(Some(handle), assets));
    }
}

fn asset_name<A: Asset>(handle: Option<Handle<A>>, assets: &Assets) -> &str {
    handle.map_or("none", |handle| assets.name(handle).unwrap_or("not loaded"))
}

fn menu(current: &str, ui: &mut Ui, entries: impl FnOnce(&mut Ui)) {
    ComboBox::from_id_salt("menu").selected_text(current).truncate().show_ui(ui, entries);
}
