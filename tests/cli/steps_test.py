"""Every step is a command, and a task runs as the window starts it."""

import html
import json
import os
import re
from pathlib import Path

import numpy as np
import tifffile
from case import main
from image_case import ImageCase
from scipy import ndimage

MANUAL = Path(__file__).parents[2] / "docs" / "steps.md"


def cells(nuclei, spots):
    """Squares in the first channel, and smaller ones on them in the second."""
    image = np.random.default_rng(1).integers(5, 15, (2, 30, 100)).astype(np.uint8)
    for i in range(nuclei):
        image[0, 8:20, 5 + 20 * i : 17 + 20 * i] += 150
    for i in range(spots):
        image[1, 12:16, 9 + 20 * i : 13 + 20 * i] += 100
    return image


class Steps(ImageCase):
    def stack(self, name, image, names=("DAPI", "Golgi")):
        (self.folder / name).parent.mkdir(exist_ok=True)
        about = {"axes": "CYX", "Channel": {"Name": list(names)}}
        tifffile.imwrite(self.folder / name, image, ome=True, metadata=about)
        return name

    def test_every_step_of_the_manual_is_a_command(self):
        cells_of_ids = re.findall(r"^\|[^|]+\| (`[^|]+`) \|", MANUAL.read_text(), re.MULTILINE)
        ids = re.findall(r"`(\w+)`", " ".join(cells_of_ids))
        self.assertGreater(len(ids), 40)
        pass_transforms_on = {"transform_file", "transform_mask", "transform_points"}
        for name in set(ids) - {"editmask", "editlabels"} - pass_transforms_on:
            self.assertIn(f"voxcaliper-cli {name} ", self.call(name, "--help").stdout.decode())

    def test_a_filter_is_a_command(self):
        image = cells(3, 2)
        self.stack("c.tif", image)
        self.cli("median", "c.tif", "--channel", 1, "--radius", 1.5, "-o", "m.tif")
        expected = ndimage.median_filter(image[1], 3, mode="nearest")
        np.testing.assert_array_equal(self.voxels("m.tif"), expected)
        self.cli("crop", "c.tif", "--first-x", 4, "--last-x", 9, "-o", "k.tif")
        np.testing.assert_array_equal(self.voxels("k.tif"), image[:, :, 4:10])

    def test_hand_work_is_a_flag(self):
        image = cells(3, 2)
        self.stack("c.tif", image)
        keys = self.cli("region", "c.tif", "--edit", "rectangle:4.5,7.5:16.5,19.5", "-o", "r.csv")
        self.assertAlmostEqual(keys["region_1_mean"], image[0, 8:20, 5:17].mean())
        words = ["split", "c.tif", "--channel", 0, "--threshold", 80, "-o", "s.tif"]
        self.assertEqual(self.cli(*words, "--edit", "delete:30,12")["count"], 2)
        self.assertEqual(set(np.unique(self.voxels("s.tif"))), {0, 1, 3})
        self.assertEqual(self.call(*words, "--edit", "delete:30").returncode, 2)
        self.assertIn("delete", self.call(*words, "--edit", "erase:30,12").stderr.decode())

    def test_the_thickness_task_and_the_command_agree(self):
        rough = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(20, 30, 30)), 1.2)
        self.nrrd("bone.nrrd", (rough * 1000).astype(np.int16))
        command = self.cli("thickness", "bone.nrrd", "--threshold", "auto", "-o", "t.nrrd")
        task = self.cli("run", "--task", "thickness", "bone.nrrd", "-o", "out")
        self.assertEqual(task["mean"], command["mean"])

    def test_a_folder_is_measured_in_the_channel_of_a_name(self):
        self.stack("in/a.tif", cells(3, 2))
        self.stack("in/b.tif", cells(4, 1)[::-1], ("Golgi", "DAPI"))
        self.cli("run", "--task", "split", "in", "--set", "structure.channel=Golgi", "-o", "out")
        self.assertEqual([row["count"] for row in self.rows("out/summary.csv")], ["2", "1"])

    def test_results_take_the_names_of_their_steps(self):
        self.stack("in/a.tif", cells(3, 2))
        self.cli("run", "--task", "split", "in", "-o", "first", "--save-project", "p.voxcal")
        project = json.loads((self.folder / "p.voxcal").read_text())
        project["steps"][-1]["name"] = "../Nuclei <b>"
        (self.folder / "p.voxcal").write_text(json.dumps(project))
        self.cli("run", "p.voxcal", "in", "-o", "out")
        self.assertEqual(self.rows("out/summary.csv")[0]["Nuclei_b.count"], "3")
        self.assertEqual(len(self.rows("out/results/a.tif/Nuclei_b.objects.csv")), 3)
        report = (self.folder / "out/report.html").read_text()
        self.assertIn("Count (../Nuclei <b>)", html.unescape(report))
        self.assertNotIn("Nuclei <b>", report)

    def test_split_keeps_apart_the_labels_of_a_map(self):
        labels = np.zeros((20, 30), np.uint8)
        labels[4:16, 4:10], labels[4:16, 10:16] = 1, 2
        self.nrrd("nuclei.nrrd", labels)
        self.assertEqual(self.cli("run", "--task", "split", "nuclei.nrrd", "-o", "o")["count"], 2)
        words = ["run", "--task", "split", "nuclei.nrrd", "--set", "structure.from=labels"]
        self.assertEqual(self.cli(*words, "-o", "o")["count"], 1)

    def test_a_task_is_resumed_until_its_calibration_changes(self):
        self.stack("in/a.tif", cells(3, 2))
        words = ["run", "--task", "split", "in", "--resume", "-o", "out"]
        self.cli(*words)
        self.assertEqual(self.cli(*words)["resumed"], 1)
        keys = self.cli(*words, "--spacing", "2,2", "--unit", "um")
        self.assertEqual((keys["resumed"], keys["mean_volume_unit"]), (0, "um²"))

    def test_a_name_that_is_not_utf8_is_measured(self):
        self.stack(os.fsdecode(b"in/caf\xe9.tif"), cells(3, 2))
        self.assertEqual(self.cli("run", "--task", "split", "in", "-o", "out")["count"], 3)


if __name__ == "__main__":
    main()
