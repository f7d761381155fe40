"""directlfq-rs reads a matrix of precursors, which is first written in its own layout, and quantifies the proteins."""

import sys
import time

import directlfq_rs
import polars as pl

matrix = pl.read_parquet(sys.argv[1]).rename({"Protein.Group": "protein", "Precursor.Id": "ion"})
matrix.fill_null(0).write_csv("precursors.aq_reformat.tsv", separator="\t", float_precision=1)
del matrix
started = time.perf_counter()
proteins = directlfq_rs.run_lfq_py("precursors.aq_reformat.tsv", deactivate_normalization=True)
print(f"seconds: {time.perf_counter() - started}\nproteins: {len(proteins)}")
