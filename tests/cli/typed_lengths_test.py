"""Typed lengths and calibrations keep their meaning on other images."""

import numpy as np
import tifffile
from case import main
from dishes import StudyCase

MILLIMETRES = ["--spacing", "0.05,0.05", "--unit", "mm"]


class TypedLengths(StudyCase):
    def test_they_are_converted_to_each_inputs_unit(self):
        self.calibrated_dish("in/a.tif", 2, 0.05, "mm")
        self.calibrated_dish("in/b.tif", 3, 50, "um")
        self.dish("in/c.png", 4)
        self.tune("in/a.tif", radii=(0.25, 0.6))
        for _ in ("as saved", "as format 2"):
            self.assertIn("c.png", self.refusal("run", "p.voxcal", "in", "-o", "out"))
            self.assertEqual(self.counts(), ["2", "3", ""])
            self.assertAlmostEqual(float(self.column("mean_diameter")["b.tif"]), 800, delta=15)
            self.assertRegex(self.column("status")["c.png"], "0.6 mm.*not calibrated.*--spacing")
            self.as_format_2()

    def test_pixels_stay_pixels(self):
        self.dish("in/a.png", 2)
        self.calibrated_dish("in/b.tif", 3, 50, "um")
        self.tune("in/a.png")
        self.cli("run", "p.voxcal", "in", "-o", "out")
        self.assertEqual(self.counts(), ["2", "3"])

    def test_a_volume_is_converted_by_the_cube_and_is_no_area(self):
        pieces = np.zeros((8, 8, 16), np.uint8)
        pieces[1:3, 1:3, 1:3] = pieces[1:5, 1:5, 8:12] = 1  # Of 8 and of 64 voxels.
        for name, mask, step, unit in (
            ("a", pieces, 1, "mm"),
            ("b", pieces, 1000, "um"),
            ("c", pieces[1:2], 1, "mm"),
        ):
            tifffile.imwrite(
                self.path(f"in/{name}.tif"),
                mask,
                imagej=True,
                resolution=(1 / step, 1 / step),
                metadata={"unit": unit, "spacing": step, "axes": "ZYX"},
            )
        words = ["--min-size", 20, "-o", "c.nrrd", "--save-project", "p.voxcal"]
        self.cli("sieve", "in/a.tif", *words)
        self.assertIn("2D", self.refusal("run", "p.voxcal", "in", "-o", "out"))
        self.assertEqual(list(self.column("status").values())[:2], ["ok", "ok"])
        for name in ("a", "b"):
            kept = self.cli("info", f"out/results/{name}.tif/sieve.mask.nrrd")
            self.assertEqual(kept["mean"] * pieces.size, 64)

    def test_a_calibration_goes_to_uncalibrated_inputs_of_its_size(self):
        self.dish("tuned.png", 1)
        self.dish("in/a.png", 2)
        self.dish("in/b.png", 3, width=150)
        self.calibrated_dish("in/c.tif", 4, 40, "um")
        self.tune("tuned.png", *MILLIMETRES, radii=(0.25, 0.6))
        self.path("tuned.png").unlink()
        self.refusal("run", "p.voxcal", "in", "-o", "out", "--save-project", "all.voxcal")
        self.assertEqual(self.counts(), ["2", "", "4"])
        sizes = self.column("mean_diameter")
        self.assertAlmostEqual(float(sizes["a.png"]), 0.8, delta=0.02)
        self.assertAlmostEqual(float(sizes["c.tif"]), 640, delta=15)
        self.refusal("run", "all.voxcal", "-o", "again")
        self.assertEqual(self.column("mean_diameter", "again"), sizes)

    def test_spacing_converts_stored_lengths_but_not_those_of_the_call(self):
        self.dish("in/a.png", 3)
        self.tune("in/a.png")
        for inputs in ([], ["in"]):
            run = ["run", "p.voxcal", *inputs, "-o", "out", *MILLIMETRES]
            self.cli(*run, "--save-project", "mm.voxcal")
            self.assertEqual(self.counts(), ["3"])
            settings = self.project("mm.voxcal")["steps"][0]["settings"]
            self.assertEqual((settings["min-radius"], settings["max-radius"]), (0.25, 0.6))
            for largest, count in ((0.3, "0"), (0.5, "3")):
                self.cli(*run, "--set", f"circles.max-radius={largest}")
                self.assertEqual(self.counts(), [count])
        self.cli("run", "mm.voxcal", "in", "-o", "out", "--spacing", "10,10", "--unit", "um")
        self.assertEqual(self.counts(), ["3"])

        vary = ["--vary", "circles.max-radius=0.3,0.5"]
        self.cli("sweep", "p.voxcal", "-o", "s.csv", *MILLIMETRES, *vary)
        self.assertEqual([row["count"] for row in self.rows("s.csv")], ["0", "3"])

    def test_an_old_project_needs_its_image_for_the_unit(self):
        self.calibrated_dish("a.tif", 2, 0.05, "mm")
        self.calibrated_dish("in/b.tif", 3, 50, "um")
        self.tune("a.tif", radii=(0.25, 0.6))
        self.as_format_2()
        self.path("a.tif").rename(self.path("moved/a.tif"))
        run = ["run", "p.voxcal", "-o", "out", "in"]
        self.assertIn("--locate", self.refusal(*run))
        self.cli(*run, "--locate", "moved")
        self.assertEqual(self.counts(), ["3"])
        self.cli(*run, "moved")
        self.assertEqual(self.counts(), ["3", "2"])

    def test_each_number_has_its_unit(self):
        self.dish("a.png", 2)
        self.tune("a.png", *MILLIMETRES, radii=(0.25, 0.6))
        printed = self.cli("run", "p.voxcal", "-o", "out")
        self.assertEqual(printed["mean_diameter_unit"], "mm")
        self.assertEqual(printed["density_unit"], "/mm²")
        self.assertNotIn("count_unit", printed)


main()
