# From single cells to a test in each cell type. `bunhill simulate cells` writes this config beside its inputs.
input: counts
samples: cells.csv
summarize: {columns: [donor, condition]}
by: celltype
contrast: {variable: condition, reference: control, target: stimulated, pair-by: donor}
