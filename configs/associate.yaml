# Test markers for association with yield. `bunhill demo association` writes this config beside its inputs.
input: genotypes.bed
samples: samples.tsv
associate:
  trait: yield
  formula: ~ site
