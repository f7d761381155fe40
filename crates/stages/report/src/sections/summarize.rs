//! The section of `summarize`.

use bunhill_stage::Result;

use crate::inputs::Inputs;
use crate::section::Section;

pub(super) fn fill(_: &Inputs, _: &mut Section) -> Result<()> {
    Ok(())
}
