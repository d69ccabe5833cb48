"""Writes what PyTorch and StarDist answer, for tests/kernels/stars_test.cpp. Needs both.

Run it whenever the built-in weights change.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from stardist.geometry import polygons_to_label
from stardist.nms import non_maximum_suppression_sparse
from torch.nn import functional

import generated
from voxcaliper.teach import network

WIDTH, HEIGHT = 75, 57
GAIN = np.float32(1 / 200)
LEAST_LOGIT = -562


def network_answers(model: Path) -> dict[str, object]:
    """Each peak is x, y, its logit and its rays, in 256ths. A stain has three different planes."""
    image = generated.scene(3, False)[0][0][:HEIGHT, :WIDTH]
    pixels = np.rint(255 * image / image.max()).astype(np.float32)
    answers: dict[str, object] = {"width": WIDTH, "pixels": pixels.astype(int).ravel().tolist()}
    for name, shares in (("fluorescence", [1, 0, 0, 0]), ("stain", [0, 0.5, 1, 0.25])):
        planes = torch.from_numpy(
            np.array(shares, np.float32)[:, None, None] * pixels * GAIN / np.float32(2.5)
        )
        output = network.run_in_integers(model, (127 * planes.sqrt() + 0.5).floor()[None])[0]
        logits = output[0]
        is_peak = (logits == functional.max_pool2d(logits[None], 3, 1, 1)[0]) & (
            logits >= LEAST_LOGIT
        )
        answers[name] = [
            [2 * x, 2 * y, *output[:, y, x].int().tolist()] for y, x in is_peak.nonzero().tolist()
        ]
    return answers


def polygon_answers() -> dict[str, object]:
    """Each star is x, y and its rays, best first. They are large, since StarDist rounds corners."""
    random = np.random.default_rng(1)
    count = 90
    centres = random.integers(0, 2400, (count, 2))
    lengths = (random.uniform(90, 300, (count, 1)) * random.uniform(0.6, 1.2, (count, 32))).round(
        1
    ) + 0.03
    scores = np.linspace(0.9, 0.1, count)
    kept = {
        str(overlap): non_maximum_suppression_sparse(
            lengths, scores, centres, b=0, nms_thresh=overlap
        )[3].tolist()
        for overlap in (0.1, 0.3, 0.6)
    }
    labels = polygons_to_label(lengths, centres, (2400, 2400), prob=scores)
    return {
        "stars": np.hstack([centres[:, ::-1], lengths]).round(2).tolist(),
        "kept": kept,
        "areas": np.bincount(labels.ravel(), minlength=count + 1)[1:].tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    answers = network_answers(arguments.model) | polygon_answers()
    arguments.output.write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
