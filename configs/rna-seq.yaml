# From salmon's files to genes and gene sets. `bunhill simulate rna-seq` writes this config beside its inputs.
input: salmon
samples: samples.csv
features: genes.gtf
summarize: {rows: gene_id}
contrast: {variable: group, reference: control, target: treated}
enrich: {sets: sets.gmt}
