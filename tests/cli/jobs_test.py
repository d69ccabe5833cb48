"""Everyday analyses of public images, from their tasks. The numbers are scikit-image's."""

import numpy as np
from array_case import ArrayCase, places
from case import main
from numpy.testing import assert_allclose, assert_array_equal
from skimage import measure


class Jobs(ArrayCase):
    def job(self, task, name, settings=""):
        """Its numbers, and its table of objects."""
        path = self.public(name if "/" in name else "workflows/" + name)
        words = [word for setting in settings.split() for word in ("--set", setting)]
        numbers = self.cli("run", "--task", task, path, *words, "-o", "out")
        return numbers, self.columns("out/objects.csv") if task != "colocalise" else {}

    def test_noisy_nuclei(self):
        settings = "mean.radius=3 mean.round-down=true structure.level=25"
        settings += " sieve.min-size=100 sieve.exclude-border=true"
        table = self.job("noisy", "nuclei_noisy.tif", settings)[1]
        self.assertEqual(sorted(table["volume"]), [371, 387, 529, 554, 601])

    def test_cells_from_their_nuclei(self):
        settings = "median.channel=1 median.radius=5 structure.level=33088"
        settings += " mean.channel=0 mean.radius=3 watershed.level=33564.999"
        table = self.job("seeded", "nuclei_tubulin.tif", settings)[1]
        self.assertEqual(len(table["label"]), 13)
        whole = sorted(table["volume"][table["on_border"] == 0])
        assert_allclose(whole, [910, 1562, 1943, 2072, 2130], rtol=0.03)

    def test_golgi_pieces_in_each_cell(self):
        settings = "structure.sigma=0.5 structure.level=488 structure2.level=780"
        numbers, table = self.job("children", "nuclei_golgi.tif", settings)
        self.assertEqual(numbers["children"], 27)
        assert_array_equal(table["children"], [0, 1, 4, 11, 7, 4])

    def test_nucleus_over_cytoplasm(self):
        settings = "structure.sigma=0.5 structure.level=488 ring.width=2.58"
        table = self.job("rings", "nuclei_golgi.tif", settings)[1]
        assert_allclose(table["ratio"], [0.7779, 0.4078, 0.6729, 0.5224, 0.8056, 0.3383], atol=5e-5)

    def test_spots_on_an_uneven_background(self):
        table = self.job("uneven", "spots_uneven.tif", "structure.level=8")[1]
        assert_array_equal(table["volume"], [38, 26, 35, 46])

    def test_the_length_of_a_cells_processes(self):
        numbers, table = self.job("skeleton", "glial_mask.tif")
        self.assertAlmostEqual(numbers["length"] / 0.7583174, 311, delta=0.05 * 311)
        self.assertEqual((numbers["ends"], table["ends"].sum()), (10, 10))

    def test_shape_in_3d(self):
        table = self.job(
            "shapes", "volumes/nuclei_3d.tif", "structure.sigma=0 structure.level=91 fill.on=false"
        )[1]
        self.assertEqual(len(table["label"]), 82)
        keys = ("volume", "major_axis", "minor_axis", "solidity")
        largest = [table[key][table["volume"].argmax()] for key in keys]
        assert_allclose(largest, [2655.96, 32.17, 11.62, 0.71], atol=0.005)

    def test_colocalisation(self):
        numbers = self.job(
            "colocalise",
            "spots_two_channels.tif",
            "colocalise.level=5923 colocalise.other-level=5501",
        )[0]
        found = [numbers[key] for key in ("pearson", "m1", "m2")]
        assert_allclose(found, [-0.00068, 0.01479, 0.01182], atol=5e-6)

    def test_dividing_nuclei(self):
        table = self.job(
            "track", "movie", "structure.sigma=1 structure.level=30 sieve.min-size=30"
        )[1]
        self.assertEqual([np.sum(table["time"] == time) for time in (0, 29)], [13, 19])
        track = table["track"][np.hypot(table["x"] - 107.7, table["y"] - 71)[:13].argmin()]
        way = np.c_[table["x"], table["y"]][table["track"] == track][:4]
        assert_allclose(way, [(107.7, 71), (108.6, 77), (109, 73.4), (108.5, 73.2)], atol=0.05)

    def test_round_nuclei(self):
        settings = "structure.sigma=0 structure.level=33300 sieve.min-size=0.8 filter.low=0.75"
        numbers, table = self.job("shapes", "nuclei_shapes.tif", settings)
        self.assertEqual((numbers["kept"], numbers["removed"], len(table["label"])), (14, 5, 14))
        self.assertNotIn("count", numbers)
        self.assertAlmostEqual(numbers["mean_volume"], table["volume"].mean())

    def test_a_level_from_another_image_is_noticed(self):
        numbers = self.job("shapes", "nuclei_shapes.tif", "structure.level=488")[0]
        self.assertIn("whole image", " ".join(numbers["notices"]))

    def test_trabeculae_in_a_cylinder(self):
        scan = self.public("volumes/bone_microct.mha")
        words = (
            "--threshold",
            63,
            "--edit",
            "circle:49.5,49.5,50:45",
            "--save-project",
            "p.voxcal",
        )
        found = self.cli("bone", scan, *words)
        _, y, x = places((100, 100, 100))
        cylinder, bone = np.hypot(x - 49.5, y - 49.5) < 45, self.voxels(scan) > 63
        self.assertAlmostEqual(found["bv_tv"], bone[cylinder].mean())
        self.assertEqual(found["euler"], measure.euler_number(bone & cylinder, 3))
        for key, flags, where in (("tb_th", (), bone), ("tb_sp", ("--invert",), ~bone)):
            widths = self.image_of("thickness", scan, "--threshold", 63, *flags)
            self.assertAlmostEqual(found[key], widths[where & cylinder].mean(dtype=float))

        (self.folder / "in").mkdir()
        self.cli("convert", scan, "-o", "in/copy.nrrd")
        whole = self.cli("run", "p.voxcal", "in", "-o", "whole")
        self.assertIn("--same-regions", " ".join(whole["notices"]))
        self.cli("run", "p.voxcal", "in", "--same-regions", "-o", "out")
        self.assertAlmostEqual(self.columns("out/objects.csv")["da"][0], found["da"])


if __name__ == "__main__":
    main()
