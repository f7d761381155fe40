//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration =
        Declaration::new(Position::Before, Data::Matrix, Data::Matrix, "summarized.parquet");
}
