"""How every operation's time and memory grow with the image, through the command line."""

import json
import math
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from finders import Array, command_line
from measures import solids
from reviewing import IMAGES, write_data_set
from scipy import ndimage

Step = dict[str, Any]
Size = tuple[int, ...]


class Cost(NamedTuple):
    ms: float
    host_mb: float
    card_mb: float


# The quickest counts. In a virtual machine a first touch of memory costs ten times as much whenever
# the host has taken the free pages back, which says nothing of the operation.
RUNS = {"cpu": 5, "cuda": 3}
TILE = 64
USUAL, TENFOLD = (4, 4, 1), (8, 5, 4)
DETECTIONS = "detections at scale"


def step(operation: str, settings: dict[str, Any] | None = None, **inputs: str) -> Step:
    return {"id": operation, "operation": operation, "inputs": inputs, "settings": settings or {}}


def pipelines() -> dict[str, list[Step]]:
    """Each ends in its operation. The sources are a grey image, its labels, and colours."""
    mask = step("nonzero", labels="image2")
    other = step("threshold", {"level": 120}, image="image")
    circles = step("circles", {"min-radius": 3, "max-radius": 10}, image="image")
    found = {name: [step(name, image="image")] for name in ("smooth", "threshold", "between")}
    for name in ("median", "background", "local"):
        found[name] = [step(name, {"radius": 1.8 if name == "median" else 8}, image="image")]
    for name in ("project", "region", "profile", "painted"):
        found[name] = [step(name, image="image")]
    found["crop"] = [step("crop", {"first-x": 2}, image="image")]
    found["component"] = [step("component", image="image3")]
    found["superpixels"] = [step("superpixels", {"size": 12}, image="image")]
    for name in ("label", "nonzero", "structure", "target", "zone"):
        found[name] = [step(name, labels="image2")]
    found["expand"] = [step("expand", {"radius": 3}, labels="image2")]
    found["measure"] = [step("measure", labels="image2", image="image")]
    for name in ("grow", "shrink", "open", "close", "hollow"):
        found[name] = [mask, step(name, {"radius": 3}, mask="nonzero.mask")]
    for name in ("fill", "sieve", "largest", "components", "split", "distance", "thickness"):
        found[name] = [mask, step(name, mask="nonzero.mask")]
    for name in ("union", "intersection", "difference", "compare"):
        found[name] = [mask, other, step(name, mask="nonzero.mask", other="threshold.mask")]
    margin = step("margin", {"required": 2}, target="nonzero.mask", zone="threshold.mask")
    found["margin"] = [mask, other, margin]
    found["align"] = [mask, step("align", mask="nonzero.mask", scan="image")]
    found["circles"] = [circles]
    for name in ("suppress", "count"):
        found[name] = [circles, step(name, objects="circles.objects")]
    return found


def write_nrrd(path: Path, voxels: Array, is_colour: bool = False) -> None:
    sizes = " ".join(map(str, reversed(voxels.shape)))
    kinds = "kinds: RGB-color domain domain domain\n" if is_colour else ""
    with path.open("wb") as file:
        header = f"type: {voxels.dtype}\ndimension: {voxels.ndim}\nsizes: {sizes}\n{kinds}"
        file.write(f"NRRD0004\n{header}endian: little\nencoding: raw\n\n".encode())
        voxels.tofile(file)


def blobs(tiles: tuple[int, int, int], side: int) -> Array:
    """More voxels hold more objects of the same size."""
    noise = np.random.default_rng(1).random((side,) * 3, dtype=np.float32)
    smooth = ndimage.gaussian_filter(noise, 4, mode="wrap")
    tile = (128 + 30 * (smooth - smooth.mean()) / smooth.std()).clip(0, 255).astype(np.uint8)
    return np.tile(tile, tiles[::-1])


def solid(tiles: tuple[int, int, int], side: int) -> Array:
    """A cube of as many voxels, in which one object grows with the image."""
    return 50 + 150 * solids(round(side * math.cbrt(math.prod(tiles))))[0]


