"""Circles that crowd, touch, differ in size or lie close around one centre."""

import json

import numpy as np
import tifffile
from case import Case, main
from discs import paint, save
from scipy import ndimage


def hexagonal(side, pitch, radius, reach, turn=0.3):
    steps = np.arange(-20, 21)
    places = (pitch * (steps + steps[:, None] * np.exp(1j * np.pi / 3)) * np.exp(1j * turn)).ravel()
    return [(side / 2 + z.real, side / 2 + z.imag, radius) for z in places if abs(z) < reach]


class Circles(Case):
    def find(self, image, *flags):
        save(self.folder / "in.png", image)
        self.keys = self.cli("circles", "in.png", "-o", "out.csv", *flags)
        rows = self.rows("out.csv")
        return np.array([[float(r[key]) for key in ("x", "y", "radius")] for r in rows]).reshape(
            -1, 3
        )

    def check(self, side, discs, *flags, within=0.6, **finish):
        """Each disc inside the picture is found once, and nothing else is."""
        found = self.find(paint((side, side), discs, **finish), *flags)
        truth = np.array([disc[:3] for disc in discs])
        errors = np.abs(found[:, None] - truth).max(axis=2)
        inside = (np.abs(truth[:, :2] - side / 2) < side / 2 - truth[:, 2:] - 1).all(axis=1)
        np.testing.assert_array_equal((errors < within).sum(axis=0)[inside], 1)
        self.assertLess(errors.min(axis=1).max(), 2 * within)

    def test_small_discs_that_fill_the_picture(self):
        for radius, pitch, ground in ((4, 12, 40), (3, 9, 200), (2.5, 8, 40)):
            with self.subTest(radius=radius):
                places = (np.arange(12) + 0.5) * pitch
                self.check(
                    12 * pitch, [(x, y, radius) for x in places for y in places], ground=ground
                )

    def test_small_spheres_that_fill_the_volume(self):
        offsets = np.indices((45, 45, 45)) % 9 - 4
        inside = np.clip(3.8 - np.sqrt((offsets**2).sum(axis=0)), 0, 1)
        volume = ndimage.gaussian_filter(40 + 160 * inside, 0.7).astype(np.uint8)
        tifffile.imwrite(self.folder / "in.tif", volume, imagej=True, metadata={"axes": "ZYX"})
        keys = self.cli("circles", "in.tif", "--spacing", "1,1,1", "--unit", "um", "-o", "out.csv")
        self.assertEqual(keys["count"], 125)

    def test_coarse_noise_is_no_crowd(self):
        for blur in (1, 1.5, 2, 3):
            noise = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(120, 120)), blur)
            image = (128 + 25 * noise / noise.std()).clip(0, 255).astype(np.uint8)
            self.assertEqual(len(self.find(image)), 0)

    def test_rafts(self):
        for radius, reach, ground in ((7, 8.1, 40), (12, 8.1, 200), (10, 2.1, 40), (9, 18, 40)):
            with self.subTest(radius=radius):
                side = 20 * radius
                self.check(side, hexagonal(side, 2 * radius, radius, reach * radius), ground=ground)

    def test_the_gaps_of_a_raft_are_no_objects(self):
        self.check(400, hexagonal(400, 40, 20.8, 161))

    def test_a_missing_dot_is_no_raft(self):
        dots = [dot for dot in hexagonal(150, 16, 3, 70) if dot[:2] != (75, 75)]
        self.check(150, dots, "--min-radius", 2, "--max-radius", 30)

    def test_the_range_reaches_the_smallest_colonies(self):
        radii = np.geomspace(1.6, 5, 100)
        self.check(
            180,
            [(9 + 18 * (i % 10), 9 + 18 * (i // 10), r) for i, r in enumerate(radii)],
            ground=200,
        )

    def test_every_family_of_sizes_counts(self):
        large = [(50 + 100 * i, 50 + 100 * j, 30) for i in range(3) for j in range(2)]
        self.check(300, large + [(30 + 30 * i, 250, 7) for i in range(8)])
        self.assertEqual(self.keys.get("notices", []), [])
        small = [(15 + 20 * i, 15 + 20 * j, 6) for i in range(14) for j in range(6)]
        self.check(300, [*small, (150, 220, 40)])

    def test_rings_five_percent_apart(self):
        for radius in (60, 150):
            middle = 1.2 * radius + 0.3
            for outer, inner in ((200, 40), (120, 200)):
                with self.subTest(radius=radius, outer=outer):
                    rings = [
                        (middle, middle, radius, outer),
                        (middle, middle, 0.95 * radius, inner),
                    ]
                    self.check(int(2.4 * radius), rings, "--concentric", within=0.2)
                    self.assertEqual(self.cli("circles", "in.png", "-o", "out.csv")["count"], 1)

    def test_a_wall_that_is_thicker_on_one_side(self):
        self.check(360, [(180, 180, 150), (183, 180, 138, 40)], "--concentric", within=0.4)

    def test_a_thin_line_is_one_ring(self):
        image = paint((130, 130), [(65, 65, 50), (65, 65, 48.5, 40)])
        self.assertEqual(len(self.find(image, "--concentric")), 1)

    def test_older_projects_keep_their_numbers(self):
        pipe = [(80, 80, 60), (80, 80, 54, 40)]
        image = paint((160, 300), pipe + [(200 + 30 * i, 80, 9) for i in range(3)])
        self.assertEqual(len(self.find(image, "--concentric", "--save-project", "p.voxcal")), 5)
        quick = len(self.find(image, "--search", "quick"))
        project = json.loads((self.folder / "p.voxcal").read_text())
        (self.folder / "p.voxcal").write_text(json.dumps(project | {"version": 2}))
        self.assertEqual(self.cli("run", "p.voxcal", "-o", "results")["count"], quick)
        self.assertLess(quick, 4)

    def test_what_cannot_be_searched_is_refused(self):
        image = paint((40, 40), [(20, 20, 8)])
        save(self.folder / "in.png", image)
        save(self.folder / "thin.png", image[19:21])
        self.assertIn("40 x 2", self.refusal("circles", "thin.png", "-o", "out.csv"))
        self.assertIn(
            "--max-radius", self.refusal("circles", "in.png", "--max-radius", 0.8, "-o", "out.csv")
        )
        tifffile.imwrite(self.folder / "faint.tif", image.astype(np.float32) * 1e-30)
        self.assertIn("Rescale", self.refusal("circles", "faint.tif", "-o", "out.csv"))

    def test_an_unknown_edit_is_refused(self):
        self.find(paint((40, 40), [(20, 20, 8)]), "--save-project", "p.voxcal")
        project = json.loads((self.folder / "p.voxcal").read_text())
        edit = {"step": "count", "action": "ellipse", "points": [[5, 5, 0]], "radius": 3, "axis": 2}
        project["items"][0]["edits"] = [edit]
        (self.folder / "p.voxcal").write_text(json.dumps(project))
        self.assertIn("ellipse", self.refusal("run", "p.voxcal", "-o", "results"))


main()
