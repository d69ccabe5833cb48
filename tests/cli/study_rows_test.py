"""Which files of a folder are a study's inputs, and what their rows say."""

import os

import numpy as np
import tifffile
from case import main
from dishes import StudyCase
from PIL import Image

DISTANCE = ["--threshold", 0.5, "-o", "d.nrrd", "--save-project", "p.voxcal"]


class StudyRows(StudyCase):
    def test_a_row_has_its_notices(self):
        Image.fromarray(np.eye(8, dtype=np.uint8)).save(self.path("in/a.png"))
        Image.fromarray(np.zeros((8, 8), np.uint8)).save(self.path("in/b.png"))
        self.cli("distance", "in/a.png", *DISTANCE)
        self.cli("run", "p.voxcal", "in", "-o", "out")
        self.assertEqual(self.column("notices")["a.png"], "")
        self.assertIn("mask is empty", self.column("notices")["b.png"])

    def test_aligning_without_landmarks_fails_the_row(self):
        for name in ("a", "b"):
            Image.fromarray(np.eye(8, dtype=np.uint8)).save(self.path(f"in/{name}.png"))
        self.cli("distance", "in/a.png", *DISTANCE)

        def align(project):
            inputs = {"mask": "threshold.mask", "scan": "image"}
            project["steps"].append({"id": "align", "operation": "align", "inputs": inputs})
            project["items"][0]["edits"] = [
                {"step": "align", "action": "landmark", "points": [[x, 0, 0], [x + 1, 0, 0]]}
                for x in (0, 5)
            ]

        self.change_project(align)
        self.assertIn("landmarks", self.refusal("run", "p.voxcal", "in", "-o", "out"))
        self.assertEqual(self.column("pairs"), {"a.png": "2", "b.png": ""})

    def test_files_of_other_formats_are_named(self):
        self.dish("in/a.png", 1)
        self.tune("in/a.png")
        for name in ("b.gif", "more/c.heic", "notes.txt"):
            self.path(f"in/{name}").write_bytes(b"GIF89a" + bytes(200))
        (notice,) = self.cli("run", "p.voxcal", "in", "-o", "out")["notices"]
        self.assertRegex(notice, 'b.gif", "in/more/c.heic".$')
        self.assertIn("b.gif", self.path("out/report.html").read_text())
        self.assertIn("c.heic", self.refusal("run", "p.voxcal", "in/more", "-o", "out"))

    def test_only_what_a_study_wrote_is_skipped(self):
        self.dish("in/day/a.png", 1)
        self.tune("in/day/a.png")
        self.cli("run", "p.voxcal", "-o", "in/day")
        self.dish("in/results/mine.png", 2)
        for _ in range(2):
            self.cli("run", "p.voxcal", "in", "-o", "in")
            self.assertEqual(
                self.column("count", "in"), {"day/a.png": "1", "results/mine.png": "2"}
            )
        self.cli("run", "p.voxcal", "in/results/day", "-o", "out")
        self.assertEqual(list(self.column("status")), ["overlay.png"])

    def test_a_series_in_several_folders_is_one_input(self):
        self.dicom_cube(lambda z: f"ct/a/{z // 6}/{z}.dcm", "2.25.1")
        self.dish("a.png", 1)
        self.cli("distance", "a.png", *DISTANCE)
        self.cli("run", "p.voxcal", "ct", "-o", "out", "--save-project", "all.voxcal")
        self.assertEqual(self.column("voxels"), {"a": "512"})
        self.assertEqual(self.cli("run", "all.voxcal", "-o", "again")["voxels"], 512)

    def test_answers_reach_every_input_and_are_part_of_the_recipe(self):
        for folder, numbers in (("a", range(6)), ("b", (0, 1, 2, 5, 6, 7))):
            for z in numbers:
                tifffile.imwrite(self.path(f"in/{folder}/s{z}.tif"), np.eye(4, dtype=np.uint8))
        self.cli("distance", "in/a", "--spacing", "1,1,1", "--unit", "mm", *DISTANCE)
        run = ["run", "p.voxcal", "in", "-o", "out", "--resume", "--spacing", "1,1,1"]
        run += ["--unit", "mm"]
        self.assertIn("--gaps", self.refusal(*run))
        self.cli(*run, "--gaps", "close")
        self.assertEqual(self.column("voxels"), {"a": "24", "b": "24"})
        self.cli(*run, "--gaps", "interpolate")
        self.assertEqual(self.column("voxels"), {"a": "24", "b": "32"})
        self.change_project(lambda p: p["items"][0]["sources"][0].update(answers={"gaps": "close"}))
        self.cli(*run)
        self.assertEqual(self.column("voxels"), {"a": "24", "b": "24"})

    def test_names_that_are_not_utf8_are_stored_and_stay_apart(self):
        names = [os.fsdecode(name) for name in (b"in/caf\xe8.png", b"in/caf\xe9.png")]
        for count, name in enumerate(names, 1):
            self.dish(name, count)
        self.tune(names[1])
        self.assertEqual(self.cli("run", "p.voxcal", "-o", "own")["count"], 2)
        self.cli("run", "p.voxcal", "in", "-o", "out", "--save-project", "all.voxcal")
        self.cli("run", "all.voxcal", "-o", "again")
        for folder in ("out", "again"):
            wanted = {r"caf\xE8.png": "1", r"caf\xE9.png": "2"}
            self.assertEqual(self.column("count", folder), wanted)
            self.assertIn(r"caf\xE9.png", self.path(f"{folder}/report.html").read_text())


main()
