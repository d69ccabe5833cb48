"""The rows for evaluating detections and for sweeps, and the data set for timing the window."""

import contextlib
import importlib
import importlib.util
import io
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from finders import Row, Work, command_line, discs
from PIL import Image

IMAGES = 5000


def write_data_set(folder: Path, count: int = IMAGES) -> tuple[Path, Path]:
    """Each image has 8 true objects of 80 classes, with 10 guesses at each and 20 at nothing."""
    random = np.random.default_rng(1)
    Image.fromarray(random.integers(0, 255, (480, 640, 3), np.uint8)).save(folder / "photo.jpg")
    images = [{"id": i, "file_name": f"{i}.jpg", "width": 640, "height": 480} for i in range(count)]
    truths: list[dict[str, Any]] = []
    results = []
    for image in range(count):
        (folder / f"{image}.jpg").symlink_to("photo.jpg")
        boxes = random.uniform((0, 0, 20, 20), (500, 340, 140, 140), (28, 4))
        classes = random.choice(random.integers(80, size=4), 28).tolist()
        records = [{"image_id": image, "category_id": own} for own in classes]
        for record, box in zip(records[:8], boxes[:8].round(2).tolist(), strict=True):
            rest = {"id": len(truths) + 1, "area": box[2] * box[3], "iscrowd": 0}
            truths.append({**record, "bbox": box, **rest})
        owners = np.concatenate([np.repeat(np.arange(8), 10), np.arange(8, 28)])
        errors = random.uniform(0, 0.3, 100)
        guesses = boxes[owners] + errors[:, None] * random.uniform(-1, 1, (100, 4)) * np.tile(
            boxes[owners, 2:], 2
        )
        scores = (1 - 2.5 * errors) * random.uniform(0.3, 1, 100) * np.where(owners < 8, 1, 0.5)
        for owner, box, score in zip(
            owners, guesses.round(2).tolist(), scores.round(4), strict=True
        ):
            results.append({**records[owner], "bbox": box, "score": float(score)})
    categories = [{"id": i, "name": f"class {i}"} for i in range(80)]
    paths = folder / "results.json", folder / "truth.json"
    paths[0].write_text(json.dumps(results))
    paths[1].write_text(
        json.dumps({"images": images, "annotations": truths, "categories": categories})
    )
    return paths


def run_command(programs: Path, device: str, *words: object) -> tuple[dict[str, Any], float, float]:
    """What it prints, and the medians of its computing time and of its whole time."""
    call = [command_line(programs), *map(str, words), "--device", device, "--json", "--quiet"]
    computing, whole = [], []
    for _ in range(3):
        start = time.perf_counter()
        printed = json.loads(subprocess.check_output(call))
        whole.append(1000 * (time.perf_counter() - start))
        computing.append(printed["compute_ms"])
    return printed, statistics.median(computing), statistics.median(whole)


def evaluation_rows(programs: Path, device: str, title: str, folder: Path) -> Iterator[Row]:
    """pycocotools is asked only for all sizes together, and 100 detections."""
    results, truth = write_data_set(folder)
    printed, computing, whole = run_command(programs, device, "evaluate", results, "--truth", truth)
    if not importlib.util.find_spec("pycocotools"):
        yield title, Work(computing), "none", np.nan, np.nan
        return
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        coco = importlib.import_module("pycocotools.coco").COCO(truth)
        found = coco.loadRes(str(results))
        read = time.perf_counter()
        peer = importlib.import_module("pycocotools.cocoeval").COCOeval(coco, found, "bbox")
        peer.params.areaRng, peer.params.maxDets = peer.params.areaRng[:1], [100]
        peer.evaluate()
        peer.accumulate()
        end = time.perf_counter()
    difference = abs(printed["AP"] - float(peer.eval["precision"].mean()))
    yield title, Work(computing), "pycocotools", 1000 * (end - read), difference
    yield f"{title}, files read", Work(whole), "pycocotools", 1000 * (end - start), difference


def sweep_row(programs: Path, device: str, title: str, folder: Path, ranges: list[str]) -> Row:
    """The difference is what the best F1 lacks."""
    image, truth = discs(1)
    Image.fromarray(image).save(folder / "discs.png")
    np.savetxt(folder / "discs.csv", truth, delimiter=",", header="x,y,r", comments="")
    words = ["sweep", folder / "discs.png", "--truth", folder / "discs.csv", "-o", folder / "s.csv"]
    printed, computing, _ = run_command(programs, device, *words, *ranges)
    return title, Work(computing), "none", np.nan, 1 - printed["f1"]


def rows(programs: Path, device: str, only: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        if only in (title := "detections, AP of 500000 boxes in 5000 images"):
            yield from evaluation_rows(programs, device, title, Path(name))
        narrow = ["--vary", "circles.max-radius=15:60", "--vary", "circles.sensitivity"]
        for radii, ranges in (("the whole slider", []), ("15 to 60", narrow)):
            if only in (title := f"sweep, 16x16 on 4K discs, largest radius over {radii}"):
                yield sweep_row(programs, device, title, Path(name), ranges)


def time_window(programs: Path, device: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        results, truth = write_data_set(Path(name))
        scene = f"detections:{results}:{truth}"
        subprocess.run([programs / "latency_bench", device, scene], check=True)
