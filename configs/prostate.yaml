# Two groups, from RNA-seq counts. `bunhill demo prostate` writes this config beside its inputs.
input: counts.tsv.gz
samples: samples.tsv
contrast: {variable: treatment, reference: mock, target: androgen}
