//! Tests every group of markers against every trait, and keeps the results on disk until they are written.

use bunhill_kinship::reml::{self, Point};
use bunhill_kinship::{Breakdown, BySamples, Lines, Training};
use bunhill_stage::{Error, Result};
use bunhill_tables::Scratch;

use crate::groups::Group;
use crate::population::{Population, Relatedness};
use crate::refit::refit;
use crate::wald::{self, Test, Tester};

/// With fewer lines than this, any marker can move the heritability, and refitting all costs little.
const MANY_LINES: usize = 1000;
/// With more, markers whose |t| is below this are not refitted. Their p is above 0.2 either way.
const WEAK: f64 = 1.2;
/// A chromosome that is left out needs factorings of its own to refit. Unless it has a |t| above this, a p of 1e-4,
/// leaving it out hardly moves the heritability, and that is spared.
const NOTABLE: f64 = 3.9;
/// The numbers that are kept of a test.
const KEPT: usize = 3;

/// A trait's model without any marker, on the whole kinship.
struct Null {
    training: Training,
    /// The markers' share of the genetic and residual variances.
    heritability: f64,
    permanent_ratio: f64,
}

pub struct Scan<'a> {
    groups: &'a [Group],
    nulls: Vec<Null>,
    markers: usize,
    /// By trait, then by group, then by marker.
    tests: Scratch,
}

/// One trait's tests.
pub struct Results {
    /// In the file's order of markers.
    pub tests: Vec<Test>,
    pub freedom: f64,
    /// The markers' share of one record's variance.
    pub heritability: f64,
}

impl Null {
    fn new(lines: &Lines, whole: &Relatedness) -> std::result::Result<Self, Breakdown> {
        let maximize = |training: &Training, start| -> std::result::Result<Point, Breakdown> {
            reml::maximize(&BySamples::new(&whole.products, whole.total_variance(), training), start)
        };
        let permanent_ratio = if lines.are_replicated() { reml::permanent_ratio(lines, maximize)? } else { 0.0 };
        let training = reml::training(lines, permanent_ratio)?;
        let heritability = maximize(&training, 0.5)?.solved.heritability;
        Ok(Self { training, heritability, permanent_ratio })
    }

    fn test(&self, population: &Population, relatedness: &Relatedness, group: &Group) -> Result<Vec<Test>> {
        let system = BySamples::new(&relatedness.products, relatedness.total_variance(), &self.training);
        let mut tests = Tester::new(population, &system, self.heritability)?.test(&group.markers)?;
        let size = |at: usize| (tests[at].estimate / tests[at].se).abs();
        let is_large = self.training.lines() >= MANY_LINES;
        if is_large && group.is_left_out && !(0..tests.len()).any(|at| size(at) > NOTABLE) {
            return Ok(tests);
        }
        let strong: Vec<usize> = (0..tests.len()).filter(|&at| size(at) >= if is_large { WEAK } else { 0.0 }).collect();
        let first_tests: Vec<(usize, Test)> = strong.iter().map(|&at| (group.markers[at], tests[at])).collect();
        for (at, test) in strong.into_iter().zip(refit(population, &system, self.heritability, &first_tests)?) {
            tests[at] = test;
        }
        Ok(tests)
    }
}

impl<'a> Scan<'a> {
    pub fn new(population: &Population, whole: &Relatedness, groups: &'a [Group], traits: &[Lines]) -> Result<Self> {
        let nulls =
            traits.iter().map(|lines| Null::new(lines, whole).map_err(|Breakdown(reason)| Error::Failed(reason)));
        let markers = groups.iter().map(|group| group.markers.len()).sum();
        let scan = Self { groups, nulls: nulls.collect::<Result<_>>()?, markers, tests: Scratch::new()? };
        let without = |group: Option<&Group>| -> Result<Option<Relatedness>> {
            let own = group.filter(|group| group.is_left_out).map(|group| population.relatedness(&group.markers));
            Ok(own.transpose()?.map(|own| whole.without(own)).filter(|rest| rest.markers > 0))
        };
        let (mut done, mut rest) = (0, without(groups.first())?);
        for (index, group) in groups.iter().enumerate() {
            let test_traits = || {
                scan.nulls.iter().enumerate().try_for_each(|(place, null)| {
                    let tests = null.test(population, rest.as_ref().unwrap_or(whole), group)?;
                    let kept: Vec<[f64; KEPT]> =
                        tests.iter().map(|test| [test.frequency, test.estimate, test.se]).collect();
                    Ok::<_, Error>(scan.tests.write(KEPT * (place * markers + done), kept.as_flattened())?)
                })
            };
            // Both have serial steps, which the other's work fills.
            let (tested, next) = rayon::join(test_traits, || without(groups.get(index + 1)));
            tested?;
            rest = next?;
            done += group.markers.len();
            tracing::trace!(done, total = markers, "markers");
        }
        Ok(scan)
    }

    /// The results of the trait at this place.
    pub fn results(&self, place: usize) -> Result<Results> {
        let (mut kept, mut tests) = (vec![[0.0; KEPT]; self.markers], vec![Test::NONE; self.markers]);
        self.tests.read(KEPT * place * self.markers, kept.as_flattened_mut())?;
        for (&marker, [frequency, estimate, se]) in self.groups.iter().flat_map(|group| &group.markers).zip(kept) {
            tests[marker] = Test { frequency, estimate, se, ..Test::NONE };
        }
        let Null { training, heritability, permanent_ratio } = &self.nulls[place];
        let heritability = heritability / (1.0 + (1.0 - heritability) * permanent_ratio);
        Ok(Results { tests, freedom: wald::freedom(training), heritability })
    }
}