def write_scene(folder: Path, grey: Array) -> Size:
    folder.mkdir()
    write_nrrd(folder / "image.nrrd", grey)
    write_nrrd(folder / "image2.nrrd", ndimage.label(grey > 160)[0].astype(np.uint32))
    write_nrrd(folder / "image3.nrrd", np.stack([grey, 255 - grey, grey // 2], axis=-1), True)
    return tuple(reversed(grey.shape))


def run_measured(call: list[object]) -> tuple[dict[str, Any], float]:
    """What it prints, and its peak memory in MB."""
    words = [*map(str, call), "--json", "--quiet"]
    peak = 0
    # The system's own account of a child would count this process's memory as well.
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            if found := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                peak = int(found[1])
            time.sleep(0.01)
        printed = process.communicate()[0]
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, words)
    return json.loads(printed), peak * 1024 / 1e6


def cost_of(call: list[object], device: str, folder: Path) -> Cost:
    """The call writes into the folder's `out`."""
    runs = []
    for _ in range(RUNS[device]):
        (folder / "out").mkdir()
        printed, peak = run_measured([*call, "--device", device])
        shutil.rmtree(folder / "out")
        runs.append(Cost(printed["compute_ms"], peak, printed.get("card_mb", 0)))
    return min(runs)


def measure(programs: Path, device: str, folder: Path, size: Size, steps: list[Step]) -> Cost:
    roles = sorted(
        {"image"} | {ref for s in steps for ref in s["inputs"].values() if "." not in ref}
    )
    corner = {"step": "region", "action": "rectangle", "points": [[2, 2, 0], [1e4, 1e4, 0]]}
    diagonal = {"from": [0, 0, 0], "to": [length - 1 for length in size]}
    item = {
        "sources": [{"role": role, "path": f"{role}.nrrd"} for role in roles],
        "edits": [corner],
        "rulers": [diagonal] * (steps[-1]["id"] == "profile"),
    }
    project = {"format": "voxcaliper-project", "version": 2, "task": "view", "steps": steps}
    (folder / "scale.voxcal").write_text(json.dumps({**project, "items": [item]}))
    call = [command_line(programs), "run", folder / "scale.voxcal", "-o", folder / "out"]
    return cost_of(call, device, folder)


def print_head(title: str, usual: str, tenfold: str) -> None:
    memory = "Host MB | MB | Ratio | Card MB | MB | Ratio"
    print(f"\n| {title.capitalize()} | {usual}, ms | {tenfold}, ms | Ratio | {memory} |")
    print("|---" * 10 + "|")


def print_row(operation: str, usual: Cost, tenfold: Cost) -> None:
    pairs = zip(usual, tenfold, strict=True)
    cells = (f"{a:.0f} | {b:.0f} | {b / a:.1f}" if a > 0 else " | |" for a, b in pairs)
    print(f"| {operation} | {' | '.join(cells)} |", flush=True)


def print_images(programs: Path, device: str, only: str) -> None:
    side = TILE * (2 if device == "cuda" else 1)
    voxels = [f"{math.prod(tiles) * side**3 / 1e6:.0f} M voxels" for tiles in (USUAL, TENFOLD)]
    for scene in (blobs, solid):
        title = f"{scene.__name__} at scale"
        wanted = {key: steps for key, steps in pipelines().items() if only in f"{title}, {key}"}
        if not wanted:
            continue
        print_head(title, *voxels)
        with tempfile.TemporaryDirectory() as name:
            folders = {Path(name, "usual"): USUAL, Path(name, "tenfold"): TENFOLD}
            sizes = {path: write_scene(path, scene(tiles, side)) for path, tiles in folders.items()}
            for operation, steps in wanted.items():
                costs = (measure(programs, device, *each, steps) for each in sizes.items())
                print_row(operation, *costs)


def print_detections(programs: Path, device: str) -> None:
    counts = (IMAGES, 10 * IMAGES)
    print_head(DETECTIONS, *(f"{count} images" for count in counts))
    costs: dict[str, list[Cost]] = {"nms": [], "evaluate": []}
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            results, truth = write_data_set(folder, count)
            flags = {"nms": ["-o", folder / "out/kept.json"], "evaluate": ["--truth", truth]}
            for operation, found in costs.items():
                call = [command_line(programs), operation, results, *flags[operation]]
                found.append(cost_of(call, device, folder))
    for operation, found in costs.items():
        print_row(operation, *found)


def print_table(programs: Path, device: str, only: str) -> None:
    print_images(programs, device, only)
    if only in DETECTIONS:
        print_detections(programs, device)
