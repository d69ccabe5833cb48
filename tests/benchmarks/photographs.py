"""Scores the circles task on photographs that had no part in choosing its constants.

FOLDER holds Debian 12's unpacked sources: `apt-get source opencfu opencv visp`. The labels in
photographs.json are model-labelled, from the pictures alone. They give outer rims as x, y and
radius within the crop; the doubtful ones (fused or cut off) count neither way. With `--concentric`
the clear inner rings must be found as well, and the faint ones count neither way.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

Circle = list[float]


def find(program: Path, picture: Path, truth: list[Circle], flags: list[str]) -> list[Circle]:
    radii = [radius for _, _, radius in truth]
    table = picture.with_suffix(".csv")
    sizes = ["--min-radius", str(0.7 * min(radii)), "--max-radius", str(1.3 * max(radii))]
    subprocess.check_output([program, "circles", picture, "-o", table, "--quiet", *sizes, *flags])
    with table.open() as file:
        return [[float(row[key]) for key in ("x", "y", "radius")] for row in csv.DictReader(file)]


def matches(own: Circle, real: Circle) -> bool:
    return max(math.dist(own[:2], real[:2]), abs(own[2] - real[2])) <= max(3, 0.2 * real[2])


def is_roughly(own: Circle, doubtful: Circle) -> bool:
    return (
        math.dist(own[:2], doubtful[:2]) <= max(3, doubtful[2]) and 0.5 < own[2] / doubtful[2] < 2
    )


def score(found: list[Circle], labels: dict[str, Any]) -> tuple[float, int, int]:
    """The F-score, the false circles and the missed ones."""
    missed = list(labels["circles"])
    false = 0
    for own in found:
        if match := next((real for real in missed if matches(own, real)), None):
            missed.remove(match)
        elif not any(is_roughly(own, other) for other in labels["doubtful"]):
            false += 1
    right = len(labels["circles"]) - len(missed)
    return 2 * right / (2 * right + false + len(missed)), false, len(missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="voxcaliper-cli")
    parser.add_argument("folder", type=Path)
    options, flags = parser.parse_known_args()
    print("| Photograph | Objects | False | Missed | F-score |\n|---|---|---|---|---|")
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "picture.png")
        for labels in json.loads(Path(__file__).with_suffix(".json").read_text()):
            source = next(options.folder.glob(labels["file"]), None)
            if source is None:
                parser.error(f"{options.folder} has no {labels['file']}")
            Image.open(source).crop(labels.get("crop")).save(picture)
            if "--concentric" in flags:
                labels["circles"] += labels.get("rings", [])
                labels["doubtful"] += labels.get("faint_rings", [])
            truth = labels["circles"]
            own, false, missed = score(find(options.program, picture, truth, flags), labels)
            print(f"| {source.name} | {len(truth)} | {false} | {missed} | {own:.3f} |")
            scores.append(own)
    print(f"Mean F-score: {statistics.mean(scores):.3f}")


if __name__ == "__main__":
    main()
