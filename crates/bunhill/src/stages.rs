//! The one list of stages. The subcommands, a config's sections, the plan and the workflows all follow from it.

use bunhill_stage::declaration::Position;

use crate::process::Entry;
use crate::{export, import};

/// In the order in which a plan has them.
pub(crate) const STAGES: &[Entry] = &[
    Entry::of_stage::<import::Args>().without_program(),
    Entry::of_stage::<bunhill_summarize::Args>(),
    Entry::of_stage::<bunhill_normalize::Args>(),
    Entry::of_stage::<bunhill_contrast::Args>(),
    Entry::of_stage::<bunhill_shrink_variance::Args>(),
    Entry::of_stage::<bunhill_threshold::Args>(),
    Entry::of_stage::<bunhill_batch_unconfound::Args>(),
    Entry::of_stage::<bunhill_enrich::Args>(),
    Entry::of_stage::<bunhill_classify::Args>(),
    Entry::of_stage::<bunhill_genomic_select::Args>(),
    Entry::of_stage::<bunhill_associate::Args>(),
    Entry::of_stage::<bunhill_qtl_scan::Args>(),
    Entry::of_stage::<bunhill_evo_distance::Args>(),
    Entry::of_stage::<bunhill_block_align::Args>(),
    Entry::of_stage::<bunhill_report::Args>(),
    Entry::of_stage::<export::Args>().without_program(),
];

/// The stages at one position.
pub(crate) fn at(position: Position) -> impl Iterator<Item = &'static Entry> {
    STAGES.iter().filter(move |stage| stage.declared.is_some_and(|declared| declared.declaration.position == position))
}

/// `import` and `export` are the front door's own, and declare themselves here.
mod declarations {
    use bunhill_stage::declaration::{Data, Declaration, Declared, Needs, Outlook, Position};

    impl Declared for crate::import::Args {
        const DECLARATION: Declaration =
            Declaration::new(Position::Before, Data::Matrix, Data::Matrix, "imported.parquet");

        /// A file is parsed once, however many steps read it. Cells are too many for a table, and are summed first.
        fn is_called_for(matrix: &Outlook) -> bool {
            !matrix.is_imported && !matrix.units.cells
        }
    }

    impl Declared for crate::export::Args {
        const DECLARATION: Declaration = Declaration {
            switches: &["abridge"],
            needs: Needs::HOLDING,
            ..Declaration::new(Position::After, Data::Results, Data::Document, "results.xlsx")
        };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_stage_has_its_program() {
        let manifest = include_str!("../Cargo.toml");
        for stage in super::STAGES.iter().filter(|stage| stage.has_program) {
            assert!(manifest.contains(&format!("name = \"bunhill-{}\"", stage.name)), "{}", stage.name);
        }
    }
}
