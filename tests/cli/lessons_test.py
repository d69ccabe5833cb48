"""What voxcaliper-teach is given of a project."""

import numpy as np
import tifffile
from case import Case, main
from skimage import draw, filters


class Lessons(Case):
    def setUp(self):
        super().setUp()
        image = np.zeros((90, 140))
        for x in (30, 70, 110):
            image[draw.disk((45, x), 10)] = 150
        noise = np.random.default_rng(1).normal(30, 3, image.shape)
        self.image = (filters.gaussian(image, 1) + noise).astype(np.uint8)
        tifffile.imwrite(self.folder / "a.tif", self.image)

    def test_has_the_corrected_nuclei_and_the_stretched_image(self):
        self.cli(
            "nuclei", "a.tif", "--edit", "delete:70,45", "-o", "n.tif", "--save-project", "p.voxcal"
        )
        (lesson,) = self.cli("lessons", "p.voxcal", "-o", "out")["lessons"]
        stored = np.fromfile(self.folder / "out" / lesson["file"], np.float32).reshape(4, 90, 140)
        self.assertEqual(
            stored[3].view(np.uint32)[45, [30, 70, 110]].astype(bool).tolist(), [True, False, True]
        )
        low, high = np.percentile(self.image, [1, 99.8])
        np.testing.assert_allclose(stored[0], (self.image - low) / (high - low), atol=0.02)
        self.assertFalse(lesson["dark"])

        tifffile.imwrite(self.folder / "a.tif", self.image[::-1])
        self.assertIn("check its objects", self.refusal("lessons", "p.voxcal", "-o", "out"))

    def test_needs_a_correction(self):
        self.cli("nuclei", "a.tif", "-o", "n.tif", "--save-project", "p.voxcal")
        self.assertIn("no corrected objects", self.refusal("lessons", "p.voxcal", "-o", "out"))


if __name__ == "__main__":
    main()
