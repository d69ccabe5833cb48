"""Scans before and after an ablation, with a known margin. Arrays and places run z, y, x."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation


def direction(rng):
    way = rng.normal(size=3)
    return way / np.linalg.norm(way)


def ablation(anatomy, spacing, centre, margin, seed, shift=30, degrees=15, bend=0):
    """The two scans and the two masks. The patient has moved and bent by so much between them."""
    rng = np.random.default_rng(seed)
    at = np.moveaxis(np.indices(anatomy.shape), 0, -1) * spacing
    turn = Rotation.from_rotvec(direction(rng) * np.radians(degrees)).as_matrix()
    before = (at - centre - direction(rng) * shift) @ turn + centre
    before += bend * np.sin(np.roll(before, 1, -1) / 40 + seed)
    later = ndimage.map_coordinates(anatomy, np.moveaxis(before / spacing, -1, 0), mode="mirror")
    radius, aside = rng.uniform(7, 10), 3
    target = np.linalg.norm(at - centre, axis=-1) <= radius
    zone = np.linalg.norm(before - centre - direction(rng) * aside, axis=-1)
    zone = zone <= radius + aside + margin
    scans = np.where(target, 220, anatomy), np.where(zone, -160, later)
    pre, post = ((scan + rng.normal(0, 8, scan.shape)).astype(np.int16) for scan in scans)
    return {"pre": pre, "post": post, "tumour": target, "zone": zone}
