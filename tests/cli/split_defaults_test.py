"""Split finds separate objects with no setting given, and the named thresholds are the usual ones."""

import numpy as np
import tifffile
from case import Case, main
from scipy import ndimage
from skimage import filters

Y, X = np.mgrid[:240, :320]
RANDOM = np.random.default_rng(11)


def discs(centres, radius):
    return np.any([np.hypot(X - x, Y - y) <= radius for x, y in centres], axis=0)


def noisy(values, sd):
    blurred = ndimage.gaussian_filter(values.astype(float), 1)
    return np.rint(1000 + blurred + RANDOM.normal(0, sd, values.shape)).astype(np.uint16)


# Two rows of three, of which the first two of each touch.
CENTRES = [(x, y) for x in (60, 104, 240) for y in (60, 170)]
SIX = discs(CENTRES, 24)


class SplitDefaultsTest(Case):
    def split(self, values, *flags):
        tifffile.imwrite(self.folder / "i.tif", values)
        return self.cli("split", "i.tif", *flags, "-o", "labels.tif")

    def count(self, values, *flags):
        return self.split(values, "--threshold", "auto", *flags)["count"]

    def test_objects_are_bright_or_dark(self):
        for contrast in (300, -300):
            self.assertEqual(self.count(noisy(contrast * SIX, 20)), 6)

    def test_the_convex_side_is_the_objects_where_both_are_as_large(self):
        packed = discs([(x, y) for x in range(40, 320, 80) for y in range(40, 240, 80)], 33)
        for contrast in (300, -300):
            self.assertEqual(self.count(noisy(contrast * packed, 10)), 12)

    def test_smoothing_follows_the_noise(self):
        self.assertEqual(self.count(noisy(100 * SIX, 150)), 6)

    def test_holes_are_filled_and_specks_dropped(self):
        holes = discs([(x + 4, y) for x, y in CENTRES], 7)
        specks = discs([(160, 20), (300, 120), (20, 220)], 3)
        image = noisy(300 * (SIX & ~holes | specks), 10)
        self.assertEqual(self.count(image), 6)
        self.assertEqual(self.count(image, "--min-size", 0), 9)
        self.assertGreater(self.count(image, "--no-fill-holes"), 6)

    def test_hot_pixels_are_no_objects(self):
        image = noisy(300 * discs(CENTRES, 8), 10)
        image[[20, 120], [160, 300]] = 65535
        self.assertEqual(self.count(image), 6)

    def test_a_mask_with_no_background_has_its_size(self):
        full = np.ones((20, 20), np.uint8)
        self.assertEqual(self.split(full, "--min-size", 400)["count"], 1)
        self.assertEqual(self.split(full, "--min-size", 401)["count"], 0)

    def test_gaps_between_packed_objects_stay_open(self):
        packed = discs([(x, y) for x in (100, 140, 180) for y in (80, 120, 160)], 21)
        self.assertEqual(self.count(noisy(300 * packed, 5)), 9)

    def test_a_typed_level_changes_nothing_else(self):
        report = self.split(noisy(300 * (SIX | discs([(160, 20)], 3)), 0), "--threshold", 1150)
        self.assertEqual(report["count"], 7)
        self.assertEqual(report["prominence"], 0.7)

    def test_a_ready_mask_keeps_its_specks_and_its_wavy_rods(self):
        rod = (abs(Y - 120) <= 24 + np.sin(X / 12)) & (abs(X - 160) < 130)
        mask = (rod | discs([(20, 20)], 1)).astype(np.uint8)
        self.assertEqual(self.split(mask)["count"], 2)
        self.assertGreater(self.split(mask, "--no-follow-size")["count"], 2)

    def test_images_without_objects_give_none(self):
        for name, values in {
            "empty": np.zeros((40, 40), np.uint16),
            "saturated": np.full((40, 40), 65535, np.uint16),
            "flat": np.full((9, 30, 30), 0.37, np.float32),
            "one pixel": np.full((1, 1), 7.5, np.float32),
            "noise": noisy(np.zeros((512, 512)), 30),
        }.items():
            with self.subTest(name):
                calibration = ("--spacing", "1,1,1", "--unit", "mm") if values.ndim == 3 else ()
                self.assertEqual(self.count(values, *calibration), 0)

    def test_named_thresholds_are_those_of_scikit_image(self):
        for seed in range(4):
            random = np.random.default_rng(seed)
            values = random.normal(40, 9, SIX.shape) + SIX * random.normal(90, 25, SIX.shape)
            values = np.clip(np.rint(values), 0, 255).astype(np.uint8)
            tifffile.imwrite(self.folder / "i.tif", values := 255 - values if seed % 2 else values)
            for name in ("li", "triangle", "yen", "mean"):
                with self.subTest(name, seed=seed):
                    report = self.cli("distance", "i.tif", "--threshold", name, "-o", "d.nrrd")
                    expected = getattr(filters, "threshold_" + name)(values)
                    # Li's rounds end within half a grey value there.
                    self.assertAlmostEqual(
                        report["threshold"], np.floor(expected), delta=name == "li"
                    )


if __name__ == "__main__":
    main()
