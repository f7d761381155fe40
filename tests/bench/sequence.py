"""evo-distance against phangorn, and block-align against ProbCons, on simulated families."""

import itertools
import sys
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow.parquet as pq
from harness import Bench

DISTANCES = [
    ("300 proteins x 400", "protein", 300, 400, "AA", "Dayhoff", 10),
    ("1,000 proteins x 1,000", "protein", 1000, 1000, "AA", "Dayhoff", 10),
    ("300 DNA x 2,000", "dna", 300, 2000, "DNA", "JC69", 2),
    ("500 DNA x 30,000", "dna", 500, 30_000, "DNA", "JC69", 10),
]
ALIGNMENTS = [("153 pairs of 200 residues", 18, 200), ("10 pairs of 1,500 residues", 5, 1500)]


def distances(bench: Bench) -> None:
    for size, alphabet, count, length, kind, model, goal in DISTANCES:
        job = f"evo-distance, {size}"
        if not bench.wants(job):
            continue
        shape = ["--alphabet", alphabet, "--sequences", str(count), "--length", str(length), "--indels", "0"]
        family = bench.simulated(f"{alphabet}-{count}-{length}", "sequences", *shape)
        ours = bench.bunhill("evo-distance", "-i", family / "aligned.fasta", "-o", "distances.parquet")
        peer = bench.peer("phangorn.R", family / "aligned.fasta", kind, model, conda=True)
        bench.report(job, ours, [("phangorn", peer, goal)])
        if alphabet == "dna":
            # The default that was timed estimates a richer model than phangorn's.
            words = ["evo-distance", "-i", str(family / "aligned.fasta"), "-o", "distances.parquet"]
            bench.report(f"{job}, --gamma auto --tree", bench.bunhill(*words, "--gamma", "auto", "--tree", "tree.nwk"))
            bench.bunhill(*words, "--kappa", "1", repeats=1)
        modes = pq.read_table(bench.data / "distances.parquet")["pam_map"].to_numpy() / 100
        bench.agree(job, np.abs(modes - np.fromfile(bench.data / "phangorn.raw")).max(), 1e-3)


def residue_pairs(alignments: Iterable[Sequence[str]]) -> set[tuple[int, int, int]]:
    """The number of each alignment with the positions of each pair of residues that it aligns."""
    found: set[tuple[int, int, int]] = set()
    for number, rows in enumerate(alignments):
        present = np.array([list(row) for row in rows]) != "-"
        found.update((number, query, target) for query, target in present.cumsum(axis=1).T[present.all(axis=0)])
    return found


def f1(found: set[tuple[int, int, int]], truth: set[tuple[int, int, int]]) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth))


def alignments(bench: Bench) -> None:
    for size, count, length in ALIGNMENTS:
        job = f"block-align, {size}"
        if not bench.wants(job):
            continue
        shape = ["--sequences", str(count), "--length", str(length), "--max-pam", "180"]
        family = bench.simulated(f"family-{count}-{length}", "sequences", *shape)
        sequences = family / "sequences.fasta"
        ours = bench.bunhill("block-align", "-i", sequences, "-o", "alignments.parquet")
        peer = bench.peer("probcons.py", sequences)
        bench.report(job, ours, [("ProbCons", peer, 10)])

        rows = ["".join(record.split()[1:]) for record in (family / "aligned.fasta").read_text().split(">")[1:]]
        truth, table = residue_pairs(itertools.combinations(rows, 2)), pq.read_table(bench.data / "alignments.parquet")
        found = residue_pairs(zip(table["query_aligned"].to_pylist(), table["target_aligned"].to_pylist(), strict=True))
        theirs = residue_pairs(line.split()[1:] for line in peer.output.splitlines() if line.startswith("pair:"))
        print(f"{job}: F1 {f1(found, truth):.3f}, ProbCons {f1(theirs, truth):.3f}", file=sys.stderr)
        bench.agree(job, f1(theirs, truth) - f1(found, truth), 0.01)
        blocks = bench.bunhill("block-align", "-i", sequences, "--method", "blocks", "-o", "blocks.parquet", repeats=1)
        bench.report(f"{job}, --method blocks", blocks)


def run(bench: Bench) -> None:
    distances(bench)
    alignments(bench)
