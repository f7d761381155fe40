//! Its place in a plan.

use bunhill_contracts::Scale;
use bunhill_stage::Result;
use bunhill_stage::declaration::{Data, Declaration, Declared, Loan, Outlook, Position};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        borrows: &[Loan::Flag("contrast", "contrasts")],
        ..Declaration::new(Position::Before, Data::Matrix, Data::LogMatrix, "normalized.parquet")
    };

    fn foresee(&self, matrix: &mut Outlook) -> Result<()> {
        matrix.scale = Some(Scale::Log2);
        Ok(())
    }
}
