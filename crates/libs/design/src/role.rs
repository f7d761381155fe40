//! The rules by which a column's name says that it holds batches or subjects.
//!
//! A name is split into words, so `seq_batch`, `SeqBatch` and `Seq. batch 2` read alike. Words that only say
//! "this is a label" are dropped. Three rules then apply, in order:
//!
//! 1. A word that can mean nothing but a batch decides, wherever it stands: `batch_of_extraction`.
//! 2. A word that may mean a batch counts if every other word is a laboratory step: `run`, `scan_date`, but not
//!    `birth_date` or `tumour_site`. One that usually means a treatment needs such a step: `prep_day`, not `day`.
//! 3. A name whose last word is a kind of subject holds subjects: `donor_id`, but not `donor_sex`.

use std::fmt;

/// What a column of labels stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Samples that were handled together.
    Batch,
    /// Samples that came from one donor, animal or family.
    Subject,
}

const LABELS: &str = "id ids identifier no nr num number name code barcode label index of the characteristics ch";
const ALWAYS_BATCH: &str = "batch batches plate flowcell plex";
const MAYBE_BATCH: &str = "run lane chip slide sentrix beadchip date lab laboratory site centre center facility \
    instrument machine sequencer platform operator technician kit lot pool mixture study experiment dataset";
const BATCH_AFTER_A_STEP: &str = "day week month year round set group";
const LABORATORY_STEPS: &str = "seq sequencing sequenced library lib prep preparation rna dna extraction isolation \
    processing process processed scan scanning hyb hybridization hybridisation labeling labelling digestion \
    acquisition ms tmt itraq assay array capture amplification pcr reagent";
const SUBJECTS: &str = "donor patient subject individual participant person volunteer animal mouse mice rat pig \
    monkey macaque dog cow sheep litter dam cage tank family twin pair";
const REPLICATES: &str = "replicate rep bioreplicate biorep specimen";
const TIMES: &str = "time timepoint tp minute minutes min hour hours hr hrs h day days week weeks month months hpi dpi \
    hpf dpf zt";

/// Whether a column of this name holds the times of a time course.
pub fn names_a_time(name: &str) -> bool {
    words(name).iter().any(|word| is_in(TIMES, word)) && Role::of_name(name).is_none()
}

/// Whether a column of this name says which replicate a sample is. That may name a specimen, or only count from 1.
pub(crate) fn names_replicates(name: &str) -> bool {
    words(name).iter().rfind(|word| !is_in(LABELS, word)).is_some_and(|last| is_in(REPLICATES, last))
}

impl Role {
    /// What a column of this name holds, if the name says.
    pub fn of_name(name: &str) -> Option<Self> {
        let mut words = words(name);
        words.retain(|word| !is_in(LABELS, word));
        let any = |list: &str| words.iter().any(|word| is_in(list, word));
        let technical = [MAYBE_BATCH, BATCH_AFTER_A_STEP, LABORATORY_STEPS];
        let all_technical = words.iter().all(|word| technical.iter().any(|list| is_in(list, word)));
        let has_step = any(LABORATORY_STEPS) || words.iter().any(|word| word == "run");
        let last = words.last()?;
        let ends_in_batch = is_in(MAYBE_BATCH, last) || has_step && is_in(BATCH_AFTER_A_STEP, last);
        let starts_with_date = words[0] == "date";
        if any(ALWAYS_BATCH) || words == ["flow", "cell"] || all_technical && (ends_in_batch || starts_with_date) {
            return Some(Self::Batch);
        }
        is_in(SUBJECTS, last).then_some(Self::Subject)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Batch => "batches",
            Self::Subject => "subjects",
        })
    }
}

pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// The words of a name, in lower case. Two known words that are run together, as in `patientid`, are parted.
pub(crate) fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (place, &letter) in letters.iter().enumerate() {
        let after_small = place > 0 && letters[place - 1].is_lowercase();
        if letter.is_uppercase() && after_small {
            spaced.push(' ');
        }
        spaced.extend(if letter.is_alphabetic() { letter } else { ' ' }.to_lowercase());
    }
    let lists = [LABELS, ALWAYS_BATCH, MAYBE_BATCH, BATCH_AFTER_A_STEP, LABORATORY_STEPS, SUBJECTS];
    let is_known = |word: &str| lists.iter().any(|list| is_in(list, word));
    let parted = |word: &str| {
        let length = if is_known(word) { 0 } else { word.len() };
        let mut halves = (1..length).filter_map(|place| word.split_at_checked(place));
        match halves.find(|(first, second)| is_known(first) && is_known(second)) {
            Some((first, second)) => vec![first.to_owned(), second.to_owned()],
            None => vec![word.to_owned()],
        }
    };
    spaced.split_whitespace().flat_map(parted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_names_as_labs_write_them() {
        let batches = "batch,Batch2,seq_batch,run_date,plate,PlateID,RNA_extraction_date,experiment.number,lab,\
            Sentrix_ID,flow cell,TMT_set,prep day,date of extraction,rundate,RNAbatch,Sample_Plate,run_day";
        let subjects = "donor,Patient ID,mouse,patientid,subject_no,individual,source.donor,litter";
        let neither = "group,sex,day,time,birth_date,tumour_site,donor_sex,mouse_strain,patient_age,template,id,\
            study_group,replicate,library,library_size,cell type,population,run_time,pool_size,ncells,fastq_1";
        for (names, role) in [(batches, Some(Role::Batch)), (subjects, Some(Role::Subject)), (neither, None)] {
            names.split(',').for_each(|name| assert_eq!(Role::of_name(name), role, "{name}"));
        }
    }
}
