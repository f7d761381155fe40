"""Each engine gives what `bunhill run` gives."""

from collections.abc import Callable
from pathlib import Path

import analyses
import pyarrow.parquet
import pytest
from analyses import Config, assert_same_as_run, write
from engines import Engine

ANALYSES = [
    (analyses.upper, ["contrast", "shrink-variance", "threshold"]),
    (analyses.lower, ["normalize", "batch-unconfound"]),
    (analyses.classify, ["classify"]),
    (analyses.genomic_select, ["genomic-select"]),
    (analyses.qtl_scan, ["qtl-scan"]),
    (analyses.evo_distance, ["evo-distance"]),
    (analyses.block_align, ["block-align"]),
]


@pytest.mark.parametrize(("prepare", "stages"), ANALYSES, ids=[prepare.__name__ for prepare, _ in ANALYSES])
def test_same_as_run(engine: Engine, tmp_path: Path, prepare: Callable[[Path], Config], stages: list[str]) -> None:
    config = write(tmp_path / "data", prepare(tmp_path / "data"))
    assert engine.run(config) == [*stages, "report"]
    assert_same_as_run(config, engine.results)


def test_awkward_text_stays_text_in_a_sharded_run(engine: Engine, tmp_path: Path) -> None:
    data = tmp_path / """Ann's "new" data #1 (a=b) & `touch injected`"""
    engine.outdir = """Bo's "own" results:$(touch injected)"""
    analyses.simulate(data, "--scale=counts", "--correlation=0.4")
    (data / "matrix.parquet").rename(data / 'it\'s a "matrix".parquet')
    (data / "samples.tsv").rename(data / "the sheet.tsv")
    names = ["$(touch injected); `touch injected` $HOME", """it's "x" {y} 50% #1 \\ * > injected"""]
    config = write(
        data,
        {
            "input": 'it\'s a "matrix".parquet',
            "samples": "the sheet.tsv",
            "shards": 2,
            "contrast": {
                "formula": "~ 0 + group\n  + (1|donor)\n",
                "contrast": dict.fromkeys(names, "grouptreated - groupcontrol"),
            },
            "report": {"title": "-'$(touch injected)'"},
        },
    )
    assert engine.run(config) == ["normalize", *["contrast"] * 3, "shrink-variance", "threshold", "report"]
    assert_same_as_run(config, engine.results, but="effects.parquet")
    with open(engine.results / "results.parquet", "rb") as file:
        assert set(pyarrow.parquet.ParquetFile(file).read()["contrast"].to_pylist()) == set(names)
    assert not list(tmp_path.rglob("injected"))


def test_a_wrong_config_is_explained_before_anything_runs(engine: Engine, tmp_path: Path) -> None:
    config = write(tmp_path / "data", analyses.upper(tmp_path / "data") | {"threshold": {"fdrr": 0.1}})
    assert "unknown key 'fdrr'" in engine.execute(engine.command(config), succeeds=False)
    assert engine.ran() == []


def test_a_path_that_the_engine_would_misread_is_refused(engine: Engine, tmp_path: Path) -> None:
    data = tmp_path / "{a}*"
    config = write(data, analyses.upper(data))
    assert "by a plainer name" in engine.execute(engine.command(config), succeeds=False)
    assert engine.ran() == []


def test_strata_are_jobs_of_their_own(engine: Engine, tmp_path: Path) -> None:
    config = write(tmp_path / "data", analyses.strata(tmp_path / "data"))
    assert sorted(engine.run(config)) == [
        "batch-unconfound",
        *["contrast"] * 3,
        "report",
        "shrink-variance",
        "threshold",
    ]
    assert_same_as_run(config, engine.results, but="effects.parquet")
