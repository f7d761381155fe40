//! `associate`: where the associations lie, and whether the tests are calibrated.

use bunhill_contracts::columns::{ESTIMATE, FEATURE, P_VALUE, Q_VALUE, SE};
use bunhill_contracts::records::associate::{Association, TraitScan};
use bunhill_stage::Result;
use bunhill_stats::summary::order;
use bunhill_tables::{Frame, Kind};

use super::genome::Genome;
use crate::inputs::Inputs;
use crate::layout::Layout;
use crate::plot::{Axis, BLACK, BLUE, Plot};
use crate::section::{Grid, Section};
use crate::words::{count, counted, number};

const KANG: &str = "Kang HM, Zaitlen NA, Wade CM, Kirby A, Heckerman D, Daly MJ, Eskin E (2008). Efficient control of \
    population structure in model organism association mapping. Genetics 178, 1709–1723.";
const MOST_TRAITS: usize = 12;
/// The most lead markers of a trait that are listed, and that are named in its figure.
const MOST_LEADS: usize = 20;
const MOST_LABELS: usize = 8;

pub(super) fn fill(inputs: &Inputs, section: &mut Section) -> Result<()> {
    let Some(record) = inputs.record::<Association>()? else { return Ok(()) };
    describe(&record, section);
    section.list(
        Layout::new(Kind::Associations, "Associations")
            .names([(FEATURE, "Marker"), ("trait", "Trait")])
            .columns([
                ("chromosome", "Chromosome"),
                ("position", "Position"),
                ("effect_allele", "Effect allele"),
                ("frequency", "Its frequency"),
                (ESTIMATE, "Effect per copy (trait's units)"),
                (SE, "Standard error"),
                (P_VALUE, "p-value"),
                (Q_VALUE, "q-value"),
            ])
            .smallest_first(P_VALUE),
    );
    let Some(table) = inputs.table(Kind::Associations) else { return Ok(()) };
    let mut first = 0;
    for each in record.traits.iter().take(MOST_TRAITS) {
        section.choice(&each.name, |section| {
            let frame =
                table.read(&["chromosome", "position", P_VALUE], first..table.rows().min(first + each.tested))?;
            figures(&frame, first, each, record.loco, section)?;
            leads(each, section);
            Ok(())
        });
        first += each.tested;
    }
    Ok(())
}

fn describe(record: &Association, section: &mut Section) {
    let found = record.traits.iter().filter(|each| each.significant > 0).count();
    section.answer(match &record.traits[..] {
        [only] => format!(
            "For {}, {} of {} {} the genome-wide threshold.",
            only.name,
            count(only.significant),
            counted(only.tested, "marker"),
            if only.significant == 1 { "passes" } else { "pass" }
        ),
        all => format!(
            "A marker passes the genome-wide threshold for {} of {}.",
            count(found),
            counted(all.len(), "trait")
        ),
    });
    let mut table =
        Grid::new(["Trait", "Samples", "Heritability", "Markers tested", "Past the threshold", "Inflation factor"]);
    for each in record.traits.iter().take(MOST_TRAITS) {
        table.row([
            each.name.clone(),
            count(each.samples),
            number(each.heritability),
            count(each.tested),
            count(each.significant),
            number(each.inflation.unwrap_or(f64::NAN)),
        ]);
    }
    section.answer_table(table);
    if record.traits.len() > MOST_TRAITS {
        section.introduce(format!("The first {MOST_TRAITS} of {} are shown.", counted(record.traits.len(), "trait")));
    }
    let covariates =
        record.formula.as_ref().map(|formula| format!(" and the covariates {formula}")).unwrap_or_default();
    let kinship = if record.loco { ", less those on the tested marker's chromosome" } else { "" };
    section.method(
        format!(
            "Markers with a minor allele frequency of at least {} were tested by Wald's test in a linear mixed model \
             (Kang et al. 2008){covariates}. The kinship came from {}{kinship}. The genome-wide threshold is \
             Bonferroni's, at 5% for each trait.",
            record.min_maf,
            counted(record.kinship_markers, "marker")
        ),
        &[KANG],
    );
}

/// `first` is the table's row at which the trait's begin.
fn figures(frame: &Frame, first: usize, each: &TraitScan, loco: bool, section: &mut Section) -> Result<()> {
    let (genome, p_values) = (Genome::new(frame)?, frame.numbers(P_VALUE)?);
    let (heights, strongest) = (p_values.iter().map(|p| -p.log10()).collect::<Vec<_>>(), order(&p_values));
    let point = |row: usize| (genome.rows[row].1, heights[row]);
    let mut plot = genome.scatter(&heights, Axis::new("−log₁₀ p").including(0.0));
    plot.horizontal(-each.threshold.log10(), BLACK.dashed().named("Genome-wide threshold"))
        .rows(Kind::Associations, strongest.iter().map(|&row| (point(row), first + row)))
        .labels(each.leads.iter().take(MOST_LABELS).map(|lead| (point(lead.row), lead.feature.clone())));
    let caption = "Each dot is a marker. Markers that are inherited with a causal variant rise together.";
    section.figure("Manhattan plot", caption, plot.draw());

    let expected = |rank: usize| -((rank as f64 + 0.5) / strongest.len() as f64).log10();
    let points = || strongest.iter().enumerate().map(|(rank, &row)| ((expected(rank), heights[row]), first + row));
    let mut plot = Plot::new(Axis::new("Expected −log₁₀ p"), Axis::new("Observed −log₁₀ p"));
    plot.line([(0.0, 0.0), (expected(0), expected(0))], BLACK.dashed())
        .points(points().map(|(point, _)| point), BLUE.size(3.5))
        .rows(Kind::Associations, points());
    let reading = if loco {
        "With each chromosome left out of the kinship, many small true effects raise it above 1; --no-loco shows \
         whether it then returns to 1."
    } else {
        "It is near 1 when the kinship accounts for the population's structure."
    };
    let inflation = number(each.inflation.unwrap_or(f64::NAN));
    let caption =
        format!("Markers with no association follow the line. The inflation factor is {inflation}. {reading}");
    section.figure("QQ plot", caption, plot.draw());
    Ok(())
}

fn leads(each: &TraitScan, section: &mut Section) {
    let mut table = Grid::new(["Marker", "Chromosome", "Position", "Effect per copy", "p-value", "Linked markers"]);
    for lead in each.leads.iter().take(MOST_LEADS) {
        table.row([
            lead.feature.clone(),
            lead.chromosome.clone().unwrap_or_default(),
            lead.position
                .map_or_else(String::new, |at| if at.fract() == 0.0 { count(at as usize) } else { number(at) }),
            number(lead.estimate),
            number(lead.p_value),
            count(lead.linked),
        ]);
    }
    let part =
        if each.leads.len() > MOST_LEADS { format!(" These are the {MOST_LEADS} strongest.") } else { String::new() };
    let caption = format!(
        "A lead passes the threshold, and stands for the weaker markers of its chromosome that pass it and are \
         correlated with it (r² above 0.1).{part}"
    );
    section.table("Lead markers", caption, table);
}
