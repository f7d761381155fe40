//! What a stage tells the planner. A config's sections, a plan's steps and every workflow's jobs follow from it.

use bunhill_contracts::{Scale, Units};
use bunhill_design::Sheet;
use serde::Serialize;

use crate::{Result, Stage};

/// A stage that has a section in a config, and a place in a plan.
pub trait Declared: Stage {
    /// What it consumes, produces and needs.
    const DECLARATION: Declaration;

    /// Whether the input calls for this preparation, though the config does not name it.
    fn is_called_for(_matrix: &Outlook) -> bool {
        false
    }

    /// What it consumes with these flags.
    fn consumes(&self, _matrix: &Outlook) -> Data {
        Self::DECLARATION.consumes
    }

    /// Refuses flags that cannot work and, for a preparation, says what the matrix will be after it.
    fn foresee(&self, _matrix: &mut Outlook) -> Result<()> {
        Ok(())
    }
}

/// A stage's part in an analysis.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// When it runs.
    pub position: Position,
    /// What its `--input` takes.
    pub consumes: Data,
    /// What its `--output` holds.
    pub produces: Data,
    /// The name of its output in a run. The first analysis writes `results.parquet` instead.
    pub file: &'static str,
    /// The flags of further tables that a run keeps, for the report.
    pub further_tables: &'static [&'static str],
    /// What it takes from other stages' sections, unless its own says otherwise.
    pub borrows: &'static [Loan],
    /// The switches that it has in a run, where no user is at hand to give them.
    pub switches: &'static [&'static str],
    /// Whether `--save-model`, `--model` and `--shard` can split it into jobs.
    pub can_shard: bool,
    /// What a cluster should give it.
    pub needs: Needs,
}

impl Declaration {
    /// A stage with one output, that borrows nothing and streams its input.
    pub const fn new(position: Position, consumes: Data, produces: Data, file: &'static str) -> Self {
        let needs = Needs::STREAMING;
        Self {
            position,
            consumes,
            produces,
            file,
            further_tables: &[],
            borrows: &[],
            switches: &[],
            can_shard: false,
            needs,
        }
    }
}

/// When a stage runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// It prepares the matrix, if the config names it or the input calls for it.
    Before,
    /// It is on a route from the matrix to the calls. The design chooses the route.
    Route,
    /// It runs if the config names it, alone or beside the route.
    Beside,
    /// It takes the results, in every run.
    After,
}

/// What passes between stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// Measurements of features in samples, on any scale.
    Matrix,
    /// The same, normalised and on a log scale.
    LogMatrix,
    /// Genotypes of samples.
    Genotypes,
    /// An experimental cross.
    Cross,
    /// Protein or DNA sequences.
    Sequences,
    /// Estimates for each feature and contrast.
    Effects,
    /// Effects with their tests.
    Tests,
    /// The main table of an analysis; as an input, that of each analysis.
    Results,
    /// The results, their further tables, and the matrices that led to them.
    Everything,
    /// A file for people.
    Document,
}

impl Data {
    /// Whether it is a matrix of measurements.
    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix | Self::LogMatrix)
    }
}

/// Settings that one stage takes from another's section.
#[derive(Clone, Copy, Debug)]
pub enum Loan {
    /// Every flag of this section that both stages have, but for saved models, which are each stage's own.
    Section(&'static str),
    /// One flag of a section.
    Flag(&'static str, &'static str),
}

/// A job's first request of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Needs {
    /// CPUs.
    pub threads: usize,
    /// Megabytes of memory, whatever the input.
    pub memory_mb: usize,
    /// Further megabytes for each megabyte of its input files.
    pub memory_per_input_mb: usize,
    /// Its time limit.
    pub minutes: usize,
}

impl Needs {
    /// A stage whose memory does not grow with its input.
    pub const STREAMING: Self = Self { threads: 4, memory_mb: 4000, memory_per_input_mb: 0, minutes: 60 };
    /// A stage that holds its input unpacked, and its results beside it.
    pub const HOLDING: Self = Self { memory_per_input_mb: 6, ..Self::STREAMING };
    /// A sampler or a search.
    pub const COMPUTING: Self = Self { threads: 8, minutes: 240, ..Self::HOLDING };
}

/// What the planner knows of the matrix, which may not have been made yet.
#[derive(Clone, Debug, Default)]
pub struct Outlook {
    /// Whether it is Parquet that needs no flags to be read.
    pub is_imported: bool,
    /// Its scale, if the plan depends on that.
    pub scale: Option<Scale>,
    /// What its rows and columns are.
    pub units: Units,
    /// Its samples.
    pub sheet: Option<Sheet>,
    /// The samples that a preparation will leave out for having too few cells.
    pub too_few_cells: Option<Sheet>,
}
