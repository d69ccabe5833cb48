"""Generated fluorescence that the real images lack: crowded tissue, optical sections, micronuclei."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

SIDE = 256


def texture(
    random: np.random.Generator, shape: tuple[int, ...], sigma: float
) -> NDArray[np.float32]:
    noise = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), sigma)
    return np.asarray(noise / noise.std(), np.float32)


def centres_of(random: np.random.Generator, depth: int, radius: float) -> NDArray[np.float64]:
    """Rows of z, y, x and radius. Neighbours may press into each other."""
    closeness = random.uniform(0.72, 1.1)
    spread = random.uniform(0.08, 0.28)
    room = SIDE**2 / radius**2 * max(1, depth / (2 * radius))
    radii = radius * np.exp(
        random.normal(0, spread, int(room * 10 ** random.uniform(-1.4, 0.3)) + 1)
    )
    if depth == 1 and radius > 7 and random.random() < 0.5:
        small = random.uniform(1.8, 0.4 * radius, int(room * random.uniform(0.005, 0.1)) + 1)
        radii = np.concatenate([radii, small])
    kept = np.zeros((0, 4))
    for own in radii:
        centre = random.uniform(0, 1, 3) * [depth - 1, SIDE, SIDE]
        reach = (kept[:, 3] + own) * (closeness if own > 0.45 * radius else 1.15)
        if (np.linalg.norm(kept[:, :3] - centre, axis=1) > reach).all():
            kept = np.vstack([kept, [*centre, own]])
    return kept


def nuclei(
    random: np.random.Generator, depth: int, radius: float
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Labels, and how much stain each voxel holds."""
    shape = (depth, SIDE, SIDE)
    labels: NDArray[np.int32] = np.zeros(shape, np.int32)
    nearest: NDArray[np.float32] = np.ones(shape, np.float32)
    stain: NDArray[np.float32] = np.zeros(shape, np.float32)
    wobble = 1 + random.uniform(0, 0.09) * texture(random, shape, 0.45 * radius)
    stretch, variety, rim = map(random.uniform, (0.05, 0.05, -0.5), (0.35, 0.55, 0.5))
    nucleolus = random.uniform(0.25, 0.6) * (random.random() < 0.5)
    darkness = random.uniform(0.3, 0.95)
    for label, (*centre, own) in enumerate(centres_of(random, depth, radius), 1):
        box = tuple(
            slice(max(0, int(at - 2 * own)), min(end, int(at + 2 * own) + 2))
            for at, end in zip(centre, shape, strict=True)
        )
        offsets = np.moveaxis(np.mgrid[box], 0, -1) - centre
        axes = np.exp(random.normal(0, stretch, 3).clip(-0.55, 0.55))
        turned = (
            offsets
            @ Rotation.random(rng=random).as_matrix()
            / (own * axes / axes.prod() ** (1 / 3))
        )
        reach = np.linalg.norm(turned, axis=-1) * wobble[box]
        value = np.exp(random.normal(0, variety)) * (1 + rim * (reach**2 - 0.5))
        for part in range(random.integers(1, 4) if nucleolus and own > 4 else 0):
            away = np.linalg.norm(turned - random.normal(0, 0.1 + 0.15 * part, 3), axis=-1)
            value = value * (1 - darkness * np.exp(-((away * (1 + part) / nucleolus) ** 4)))
        is_own = reach < nearest[box]
        labels[box][is_own], nearest[box][is_own] = label, reach[is_own]
        stain[box][is_own] = value[is_own]
    touching = ndimage.maximum_filter(labels, (1, 2, 2)) != ndimage.minimum_filter(
        labels, (1, 2, 2)
    )
    stain[touching] *= random.uniform(0.1, 0.9)
    grain = texture(random, shape, random.uniform(0.7, 1 + 0.15 * radius))
    return labels, stain * np.exp(random.uniform(0.03, 0.45) * grain)


def scene(seed: int, is_volume: bool) -> list[tuple[NDArray[np.float32], NDArray[np.int32]]]:
    """An image of a flat culture, or several sections of a volume, with their labels."""
    random = np.random.default_rng(seed)
    radius = float(np.exp(random.uniform(np.log(6), np.log(16 if is_volume else 22))))
    depth = int(3 * radius) if is_volume else 1
    labels, stain = nuclei(random, depth, radius)
    blur = random.uniform(0.5, 0.6 + 0.08 * radius)
    light = ndimage.gaussian_filter(stain, (blur * random.uniform(1, 3), blur, blur))
    light += random.uniform(0, 0.5) * ndimage.gaussian_filter(
        stain, radius * random.uniform(0.3, 1)
    )
    sections = []
    for z in np.linspace(0.2 * depth, 0.8 * depth, 5).astype(int) if is_volume else [0]:
        haze = np.exp(0.5 * texture(random, (SIDE, SIDE), random.uniform(2, 30)))
        image = light[z] + random.uniform(0, 0.5) ** 2 * haze
        photons = 10 ** random.uniform(0.3 if is_volume else 0.9, 2.6)
        image = ndimage.gaussian_filter(
            random.poisson(image * photons) / photons, random.uniform(0, 0.7)
        )
        sections.append((image.astype(np.float32), labels[z]))
    return sections
