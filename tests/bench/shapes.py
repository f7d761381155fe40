"""Every expression command on matrices of many shapes, for time and peak memory. The largest needs 40 GB of disk and 16 GB of memory to make."""

import pyarrow.parquet as pq
from harness import Bench, Word

SHAPES = [
    (1_000, 6),
    (20_000, 12),
    (60_000, 500),
    (600_000, 50),
    (5_000, 10_000),
    (2_000, 50_000),
    (10_000_000, 8),
    (850_000, 1_000),
]
LARGE_VALUES = 100_000_000


def run(bench: Bench) -> None:
    for features, samples in SHAPES:
        shape(bench, features, samples)


def shape(bench: Bench, features: int, samples: int) -> None:
    name, is_large = f"{features:,} x {samples:,}", features * samples > LARGE_VALUES

    def time(job: str, *words: Word, needed: bool = False) -> None:
        if needed or bench.wants(f"{name}: {job}"):
            bench.report(f"{name}: {job}", bench.bunhill(*words, repeats=1))

    if not bench.wants(f"{name}: "):
        return
    size = ("--features", features, "--samples", samples, "--batches", 2, "--scale", "intensity")
    folder = bench.simulated(f"shape-{features}-{samples}", *size)
    raw, logs, spare = folder / "matrix.parquet", "normalized.parquet", "spare.parquet"
    design = ("-s", folder / "samples.tsv", "--variable", "group", "--reference", "control", "--batch", "batch")
    time("vsn", "normalize", "-i", raw, "--method", "vsn", "-o", logs, needed=True)
    for method in ("ratio", "quantile", "median"):
        time(method, "normalize", "-i", raw, "--method", method, "-o", spare)
    for flags in (("--sample-weights",), ("--latent", "auto"), ("--formula", "~ (1|donor)"), ("--test", "group")):
        time(f"contrast {flags[0]}", "contrast", "-i", logs, *design, *flags, "-o", spare)
    time("contrast --pair-by", "contrast", "-i", logs, *design, "--pair-by", "donor", "-o", spare)
    time("contrast --shard 1/10", "contrast", "-i", logs, *design, "--shard", "1/10", "-o", spare)
    time("contrast", "contrast", "-i", logs, *design, "-o", "effects.parquet", needed=True)
    for prior in (("--robust",), ("--prior", "smooth")):
        time(f"shrink-variance {' '.join(prior)}", "shrink-variance", "-i", "effects.parquet", *prior, "-o", spare)
    time("shrink-variance", "shrink-variance", "-i", "effects.parquet", "-o", "tests.parquet", needed=True)
    time("threshold", "threshold", "-i", "tests.parquet", "-o", "calls.parquet", needed=True)
    time("batch-unconfound", "batch-unconfound", "-i", logs, *design, "-o", spare)
    time("combat", "batch-unconfound", "-i", logs, *design, "--method", "combat", "--adjusted", spare)
    time("report", "report", "-i", logs, "calls.parquet", "-s", folder / "samples.tsv", "-o", "report.html")
    if is_large:
        for source, job, words in (
            (raw, "vsn", ("normalize", "--method", "vsn")),
            (raw, "ratio", ("normalize", "--method", "ratio")),
            (raw, "quantile", ("normalize", "--method", "quantile")),
            (bench.data / logs, "contrast", ("contrast", *design)),
            (bench.data / logs, "batch-unconfound", ("batch-unconfound", *design)),
        ):
            single = bench.data / f"one-group-{source.name}"
            if not single.exists():
                for old in bench.data.glob("one-group-*"):
                    old.unlink()
                pq.write_table(pq.read_table(source), single, row_group_size=features, use_dictionary=False)
            time(f"{job}, one row group", *words, "-i", single, "-o", spare)
        single.unlink()
    else:
        time("run", "run", folder / "config.yaml", "-o", "run")
    for leftover in (logs, spare):
        (bench.data / leftover).unlink(missing_ok=True)
