"""Cells into samples against scanpy, and a DIA-NN report into proteins against R's medpolish and directlfq-rs."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Bench

CELLS, GENES, DETECTED = 500_000, 20_000, 400
PRECURSORS, RUNS, PROTEINS = 100_000, 200, 10_000


def write_cells(path: Path, compression: str | None) -> None:
    """Twenty donors and ten cell types, in AnnData's layout. The matrix repeats one run of cells."""
    import anndata
    import h5py
    import pandas as pd

    rng, run = np.random.default_rng(1), 10_000
    obs = pd.DataFrame(index=[f"cell{cell}" for cell in range(CELLS)])
    obs["donor"] = pd.Categorical.from_codes(np.arange(CELLS) * 20 // CELLS, [f"d{donor:02}" for donor in range(20)])
    obs["celltype"] = pd.Categorical.from_codes(rng.integers(10, size=CELLS), [f"t{kind}" for kind in range(10)])
    anndata.AnnData(obs=obs, var=pd.DataFrame(index=[f"g{gene}" for gene in range(GENES)])).write_h5ad(path)
    stride = GENES // DETECTED
    indices = (stride * np.arange(DETECTED) + rng.integers(stride, size=(run, DETECTED))).astype(np.int32).ravel()
    counts = rng.geometric(0.5, run * DETECTED).astype(np.float32)
    with h5py.File(path, "a") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (CELLS, GENES)})
        matrix["indptr"] = np.arange(CELLS + 1, dtype=np.int32) * DETECTED
        for name, values in (("indices", indices), ("data", counts)):
            chunk = 100_000
            stored = matrix.create_dataset(name, CELLS * DETECTED, values.dtype, chunks=chunk, compression=compression)
            stored[: len(values)] = values
            for start in range(len(values), len(stored), chunk):
                stored.id.write_direct_chunk((start,), stored.id.read_direct_chunk((start % len(values),))[1])


def cells(bench: Bench, compression: str | None) -> None:
    job = f"pseudobulk, {CELLS:,} cells, {compression or 'not compressed'}"
    if not bench.wants(job):
        return
    path = bench.data / f"cells-{compression}.h5ad"
    write_cells(path, compression)
    outputs = ("-o", "summed.parquet", "--samples-output", "summed.tsv")
    ours = bench.bunhill("summarize", "-i", path, "--columns", "donor,celltype", *outputs)
    peer = bench.peer("scanpy_aggregate.py", path)
    path.unlink()
    sums = pq.read_table(bench.data / "summed.parquet").column("d19_t9").to_numpy()
    bench.agree(job, float(np.abs(np.fromfile(bench.data / "answer.raw") - sums).max()), 0)
    bench.report(job, ours, [("scanpy, reading and aggregating", peer, 2)])


def write_report(path: Path) -> None:
    """DIA-NN's main report, with a fifth of the values missing, and the same values as a matrix for the peers."""
    rng = np.random.default_rng(2)
    protein = np.sort(np.r_[np.arange(PROTEINS), (PROTEINS * rng.random(PRECURSORS - PROTEINS) ** 1.5).astype(int)])
    level = rng.normal(18, 2, PRECURSORS)
    names = {
        "Protein.Group": pa.array([f"P{one}" for one in protein]),
        "Precursor.Id": pa.array([f"PEPTIDE{one}K2" for one in range(PRECURSORS)]),
    }
    wide, writer = dict(names), None
    for run in range(RUNS):
        values = (2 ** (level + rng.normal(0, 0.5, PROTEINS)[protein] + rng.normal(0, 0.3, PRECURSORS))).astype("f4")
        seen = rng.random(PRECURSORS) > 0.2
        wide[f"run{run}"] = pa.array(values.astype(float), mask=~seen)
        q_values = np.full(PRECURSORS, 0.001, "f4")
        columns = {"Run": [f"run{run}"] * PRECURSORS, **names, "Q.Value": q_values, "PG.Q.Value": q_values}
        rows = pa.table({**columns, "Precursor.Quantity": values, "Precursor.Normalised": values}).filter(seen)
        writer = writer or pq.ParquetWriter(path, rows.schema)
        writer.write_table(rows)
    assert writer is not None
    writer.close()
    pq.write_table(pa.table(wide), path.with_name("precursors.parquet"))
    protein.astype(float).tofile(path.with_name("proteins.raw"))


def proteins(bench: Bench) -> None:
    job = f"DIA-NN report to proteins, {PRECURSORS:,} x {RUNS}"
    if not bench.wants(job):
        return
    report, matrix = bench.data / "diann-report.parquet", bench.data / "precursors.parquet"
    if not report.exists():
        write_report(report)
    polish = bench.bunhill("summarize", "-i", report, "-o", "polished.parquet")
    medpolish = bench.peer("medpolish.R", bench.raw(matrix), "proteins.raw")
    table = pq.read_table(bench.data / "polished.parquet").to_pandas().set_index("feature")
    ours = np.log2(table.loc[[f"P{one}" for one in range(PROTEINS)], "run0"].to_numpy(float))
    bench.agree(job, float(np.nanmax(np.abs(np.fromfile(bench.data / "answer.raw") - ours))), 1e-6)
    direct = ("directlfq-rs, from a matrix", bench.peer("direct_lfq.py", matrix), 2)
    bench.report(job, polish, [("R's medpolish", medpolish, 30), direct])
    maxlfq = bench.bunhill("summarize", "-i", report, "--method", "maxlfq", "-o", "maxlfq.parquet", repeats=1)
    bench.report(f"{job}, MaxLFQ", maxlfq)


def run(bench: Bench) -> None:
    cells(bench, None)
    cells(bench, "gzip")
    proteins(bench)
