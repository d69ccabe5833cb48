"""Times the steps of the recipes beside scikit-image, on the same generated image.

Usage: analysis.py ANALYSIS_BENCH WIDTH HEIGHT DEPTH
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import nibabel
import numpy as np
from skimage import filters, measure, segmentation
from skimage.morphology import ball, disk, skeletonize


def peers_for(image: np.ndarray) -> dict[str, Callable[[], object]]:
    window = disk if image.ndim == 2 else ball
    floats: np.ndarray = image.astype(np.float32)
    other = np.ascontiguousarray(image[::-1])
    mask = filters.gaussian(floats, 2) > 160
    labels = measure.label(mask, connectivity=1)
    sizes = ["area", "centroid", "intensity_mean", "intensity_std", "inertia_tensor_eigvals"]

    def colocalise() -> object:
        return (
            measure.pearson_corr_coeff(image, other),
            measure.manders_coloc_coeff(image, other > 120),
            measure.manders_coloc_coeff(other, image > 120),
        )

    return {
        "mean radius=3": lambda: filters.rank.mean(image, window(3)),
        "median radius=1": lambda: filters.median(image, window(1)),
        "median radius=5": lambda: filters.rank.median(image, window(5)),
        "dog": lambda: filters.difference_of_gaussians(floats, 1, 3),
        "gradient": lambda: filters.sobel(filters.gaussian(floats, 1)),
        "vesselness": lambda: filters.sato(floats, [1.4], black_ridges=False),
        "arithmetic": lambda: (floats - other) / (floats + other + 1),
        "colocalise": colocalise,
        "territories": lambda: segmentation.expand_labels(labels, 1e9),
        "measure hull=false": lambda: measure.regionprops_table(labels, image, sizes),
        "skeleton": lambda: skeletonize(mask),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/image.nii"
        command = [sys.argv[1], "cpu", *sys.argv[2:]]
        subprocess.run(command, check=True, env=os.environ | {"VOXCALIPER_KEEP_IMAGE": path})
        stored: Any = nibabel.load(path)
        image = np.asarray(stored.dataobj).squeeze().T.copy()
    for name, peer in peers_for(image).items():
        start = time.perf_counter()
        peer()
        print(f"scikit-image, {name}: {1e3 * (time.perf_counter() - start):.0f} ms", flush=True)


if __name__ == "__main__":
    main()
