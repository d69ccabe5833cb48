"""The rows for circles and suppression, whose peers are OpenCV and torchvision."""

import importlib
import importlib.util
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

Array = Any


class Work(NamedTuple):
    ms: float
    # Of the input and the output, which any method must move. NaN where they are files.
    least_bytes: float = np.nan
    # The most that it held on the card, with the input and the output.
    card_bytes: float = np.nan


# The title, our work, the peer's name, its milliseconds, and the difference.
Row = tuple[str, Work, str, float, float]

SEEDS = (1, 2)


def discs(seed: int) -> tuple[Array, Array]:
    """A 4K image, and the x, y and radius of each of its discs."""
    random = np.random.default_rng(seed)
    image = np.full((2160, 3840), 60.0)
    cells = np.array([(x, y) for y in range(19) for x in range(34)])
    centres = 55 + 110 * cells + random.uniform(-8, 8, cells.shape)
    truth = np.column_stack([centres, random.uniform(15, 44, len(cells))])
    for (column, row), (x, y, radius) in zip(110 * cells, truth, strict=True):
        ys, xs = np.ogrid[row : row + 110, column : column + 110]
        image[ys, xs] += 120 * np.clip(radius + 0.5 - np.hypot(xs - x, ys - y), 0, 1)
    blurred = ndimage.gaussian_filter(image + random.normal(0, 8, image.shape), 1.5)
    return blurred.round().astype(np.uint8), truth


def boxes(count: int, seed: int) -> tuple[Array, Array]:
    """Corners and scores. No two scores tie, since torchvision leaves that order open."""
    random = np.random.default_rng(seed)
    centres = np.repeat(random.uniform(0, 4000, (count // 20, 2)), 20, axis=0)
    centres += random.normal(0, 6, centres.shape)
    half = random.uniform(15, 30, centres.shape)
    corners = np.hstack([centres - half, centres + half])
    return corners.astype(np.float32), (random.permutation(count) / count).astype(np.float32)


def command_line(programs: Path) -> str:
    return shutil.which("voxcaliper-cli", path=programs.parents[1] / "bin") or "voxcaliper-cli"


def time_ours(
    programs: Path, call: list[object], inputs: list[Array], kind: str
) -> tuple[Work, Array]:
    with tempfile.TemporaryDirectory() as folder:
        output, *paths = (Path(folder, str(i)) for i in range(len(inputs) + 1))
        for array, path in zip(inputs, paths, strict=True):
            array.tofile(path)
        printed = subprocess.check_output(
            [programs / "kernel_bench", *map(str, call), output, *paths]
        )
        result: Array = np.fromfile(output, kind)
        ms, card_bytes = map(float, printed.split())
        return Work(ms, inputs[0].nbytes + result.nbytes, card_bytes), result


def time_peer(function: Callable[[Array], Array], inputs: list[Array]) -> tuple[float, Array]:
    times = []
    for i in range(len(inputs) + 7):
        start = time.perf_counter()
        result = function(inputs[i % len(inputs)])
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[len(inputs) :]), result


def circle_row(programs: Path, device: str, title: str, is_thorough: bool) -> Row:
    """The difference is the share of wrong circles, where a right one is within half a pixel.

    OpenCV must find the same ones, to 3 pixels or a fifth of the radius.
    """
    scenes = [discs(seed) for seed in SEEDS]
    images = [image for image, _ in scenes]
    ours, found = time_ours(
        programs, ["circles", device, 3840, 2160, 1, 1, 1, 1, int(is_thorough)], images, "float32"
    )
    errors = np.abs(found.reshape(-1, 1, 3) - scenes[0][1]).max(axis=2)
    wrong = 1 - (errors.min(axis=0) < 0.5).sum() / max(errors.shape)
    if not importlib.util.find_spec("cv2"):
        return title, ours, "none", np.nan, wrong
    cv2 = importlib.import_module("cv2")
    peer, theirs = time_peer(
        lambda image: cv2.HoughCircles(
            image, cv2.HOUGH_GRADIENT, 1, 30, param1=100, param2=20, minRadius=10, maxRadius=60
        ),
        images,
    )
    circles = found.reshape(-1, 3)
    gaps = np.abs(theirs.reshape(-1, 1, 3) - circles).max(axis=2)
    shared = (gaps.min(axis=0) <= np.maximum(3, 0.2 * circles[:, 2])).sum() / max(gaps.shape)
    return title, ours, "OpenCV on the CPU", peer, max(wrong, 1 - shared)


def suppression_row(programs: Path, device: str, title: str, count: int) -> Row:
    sets = [boxes(count, seed) for seed in SEEDS]
    flat = [np.concatenate([corners.ravel(), scores]) for corners, scores in sets]
    ours, kept = time_ours(
        programs, ["suppression", device, count, 5, 1, 1, 1, 1, 0.5], flat, "int32"
    )
    if not importlib.util.find_spec("torchvision"):
        return title, ours, "none", np.nan, np.nan
    torch = importlib.import_module("torch")
    nms = importlib.import_module("torchvision.ops").nms

    def run(tensors: list[Array]) -> Array:
        result = nms(*tensors, 0.5)
        if device == "cuda":
            torch.cuda.synchronize()
        return result

    peer, theirs = time_peer(run, [[torch.from_numpy(a).to(device) for a in s] for s in sets])
    return title, ours, "torchvision", peer, float(theirs.tolist() != kept[kept >= 0].tolist())


def rows(programs: Path, device: str, only: str) -> Iterator[Row]:
    for search in ("quick", "thorough"):
        if only in (title := f"circles, 3840x2160 discs, {search}"):
            yield circle_row(programs, device, title, search == "thorough")
    for count in (1000, 10_000, 100_000):
        if only in (title := f"suppression, {count} boxes"):
            yield suppression_row(programs, device, title, count)
