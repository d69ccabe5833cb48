"""Masks and labels as people store them: soft, compressed, scaled, in colour or with a palette."""

import nibabel
import numpy as np
import tifffile
from case import Case, main
from PIL import Image
from scipy import ndimage

Y, X = np.mgrid[:64, :80]
DISC = (X - 30) ** 2 + (Y - 28) ** 2 <= 15**2
LABELS = np.zeros(DISC.shape, np.uint8)
LABELS[5:15, 5:15], LABELS[30:38, 40:48], LABELS[50:56, 10:16] = 1, 2, 3


class MasksTest(Case):
    def nifti(self, values, name="m.nii.gz", stored=None):
        image = nibabel.Nifti1Image(values, np.eye(4))
        image.set_data_dtype(stored or values.dtype)
        nibabel.save(image, self.folder / name)
        return name

    def picture(self, values, name="m.png", palette=None, **options):
        image = Image.fromarray(np.asarray(values, np.uint8))
        if palette:
            image.putpalette([part for colour in palette for part in colour])
        image.save(self.folder / name, **options)
        return name

    def voxels(self, name, *flags):
        return self.cli("distance", name, *flags, "-o", "d.nrrd")["voxels"]

    def sizes(self, name):
        self.cli("measure", name, "-o", "m.csv")
        return sorted(int(row["voxels"]) for row in self.rows("m.csv"))

    def test_a_soft_mask_ends_at_half(self):
        soft = ndimage.gaussian_filter(DISC.astype(np.float32), 2)
        never_zero = 1 / (1 + np.exp(-12 * (soft - 0.5)))
        cubic = ndimage.shift(DISC.astype(np.float32), (0.3, 0.4))
        for values, scale in [
            (soft, 1),
            (never_zero, 1),
            (cubic, 1),
            (soft * 255, 255),
            (np.rint(soft * 255).astype(np.uint8), 255),
            (np.rint(soft * 100).astype(np.uint8), 100),
            (np.rint(soft * 65535).astype(np.uint16), 65535),
        ]:
            with self.subTest(scale=scale, type=values.dtype):
                name, inside = self.nifti(values), (values > scale / 2).sum()
                self.assertEqual(self.voxels(name), inside)
                self.assertEqual(self.voxels(name, "--label", scale), inside)
                self.assertEqual(self.sizes(name), [inside])

    def test_a_compressed_mask_loses_its_ringing(self):
        for quality in (20, 75, 95, 100):
            for values in (DISC * 255, np.stack([DISC * 255] * 3, axis=-1)):
                with self.subTest(quality=quality, shape=values.shape):
                    name = self.picture(values, "m.jpg", quality=quality)
                    decoded = np.array(Image.open(self.folder / name).convert("L"))
                    self.assertEqual(self.voxels(name), (decoded > 127).sum())
        red = self.picture(DISC[..., None] * [255, 0, 0], "red.jpg", quality=90, subsampling=0)
        self.assertAlmostEqual(self.voxels(red), DISC.sum(), delta=0.02 * DISC.sum())

    def test_labels_stay_labels(self):
        seeds = np.zeros((64, 80), np.uint8)
        seeds[2::4, 2::4].flat[:255] = np.arange(1, 256)
        void = np.where(ndimage.binary_dilation(LABELS) & (LABELS == 0), 255, LABELS)
        skull_stripped = DISC * np.random.default_rng(1).integers(60, 200, DISC.shape)
        for values in (seeds, void, skull_stripped, DISC * 255):
            self.assertEqual(self.voxels(self.picture(values)), np.count_nonzero(values))
        self.assertEqual(len(self.sizes(self.picture(seeds))), 255)
        self.assertEqual(self.voxels(self.nifti(DISC / np.float32(255))), DISC.sum())

    def test_scaled_labels_are_rounded(self):
        for stored in (np.int16, np.uint8):
            name = self.nifti(np.where(LABELS == 3, 7.0, LABELS), stored=stored)
            self.assertEqual(self.voxels(name, "--label", 1), 100)
            self.assertEqual(self.sizes(name), [36, 64, 100])
            self.cli("convert", name, "-o", "v.csv")
            self.assertEqual([row["label"] for row in self.rows("v.csv")], ["1", "2", "7"])

    def test_what_is_no_mask_asks_for_a_threshold(self):
        random = np.random.default_rng(2)
        logits = ndimage.gaussian_filter(DISC * 8.0 - 4, 2)
        resampled = ndimage.shift(LABELS.astype(np.float32), (0.3, 0.4), order=1)
        for values in (logits, resampled, np.where(DISC, 1, -1024).astype(np.int16), LABELS / 3):
            name = self.nifti(values)
            self.assertIn("--threshold", self.refusal("distance", name, "-o", "d.nrrd"))
            self.assertEqual(self.voxels(name, "--threshold", 0), (values > 0).sum())
        for shape in (DISC.shape, (*DISC.shape, 3)):
            photograph = self.picture(random.integers(5, 200, shape))
            self.assertIn("--threshold", self.refusal("distance", photograph, "-o", "d.nrrd"))

    def test_the_background_of_a_palette_is_what_surrounds_the_objects(self):
        white, black = (255, 255, 255), (0, 0, 0)
        self.assertEqual(self.voxels(self.picture(~DISC, palette=[white, black])), DISC.sum())
        self.assertEqual(self.voxels("m.png", "--label", 1), (~DISC).sum())
        # ImageJ's inverted look-up table.
        self.assertEqual(self.voxels(self.picture(DISC, palette=[white, black])), DISC.sum())
        shuffled = [(0, 0, 200), (200, 0, 0), black, (0, 200, 0)]
        self.assertEqual(
            self.sizes(self.picture((LABELS + 2) % 4, palette=shuffled)), [36, 64, 100]
        )
        halves = self.picture(X < 40, palette=[white, black])
        self.assertIn("--threshold", self.refusal("distance", halves, "-o", "d.nrrd"))

    def test_each_colour_is_a_label(self):
        objects = [(128, 0, 0), (0, 0, 128), (0, 1, 0)]
        for colours in (
            [(0, 0, 0), *objects],
            [(255, 255, 255), (0, 0, 0), *objects[1:]],
            [(68, 1, 84), *objects],
            [(9, 9, 9, 0), (0, 0, 0, 255), (0, 0, 128, 255), (5, 0, 0, 90)],
        ):
            with self.subTest(background=colours[0]):
                name = self.picture(np.array(colours)[LABELS])
                self.assertEqual(self.sizes(name), [36, 64, 100])
                self.assertEqual(self.voxels(name), 200)
                self.assertEqual(self.voxels(name, "--label", "#000080"), 64)
        grey = self.picture(np.stack([LABELS] * 3, axis=-1))
        self.assertEqual(self.voxels(grey, "--label", 3), 36)

    def test_classes_along_an_axis_must_be_chosen(self):
        classes = np.stack([~DISC, DISC], axis=-1).astype(np.uint8)
        name = self.nifti(np.stack([classes] * 3, axis=2))
        self.assertIn("--time", self.refusal("distance", name, "-o", "d.nrrd"))
        self.assertIn("--time", self.refusal("measure", name, "-o", "m.csv"))
        self.assertEqual(self.voxels(name, "--time", 1), 3 * DISC.sum())
        planes = np.moveaxis(classes, -1, 0)
        tifffile.imwrite(self.folder / "c.tif", planes, imagej=True, metadata={"axes": "CYX"})
        self.assertIn("--channel", self.refusal("distance", "c.tif", "-o", "d.nrrd"))
        self.assertEqual(self.voxels("c.tif", "--channel", 1), DISC.sum())

    def test_no_length_comes_from_an_invented_slice_spacing(self):
        stack = np.stack([DISC] * 3 + [DISC & False] * 2).astype(np.uint8)
        metadata = {"axes": "ZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
        tifffile.imwrite(self.folder / "s.ome.tif", stack, metadata=metadata)
        for command, output in [
            ("distance", "o.nrrd"),
            ("thickness", "o.nrrd"),
            ("split", "o.nrrd"),
            ("grow", "o.nrrd"),
            ("measure", "o.csv"),
            ("convert", "o.csv"),
        ]:
            self.assertIn("--spacing 0.5,0.5,Z", self.refusal(command, "s.ome.tif", "-o", output))
        self.assertEqual(self.cli("components", "s.ome.tif", "-o", "o.nrrd")["count"], 1)
        printed = self.cli("distance", "s.ome.tif", "--spacing", "0.5,0.5,2", "-o", "o.nrrd")
        self.assertEqual(printed["volume"], 1.5 * DISC.sum())


if __name__ == "__main__":
    main()
