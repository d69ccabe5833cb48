"""The rows for superpixels and polygons, and the inputs for timing the labelling window."""

import importlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from finders import SEEDS, Array, Row, time_ours, time_peer
from PIL import Image
from scipy import ndimage

CORNERS = 24


def photographs() -> list[Path]:
    data = os.environ.get("VOXCALIPER_DATA", Path(__file__).parents[3] / "shared/data")
    return sorted(Path(data, "bsds/images").glob("*.jpg"))


def photo(seed: int) -> Array:
    """Landscape photographs tiled to 1920 x 1080."""
    tiles = [tile for path in photographs() if (tile := np.array(Image.open(path))).shape[0] == 321]
    order = np.random.default_rng(seed).integers(len(tiles), size=(4, 4))
    return np.vstack([np.hstack([tiles[i] for i in row]) for row in order])[:1080, :1920]


def superpixel_row(programs: Path, device: str, title: str, method: str) -> Row:
    """The difference is the share of labels that are not one connected piece."""
    photos = [photo(seed) for seed in SEEDS]
    planes = [image.transpose(2, 0, 1) for image in photos]
    ours, flat = time_ours(programs, [method, device, 1920, 1080, 3, 1, 1, 1, 15], planes, "uint32")
    labels = flat.reshape(1080, 1920).astype(np.int32)
    boxes = enumerate(ndimage.find_objects(labels), 1)
    broken = float(np.mean([ndimage.label(labels[box] == i)[1] != 1 for i, box in boxes]))
    if device == "cuda" or method == "grid":
        return title, ours, "none", np.nan, broken
    slic = importlib.import_module("skimage.segmentation").slic
    start = time.perf_counter()
    slic(photos[0], n_segments=1920 * 1080 // 225, compactness=20)
    return title, ours, "scikit-image SLIC", 1000 * (time.perf_counter() - start), broken


def outlines(count: int, seed: int) -> Array:
    """Lumpy objects of 10 to 300 pixels across, as COCO has them, in an image of 640 x 480."""
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    radii = np.exp(random.uniform(np.log(5), np.log(150), (count, 1)))
    radii = radii * random.uniform(0.7, 1.1, (count, CORNERS))
    rims = np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=2)
    return (rims + random.uniform(0, (640, 480), (count, 1, 2))).round(2).reshape(count, -1)


def polygon_row(programs: Path, title: str) -> Row:
    sets = [outlines(10_000, seed) for seed in SEEDS]
    call = ["polygons", "cpu", 10_000, 2 * CORNERS, 1, 1, 1, 1, CORNERS]
    ours, areas = time_ours(programs, call, sets, "int64")
    coco = importlib.import_module("pycocotools.mask")
    peer, _ = time_peer(lambda each: coco.frPyObjects(each, 480, 640), [s.tolist() for s in sets])
    theirs = [coco.area(runs) for runs in coco.frPyObjects(sets[0].tolist(), 480, 640)]
    return title, ours, "pycocotools", peer, float(np.mean(areas != theirs))


def rows(programs: Path, device: str, only: str) -> Iterator[Row]:
    for method in ("bass", "slic", "grid") if photographs() else ():
        if only in (title := f"superpixels, {method}, 1920x1080 photo"):
            yield superpixel_row(programs, device, title, method)
    if only in (title := "polygons to run lengths, 10000 objects") and device == "cpu":
        yield polygon_row(programs, title)


def write_data_set(folder: Path) -> Path:
    """5,000 images, all links to one photograph, with 40,000 objects."""
    Image.fromarray(photo(1)[:480, :640]).save(folder / "photo.jpg")
    images = [{"id": i, "file_name": f"{i}.jpg", "width": 640, "height": 480} for i in range(5000)]
    for image in images:
        (folder / str(image["file_name"])).symlink_to("photo.jpg")
    rest = {"area": 100.5, "bbox": [1.5, 2.5, 30.25, 40.75], "iscrowd": 0}
    annotations = [
        {"id": i, "image_id": i % 5000, "category_id": i % 80, "segmentation": [ring], **rest}
        for i, ring in enumerate(outlines(40_000, 1).tolist())
    ]
    categories = [{"id": i, "name": f"class {i}"} for i in range(80)]
    path = folder / "instances.json"
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return path


def time_window(programs: Path, device: str) -> None:
    if not photographs():
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Image.fromarray(photo(1)).save(folder / "1080p.png")
        Image.fromarray(np.tile(photo(1), (2, 2, 1))).save(folder / "4K.png")
        for scene, path in (
            ("open", write_data_set(folder)),
            ("superpixels", folder / "1080p.png"),
            ("stroke", folder / "4K.png"),
        ):
            subprocess.run([programs / "latency_bench", device, f"{scene}:{path}"], check=True)
