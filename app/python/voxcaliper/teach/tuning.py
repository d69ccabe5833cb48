"""Goes on training a network, on a few images of a user's own."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .. import _core
from . import network
from .patches import MOST_LABELS, Example, Patches, diameter_of, planes_of

SIDE = 128
BATCH = 8
# The program zooms an image until its typical object is from 12 to 24 pixels across.
DIAMETERS = (11, 30)


class OwnPatches(Patches):
    """The images to come are like these, so they are varied less than for a new network."""

    def draw(self, count: int, side: int) -> tuple[Tensor, Tensor]:
        chosen = torch.multinomial(self.chances, count, replacement=True)
        wanted = self.uniform(count, math.log(DIAMETERS[0]), math.log(DIAMETERS[1])).exp()
        image, labels = self.cut(chosen, wanted / self.diameters[chosen][:, None, None, None], side)
        is_brightfield = self.is_brightfield[chosen][:, None, None, None]
        if self.is_brightfield.any() and not self.is_brightfield.all():
            # Where objects may be bright or dark, the program can guess wrong which they are.
            is_mistaken = self.uniform(count, 1, 1, 0.3) > 0
            image = torch.where(is_mistaken, 1 - image.mean(1, keepdim=True), image)
            is_brightfield = is_brightfield ^ is_mistaken
        image = torch.where(self.uniform(count, 1, 1, 0.5) > 0, self.imaged(image), image)
        return planes_of(image, is_brightfield), labels


def example_of(planes: NDArray[np.float32], labels: NDArray[np.uint32], is_dark: bool) -> Example:
    """Reduced where its objects are large, since a patch is sampled without smoothing."""
    factor = min(int(diameter_of(labels.astype(np.int32)) / DIAMETERS[1]), min(labels.shape) // 8)
    if factor > 1:
        planes = torch.nn.functional.avg_pool2d(torch.from_numpy(planes), factor).numpy()
        labels = labels[factor // 2 :: factor, factor // 2 :: factor][
            : planes.shape[1], : planes.shape[2]
        ]
    # Objects only need to differ from those in the same patch.
    folded = np.where(labels > 0, labels % (MOST_LABELS - 1) + 1, 0).astype(np.int32)
    return Example(
        np.moveaxis(planes, 0, -1),
        folded,
        is_dark,
        len(np.unique(labels)) ** 0.5,
        diameter_of(labels.astype(np.int32)),
    )


def tune(
    model: nn.ModuleDict, examples: list[Example], steps: int, report: Callable[[int, float], None]
) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    patches = OwnPatches(examples, device)
    model.to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99))
    for step in range(steps):
        planes, labels = patches.draw(BATCH, SIDE)
        lengths = _core.ray_lengths(labels.int().cpu().contiguous().numpy())
        rays = torch.from_numpy(lengths).view(BATCH, network.RAYS, SIDE // 2, SIDE // 2).to(device)
        optimiser.param_groups[0]["lr"] = (
            2e-4 * min(1, (step + 1) / 30) * (1 + math.cos(math.pi * step / steps)) / 2
        )
        loss = network.loss_of(model, planes, *patches.answers(labels, rays))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        report(step + 1, loss.item())
