"""What the tests share that hand arrays to a command. Arrays run z, y, x, and so do spacings."""

from pathlib import Path

import numpy as np
from image_case import ImageCase, vectors
from scipy import ndimage

DATA = Path(__file__).parents[3] / "shared/data"


def smooth_noise(shape, seed, sigma=2.0):
    """With a deviation of 1."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return (values / values.std()).astype(np.float32)


def ball(radius, spacing):
    """The voxels within the radius of the middle one."""
    axes = [np.arange(-int(radius / step), int(radius / step) + 1) * step for step in spacing]
    return sum(np.square(np.meshgrid(*axes, indexing="ij"))) <= radius**2


def places(shape, spacing=None):
    return np.indices(shape) * np.reshape(spacing or [1] * len(shape), [-1] + [1] * len(shape))


class ArrayCase(ImageCase):
    def array(self, name, values, spacing=None):
        values = np.ascontiguousarray(values.astype(np.uint8) if values.dtype == bool else values)
        if values.dtype in (np.int64, np.float64):
            values = values.astype(np.int32 if values.dtype == np.int64 else np.float32)
        steps = np.diag((spacing or [1] * values.ndim)[::-1])
        self.nrrd(
            name,
            values,
            f"space dimension: {values.ndim}",
            "space directions: " + vectors(steps),
            "space units: " + '"mm" ' * values.ndim,
        )
        file = self.folder / name
        file.write_bytes(file.read_bytes().replace(b"type: float32", b"type: float", 1))
        return name

    def image_of(self, *words):
        self.cli(*words, "-o", "out.nrrd")
        return self.voxels("out.nrrd")

    def columns(self, name):
        """Those of numbers, with NaN for an empty cell."""
        rows = self.rows(name)
        table = {}
        for key in rows[0] if rows else ():
            try:
                table[key] = np.array([float(row[key] or "nan") for row in rows])
            except ValueError:
                table[key] = [row[key] for row in rows]
        return table

    def table_of(self, *words):
        self.cli(*words, "-o", "out.csv")
        return self.columns("out.csv")

    def public(self, name):
        if not (DATA / name).exists():
            self.skipTest("The public data is absent.")
        return DATA / name
