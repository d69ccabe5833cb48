"""A plug-in that runs a PyTorch model. Copy it into your plug-in folder.

Beside it goes model.pt2, from torch.export.save: a 2D network with one channel in and logits out.
"""

from functools import cache
from pathlib import Path
from typing import Any

import torch

import voxcaliper as vx

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@cache  # The process stays, so this is loaded once.
def network() -> Any:
    return torch.export.load(Path(__file__).with_name("model.pt2")).module().to(DEVICE)


@vx.step(label="My network")
def my_network(image: vx.Image) -> vx.Image:
    """Gives each pixel's probability. Add Threshold after it."""
    values = torch.tensor(image.astype("float32"), device=DEVICE)
    slices = ((values - values.mean()) / values.std()).reshape(-1, 1, 1, *image.shape[-2:])
    with torch.inference_mode():
        return torch.cat([network()(each) for each in slices]).sigmoid().reshape(image.shape)
