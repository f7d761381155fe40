"""Import of the cohort as TSV. The peers only read; Bunhill also writes Parquet, and waits for the disk."""

import os

import numpy as np
import pyarrow.parquet as pq
from harness import Bench


def run(bench: Bench) -> None:
    job = "import TSV, 60,000 x 500"
    if not bench.wants(job):
        return
    matrix = bench.cohort() / "matrix.parquet"
    text, threads = matrix.with_suffix(".tsv"), len(os.sched_getaffinity(0))
    if not text.exists():
        bench.bunhill("export", "-i", matrix, "-o", text, repeats=1)
    ours = bench.bunhill("import", "-i", text, "-o", "imported.parquet")
    original = pq.read_table(matrix)
    bench.agree(job, float(not pq.read_table(bench.data / "imported.parquet").equals(original)), 0)

    peers = []
    for name, words, goal in [
        ("data.table fread, its default threads", ("fread.R", str(text), "0"), 3),
        (f"data.table fread, {threads} threads", ("fread.R", str(text), str(threads)), 2),
        ("polars, reading", ("polars_csv.py", str(text)), 1),
        ("polars, to Parquet", ("polars_csv.py", str(text), "polars.parquet"), 1),
    ]:
        peers.append((name, bench.peer(*words), goal))
        last = original.column(-1).to_numpy()
        bench.agree(f"{job}, {name}", float(np.abs(np.fromfile(bench.data / "answer.raw") - last).max()), 1e-12)
    bench.report(job, ours, peers)
