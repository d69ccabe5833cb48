"""Prints how well organs are grown from strokes, beside scikit-image's random walker.

LABELS is a label image of SCAN, on any grid. In the three planes through an organ's deepest voxel,
the strokes are its inner half and a line 6 mm outside it.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import nibabel
import numpy as np
from nibabel.processing import resample_from_to
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import random_walker


def strokes_for(organ: NDArray[np.bool_], spacing: tuple[float, ...]) -> NDArray[np.uint8]:
    depth, gap = (ndimage.distance_transform_edt(side, spacing) for side in (organ, ~organ))
    strokes = (2 * depth >= depth.max()) + 2 * ((gap >= 6) & (gap < 6 + max(spacing)))
    x, y, z = np.ogrid[: organ.shape[0], : organ.shape[1], : organ.shape[2]]
    deepest = np.unravel_index(depth.argmax(), organ.shape)
    return np.asarray(
        strokes * ((x == deepest[0]) | (y == deepest[1]) | (z == deepest[2])), np.uint8
    )


def walked(
    scan: NDArray[np.float64], strokes: NDArray[np.uint8], spacing: tuple[float, ...]
) -> NDArray[np.bool_]:
    """Within the strokes' box, in the soft-tissue window."""
    (box,) = ndimage.find_objects(np.minimum(strokes, 1))
    found = np.zeros(scan.shape, bool)
    found[box] = random_walker(scan[box].clip(-160, 240), strokes[box], spacing=spacing) == 1
    return np.asarray(found, bool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("program", "scan", "labels"):
        parser.add_argument(name, type=Path)
    parser.add_argument("organs", type=int, nargs="+", help="their labels")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scan_path, strokes_path, mask_path = (Path(name, f"{own}.nii") for own in "abc")
        program = [arguments.program, "convert", arguments.scan, "-o", scan_path, "--quiet"]
        subprocess.run(program, check=True)
        scan = nibabel.load(scan_path)
        spacing = scan.header.get_zooms()
        labels = resample_from_to(nibabel.load(arguments.labels), scan, order=0).get_fdata()
        print("| Dice of label | Grow from seeds | Random walker |\n|---|---|---|")
        for label in arguments.organs:
            organ = labels == label
            strokes = strokes_for(organ, spacing)
            nibabel.save(nibabel.Nifti1Image(strokes, scan.affine), strokes_path)
            words = [
                "segment",
                f"{scan_path}",
                f"--strokes={strokes_path}",
                f"-o{mask_path}",
                "--quiet",
            ]
            subprocess.run([arguments.program, *words], check=True)
            grown = nibabel.load(mask_path, mmap=False).get_fdata() > 0
            masks = (grown, walked(scan.get_fdata(), strokes, spacing))
            dice = [2 * (mask & organ).sum() / (mask.sum() + organ.sum()) for mask in masks]
            print(f"| {label} | {dice[0]:.3f} | {dice[1]:.3f} |", flush=True)


if __name__ == "__main__":
    main()
