//! Its place in a plan.

use bunhill_design::Sheet;
use bunhill_stage::Result;
use bunhill_stage::declaration::{Data, Declaration, Declared, Outlook, Position};
use bunhill_tables::Frame;

impl Declared for crate::Args {
    const DECLARATION: Declaration =
        Declaration::new(Position::Before, Data::Matrix, Data::Matrix, "summarized.parquet");

    /// Nobody asks which peptides differ when they have run a search for proteins.
    fn is_called_for(matrix: &Outlook) -> bool {
        matrix.units.peptides_of.is_some()
    }

    fn consumes(&self, matrix: &Outlook) -> Data {
        if self.needs_logs(matrix.scale) { Data::LogMatrix } else { Data::Matrix }
    }

    fn foresee(&self, matrix: &mut Outlook) -> Result<()> {
        matrix.units.peptides_of = None;
        if self.columns.is_empty() {
            return Ok(());
        }
        let planned = self.planned()?;
        let as_sheet = |frame: Frame| Sheet::new("the sheet of joined samples", &frame);
        matrix.sheet = planned.sheet.map(as_sheet).transpose()?;
        matrix.too_few_cells = planned.left_out.filter(|frame| frame.rows() > 0).map(as_sheet).transpose()?;
        matrix.scale = matrix.scale.or(planned.scale);
        matrix.units.cells = false;
        Ok(())
    }
}
