"""Times work on generated images that are far larger than the memory that it may use.

Usage: beyond_memory.py VOXCALIPER_CLI FOLDER volume|slide [SIDE]. The volume needs 45 GB on the
disk. The slide takes half an hour on two cores without a GPU.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage

MEGABYTES = 4000


def timed(title: str, *words: object) -> dict[str, Any]:
    call = [sys.argv[1], *map(str, words), "--memory", str(MEGABYTES), "--json", "--quiet"]
    start = time.perf_counter()
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{title} failed.")
    keys: dict[str, Any] = json.loads(printed)
    seconds, computing = time.perf_counter() - start, keys.get("compute_ms", 0) / 1000
    print(
        f"| {title} | {computing:.0f} | {seconds:.0f} | {usage.ru_maxrss / 1e6:.1f} |", flush=True
    )
    return keys


def expect(what: str, found: float, wanted: float) -> None:
    if abs(found / wanted - 1) > 1e-7:
        sys.exit(f"{what} is {found}, and should be {wanted}.")


def write_repeated(folder: Path, block: NDArray[Any], counts: list[int]) -> None:
    """A plain Zarr array, all of whose chunks are one file."""
    folder.mkdir()
    description = {
        "zarr_format": 2,
        "shape": [count * side for count, side in zip(counts, block.shape, strict=True)],
        "chunks": block.shape,
        "dtype": "|u1",
        "order": "C",
        "fill_value": 0,
        "compressor": {"id": "zlib"},
    }
    (folder / ".zarray").write_text(json.dumps(description))
    (folder / "block").write_bytes(zlib.compress(block.tobytes()))
    for place in product(*map(range, counts)):
        (folder / ".".join(map(str, place))).hardlink_to(folder / "block")


def volume(folder: Path, side: int = 2048) -> None:
    """Blobs that repeat every 256 voxels, so that SciPy can give the answers."""
    noise = np.random.default_rng(1).random((256,) * 3, np.float32)
    block = ndimage.gaussian_filter(noise, 6, mode="wrap") > 0.5
    write_repeated(folder / "plain.zarr", block.view(np.uint8), [side // 256] * 3)
    blobs, voxels = folder / "blobs.ome.zarr", int(block.sum()) * (side // 256) ** 3
    timed(f"Convert {side}^3 to OME-Zarr", "convert", folder / "plain.zarr", "-o", blobs)

    spacing = ["--spacing", "0.7,0.7,2.5"]
    table = folder / "objects.csv"
    timed(
        "Components, with their table",
        "measure",
        blobs,
        "--pieces",
        "--no-hull",
        *spacing,
        "-o",
        table,
    )
    with table.open(encoding="utf-8-sig") as rows:
        expect(
            "The objects' voxels", sum(int(row["voxels"]) for row in csv.DictReader(rows)), voxels
        )

    keys = timed("Distance", "distance", blobs, *spacing, "-o", folder / "distance.ome.zarr")
    expect("The mask's voxels", keys["voxels"], voxels)
    bounds = [
        f"--{end}-{axis}={side // 2 + at}"
        for axis in "xyz"
        for end, at in (("first", -64), ("last", 63))
    ]
    crop = [sys.argv[1], "crop", folder / "distance.ome.zarr", *bounds, "-o", folder / "middle.tif"]
    subprocess.run([*map(str, crop), "--quiet"], check=True)
    depths = ndimage.distance_transform_edt(np.roll(block, 128, (0, 1, 2)), (2.5, 0.7, 0.7))
    if not np.allclose(tifffile.imread(folder / "middle.tif"), depths[(slice(64, 192),) * 3], 1e-6):
        sys.exit("The distances in the middle differ from SciPy's.")


def slide(folder: Path, side: int = 50_000) -> None:
    """Stained nuclei, 64 in each square of 500 pixels. No tile of ours lines up with those."""
    period, rng = 500, np.random.default_rng(2)
    rows, columns = np.ogrid[:period, :period]
    stain = np.zeros((period, period))
    for row, column in product(range(8), repeat=2):
        y, x = (np.array([row, column]) + 0.5) * period / 8 + rng.uniform(-14, 14, 2)
        stain += np.hypot(rows - y, (columns - x) * rng.uniform(0.8, 1.2)) < rng.uniform(8, 11)
    stain = ndimage.gaussian_filter(stain, 1)[..., None]
    colours = (1 - stain) * [235, 200, 220] + stain * [80, 50, 140]
    block = (colours + rng.normal(0, 4, colours.shape)).clip(0, 255).astype(np.uint8)
    write_repeated(folder / "plain.zarr", block, [side // period] * 2 + [1])
    keys = timed(
        f"Nuclei, {side}^2", "nuclei", folder / "plain.zarr", "-o", folder / "nuclei.ome.zarr"
    )
    expect("The count", keys["count"], 64 * (side // period) ** 2)
    print(f"\nAll {keys['count']} nuclei were counted, on the {keys['device']}.")


def main() -> None:
    jobs: dict[str, Callable[..., None]] = {"volume": volume, "slide": slide}
    print("| Work | Computing, s | In all, s | Peak memory, GB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=sys.argv[2]) as folder:
        jobs[sys.argv[3]](Path(folder), *map(int, sys.argv[4:]))


if __name__ == "__main__":
    main()
