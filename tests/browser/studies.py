"""Simulated studies, each analysed into a folder that holds its report."""

import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

PROGRAM = Path(os.environ.get("BUNHILL", Path(__file__).parents[2] / "target/release/bunhill")).resolve()
MARKUP = "</script><img src=x onerror=alert(1)>&amp;<!--"
FORMULA = "=SUM(1,2)"
LONG_GROUPS = [f"liver of animals given the compound at a {dose} dose and sampled on the last day" for dose in "ABC"]


def bunhill(folder: Path, *words: str) -> None:
    done = subprocess.run([PROGRAM, *words], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def rows(folder: Path, name: str = "results.parquet") -> list[dict[str, Any]]:
    return pq.read_table(folder / name).to_pylist()


def noise(features: int, samples: int) -> np.ndarray:
    """Log2 values of features that differ in abundance and in variance."""
    random = np.random.default_rng(1)
    sds = 0.25 * np.sqrt(8 / random.chisquare(8, (features, 1)))
    return random.uniform(6, 14, (features, 1)) + sds * random.standard_normal((features, samples))


def analyse(
    folder: Path, values: np.ndarray, sheet: dict[str, list], config: str, features: dict[str, list] | None = None
) -> Path:
    sheet = {"sample": [f"s{sample}" for sample in range(values.shape[1])], **sheet}
    features = {"id": [f"g{row}" for row in range(len(values))], **(features or {})}
    cells = np.char.replace(np.char.mod("%.4f", values), "nan", "NA")
    matrix = [[*features, *sheet["sample"]], *([*names, *row] for *names, row in zip(*features.values(), cells))]
    samples = [list(sheet), *(list(row) for row in zip(*sheet.values()))]
    for name, lines in [("matrix.tsv", matrix), ("samples.tsv", samples)]:
        (folder / name).write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    (folder / "config.yaml").write_text(f"input: matrix.tsv\nsamples: samples.tsv\n{config}\n")
    bunhill(folder, "run", "config.yaml", "-o", ".")
    return folder


def demo(folder: Path, name: str) -> Path:
    bunhill(folder, "demo", name)
    return folder / "bunhill-demo" / name


def two_groups(features: int) -> tuple[np.ndarray, dict[str, list], str]:
    """g0 rises most, g1 falls most, and the next forty move a little."""
    values = noise(features, 8)
    values[:42, 4:] += np.array([6, -5, *[2, -2] * 20])[:, None]
    return values, {"group": [*"aaaabbbb"]}, "scale: log2\ncontrast: {variable: group, reference: a}"


def plain(folder: Path) -> Path:
    return analyse(folder, *two_groups(1000))


def with_sets(folder: Path) -> Path:
    """Twenty sets of 25 features, of which set4 rises."""
    values, sheet, config = two_groups(1000)
    values[100:125, 4:] += 1.5
    sets = ([f"set{place}", "-", *(f"g{25 * place + row}" for row in range(25))] for place in range(20))
    (folder / "sets.gmt").write_text("".join("\t".join(line) + "\n" for line in sets))
    return analyse(folder, values, sheet, config + "\nenrich: {sets: sets.gmt}")


def many_features(folder: Path) -> Path:
    return analyse(folder, *two_groups(60_000))


def five(folder: Path) -> Path:
    """20,000 features in five comparisons, each with thousands of calls, many of them shared."""
    values, random = noise(20_000, 18), np.random.default_rng(2)
    effects = random.choice([-1, 1], 20_000) * random.uniform(1, 3, 20_000)
    for group in range(1, 6):
        changed = slice(1000 * group, 1000 * group + 5500)
        values[changed, 3 * group : 3 * group + 3] += effects[changed, None]
    features = {
        "id": [f"ENSG{row * 7919 % 300_007:011}" for row in range(20_000)],
        "symbol": ["".join(letters) for letters in random.choice([*"ABCDEFGHKLMPRST"], (20_000, 6))],
    }
    sheet = {"group": list(np.repeat(["ctl", "t1", "t2", "t3", "t4", "t5"], 3))}
    return analyse(folder, values, sheet, "scale: log2\ncontrast: {variable: group, reference: ctl}", features)


def crowded(folder: Path) -> Path:
    """Calls whose annotations are too long for the page to hold them all."""
    values, sheet, config = two_groups(30_000)
    values[42:12_000, 4:] += np.resize([3, -3], 12_000 - 42)[:, None]
    random = np.random.default_rng(3)
    notes = {name: [f"x{random.bytes(99).hex()}" for _ in values] for name in ["note", "remark", "comment"]}
    return analyse(folder, values, sheet, config, notes)


def hostile(folder: Path) -> Path:
    """Markup and formulas in ids, samples, levels and a column's name."""
    values, sheet, config = two_groups(300)
    sheet = {"sample": [f"<b>{sample}" for sample in range(8)], "group": ["a"] * 4 + ["<b>&"] * 4, "<i>": [*"xyxyxyxy"]}
    return analyse(folder, values, sheet, config, {"id": [MARKUP, FORMULA, *(f"g{row}" for row in range(2, 300))]})


def long_names(folder: Path) -> Path:
    values = noise(500, 9)
    values[:20, 3:] += 3
    config = f"scale: log2\ncontrast: {{variable: group, reference: {LONG_GROUPS[0]}}}"
    return analyse(folder, values, {"group": list(np.repeat(LONG_GROUPS, 3))}, config)


def cohort(folder: Path) -> Path:
    """Sex moves more features than the treatment does, and age moves some; the lane is left out on purpose."""
    values, random = noise(1000, 24), np.random.default_rng(4)
    ages = random.permutation(np.arange(30, 78, 2))
    values[:200, ::2] += np.resize([3, -3], 200)[:, None]
    values[200:300, 12:] += np.resize([3, -3], 100)[:, None]
    values[300:340] += np.resize([0.05, -0.05], 40)[:, None] * (ages - 53)
    sheet = {
        "group": ["a"] * 12 + ["b"] * 12,
        "sex": ["f", "m"] * 12,
        "age": list(ages),
        "lane": ["L1", "L1", "L2", "L2"] * 6,
    }
    config = "scale: log2\nignore: [lane]\ncontrast: {formula: ~ sex + group, variable: group, reference: a}"
    return analyse(folder, values, sheet, config)


def course(folder: Path) -> Path:
    """g0 rises with time in the mutant alone."""
    hours, values = np.tile(np.repeat([0, 2, 4, 8, 24], 2), 2), noise(500, 20)
    values[:10, 10:] += np.linspace(0.4, 0.1, 10)[:, None] * hours[10:]
    sheet = {"strain": ["wild"] * 10 + ["mutant"] * 10, "hour": list(hours)}
    config = "scale: log2\ncontrast: {formula: '~ strain * ns(hour, 2)', test: 'strain:ns(hour, 2)'}"
    return analyse(folder, values, sheet, config)


def course_of_groups(folder: Path) -> Path:
    """The same course, modelled as ten groups, with its times written as words."""
    hours, values = np.tile(np.repeat([0, 2, 4, 8, 24], 2), 2), noise(500, 20)
    values[:10, 10:] += np.linspace(0.4, 0.1, 10)[:, None] * hours[10:]
    sheet = {"strain": ["wild"] * 10 + ["mutant"] * 10, "hour": [f"{hour}h" for hour in hours]}
    sheet["group"] = [f"{strain}_{hour}" for strain, hour in zip(*sheet.values())]
    return analyse(folder, values, sheet, "scale: log2\ncontrast: {variable: group, reference: wild_24h}")


def strata(folder: Path) -> Path:
    """g0 to g19 rise in both tissues, and g20 to g29 in the liver alone. The skin has only one group."""
    values = noise(600, 18)
    values[:20, 4:8] += 4
    values[:30, 12:16] += 4
    sheet = {"tissue": ["heart"] * 8 + ["liver"] * 8 + ["skin"] * 2, "group": [*"aaaabbbb" * 2, *"aa"]}
    return analyse(folder, values, sheet, "scale: log2\nby: tissue\ncontrast: {variable: group, reference: a}")


def pulldown(folder: Path) -> Path:
    """Intensities. A third of the features rise, and the bright g0 is seen only with the bait."""
    values = noise(2000, 12) + 10
    values[1:700, 6:] += np.linspace(1, 4, 699)[:, None]
    values[0] = [np.nan] * 6 + [26, 26.1, 25.9, 26.2, 25.8, 26]
    values[values < 16.3] = np.nan
    config = "scale: intensity\ncontrast: {variable: group, reference: control}"
    return analyse(folder, 2**values, {"group": ["control"] * 6 + ["bait"] * 6}, config)


def proportions(folder: Path) -> Path:
    values, sheet, config = two_groups(500)
    return analyse(folder, 1 / (1 + 2 ** (10 - values)), sheet, config.replace("log2", "proportion"))
