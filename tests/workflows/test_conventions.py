"""What the users of each engine expect of a workflow."""

from pathlib import Path

from analyses import upper, write
from engines import REPOSITORY, WORKFLOWS, Engine, bunhill

EXAMPLE = WORKFLOWS / "example/config.yaml"


def test_snakemake_finds_no_lints(tmp_path: Path) -> None:
    engine = Engine("snakemake", tmp_path)
    engine.execute([*engine.command(EXAMPLE), "--lint"])


def test_a_setting_outside_the_config_is_refused(tmp_path: Path) -> None:
    for name, words in [("snakemake", ["shards=2"]), ("nextflow", ["--shards", "2"])]:
        engine = Engine(name, tmp_path / name)
        assert "would have no effect" in engine.execute([*engine.command(EXAMPLE), *words], succeeds=False)


def test_nextflow_stubs_the_test_profile(tmp_path: Path) -> None:
    engine = Engine("nextflow", tmp_path)
    engine.execute(["nextflow", "run", WORKFLOWS / "nextflow", "-profile", "test", "-stub"])
    assert engine.ran() == []
    assert (engine.results / "report.html").read_text() == ""
    version = bunhill("--version").split()[1]
    assert (
        f'"BUNHILL:BUNHILL_CONTRAST":\n    bunhill: {version}\n'
        in (engine.results / "pipeline_info/versions.yml").read_text()
    )


def test_a_makefile_builds_on_the_included_rules(tmp_path: Path) -> None:
    engine = Engine("make", tmp_path)
    (tmp_path / "Makefile").write_text(
        f"CONFIG = {EXAMPLE}\nOUTDIR = my results\ninclude {WORKFLOWS}/make/bunhill.mk\n"
        'calls.tsv: $(BUNHILL_RESULTS)\n\tbunhill export -i "$<" -o $@\n'
    )
    engine.execute(["make", "-j4", "calls.tsv"])
    assert engine.ran()[-1] == "threshold"
    assert (tmp_path / "calls.tsv").read_text().startswith("feature\t")
    engine.execute(["make", "--question", "calls.tsv"])


def test_the_packages_and_workflows_keep_up_with_the_programs() -> None:
    version = bunhill("--version").split()[1]
    for path in ["packaging/conda/recipe.yaml", "packaging/Containerfile", "workflows/nextflow/nextflow.config"]:
        assert version in (REPOSITORY / path).read_text(), path


def test_a_pipeline_of_ones_own_includes_modules_by_name(tmp_path: Path) -> None:
    engine, modules = Engine("nextflow", tmp_path), WORKFLOWS / "nextflow/modules/local/bunhill"
    (tmp_path / "main.nf").write_text(f"""
        include {{ BUNHILL_NORMALIZE }} from '{modules}/normalize'
        include {{ BUNHILL_STEP as BUNHILL_EXPORT }} from '{modules}/step'
        workflow {{
            def meta = [id: 'a', inputs: ['input'], outputs: [output: 'a.parquet'], flags: ['--method', 'tmm']]
            BUNHILL_NORMALIZE(channel.of([meta, [file('{EXAMPLE.parent}/matrix.parquet')], []]))
            def text = [id: 'b', inputs: ['input'], outputs: [output: 'a.tsv']]
            BUNHILL_EXPORT(BUNHILL_NORMALIZE.out.files.map {{ _meta, matrix -> [text, [matrix], []] }})
        }}
    """)
    engine.execute(["nextflow", "run", "main.nf"])
    assert next(tmp_path.glob("work/*/*/outputs/a.tsv")).read_text().startswith("feature\t")


def test_site_settings_reach_a_process_by_its_name(tmp_path: Path) -> None:
    engine = Engine("nextflow", tmp_path)
    (tmp_path / "site.config").write_text("process { withName: BUNHILL_CONTRAST { ext.args = '--log-format json' } }")
    engine.execute([*engine.command(EXAMPLE), "-c", "site.config"])
    scripts = [path.read_text() for path in tmp_path.glob("work/*/*/.command.sh")]
    assert sum("--log-format json" in script for script in scripts) == 3


def test_inputs_in_the_folder_for_figures_are_not_deleted(tmp_path: Path) -> None:
    engine, data = Engine("snakemake", tmp_path, outdir="."), tmp_path / "data"
    config = write(data, upper(data) | {"report": {"figures": "data"}})
    assert "inside the folder for figures" in engine.execute(engine.command(config), succeeds=False)
    assert (data / "matrix.parquet").exists()
