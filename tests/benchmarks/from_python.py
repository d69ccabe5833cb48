"""Times the package's functions beside their peers, on arrays that are on the device already.

Usage: from_python.py cpu|cuda
"""

import importlib
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from bench import Library, scene

import voxcaliper as vx

SPACING = (1.25, 0.683594, 0.683594)


def main(device: str) -> None:
    library = Library(device)
    side = 512 if library.on_card else 256
    mask, noise = (scene(library, name, (side,) * 3, 1) for name in ("blobs", "noise"))
    single = {"float64_distances": False} if library.on_card else {}
    print(f"| {side}^3 | Step, ms | voxcaliper.ndimage, ms | Peer, ms |\n|---|---|---|---|")
    for name, array, step, options in (
        (
            "distance_transform_edt",
            mask,
            partial(vx.distance, spacing=SPACING),
            {"sampling": SPACING, **single},
        ),
        ("label", mask, vx.components, {}),
        ("gaussian_filter", noise, partial(vx.smooth, sigma=2), {"sigma": 2}),
        ("median_filter", noise, partial(vx.median, radius=1.8), {"size": 3}),
    ):
        calls = [
            step,
            *(partial(getattr(own, name), **options) for own in (vx.ndimage, library.ndimage)),
        ]
        print(
            f"| {name} |",
            *(f"{library.median_ms(call, [array]):.2f} |" for call in calls),
            flush=True,
        )

    def microseconds(call: Callable[[], object]) -> float:
        return 1e3 * statistics.median(timeit.repeat(call, number=1000, repeat=9))

    tiny = library.arrays.asarray(np.eye(4, dtype=bool))
    print(
        f"\nA whole call of distance on 4 x 4 pixels: {microseconds(lambda: vx.distance(tiny)):.1f} us"
    )
    if library.on_card:
        torch, peer = map(importlib.import_module, ("torch", "torchvision.ops"))
        low = (
            torch.rand(500, 1, 2, device=device) * 4000 + torch.randn(500, 20, 2, device=device) * 6
        )
        boxes = torch.cat([low, low + 30 + 30 * torch.rand_like(low)], 2).flatten(0, 1)
        scores = torch.rand(len(boxes), device=device)
        for title, nms in (("ours", vx.nms), ("torchvision", peer.nms)):
            print(
                f"Suppression of 10,000 boxes, {title}: {microseconds(partial(nms, boxes, scores, 0.5)):.0f} us"
            )


if __name__ == "__main__":
    main(sys.argv[1])
