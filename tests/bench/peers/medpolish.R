# Usage: medpolish.R MATRIX.raw PROTEINS.raw, where the second gives each row's protein.
source(file.path(Sys.getenv("BUNHILL_PEERS"), "common.R"))
arguments <- commandArgs(trailingOnly = TRUE)
logs <- log2(read_raw(arguments[1]))
members <- split(seq_len(nrow(logs)), readBin(arguments[2], "double", nrow(logs)))
polish <- function(rows) with(medpolish(logs[rows, , drop = FALSE], na.rm = TRUE, trace.iter = FALSE), overall + col)
write_answer(timed(suppressWarnings(sapply(members, polish)))[1, ])
