"""Prints how well objects are found with no setting given, and how well classes are learnt.

DATA holds objects/KIND/NAME and NAME_labels, and circles/nuclei.tif with nuclei_labels.png. Where
there is a GPU, each result is computed on both devices, and they must be equal. The classifier's
peer runs where scikit-learn is installed.
"""

import argparse
import importlib.util
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from skimage.feature import multiscale_basic_features
from skimage.io import imread


class Program:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path = path
        self.folder = folder
        self.compared = 0

    def labels(self, *words: object) -> NDArray[np.int64]:
        results = []
        for device in ("auto", "cpu"):
            output = self.folder / "labels.tif"
            command = [self.path, *words, "-o", output, "--json", "--quiet", "--device", device]
            report = json.loads(subprocess.check_output([str(word) for word in command]))
            results.append(np.asarray(imread(output), np.int64))
            if report["device"] == "cpu":
                break
        if not np.array_equal(results[0], results[-1]):
            raise SystemExit(f"The GPU and the CPU differ on {words}.")
        self.compared += len(results) - 1
        return results[0]


def pairs_in(folder: Path) -> list[tuple[Path, Path]]:
    truths = sorted(folder.glob("*_labels.*"))
    return [(path.with_name(path.name.replace("_labels", "")), path) for path in truths]


def kinds_in(data: Path) -> Iterator[tuple[str, list[tuple[Path, Path]]]]:
    yield "nuclei.tif", [(data / "circles/nuclei.tif", data / "circles/nuclei_labels.png")]
    for kind in ("nuclei_fluo", "nuclei_u2os", "nuclei_he", "particles_em", "nuclei_3d"):
        yield kind, pairs_in(data / "objects" / kind)


def tally(found: NDArray[np.int64], truth: NDArray[np.int64]) -> tuple[int, int, int]:
    """Matches, objects found and true objects. An IoU over a half pairs each at most once."""
    base = int(truth.max()) + 1
    codes, shared = np.unique(found * base + truth, return_counts=True)
    pairs = np.stack(np.divmod(codes, base))
    sizes = [np.bincount(labels.ravel()) for labels in (found, truth)]
    union = sizes[0][pairs[0]] + sizes[1][pairs[1]] - shared
    matches = (2 * shared > union) & (pairs > 0).all(axis=0)
    return int(matches.sum()), int((sizes[0][1:] > 0).sum()), int((sizes[1][1:] > 0).sum())


def print_objects(program: Program, data: Path) -> None:
    print("| F1 at an IoU of 0.5 | Files | True objects | Split | Nuclei |\n|---|---|---|---|---|")
    for kind, pairs in kinds_in(data):
        scores = []
        for command in (("split", "--threshold", "auto"), ("nuclei",)):
            tallies = [
                tally(program.labels(*command, image), np.asarray(imread(truth), np.int64))
                for image, truth in pairs
            ]
            matched, found, true = np.sum(tallies, axis=0)
            scores.append(f"{2 * matched / (found + true):.3f}")
        print(f"| {kind} | {len(pairs)} | {true} | {' | '.join(scores)} |")


def strokes_in(classes: NDArray[np.int64], seed: int) -> NDArray[np.uint8]:
    """Twelve lines for each class, of up to 40 pixels, that drift at random and stay inside it."""
    random = np.random.default_rng(seed)
    strokes = np.zeros(classes.shape, np.uint8)
    for own in np.unique(classes):
        for start in random.choice(np.argwhere(classes == own), 12):
            angles = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.25, 40))
            path = start + np.cumsum([np.sin(angles), np.cos(angles)], axis=1).T
            rows, columns = np.clip(np.rint(path), 0, np.array(classes.shape) - 1).astype(int).T
            inside = np.cumprod(classes[rows, columns] == own) > 0
            strokes[rows[inside], columns[inside]] = own + 1
    return strokes


def peer_classes(images: list[Path], strokes: NDArray[np.uint8]) -> list[NDArray[np.int64]]:
    from sklearn.ensemble import RandomForestClassifier

    def features(path: Path) -> NDArray[np.float32]:
        image = imread(path)
        axis = -1 if image.ndim == 3 else None
        return np.asarray(multiscale_basic_features(image, channel_axis=axis), np.float32)

    forest = RandomForestClassifier(100, random_state=0, n_jobs=-1)
    forest.fit(features(images[0])[strokes > 0], strokes[strokes > 0])
    return [
        forest.predict(each.reshape(-1, each.shape[-1])).reshape(each.shape[:2])
        for each in map(features, images)
    ]


def print_classes(program: Program, data: Path, seeds: int) -> None:
    print("\n| Dice of the last class | Forest | Painted image | The others |\n|---|---|---|---|")
    for kind in ("superalloy_classes", "nuclei_u2os"):
        images, paths = map(list, zip(*pairs_in(data / "objects" / kind), strict=True))
        truths = [np.asarray(imread(path), np.int64) for path in paths]
        truths = truths if kind.endswith("classes") else [np.minimum(each, 1) for each in truths]
        last = truths[0].max()
        scores: dict[str, list[list[float]]] = {}
        for seed in range(seeds):
            painted, model = program.folder / "strokes.tif", program.folder / "saved.voxmodel"
            tifffile.imwrite(painted, strokes := strokes_in(truths[0], seed))
            own = [
                program.labels("classify", images[0], "--strokes", painted, "--save-model", model)
            ]
            own += [program.labels("classify", image, "--model", model) for image in images[1:]]
            results = {"Voxcaliper": own}
            if importlib.util.find_spec("sklearn"):
                results["scikit-learn"] = peer_classes(images, strokes)
            for name, classes in results.items():
                masks = [(a == last + 1, b == last) for a, b in zip(classes, truths, strict=True)]
                dice = [2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in masks]
                scores.setdefault(name, []).append([dice[0], float(np.mean(dice[1:]))])
        for name, rows in scores.items():
            first, others = np.mean(rows, axis=0)
            print(f"| {kind} | {name} | {first:.3f} | {others:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="sets of strokes to average over")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Program(arguments.program, Path(folder))
        print_objects(program, arguments.data)
        print_classes(program, arguments.data, arguments.seeds)
        print(f"\nResults that are equal on the GPU and the CPU: {program.compared}.")


if __name__ == "__main__":
    main()
