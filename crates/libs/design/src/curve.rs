//! Smooth functions of a numeric column, with the bases that R gives them, so that coefficients mean the same.
//!
//! B-splines follow de Boor's recursion (A Practical Guide to Splines, 1978). A natural spline is the cubic one whose
//! second derivative is zero at both ends, beyond which it is straight. Orthonormal polynomials follow the three-term
//! recurrence (Kennedy and Gentle, Statistical Computing, 1980).

use bunhill_stats::simd::dot;
use bunhill_stats::summary::quantile;

/// A curve as a formula asks for it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Curve {
    pub(crate) family: Family,
    pub(crate) degree: usize,
    /// The number of columns, where the knots are left to the data.
    pub(crate) df: Option<usize>,
    pub(crate) knots: Vec<f64>,
    pub(crate) ends: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    NaturalSpline,
    BSpline,
    Polynomial,
    Powers,
}

/// A curve's columns as functions of x.
#[derive(Clone, Debug)]
pub(crate) enum CurveBasis {
    Spline(Spline),
    /// The spline, and the reflections that set its two curved directions aside.
    Natural(Spline, [Vec<f64>; 2]),
    /// For each degree, the centre and the length of the recurrence; and the constant's value.
    Polynomial(Vec<[f64; 2]>, f64),
    Powers(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Spline {
    degree: usize,
    /// With each end repeated `degree + 1` times.
    knots: Vec<f64>,
}

impl Curve {
    /// The number of columns.
    pub(crate) fn width(&self) -> usize {
        let without_knots = if self.family == Family::NaturalSpline { 1 } else { self.degree };
        self.df.unwrap_or(without_knots + self.knots.len()).max(without_knots)
    }

    /// The basis for these values, or what is wrong with the curve.
    pub(crate) fn fit(&self, x: &[f64]) -> Result<CurveBasis, String> {
        let mut distinct = x.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        if distinct.len() <= self.width() {
            let (needed, found) = (self.width() + 1, distinct.len());
            return Err(format!("it needs {needed} different values, and the column has {found}"));
        }
        Ok(match self.family {
            Family::Powers => CurveBasis::Powers(self.degree),
            Family::Polynomial => polynomial(x, self.degree),
            Family::BSpline => CurveBasis::Spline(self.spline(x, &distinct)?),
            Family::NaturalSpline => natural(self.spline(x, &distinct)?),
        })
    }

    fn spline(&self, x: &[f64], distinct: &[f64]) -> Result<Spline, String> {
        let [low, high] = self.ends.unwrap_or([distinct[0], distinct[distinct.len() - 1]]);
        let count = self.width() - if self.family == Family::NaturalSpline { 1 } else { self.degree };
        let quantiles = |values: &[f64]| -> Vec<f64> {
            let mut inside: Vec<f64> = values.iter().copied().filter(|value| (low..=high).contains(value)).collect();
            (1..=count).map(|knot| quantile(&mut inside, knot as f64 / (count + 1) as f64)).collect()
        };
        let are_inside = |knots: &[f64]| low < high && knots.iter().all(|&knot| low < knot && knot < high);
        let mut inner = if self.df.is_some() { quantiles(x) } else { self.knots.clone() };
        // Many samples at the first time would put a knot on the end, where it adds nothing.
        if self.df.is_some() && !are_inside(&inner) {
            inner = quantiles(distinct);
        }
        if !are_inside(&inner) {
            return Err(format!("its knots must lie between {low} and {high}"));
        }
        inner.sort_by(f64::total_cmp);
        Ok(Spline {
            degree: self.degree,
            knots: [vec![low; self.degree + 1], inner, vec![high; self.degree + 1]].concat(),
        })
    }
}

impl Spline {
    fn ends(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    /// A derivative of every B-spline but the first, which the intercept stands for.
    fn at(&self, x: f64, derivative: usize) -> Vec<f64> {
        let (knots, count) = (&self.knots, self.knots.len() - self.degree - 1);
        let span = (knots.partition_point(|&knot| knot <= x).max(1) - 1).clamp(self.degree, count - 1);
        let mut values: Vec<f64> = (0..knots.len() - 1).map(|place| f64::from(place == span)).collect();
        for degree in 1..=self.degree {
            let part = |place: usize| {
                let width = knots[place + degree] - knots[place];
                if width > 0.0 { values[place] / width } else { 0.0 }
            };
            let raise = |place: usize| match degree + derivative > self.degree {
                true => degree as f64 * (part(place) - part(place + 1)),
                false => (x - knots[place]) * part(place) + (knots[place + degree + 1] - x) * part(place + 1),
            };
            values = (0..values.len() - 1).map(raise).collect();
        }
        values.split_off(1)
    }
}

/// Householder's reflections turn the second derivatives at the two ends onto the first two columns.
fn natural(spline: Spline) -> CurveBasis {
    let mirror = |mut vector: Vec<f64>, axis: usize| {
        vector[..axis].fill(0.0);
        vector[axis] += dot(&vector, &vector).sqrt().copysign(vector[axis]);
        vector
    };
    let [at_low, mut at_high] = spline.ends().map(|end| spline.at(end, 2));
    let first = mirror(at_low, 0);
    reflect(&mut at_high, &first);
    CurveBasis::Natural(spline, [first, mirror(at_high, 1)])
}

fn reflect(vector: &mut [f64], mirror: &[f64]) {
    let along = 2.0 * dot(vector, mirror) / dot(mirror, mirror);
    vector.iter_mut().zip(mirror).for_each(|(value, mirror)| *value -= along * mirror);
}

fn polynomial(x: &[f64], degree: usize) -> CurveBasis {
    let constant = (x.len() as f64).sqrt().recip();
    let (mut earlier, mut current) = (vec![0.0; x.len()], vec![constant; x.len()]);
    let (mut steps, mut length) = (Vec::new(), 0.0);
    for _ in 0..degree {
        let centre: f64 = x.iter().zip(&current).map(|(x, value)| x * value * value).sum();
        let mut next: Vec<f64> = (0..x.len()).map(|i| (x[i] - centre) * current[i] - length * earlier[i]).collect();
        length = dot(&next, &next).sqrt();
        next.iter_mut().for_each(|value| *value /= length);
        earlier = std::mem::replace(&mut current, next);
        steps.push([centre, length]);
    }
    CurveBasis::Polynomial(steps, constant)
}

impl CurveBasis {
    /// Each column's value at `x`.
    pub(crate) fn at(&self, x: f64) -> Vec<f64> {
        match self {
            Self::Spline(spline) => spline.at(x, 0),
            Self::Natural(spline, mirrors) => {
                let [low, high] = spline.ends();
                let nearest = x.clamp(low, high);
                let mut values = spline.at(nearest, 0);
                values.iter_mut().zip(spline.at(nearest, 1)).for_each(|(value, slope)| *value += (x - nearest) * slope);
                mirrors.iter().for_each(|mirror| reflect(&mut values, mirror));
                values.split_off(2)
            }
            Self::Polynomial(steps, constant) => {
                let (mut earlier, mut current, mut last_length) = (0.0, *constant, 0.0);
                let raise = |&[centre, length]: &[f64; 2]| {
                    let next = ((x - centre) * current - last_length * earlier) / length;
                    (earlier, current, last_length) = (current, next, length);
                    next
                };
                steps.iter().map(raise).collect()
            }
            Self::Powers(degree) => (1..=*degree as i32).map(|power| x.powi(power)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From R 4.2, as in `predict(splines::ns(c(0, 15, 30, 60, 120, 180), df = 3), 45)`.
    #[test]
    fn has_the_bases_of_r() {
        for (family, df, x, expected) in [
            (Family::NaturalSpline, Some(3), 45.0, vec![-0.0238379452, 0.6011528709, -0.3617265826]),
            (Family::NaturalSpline, Some(3), 200.0, vec![-0.4048460374, 0.4323573953, 0.9724886421]),
            (Family::BSpline, Some(4), 100.0, vec![0.1170553269, 0.3999390337, 0.4153838338, 0.0676218056]),
            (Family::Polynomial, None, 45.0, vec![-0.1446728467, -0.3454940791, 0.4674940875]),
        ] {
            let curve = Curve { family, degree: 3, df, knots: Vec::new(), ends: None };
            let found = curve.fit(&[0.0, 15.0, 30.0, 60.0, 120.0, 180.0]).unwrap().at(x);
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9), "{found:?}");
        }
    }
}
