"""The expression stages beside limma and its ports, on a cohort of 60,000 features x 500 samples."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import PEERS, Bench, Timing
from pyarrow import csv

DESIGN = ("--formula", "~ group + batch + age", "--variable", "group", "--reference", "control")


def column(bench: Bench, table: str, name: str) -> np.ndarray:
    return pq.read_table(bench.data / table, columns=[name])[name].to_numpy()


def check(bench: Bench, job: str, ours: np.ndarray, tolerance: float) -> None:
    """Compares with the answer that the last peer left, relative to the larger of 1 and its size."""
    theirs = np.fromfile(bench.data / "answer.raw")
    bench.agree(job, float(np.nanmax(np.abs(ours[: len(theirs)] - theirs) / np.maximum(np.abs(theirs), 1))), tolerance)


def tests(bench: Bench, matrix: Path | str, sheet: Path, *design: str, prior: str = "constant") -> Timing:
    fit = bench.bunhill("contrast", "-i", matrix, "-s", sheet, *(design or DESIGN), "-o", "effects.parquet")
    return fit + bench.bunhill("shrink-variance", "-i", "effects.parquet", "--prior", prior, "-o", "tests.parquet")


def rust_peer(bench: Bench, name: str, program: str, *paths: Path, repeats: int = 3) -> Timing:
    """Builds a crate of peers/, and gives the fastest of its runs."""
    built = bench.conda.parent / name
    bench.measure("cargo", "build", "--release", "--manifest-path", PEERS / name / "Cargo.toml", "--target-dir", built)
    runs = [bench.measure(built / "release" / program, *paths) for _ in range(repeats)]
    return Timing(min(float(run.output.split()[1]) for run in runs), runs[0].megabytes)


def scaling(bench: Bench, job: str, matrix: Path | str, sheet: Path) -> None:
    """Two threads against one. Runs this short are noisy, so they take turns, many times."""
    contrast = ("contrast", "-i", matrix, "-s", sheet, *DESIGN, "-o", "effects.parquet", "--threads")
    turns = [[bench.bunhill(*contrast, threads, repeats=1) for threads in (1, 2)] for _ in range(20)]
    one, two = (min(runs, key=lambda timing: timing.seconds) for runs in zip(*turns, strict=True))
    bench.report(f"{job}, 2 threads", two, [("1 thread", one, 1.7)])


def linear_models(bench: Bench) -> None:
    cohort = bench.cohort()
    matrix, sheet = cohort / "matrix.parquet", cohort / "samples.tsv"
    if bench.wants(job := "contrast + shrink-variance"):
        ours = tests(bench, matrix, sheet)
        limma = bench.peer("limma.R", "fit", bench.raw(matrix), sheet)
        peers: list[tuple[str, Timing, float | None]] = [("limma", limma, 15)]
        check(bench, job, column(bench, "tests.parquet", "t"), 1e-6)
        peers.append(("pylimma", bench.peer("ports.py", "pylimma", bench.raw(matrix), sheet), None))
        peers.append(("limma-rust", rust_peer(bench, "limma-rust", "limma-peer", bench.raw(matrix), sheet), 2))
        bench.report(job, ours, peers)
    if bench.wants(job := "contrast alone"):
        contrast = ("contrast", "-i", matrix, "-s", sheet, *DESIGN, "-o", "effects.parquet")
        floor = min(
            (bench.measure(bench.programs / "examples/decode", matrix) for _ in range(3)), key=lambda t: t.seconds
        )
        bench.report(job, bench.bunhill(*contrast), [("the floor: decoding", floor, 0.4)])
        scaling(bench, job, matrix, sheet)
    if bench.wants(job := "the same, 10% missing"):
        gappy = bench.cohort("gappy", "--missing", 0.1) / "matrix.parquet"
        sheet = gappy.with_name("samples.tsv")
        bench.report(
            job, tests(bench, gappy, sheet), [("limma", bench.peer("limma.R", "fit", bench.raw(gappy), sheet), 15)]
        )
        check(bench, job, column(bench, "tests.parquet", "t"), 0.01)
    if bench.wants(job := "the same, voom weights"):
        counts = bench.cohort("counts", "--scale", "counts") / "matrix.parquet"
        sheet = counts.with_name("samples.tsv")
        tmm = bench.bunhill("normalize", "-i", counts, "--no-filter", "-o", "tmm.parquet")
        bench.report("tmm", tmm, [("edgeR", bench.peer("limma.R", "tmm", bench.raw(counts), sheet), None)])
        bench.report(
            job,
            tests(bench, "tmm.parquet", sheet, *DESIGN, "--counts", "voom"),
            [("limma", bench.peer("limma.R", "voom", bench.raw(counts), sheet), 20)],
        )
        check(bench, job, column(bench, "tests.parquet", "t"), 0.01)
        scaling(bench, "contrast with voom", "tmm.parquet", sheet)
    if bench.wants(job := "sample weights, 100 samples"):
        donors = bench.simulated(
            "donors", "--features", 60_000, "--samples", 100, "--batches", 10, "--correlation", 0.4
        )
        ours = tests(bench, donors / "matrix.parquet", donors / "samples.tsv", *DESIGN, "--sample-weights")
        bench.report(
            job,
            ours,
            [
                (
                    "limma",
                    bench.peer("limma.R", "weights", bench.raw(donors / "matrix.parquet"), donors / "samples.tsv"),
                    None,
                )
            ],
        )
        check(bench, job, column(bench, "tests.parquet", "t"), 0.01)
    # limma would take minutes on more features.
    if bench.wants(job := "donor blocks, 2,000 x 100"):
        donors = bench.simulated(
            "few-donors", "--features", 2000, "--samples", 100, "--batches", 10, "--correlation", 0.4
        )
        matrix, sheet = donors / "matrix.parquet", donors / "samples.tsv"
        ours = tests(bench, matrix, sheet, "--formula", "~ group + batch + age + (1|donor)", *DESIGN[2:])
        bench.report(job, ours, [("limma", bench.peer("limma.R", "block", bench.raw(matrix), sheet), None)])
        check(bench, job, column(bench, "tests.parquet", "t"), 0.02)


def raw_design(sheet: Path, terms: list[str]) -> Path:
    """The design matrix of these columns with an intercept, in the form of `Bench.raw`."""
    table = csv.read_csv(sheet, parse_options=csv.ParseOptions(delimiter="\t"))
    columns = [np.ones(table.num_rows)]
    for term in terms:
        cells = table[term].to_numpy()
        columns += [cells == level for level in np.unique(cells)[1:]] if cells.dtype == object else [cells]
    path = sheet.with_name("design.raw")
    np.concatenate([[table.num_rows, len(columns)], *columns]).tofile(path)
    return path


def count_models(bench: Bench) -> None:
    """From counts to q-values. edgeR would take many minutes on the whole cohort, so it gets part of one."""
    cohort = ["group", "batch", "age"]
    for features, samples, terms, with_edger in (
        (21_000, 70, ["group"], True),
        (1500, 500, cohort, True),
        (60_000, 500, cohort, False),
    ):
        if not bench.wants(job := f"count model, {features:,} x {samples}"):
            continue
        shape = ("--features", features, "--samples", samples, "--batches", 10 if "batch" in terms else 1)
        study = bench.simulated(f"counts-{features}-{samples}", *shape, "--scale", "counts")
        counts, sheet = study / "matrix.parquet", study / "samples.tsv"
        ours = bench.bunhill("normalize", "-i", counts, "--no-filter", "-o", "tmm.parquet")
        design = ("--formula", f"~ {' + '.join(terms)}", *DESIGN[2:], "--counts", "glm")
        ours += bench.bunhill("contrast", "-i", "tmm.parquet", "-s", sheet, *design, "-o", "effects.parquet")
        ours += bench.bunhill("shrink-variance", "-i", "effects.parquet", "-o", "tests.parquet")
        inputs = bench.raw(counts), raw_design(sheet, terms)
        port = rust_peer(bench, "edge-rs", "edge-peer", *inputs, repeats=3 if with_edger else 1)
        peers: list[tuple[str, Timing, float | None]] = [("edge-rs", port, 2)]
        if with_edger:
            peers.append(("edgeR", bench.peer("edger.R", *inputs), 40))
            scores = np.array([column(bench, "tests.parquet", "t"), np.fromfile(bench.data / "answer.raw")])
            bench.agree(job, 1 - np.corrcoef(scores[:, np.isfinite(scores).all(axis=0)])[0, 1], 0.01)
        bench.report(job, ours, peers)


def normalisation(bench: Bench) -> None:
    if bench.wants(job := "quantile"):
        matrix = bench.cohort() / "matrix.parquet"
        ours = bench.bunhill("normalize", "-i", matrix, "--method", "quantile", "-o", "normalized.parquet")
        limma = bench.peer("limma.R", "quantile", bench.raw(matrix), matrix.with_name("samples.tsv"))
        check(bench, job, column(bench, "normalized.parquet", "sample1"), 1e-10)
        bench.report(
            job, ours, [("limma", limma, 20), ("qnorm", bench.peer("ports.py", "qnorm", bench.raw(matrix)), 2)]
        )
    if bench.wants(job := "vsn, 60,000 x 50"):
        matrix = (
            bench.simulated("arrays", "--features", 60_000, "--samples", 50, "--scale", "intensity") / "matrix.parquet"
        )
        ours = bench.bunhill("normalize", "-i", matrix, "--method", "vsn", "-o", "normalized.parquet")
        port = bench.peer("ports.py", "vsn", bench.raw(matrix))
        bench.report(job, ours, [("vsn for Python", port, None)])
        # Its usual stopping rule leaves an error of 0.06 here, and converging takes it too long at this size.
        matrix = (
            bench.simulated("few-arrays", "--features", 60_000, "--samples", 9, "--scale", "intensity") / matrix.name
        )
        bench.bunhill("normalize", "-i", matrix, "--method", "vsn", "-o", "normalized.parquet", repeats=1)
        bench.peer("ports.py", "vsn", bench.raw(matrix), "converged")
        check(bench, job, column(bench, "normalized.parquet", "sample1"), 0.01)


def thresholds(bench: Bench) -> None:
    for rows in (60_000, 1_000_000):
        if not bench.wants(job := f"threshold, {rows:,} rows"):
            continue
        small = bench.simulated(f"rows-{rows}", "--features", rows, "--samples", 8)
        tests(bench, small / "matrix.parquet", small / "samples.tsv", *DESIGN[2:], prior="trend")
        ours = bench.bunhill("threshold", "-i", "tests.parquet", "-o", "calls.parquet")
        if rows > 60_000:
            bench.report(job, ours)
            continue
        bench.report(job, ours, [("ashr", bench.peer("ashr.R", "tests.parquet", conda=True), 50)])
        # The priors differ, so the posterior means need only be alike.
        means = np.corrcoef(column(bench, "calls.parquet", "posterior_mean"), np.fromfile(bench.data / "answer.raw"))
        bench.agree(job, 1 - means[0, 1], 0.01)


def small_study(bench: Bench) -> None:
    if bench.wants(job := "20,000 x 12, four stages"):
        study = bench.simulated("study", "--features", 20_000, "--samples", 12)
        ours = bench.bunhill(
            "normalize", "-i", study / "matrix.parquet", "--method", "quantile", "-o", "normalized.parquet"
        )
        ours += tests(bench, "normalized.parquet", study / "samples.tsv", *DESIGN[2:], prior="trend")
        ours += bench.bunhill("threshold", "-i", "tests.parquet", "-o", "calls.parquet")
        script = bench.peer("limma.R", "study", bench.raw(study / "matrix.parquet"), study / "samples.tsv")
        bench.report(job, ours, [("a whole Rscript with limma", script, None)])
        check(bench, job, column(bench, "tests.parquet", "t"), 1e-6)


def run(bench: Bench) -> None:
    linear_models(bench)
    count_models(bench)
    normalisation(bench)
    thresholds(bench)
    small_study(bench)
