//! A widget for each type of value.

use std::{any::Any, fmt::Debug};

use egui::{ComboBox, DragValue, Label, Ui, emath::Numeric};
use tierra_core::{
    Asset, Assets, Entity, Handle, Image, Layers, LightKind, Material, Mesh, Projection, Property,
    Shape, Skin, Sprite, ToneMapping, Value, ValueKind, World,
    glam::{EulerRot, Quat},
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
    if property.value_type().is_some_and(|plain| plain.kind() != ValueKind::Matrix) {
        return Some(|place, ui| place.edit_plain(ui));
    }
    first_that_fits! { property;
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
    /// Edits a number, flag, text, vector, colour or rotation, whatever its exact type.
    fn edit_plain(self, ui: &mut Ui) -> Edited {
        let Some(plain) = self.property.value_type() else { return Ok(()) };
        let (mut text, mut floats) = (String::new(), Vec::new());
        let changed = self.world.inspect(self.entity, self.property, |old| {
            match (plain.get(old)?, plain.kind()) {
                (Value::Bool(mut flag), _) => {
                    ui.checkbox(&mut flag, "").changed().then_some(Value::Bool(flag))
                }
                (Value::Integer(old), ValueKind::Integer { min, max }) => {
                    integer(old, min, max, ui).map(Value::Integer)
                }
                (Value::F64(mut float), _) => number(&mut float, ui).then_some(Value::F64(float)),
                (Value::Text(old), _) => {
                    text = old.into();
                    ui.text_edit_singleline(&mut text).changed().then_some(Value::Text(&text))
                }
                (Value::Floats(old), kind) => {
                    floats = old.into();
                    let changed = match (kind, floats.as_mut_array()) {
                        (ValueKind::Rotation, Some(parts)) => rotation(parts, ui),
                        (ValueKind::Color, Some(channels)) => {
                            ui.color_edit_button_rgba_unmultiplied(channels).changed()
                        }
                        _ => floats
                            .iter_mut()
                            .fold(false, |changed, float| number(float, ui) | changed),
                    };
                    changed.then_some(Value::Floats(&floats))
                }
                _ => None,
            }
        })?;
        if let Some(new) = changed {
            self.world.modify(self.entity, self.property, |old| plain.set(old, new))?;
        }
        Ok(())
    }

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

fn number<N: Numeric>(value: &mut N, ui: &mut Ui) -> bool {
    let size = Some(value.to_f64().abs()).filter(|size| size.is_finite()).unwrap_or(0.0);
    let speed = (size * 0.005).max(if N::INTEGRAL { 0.2 } else { 0.01 });
    let widget = DragValue::new(value).speed(speed).clamp_existing_to_range(false);
    ui.add(widget.update_while_editing(false)).changed() && !value.to_f64().is_nan()
}

/// The new value, if it was changed.
fn integer(old: i128, min: i128, max: i128, ui: &mut Ui) -> Option<i128> {
    let new = if min < 0 {
        let mut signed = old as i64;
        number(&mut signed, ui).then_some(i128::from(signed))
    } else {
        let mut unsigned = old as u64;
        number(&mut unsigned, ui).then_some(i128::from(unsigned))
    };
    new.map(|new| new.clamp(min, max))
}

/// Degrees about X, Y and Z.
fn rotation(parts: &mut [f32; 4], ui: &mut Ui) -> bool {
    let value = Quat::from_array(*parts);
    let from_degrees = |degrees: [f32; 3]| {
        let [x, y, z] = degrees.map(f32::to_radians);
        Quat::from_euler(EulerRot::YXZ, y, x, z)
    };
    // A rotation has many sets of angles. Keeping the one that was entered lets a drag pass 90°.
    let entered = ui.data(|data| data.get_temp::<[f32; 3]>(ui.scope_id()));
    let mut degrees = entered.filter(|&it| from_degrees(it) == value).unwrap_or_else(|| {
        let (y, x, z) = value.to_euler(EulerRot::YXZ);
        [x, y, z].map(|angle| angle.to_degrees() + 0.0)
    });
    let mut changed = false;
    for angle in &mut degrees {
        let widget = DragValue::new(angle).speed(0.5).max_decimals(1).suffix("°");
        changed |= ui.add(widget.update_while_editing(false)).changed();
    }
    if changed {
        *parts = from_degrees(degrees).to_array();
        ui.data_mut(|data| data.insert_temp(ui.scope_id(), degrees));
    }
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
