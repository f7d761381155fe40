"""Measures gene-set tests on real noise: a matrix of counts from one population, split at random.

Usage: sets.py COUNTS FEATURES SETS.gmt SCENARIO..., where FEATURES has the columns `feature` and `symbol`.
It prints a row for each scenario and method. docs/accuracy.md has the results on Pickrell's counts.
"""

import argparse
import gzip
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

METHODS = {
    "score": [],
    "latent": ["--latent", "auto"],
    "camera": ["--method", "camera"],
    "estimated": ["--method", "camera", "--correlation", "estimate"],
}
LIMMA = """suppressMessages(library(limma))
logs <- as.matrix(read.csv("logs.csv", row.names = 1)); design <- model.matrix(~ group, read.csv("samples.csv"))
lines <- strsplit(readLines("sets.gmt"), "\t"); sets <- setNames(lapply(lines, `[`, -(1:2)), sapply(lines, `[`, 1))
write.csv(camera(logs, sets, design, inter.gene.cor = CORRELATION), "limma.csv")"""


@dataclass
class Draw:
    """One simulated study."""

    logs: pd.DataFrame
    sheet: pd.DataFrame
    flags: list[str]
    planted: list[str]


def read_logs(counts_file: Path, features_file: Path) -> pd.DataFrame:
    """The genes that have a symbol and a mean of over 20 reads, as median-ratio log counts."""
    counts = pd.read_csv(counts_file, sep="\t", index_col=0)
    counts.index = pd.read_csv(features_file, sep="\t", index_col=0)["symbol"].reindex(counts.index)
    counts = counts[counts.index.notna() & (counts.mean(axis=1) > 20)]
    logs = np.log2(counts[~counts.index.duplicated()] + 0.5)
    return logs - logs.sub(logs.mean(axis=1), axis=0).median()


def read_sets(path: Path, genes: set[str]) -> dict[str, list[str]]:
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    lines = [line.split("\t") for line in text.splitlines()]
    sets = {cells[0]: sorted(genes & {cell.split(",")[0] for cell in cells[2:]}) for cells in lines}
    return {name: members for name, members in sets.items() if 10 <= len(members) <= 500}


