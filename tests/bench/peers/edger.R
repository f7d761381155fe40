# Rscript edger.R COUNTS DESIGN: the quasi-likelihood test of the design's second column.
source(file.path(Sys.getenv("BUNHILL_PEERS"), "common.R"))
library(edgeR)
arguments <- commandArgs(trailingOnly = TRUE)
counts <- read_raw(arguments[1])
design <- read_raw(arguments[2])
tests <- timed({
  list <- estimateDisp(calcNormFactors(DGEList(counts)), design, tagwise = FALSE)
  topTags(glmQLFTest(glmQLFit(list, design), 2), Inf, sort.by = "none")$table
})
write_answer(sign(tests$logFC) * sqrt(pmax(tests$F, 0)))
