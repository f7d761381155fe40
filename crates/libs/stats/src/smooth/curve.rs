//! A function given by points, joined by straight lines and flat beyond its ends.

use serde::{Deserialize, Serialize};

/// A piecewise linear function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Curve {
    /// The points' places, strictly increasing; at least one.
    pub x: Vec<f64>,
    /// The function's values there.
    pub y: Vec<f64>,
}

impl Curve {
    /// The value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        match self.x.partition_point(|&place| place <= x) {
            0 => self.y[0],
            above if above == self.x.len() => self.y[above - 1],
            above => {
                let share = (x - self.x[above - 1]) / (self.x[above] - self.x[above - 1]);
                self.y[above - 1] + share * (self.y[above] - self.y[above - 1])
            }
        }
    }
}
