"""Small analyses of every kind, and the comparison with `bunhill run`."""

import json
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet
from engines import REPOSITORY, bunhill

FIXTURES = REPOSITORY / "tests/fixtures"
COMPARISON = {"variable": "group", "reference": "control", "target": "treated"}
SIMULATED = {"input": "matrix.parquet", "samples": "samples.tsv"}
Config = dict[str, Any]


def write(folder: Path, config: Config) -> Path:
    """JSON is YAML."""
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def simulate(folder: Path, *flags: str) -> None:
    bunhill("simulate", "--quiet", "--features=200", "--responding=0.3", "--output", folder, *flags)


def copy(folder: Path, topic: str, *names: str) -> None:
    folder.mkdir()
    for name in names:
        shutil.copy(FIXTURES / topic / name, folder)


def upper(folder: Path) -> Config:
    simulate(folder, "--batches=2")
    return SIMULATED | {"batch": "batch", "import": {}, "contrast": COMPARISON, "report": {"figures": "figures"}}


def lower(folder: Path) -> Config:
    simulate(folder, "--batches=4", "--confounded", "--scale=intensity")
    return SIMULATED | {"batch": "batch", "seed": 7, "contrast": COMPARISON}


def strata(folder: Path) -> Config:
    """Two tissues, of which one is confounded with its batches, so that their routes differ."""
    simulate(folder, "--samples=16")
    lines = (folder / "samples.tsv").read_text().splitlines()
    rows = [dict(zip(lines[0].split("\t"), line.split("\t"), strict=True)) for line in lines[1:]]
    sheet = ["sample\tgroup\ttissue\tbatch"]
    for position, row in enumerate(sorted(rows, key=lambda row: row["group"])):
        tissue, batch = ("liver", position // 2 % 2) if position % 2 else ("T cells", row["group"])
        sheet.append(f"{row['sample']}\t{row['group']}\t{tissue}\tb{batch}")
    (folder / "samples.tsv").write_text("\n".join(sheet))
    return SIMULATED | {"by": "tissue", "batch": "batch", "shards": 2, "contrast": COMPARISON}


def classify(folder: Path) -> Config:
    simulate(folder)
    return SIMULATED | {"classify": {"variable": "group", "folds": 3, "save-model": "model.parquet"}}


def genomic_select(folder: Path) -> Config:
    copy(folder, "genetics", "small.bed", "small.bim", "small.fam", "small_samples.tsv")
    return {"input": "small.bed", "samples": "small_samples.tsv", "genomic-select": {"trait": "yield"}}


def qtl_scan(folder: Path) -> Config:
    copy(folder, "genetics", "lines.csv.gz")
    return {"input": "lines.csv.gz", "qtl-scan": {"cross": "ril", "step": 10}}


def evo_distance(folder: Path) -> Config:
    copy(folder, "sequence", "protein.fasta")
    return {"input": "protein.fasta", "evo-distance": {"phylip": "distances.phy"}}


def block_align(folder: Path) -> Config:
    folder.mkdir()
    (folder / "pair.fasta").write_text(">a\nMKTAYIAKQRQISFVKSHFSRQLEERLG\n>b\nMKTAYLAKQRISFVKSHWSRQLEDRLG\n")
    return {"input": "pair.fasta", "block-align": {}}


def same(found: object, expected: object) -> bool:
    if isinstance(found, float) and isinstance(expected, float):
        return math.isclose(found, expected, rel_tol=1e-10, abs_tol=1e-10)
    return found == expected


def assert_same_as_run(config: Path, results: Path, but: str = "") -> None:
    """Every file of `bunhill run`, but those of one name, is among the results, and every table has the same cells."""
    with tempfile.TemporaryDirectory() as folder:
        bunhill("run", "--quiet", config, "--output", folder)
        names = {path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file() and path.name != but}
        assert {Path("results.parquet"), Path("results.xlsx"), Path("report.html")} <= names
        for name in names:
            assert (results / name).stat().st_size > 0
            if name.suffix == ".parquet":
                with open(results / name, "rb") as ours, open(Path(folder, name), "rb") as theirs:
                    found, expected = (pyarrow.parquet.ParquetFile(file).read().to_pydict() for file in (ours, theirs))
                assert list(found) == list(expected), name
                for column, cells in expected.items():
                    assert all(same(*pair) for pair in zip(found[column], cells, strict=True)), (name, column)
