"""Time lapses of numbered files, and tracks through them."""

import nibabel
import numpy as np
import tifffile
from array_case import ArrayCase, places
from case import main
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, spatial


def frame(*discs):
    """Each disc is x, y and a radius, and gets the next label."""
    y, x = places((80, 120))
    labels = np.zeros(y.shape, np.uint16)
    for label, (across, down, radius) in enumerate(discs, 1):
        labels[np.hypot(x - across, y - down) <= radius] = label
    return labels


class Files(ArrayCase):
    def series(self, *names, shape=(5, 6)):
        (self.folder / "in").mkdir(exist_ok=True)
        for value, name in enumerate(names):
            image = np.full(shape, value, np.uint8)
            tifffile.imwrite(self.folder / "in" / name, image, photometric="minisblack")

    def layout(self, *words):
        found = self.cli("info", "in", *words)
        return found["timepoints"], found["size"][2]

    def test_a_time_in_the_names_makes_a_time_lapse(self):
        self.series(*(f"a_t{t}_z{z}.tif" for t in (5, 10, 15) for z in (0, 1)))
        self.assertEqual(self.layout(), (3, 2))
        assert_array_equal(self.voxels("in", "--time", 1)[:, 0, 0], [2, 3])
        (self.folder / "in/a_t10_z1.tif").unlink()
        self.assertIn("a_t10_z0.tif", self.refusal("info", "in"))

    def test_each_file_may_be_a_volume_and_each_well_is_a_series(self):
        self.series(*(f"W{w}-time_{t}.tif" for w in (1, 2) for t in range(4)), shape=(3, 5, 6))
        self.assertEqual(self.layout("--series", 1), (4, 3))
        self.assertEqual(self.voxels("in", "--series", 1, "--time", 2).max(), 6)

    def test_a_missing_time_point_needs_an_answer(self):
        self.series("t0.tif", "t1.tif", "t3.tif")
        self.assertIn("--gaps", self.refusal("info", "in"))
        self.assertEqual(self.layout("--gaps", "close"), (3, 1))

    def test_kinds_of_mri_are_no_time_points(self):
        self.series(*(f"head_T{t}_z{z}.tif" for t in (1, 2) for z in range(3)))
        self.assertEqual(self.layout("--series", 0), (1, 3))

    def test_a_project_of_such_files_as_a_stack_keeps_them_so(self):
        self.series("a_t0.tif", "a_t1.tif", "a_t2.tif")
        self.cli("threshold", "in", "--level", 0.5, "-o", "m.nrrd", "--save-project", "p.voxcal")
        project = self.folder / "p.voxcal"
        project.write_text(project.read_text().replace("a_t##.tif", "a_t#.tif"))
        self.cli("run", "p.voxcal", "-o", "out")
        assert_array_equal(self.voxels("out/threshold.mask.nrrd")[:, 0, 0], [0, 1, 1])


class Times(ArrayCase):
    """A disc moves by 6 pixels from each time point to the next."""

    FRAMES = np.array([frame((20 + 6 * t, 30, 5)) for t in range(3)])

    def save(self, name, **metadata):
        tifffile.imwrite(
            self.folder / name,
            self.FRAMES,
            imagej=".ome" not in name,
            photometric="minisblack",
            metadata={"axes": "TYX"} | metadata,
        )
        return name

    def uneven(self):
        times = {"DeltaT": [500, 2500, 8500], "DeltaTUnit": ["ms"] * 3}
        return self.save("uneven.ome.tif", TimeIncrement=2, Plane=times)

    def test_the_interval_is_read_in_any_unit(self):
        series = nibabel.Nifti1Image(self.FRAMES.T[:, :, None], np.eye(4))
        series.header.set_zooms((1, 1, 1, 720))
        series.header.set_xyzt_units("mm", "msec")
        series.to_filename(self.folder / "a.nii")
        for name, seconds in (
            (self.save("a.tif", finterval=0.5), 0.5),
            (self.save("b.tif", finterval=5, tunit="min"), 300),
            (self.save("c.tif", fps=7), None),
            (self.save("d.tif", finterval=1, tunit="frames"), None),
            (self.save("a.ome.tif", TimeIncrement=2, TimeIncrementUnit="h"), 7200),
            (self.save("b.ome.tif", TimeIncrement=3, Plane={"DeltaT": [0.0] * 3}), 3),
            ("a.nii", 0.72),
        ):
            with self.subTest(name):
                self.assertEqual(self.cli("info", name).get("interval"), seconds)

    def test_speeds_are_in_the_files_time_unless_one_is_typed(self):
        name = self.save("a.tif", finterval=30)
        for words, unit, speed in (
            ((), "s", 0.2),
            (("--time-unit", "min"), "min", 12),
            (("--time-unit", "frame"), "frame", 6),
            (("--interval", 2), "s", 3),
        ):
            with self.subTest(words):
                found = self.cli("track", name, *words, "-o", "o.csv")
                self.assertEqual(found["mean_speed_unit"], f"px/{unit}")
                self.assertAlmostEqual(found["mean_speed"], speed)
        found = self.cli("track", self.save("b.tif"), "--time-unit", "s", "-o", "o.csv")
        self.assertIn("gives no time", " ".join(found["notices"]))

    def test_a_pause_counts(self):
        self.assertEqual(self.cli("info", self.uneven())["times"], [0, 2, 8])
        table = self.table_of("track", self.uneven())
        assert_allclose(table["speed"], [np.nan, 3, 1])
        assert_allclose(table["elapsed"], [0, 2, 8])
        self.cli("smooth", self.uneven(), "-o", "s.nrrd", "--save-project", "p.voxcal")
        self.cli("run", "p.voxcal", "-o", "out", "--all-times")
        rows = np.genfromtxt(self.folder / "out/times.csv", delimiter=",", names=True)
        assert_array_equal(rows["seconds"], [0, 2, 8])

    def test_written_time_lapses_keep_their_times(self):
        def write(name, output):
            notices = self.cli("smooth", name, "--all-times", "-o", output)["notices"]
            return [notice for notice in notices if "keeps no" in notice]

        even = self.save("a.tif", finterval=1.5)
        for output in ("o.tif", "o.nii", "o.ome.tif"):
            self.assertEqual(write(even, output), [])
        with tifffile.TiffFile(self.folder / "o.tif") as file:
            self.assertEqual(file.imagej_metadata["finterval"], 1.5)
        header = nibabel.load(self.folder / "o.nii").header
        self.assertEqual((header.get_zooms()[3], header.get_xyzt_units()[1]), (1.5, "sec"))
        self.assertIn('TimeIncrement="1.5"', tifffile.tiffcomment(self.folder / "o.ome.tif"))
        self.assertEqual(write(self.uneven(), "o.ome.tif"), [])
        self.assertEqual(self.cli("info", "o.ome.tif")["times"], [0, 2, 8])
        self.assertIn("keeps no times", " ".join(write(self.uneven(), "o.tif")))
        self.assertNotIn("interval", self.cli("info", "o.tif"))


