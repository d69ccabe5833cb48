"""The seeded watershed, against scikit-image's."""

from pathlib import Path

import numpy as np
import tifffile
from case import Case, main
from scipy import ndimage
from skimage.morphology import disk
from skimage.segmentation import clear_border, watershed

CELLS = Path(__file__).parents[3] / "shared/data/workflows/nuclei_tubulin.tif"


class WatershedTest(Case):
    def flood(self, image, seeds, *words, mask=None):
        for name, values in {"i": image, "s": seeds, "m": mask}.items():
            if values is not None:
                tifffile.imwrite(self.folder / f"{name}.tif", values, photometric="minisblack")
        words += ("--mask", "m.tif") if mask is not None else ()
        report = self.cli("watershed", "i.tif", "--seeds", "s.tif", "-o", "o.tif", *words)
        return tifffile.imread(self.folder / "o.tif"), report["count"]

    def test_floods_as_scikit_image_does_and_keeps_the_seeds_numbers(self):
        for seed, shape in enumerate([(61, 47), (9, 33, 21)]):
            random = np.random.default_rng(seed)
            image = ndimage.gaussian_filter(random.random(shape), 2).astype(np.float32)
            mask = (image > np.percentile(image, 15)).astype(np.uint8)
            seeds = np.zeros(shape, np.uint16)
            seeds.flat[random.choice(np.flatnonzero(mask), 8, False)] = np.arange(1, 9) * 7
            for words, within, sign in (((), None, 1), (("--invert",), mask, -1)):
                with self.subTest(shape=shape, words=words):
                    labels, count = self.flood(image, seeds, *words, mask=within)
                    np.testing.assert_array_equal(
                        labels, watershed(sign * image, seeds, mask=within)
                    )
                    self.assertEqual(count, 8)

    def test_level_ground_is_shared_and_a_masks_pieces_are_seeds(self):
        seeds = np.zeros((5, 40), np.uint8)
        seeds[:, [4, 35]] = 255
        labels, count = self.flood(np.zeros((5, 40), np.uint8), seeds)
        self.assertEqual(np.bincount(labels.ravel()).tolist(), [0, 100, 100])
        self.assertEqual(count, 2)

    def test_no_seeds_give_no_objects(self):
        self.assertEqual(self.flood(np.ones((1, 1), np.uint8), np.zeros((1, 1), np.uint8))[1], 0)

    def test_cells_from_their_nuclei(self):
        if not CELLS.exists():
            self.skipTest("The public data is absent.")
        tubulin, nuclei = tifffile.imread(CELLS)
        seeds = ndimage.median_filter(nuclei, footprint=disk(5)) >= 33089
        mean = ndimage.convolve(tubulin.astype(np.float32), disk(3) / disk(3).sum())
        mask = (mean >= 33565).astype(np.uint8)
        labels, count = self.flood(mean, seeds.astype(np.uint8), "--invert", mask=mask)
        areas = np.unique(clear_border(labels), return_counts=True)[1][1:]
        np.testing.assert_allclose(sorted(areas), [910, 1562, 1943, 2072, 2130], rtol=0.03)
        self.assertEqual(count, 13)


if __name__ == "__main__":
    main()
