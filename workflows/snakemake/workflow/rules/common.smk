import hashlib
import json
import re
import shlex
import subprocess
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import validate

OUTDIR = Path(str(config.get("outdir", "results")))


def config_file():
    """The one config file. Bunhill reads it itself, so that a level such as `no` or `01` stays text."""
    files = {Path(file).absolute() for file in workflow.configfiles}
    if len(files) > 1:
        raise WorkflowError("Give one config file; Bunhill does not merge several.")
    for key in set(workflow.config_settings.config or ()) - {"outdir"}:
        raise WorkflowError(f"--config {key}=... would have no effect; set it in the config file.")
    file = files.pop()
    # With relative paths, the folder can be moved without making its results out of date.
    return file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file


def read_plan():
    """Planning may read the whole input, so it is done once, and jobs on other nodes read what was saved."""
    saved = Path(".snakemake", "bunhill", hashlib.sha256(bytes(OUTDIR)).hexdigest())
    if workflow.is_main_process:
        words = ["bunhill", "plan", f"--output={OUTDIR}", "--", config_file()]
        try:
            planned = subprocess.run(words, stdout=subprocess.PIPE, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise WorkflowError(f"bunhill plan failed: {error}") from None
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.with_suffix(".new").write_bytes(planned.stdout)
        saved.with_suffix(".new").replace(saved)
    return json.loads(saved.read_bytes())


def planned_paths():
    files = [file["path"] for step in PLAN["steps"] for file in step["inputs"] + step["outputs"]]
    return files + [path for step in PLAN["steps"] for path in step["companions"]]


def refuse(paths, unsafe, reason):
    for path in map(str, paths):
        if re.search(unsafe, path):
            raise WorkflowError(f"{path}: {reason}; rename it, or link to it by a plainer name.")


def check_paths_for_cluster():
    """A cluster executor pastes these paths into a shell command, with too little quoting."""
    paths = [Path.cwd(), config_file().absolute(), *planned_paths()]
    unsafe = r"""[$`\\\x00-\x1f]|'.*"|".*'"""
    refuse(paths, unsafe, "Snakemake cannot submit a path with $, `, \\ or both kinds of quote")


def wildcards_of(step):
    """What tells a step from the others of its rule."""
    return {key: str(step[key]) for key in ("shard", "stratum") if step[key] is not None}


def pattern(step, path):
    """A path of a step, with wildcards for its stratum's folder and its shard's number."""
    path = Path(path)
    folder = path.parent.with_name("{stratum}") if step["stratum"] else path.parent
    return str(folder / (path.name.replace(f"-{step['shard']}.", "-{shard}.") if step["shard"] else path.name))


def outputs(step):
    patterns = [(file["flag"], pattern(step, file["path"])) for file in step["outputs"]]
    return [directory(path) if flag == "figures" else path for flag, path in patterns]


def log_of(step):
    shard = "-{shard}" if step["shard"] else ""
    stratum = "-in-{stratum}" if step["stratum"] else ""
    return OUTDIR / "logs" / f"{step['rule']}{shard}{stratum}.log"


def constraints(steps):
    """Strata on different routes make files of one name by different rules, so each rule lists its own."""
    values = [wildcards_of(step) for step in steps]
    return {key: "|".join(sorted({each[key] for each in values})) for key in values[0]}


def step_of(steps, wildcards):
    return next(step for step in steps if wildcards_of(step) == dict(wildcards.items()))


def inputs(steps):
    def paths(wildcards):
        step = step_of(steps, wildcards)
        return [file["path"] for file in step["inputs"]] + step["companions"]

    return paths


def command(steps):
    def line(wildcards):
        step = step_of(steps, wildcards)
        return shlex.join(step["program"] + step["command"][2:])

    return line


def megabytes(needs):
    fixed, growth = needs["memory_mb"], needs["memory_per_input_mb"]
    return lambda wildcards, input, attempt: attempt * int(fixed + growth * input.size_mb)


def minutes(needs):
    return lambda wildcards, attempt: attempt * needs["minutes"]


PLAN = read_plan()
RULES = {}
for planned in PLAN["steps"]:
    RULES.setdefault(planned["rule"], []).append(planned)
refuse(planned_paths(), "[{}]", "Snakemake takes braces for a wildcard")
validate(config, schema="../schemas/config.schema.yaml")
