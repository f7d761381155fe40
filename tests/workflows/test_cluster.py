"""A stage keeps to what its job was given. These read /proc, so they need Linux."""

import os
import subprocess
from pathlib import Path

from engines import WORKFLOWS


def threads(folder: Path, launcher: list[str]) -> int:
    """The threads of a program that has started them and is waiting to read its config."""
    pipe = folder / "config.yaml"
    os.mkfifo(pipe)
    environment = {key: value for key, value in os.environ.items() if not key.startswith("SLURM")}
    with subprocess.Popen([*launcher, "bunhill", "plan", pipe], env=environment) as process, open(pipe, "w"):
        pipe.unlink()
        return len(os.listdir(f"/proc/{process.pid}/task"))


def test_threads_follow_slurm_and_the_affinity_mask(tmp_path: Path) -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    two_cpus = ["taskset", "--cpu-list", f"{first},{second}"]
    one = threads(tmp_path, ["taskset", "--cpu-list", str(first)])
    assert threads(tmp_path, two_cpus) == one + 1
    assert threads(tmp_path, [*two_cpus, "env", "SLURM_CPUS_PER_TASK=1", "SLURM_CPUS_ON_NODE=2"]) == one
    assert threads(tmp_path, [*two_cpus, "env", "SLURM_CPUS_ON_NODE=1"]) == one
    assert threads(tmp_path, [*two_cpus, "env", "SLURM_CPUS_PER_TASK=64"]) == one + 1


def test_outputs_respect_the_umask(tmp_path: Path) -> None:
    for umask in [0o002, 0o077]:
        folder = tmp_path / str(umask)
        subprocess.run(["bunhill", "run", WORKFLOWS / "example/config.yaml", "-o", folder], check=True, umask=umask)
        assert folder.stat().st_mode & 0o777 == 0o777 & ~umask
        assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o666 & ~umask}


def test_a_matrix_too_large_to_hold_goes_through_tmpdir(tmp_path: Path) -> None:
    with open(tmp_path / "large.tsv", "w") as file:
        file.write("feature" + "".join(f"\ts{sample}" for sample in range(1000)) + "\n")
        # One row that differs for every sample keeps them from being copies.
        file.write("first" + "".join(f"\t{5 + sample / 1000}" for sample in range(1000)) + "\n")
        file.writelines(f"g{row}" + f"\t{row % 9 + 1}" * 1000 + "\n" for row in range(45_000))
    scratch = tmp_path / "scratch"
    command = ["env", f"TMPDIR={scratch}", "bunhill-normalize", "-i", "large.tsv", "-o", "out.parquet"]
    command += ["--scale=log2", "--method=median"]
    assert str(scratch) in subprocess.run(command, cwd=tmp_path, check=False, capture_output=True, text=True).stderr
    scratch.mkdir()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert not list(scratch.iterdir())
