//! Joins phenotypes to genotyped samples. A line may have several rows, or no genotypes.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use bunhill_design::{Sheet, list};
use bunhill_stage::{Result, join_by_id, refuse};
use bunhill_tables::sample_names::short_name;
use bunhill_tables::{Frame, nearest, text};

/// The rows of a sheet that belong to genotyped samples.
pub struct Joined {
    /// Those rows, in the order of their samples. A line's later rows have a number after its id.
    pub sheet: Sheet,
    /// Each row's sample, as a place in the genotypes.
    pub samples: Vec<usize>,
}

fn ids(frame: &Frame) -> Result<Vec<String>> {
    Ok(frame.text("sample")?.iter().map(|id| id.unwrap_or_default().to_owned()).collect())
}

fn count_found(ids: &[String], samples: &[String]) -> usize {
    let known: HashSet<&String> = samples.iter().collect();
    ids.iter().filter(|id| known.contains(id)).count()
}

impl Joined {
    /// Joins a sheet whose first column is `sample`. Samples that PLINK named FAMILY_ID lose their family if the sheet
    /// knows them without it.
    pub fn new(path: &Path, mut frame: Frame, samples: &mut Vec<String>) -> Result<Self> {
        add_families(&mut frame, samples)?;
        remove_families(samples, &ids(&frame)?);
        let frame = genotyped_rows(path, &frame, samples)?;
        let (file, ids) = (path.to_string_lossy(), ids(&frame)?);
        let mut names = Frame::default();
        names.put_text("sample", &ids).put_text("as_written", &ids);
        let join = join_by_id(&Sheet::new(&file, &names)?, samples)?;
        let place_of: HashMap<&str, usize> = join.sheet.complete("as_written")?.into_iter().zip(join.columns).collect();

        let mut rows: Vec<usize> = (0..ids.len()).collect();
        rows.sort_by_key(|&row| place_of[ids[row].as_str()]);
        let places: Vec<usize> = rows.iter().map(|&row| place_of[ids[row].as_str()]).collect();
        let label = |(earlier, &place): (usize, &usize)| match earlier {
            0 => samples[place].clone(),
            _ => format!("{} (record {})", samples[place], earlier + 1),
        };
        let labels = places.chunk_by(|one, other| one == other).flat_map(|line| line.iter().enumerate().map(label));
        let sheet = Sheet::new(&file, frame.take(&rows).put_text("sample", labels))?;
        Ok(Self { sheet, samples: places })
    }
}

/// Names the rows of a PLINK phenotype file FAMILY_ID, if more of them are then found among the samples.
fn add_families(sheet: &mut Frame, samples: &[String]) -> Result<()> {
    let Some(name) = sheet.names().into_iter().find(|name| name.eq_ignore_ascii_case("fid")) else { return Ok(()) };
    let (families, ids) = (sheet.text(name)?, ids(sheet)?);
    let joined: Vec<String> =
        families.iter().zip(&ids).map(|(family, id)| format!("{}_{id}", family.unwrap_or_default())).collect();
    if count_found(&joined, samples) > count_found(&ids, samples) {
        sheet.put_text("sample", joined);
    }
    Ok(())
}

/// PLINK's stand-ins for a family, 0 and the id itself, say nothing. Any other prefix may tell two lines apart.
fn remove_families(samples: &mut Vec<String>, ids: &[String]) {
    let own_id = |name: &String| {
        let (family, rest) = name.split_at_checked(name.len() / 2).unwrap_or_default();
        let doubled = rest.strip_prefix('_').filter(|&id| id == family);
        doubled.or(name.strip_prefix("0_")).map(String::from)
    };
    let Some(short) = samples.iter().map(own_id).collect::<Option<Vec<_>>>() else { return };
    let are_distinct = short.iter().collect::<HashSet<_>>().len() == short.len();
    if are_distinct && count_found(ids, &short) > count_found(ids, samples) {
        *samples = short;
    }
}

/// The rows whose ids are among `samples`. The others, such as a cross's parents, are counted in a warning.
///
/// Either file may hold many lines that the other lacks. But if they share less than half of the smaller, the ids must
/// be wrong.
pub fn genotyped_rows(path: &Path, frame: &Frame, samples: &[String]) -> Result<Frame> {
    let sheet = Sheet::new(&path.to_string_lossy(), frame)?;
    let (listed, known): (HashSet<&String>, HashSet<&String>) =
        (sheet.samples().iter().collect(), samples.iter().collect());
    // The join decides which respellings match. This key only spares it from trying every pair.
    let key = |id: &str| text::simplified(short_name(id)).trim_start_matches('x').to_owned();
    let mut unclaimed = HashMap::<String, Vec<String>>::new();
    for sample in samples.iter().filter(|sample| !listed.contains(sample)) {
        unclaimed.entry(key(sample)).or_default().push(sample.clone());
    }
    let is_respelled =
        |row: usize, id: &str| unclaimed.get(&key(id)).is_some_and(|alike| sheet.subset(&[row]).join(alike).is_ok());
    let strangers =
        sheet.samples().iter().enumerate().filter(|&(row, id)| !known.contains(id) && !is_respelled(row, id));
    let strangers: Vec<&String> = strangers.map(|(_, id)| id).collect();
    let Some(first) = strangers.first() else { return Ok(frame.clone()) };

    let (total, found) = (listed.len(), listed.len() - strangers.len());
    if 2 * found < total.min(samples.len()) {
        let likely = nearest(first, samples.iter().filter(|sample| !listed.contains(sample)).map(String::as_str));
        let hint = likely.map(|likely| format!(" (for '{first}', the nearest is '{likely}')")).unwrap_or_default();
        let holds_ids = |name: &&String| {
            let cells = sheet.first_cells(name).unwrap_or_default().iter().flatten();
            2 * cells.filter(|cell| known.contains(cell)).count() > total
        };
        let remedy = match sheet.names().iter().find(holds_ids) {
            Some(name) => format!("if the ids are in column '{name}', make that the one named 'sample'"),
            None => "spell the ids alike in both files".to_owned(),
        };
        refuse!(at = path, "only {found} of its {total} ids have genotypes{hint}", remedy);
    }
    let (count, file) = (strangers.len(), path.display());
    tracing::warn!("{file}: left out {count} of {total} ids, which have no genotypes: {}", list(&strangers));
    let (strangers, ids) = (HashSet::<&String>::from_iter(strangers), ids(frame)?);
    Ok(frame.take(&(0..ids.len()).filter(|&row| !strangers.contains(&ids[row])).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(sheet: &str, samples: &str) -> Result<(Vec<usize>, String)> {
        let mut samples = samples.split(' ').map(String::from).collect();
        let frame = Frame::default().put_text("sample", sheet.split(' ')).clone();
        Joined::new(Path::new("sheet"), frame, &mut samples).map(|joined| (joined.samples, samples.join(" ")))
    }

    #[test]
    fn keeps_repeats_and_respellings_and_leaves_out_strangers() {
        assert_eq!(join("b parent 33-16 b 3-316", "X33.16 b c").unwrap().0, [0, 1, 1]);
        assert!(join("a x y z", "a b c d").unwrap_err().to_string().contains("only 1 of its 4 ids"));
    }

    #[test]
    fn plinks_stand_ins_for_a_family_are_dropped() {
        assert_eq!(join("a_1 b", "0_a_1 0_b").unwrap().1, "a_1 b");
        assert_eq!(join("a_1 b", "a_1_a_1 b_b").unwrap().1, "a_1 b");
        assert_eq!(join("0_a 0_b", "0_a 0_b").unwrap().1, "0_a 0_b");
    }
}
