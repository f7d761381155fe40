//! The false discovery rate (Benjamini and Hochberg 1995).

/// The q-value of each p-value. Missing p-values stay missing and do not count as tests.
pub fn q_values(p_values: &[f64]) -> Vec<f64> {
    let order = crate::summary::order(p_values);
    let mut q_values = vec![f64::NAN; p_values.len()];
    let mut least = 1.0_f64;
    for (rank, &index) in order.iter().enumerate().rev() {
        least = least.min(p_values[index] * order.len() as f64 / (rank + 1) as f64);
        q_values[index] = least;
    }
    q_values
}

#[cfg(test)]
mod tests {
    #[test]
    fn steps_up_and_skips_missing_values() {
        let q = super::q_values(&[0.04, f64::NAN, 0.01, 0.03, 0.5]);
        assert_eq!(crate::summary::observed(&q), [0.16 / 3.0, 0.04, 0.16 / 3.0, 0.5]);
    }
}
