//! What culling and the choice of a level need to know about a camera. `cull.wgsl` has the same rules.

use tierra_core::{Layers, glam::Vec3};

use crate::{
    bounds::{Frustum, Sphere},
    catalog::{Level, Metric},
};

pub(crate) const MOST_CASCADES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sight {
    /// Those of its cascades, and then its own.
    pub frusta: [Frustum; MOST_CASCADES + 1],
    pub cascades: usize,
    pub layers: Layers,
    pub eye: Vec3,
    pub forward: Vec3,
    /// The fraction of the viewport that a sphere of radius 1 covers at a distance of 1.
    pub unit_coverage: f32,
    /// The error that cannot be seen at a distance of 1.
    pub unit_error: f32,
    pub perspective: bool,
    /// If not, its frusta hold everything.
    pub culls: bool,
}

impl Sight {
    pub fn frusta(&self) -> &[Frustum] {
        &self.frusta[..=self.cascades]
    }

    pub fn own_frustum(&self) -> &Frustum {
        &self.frusta[self.cascades]
    }

    /// A number that grows with the coarseness that will do for a piece within `bounds`.
    ///
    /// The `gauge` is what the game's levels are measured by. For the renderer's own, its radius is how much
    /// an error in the rest pose is stretched.
    pub fn measure(&self, metric: Metric, bounds: Sphere, gauge: Sphere) -> f32 {
        let shrinking = |distance: f32| if self.perspective { distance } else { 1.0 };
        let distance = gauge.center.distance(self.eye);
        match metric {
            Metric::Distance => distance,
            Metric::Coverage => -(gauge.radius / shrinking(distance)).powi(2) * self.unit_coverage,
            Metric::Error => {
                self.unit_error * shrinking(bounds.center.distance(self.eye) - bounds.radius)
                    / gauge.radius
            }
        }
    }
}

/// The position of the level to draw at a [measure](Sight::measure).
pub(crate) fn level_at(levels: &[Level], measure: f32) -> usize {
    levels[1..].iter().filter(|level| level.threshold < measure).count()
}
