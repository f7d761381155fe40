//! An experimental cross between two inbred parents.
//!
//! Chromosomes pass through meiosis a centimorgan at a time, without interference. Lines are selfed for
//! twenty generations. Weight has additive QTL of equal size, on chromosomes of their own, and differs by sex.

use std::io::Write;
use std::path::Path;

use bunhill_stage::{Context, Output, Result, Stage, refuse, values};
use bunhill_stats::random::{Stream, normal, permutation, stream, uniform};
use bunhill_tables::{Frame, Kind, MatrixWriter, Metadata, Partial, Scale, commit, write_table};
use clap::ValueEnum;

const LENGTH_CM: usize = 100;
const SELFINGS: usize = 20;
/// The most individuals times chromosomes, and the most values of expression.
const MOST_CHROMOSOMES: usize = 1_000_000;
const MOST_VALUES: usize = 100_000_000;

/// Whether each centimorgan comes from the second parent.
type Strand = [bool; LENGTH_CM + 1];

/// A cross in R/qtl's layout, with the truth and a config
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder for cross.csv, truth.parquet, config.yaml and, if it is asked for, expression.parquet
    #[arg(short, long, value_name = "DIR")]
    output: Output,
    /// How the individuals are bred
    #[arg(long, value_enum, default_value_t = Breeding::F2)]
    cross: Breeding,
    /// The number of individuals
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = values::count)]
    individuals: usize,
    /// The number of chromosomes, each of 100 cM
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = values::count)]
    chromosomes: usize,
    /// The cM between markers
    #[arg(long, value_name = "CM", default_value_t = 10, value_parser = values::count)]
    spacing: usize,
    /// The number of QTL for weight
    #[arg(long, value_name = "N", default_value_t = 3)]
    qtl: usize,
    /// The share of a trait's variance, within a sex, that its QTL explain together
    #[arg(long, value_name = "SHARE", default_value_t = 0.35, value_parser = values::between(0.0, 1.0))]
    heritability: f64,
    /// The share of calls that are missing
    #[arg(long, value_name = "SHARE", default_value_t = 0.05, value_parser = values::between(0.0, 1.0))]
    missing: f64,
    /// Also make a matrix of this many expression traits, every second one with a QTL
    #[arg(long, value_name = "N", default_value_t = 0)]
    expression: usize,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Breeding {
    Backcross,
    F2,
    Ril,
}

struct Qtl {
    name: String,
    chromosome: usize,
    position: usize,
    /// For each copy of the second parent's allele.
    effect: f64,
}

fn gamete([first, second]: &[Strand; 2], random: &mut Stream) -> Strand {
    let (crossover, mut on_second) = (0.5 * (1.0 - (-0.02_f64).exp()), uniform(random) < 0.5);
    std::array::from_fn(|place| {
        on_second ^= uniform(random) < crossover;
        if on_second { second[place] } else { first[place] }
    })
}

impl Breeding {
    /// The copies of the second parent's allele along one chromosome.
    fn draw(self, random: &mut Stream) -> [u8; LENGTH_CM + 1] {
        let hybrid = [[false; LENGTH_CM + 1], [true; LENGTH_CM + 1]];
        let mut selfed = |parent: [Strand; 2]| [gamete(&parent, random), gamete(&parent, random)];
        let [first, second] = match self {
            Self::Backcross => [hybrid[0], selfed(hybrid)[0]],
            Self::F2 => selfed(hybrid),
            Self::Ril => (0..SELFINGS).fold(hybrid, |parent, _| selfed(parent)),
        };
        std::array::from_fn(|place| u8::from(first[place]) + u8::from(second[place]))
    }

    /// The mean and variance of those copies.
    fn moments(self) -> (f64, f64) {
        match self {
            Self::Backcross => (0.5, 0.25),
            Self::F2 => (1.0, 0.5),
            Self::Ril => (1.0, 1.0),
        }
    }
}

impl Stage for Args {
    const NAME: &'static str = "simulate cross";
    const EXAMPLE: &'static str = "bunhill simulate cross --cross ril --expression 1000 -o trial";

