//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        further_tables: &["drivers"],
        needs: Needs::HOLDING,
        ..Declaration::new(Position::Beside, Data::LogMatrix, Data::Results, "classes.parquet")
    };
}
