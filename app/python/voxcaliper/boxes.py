"""Non-maximum suppression of a detector's boxes."""

import math
import operator

from . import _core
from .arrays import Array, recognised


def nms(
    boxes: Array,
    scores: Array,
    iou: float = 0.5,
    *,
    classes: Array | None = None,
    min_score: float = -math.inf,
    max_count: int | None = None,
) -> Array:
    """The indices of the boxes that no better one overlaps by more than `iou`, best first.

    A box is its low corner and then its high one, in 2D or 3D, and is compared as float32. With
    `classes`, only boxes of one class suppress each other. Of equal scores the first counts as better.
    """
    library, boxes = recognised(boxes)
    if boxes.ndim != 2 or boxes.shape[1] not in (4, 6):
        raise ValueError(f"boxes must have the shape (n, 4) or (n, 6), not {tuple(boxes.shape)}.")
    if max_count is not None and operator.index(max_count) < 0:
        raise ValueError("max_count must be 0 or more.")
    place = library.place(boxes)

    def column(name: str, given: Array, type_name: str) -> object:
        own, array = recognised(given)
        if tuple(array.shape) != (len(boxes),) or own.place(array) != place:
            raise ValueError(f"{name} must have one value for each box, on the boxes' device.")
        return own.dense(own.cast(array, type_name))

    kept = _core.suppress(
        library.queue(place),
        library.dense(library.cast(boxes, "float32")),
        column("scores", scores, "float32"),
        None if classes is None else column("classes", classes, "int32"),
        iou,
        min_score,
        -1 if max_count is None else max_count,
    )
    return library.cast(library.adopt(kept), "int64")
