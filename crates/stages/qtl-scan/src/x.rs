//! The X chromosome, as Broman et al. (2006) treat it.
//!
//! An individual has one of two genotypes there, and which two depends on its sex and on the direction of its cross.
//! Each such class gets its own QTL effect. The classes are covariates under both models, so that a difference between
//! the sexes is not taken for linkage.

use bunhill_design::Sheet;
use bunhill_formats::genetics::cross::Chromosome;

use crate::breeding::Breeding;

/// If more of the calls than this are impossible for their individuals, the sexes or directions must be wrong.
const MOST_IMPOSSIBLE: f64 = 0.1;

/// Individuals that have the same two genotypes.
#[derive(Clone, Debug)]
pub struct Class {
    pub genotypes: [&'static str; 2],
    /// One for a member, and zero for any other individual.
    pub members: Vec<f64>,
}

/// What a scan needs to know of the X chromosome beyond its calls.
#[derive(Clone, Debug)]
pub struct XChromosome {
    pub classes: Vec<Class>,
    /// The covariates that it adds.
    pub covariates: Vec<Vec<f64>>,
    /// The individuals whose first state is their class's second genotype.
    pub is_flipped: Vec<bool>,
}

/// The reason why the X chromosome cannot be scanned.
type Settled<T> = Result<T, String>;

/// Turns the calls into the two states of [`Breeding::of_x`].
pub fn settle(chromosome: &mut Chromosome, breeding: Breeding, sheet: &Sheet) -> Settled<XChromosome> {
    let individuals = chromosome.calls[0].len();
    let directions = column(sheet, "pgm", &["0"], &["1"])?;
    let indicator =
        |test: &dyn Fn(usize) -> bool| (0..individuals).map(|each| f64::from(test(each))).collect::<Vec<_>>();
    if breeding == Breeding::SibMated {
        let is_flipped: Vec<bool> =
            (0..individuals).map(|line| directions.as_ref().is_some_and(|all| all[line] == Some(true))).collect();
        for calls in &mut chromosome.calls {
            calls
                .iter_mut()
                .zip(&is_flipped)
                .for_each(|(call, &flips)| *call = call.map(|state| state ^ u8::from(flips)));
        }
        let classes = vec![Class { genotypes: ["AA", "BB"], members: vec![1.0; individuals] }];
        return Ok(XChromosome { classes, covariates: vec![indicator(&|line| is_flipped[line])], is_flipped });
    }
    let is_male =
        column(sheet, "sex", &["f", "female", "0"], &["m", "male", "1"])?.ok_or("there is no column 'sex'")?;
    let females = indicator(&|each| is_male[each] == Some(false));
    let is_reversed = match directions {
        _ if breeding == Breeding::Backcross => vec![Some(false); individuals],
        Some(directions) => directions,
        None => vec![Some(only_direction(tally(chromosome, &females))?); individuals],
    };
    let females_from = |reversed| indicator(&|each| females[each] == 1.0 && is_reversed[each] == Some(reversed));
    let mut classes = vec![
        Class { genotypes: ["AA", "AB"], members: females_from(false) },
        Class { genotypes: ["BA", "BB"], members: females_from(true) },
        Class { genotypes: ["AY", "BY"], members: indicator(&|each| is_male[each] == Some(true)) },
    ];
    classes.retain(|class| class.members.contains(&1.0));
    if classes.is_empty() {
        return Err("no individual has both a sex and a direction".into());
    }
    recode(chromosome, &classes)?;
    let covariates = classes.iter().map(|class| class.members.clone()).collect();
    Ok(XChromosome { classes, covariates, is_flipped: vec![false; individuals] })
}

/// Whether each cell of a column is among the second words and not the first; `None` if there is no such column.
fn column(sheet: &Sheet, name: &str, first: &[&str], second: &[&str]) -> Settled<Option<Vec<Option<bool>>>> {
    let Ok(cells) = sheet.cells(name) else { return Ok(None) };
    let read = |cell: &String| match cell.to_lowercase().trim_end_matches(".0") {
        word if first.contains(&word) || second.contains(&word) => Ok(second.contains(&word)),
        _ => Err(format!("column '{name}' has '{cell}', which is none of {}", [first, second].concat().join(", "))),
    };
    cells.iter().map(|cell| cell.as_ref().map(read).transpose()).collect::<Settled<_>>().map(Some)
}

/// How often some individuals have each call.
fn tally(chromosome: &Chromosome, members: &[f64]) -> [f64; 5] {
    let mut counts = [0.0; 5];
    for (call, member) in chromosome.calls.iter().flat_map(|calls| calls.iter().zip(members)) {
        call.inspect(|&call| counts[usize::from(call)] += member);
    }
    counts
}

/// Whether an F2 whose females have these calls was made in the reverse direction. Their homozygotes show it.
fn only_direction([aa, _, bb, ..]: [f64; 5]) -> Settled<bool> {
    if aa.min(bb) > 0.01 * (aa + bb) {
        return Err(
            "its females come from both directions of the cross, and there is no column 'pgm' to say which".into()
        );
    }
    Ok(bb > aa)
}

fn recode(chromosome: &mut Chromosome, classes: &[Class]) -> Settled<()> {
    let (mut states, mut impossible, mut total) = (vec![[None; 5]; chromosome.calls[0].len()], 0.0, 0.0);
    for class in classes {
        let counts = tally(chromosome, &class.members);
        // The state of each of AA, AB, BB, not BB and not AA. R/qtl also writes any class with its first two codes.
        let of_call = match class.genotypes[1] {
            "AB" => [Some(0), Some(1), None, None, Some(1)],
            "BB" if counts[2] == 0.0 => [Some(1), Some(0), None, Some(0), None],
            "BB" => [None, Some(0), Some(1), Some(0), None],
            _ if counts[2] == 0.0 => [Some(0), Some(1), None, Some(0), Some(1)],
            _ => [Some(0), None, Some(1), Some(0), Some(1)],
        };
        impossible += (0..3).filter(|&call| of_call[call].is_none()).map(|call| counts[call]).sum::<f64>();
        total += counts.iter().sum::<f64>();
        states
            .iter_mut()
            .zip(&class.members)
            .filter(|(_, member)| **member == 1.0)
            .for_each(|(states, _)| *states = of_call);
    }
    if impossible > MOST_IMPOSSIBLE * total {
        return Err(format!(
            "{impossible} of its {total} calls cannot occur with the columns 'sex' and 'pgm' as they are"
        ));
    } else if impossible > 0.0 {
        tracing::info!(
            "{impossible} calls on the X chromosome cannot occur in their sex and direction, and are missing"
        );
    }
    for calls in &mut chromosome.calls {
        calls
            .iter_mut()
            .zip(&states)
            .for_each(|(call, states)| *call = call.and_then(|call| states[usize::from(call)]));
    }
    Ok(())
}
