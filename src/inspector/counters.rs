//! The table of a world's counters, and the renderer's figures.

use egui::{Grid, ScrollArea, Ui};
use tierra_core::Counters;
use tierra_render::FrameStats;

pub(super) fn show(counters: &Counters, drawn: Option<FrameStats>, ui: &mut Ui) {
    ScrollArea::both().id_salt("counters").max_height(200.0).auto_shrink([false, true]).show(
        ui,
        |ui| {
            Grid::new("counters").striped(true).min_col_width(30.0).show(ui, |ui| {
                for heading in ["", "now", "mean", "most"] {
                    ui.weak(heading);
                }
                ui.end_row();
                drawn.into_iter().for_each(|drawn| renderer_rows(drawn, ui));
                counter_rows(counters, ui);
            });
        },
    );
}

fn renderer_rows(drawn: FrameStats, ui: &mut Ui) {
    for (name, value) in [
        ("graphics", drawn.graphics),
        ("draw calls", drawn.draw_calls),
        ("uploaded KiB", drawn.instance_bytes_uploaded >> 10),
        ("GPU MiB", drawn.gpu_bytes >> 20),
    ] {
        ui.label(name);
        ui.label(value.to_string());
        ui.end_row();
    }
    if let Some(time) = drawn.gpu_time {
        ui.label("GPU ms");
        ui.label(format!(
            "{:.2}",
            (time.culling + time.shadows + time.drawing).as_secs_f64() * 1e3
        ));
        ui.end_row();
    }
}

/// Leaves out those that have never counted anything.
fn counter_rows(counters: &Counters, ui: &mut Ui) {
    for (counter, name, is_duration) in counters.iter() {
        let reading = counters.read(counter);
        if reading.max > 0.0 {
            let (unit, decimals) = if is_duration { (" ms", 2) } else { ("", 0) };
            ui.label(format!("{name}{unit}"));
            for value in [reading.current, reading.average, reading.max] {
                ui.label(format!("{value:.decimals$}"));
            }
            ui.end_row();
        }
    }
}
