"""Suppression against a plain loop, and COCO against pycocotools."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pycocotools import mask as theirs
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import voxcaliper as vx


@pytest.mark.parametrize("axes", [2, 3])
def test_nms(axes):
    random = np.random.default_rng(1)
    low = random.integers(0, 60, (400, axes))
    high = low + random.integers(10, 30, (400, axes))
    scores, classes = random.random(400), random.integers(0, 3, 400)
    sizes = (high - low).prod(1)
    kept = []
    for i in np.argsort(-scores):
        shared = (np.minimum(high[kept], high[i]) - np.maximum(low[kept], low[i])).clip(0).prod(1)
        if not (
            (4 * shared > sizes[kept] + sizes[i] - shared) & (classes[kept] == classes[i])
        ).any():
            kept.append(i)
    boxes = np.hstack([low, high])
    assert len(kept) < 390
    assert_array_equal(vx.nms(boxes, scores, 0.25, classes=classes), np.array(kept), strict=True)
    assert vx.nms(boxes, scores, 0.25, classes=classes, max_count=5).tolist() == kept[:5]
    assert vx.nms(boxes[:0], scores[:0]).shape == (0,)
    with pytest.raises(ValueError, match="one value for each box"):
        vx.nms(boxes, scores[1:])


def polygon(random):
    return (
        (random.uniform(0, 120, 2) + random.uniform(0, random.choice([20, 60, 170]), (5, 2)))
        .ravel()
        .tolist()
    )


def test_masks():
    random = np.random.default_rng(2)
    rings = [[polygon(random), polygon(random)] for _ in range(12)]
    expected = [theirs.merge(theirs.frPyObjects(each, 150, 201)) for each in rings]
    for own, other in zip(rings, expected, strict=True):
        text = {"size": [150, 201], "counts": other["counts"].decode()}
        assert vx.coco.rasterize(own, (150, 201)) == vx.coco.encode(theirs.decode(other)) == text
        assert_array_equal(vx.coco.decode(other), theirs.decode(other))
        assert vx.coco.area(text) == theirs.area(other)
        assert vx.coco.bbox(text) == theirs.toBbox(other).tolist()
    crowds = [0, 1] * 6
    assert_allclose(
        vx.coco.iou(expected[:5], expected, crowds), theirs.iou(expected[:5], expected, crowds)
    )
    with pytest.raises(ValueError, match="not valid"):
        vx.coco.decode({"size": [4, 4], "counts": [3, 40]})


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_evaluation(kind):
    random = np.random.default_rng(3)

    def record(ring, image, category, **more):
        mask = theirs.frPyObjects([ring], 300, 300)[0]
        return {
            "image_id": image,
            "category_id": category,
            "segmentation": mask,
            "bbox": theirs.toBbox(mask).tolist(),
        } | more

    truth, found = [], []
    for number in range(1, 200):
        ring, image, category = (
            polygon(random),
            7 * int(random.integers(12)),
            int(random.integers(3)) + 5,
        )
        truth.append(record(ring, image, category, id=number, iscrowd=int(number % 17 == 0)))
        truth[-1]["area"] = int(theirs.area(truth[-1]["segmentation"]))
        for _ in range(random.integers(3)):
            found.append(
                record(
                    (ring + random.normal(0, 2, 10)).tolist(),
                    image,
                    category,
                    score=round(random.random(), 1),
                )
            )

    def columns(records):
        return {key: np.array([each[key] for each in records]) for key in records[0]}

    ours = vx.coco.evaluate(columns(truth), columns(found), type=kind)
    known = COCO()
    known.dataset = {
        "info": {},
        "images": [{"id": 7 * i, "width": 300, "height": 300} for i in range(12)],
        "categories": [{"id": i} for i in (5, 6, 7)],
        "annotations": truth,
    }
    known.createIndex()
    peer = COCOeval(known, known.loadRes(found), kind)
    peer.evaluate(), peer.accumulate(), peer.summarize()
    assert_allclose(np.nan_to_num(list(ours.values())[:12], nan=-1), peer.stats, atol=1e-12)
    assert ours["by_category"][6]["AP"] == pytest.approx(
        peer.eval["precision"][:, :, 1, 0, 2].mean()
    )
    nothing = {key: [] for key in found[0]}
    assert vx.coco.evaluate(columns(truth), nothing, type=kind)["AP"] == 0
