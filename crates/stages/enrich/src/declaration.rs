//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Loan, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        borrows: &[Loan::Section("contrast")],
        needs: Needs::HOLDING,
        ..Declaration::new(Position::Beside, Data::LogMatrix, Data::Results, "sets.parquet")
    };
}
