/// The most steps that one call runs to catch up.
pub(super) const CATCH_UP: usize = 8;
/// The lead is averaged over so many steps, as the network makes single readings jump.
const WINDOW: i64 = 30;
/// A smaller lead is not worth a hitch.
const LEAST_LEAD: i64 = 2;
/// A peer that is ahead sits out one step in so many, which is easier on the eye than a freeze.
const SPACING: i64 = 4;

/// Slows a peer that runs ahead of the others, which would have all the rollbacks.
#[derive(Default)]
pub(super) struct Pacing {
    readings: i64,
    total: i64,
    /// Steps over which to let the others catch up.
    slowed: i64,
}

impl Pacing {
    /// Takes how many steps this peer is ahead, and says whether to sit this step out.
    pub fn sits_out(&mut self, lead: i64) -> bool {
        if self.slowed > 0 && lead > 0 {
            self.slowed -= 1;
            return self.slowed % SPACING == 0;
        }
        *self = Pacing { readings: self.readings + 1, total: self.total + lead, slowed: 0 };
        if self.readings == WINDOW {
            let lead = std::mem::take(self).total / WINDOW;
            self.slowed = if lead >= LEAST_LEAD { lead * SPACING } else { 0 };
        }
        false
    }
}
