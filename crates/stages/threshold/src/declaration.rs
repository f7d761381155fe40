//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Needs, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        needs: Needs::HOLDING,
        ..Declaration::new(Position::Route, Data::Tests, Data::Results, "calls.parquet")
    };
}
