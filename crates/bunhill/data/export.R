# Exports the measurements that `bunhill demo` embeds. Run it in this folder, once for each example:
#   Rscript export.R golub      needs the R package mpm (conda-forge's r-mpm)
#   Rscript export.R prostate   needs goseq and org.Hs.eg.db (Debian's r-bioc-goseq and r-bioc-org.hs.eg.db)
#   Rscript export.R bladder    needs bladderbatch (Debian's r-bioc-bladderbatch)

write_tsv <- function(table, path) {
  file <- if (endsWith(path, ".gz")) gzfile(path, "w", compression = 9) else file(path, "w")
  write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
  close(file)
}

example <- commandArgs(trailingOnly = TRUE)
if (example == "golub") {
  data(Golub, Golub.grp, package = "mpm")
  values <- Golub[, -1]
  colnames(values) <- paste0("patient", colnames(values))
  write_tsv(data.frame(feature = Golub[, 1], values), "golub.tsv.gz")
  write_tsv(
    data.frame(
      sample = colnames(values),
      leukaemia = c("ALL", "ALL", "AML")[Golub.grp],
      lineage = c("B", "T", "myeloid")[Golub.grp]
    ),
    "golub.samples.tsv"
  )
} else if (example == "prostate") {
  counts <- read.delim(system.file("extdata", "Li_sum.txt", package = "goseq"), row.names = 1)
  counts <- counts[rowSums(counts) > 0, ]
  symbols <- AnnotationDbi::mapIds(org.Hs.eg.db::org.Hs.eg.db, rownames(counts), "SYMBOL", "ENSEMBL")
  write_tsv(data.frame(gene_id = rownames(counts), symbol = symbols, counts), "prostate.tsv.gz")
  write_tsv(data.frame(sample = colnames(counts), treatment = rep(c("mock", "androgen"), 4:3)), "prostate.samples.tsv")
} else {
  suppressMessages(library(Biobase))
  data(bladderdata, package = "bladderbatch")
  normal <- bladderEset[, pData(bladderEset)$cancer == "Normal"]
  values <- round(exprs(normal), 4)
  colnames(values) <- sub(".CEL", "", colnames(values), fixed = TRUE)
  batch <- pData(normal)$batch
  write_tsv(data.frame(feature = rownames(values), values), "bladder.tsv.gz")
  write_tsv(
    data.frame(sample = colnames(values), group = ifelse(batch == 2, "control", "treated"), batch),
    "bladder.samples.tsv"
  )
}