class Tracks(ArrayCase):
    def track(self, frames, *words):
        tifffile.imwrite(
            self.folder / "l.tif", np.array(frames), imagej=True, metadata={"axes": "TYX"}
        )
        table = self.table_of("track", "l.tif", *words)
        return table, [table["track"][table["time"] == t].tolist() for t in range(len(frames))]

    def test_gaps_divisions_and_speeds(self):
        frames = [
            frame((20, 20, 6), (80, 50, 8)),
            frame((80, 52, 8), (23, 24, 6)),
            frame((72, 52, 6), (88, 52, 6)),
            frame((29, 32, 6), (70, 52, 6), (90, 52, 6)),
        ]
        table, tracks = self.track(frames, "--time-unit", "s", "--interval", 2)
        self.assertEqual(tracks, [[1, 2], [2, 1], [3, 4], [1, 3, 4]])
        assert_array_equal(table["parent"], [0, 0, 0, 0, 2, 2, 0, 2, 2])
        assert_array_equal(table["label"], [1, 2, 1, 2, 1, 2, 1, 2, 3])
        assert_allclose(table["speed"][table["track"] == 1], [np.nan, 2.5, 2.5])
        table, tracks = self.track(frames, "--gap", 0, "--no-divisions")
        self.assertEqual((table["parent"].max(), table["track"].max()), (0, 4))

    def test_a_track_tells_how_often_the_edge_cut_it(self):
        self.track([frame((x, 20, 6), (60, 60, 6)) for x in (0, 4, 8)])
        self.cli("track", "l.tif", "-o", "o.csv", "--save-project", "p.voxcal")
        self.cli("run", "p.voxcal", "-o", "out")
        rows = np.genfromtxt(self.folder / "out/track.tracks.csv", delimiter=",", names=True)
        assert_array_equal(rows["on_border"], [2, 0])

    def test_links_are_the_cheapest_in_all(self):
        random = np.random.default_rng(1)
        before = np.array([(x, y) for x in range(8, 115, 7) for y in range(8, 75, 7)])
        after = random.permutation(before + random.integers(-3, 4, before.shape))
        after[:, 0] += 2
        frames = [frame(*[(*own, 0) for own in points]) for points in (before, after)]
        tracks = np.array(self.track(frames, "--distance", 8, "--no-divisions")[1][1], int)
        costs = spatial.distance.cdist(after, before, "sqeuclidean")
        padded = np.hstack([np.where(costs <= 64, costs, 1e9), np.full(costs.shape, 1.05 * 64)])
        found = padded[np.arange(len(after)), tracks - 1].sum()
        self.assertAlmostEqual(found, padded[optimize.linear_sum_assignment(padded)].sum())
        self.assertFalse(np.array_equal(tracks - 1, costs.argmin(axis=1)))

    def test_links_are_corrected_by_hand(self):
        frames = [frame((20, 20, 4), (40, 20, 4))] * 3
        self.assertEqual(
            self.track(frames, "--edit", "unlink:20,20:2")[1], [[1, 2], [1, 2], [3, 2]]
        )
        swapped = self.track(frames, "--edit", "link:20,20:40,20:1", "--edit", "link:40,20:20,20:1")
        self.assertEqual(swapped[1], [[1, 2], [2, 1], [2, 1]])
        self.assertEqual(self.cli("track", "l.tif", "-o", "o.csv")["notices"], [])
        astray = self.cli("track", "l.tif", "--edit", "link:90,70:40,20:1", "-o", "o.csv")
        self.assertIn("not applied", " ".join(astray["notices"]))

    def test_one_picture_has_no_tracks(self):
        name = self.array("l.nrrd", frame((20, 20, 4)))
        self.assertIn("one time point", self.refusal("track", name, "-o", "o.csv"))


if __name__ == "__main__":
    main()
