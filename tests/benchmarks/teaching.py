"""Teaches the network on half of a folder's images, scores it on the others, and then swaps them.

Usage: teaching.py FOLDER, which holds NAME.png and NAME_labels.png. Needs the package and PyTorch.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage.io import imread

from voxcaliper.programs import command
from voxcaliper.teach.command import teach


def tally(truth: Path, scratch: Path, *flags: str | Path) -> list[int]:
    """Twice the matches at an IoU of 0.5, and the number of objects on both sides."""
    command("nuclei", str(truth).replace("_labels", ""), *flags, "-o", scratch / "found.tif")
    found, true = (
        np.unique(imread(path), return_inverse=True)[1].ravel()
        for path in (scratch / "found.tif", truth)
    )
    shared = np.zeros((found.max() + 1, true.max() + 1))
    np.add.at(shared, (found, true), 1)
    unions = shared.sum(0) + shared.sum(1)[:, None] - shared
    return [2 * int((2 * shared > unions)[1:, 1:].sum()), sum(shared.shape) - 2]


def main(folder: Path) -> None:
    truths = sorted(folder.glob("*_labels.png"))
    for taught, others in ((truths[::2], truths[1::2]), (truths[1::2], truths[::2])):
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            (scratch / "in").mkdir()
            for truth in taught:
                shutil.copy(truth, scratch / "in")
                shutil.copy(str(truth).replace("_labels", ""), scratch / "in")
            patterns = ("--pattern=*.png", "--pattern=*_labels.png")
            command(
                "run",
                "--task=measure",
                scratch / "in",
                *patterns,
                "-o",
                scratch / "out",
                "--save-project",
                scratch / "p.voxcal",
            )
            start = time.monotonic()
            teach(scratch / "p.voxcal", scratch / "mine.voxmodel", 400)
            print(f"Teaching took {time.monotonic() - start:.0f} s")
            for title, flags in (
                ("built in", []),
                ("taught", [f"--model={scratch}/mine.voxmodel"]),
            ):
                each = np.array([tally(truth, scratch, *flags) for truth in others])
                print(
                    f"F1, {title}: {each[:, 0].sum() / each[:, 1].sum():.3f}",
                    each.tolist(),
                    flush=True,
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
