"""Trains the built-in detector of nuclei on a GPU. Needs the package, PyTorch, CuPy and scikit-image.

DATA holds fluo_NAME.png and he_NAME.png, each with NAME_labels.png.
"""

import argparse
import math
import time
from multiprocessing import Pool
from pathlib import Path

import cupy
import numpy as np
import torch
from numpy.typing import NDArray
from skimage.io import imread
from torch import Tensor, nn

import generated
from voxcaliper.teach import network
from voxcaliper.teach.patches import Example, Patches, diameter_of

SEED = 1
STEPS = 13000
BATCH = 32
BATCHES_AT_ONCE = 8
# The second is odd at every lower level, as a user's image may be.
SIDES = (256, 226)
CREDIT = (
    "Trained on generated images and on BBBC038 (2018 Data Science Bowl; Caicedo et al. 2019; CC0),"
    " with mask fixes by K. Lopuhin and others."
)


# One thread for each ray of each cell. A cell's place is that of its first pixel.
RAY_LENGTHS = """
extern "C" __global__ void rayLengths(const int* labels, float* rays, int side, int count) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    const int cells = side / 2;
    const int x = index % cells * 2, y = index / cells % cells * 2;
    const int ray = index / (cells * cells) % 32;
    const int* image = labels + index / (cells * cells * 32) * side * side;
    const int own = image[y * side + x];
    const float dx = cosf(ray * 0.19634954f), dy = sinf(ray * 0.19634954f);
    float length = 0;
    while (own != 0) {
        length += 0.5f;
        const int u = (int)floorf(x + length * dx + 0.5f), v = (int)floorf(y + length * dy + 0.5f);
        if (u < 0 || v < 0 || u >= side || v >= side || image[v * side + u] != own) {
            length -= 0.25f;
            break;
        }
    }
    rays[index] = length;
}
"""


def example(image: NDArray[np.float32], labels: NDArray[np.int32], chance: float) -> Example:
    """Stretched as the program does it, between the 1st and the 99.8th percentile."""
    is_brightfield = image.ndim == 3
    planes = -image[..., :3] if is_brightfield else np.dstack([image] * 3)
    low, high = np.percentile(planes, [1, 99.8])
    return Example(
        (planes - low) / max(high - low, 1e-6), labels, is_brightfield, chance, diameter_of(labels)
    )


def examples_of(data: Path, cultures: int, volumes: int) -> list[Example]:
    examples = []
    for kind, share in (("fluo", 0.5), ("he", 0.28)):
        truths = sorted(data.glob(f"{kind}_*_labels.png"))
        labels = [imread(path).astype(np.int32) for path in truths]
        # Crowded images teach more than nearly empty ones.
        worth = np.array([len(np.unique(each)) for each in labels]) ** 0.5
        for path, own, chance in zip(truths, labels, share * worth / worth.sum(), strict=True):
            image = imread(path.with_name(path.name.replace("_labels", "")))
            examples.append(example(image.astype(np.float32), own, float(chance)))
    with Pool() as pool:
        for count, is_volume in ((volumes, True), (cultures, False)):
            jobs = [(SEED * 10**6 + 2 * index + is_volume, is_volume) for index in range(count)]
            images = [each for scene in pool.starmap(generated.scene, jobs, 1) for each in scene]
            examples += [example(*each, 0.11 / len(images)) for each in images]
    return examples


def rays_of(labels: Tensor) -> Tensor:
    count, side, _ = labels.shape
    labels = labels.int().contiguous()
    rays = torch.empty(count, network.RAYS, side // 2, side // 2, device=labels.device)
    pointers = (np.uint64(labels.data_ptr()), np.uint64(rays.data_ptr()))
    arguments = (*pointers, np.int32(side), np.int32(rays.numel()))
    cupy.RawKernel(RAY_LENGTHS, "rayLengths")((-(-rays.numel() // 256),), (256,), arguments)
    return rays


def train(patches: Patches, steps: int) -> nn.ModuleDict:
    model = network.build().to(patches.device, memory_format=torch.channels_last)
    groups = [
        {
            "params": [each for each in model.parameters() if (each.ndim > 1) == decays],
            "weight_decay": 0.05 * decays,
        }
        for decays in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    started = time.monotonic()
    for step in range(steps):
        if step % BATCHES_AT_ONCE == 0:
            planes, labels = patches.draw(
                BATCH * BATCHES_AT_ONCE, SIDES[step // BATCHES_AT_ONCE % 2]
            )
            batches = zip(
                *(
                    each.split(BATCH)
                    for each in (planes, *patches.answers(labels, rays_of(labels)))
                ),
                strict=True,
            )
        for group in optimiser.param_groups:
            group["lr"] = (
                3e-3 * min(1, (step + 1) / 200) * (1 + math.cos(math.pi * step / steps)) / 2
            )
        loss = network.loss_of(model, *next(batches))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        if step % 1000 == 0:
            print(
                f"step {step}: loss {loss.item():.4f}, {time.monotonic() - started:.0f} s",
                flush=True,
            )
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(SEED)
    torch.backends.cudnn.benchmark = True
    patches = Patches(examples_of(arguments.data, 640, 80), "cuda")
    network.save(train(patches, STEPS), arguments.output, CREDIT)


if __name__ == "__main__":
    main()
