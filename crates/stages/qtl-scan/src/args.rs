//! The flags, and the settings that they resolve to.

use std::collections::HashSet;
use std::path::PathBuf;

use bunhill_formats::genetics::cross::Cross;
use bunhill_stage::{Context, Output, ReadFlags, Result, refuse, values};
use clap::value_parser;

use crate::breeding::Breeding;

/// Map traits in a backcross, an F2, doubled haploids or recombinant inbred lines, by Haley-Knott regression
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The cross: a table in R/qtl's layout, or R/qtl2's zip or control file
    #[arg(short, long, value_name = "CROSS")]
    pub(crate) input: PathBuf,
    /// LOD scores, for every trait and position
    #[arg(short, long, value_name = "SCAN")]
    pub(crate) output: Output,
    /// How the individuals were bred [default: as an R/qtl2 control file says]
    #[arg(long, value_enum, value_name = "TYPE")]
    cross: Option<CrossType>,
    /// The lines of --cross ril were inbred by mating siblings, not by selfing
    #[arg(long)]
    sib_mated: bool,
    /// The file's codes for AA, AB, BB, not BB and not AA, as far as it has them; for lines, AA and BB are enough
    #[arg(long, value_name = "CODES", value_delimiter = ',', default_value = "A,H,B,D,C")]
    pub(crate) genotypes: Vec<String>,
    /// A phenotype to scan. Repeat it, or use commas, for several [default: every column of numbers]
    #[arg(long = "trait", value_name = "COL", value_delimiter = ',')]
    pub(crate) traits: Vec<String>,
    /// Scan every row of this matrix instead, or the rows that --trait names. The cross needs a column 'id'
    #[arg(long, value_name = "MATRIX")]
    pub(crate) expression: Option<PathBuf>,
    /// More phenotypes and covariates, joined to the cross's column 'id'
    #[arg(short, long, value_name = "SHEET")]
    pub(crate) samples: Option<PathBuf>,
    /// Additive covariates, such as '~ sex'
    #[arg(long)]
    pub(crate) formula: Option<String>,
    /// Markers whose genotypes are covariates too, to find a QTL beside those that are known
    #[arg(long, value_name = "MARKER,...", value_delimiter = ',')]
    pub(crate) marker_covariates: Vec<String>,
    /// What the file's positions are [default: cm, unless the calls rule that out]
    #[arg(long, value_enum, value_name = "UNIT")]
    pub(crate) map: Option<MapUnit>,
    /// Scan every this many cM, as well as at the markers; 0 for the markers alone
    #[arg(long, value_name = "CM", default_value_t = 1.0, value_parser = values::non_negative)]
    pub(crate) step: f64,
    /// The chance that a call is wrong
    #[arg(long, value_name = "P", default_value_t = 1e-4, value_parser = values::probability)]
    pub(crate) error_rate: f64,

    /// Also write each trait's peaks, with intervals, genotype means and the number of QTL
    #[arg(long, value_name = "FILE", help_heading = "Peaks")]
    pub(crate) peaks: Option<Output>,
    /// Permutations of each trait, for its genome-wide threshold; 0 for none
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(..=1_000_000), help_heading = "Peaks")]
    pub(crate) permutations: u64,
    /// The chance that a trait without a QTL passes its threshold
    #[arg(long, value_name = "P", default_value_t = 0.05, value_parser = values::probability, help_heading = "Peaks")]
    pub(crate) alpha: f64,
    /// The posterior probability of each peak's interval
    #[arg(long, value_name = "P", default_value_t = 0.95, value_parser = values::probability, help_heading = "Peaks")]
    pub(crate) level: f64,
    /// The most QTL in a trait's model
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = values::count, help_heading = "Peaks")]
    pub(crate) max_qtl: usize,
    /// The genotype means' prior variance over the residual variance [default: explained over residual, at the peak]
    #[arg(long, value_name = "K", value_parser = values::positive, help_heading = "Peaks")]
    pub(crate) prior_ratio: Option<f64>,

    #[command(flatten)]
    pub(crate) reading: ReadFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum CrossType {
    /// Genotypes AA and AB
    #[value(alias = "bc")]
    Backcross,
    /// An intercross: AA, AB and BB
    F2,
    /// Recombinant inbred lines: AA and BB
    Ril,
    /// Doubled haploids: AA and BB, after one meiosis
    Dh,
}

/// What a file's positions are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum MapUnit {
    /// Centimorgans
    Cm,
    /// Morgans
    Morgans,
    /// Only the markers' order: their distances are estimated from the calls
    Order,
}

/// The flags that shape the peaks and nothing else.
pub const PEAK_FLAGS: [&str; 5] = ["permutations", "alpha", "level", "max-qtl", "prior-ratio"];

impl Args {
    /// Checks the flags against each other.
    pub(crate) fn check(&self, context: &Context) -> Result<()> {
        if self.cross != Some(CrossType::Ril) {
            context.reject(&["sib-mated"], "unless --cross is ril")?;
        }
        if self.expression.is_none() {
            context.reject(
                &Vec::from_iter(ReadFlags::NAMES.into_iter().filter(|&flag| flag != "missing")),
                "without --expression",
            )?;
        }
        if self.permutations == 0 {
            context.reject(&["alpha"], "with --permutations 0")?;
        } else if (self.permutations as f64) < (1.0 / self.alpha).floor() {
            refuse!(
                format!("--permutations {} is too few for --alpha {}", self.permutations, self.alpha),
                format!("give {} or more", (50.0 / self.alpha).ceil())
            );
        }
        if !(1e-12..0.5).contains(&self.error_rate) {
            refuse!(
                format!("--error-rate {} is out of range", self.error_rate),
                "give a chance from 1e-12 to below 0.5"
            );
        }
        let (codes, least) = (&self.genotypes, if self.cross == Some(CrossType::F2) { 3 } else { 2 });
        let distinct: HashSet<&String> = codes.iter().filter(|code| !code.is_empty()).collect();
        if !(least..=5).contains(&codes.len()) || distinct.len() < codes.len() {
            refuse!(
                format!("--genotypes {} cannot be used", codes.join(",")),
                "give {least} to 5 different codes, in the order AA, AB, BB, not BB, not AA"
            );
        }
        Ok(())
    }

    /// How the individuals were bred, by the flags or the cross's control file.
    pub(crate) fn breeding(&self, cross: &Cross, context: &Context) -> Result<Breeding> {
        let given = self.cross.map(|cross| match cross {
            CrossType::Backcross => Breeding::Backcross,
            CrossType::F2 => Breeding::F2,
            CrossType::Dh => Breeding::DoubledHaploid,
            CrossType::Ril if self.sib_mated => Breeding::SibMated,
            CrossType::Ril => Breeding::Selfed,
        });
        let Some(word) = cross.cross_type.as_deref() else {
            let Some(given) = given else {
                refuse!(at = self.input, "it does not say how it was bred", "give --cross backcross, f2, dh or ril")
            };
            return Ok(given);
        };
        context.reject(&["genotypes"], "with a control file, which lists the codes")?;
        let stated = match word {
            "bc" => Breeding::Backcross,
            "f2" => Breeding::F2,
            "riself" => Breeding::Selfed,
            "risib" => Breeding::SibMated,
            _ => Breeding::DoubledHaploid,
        };
        // `--cross ril` alone is true of sib-mated lines too.
        if given.is_some_and(|given| given != stated && (given, stated) != (Breeding::Selfed, Breeding::SibMated)) {
            refuse!(at = self.input, "its control file gives the cross type '{word}'", "leave out --cross");
        }
        Ok(stated)
    }
}
