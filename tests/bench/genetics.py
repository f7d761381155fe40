"""genomic-select against rrBLUP and BGLR, associate against GEMMA, and qtl-scan against qtl2."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import Bench, Timing, Word

BGLR_MODELS = {"brr": "BRR", "bayes-a": "BayesA", "bayes-b": "BayesB", "bayes-c": "BayesC", "lasso": "BL"}
OUTPUT = "genetics.parquet"
GEMMA_EXAMPLE = Path("/usr/share/doc/gemma/example")


def difference(bench: Bench, column: str) -> float:
    """The largest difference between a column of ours and the peer's answer."""
    ours = pq.read_table(bench.data / OUTPUT, columns=[column])[column].to_numpy()
    return float(np.abs(ours - np.fromfile(bench.data / "answer.raw")).max())


def mice(bench: Bench) -> list[Word]:
    """The start of a command on BGLR's mice, which are exported once."""
    if not (bench.data / "mice.tsv").exists():
        bench.peer("mice.R", conda=True)
    return ["genomic-select", "-i", "mice.bed", "-s", "mice.tsv", "--trait", "bmi", "-o", OUTPUT]


def selection(bench: Bench) -> None:
    if bench.wants(job := "REML and prediction, mice"):
        ours = bench.bunhill(*mice(bench))
        bench.report(job, ours, [("rrBLUP", bench.peer("rrblup.R", conda=True), 10)])
        bench.agree(job, difference(bench, "predicted"), 1e-5)
    # The samplers' answers are compared in the end-to-end tests, with chains that take BGLR minutes.
    for method, model in BGLR_MODELS.items():
        if bench.wants(job := f"1,000 sweeps of {method}, mice, one thread"):
            words = [*mice(bench), "--method", method, "--threads", 1, "--chains", 1]
            whole = bench.bunhill(*words, "--iterations", 5000, "--burn-in", 0, repeats=1)
            ours = Timing(whole.seconds / 5, whole.megabytes)
            bench.report(job, ours, [("BGLR", bench.peer("bglr.R", model, conda=True), 10)])
    sweeps: list[Word] = ["--method", "bayes-c", "--iterations", 100, "--burn-in", 0]
    for name, flags in [("REML", []), ("2 x 100 sweeps of bayes-c", sweeps)]:
        if bench.wants(job := f"{name}, 5,000 lines x 100,000 markers"):
            folder = bench.simulated("population", "genotypes", "--samples", 5000, "--markers", 100_000)
            words = ["-i", folder / "genotypes.bed", "-s", folder / "samples.tsv", "--trait", "yield", *flags]
            bench.report(job, bench.bunhill("genomic-select", *words, "-o", OUTPUT, repeats=1))


def heterogeneous_stock(bench: Bench) -> None:
    """GEMMA's example of 1,940 mice, from Debian's gemma-doc, with a sheet of its first trait."""
    for extension in ("bed", "bim", "fam"):
        packed = GEMMA_EXAMPLE / f"mouse_hs1940.{extension}.gz"
        (bench.data / f"hs1940.{extension}").write_bytes(gzip.decompress(packed.read_bytes()))
    rows = [line.split() for line in (bench.data / "hs1940.fam").read_text().splitlines()]
    (bench.data / "hs1940.tsv").write_text("sample\tcd8\n" + "".join(f"{row[1]}\t{row[5]}\n" for row in rows))


def association(bench: Bench) -> None:
    jobs = ["associate, mouse_hs1940, whole kinship", "associate, mouse_hs1940, each chromosome left out"]
    if any(map(bench.wants, jobs)):
        heterogeneous_stock(bench)
        gemma: list[Word] = ["gemma", "-bfile", "hs1940", "-outdir", ".", "-o", "hs1940"]
        peer = bench.measure(*gemma, "-gk") + bench.measure(*gemma, "-k", "hs1940.cXX.txt", "-lmm", 1)
        words: list[Word] = ["associate", "-i", "hs1940.bed", "-s", "hs1940.tsv", "--trait", "cd8", "-o", OUTPUT]
        bench.report(jobs[0], bench.bunhill(*words, "--no-loco"), [("GEMMA", peer, 20)])
        ours = pq.read_table(bench.data / OUTPUT)["p_value"].to_numpy()
        theirs = np.loadtxt(bench.data / "hs1940.assoc.txt", skiprows=1, usecols=-1)
        bench.agree(jobs[0], float(np.abs(np.log10(ours / theirs)).max()), 0.05)
        bench.report(jobs[1], bench.bunhill(*words), [("GEMMA, whole kinship", peer, 20)])
    # This takes several minutes, so it runs only when it is asked for by name.
    if bench.only and bench.wants(job := "associate, 5,000 lines x 1,000,000 markers"):
        folder = bench.simulated("dense", "genotypes", "--samples", 5000, "--markers", 1_000_000, "--unphenotyped", 0)
        words = ["-i", folder / "genotypes.bed", "-s", folder / "samples.tsv", "--trait", "yield"]
        bench.report(job, bench.bunhill("associate", *words, "-o", OUTPUT, repeats=1))
        shutil.rmtree(folder)


def mapping(bench: Bench, cross: str, qtl2_name: str) -> None:
    """250 individuals at 1,414 positions, the size of R/qtl's hyper."""
    jobs = [f"1,000 {what}, {cross}" for what in ("traits", "permutations")]
    if not any(map(bench.wants, jobs)):
        return
    folder = bench.simulated(cross, "cross", "--cross", cross, "--chromosomes", 14, "--expression", 1000)
    words: list[Word] = ["qtl-scan", "-i", folder / "cross.csv", "--cross", cross, "-o", OUTPUT]
    if bench.wants(jobs[0]):
        bench.raw(folder / "expression.parquet")
        ours = bench.bunhill(*words, "--expression", folder / "expression.parquet")
        bench.report(jobs[0], ours, [("qtl2", bench.peer("qtl2.R", folder, qtl2_name, "traits", conda=True), 20)])
        bench.agree(jobs[0], difference(bench, "lod"), 1e-3)
    if bench.wants(jobs[1]):
        ours = bench.bunhill(*words, "--permutations", 1000, "--peaks", "peaks.parquet")
        bench.report(jobs[1], ours, [("qtl2", bench.peer("qtl2.R", folder, qtl2_name, "permutations", conda=True), 20)])
        # Each threshold has a standard error of about 0.07.
        history = json.loads(pq.read_metadata(bench.data / OUTPUT).metadata[b"bunhill"])["history"]
        threshold = history[-1]["fitted"]["traits"][0]["threshold"]
        bench.agree(jobs[1], abs(threshold - np.fromfile(bench.data / "answer.raw")[0]), 0.3)


def run(bench: Bench) -> None:
    selection(bench)
    association(bench)
    mapping(bench, "backcross", "bc")
    mapping(bench, "f2", "f2")
