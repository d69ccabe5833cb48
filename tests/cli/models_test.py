"""Saved models: the classifier on other images and folders, and files that are no models."""

import json
import struct
from pathlib import Path

import numpy as np
import tifffile
from case import Case, main

NETWORK = Path(__file__).parents[2] / "resources/models/nuclei.voxmodel"
Y, X = np.mgrid[:64, :80]
TRAIN = ("classify", "in/a.tif", "--strokes", "strokes.tif", "-o", "a.tif")


def picture(x):
    inside = np.hypot(X - x, Y - 30) < 14
    return np.random.default_rng(x).normal(300 + 500 * inside, 30).astype(np.uint16)


class ModelsTest(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "in").mkdir()
        for name, x in (("a", 25), ("b", 50)):
            tifffile.imwrite(self.folder / f"in/{name}.tif", picture(x))
        strokes = np.zeros(X.shape, np.uint8)
        strokes[30] = strokes[:, 25] = 1
        strokes[(strokes > 0) & (np.hypot(X - 25, Y - 30) < 14)] = 2
        tifffile.imwrite(self.folder / "strokes.tif", strokes)

    def test_a_saved_classifier_gives_the_same_classes_and_runs_on_a_folder(self):
        trained = self.cli(*TRAIN, "--save-model", "m.voxmodel", "--probability", "p.tif")
        self.assertAlmostEqual(trained["class_2_area"], 609, delta=30)
        self.cli("classify", "in/a.tif", "--model", "m.voxmodel", "-o", "again.tif")
        first, again, share = (
            tifffile.imread(self.folder / f"{n}.tif") for n in ("a", "again", "p")
        )
        np.testing.assert_array_equal(first, again)
        np.testing.assert_array_equal(first == 2, share > 0.5)
        self.cli(
            "run", "--task", "classify", "in", "--set", "classify.model=m.voxmodel", "-o", "out"
        )
        areas = [float(row["class_2_area"]) for row in self.rows("out/summary.csv")]
        self.assertEqual(areas[0], trained["class_2_area"])
        self.assertAlmostEqual(areas[1], 609, delta=30)

    def test_a_batch_learns_from_the_projects_strokes_and_notices_new_ones(self):
        edits = ["--edit", "class-1:2,55:70,55:70,5:2", "--edit", "class-2:14,30:36,30:2"]
        self.cli("classify", "in/a.tif", *edits, "-o", "a.tif", "--save-project", "p.voxcal")
        batch = ("run", "p.voxcal", "in/b.tif", "-o", "out", "--resume")
        self.cli(*batch)
        self.assertGreater(float(self.rows("out/summary.csv")[0]["class_2_area"]), 500)
        self.assertEqual(self.cli(*batch)["resumed"], 1)
        edits += ["--edit", "class-1:42,20:42,40"]
        self.cli("classify", "in/a.tif", *edits, "-o", "a.tif", "--save-project", "p.voxcal")
        self.assertEqual(self.cli(*batch)["resumed"], 0)

    def test_strokes_hold_for_every_time_point(self):
        movie = np.stack([picture(25), picture(50)])
        tifffile.imwrite(self.folder / "t.tif", movie, imagej=True, metadata={"axes": "TYX"})
        edits = ["--edit", "class-1:2,55:70,55:70,5:2", "--edit", "class-2:14,30:36,30:2"]
        self.cli("classify", "t.tif", *edits, "-o", "a.tif", "--save-project", "p.voxcal")
        project = json.loads((self.folder / "p.voxcal").read_text())
        for edit in project["items"][0]["edits"]:
            edit["time"] = 0
        project["items"][0]["sources"][0]["time"] = 1
        (self.folder / "p.voxcal").write_text(json.dumps(project))
        self.assertLess(abs(self.cli("run", "p.voxcal", "-o", "out")["class_2_area"] - 700), 200)

    def test_another_kind_of_image_is_refused(self):
        self.cli(*TRAIN, "--save-model", "m.voxmodel")
        tifffile.imwrite(self.folder / "c.tif", np.zeros((9, 9, 3), np.uint8))
        message = self.refusal("classify", "c.tif", "--model", "m.voxmodel", "-o", "o.tif")
        self.assertIn("a 16-bit 2D image of 1 channel, and this is an 8-bit 2D image of 3", message)
        self.assertIn("two classes", self.refusal("classify", "c.tif", "-o", "o.tif"))

    def test_the_network_may_come_from_a_file(self):
        self.assertEqual(
            self.cli("nuclei", "in/a.tif", "--model", NETWORK, "-o", "o.tif")["count"], 1
        )

    def test_damaged_and_foreign_files_are_refused_by_name(self):
        self.cli(*TRAIN, "--save-model", "forest.voxmodel")
        whole = NETWORK.read_bytes()
        header = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'
        for name, (content, cause) in {
            "cut.voxmodel": (whole[:-100], "damaged"),
            "header.voxmodel": (whole[:300], "damaged"),
            "flipped.voxmodel": (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "damaged"),
            "empty.voxmodel": (b"", "not a Voxcaliper model"),
            "weights.h5": (b"\x89HDF\r\n\x1a\n" + bytes(99), "not a Voxcaliper model"),
            "other.safetensors": (struct.pack("<Q", len(header)) + header + bytes(4), "not a Vox"),
            "forest.voxmodel": (None, "classifier"),
            "absent.voxmodel": (None, "No such file"),
        }.items():
            with self.subTest(name):
                if content is not None:
                    (self.folder / name).write_bytes(content)
                message = self.refusal("nuclei", "in/a.tif", "--model", name, "-o", "o.tif")
                self.assertIn(name, message)
                self.assertIn(cause, message)
        self.assertIn(
            "nuclei", self.refusal("classify", "in/a.tif", "--model", NETWORK, "-o", "o.tif")
        )
        self.assertFalse((self.folder / "o.tif").exists())


if __name__ == "__main__":
    main()
