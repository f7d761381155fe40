//! Its place in a plan.

use bunhill_stage::declaration::{Data, Declaration, Declared, Loan, Needs, Outlook, Position};
use bunhill_stage::{Result, refuse};

impl Declared for crate::Args {
    const DECLARATION: Declaration = Declaration {
        borrows: &[Loan::Section("contrast")],
        needs: Needs::HOLDING,
        ..Declaration::new(Position::Beside, Data::LogMatrix, Data::Results, "sets.parquet")
    };

    /// A config whose `contrast` has only F tests leaves the sets nothing to test, and should hear so at once.
    fn foresee(&self, _: &mut Outlook) -> Result<()> {
        if !self.model.design.compares() {
            refuse!(
                "gene sets need a comparison with a direction, which an F test lacks",
                "add 'variable' and 'reference', or 'contrast', under 'contrast' or 'enrich'"
            );
        }
        Ok(())
    }
}
