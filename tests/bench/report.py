"""The time, peak memory and size of the report and the workbook, from the tables of a whole analysis."""

from harness import Bench

# Features, samples, and the most megabytes that the page may take.
SHAPES = [(20_000, 12, 5), (20_000, 500, 5), (850_000, 12, 10), (2_000, 50_000, 10)]


def run(bench: Bench) -> None:
    for features, samples, limit in SHAPES:
        job, export = (f"{name}, {features:,} x {samples:,}" for name in ("report", "workbook"))
        wants_workbook = samples == 12 and bench.wants(export)
        if not bench.wants(job) and not wants_workbook:
            continue
        shape = ("--features", features, "--samples", samples, "--batches", 2, "--scale", "intensity")
        folder = bench.simulated(f"report-{features}-{samples}", *shape)
        if not (folder / "results.parquet").exists():
            bench.bunhill("run", folder / "config.yaml", "-o", folder, repeats=1)
        if wants_workbook:
            workbook = folder / "results.xlsx"
            timing = bench.bunhill("export", "-i", folder / "results.parquet", "--abridge", "-o", workbook)
            bench.report(f"{export} (a file of {workbook.stat().st_size / 1e6:.1f} MB)", timing)
        if not bench.wants(job):
            continue
        tables = [folder / f"{name}.parquet" for name in ("matrix", "normalized", "results")]
        page = folder / "report.html"
        timing = bench.bunhill("report", "-i", *tables, "-s", folder / "samples.tsv", "-o", page)
        megabytes = page.stat().st_size / 1e6
        bench.report(f"{job} (a page of {megabytes:.1f} MB)", timing)
        if megabytes >= limit:
            bench.disagreements.append(f"{job}: the page takes {megabytes:.1f} MB, and may take {limit}")
