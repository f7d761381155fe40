//! The three ways of running: the sampler, ComBat, and a saved model.

mod combat;
mod gibbs;
mod model;
mod saved;
mod writer;

use bunhill_stage::{Context, DesignFlags, Result, Stage, refuse};

use crate::flags::{Args, Method, SamplerFlags};

impl Stage for Args {
    const NAME: &'static str = "batch-unconfound";
    const EXAMPLE: &'static str = "\
bunhill batch-unconfound -i normalized.parquet -s samples.tsv --batch run \\
    --variable group --reference control --target treated -o calls.parquet --adjusted adjusted.parquet
bunhill batch-unconfound -i normalized.parquet -s samples.tsv --batch run \\
    --method combat --formula '~ group' --adjusted adjusted.parquet";

    fn run(self, context: &Context) -> Result<()> {
        let adjusts = self.adjusts();
        if let Some(model) = &self.model {
            let fitting = [&["method", "output", "pair-by", "reference-batch", "save-model"][..], &DesignFlags::NAMES];
            context.reject(&[&fitting.concat()[..], &SamplerFlags::NAMES].concat(), "with --model")?;
            if !adjusts {
                refuse!("say where to write the adjusted matrix, with --adjusted FILE");
            }
            return saved::run(&self, model, context);
        }
        if self.method == Method::Combat {
            if self.output.is_some() || !adjusts {
                refuse!("ComBat adjusts a matrix and makes no calls", "give --adjusted FILE and no --output");
            }
            context.reject(&[&SamplerFlags::NAMES[..], &["ignore", "bridge"]].concat(), "with --method combat")?;
            return combat::run(&self, context);
        }
        context.reject(&["reference-batch"], "with --method gibbs")?;
        if self.output.is_none() {
            if !adjusts {
                refuse!("say what to write: -o FILE for the calls, --adjusted FILE for the matrix, or both");
            }
            context.reject(&["fdr"], "without --output")?;
        }
        gibbs::run(&self, context)
    }
}
