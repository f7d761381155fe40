# Test markers for association with yield. `bunhill simulate genotypes -o .` writes inputs that fit it.
input: genotypes.bed
samples: samples.tsv
associate:
  trait: yield
  formula: ~ site
