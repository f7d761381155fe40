//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        needs: Needs::COMPUTING,
        ..Declaration::new(Position::Beside, Data::Genotypes, Data::Results, "associations.parquet")
    };
}
