"""batch-unconfound beside sva and combaters.

Run as a script, `batch.py`, it prints the accuracy figures of docs/batch.md instead.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from harness import Bench, Word

COMPARISON = ("-s", "batch.tsv", "--variable", "group", "--reference", "a", "--scale", "log2")
BLADDER_PAIRS = (("Normal", 2, 3), ("Biopsy", 4, 5), ("sTCC-CIS", 2, 5))
# Each sample's group, then its batch.
LAYOUTS = {
    "nested": ("aaaaaaaaabbbbbbbbb", "000111222333444555"),
    "bridged": ("aaaaaababbbbbb", "00000001111111"),
    "balanced": ("aabbaabbaabb", "000011112222"),
}


def bladder(bench: Bench) -> tuple[np.ndarray, pd.DataFrame]:
    if not (bench.data / "bladder.values").exists():
        bench.peer("bladderbatch.R")
    sheet = pd.read_csv(bench.data / "bladder.csv")
    return np.fromfile(bench.data / "bladder.values").reshape(len(sheet), -1).T, sheet


def confounded_pair(values: np.ndarray, sheet: pd.DataFrame, pair: tuple[str, int, int]) -> tuple[np.ndarray, str]:
    """One tissue in two batches, with the second batch as group b."""
    first, second = (np.flatnonzero((sheet["outcome"] == pair[0]) & (sheet["batch"] == batch)) for batch in pair[1:])
    return values[:, [*first, *second]], "a" * len(first) + "b" * len(second)


def write_study(bench: Bench, name: str, values: np.ndarray, groups: str, batches: str) -> Path:
    matrix = pd.DataFrame(values, columns=[f"s{sample}" for sample in range(len(groups))])
    sheet = pd.DataFrame({"sample": matrix.columns, "group": list(groups), "run": list(batches)})
    sheet.to_csv(bench.data / "batch.tsv", sep="\t", index=False)
    matrix.insert(0, "feature", [f"g{row}" for row in range(len(values))])
    matrix.to_parquet(bench.data / name, index=False, use_dictionary=False)
    return bench.data / name


def run(bench: Bench) -> None:
    if bench.wants(job := "ComBat, cohort"):
        matrix, sheet = bench.cohort() / "matrix.parquet", bench.cohort() / "samples.tsv"
        design = ("-s", sheet, "--batch", "batch", "--formula", "~ group + age")
        combat = ("--method", "combat", "--adjusted", "combat.parquet")
        ours = bench.bunhill("batch-unconfound", "-i", matrix, *design, *combat)
        sva = bench.peer("combat.R", bench.raw(matrix), sheet)
        adjusted = pq.read_table(bench.data / "combat.parquet").slice(0, 2000).to_pandas().select_dtypes("number")
        bench.agree(job, np.abs(adjusted.to_numpy().T.ravel() - np.fromfile(bench.data / "answer.raw")).max(), 1e-3)
        port = bench.peer("combat_port.py", bench.raw(matrix), sheet)
        bench.report(job, ours, [("sva", sva, 20), ("combaters", port, 6)])
    if bench.wants(job := "Gibbs, 22,283 x 8"):
        values, groups = confounded_pair(*bladder(bench), BLADDER_PAIRS[0])
        matrix = write_study(bench, "bladder-pair.parquet", values, groups, groups)
        ours = bench.bunhill("batch-unconfound", "-i", matrix, *COMPARISON, "--batch", "run", "-o", "calls.parquet")
        bench.report(
            job, ours, [("Rscript, sva + limma", bench.peer("sva_limma.R", bench.raw(matrix), "batch.tsv"), 1)]
        )
    if bench.wants(job := "Gibbs, cohort"):
        matrix, sheet = bench.cohort() / "matrix.parquet", bench.cohort() / "samples.tsv"
        design = ("-s", sheet, "--batch", "batch", "--formula", "~ group + age")
        comparison = ("--variable", "group", "--reference", "control")
        bench.report(job, bench.bunhill("batch-unconfound", "-i", matrix, *design, *comparison, "-o", "calls.parquet"))
    gaps_and_weights(bench)


def gaps_and_weights(bench: Bench, size: int = 1000) -> None:
    """The sampler with many pairs or batches, where missing values or weights give each feature its own directions."""
    random, samples = np.random.default_rng(1), np.arange(size)
    blocks = {"pair": samples // 2, "few": random.integers(0, 4, size), "many": samples // 5}
    sheet = pd.DataFrame({"sample": [f"s{sample}" for sample in samples], "group": ["a", "b"] * (size // 2), **blocks})
    shifts = {name: random.normal(0, 0.3, (size, size))[:, codes] for name, codes in blocks.items()}
    noise = random.normal(8, 1.5, (size, 1)) + random.normal(0, 0.3, (size, size))
    values, _ = plant(noise, "ab" * (size // 2), 1.5, random)
    gaps = np.where(random.random(values.shape) < 0.1, np.nan, 0)
    paired, batched = values + shifts["pair"] + shifts["few"], values + shifts["many"]
    pairs, batches = ["--batch", "few", "--pair-by", "pair"], ["--batch", "many"]
    for name, matrix, design in [
        ("500 pairs", paired, pairs),
        ("500 pairs, 10% missing", paired + gaps, pairs),
        ("500 pairs of counts", random.poisson(2**paired).astype(float), pairs),
        ("200 batches", batched, batches),
        ("200 batches, 10% missing", batched + gaps, batches),
    ]:
        if not bench.wants(job := f"Gibbs, 1,000 x 1,000, {name}"):
            continue
        path = write_study(bench, "blocks.parquet", matrix, "ab" * (size // 2), "0" * size)
        sheet.to_csv(bench.data / "batch.tsv", sep="\t", index=False)
        if name.endswith("counts"):
            bench.bunhill("normalize", "-i", path, "--scale", "counts", "-o", "blocks-cpm.parquet", repeats=1)
            path = bench.data / "blocks-cpm.parquet"
        words: list[Word] = ["-i", path, *COMPARISON, *design, "-o", "calls.parquet"]
        bench.report(job, bench.bunhill("batch-unconfound", *words, repeats=1))


def plant(values: np.ndarray, groups: str, sd: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Shifts 5% of the features in group b by N(0, sd^2), and says which."""
    planted = random.random(len(values)) < 0.05
    effects = planted * random.normal(0, sd, len(values))
    return values + np.outer(effects, [group == "b" for group in groups]), planted


