"""Scores the circles task on rendered beads, stones and sweets. Other flags go to the command."""

import argparse
import itertools
import statistics
import tempfile
from pathlib import Path

import round_scenes
from photographs import find, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="voxcaliper-cli")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options, flags = parser.parse_known_args()
    print("| Scenes | Objects | False | Missed | Mean F-score | Lowest |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "picture.png")
        for kind in round_scenes.KINDS:
            results = []
            for style, seed in itertools.product(range(round_scenes.SCENES_EACH), options.seeds):
                scene = round_scenes.render(kind, style, seed)
                scene.picture.save(picture)
                found = find(options.program, picture, scene.circles, flags)
                results.append((len(scene.circles), *score(found, vars(scene))))
            objects, scores, false, missed = zip(*results, strict=True)
            counts = f"{sum(objects)} | {sum(false)} | {sum(missed)}"
            print(f"| {kind} | {counts} | {statistics.mean(scores):.3f} | {min(scores):.3f} |")


if __name__ == "__main__":
    main()
