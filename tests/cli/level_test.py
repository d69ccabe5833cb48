"""The automatic level finds the body or the objects, whatever else the image holds."""

import json

import numpy as np
import tifffile
from case import Case, main
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

Y, X = np.mgrid[:128, :128]
OBJECTS = (X % 32 - 16) ** 2 + (Y % 64 - 30) ** 2 <= 81
NOISE = np.random.default_rng(3).normal(0, 8, OBJECTS.shape)
CELLS = np.rint(500 + 200 * OBJECTS + NOISE)


class LevelTest(Case):
    def level(self, values, how="auto"):
        tifffile.imwrite(self.folder / "i.tif", values)
        return self.cli("distance", "i.tif", "--threshold", how, "-o", "d.nrrd")["threshold"]

    def check_both_sharp_and_smoothed(self, values, low, high):
        for image in (values, ndimage.gaussian_filter(values.astype(np.float32), 1)):
            with self.subTest(type=image.dtype):
                self.assertTrue(low < (level := self.level(image)) < high, level)

    def test_hot_and_dead_pixels_are_passed_over(self):
        for count, value, type in [
            (1, 65535, np.uint16),
            (3, 40000, np.uint16),
            (1, -32768, np.int16),
            (1, 3e38, np.float32),
            (2, -3e38, np.float32),
        ]:
            with self.subTest(value=value):
                values = CELLS.astype(type)
                values[60, 5 : 5 + 40 * count : 40] = value
                self.check_both_sharp_and_smoothed(values, 550, 650)

    def test_a_region_with_no_data_is_passed_over(self):
        for value, type in [(-9999, np.float32), (-32768, np.int16), (65535, np.uint16)]:
            with self.subTest(value=value):
                values = CELLS.astype(type)
                values[:, 100:] = value
                self.check_both_sharp_and_smoothed(values, 550, 650)

    def test_a_ct_gives_its_body(self):
        radius = np.hypot(X - 64, Y - 64)
        for padding in (-3024, -2048, -2000, -1024):
            with self.subTest(padding=padding):
                ct = np.where(radius < 35, 40, -1000) + NOISE + 900 * (radius < 6)
                values = np.where(radius < 62, ct, padding).astype(np.int16)
                self.check_both_sharp_and_smoothed(values, -900, -100)

    def test_other_images_get_otsus_level(self):
        spots = (X - 20) ** 2 + (Y - 20) ** 2 <= 4
        for values in (
            CELLS,
            500 + NOISE + 3000 * spots,
            np.where(OBJECTS, 65535, 500 + NOISE),
            OBJECTS * (200 + 20 * (X > 64)),
            np.random.default_rng(4).poisson(0.3, X.shape) + 60 * spots,
        ):
            values = values.astype(np.uint16)
            self.assertTrue(
                np.array_equal(values > self.level(values), values > threshold_otsu(values))
            )

    def test_a_compressed_mask_that_smoothing_hands_on_ends_at_half(self):
        y, x = np.mgrid[:512, :512]
        disc = (x - 250) ** 2 + (y - 250) ** 2 <= 150**2
        Image.fromarray(np.uint8(255 * disc)).save(self.folder / "m.jpg", quality=90)
        flags = ("--threshold", "auto", "-o", "d.nrrd", "--save-project", "p.voxcal")
        self.cli("distance", "m.jpg", *flags)
        path = self.folder / "p.voxcal"
        project = json.loads(path.read_text())
        project["steps"][0]["inputs"]["image"] = "smooth.image"
        smooth = {"id": "smooth", "operation": "smooth", "inputs": {"image": "image"}}
        path.write_text(json.dumps(project | {"steps": [smooth, *project["steps"]]}))
        printed = self.cli("run", path, "-o", "out")
        self.assertEqual((printed["voxels"], printed["notices"]), (disc.sum(), []))

    def test_a_stored_project_keeps_otsus_level(self):
        values = CELLS.astype(np.uint16)
        values[3, 3] = 65535
        self.assertGreater(self.level(values, "otsu"), 1000)
        flags = ("--threshold", "auto", "-o", "d.nrrd", "--save-project", "p.voxcal")
        self.assertEqual(self.cli("distance", "i.tif", *flags)["voxels"], OBJECTS.sum() + 1)
        project = self.folder / "p.voxcal"
        project.write_text(json.dumps(json.loads(project.read_text()) | {"version": 2}))
        self.assertEqual(self.cli("run", project, "-o", "out")["voxels"], 1)


if __name__ == "__main__":
    main()