def simulate(batches: str, random: np.random.Generator, features: int = 6000) -> np.ndarray:
    """Null features whose batch effects are t on 3 degrees of freedom, on the scale of their own errors."""
    codes = [int(batch) for batch in batches]
    level = random.normal(8, 2, (features, 1))
    sd = np.sqrt(0.06 * np.exp(-0.15 * (level - 8)) * 6 / random.chisquare(6, (features, 1)))
    shifts = sd * random.standard_t(3, (features, max(codes) + 1)) + level * random.normal(0, 0.05, max(codes) + 1)
    return level + shifts[:, codes] + sd * random.normal(size=(features, len(codes)))


def sampler(bench: Bench) -> np.ndarray:
    words = ("-i", "study.parquet", *COMPARISON, "--batch", "run", "-o", "calls.parquet")
    bench.bunhill("batch-unconfound", *words, repeats=1)
    return pd.read_parquet(bench.data / "calls.parquet")["called"].to_numpy()


def linear(bench: Bench, *more: Word) -> np.ndarray:
    words = ("-i", "study.parquet", *COMPARISON, "--ignore", "run", *more, "-o", "effects.parquet")
    bench.bunhill("contrast", *words, repeats=1)
    bench.bunhill("shrink-variance", "-i", "effects.parquet", "-o", "tests.parquet", repeats=1)
    return pd.read_parquet(bench.data / "tests.parquet")["q_value"].to_numpy() <= 0.05


def show(name: str, calls: Sequence[np.ndarray], planted: Sequence[np.ndarray]) -> None:
    called, real = np.concatenate(calls), np.concatenate(planted)
    true, false = (called & real).sum(), (called & ~real).sum()
    print(f"| {name} | {true} | {false} | {false / max(true + false, 1):.1%} | {true / max(real.sum(), 1):.1%} |")


def accuracy(bench: Bench) -> None:
    print("| Data and method | True calls | False calls | Share false | Share found |\n|---|--:|--:|--:|--:|")
    (values, sheet), random = bladder(bench), np.random.default_rng(1)
    pairs = [confounded_pair(values, sheet, pair) for pair in BLADDER_PAIRS]
    cancers = np.flatnonzero(sheet["cancer"] == "Cancer")
    draws = [(values[:, random.permutation(cancers)[:20]], "a" * 10 + "b" * 10, "0" * 20) for _ in range(20)]
    confounded = {"sampler": sampler, "moderated t": linear}
    batched = {"sampler": sampler, "batch as a covariate": lambda bench: linear(bench, "--formula", "~ factor(run)")}
    hidden = {
        "plain": linear,
        "--centre none": lambda bench: linear(bench, "--centre", "none"),
        "--latent auto": lambda bench: linear(bench, "--latent", "auto"),
    }
    trials = [
        ("Bladder pairs, nothing planted", 0.0, [(pair, groups, groups) for pair, groups in pairs], confounded),
        ("Bladder pairs, planted", 1.5, [(pair, groups, groups) for pair, groups in pairs] * 3, confounded),
        ("Bladder cancers, 10 v 10", 0.4, draws, hidden),
    ]
    for name, (groups, batches) in LAYOUTS.items():
        studies = [(simulate(batches, random), groups, batches) for _ in range(5)]
        trials.append((f"Simulated, {name}", 1.5, studies, {"sampler": sampler} if name == "nested" else batched))
    for name, sd, studies, methods in trials:
        calls: dict[str, list[np.ndarray]] = {method: [] for method in methods}
        truths = []
        for null, groups, batches in studies:
            shifted, planted = plant(null, groups, sd, random)
            write_study(bench, "study.parquet", shifted, groups, batches)
            truths.append(planted & (sd > 0))
            for method, call in methods.items():
                calls[method].append(call(bench))
        for method, called in calls.items():
            show(f"{name}: {method}", called, truths)


if __name__ == "__main__":
    target = Path(__file__).resolve().parents[2] / "target"
    (target / "bench").mkdir(exist_ok=True)
    accuracy(Bench(target / "release", target / "bench", target / "peers"))
