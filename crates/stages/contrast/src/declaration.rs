//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        can_shard: true,
        ..Declaration::new(Position::Route, Data::LogMatrix, Data::Effects, "effects.parquet")
    };
}
