"""Pictures of discs, each given as x, y, radius and perhaps its value."""

import numpy as np
from PIL import Image
from scipy import ndimage


def paint(shape, discs, *, ground=40, blur=0.8, noise=3):
    """Later discs lie on top."""
    image = np.full((4 * shape[0], 4 * shape[1]), float(ground))
    for x, y, radius, *value in discs:
        box = tuple(
            slice(max(0, int(4 * (at - radius - 1))), max(0, int(4 * (at + radius + 2))))
            for at in (y, x)
        )
        rows, columns = (
            np.arange(n)[part] / 4 - 3 / 8 for n, part in zip(image.shape, box, strict=True)
        )
        inside = np.hypot(columns - x, rows[:, None] - y) <= radius
        image[box][inside] = value[0] if value else 240 - ground
    image = ndimage.gaussian_filter(image.reshape(shape[0], 4, shape[1], 4).mean((1, 3)), blur)
    image += np.random.default_rng(1).normal(0, noise, shape)
    return image.round().clip(0, 255).astype(np.uint8)


def save(path, image):
    Image.fromarray(image).save(path)
