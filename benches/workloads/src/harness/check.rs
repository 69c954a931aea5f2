/// Compares an engine's world positions with the model's.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub(super) checksum: f64,
    pub(super) max_error: f64,
    tolerance: f64,
}

impl Check {
    /// A check that allows each node this error, relative to 1 plus its distance from the origin.
    pub fn new(tolerance: f64) -> Self {
        Check { checksum: 0.0, max_error: 0.0, tolerance }
    }

    /// Adds a node. `None` means that it is despawned.
    pub fn node(&mut self, got: Option<[f32; 3]>, want: Option<[f64; 3]>) {
        let norm = |v: [f64; 3]| v.iter().map(|c| c.abs()).sum::<f64>();
        let error = match (got.map(|g| g.map(f64::from)), want) {
            (None, None) => 0.0,
            (Some(got), Some(want)) if norm(got).is_finite() => {
                self.checksum += norm(got);
                norm(std::array::from_fn(|i| got[i] - want[i])) / (1.0 + norm(want))
            }
            _ => 1.0,
        };
        self.max_error = self.max_error.max(error);
    }

    /// Whether every node so far was right.
    pub fn passed(&self) -> bool {
        self.max_error <= self.tolerance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_missing_or_surviving_node_fails_the_check() {
        let passes = |got, want| {
            let mut check = Check::new(1e-4);
            check.node(got, want);
            check.node(Some([1.0; 3]), Some([1.0; 3]));
            check.passed()
        };
        assert!(passes(Some([2.0; 3]), Some([2.0; 3])) && passes(None, None));
        assert!(!passes(Some([2.0, 2.0, 2.01]), Some([2.0; 3])));
        assert!(!passes(Some([f32::NAN; 3]), Some([2.0; 3])));
        assert!(!passes(None, Some([2.0; 3])) && !passes(Some([2.0; 3]), None));
    }
}
