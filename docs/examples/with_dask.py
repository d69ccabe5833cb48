"""Counts the objects in every frame of a long time lapse, with Dask. Run it with python."""

import dask.array
import numpy as np

import voxcaliper as vx


def count(block: vx.Image) -> vx.Image:
    frame = vx.smooth(block[0], sigma=4)
    numbers = vx.components(vx.threshold(frame, level=0.53), outputs="numbers")
    return np.array([numbers["count"]], int)


if __name__ == "__main__":
    # For your own data, use dask.array.from_zarr. Threads suffice, since the GIL is released.
    frames = dask.array.random.default_rng(1).random((40, 512, 512), chunks=(1, -1, -1))
    print(frames.map_blocks(count, drop_axis=(1, 2), dtype=int).compute())
