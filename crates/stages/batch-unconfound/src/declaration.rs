//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Loan, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        further_tables: &["adjusted"],
        borrows: &[Loan::Section("contrast"), Loan::Flag("threshold", "fdr")],
        needs: Needs::COMPUTING,
        ..Declaration::new(Position::Route, Data::LogMatrix, Data::Results, "calls.parquet")
    };
}
