"""COCO's masks and its evaluation, with the results of pycocotools. They compute on the CPU.

A run-length mask is a dict of "size", as height and width, and "counts", as in COCO's files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from .arrays import Array, on_host

RunLengths = dict[str, Any]


def _parsed(mask: RunLengths) -> Any:
    if not isinstance(mask, dict) or not {"size", "counts"} <= mask.keys():
        raise TypeError(
            'A mask must be a dict of "size" and "counts". Make it with encode or rasterize.'
        )
    counts = mask["counts"]
    if isinstance(counts, bytes | str):
        return _core.Mask.of_text(
            *mask["size"], counts if isinstance(counts, str) else counts.decode()
        )
    return _core.Mask.of_counts(*mask["size"], [int(count) for count in counts])


def _formatted(mask: Any) -> RunLengths:
    return {"size": mask.size(), "counts": mask.text()}


def encode(mask: Array) -> RunLengths:
    """Of the pixels that are not zero, in an array with two axes."""
    array = on_host(mask)
    if array.ndim != 2:
        raise ValueError(f"A mask must have two axes, but its shape is {array.shape}.")
    return _formatted(_core.Mask.of_columns(*array.shape, np.ascontiguousarray((array != 0).T)))


def rasterize(polygons: Sequence[Any], shape: Sequence[int]) -> RunLengths:
    """The union of an object's polygons, each a list x, y, x, y and so on, in an image of this shape."""
    rings = [np.asarray(polygon, float).reshape(-1, 2).tolist() for polygon in polygons]
    return _formatted(_core.Mask.of_polygon(*shape, rings))


def decode(mask: RunLengths) -> Array:
    """As a NumPy array of bools."""
    own = _parsed(mask)
    return own.columns().view(bool).reshape(own.size()[::-1]).T


def area(mask: RunLengths) -> int:
    """In pixels."""
    return int(_parsed(mask).area())


def bbox(mask: RunLengths) -> list[int]:
    """Its x, y, width and height."""
    return list(_parsed(mask).box())


def iou(found: Sequence[RunLengths], truth: Sequence[RunLengths], iscrowd: Any = None) -> Array:
    """A row for each found mask. With a crowd, the intersection is divided by the found mask's area."""
    first, second = ([_parsed(each) for each in masks] for masks in (found, truth))
    if len({tuple(each.size()) for each in first + second}) > 1:
        raise ValueError("The masks must have one size.")
    crowds = list(
        zip(second, [False] * len(second) if iscrowd is None else map(bool, iscrowd), strict=True)
    )
    overlaps = [own.overlap(*other) for own in first for other in crowds]
    return np.array(overlaps, float).reshape(len(first), len(second))


def _column(table: Any, key: str, name: str) -> Array:
    if key not in table:
        raise ValueError(f'{name} lacks the column "{key}".')
    column = on_host(table[key])
    column = np.array(column.tolist()) if column.dtype == object else column
    if len(column) != len(table["image_id"]):
        raise ValueError(f'In {name}, "{key}" must be as long as "image_id".')
    return column


def _rows(table: Any, name: str, places: list[Array], uses_masks: bool) -> tuple[Array, list[Any]]:
    count = len(places[0])
    masks = [_parsed(each) for each in _column(table, "segmentation", name)] if uses_masks else []
    has_boxes = "bbox" in table or not uses_masks
    boxes = np.array(
        _column(table, "bbox", name) if has_boxes else [each.box() for each in masks], float
    )
    if count and boxes.shape != (count, 4):
        raise ValueError(f'In {name}, "bbox" must hold x, y, width and height.')
    boxes = boxes.reshape(count, 4)
    is_truth = name == "truth"
    if is_truth and "area" in table:
        areas = _column(table, "area", name)
    else:
        areas = (
            [each.area() for each in masks]
            if masks and (is_truth or not has_boxes)
            else boxes[:, 2] * boxes[:, 3]
        )
    key = "iscrowd" if is_truth else "score"
    last = np.zeros(count) if is_truth and key not in table else _column(table, key, name)
    rows = np.column_stack([*places, boxes, areas, last]).astype(float)
    if not np.isfinite(rows).all() or (rows[:, 4:7] < 0).any():
        raise ValueError(
            f"In {name}, all numbers must be finite, and no width, height or area may be negative."
        )
    return np.ascontiguousarray(rows), masks


def evaluate(
    truth: Any, found: Any, *, type: str = "bbox", max_detections: int = 100
) -> dict[str, Any]:
    """COCO's twelve numbers, from AP to AR_large, and under "by_category" those of each category.

    Both are columns by name, as a dict of arrays or a DataFrame: "image_id", "category_id", and "bbox"
    as x, y, width and height. `found` also has "score", and `truth` may have "iscrowd" and "area". With
    type="segm", both have "segmentation". A number is NaN where there is no true object of its kind.
    """
    if type not in ("bbox", "segm") or max_detections < 1:
        raise ValueError('type must be "bbox" or "segm", and max_detections 1 or more.')
    ids, places = [], []
    for key in ("image_id", "category_id"):
        true, own = _column(truth, key, "truth"), _column(found, key, "found")
        unique, inverse = np.unique(
            np.concatenate([true, own] if len(own) else [true]), return_inverse=True
        )
        ids.append(unique.tolist())
        places.append(np.split(inverse, [len(true)]))
    sides = [
        _rows(table, name, [each[side] for each in places], type == "segm")
        for side, (table, name) in enumerate(((truth, "truth"), (found, "found")))
    ]
    overall, *each = _core.score(*map(len, ids), *sides[0], *sides[1], max_detections)
    return {**overall, "by_category": dict(zip(ids[1], each, strict=True))}
