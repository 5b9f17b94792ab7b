"""Covers beside greedy set cover, farthest-first traversal and RDKit's pickers.

python benchmarks/cover.py [radius] [count] [fingerprints] [million]
"""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import (
    air_quality,
    blobs,
    duration,
    extra_megabytes,
    header,
    letter,
    public_data,
    row,
    timed,
)

import cymedoids as cm

SHARE_OF_PEERS_TIME = 0.35  # a limit that leaves time to finish within half of it


def cities(name: str) -> np.ndarray:
    """The coordinates of a TSPLIB instance (Reinelt 1991)."""
    lines = public_data(f"tsplib/{name}.tsp").read_text().splitlines()
    return np.array([line.split()[1:] for line in lines if line.strip()[:1].isdigit()], float)


def fingerprints(n: int = 30_000) -> list[Any]:
    """Morgan fingerprints of the WEHI and NCI molecules that ship with RDKit, about 15,000, and
    of analogues that each have one atom more."""
    from rdkit import Chem, RDConfig, RDLogger
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    RDLogger.DisableLog("rdApp.*")
    folder, rng = Path(RDConfig.RDDataDir), np.random.default_rng(0)
    lines = (folder / "Pains/test_data/wehi_mols.csv").read_text().splitlines()
    lines += (folder / "NCI/first_5K.smi").read_text().splitlines()
    smiles = [line.replace(",", " ").split()[0].strip('"') for line in lines]
    molecules = [molecule for molecule in map(Chem.MolFromSmiles, smiles) if molecule][:n]
    while len(molecules) < n:
        analogue = Chem.RWMol(molecules[rng.integers(len(molecules))])
        atom = analogue.GetAtomWithIdx(int(rng.integers(analogue.GetNumAtoms())))
        if atom.GetNumImplicitHs():
            added = analogue.AddAtom(Chem.Atom(int(rng.choice([6, 7, 8, 9, 17]))))
            analogue.AddBond(atom.GetIdx(), added, Chem.BondType.SINGLE)
            Chem.SanitizeMol(analogue)
            molecules.append(analogue)
    return list(GetMorganGenerator(radius=2, fpSize=2048).GetFingerprints(molecules))


def as_bits(prints: list[Any]) -> np.ndarray:
    bits = np.zeros((len(prints), 2048), bool)
    for position, fingerprint in enumerate(prints):
        bits[position, list(fingerprint.GetOnBits())] = True
    return bits


def farthest_first(data: np.ndarray, k: int, metric: str = "euclidean") -> float:
    """The radius of Gonzalez's traversal from the first row."""
    nearest, farthest = np.full(len(data), np.inf), 0
    for _ in range(k):
        nearest = np.minimum(nearest, cm.pairwise(data, data[[farthest]], metric=metric)[:, 0])
        farthest = nearest.argmax()
    return nearest.max()


def greedy(data: np.ndarray, radius: float, metric: str = "euclidean") -> int:
    """How many rows it takes, always adding the one that covers the most uncovered rows."""
    parts = np.array_split(data, len(data) // 1000 + 1)
    near = np.concatenate([cm.pairwise(part, data, metric=metric) <= radius for part in parts])
    gains, uncovered, count = near.sum(axis=0), np.ones(len(data), bool), 0
    while uncovered.any():
        covered = near[gains.argmax()] & uncovered
        gains -= near[covered].sum(axis=0)
        uncovered &= ~covered
        count += 1
    return count


def tables() -> dict[str, np.ndarray]:
    return {
        "pcb3038": cities("pcb3038"),
        "usa13509": cities("usa13509"),
        "letter": letter(),
        "air quality": air_quality(20_000),
    }


def radius() -> None:
    header("Data", "k", "Time", "Radius", "Below farthest-first's")
    for name, data in tables().items():
        for k in (10, 100, 1000):
            seconds, found = timed(lambda data=data, k=k: cm.cover(data, k), 1)
            saved = 1 - found.radius / farthest_first(data, k)
            row(name, k, duration(seconds), f"{found.radius:.5g}", f"{saved:.0%}")


def count() -> None:
    header("Data", "Radius", "Time", "Rows", "Greedy set cover")
    for name, data in tables().items():
        for k in (30, 300, 2000):
            reach = float(f"{farthest_first(data, k):.2g}")
            seconds, found = timed(lambda data=data, r=reach: cm.cover(data, radius=r), 1)
            row(name, reach, duration(seconds), len(found.medoids), greedy(data, reach))


def beside_rdkit() -> None:
    from rdkit.SimDivFilters.rdSimDivPickers import LeaderPicker, MaxMinPicker

    prints = fingerprints()
    bits, n = as_bits(prints), len(prints)
    job = partial(cm.cover, bits, metric="tanimoto")
    header("Asked", "Time", "Answer", "RDKit's time", "Its answer", "With a time limit", "Answer")
    for reach in (0.35, 0.65):
        seconds, found = timed(partial(job, radius=reach), 1)
        peer, picks = timed(
            partial(LeaderPicker().LazyBitVectorPick, prints, n, reach, 0, [], 0), 1
        )
        short, early = timed(partial(job, radius=reach, time_limit=SHARE_OF_PEERS_TIME * peer), 1)
        row(
            f"radius {reach}", duration(seconds), len(found.medoids), duration(peer), len(picks),
            duration(short), len(early.medoids),
        )  # fmt: skip
    for k in (100, 1000):
        seconds, found = timed(partial(job, k), 1)
        peer, picks = timed(partial(MaxMinPicker().LazyBitVectorPick, prints, n, k, seed=0), 1)
        reach = cm.pairwise(bits, bits[list(picks)], metric="tanimoto").min(axis=1).max()
        short, early = timed(partial(job, k, time_limit=SHARE_OF_PEERS_TIME * peer), 1)
        row(
            f"k = {k}", duration(seconds), f"{found.radius:.3f}", duration(peer), f"{reach:.3f}",
            duration(short), f"{early.radius:.3f}",
        )  # fmt: skip


def million() -> None:
    header("Features", "Asked", "Time", "Memory", "Rows", "Radius", "Below farthest-first's")
    for n_features, k in ((2, 1000), (16, 100)):
        data = blobs(1_000_000, n_features)
        reach = farthest_first(data, k)
        for name, value in (("n_clusters", k), ("radius", float(f"{reach:.3g}"))):
            seconds, found = timed(
                lambda data=data, asked={name: value}: cm.cover(data, **asked), 1
            )
            size = extra_megabytes(
                f"data = blobs(1_000_000, {n_features})", f"cm.cover(data, {name}={value})"
            )
            row(
                n_features, f"{name}={value}", duration(seconds), f"{size:.0f} MB",
                len(found.medoids), f"{found.radius:.3g}", f"{1 - found.radius / reach:.0%}",
            )  # fmt: skip


PARTS = {"radius": radius, "count": count, "fingerprints": beside_rdkit, "million": million}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
