//! Small simulated panels, for the tests of this crate and of those that use it.

use bunhill_formats::genetics::genotypes::Calls;
use bunhill_stats::random::{normal, stream, uniform};

use crate::{Lines, Panel, Record};

/// Unlinked markers, 3% of whose calls are missing.
pub fn panel(samples: usize, phenotyped: usize, markers: usize, dosages: bool) -> Panel {
    let (mut calls, mut stream) = (Calls::new(samples, 2), stream(3, 0));
    for _ in 0..markers {
        let frequency = 0.1 + 0.8 * uniform(&mut stream);
        let mut draw = |_| {
            let copies = (0..2).filter(|_| uniform(&mut stream) < frequency).count() as f64;
            let copies = if dosages { 0.9 * copies + 0.2 * uniform(&mut stream) } else { copies };
            if uniform(&mut stream) < 0.03 { f32::NAN } else { copies as f32 }
        };
        calls.push(&(0..samples).map(&mut draw).collect::<Vec<_>>());
    }
    Panel::new(calls, phenotyped)
}

/// A trait of heritability one half, to which every `spacing`th marker contributes.
pub fn phenotypes(panel: &Panel, spacing: usize) -> Vec<f64> {
    let mut stream = stream(4, 0);
    let size = (spacing as f64 / panel.total_variance()).sqrt();
    let effect = |marker: usize| if marker.is_multiple_of(spacing) { size } else { 0.0 };
    let values = panel.times(&(0..panel.markers()).map(effect).collect::<Vec<_>>());
    values.iter().map(|value| value + normal(&mut stream)).collect()
}

/// X, column by column.
pub fn dense(panel: &Panel) -> Vec<f64> {
    let mut values = vec![0.0; panel.samples() * panel.markers()];
    for (marker, column) in values.chunks_mut(panel.samples()).enumerate() {
        panel.column(marker, 0, column);
    }
    values
}

/// One record of weight one for each of these samples.
pub fn lines(samples: impl Iterator<Item = usize>, values: &[f64], columns: &[Vec<f64>]) -> Lines {
    let record = |sample| Record { sample, row: sample, value: values[sample], weight: 1.0 };
    Lines::new(&samples.map(record).collect::<Vec<_>>(), columns)
}

/// One to four weighted records of each phenotyped sample, with a permanent effect of variance one half, and the
/// columns of the trials that they came from.
pub fn trials(panel: &Panel) -> (Vec<Record>, Vec<Vec<f64>>) {
    let mut stream = stream(5, 0);
    let effects: Vec<f64> = panel.means.iter().map(|_| normal(&mut stream) / panel.total_variance().sqrt()).collect();
    let (mut records, mut columns) = (Vec::new(), vec![Vec::new(); 5]);
    for (sample, genetic) in panel.times(&effects).into_iter().enumerate().take(panel.phenotyped) {
        let line = genetic + 0.5_f64.sqrt() * normal(&mut stream);
        for trial in (sample / 4..=sample / 4 + sample % 4).map(|trial| trial % 5) {
            let weight = 0.5 + uniform(&mut stream);
            let value = 2.0 * trial as f64 + line + normal(&mut stream) / weight.sqrt();
            records.push(Record { sample, row: records.len(), value, weight });
            (0..5).for_each(|column| columns[column].push(f64::from(column == 0 || column == trial)));
        }
    }
    (records, columns)
}
