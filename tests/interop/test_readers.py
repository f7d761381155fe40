"""Other programs read every kind of table that Bunhill writes, and find the values that it exports.

Needs pytest, pyarrow, pandas, polars, duckdb and openpyxl; and R with nanoparquet, as `Rscript` or in RSCRIPT.
"""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).parents[2]
KINDS = ["matrix", "sheet", "effects", "tests", "calls", "model", "predictions", "drivers"]
KINDS += ["markers", "scan", "peaks", "distances", "alignments", "residues", "sets", "associations"]
COMMANDS = [
    "demo all -o .",
    "simulate rna-seq --genes 500 -o reads",
    "run reads/config.yaml -o reads/results",
    "simulate --features 200 --scale intensity -o simulated",
    "normalize -i simulated/matrix.parquet -o normalized.parquet --save-model model.parquet",
    f"import -i {ROOT}/tests/fixtures/formats/series_matrix.txt -o geo.parquet --samples-output geo_sheet.parquet",
]
R_READER = """
paths <- commandArgs(trailingOnly = TRUE)
write.csv(nanoparquet::read_parquet(paths[1]), paths[2], row.names = FALSE)
"""


def bunhill(folder: Path, *words: str | Path) -> None:
    subprocess.run([ROOT / "target/release/bunhill", *words, "--quiet"], cwd=folder, check=True)


def read_text(path: Path, like: pd.DataFrame) -> pd.DataFrame:
    text = {name: str for name in like if pd.api.types.is_string_dtype(like[name].dtype)}
    return pd.read_csv(path, dtype=text, na_values=["NA"], keep_default_na=False, float_precision="round_trip")


def with_nanoparquet(path: Path) -> pd.DataFrame:
    copy = path.with_suffix(".r.csv")
    subprocess.run([os.environ.get("RSCRIPT", "Rscript"), "-e", R_READER, path, copy], check=True)
    return read_text(copy, pd.read_parquet(path))


READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "pyarrow": lambda path: pq.read_table(path).to_pandas(),
    "pandas": pd.read_parquet,
    "polars": lambda path: pl.read_parquet(path).to_pandas(),
    "duckdb": lambda path: duckdb.read_parquet(str(path)).df(),
    "nanoparquet": with_nanoparquet,
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    """The smallest file of each kind."""
    folder = tmp_path_factory.mktemp("tables")
    for command in COMMANDS:
        bunhill(folder, *command.split())
    paths = sorted(folder.rglob("*.parquet"), key=lambda path: -path.stat().st_size)
    return {json.loads(pq.read_metadata(path).metadata[b"bunhill"])["kind"]: path for path in paths}


def plain(table: pd.DataFrame) -> pd.DataFrame:
    """Readers differ in their types, and in how they mark what is missing."""
    return table.astype(object).where(table.notna(), float("nan")).infer_objects()


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_reader_finds_what_export_writes(tables: dict[str, Path], kind: str, reader: str) -> None:
    path = tables[kind]
    bunhill(path.parent, "export", "-i", path, "-o", "exported.csv")
    expected = read_text(path.parent / "exported.csv", pd.read_parquet(path))
    expected = expected.replace(r"^'([-=+@])", r"\1", regex=True)
    found = READERS[reader](path)
    assert len(found) > 0
    # R writes 15 digits.
    tolerance = 1e-14 if reader == "nanoparquet" else 0
    pd.testing.assert_frame_equal(plain(found), plain(expected), check_dtype=False, rtol=tolerance, atol=0)


def test_a_workbook_holds_ids_as_text(tmp_path: Path) -> None:
    ids = ["=1+1", "SEPT2", "007", "1E5"]
    pd.DataFrame({"feature": ids, "x": [1.5, None, 3, 4]}).to_parquet(tmp_path / "t.parquet")
    bunhill(tmp_path, "export", "-i", "t.parquet", "-o", "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").worksheets[0]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(name, "s") for name in ids]
    assert [cell.value for cell in sheet["B"][1:]] == [1.5, None, 3, 4]
