"""Writes what the PyTorch model answers on a drawn picture, for tests/engine/sam_test.cpp."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools import mask as coco
from transformers import Sam2Model, Sam2Processor

PROMPTS: list[dict[str, list[list[int]]]] = [
    {"clicks": [[300, 260, 1]]},
    {"clicks": [[150, 230, 1], [300, 260, 0]]},
    {"box": [[780, 120], [1150, 420]]},
    {"box": [[60, 60], [520, 480]], "clicks": [[300, 260, 1]]},
]


def picture() -> NDArray[np.uint8]:
    """Wider than the model's input and lower, so that it is both shrunk and enlarged."""
    y, x, channel = np.indices((540, 1300, 3))
    values = 90 + (x // 7 + y // 5 + 3 * channel) % 11 * 3
    values = np.where((x - 290) ** 2 + (y - 270) ** 2 < 200**2, 210 - 70 * channel, values)
    values = np.where((x - 310) ** 2 + (y - 260) ** 2 < 70**2, 30 + 90 * channel, values)
    values = np.where(abs(x - 960) + abs(y - 270) * 5 // 4 < 170, 20 + y // 8, values)
    return np.asarray(values, np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a copy of facebook/sam2.1-hiera-tiny")
    parser.add_argument("output", type=Path, help="tests/engine/sam_answers.json")
    arguments = parser.parse_args()
    model = Sam2Model.from_pretrained(arguments.checkpoint).eval()
    model.mask_decoder.dynamic_multimask_via_stability = False
    processor = Sam2Processor.from_pretrained(arguments.checkpoint)
    answers = []
    for prompt in PROMPTS:
        clicks, box = prompt.get("clicks", []), prompt.get("box", [])
        places = [*box, *(click[:2] for click in clicks)]
        kinds = [*[2, 3][: len(box)], *(click[2] for click in clicks)]
        inputs = processor(
            picture(), input_points=[[places]], input_labels=[[kinds]], return_tensors="pt"
        )
        with torch.no_grad():
            found = model(**inputs, multimask_output=len(kinds) == 1)
        masks = processor.post_process_masks(found.pred_masks, inputs["original_sizes"])[0][0]
        ranked = masks[found.iou_scores[0, 0].argsort(descending=True)].numpy().astype(np.uint8)
        counts = [coco.encode(np.asfortranarray(each))["counts"].decode() for each in ranked]
        answers.append({**prompt, "masks": counts})
    arguments.output.write_text(json.dumps({"answers": answers}) + "\n")


if __name__ == "__main__":
    main()
