//! The phenotyped samples' genotypes, a batch of markers at a time, and their kinship.

use bunhill_formats::genetics::genotypes::{CallFile, Calls};
use bunhill_kinship::{Panel, add_kinship, mirror};
use bunhill_stage::Result;
use bunhill_stats::linalg::Mat;

/// Markers that are read at once. With 5,000 samples they take 10 MB, or 80 MB as dosages.
pub const BATCH: usize = 8192;

pub struct Population<'a> {
    pub file: &'a CallFile,
    /// Places in the file.
    pub samples: &'a [usize],
    pub ploidy: f64,
    pub min_maf: f64,
}

/// X X' over some markers, each centred.
pub struct Relatedness {
    pub products: Mat<f64>,
    /// How many of the markers were common enough to count.
    pub markers: usize,
}

impl Population<'_> {
    pub fn read(&self, markers: &[usize]) -> Result<Calls> {
        Ok(self.file.read(markers, self.samples)?)
    }

    /// Whether a marker with this mean number of copies passes the filter.
    pub fn is_common(&self, mean: f64) -> bool {
        let rarer = mean.min(self.ploidy - mean) / self.ploidy;
        // The allowance keeps a frequency of exactly the limit from falling to rounding.
        rarer > 0.0 && rarer >= self.min_maf - 1e-12
    }

    pub fn relatedness(&self, markers: &[usize]) -> Result<Relatedness> {
        let samples = self.samples.len();
        let (mut products, mut count) = (Mat::zeros(samples, samples), 0);
        for batch in markers.chunks(BATCH) {
            let panel = Panel::without_lengths(self.read(batch)?, samples).filter(|mean| self.is_common(mean));
            add_kinship(&panel, &mut products);
            count += panel.markers();
        }
        mirror(&mut products);
        Ok(Relatedness { products, markers: count })
    }
}

impl Relatedness {
    /// The sum of the markers' variances. Markers that never differ leave a kinship of zero, which any scale suits.
    pub fn total_variance(&self) -> f64 {
        let mean = self.products.diagonal().column_vector().sum() / self.products.nrows() as f64;
        if mean > 1e-6 { mean } else { 1.0 }
    }

    /// What is left without some of the markers.
    pub fn without(&self, mut part: Self) -> Self {
        for column in 0..part.products.ncols() {
            let whole = self.products.col_as_slice(column);
            part.products
                .col_as_slice_mut(column)
                .iter_mut()
                .zip(whole)
                .for_each(|(part, whole)| *part = whole - *part);
        }
        Self { markers: self.markers - part.markers, ..part }
    }
}
