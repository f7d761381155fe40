//! What `contrast` records, and the columns and statuses of its effects.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Record;

/// The estimate's standard error, per unit of [`SIGMA`].
pub const STDEV_UNSCALED: &str = "stdev_unscaled";
/// The residual standard deviation; under the count model, the root of the quasi-dispersion.
pub const SIGMA: &str = "sigma";
/// The degrees of freedom of [`SIGMA`], which need not be whole.
pub const DF_RESIDUAL: &str = "df_residual";
/// The number of values that were fitted.
pub const N_OBS: &str = "n_obs";
/// The p-value of a feature that is absent from one group. A table has this column, and
/// [`ESTIMATE_BOUND`](crate::columns::ESTIMATE_BOUND), only if absence was tested.
pub const ABSENCE_P_VALUE: &str = "absence_p_value";

/// `voom` or `glm`, in a table that was fitted to counts. It is a column so that it outlives the metadata.
pub const COUNT_MODEL: &str = "count_model";

/// The values of [`STATUS`](crate::columns::STATUS).
pub mod status {
    /// The row has an ordinary result.
    pub const OK: &str = "ok";
    /// The feature has no values.
    pub const ALL_MISSING: &str = "all_missing";
    /// Its values are all equal, or the compared samples have no reads.
    pub const CONSTANT: &str = "constant";
    /// The values that it has do not determine the contrast.
    pub const NOT_ESTIMABLE: &str = "not_estimable";
    /// It was seen in the target group alone, so the effect is upwards.
    pub const ABSENT_IN_REFERENCE: &str = "absent_in_reference";
    /// It was seen in the reference group alone, so the effect is downwards.
    pub const ABSENT_IN_TARGET: &str = "absent_in_target";
}

/// The parameters that a model's features share, for a reader that only compares or copies them.
/// `bunhill_fitting::Shared` is their typed form.
pub type Opaque = Map<String, Value>;

/// The models that were fitted. A saved model holds the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contrasted<Shared = Opaque> {
    /// A digest of the matrix and the design, which shards and their model must share; empty without shards.
    pub analysis: String,
    /// The run of features that the table holds, if not all.
    pub shard: Option<Shard>,
    /// Whether voom's weights took out the trend of variance against abundance.
    pub voom: bool,
    /// Whether counts were fitted by the negative binomial model, which leaves that trend to the prior.
    #[serde(default)]
    pub glm: bool,
    /// The column of batches that was given apart from the formula.
    #[serde(default)]
    pub batch: Option<String>,
    /// The batch or subject columns that were left out on purpose.
    #[serde(default)]
    pub ignored: Vec<String>,
    /// The models, in the order of their rows.
    pub models: Vec<Model<Shared>>,
    /// The variance components of replicate spots.
    #[serde(flatten)]
    pub spots: Option<SpotVariances>,
}

/// One design, fitted to every feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model<Shared = Opaque> {
    /// Its formula.
    pub formula: String,
    /// The names of its contrasts, then of its tests.
    pub contrasts: Vec<String>,
    /// The samples that it was fitted to.
    pub samples: Vec<String>,
    /// Its coefficients' names.
    pub coefficients: Vec<String>,
    /// Those of its contrasts that compare two levels of a column, or are a column's slope.
    #[serde(default)]
    pub comparisons: Vec<Comparison>,
    /// The column of times, if the design is a time course.
    #[serde(default)]
    pub time_column: Option<String>,
    /// The column of plexes, if reference channels join them.
    #[serde(default)]
    pub bridged: Option<String>,
    /// The column that samples were compared within.
    #[serde(default)]
    pub pair_by: Option<String>,
    /// The contrasts and tests that were centred. The others were left as they were.
    #[serde(default)]
    pub centred: Vec<Centred>,
    /// What its features share.
    #[serde(flatten)]
    pub shared: Shared,
}

/// What a contrast compares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The contrast's name.
    pub contrast: String,
    /// The sheet's column.
    pub variable: String,
    /// The reference level and the target level; `None` for a slope.
    pub levels: Option<[String; 2]>,
}

/// A contrast or test whose unresponsive features sat off zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Centred {
    /// Its name.
    pub contrast: String,
    /// What was subtracted from every estimate, in log2 units. For an F test, the range of the samples' offsets.
    pub shift: f64,
    /// The share of features that look unresponsive about the new centre.
    pub unresponsive: f64,
}

/// The variance components of replicate spots, pooled over genes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpotVariances {
    /// The variance between chips.
    pub between_chip_variance: f64,
    /// The variance between the spots of one chip.
    pub within_chip_variance: f64,
    /// The variance of a chip's mean, at the typical number of spots.
    pub chip_mean_variance: f64,
}

impl Contrasted {
    /// Whether two tables have the same matrix, design and shared parameters, as shards of one run do.
    pub fn same_run(&self, other: &Self) -> bool {
        self.analysis == other.analysis && self.models == other.models
    }
}

impl<Shared: Serialize + DeserializeOwned> Record for Contrasted<Shared> {
    const STAGE: &'static str = "contrast";
}

/// The `number`th of `count` runs, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// K of `K/N`.
    pub number: usize,
    /// N of `K/N`.
    pub count: usize,
}

impl Shard {
    /// The limit on N.
    pub const MOST: usize = 10_000;

    /// Its rows, of a matrix with this many.
    pub fn rows(&self, total: usize) -> std::ops::Range<usize> {
        total * (self.number - 1) / self.count..total * self.number / self.count
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        let valid = |shard: &Self| (1..=shard.count).contains(&shard.number) && shard.count <= Self::MOST;
        shard
            .filter(valid)
            .ok_or(format!("expected K/N, such as 1/10, with K from 1 to N and N at most {}", Self::MOST))
    }
}
