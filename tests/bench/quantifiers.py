"""A salmon file for each sample, to counts and lengths of genes, against tximport."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from harness import Bench

TRANSCRIPTS, GENES = 200_000, 60_000


def simulate(folder: Path, samples: int) -> None:
    """Writes `samples` folders with a quant.sf, as salmon rounds it, and a map from transcripts to genes."""
    random = np.random.default_rng(1)
    names = [f"ENST{number:011}.{number % 9 + 1}" for number in range(TRANSCRIPTS)]
    genes = [f"ENSG{number:011}" for number in np.sort(random.integers(GENES, size=TRANSCRIPTS))]
    lengths, means = random.integers(300, 9000, TRANSCRIPTS), random.lognormal(1, 2.5, TRANSCRIPTS)
    for sample in range(samples):
        path = folder / f"s{sample:03}" / "quant.sf"
        path.parent.mkdir(parents=True)
        effective = lengths - random.uniform(150, 250, TRANSCRIPTS)
        reads = random.poisson(means) * random.uniform(0.8, 1.2, TRANSCRIPTS)
        tpm = 1e6 * reads / effective / (reads / effective).sum()
        numbers = {"EffectiveLength": effective.round(3), "TPM": tpm.round(6), "NumReads": reads.round(3)}
        pl.DataFrame({"Name": names, "Length": lengths, **numbers}).write_csv(path, separator="\t")
    pl.DataFrame({"transcript_id": names, "gene_id": genes}).write_csv(folder / "tx2gene.csv")


def run(bench: Bench) -> None:
    for samples in [50, 500]:
        job = f"{samples} quant.sf of 200,000 transcripts, to genes"
        if not bench.wants(job):
            continue
        folder = bench.data / f"salmon-{samples}"
        if not (folder / "tx2gene.csv").exists():
            simulate(folder, samples)
        words = ("-i", folder, "--features", folder / "tx2gene.csv", "--rows", "gene_id", "-o", "genes.parquet")
        ours = bench.bunhill("summarize", *words)
        peer = bench.peer("tximport.R", folder)
        genes = pq.read_table(bench.data / "genes.parquet").sort_by("feature")
        answer = np.concatenate(
            [genes[f"s{samples - 1:03}"].to_numpy(), genes[f"effective_length:s{samples - 1:03}"].to_numpy()]
        )
        bench.agree(job, float(np.abs(np.fromfile(bench.data / "answer.raw") - answer).max()), 1e-6)
        bench.report(job, ours, [("tximport", peer, 10)])
