"""Times the CPU's kernels on one core and on all, with the same results."""

import os
from collections.abc import Callable
from pathlib import Path

import finders
import labelling
from finders import Array


def print_table(programs: Path, scene: Callable[[str, int], Array]) -> bool:
    """Returns whether the results are the same."""
    side = 384
    cube, spacing = [side] * 3, [0.683594, 0.683594, 1.25]
    blobs, noise = scene("blobs", side), scene("noise", side)
    cases: list[tuple[str, list[float], Array]] = [
        ("distance", [*cube, *spacing, 0], blobs),
        ("components", [*cube, *spacing, 0], blobs),
        ("gaussian", [*cube, 1, 1, 1, 2], noise),
        ("median", [*cube, 1, 1, 1, 1.8], noise),
        ("thickness", [256, 256, 256, 1, 1, 1, 0], scene("bone", 256)),
        ("split", [256, 256, 256, 0.7, 0.7, 2.5, 0.9], scene("blobs", 256)),
        ("circles", [3840, 2160, 1, 1, 1, 1, 1], finders.discs(1)[0]),
    ]
    for method in ("slic", "bass") if labelling.photographs() else ():
        cases.append((method, [1920, 1080, 3, 1, 1, 1, 15], labelling.photo(1).transpose(2, 0, 1)))
    cores = os.sched_getaffinity(0)
    print(f"\n| Kernel | One core, ms | {len(cores)} cores, ms | Ratio |\n|---|---|---|---|")
    agreed = True
    for kernel, arguments, values in cases:
        results = []
        for allowed in ({min(cores)}, cores):
            os.sched_setaffinity(0, allowed)
            results.append(finders.time_ours(programs, [kernel, "cpu", *arguments], [values], "u1"))
        (one, first), (every, second) = results
        agreed &= first.tobytes() == second.tobytes()
        print(f"| {kernel} | {one.ms:.1f} | {every.ms:.1f} | {one.ms / every.ms:.1f} |", flush=True)
    return agreed