    fn run(self, context: &Context) -> Result<()> {
        let times_individuals = |count: usize| count.saturating_mul(self.individuals);
        if times_individuals(self.chromosomes) > MOST_CHROMOSOMES || times_individuals(self.expression) > MOST_VALUES {
            refuse!(
                "the limits are {MOST_CHROMOSOMES} chromosomes over all individuals, and {MOST_VALUES} values of expression"
            );
        } else if self.qtl > self.chromosomes {
            refuse!("--qtl must be at most --chromosomes");
        }
        let mut random = stream(context.seed, 0);
        let mut genome = |_| (0..self.chromosomes).map(|_| self.cross.draw(&mut random)).collect::<Vec<_>>();
        let genomes: Vec<_> = (0..self.individuals).map(&mut genome).collect();
        let (ids, mut truth) =
            ((1..=self.individuals).map(|number| format!("id{number}")).collect::<Vec<_>>(), Vec::new());
        let mut draw_trait = |name: &str, count: usize| {
            let (centre, variance) = self.cross.moments();
            let residual_sd = if count == 0 { 1.0 } else { (1.0 - self.heritability).sqrt() };
            let mut values: Vec<f64> = genomes.iter().map(|_| residual_sd * normal(&mut random)).collect();
            for chromosome in permutation(self.chromosomes, &mut random).into_iter().take(count) {
                let effect = (self.heritability / count as f64 / variance).sqrt().copysign(normal(&mut random));
                let position = (uniform(&mut random) * (LENGTH_CM + 1) as f64) as usize;
                for (value, genome) in values.iter_mut().zip(&genomes) {
                    *value += effect * (f64::from(genome[chromosome][position]) - centre);
                }
                truth.push(Qtl { name: name.to_owned(), chromosome, position, effect });
            }
            values
        };
        let weights = draw_trait("weight", self.qtl);
        let genes: Vec<String> = (1..=self.expression).map(|number| format!("gene{number}")).collect();
        let expression: Vec<_> =
            genes.iter().enumerate().map(|(place, name)| draw_trait(name, (place + 1) % 2)).collect();

        let path = |name: &str| Path::join(&self.output, name);
        let metadata = |kind| Metadata::new(kind).then(kind, context.step(()));
        let cross =
            self.cross.to_possible_value().map(|value| format!("cross: {}", value.get_name())).unwrap_or_default();
        let config = include_str!("../../../../configs/qtl-scan.yaml").replace("cross: f2", &cross);
        let mut files = vec![
            Partial::write(&path("cross.csv"), |file| self.write_cross(file, &ids, &weights, &genomes, &mut random))?,
            write_table(&path("truth.parquet"), &truth_frame(&truth), &metadata(Kind::Truth))?,
            Partial::write(&path("config.yaml"), |file| file.write_all(config.as_bytes()))?,
        ];
        if !genes.is_empty() {
            let (mut writer, mut features) =
                (MatrixWriter::create(&path("expression.parquet"), &ids)?, Frame::default());
            writer.write_with(features.put_text("feature", &genes), |individual, start, values| {
                values.iter_mut().zip(&expression[start..]).for_each(|(value, gene)| *value = 8.0 + gene[individual]);
            })?;
            files.push(writer.finish(&Metadata { scale: Some(Scale::Log2), ..metadata(Kind::Matrix) })?);
        }
        Ok(commit(files)?)
    }
}

impl Args {
    fn write_cross(
        &self,
        file: &mut dyn Write,
        ids: &[String],
        weights: &[f64],
        genomes: &[Vec<[u8; LENGTH_CM + 1]>],
        random: &mut Stream,
    ) -> std::io::Result<()> {
        let positions = || (0..=LENGTH_CM).step_by(self.spacing);
        let markers =
            || (0..self.chromosomes).flat_map(|chromosome| positions().map(move |position| (chromosome, position)));
        let mut row = |start: &str, cell: &mut dyn FnMut((usize, usize)) -> String| {
            writeln!(file, "{start},{}", markers().map(cell).collect::<Vec<_>>().join(","))
        };
        row("id,sex,weight", &mut |(chromosome, position)| format!("c{}m{position}", chromosome + 1))?;
        row(",,", &mut |(chromosome, _)| (chromosome + 1).to_string())?;
        row(",,", &mut |(_, position)| position.to_string())?;
        for (individual, id) in ids.iter().enumerate() {
            let (sex, level) = [("female", 22.0), ("male", 25.0)][individual % 2];
            row(&format!("{id},{sex},{:.4}", level + weights[individual]), &mut |(chromosome, position)| {
                let call = ["A", "H", "B"][usize::from(genomes[individual][chromosome][position])];
                (if uniform(random) < self.missing { "-" } else { call }).to_owned()
            })?;
        }
        Ok(())
    }
}

fn truth_frame(truth: &[Qtl]) -> Frame {
    let mut frame = Frame::default();
    frame
        .put_text("trait", truth.iter().map(|qtl| &qtl.name))
        .put_text("chromosome", truth.iter().map(|qtl| (qtl.chromosome + 1).to_string()))
        .put_numbers("position", truth.iter().map(|qtl| qtl.position as f64))
        .put_numbers("effect", truth.iter().map(|qtl| qtl.effect));
    frame
}
