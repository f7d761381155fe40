$schema: https://json-schema.org/draft/2020-12/schema
description: >
  An analysis for Bunhill. This checks its outline; `bunhill plan` checks the spelling of every key, each stage's
  flags, the files and the sample sheet.
type: object
$defs:
  text:
    type: [string, number, boolean, "null"]
  texts:
    type: [array, string, number, boolean, "null"]
properties:
  input:
    $ref: "#/$defs/texts"
    description: The measurements, genotypes, cross or sequences, as a file, a folder or a list of files.
  samples:
    $ref: "#/$defs/text"
    description: The sample sheet.
  scale:
    $ref: "#/$defs/text"
    description: The scale of an input that records none, one of intensity, counts, tpm, proportion and log2.
  features:
    $ref: "#/$defs/text"
    description: A table or GTF that describes the features.
  by:
    $ref: "#/$defs/text"
    description: The sheet's column of strata, in each of which the analysis is run.
  ignore:
    $ref: "#/$defs/texts"
    description: The sheet's columns of batches or subjects that the model leaves out on purpose.
  batch:
    $ref: "#/$defs/text"
    description: The sheet's column of batches.
  route:
    $ref: "#/$defs/text"
    description: auto, upper or lower. By default the design decides.
  seed:
    $ref: "#/$defs/text"
    description: The seed of every random choice.
  shards:
    $ref: "#/$defs/text"
    description: The number of jobs that share the features in contrast.
  outdir:
    type: string
    description: The folder for results. Give it with --config, not in the file.
additionalProperties:
  description: The section of a stage, which holds the long flags that `bunhill STAGE --help` lists.