def draw(logs: pd.DataFrame, sets: dict[str, list[str]], scenario: str, rng: np.random.Generator) -> Draw:
    """A scenario is KIND-N, with N subjects a group: null, paired, donors, missing, scattered, sparse or planted."""
    kind, size = scenario.split("-")[0], int(scenario.split("-")[1])
    people = logs.to_numpy()[:, rng.permutation(logs.shape[1])]
    values, in_b = people[:, : 2 * size].copy(), np.arange(2 * size) >= size
    donors, flags, planted = np.arange(2 * size), [], []
    if kind == "paired":
        donors, flags = donors % size, ["--pair-by", "donor"]
        values = people[:, 2 * size + donors] + 0.7 * (values - people.mean(axis=1, keepdims=True))
    elif kind == "donors":
        # Each person twice, with noise that is the gene's own. Sets then follow the donor more than genes do.
        donors, in_b, flags = donors.repeat(2), in_b.repeat(2), ["--formula", "~ group + (1|donor)"]
        values = values[:, donors] + 0.7 * people.std(axis=1, keepdims=True) * rng.normal(size=(len(logs), 4 * size))
    elif kind == "missing":
        values[rng.random(values.shape) < 0.2] = np.nan
    elif kind == "sparse":
        values += np.outer(rng.normal(0, 2.5, len(logs)) * (rng.random(len(logs)) < 0.02), in_b)
    elif kind in ("scattered", "planted"):
        effects = pd.Series(rng.normal(0, 0.7, len(logs)) * (rng.random(len(logs)) < 0.2), logs.index)
        large = [name for name, members in sets.items() if len(members) >= 30]
        planted = list(rng.choice(large, 5 if len(sets) < 100 else 20, replace=False)) if kind == "planted" else []
        for name in planted:
            half = rng.choice(sets[name], len(sets[name]) // 2, replace=False)
            effects[half] += rng.choice([-1, 1]) * rng.exponential(0.7, len(half))
        values += np.outer(effects, in_b)
    samples = [f"s{sample}" for sample in range(len(in_b))]
    sheet = pd.DataFrame({"sample": samples, "group": np.where(in_b, "b", "a"), "donor": [f"d{one}" for one in donors]})
    return Draw(pd.DataFrame(values, logs.index.rename("feature"), samples), sheet, flags, planted)


def test(method: str, study: Draw, sets: dict[str, list[str]], folder: Path, program: str) -> pd.DataFrame:
    """Each set's p-value and q-value."""
    study.sheet.to_csv(folder / "samples.csv", index=False)
    if method == "gseapy":
        import gseapy
        from scipy.stats import ttest_ind

        in_b = (study.sheet["group"] == "b").to_numpy()
        t = pd.Series(ttest_ind(study.logs.loc[:, in_b], study.logs.loc[:, ~in_b], axis=1).statistic, study.logs.index)
        found = gseapy.prerank(t.dropna(), sets, min_size=10, threads=1, seed=1).res2d.set_index("Term")
        return found[["NOM p-val", "FDR q-val"]].astype(float).set_axis(["p", "q"], axis=1)
    if method.startswith("limma"):
        study.logs.to_csv(folder / "logs.csv", float_format="%.5f")
        script = LIMMA.replace("CORRELATION", "NA" if method == "limma-estimated" else "0.01")
        subprocess.run(["Rscript", "-"], input=script, text=True, cwd=folder, check=True)
        return pd.read_csv(folder / "limma.csv", index_col=0)[["PValue", "FDR"]].set_axis(["p", "q"], axis=1)
    study.logs.reset_index().to_parquet(folder / "logs.parquet", compression=None)
    files = ["-i", "logs.parquet", "--scale", "log2", "-s", "samples.csv", "--sets", "sets.gmt", "-o", "sets.parquet"]
    design = ["--variable", "group", "--reference", "a", *study.flags, *METHODS[method]]
    subprocess.run([program, "enrich", *files, *design], cwd=folder, check=True, capture_output=True)
    return (
        pd.read_parquet(folder / "sets.parquet").set_index("set")[["p_value", "q_value"]].set_axis(["p", "q"], axis=1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("counts", "features", "sets"):
        parser.add_argument(name, type=Path)
    parser.add_argument("scenarios", nargs="+", help=draw.__doc__)
    parser.add_argument("--methods", default="score", help=f"of {','.join(METHODS)},limma,limma-estimated,gseapy")
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--program", default=str(Path(__file__).parents[2] / "target/release/bunhill"))
    arguments = parser.parse_args()
    logs = read_logs(arguments.counts, arguments.features)
    sets = read_sets(arguments.sets, set(logs.index))
    print(f"{len(logs)} genes and {len(sets)} sets\nscenario\tmethod\twith a call\tmean calls\tp < 0.05\tplanted found")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sets.gmt").write_text("".join("\t".join([one, "", *genes]) + "\n" for one, genes in sets.items()))
        for scenario in arguments.scenarios:
            for method in arguments.methods.split(","):
                rows = []
                for seed in range(arguments.draws):
                    study = draw(logs, sets, scenario, np.random.default_rng(seed))
                    found = test(method, study, sets, folder, arguments.program)
                    called = found["q"] <= 0.05
                    rows.append([called.any(), called.sum(), (found["p"] < 0.05).mean(), called[study.planted].mean()])
                some, calls, small, power = np.mean(rows, axis=0)
                print(f"{scenario}\t{method}\t{some:.0%}\t{calls:.2f}\t{small:.1%}\t{power:.0%}", flush=True)


if __name__ == "__main__":
    main()
