"""A config means the same to a workflow as to `bunhill run`."""

from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from analyses import COMPARISON, SIMULATED, assert_same_as_run, simulate, write
from engines import Engine


@pytest.fixture
def make(tmp_path: Path) -> Engine:
    return Engine("make", tmp_path / "launch")


def test_two_names_for_the_batch_are_refused(make: Engine, tmp_path: Path) -> None:
    simulate(tmp_path, "--batches=2")
    config = write(tmp_path, SIMULATED | {"batch": "batch", "contrast": COMPARISON | {"batch": "day"}})
    assert "disagree" in make.execute(make.command(config), succeeds=False)


def test_shards_of_foreign_parquet_keep_the_id_column(make: Engine, tmp_path: Path) -> None:
    simulate(tmp_path)
    table = pyarrow.parquet.read_table(tmp_path / "matrix.parquet").replace_schema_metadata()
    symbols = pyarrow.array(f"symbol{row}" for row in range(table.num_rows))
    pyarrow.parquet.write_table(table.append_column("symbol", symbols), tmp_path / "matrix.parquet")
    config = write(tmp_path, SIMULATED | {"shards": 2, "contrast": COMPARISON | {"id-column": "symbol"}})
    make.run(config)
    assert_same_as_run(config, make.results, but="effects.parquet")
    assert pyarrow.parquet.read_table(make.results / "results.parquet")["feature"][1].as_py() == "symbol1"


def test_a_missing_code_under_contrast_reaches_normalize(make: Engine, tmp_path: Path) -> None:
    simulate(tmp_path, "--scale=intensity", "--missing=0.05")
    columns = pyarrow.parquet.read_table(tmp_path / "matrix.parquet").to_pydict()
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    lines = ("\t".join("Filtered" if cell is None else str(cell) for cell in row) for row in rows)
    (tmp_path / "raw.tsv").write_text("\n".join(lines))
    settings = {"input": "raw.tsv", "normalize": {"method": "vsn"}, "contrast": COMPARISON | {"missing": "Filtered"}}
    config = write(tmp_path, SIMULATED | settings)
    make.run(config)
    assert_same_as_run(config, make.results)


def test_a_model_that_the_lower_route_cannot_save_is_refused(make: Engine, tmp_path: Path) -> None:
    simulate(tmp_path, "--confounded")
    config = write(tmp_path, SIMULATED | {"contrast": COMPARISON | {"save-model": "model.parquet"}})
    assert "'save-model' under 'contrast' has no effect" in make.execute(make.command(config), succeeds=False)
