# Usage: tximport.R FOLDER, which holds a folder for each sample and tx2gene.csv. tximport uses readr if it is installed.
source(file.path(Sys.getenv("BUNHILL_PEERS"), "common.R"))
folder <- commandArgs(trailingOnly = TRUE)[1]
library(tximport)
files <- Sys.glob(file.path(folder, "*", "quant.sf"))
genes <- timed(tximport(files, "salmon", tx2gene = read.csv(file.path(folder, "tx2gene.csv")), dropInfReps = TRUE))
write_answer(c(genes$counts[, length(files)], genes$length[, length(files)]))
