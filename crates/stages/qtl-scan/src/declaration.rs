//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        further_tables: &["peaks"],
        needs: Needs::COMPUTING,
        ..Declaration::new(Position::Beside, Data::Cross, Data::Results, "scan.parquet")
    };
}
