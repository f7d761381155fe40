# From DIA-NN's precursors to proteins. `bunhill demo pull-down` writes this config beside its inputs.
input: report.tsv
samples: samples.csv
contrast: {variable: antibody, reference: IgG, target: bait}
