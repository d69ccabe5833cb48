"""Seeded polygons as a COCO file, each with what pycocotools makes of it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

# A mask as pycocotools holds it.
Runs = dict[str, Any]

BOX_SIDE = 28


def random_ring(random: np.random.Generator, width: int, height: int) -> list[float]:
    """Most reach outside the image. Round coordinates make the ties that the format is about."""
    reach = random.choice([0, 0.2, 1.5, 40], p=[0.3, 0.4, 0.25, 0.05])
    points = random.uniform(-reach, 1 + reach, (random.integers(3, 12), 2)) * (width, height)
    if random.random() < 0.15:
        points = points[0] + random.normal(0, 1.5, points.shape)
    steps = random.choice([1, 2, 10, 100, 1e9])
    return [float(at) for at in (np.round(points * steps) / steps).ravel()]


def rasterized(rings: list[list[float]], width: int, height: int) -> Runs:
    return dict(coco.merge(coco.frPyObjects(rings, height, width)))


def box_relative(rings: list[list[float]]) -> Runs:
    parts: list[Any] = [np.reshape(ring, (-1, 2)) for ring in rings]
    low, high = np.vstack(parts).min(axis=0), np.vstack(parts).max(axis=0)
    stretched = [((p - low) * BOX_SIDE / np.maximum(high - low, 1)).ravel().tolist() for p in parts]
    return rasterized(stretched, BOX_SIDE, BOX_SIDE)


def write_polygons(folder: Path) -> None:
    random = np.random.default_rng(6)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image in range(100):
        width, height = (int(side) for side in random.integers(1, [9, 70, 200][image % 3], 2))
        images.append({"id": image, "width": width, "height": height})
        before = rasterized([[0, 0, 0, 0, 0, 0]], width, height)
        for _ in range(100):
            rings = [random_ring(random, width, height) for _ in range(random.choice([1, 1, 1, 3]))]
            runs = rasterized(rings, width, height)
            answer = {
                "counts": runs["counts"].decode(),
                "area": int(coco.area(runs)),
                "box": coco.toBbox(runs).tolist(),
                "overlaps": coco.iou([runs], [before, before], [0, 1])[0].tolist(),
                "box_mask": box_relative(rings)["counts"].decode(),
            }
            record = {"id": len(annotations), "image_id": image, "category_id": 1}
            annotations.append({**record, "segmentation": rings, "answer": answer})
            before = runs
    categories = [{"id": 1, "name": "shape"}]
    text = json.dumps({"images": images, "annotations": annotations, "categories": categories})
    (folder / "polygons.json").write_text(text)
