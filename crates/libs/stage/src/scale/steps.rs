//! Finds the steps that whole counts leave in values that were scaled afterwards.

/// The lowest distinct values, where a step is plainest, that are tried.
const TRIED: usize = 30;
/// With fewer distinct values, some step always fits.
const FEWEST: usize = 10;
/// How far off a step a value may be, in steps, since text is rounded.
const TOLERANCE: f64 = 0.05;

/// The step s, if the values above zero are whole multiples of it.
pub(super) fn of_multiples(values: &[f64]) -> Option<f64> {
    let lowest = lowest_distinct(values)?;
    // Values that were only rounded have a step too, far below the least of them or the same in every sample.
    fitted(&lowest, 0.0).filter(|&step| lowest[0] < 1.5 * step)
}

/// The step s, if the values are s (count + 1/2) for whole counts.
pub(super) fn of_half_offset(values: &[f64]) -> Option<f64> {
    fitted(&lowest_distinct(values)?, 0.5)
}

fn lowest_distinct(values: &[f64]) -> Option<Vec<f64>> {
    let mut lowest: Vec<f64> = Vec::with_capacity(TRIED + 1);
    for &value in values.iter().filter(|&&value| value > 0.0) {
        if lowest.get(TRIED - 1).is_some_and(|&last| value >= last) {
            continue;
        }
        if let Err(place) = lowest.binary_search_by(|known| known.total_cmp(&value)) {
            lowest.insert(place, value);
            lowest.truncate(TRIED);
        }
    }
    (lowest.len() >= FEWEST).then_some(lowest)
}

/// The least gap is about one step. Each value in turn then sharpens the step, if it falls on one.
fn fitted(lowest: &[f64], offset: f64) -> Option<f64> {
    let gap = lowest.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    lowest.iter().try_fold(gap, |step, value| {
        let steps = value / step - offset;
        let whole = steps.round() + offset;
        ((steps - steps.round()).abs() < TOLERANCE && whole > 0.0).then(|| value / whole)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_step_only_where_there_is_one() {
        let counts = || (1..200).map(|place| f64::from(place * place / 40));
        let step = of_multiples(&counts().map(|count| 0.73 * count).collect::<Vec<_>>()).unwrap();
        assert!((step - 0.73).abs() < 1e-12);
        let halves: Vec<f64> = counts().map(|count| 0.2 * (count + 7.5)).collect();
        assert!((of_half_offset(&halves).unwrap() - 0.2).abs() < 1e-12);
        assert_eq!(of_multiples(&halves), None);
        assert_eq!(of_half_offset(&counts().map(|count| (count + 2.0).sqrt()).collect::<Vec<_>>()), None);
    }
}
