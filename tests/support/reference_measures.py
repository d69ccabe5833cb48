"""SciPy's and scikit-image's answers for the operations on masks and labels."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, spatial
from skimage import color, measure

Triple = tuple[float, float, float]

# Size and spacing as x, y, z. The radius is exactly some voxels' distance.
CASES: dict[str, tuple[tuple[int, int, int], Triple]] = {
    "volume": ((70, 37, 15), (0.5, 0.7, 1.4)),
    "picture": ((131, 90, 1), (0.7, 0.7, 1.0)),
}
RADIUS = 1.4


def write_nrrd(path: Path, values: NDArray[np.generic], spacing: Triple) -> None:
    kind = {"float32": "float", "float64": "double"}.get(values.dtype.name, values.dtype.name)
    header = [
        "NRRD0004",
        f"type: {kind}",
        "dimension: 3",
        "sizes: " + " ".join(map(str, reversed(values.shape))),
        "spacings: " + " ".join(map(repr, spacing)),
        "endian: little",
        "encoding: raw",
    ]
    path.write_bytes("\n".join([*header, "", ""]).encode() + values.tobytes())


def results_of(
    mask: NDArray[np.bool_], image: NDArray[np.float32], sides: NDArray[np.float64]
) -> dict[str, NDArray[np.generic]]:
    """By operation. Nothing outside the image is background."""
    reach = (RADIUS / sides + 1e-9).astype(int)
    steps = np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach
    ball = np.linalg.norm(steps * sides, axis=-1) <= RADIUS + 1e-9
    grown = ndimage.binary_dilation(mask, ball)
    shrunk = ndimage.binary_erosion(mask, ball, border_value=1)
    pieces = ndimage.label(mask)[0]
    sizes = np.bincount(pieces.ravel()) * (np.arange(pieces.max() + 1) > 0)
    return {
        "grow": grown,
        "shrink": shrunk,
        "open": ndimage.binary_dilation(shrunk, ball),
        "close": ndimage.binary_erosion(grown, ball, border_value=1),
        "hollow": mask & ~shrunk,
        "fill": ndimage.binary_fill_holes(mask),
        "largest": pieces == sizes.argmax(),
        "components": pieces,
        "full": ndimage.label(mask, np.ones((3,) * mask.ndim))[0],
        "median": ndimage.median_filter(image, footprint=ball, mode="nearest"),
        "background": ndimage.white_tophat(image, ball.shape, mode="nearest"),
        "dark": ndimage.black_tophat(image, ball.shape, mode="nearest"),
    }


def columns_of(
    labels: NDArray[np.generic], image: NDArray[np.float32], sides: NDArray[np.float64]
) -> dict[str, list[float]]:
    regions = measure.regionprops(labels, image.astype(np.float64), spacing=sides)
    centres = np.array([region.centroid for region in regions])
    columns = {
        "label": [region.label for region in regions],
        "voxels": [region.num_pixels for region in regions],
        "volume": [region.area for region in regions],
        "diameter": [region.equivalent_diameter_area for region in regions],
        "nearest": spatial.KDTree(centres).query(centres, 2)[0][:, 1],
        "mean": [region.intensity_mean for region in regions],
        "min": [region.intensity_min for region in regions],
        "max": [region.intensity_max for region in regions],
        "sd": [
            region.intensity_std * np.sqrt(region.num_pixels / max(region.num_pixels - 1, 1))
            for region in regions
        ],
    }
    for axis, name in enumerate("zyx"[-labels.ndim :]):
        columns[name] = centres[:, axis] / sides[axis]
        columns[f"first_{name}"] = [region.bbox[axis] for region in regions]
        columns[f"last_{name}"] = [region.bbox[labels.ndim + axis] - 1 for region in regions]
    if labels.ndim == 2:
        columns["surface"] = [measure.perimeter_crofton(each.image) * sides[0] for each in regions]
    return {key: [float(value) for value in values] for key, values in columns.items()}


def write_measures(folder: Path) -> dict[str, dict[str, list[float]]]:
    """Returns the table of each case's labels."""
    random = np.random.default_rng(7)
    tables = {}
    for name, (size, spacing) in CASES.items():
        shape = tuple(length for length in size[::-1] if length > 1)
        sides = np.array(spacing[::-1][-len(shape) :])
        smooth = ndimage.gaussian_filter(random.random(shape), 1.5 / sides)
        mask = (smooth > np.quantile(smooth, 0.6)) ^ (random.random(shape) < 0.01)
        image = random.normal(1000, 3, shape).astype(np.float32)
        results = results_of(mask, image, sides)
        # Far apart, and in another order than their voxels.
        labels = (results["components"].astype(np.int64) * 7919 % 10007).astype(np.uint16)
        for key, values in {"mask": mask, "image": image, "labels": labels, **results}.items():
            stored = values.astype(np.uint8) if values.dtype == bool else values
            write_nrrd(folder / f"{name} {key}.nrrd", stored.reshape(size[::-1]), spacing)
        tables[name] = columns_of(labels, image, sides)

    colours = random.integers(0, 6, (1, 20, 30, 3), dtype=np.uint8) * 51
    for part, name in enumerate(("red", "green", "blue")):
        write_nrrd(folder / f"colours {name}.nrrd", colours[..., part], (1.0, 1.0, 1.0))
    hsv = color.rgb2hsv(colours) * (360, 1, 255)
    for part, name in enumerate(("hue", "saturation", "brightness")):
        write_nrrd(folder / f"colours {name}.nrrd", hsv[..., part], (1.0, 1.0, 1.0))
    return tables
