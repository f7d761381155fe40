"""Gene sets on counts of Pickrell's shape, with as many sets as GO has, against limma's camera and fry.

The peers' times leave out reading, voom and the matching of ids, all of which Bunhill's includes.
"""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Bench

GENES, SAMPLES, SETS = 15_570, 69, 2_716


def write_study(bench: Bench) -> None:
    rng = np.random.default_rng(3)
    means = np.exp(rng.normal(5.5, 1.3, (GENES, 1)) + rng.normal(0, 0.35, (GENES, SAMPLES)))
    counts = {f"s{sample}": column for sample, column in enumerate(rng.poisson(means).astype(float).T)}
    pq.write_table(
        pa.table({"feature": [f"g{gene}" for gene in range(GENES)], **counts}), bench.data / "sets-counts.parquet"
    )
    groups = (f"s{sample}\t{'b' if sample >= SAMPLES // 2 else 'a'}\n" for sample in range(SAMPLES))
    (bench.data / "sets-samples.tsv").write_text("sample\tgroup\n" + "".join(groups))
    sizes = np.minimum(10 + rng.lognormal(2.8, 1.3, SETS).astype(int), 500)
    members = ("\t".join(f"g{gene}" for gene in rng.choice(GENES, size, replace=False)) for size in sizes)
    (bench.data / "sets.gmt").write_text("".join(f"{place}\t\t{genes}\n" for place, genes in enumerate(members)))
    flags = ("--scale", "counts", "--no-filter", "-o", "sets-normalized.parquet")
    bench.bunhill("normalize", "-i", "sets-counts.parquet", *flags, repeats=1)


def run(bench: Bench) -> None:
    job = f"enrich, {GENES:,} x {SAMPLES} counts, {SETS:,} sets"
    if not bench.wants(job):
        return
    write_study(bench)
    inputs = ("-i", "sets-normalized.parquet", "-s", "sets-samples.tsv", "--sets", "sets.gmt")
    command = ("enrich", *inputs, "--variable", "group", "--reference", "a", "-o", "sets.parquet")
    peers = []
    for method, goal in (("camera", 10), ("fry", None)):
        timing = bench.peer("camera.R", bench.raw(bench.data / "sets-counts.parquet"), "sets.gmt", method)
        peers.append((f"limma's {method}", timing, goal))
        bench.bunhill(*command, "--method", method, repeats=1)
        table = pq.read_table(bench.data / "sets.parquet")
        p_values = table["p_value"].to_numpy()[np.argsort(table["set"].cast(pa.int64()))]
        bench.agree(f"{job}, {method}", float(np.abs(np.fromfile(bench.data / "answer.raw") - p_values).max()), 1e-4)
    bench.report(job, bench.bunhill(*command, repeats=7), peers)
