"""The rows for splitting and thickness, whose outputs no peer gives voxel for voxel."""

import importlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from finders import Array, Row, time_ours
from scipy import ndimage

SPACING = (0.7, 0.7, 2.5)


def split_with_scikit_image(mask: Array) -> Array:
    """Its quickest usual recipe, whose markers are local maxima and not those of a prominence."""
    depths = ndimage.distance_transform_edt(mask, sampling=SPACING[::-1])
    markers = ndimage.label((depths == ndimage.maximum_filter(depths, 5)) & (mask > 0))[0]
    return importlib.import_module("skimage.segmentation").watershed(-depths, markers, mask=mask)


def split_row(programs: Path, device: str, title: str, masks: list[Array]) -> Row:
    """The difference is the share of voxels that have a label and should not, or the reverse."""
    call = ["split", device, *masks[0].shape, *SPACING, 0.9]
    ours, labels = time_ours(programs, call, masks, "uint32")
    wrong = float(np.mean((labels > 0) != masks[0].ravel()))
    if device == "cuda":
        return title, ours, "none", np.nan, wrong
    start = time.perf_counter()
    split_with_scikit_image(masks[0])
    return title, ours, "SciPy and scikit-image", 1000 * (time.perf_counter() - start), wrong


def thickness_row(programs: Path, device: str, title: str, masks: list[Array]) -> Row:
    call = ["thickness", device, *masks[0].shape, 1, 1, 1, 0]
    ours, thickness = time_ours(programs, call, masks, "float32")
    return title, ours, "none", np.nan, float(np.mean((thickness > 0) != masks[0].ravel()))


def solids(side: int) -> list[Array]:
    """An ellipsoid off the voxel centres, and a tilted cube."""
    z, y, x = (np.float32(axis / side - 0.503) for axis in np.ogrid[:side, :side, :side])
    round_one = (x / 0.47) ** 2 + (y / 0.43) ** 2 + (z / 0.39) ** 2 < 1
    cube = (abs(0.96 * x + 0.28 * y) < 0.36) & (abs(0.28 * x - 0.96 * y) < 0.36) & (abs(z) < 0.4)
    return [(round_one | cube).astype(np.uint8)]


def rows(
    programs: Path, device: str, only: str, scene: Callable[[str, int], list[Array]]
) -> Iterator[Row]:
    side = 512 if device == "cuda" else 256
    if only in (title := f"split, {side}x{side}x{side} blobs"):
        yield split_row(programs, device, title, scene("blobs", side))
    if only in (title := f"thickness, {side}x{side}x{side} bone"):
        yield thickness_row(programs, device, title, scene("bone", side))
    if only in (title := f"thickness, {side}x{side}x{side} solid"):
        yield thickness_row(programs, device, title, solids(side))
