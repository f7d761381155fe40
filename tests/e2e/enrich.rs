//! Gene-set tests.

mod calibration;
mod collections;
mod limma;
mod results;

use bunhill_stats::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::support::Sandbox;

const GENES: usize = 1500;
const SETS: usize = 50;
const SET_SIZE: usize = 25;
const ENRICH: &str = "enrich -i logs.tsv --scale log2 -s samples.tsv --sets sets.gmt -o sets.parquet";
const COMPARE: &str = "--variable group --reference a";

/// Log values in which the genes of each set move together, with a correlation of 0.2 between subjects.
struct Simulation {
    seed: u64,
    /// Each sample's subject. Those of the first half are in group `a`.
    subjects: Vec<usize>,
    missing: f64,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        Self { seed, subjects: (0..12).collect(), missing: 0.0 }
    }

    /// Writes logs.tsv, samples.tsv and sets.gmt. Gene `g` is in set `g / SET_SIZE`, and has `effect(g)` in group `b`.
    fn write(&self, effect: impl Fn(usize) -> f64) -> Sandbox {
        let (sandbox, samples) = (Sandbox::new(), self.subjects.len());
        let mut random = stream(self.seed, 0);
        let mut normals = |count: usize| Vec::from_iter((0..count).map(|_| random.sample::<f64, _>(StandardNormal)));
        let (of_sets, of_subjects, noise) =
            (normals(GENES * samples), normals(GENES * samples), normals(GENES * samples));
        sandbox.write_matrix("logs.tsv", GENES, samples, |gene, sample| {
            let subject = self.subjects[sample];
            let own = of_subjects[gene * samples + subject] + noise[gene * samples + sample];
            let shared = 0.7 * of_sets[gene / SET_SIZE * samples + subject];
            let response = if sample < samples / 2 { 0.0 } else { effect(gene) };
            let value = 6.0 + (gene % 7) as f64 + 0.3 * (own + shared) + response;
            if random.random_bool(self.missing) { f64::NAN } else { value }
        });
        let groups = Vec::from_iter((0..samples).map(|sample| if sample < samples / 2 { "a" } else { "b" }));
        let subjects = Vec::from_iter(self.subjects.iter().map(|subject| format!("d{subject}")));
        sandbox.write_sheet("samples.tsv", &[("group", &groups.join(" ")), ("donor", &subjects.join(" "))]);
        sandbox.write(
            "sets.gmt",
            (0..SETS).map(|set| format!("set{set}\t\t{}\n", members(set).join("\t"))).collect::<String>(),
        );
        sandbox
    }
}

fn members(set: usize) -> Vec<String> {
    (set * SET_SIZE..(set + 1) * SET_SIZE).map(|gene| format!("g{gene}")).collect()
}

/// Set 0 goes up, and set 1 down.
fn planted(gene: usize) -> f64 {
    [1.0, -1.0].get(gene / SET_SIZE).copied().unwrap_or(0.0)
}

fn called(sandbox: &Sandbox) -> Vec<String> {
    let flags = sandbox.table("sets.parquet").flags("called").unwrap();
    let mut sets: Vec<String> = sandbox
        .texts("sets.parquet", "set")
        .into_iter()
        .zip(flags)
        .filter(|(_, called)| *called)
        .map(|(set, _)| set)
        .collect();
    sets.sort();
    sets
}
