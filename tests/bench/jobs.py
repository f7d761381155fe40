"""Whole jobs, from a lab's files to the report and the workbook, through `run` and through make."""

import os
import shutil
from pathlib import Path

import numpy as np
from harness import Bench, Timing

WORKFLOW = Path(__file__).resolve().parents[2] / "workflows/make/bunhill.mk"
# The shape of MSigDB's Hallmark collection.
SETS, SET_SIZE = 50, 150
GENES = 20_000
JOBS = {
    "RNA-seq: 24 quant.sf of 60,000 transcripts, with sets": ("rna-seq", "--genes", "30000", "--samples", "24"),
    "Single cells: 20,000 in a 10x folder, by cell type": ("cells", "--donors", "76"),
    "Proteomics: 48,000 precursors x 24 runs": ("proteomics", "--proteins", "8000", "--samples", "24"),
    "Methylation: 450,000 x 48": ("expression", "--scale", "proportion", "--features", "450000", "--samples", "48"),
}


def whole_run(bench: Bench, config: Path, repeats: int = 3) -> Timing:
    runs = []
    for _ in range(repeats):
        shutil.rmtree(bench.data / "job-results", ignore_errors=True)
        runs.append(bench.bunhill("run", config, "-o", "job-results", repeats=1))
    return min(runs, key=lambda timing: timing.seconds)


def under_make(bench: Bench, config: Path) -> Timing:
    shutil.rmtree(bench.data / "job-results", ignore_errors=True)
    path = {"PATH": f"{bench.programs}{os.pathsep}{os.environ['PATH']}", "MAKEFLAGS": ""}
    return bench.measure("make", "-j2", "-f", WORKFLOW, f"CONFIG={config}", "OUTDIR=job-results", env=path)


def against_an_rscript(bench: Bench, job: str) -> None:
    folder = bench.simulated("job-counts", "--features", GENES, "--samples", 12, "--scale", "counts")
    bench.bunhill("export", "-i", folder / "matrix.parquet", "-o", folder / "counts.tsv", repeats=1)
    rng = np.random.default_rng(1)
    members = ("\t".join(f"gene{gene + 1}" for gene in rng.choice(GENES, SET_SIZE, replace=False)) for _ in range(SETS))
    (folder / "sets.gmt").write_text("".join(f"set{place}\t\t{genes}\n" for place, genes in enumerate(members)))
    config = (folder / "config.yaml").read_text().replace("matrix.parquet", "counts.tsv")
    (folder / "whole.yaml").write_text(config + "enrich: {sets: sets.gmt}\n")
    script = min((bench.peer("edger_camera.R", folder) for _ in range(2)), key=lambda timing: timing.seconds)
    bench.report(
        job, whole_run(bench, folder / "whole.yaml", 7), [("A whole Rscript with edgeR and camera", script, 10)]
    )


def run(bench: Bench) -> None:
    if bench.wants(job := f"A whole run, {GENES:,} x 12 counts and {SETS} sets"):
        against_an_rscript(bench, job)
    for job, words in JOBS.items():
        if bench.wants(job):
            config = bench.simulated(f"job-{words[0]}", *words) / "config.yaml"
            bench.report(job, whole_run(bench, config))
            bench.report("The same, under make", under_make(bench, config))
