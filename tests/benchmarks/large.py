"""Checks results past 2^31 voxels, on a 20000 x 20000 image, and in slabs. It needs 24 GB."""

import csv
import filecmp
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from finders import Array, command_line
from scale import run_measured, write_nrrd

RADIUS = 20
# The voxels of the cube around a ball, by their squared distance from its centre.
SQUARES = sum(np.square(axis) for axis in np.ogrid[(slice(-RADIUS - 1, RADIUS + 2),) * 3])


def around(centre: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(at - RADIUS - 1, at + RADIUS + 2) for at in centre)


def read_nrrd(path: Path, kind: str, shape: tuple[int, ...]) -> Array:
    offset = path.stat().st_size - math.prod(shape) * np.dtype(kind).itemsize
    return np.memmap(path, kind, "r", offset, shape)


def distances_by_brute_force(ball: Array) -> Array:
    outside: Array = np.argwhere(~ball).astype(np.int32)
    distances = np.zeros(ball.shape)
    for voxel in np.argwhere(ball):
        distances[tuple(voxel)] = np.square(outside - voxel).sum(axis=1).min() ** 0.5
    return distances


def check(programs: Path, device: str, folder: Path, shape: tuple[int, ...]) -> bool:
    """Two balls, of which the second lies in the last voxels."""
    ball = (SQUARES if len(shape) == 3 else SQUARES[RADIUS + 1]) <= RADIUS**2
    centres = [(RADIUS + 5,) * len(shape), tuple(length - RADIUS - 2 for length in shape)]
    image: Array = np.zeros(shape, np.uint8)
    for centre in centres:
        image[around(centre)] = 200 * ball
    source, output, table = folder / "in.nrrd", folder / "out.nrrd", folder / "out.csv"
    write_nrrd(source, image)
    del image
    verdicts = []

    def run(*words: object) -> dict[str, Any]:
        printed, peak = run_measured([command_line(programs), *words, "--device", device])
        title = f"{words[0]}, {'x'.join(map(str, shape[::-1]))}"
        cost = f"{printed['compute_ms'] / 1000:.1f} | {peak / 1000:.1f}"
        # What does not fit on the card moves to the CPU.
        print(f"| {title} | {printed['device']} | {cost} | ", end="")
        return printed

    def judge(*facts: object) -> None:
        verdicts.append(all(facts))
        print("yes |" if all(facts) else "NO |", flush=True)

    def holds_only(kind: str, parts: list[Array]) -> bool:
        written = read_nrrd(output, kind, shape)
        pairs = zip(centres, parts, strict=True)
        return np.count_nonzero(written) == 2 * ball.sum() and all(
            np.allclose(written[around(centre)], part, rtol=1e-6, atol=0) for centre, part in pairs
        )

    def lists_centres(tolerance: float) -> bool:
        with table.open() as file:
            rows = [[float(row[a]) for a in "zyx"[-len(shape) :]] for row in csv.DictReader(file)]
        return len(rows) == 2 and np.allclose(sorted(rows), centres, rtol=0, atol=tolerance)

    distances = distances_by_brute_force(ball)
    printed = run("distance", source, "--threshold", "auto", "-o", output)
    judge(printed["voxels"] == 2 * ball.sum(), holds_only("float32", [distances] * 2))
    printed = run("components", source, "-o", output)
    judge(printed["count"] == 2, holds_only("uint32", [ball, 2 * ball]))
    run("measure", output, "-o", table)
    judge(lists_centres(1e-6))
    if len(shape) == 2 or device == "cuda":  # The volume's would not fit in 24 GB.
        run("thickness", source, "-o", output)
        judge(holds_only("float32", [2 * distances.max() * ball] * 2))
    if len(shape) == 2:
        printed = run("split", source, "-o", output)
        judge(printed["count"] == 2, holds_only("uint32", [ball, 2 * ball]))
        run("circles", source, "--min-radius", 10, "--max-radius", 30, "-o", table)
        judge(lists_centres(0.1))
    return all(verdicts)


def check_slabs(programs: Path, mask: Array) -> bool:
    """A distance map on a card that is capped at 2 GB must be the same file as without the cap."""
    with tempfile.TemporaryDirectory() as name:
        source, whole, capped = (Path(name, f"{stem}.nrrd") for stem in ("in", "whole", "capped"))
        write_nrrd(source, mask)
        call = [command_line(programs), "distance", source, "--spacing", "0.7,0.7,2.5"]
        call += ["--unit", "mm", "--device", "cuda", "-o"]
        run_measured([*call, whole])
        printed, _ = run_measured(["env", "VOXCALIPER_CARD_MB=2000", *call, capped])
        in_slabs = any("in slabs" in notice for notice in printed["notices"])
        is_right = in_slabs and filecmp.cmp(whole, capped, shallow=False)
    print(f"Distance in slabs: {printed['compute_ms']:.0f} ms, right: {is_right}", flush=True)
    return is_right


def print_table(programs: Path, device: str) -> bool:
    print("\n| Large | Ran on | Seconds | Host GB | Right |\n|---|---|---|---|---|")
    verdicts = []
    for shape in ((20_000, 20_000), (2070, 1024, 1024)):
        with tempfile.TemporaryDirectory() as folder:
            verdicts.append(check(programs, device, Path(folder), shape))
    return all(verdicts)
