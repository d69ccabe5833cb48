"""Prints how well objects are found with no setting given: F1 at an IoU of 0.5, by kind of image.

DATA holds objects/KIND/NAME and NAME_labels, and circles/nuclei.tif with nuclei_labels.png.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from skimage.io import imread


def kinds_in(data: Path) -> Iterator[tuple[str, list[tuple[Path, Path]]]]:
    yield "nuclei.tif", [(data / "circles/nuclei.tif", data / "circles/nuclei_labels.png")]
    for kind in ("nuclei_fluo", "nuclei_u2os", "nuclei_he", "particles_em", "nuclei_3d"):
        truths = sorted((data / "objects" / kind).glob("*_labels.*"))
        yield kind, [(path.with_name(path.name.replace("_labels", "")), path) for path in truths]


def tally(found: NDArray[np.int64], truth: NDArray[np.int64]) -> tuple[int, int, int]:
    """Matches, objects found and true objects. An IoU over a half pairs each at most once."""
    base = int(truth.max()) + 1
    codes, shared = np.unique(found * base + truth, return_counts=True)
    pairs = np.stack(np.divmod(codes, base))
    sizes = [np.bincount(labels.ravel()) for labels in (found, truth)]
    union = sizes[0][pairs[0]] + sizes[1][pairs[1]] - shared
    matches = (2 * shared > union) & (pairs > 0).all(axis=0)
    return int(matches.sum()), int((sizes[0][1:] > 0).sum()), int((sizes[1][1:] > 0).sum())


def split(program: Path, image: Path) -> NDArray[np.int64]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "labels.tif")
        command = [program, "split", image, "--threshold", "auto", "-o", output, "--quiet"]
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
        return np.asarray(imread(output), np.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    print("| Images | Files | True objects | Found | Matched | F1 |\n|---|---|---|---|---|---|")
    for kind, pairs in kinds_in(arguments.data):
        tallies = [
            tally(split(arguments.program, image), np.asarray(imread(truth), np.int64))
            for image, truth in pairs
        ]
        matched, found, true = np.sum(tallies, axis=0)
        score = 2 * matched / (found + true)
        print(f"| {kind} | {len(pairs)} | {true} | {found} | {matched} | {score:.2f} |")


if __name__ == "__main__":
    main()
