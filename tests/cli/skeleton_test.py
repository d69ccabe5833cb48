"""Skeletons, against shapes whose centrelines are known."""

import numpy as np
from array_case import ArrayCase, places, smooth_noise
from case import main
from scipy import ndimage
from skimage import measure


def tube(points, start, end, radius):
    way = np.subtract(end, start)
    offsets = np.moveaxis(points, 0, -1) - start
    along = np.clip(offsets @ way / (way @ way), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * way, axis=-1) <= radius


def topology(mask):
    """Its pieces, its Euler number, and the pieces around it."""
    full = np.ones((3,) * mask.ndim)
    around = ndimage.label(~np.pad(mask, 1))[1]
    return ndimage.label(mask, full)[1], measure.euler_number(mask, mask.ndim), around


class Skeletons(ArrayCase):
    def thin(self, mask, spacing=None, *words):
        found = self.cli("skeleton", self.array("m.nrrd", mask, spacing), *words, "-o", "s.nrrd")
        return found, self.voxels("s.nrrd") > 0

    def test_pieces_loops_and_cavities_stay(self):
        for seed, shape in enumerate([(60, 71), (50, 50), (22, 31, 27), (20, 20, 20)] * 2):
            mask = smooth_noise(shape, seed, 0.7 + seed % 3) > 0.6 - 0.2 * seed
            for prune in (0, 6):
                with self.subTest(seed=seed, prune=prune):
                    lines = self.thin(mask, [2, 1, 0.8][-len(shape) :], "--prune", prune)[1]
                    self.assertFalse(np.any(lines & ~mask))
                    self.assertEqual(topology(lines), topology(mask))
                    self.assertLess(lines.sum(), 0.7 * mask.sum())

    def test_a_fork_lies_in_the_middle_on_thick_slices(self):
        spacing = (2, 0.5, 0.5)
        points = places((31, 120, 120), spacing)
        middle, tips = (30, 30, 30), [(30, 30, 6), (10, 50, 30), (50, 30, 50)]
        found, lines = self.thin(np.any([tube(points, middle, own, 4) for own in tips], 0), spacing)
        self.assertEqual([found[key] for key in ("ends", "junctions", "branches")], [3, 1, 3])
        near = np.any([tube(points, middle, own, 2.1) for own in tips], axis=0)
        self.assertFalse(np.any(lines & ~near))
        self.assertAlmostEqual(found["length"], 24 + 2 * 800**0.5, delta=5)

    def test_a_line_keeps_its_length_and_a_ring_is_one_branch(self):
        mask = np.zeros((60, 80), bool)
        mask[5, 10:41] = mask[np.arange(20, 41), np.arange(2, 23)] = True
        found = self.thin(mask, (0.5, 0.5))[0]
        self.assertAlmostEqual(found["length"], 15 + 10 * 2**0.5)
        self.assertEqual(found["ends"], 4)
        y, x = places(mask.shape)
        found = self.thin(abs(np.hypot(y - 30, x - 40) - 20) < 4)[0]
        self.assertEqual([found[key] for key in ("ends", "junctions", "branches")], [0, 0, 1])
        self.assertAlmostEqual(found["length"], 1.055 * 2 * np.pi * 20, delta=4)

    def test_pruning_takes_the_short_side_branches(self):
        mask = np.zeros((60, 100), bool)
        mask[28:33, 5:95] = mask[18:30, 30] = mask[30:58, 60] = True
        ends = [self.thin(mask, None, "--prune", reach)[0]["ends"] for reach in (5, 15, 500)]
        self.assertEqual(ends, [4, 3, 2])

    def test_an_empty_mask_has_no_length_and_a_full_one_is_refused(self):
        self.assertEqual(self.thin(np.zeros((5, 6), bool))[0]["length"], 0)
        full = self.array("m.nrrd", np.ones((5, 6), bool))
        self.assertIn("no background", self.refusal("skeleton", full, "-o", "s.nrrd"))

    def test_the_width_along_a_path_in_a_picture(self):
        y, x = places((200, 240), (0.25, 0.25))
        along, across = (x + 0.5 * y) / 1.25**0.5, (y - 0.5 * x - 10) / 1.25**0.5
        band = abs(across) < 4 - 2 * np.exp(-(((along - 36) / 6) ** 2))
        name = self.array("m.nrrd", band, (0.25, 0.25))
        found = self.cli("vessel", name, "--edit", "follow:40,60:200,140", "-o", "d.csv")
        self.assertAlmostEqual(found["min"], 4, delta=0.2)
        self.assertAlmostEqual(found["max"], 8, delta=0.2)


if __name__ == "__main__":
    main()
