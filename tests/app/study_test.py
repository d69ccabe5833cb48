"""Runs studies on generated images with known answers. Usage: study_test.py CLI DATA"""

import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from html.parser import HTMLParser
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image

CLI = sys.argv[1]
IMAGES = int(os.environ.get("VOXCALIPER_STUDY_IMAGES", "60"))


def discs(count):
    """Of radius 8, at x = 16, 46 and so on."""
    y, x = np.ogrid[:48, :192]
    cover = sum(np.clip(8.5 - np.hypot(x - 16 - 30 * i, y - 24), 0, 1) for i in range(count))
    return (40 + 160 * cover).round().astype(np.uint8)


def cube(side):
    volume = np.zeros((16, 16, 16), np.uint8)
    volume[(slice(8 - side // 2, 8 + side // 2),) * 3] = 1
    return volume


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


class StudyTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.save("in/1.png", 1)
        words = ["--min-radius", 5, "--max-radius", 12, "--save-project", "p.voxcal"]
        self.cli("circles", "in/1.png", "-o", "1.csv", *words)

    def path(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def save(self, name, count):
        Image.fromarray(discs(count)).save(self.path(name))

    def save_volume(self, name, volume, spacing=1):
        image = nibabel.Nifti1Image(volume, np.diag([spacing] * 3 + [1]))
        image.header.set_xyzt_units("mm")
        image.to_filename(self.path(name))

    def save_dicom(self, name, pixels, series, z=0):
        image = pydicom.Dataset()
        image.SOPClassUID, image.Modality = pydicom.uid.CTImageStorage, "CT"
        image.SeriesInstanceUID, image.PatientName = f"2.25.{series}", "Secret"
        image.ImagePositionPatient, image.PixelSpacing = [0, 0, z], [1, 1]
        image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        image.set_pixel_data(pixels, "MONOCHROME2", 8)
        image.save_as(self.path(name), enforce_file_format=True)

    def cli(self, *words, status=0):
        done = subprocess.run(
            [CLI, *map(str, words), "--json"], cwd=self.folder, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.errors = done.stderr.decode(errors="replace")
        return json.loads(done.stdout or "{}")

    def column(self, key, folder="out"):
        with (self.folder / folder / "summary.csv").open() as file:
            return {row["input"]: row[key] for row in csv.DictReader(file)}

    def results(self, folder):
        """The files that users see."""
        paths = (path for path in (self.folder / folder).rglob("[!.]*") if path.is_file())
        return {path.relative_to(self.folder / folder): path.read_bytes() for path in paths}

    def change_project(self, change):
        project = json.loads(self.path("p.voxcal").read_text())
        change(project)
        self.path("p.voxcal").write_text(json.dumps(project))

    def test_a_study_survives_a_kill_and_matches_its_shards(self):
        counts = {f"{i}.png": 1 + (i - 1) % 6 for i in range(1, IMAGES + 1)}
        for name, count in counts.items():
            self.save(f"in/{name}", count)
        self.path("in/7.png").write_bytes(self.path("in/7.png").read_bytes()[:90])

        with subprocess.Popen([CLI, "run", "p.voxcal", "in", "-o", "out"], cwd=self.folder) as run:
            while not (self.folder / f"out/results/{IMAGES // 3}.png").exists():
                self.assertIsNone(run.poll())
                time.sleep(0.001)
            run.kill()
        self.assertFalse(self.path("out/summary.csv").exists())
        first = self.path("out/results/1.png/count.objects.csv").stat()
        printed = self.cli("run", "p.voxcal", "in", "-o", "out", "--resume", status=1)
        self.assertEqual((printed["inputs"], printed["failed"]), (IMAGES, 1))
        self.assertIn(printed["resumed"], range(IMAGES // 3 - 2, IMAGES - 1))
        self.assertEqual(
            self.path("out/results/1.png/count.objects.csv").stat().st_ino, first.st_ino
        )
        self.assertIn("7.png", self.errors)
        wanted = [(name, "" if name == "7.png" else str(count)) for name, count in counts.items()]
        self.assertEqual(list(self.column("count").items()), wanted)
        self.assertIn("cut short", self.column("status")["7.png"])

        for k in (1, 2, 3):
            words = ["--shard", f"{k}/3", "--threads", k]
            self.cli("run", "p.voxcal", "in", "-o", f"s{k}", *words, status=int(k == 1))
        self.assertEqual(list(self.column("count", "s2")), list(counts)[1::3])
        self.cli("merge", "s3", "s1", "s2", "-o", "merged", status=1)
        self.assertTrue(self.results("merged") == self.results("out"))

    def test_resuming_redoes_only_what_changed(self):
        for i in (2, 3, 4):
            self.save(f"in/{i}.png", i)
        run = ["run", "p.voxcal", "in", "-o", "in/out", "--resume"]
        self.assertEqual(self.cli(*run)["resumed"], 0)
        self.assertEqual(self.cli(*run)["resumed"], 4)
        self.save("in/0.png", 6)
        self.save("in/2.png", 5)
        self.path("in/out/results/3.png/overlay.png").unlink()
        self.assertEqual(self.cli(*run)["resumed"], 2)
        self.assertEqual(list(self.column("count", "in/out").values()), list("61534"))
        self.assertEqual(self.cli(*run, "--set", "circles.max-radius=6")["resumed"], 0)
        self.assertEqual(set(self.column("count", "in/out").values()), {"0"})

        self.path("in/4.png").write_bytes(b"")
        self.path("in/out/results/4.png/.voxcaliper-0badf00d.png").write_text("half")
        self.path("in/out/results/4.png/notes.txt").write_text("mine")
        self.cli("run", "p.voxcal", *sorted(self.path("in").iterdir()), "-o", "in/out", status=1)
        left = {path.name for path in self.path("in/out/results/4.png").iterdir()}
        self.assertEqual(left, {"notes.txt", ".voxcaliper-result-1"})

    def test_a_folder_with_results_in_it_is_still_an_input(self):
        self.cli("run", "p.voxcal", "in", "-o", "in")
        self.cli("run", "p.voxcal", "-o", "in/own")
        self.cli("run", "p.voxcal", ".", "-o", "out")
        self.assertEqual(self.column("count"), {"1.png": "1"})

    def test_inputs_take_the_projects_series(self):
        for name, counts in (("a", (1, 2)), ("b", (3, 4))):
            with tifffile.TiffWriter(self.path(f"t/{name}.ome.tif")) as file:
                for count in counts:
                    file.write(discs(count))
        self.cli(
            "circles", "t/a.ome.tif", "--series", 1, "-o", "a.csv", "--save-project", "t.voxcal"
        )
        self.cli("run", "t.voxcal", "t", "-o", "out")
        self.assertEqual(list(self.column("count").values()), ["2", "4"])
        self.assertIn("series 1, circles.min-radius=", self.path("out/report.html").read_text())

    def test_merging_refuses_what_is_not_one_whole_study(self):
        self.save("in/2.png", 2)
        self.cli("run", "p.voxcal", "in", "-o", "a", "--shard", "1/2")
        self.cli(
            "run", "p.voxcal", "in", "-o", "b", "--shard", "2/2", "--set", "circles.max-radius=11"
        )
        self.cli("run", "p.voxcal", "in/2.png", "-o", "c")
        for folders, cause in (
            (["a"], '1 of the 2 inputs, the first being number 2, "2.png"'),
            (["a", "b"], "other settings"),
            (["a", "c"], "other inputs"),
            (["a", "in"], "not the results folder of a batch"),
        ):
            self.cli("merge", *folders, "-o", "merged", status=1)
            self.assertIn(cause, self.errors)
        self.assertFalse(self.path("merged").exists())
        for shard in ("0/2", "3/2", "1", "1/2x", "-1/2"):
            self.cli("run", "p.voxcal", "in", "-o", "a", f"--shard={shard}", status=2)

        self.cli("run", "p.voxcal", "in", "-o", "a", "--shard", "2/2")
        self.cli("merge", "a", "-o", "a")
        self.assertEqual(self.column("count", "a"), {"1.png": "1", "2.png": "2"})
        self.save("in/2.png", 5)
        self.cli("run", "p.voxcal", "in", "-o", "b", "--shard", "2/2")
        self.cli("merge", "a", "b", "-o", "merged")
        self.assertEqual(self.column("count", "merged"), {"1.png": "1", "2.png": "5"})

    def test_corrections_stay_with_their_image_and_equal_names_apart(self):
        edit = {"step": "count", "action": "add", "points": [[150, 24, 0]], "radius": 6}
        self.change_project(lambda project: project["items"][0].update(edits=[edit]))
        shutil.copy(self.path("in/1.png"), self.path("other/1.png"))
        self.cli("run", "p.voxcal", "in", "other", "in/1.png", "-o", "out")
        self.assertEqual(self.column("count"), {"in/1.png": "2", "other/1.png": "1"})
        table = self.path("out/results/other/1.png/count.objects.csv")
        self.assertEqual(table.read_bytes(), self.path("1.csv").read_bytes())

        self.save("in/1.png", 3)
        for _ in range(2):
            printed = self.cli("run", "p.voxcal", "in", "-o", "out", "--save-project", "p.voxcal")
            self.assertEqual(self.column("count"), {"1.png": "3"})
            self.assertIn("not applied", printed["notices"][-1])
        self.cli("run", "p.voxcal", "other", "-o", "out", "--save-project", "p.voxcal")
        items = json.loads(self.path("p.voxcal").read_text())["items"]
        self.assertEqual([len(item["edits"]) for item in items], [0, 1])

    def test_each_input_keeps_its_calibration(self):
        self.save_volume("v/a.nii", cube(4), 1)
        self.save_volume("v/b.nii", cube(4), 2)
        self.cli(
            "distance",
            "v/a.nii",
            "--spacing",
            "5,5,5",
            "-o",
            "d.nrrd",
            "--save-project",
            "d.voxcal",
        )
        printed = self.cli("run", "d.voxcal", "v", "-o", "out")
        self.assertEqual(self.column("max"), {"a.nii": "10", "b.nii": "4"})
        self.assertIn("calibration", printed["notices"][0])
        self.cli("run", "d.voxcal", "v", "-o", "out", "--spacing", "3,3,3", "--unit", "um")
        self.assertEqual(self.column("max"), {"a.nii": "6", "b.nii": "6"})
        printed = self.cli("run", "d.voxcal", "v/b.nii", "in", "-o", "out")
        self.assertIn("different units (mm, px)", printed["notices"][1])

    def test_pairs_go_by_their_names(self):
        for case, side in (("a", 8), ("b", 12), ("c", 0)):
            self.save_volume(f"v/{case}.nii", cube(4))
            if side:
                self.save_volume(f"v/{case}_zone.nii", cube(side))
                self.save_volume(f"w/{case}/target.nii", cube(4))
                self.save_volume(f"w/{case}/zone.nii", cube(side))
        self.save_volume("v/d_zone.nii", cube(8))
        self.cli("compare", "v/a.nii", "v/a_zone.nii", "--save-project", "c.voxcal")
        self.cli("run", "c.voxcal", "v", "-o", "out", status=1)
        self.assertIn("give 2 name patterns", self.errors)

        patterns = ["--pattern", "*.nii", "--pattern", "*_zone.nii"]
        printed = self.cli("run", "c.voxcal", *patterns, "v", "in", "-o", "out", status=1)
        dice = [2 * 4**3 / (4**3 + side**3) for side in (8, 12)]
        self.assertEqual(list(self.column("dice").values()), [*map(str, dice), "", ""])
        self.assertIn("c_zone.nii", self.column("status")["c.nii"])
        self.assertIn("no such file", self.column("status")["d.nii"])
        self.assertIn('"1.png"', printed["notices"][0])
        self.cli(
            "run",
            "c.voxcal",
            "w",
            "--pattern",
            "*/target.nii",
            "--pattern",
            "*/zone.nii",
            "-o",
            "out",
        )
        self.assertEqual(
            self.column("dice"), {"a/target.nii": str(dice[0]), "b/target.nii": str(dice[1])}
        )

    def test_a_folder_stands_for_its_series(self):
        for folder, series, side in (("p1", 1, 4), ("p2/scan", 2, 6), ("p2/scan", 3, 8)):
            for z, pixels in enumerate(cube(side)):
                self.save_dicom(f"ct/{folder}/{series}-{z}", pixels, series, z)
        self.path("ct/p3/cut.dcm").write_bytes(self.path("ct/p1/1-0").read_bytes()[:200])
        self.path("ct/notes.txt").write_text("No image.")
        self.path("ct/p1/loop").symlink_to("..")
        self.cli(
            "distance", "in/1.png", "--threshold", 0.5, "-o", "d.nrrd", "--save-project", "d.voxcal"
        )
        self.cli("run", "d.voxcal", "ct", "-o", "out", status=1)
        wanted = {"p1": "2", "p2/scan, series 0": "3", "p2/scan, series 1": "4", "p3/cut.dcm": ""}
        self.assertEqual(self.column("max"), wanted)
        self.assertFalse(any(b"Secret" in data for data in self.results("out").values()))

        shutil.copytree(self.path("ct/p1"), self.path("sites/a/before"), symlinks=True)
        shutil.copytree(self.path("ct/p1"), self.path("sites/a/after"), symlinks=True)
        last = self.path("sites/a/after/1-15")
        whole = last.read_bytes()
        last.write_bytes(whole[:200])
        self.cli("run", "d.voxcal", "sites", "-o", "out", status=1)
        self.assertEqual(self.column("max"), {"after": "", "before": "2"})
        last.write_bytes(whole)
        self.assertEqual(
            self.cli("run", "d.voxcal", "sites", "-o", "out", "--resume")["resumed"], 1
        )

    def test_dicom_files_that_stand_alone_are_a_row_each(self):
        for count in (1, 2, 3):
            self.save_dicom(f"x/{count}.dcm", discs(count), series=9 - count)
        self.save_dicom("x/4.dcm", discs(4)[:, :150].copy(), series=6)
        self.path("x/cut.dcm").write_bytes(self.path("x/1.dcm").read_bytes()[:200])
        words = ["--min-radius", 5, "--max-radius", 12, "--save-project", "p.voxcal"]
        self.cli("circles", "x/4.dcm", "-o", "4.csv", *words)
        edit = {"step": "count", "action": "add", "points": [[135, 24, 0]], "radius": 6}
        self.change_project(lambda project: project["items"][0].update(edits=[edit]))
        run = ["run", "p.voxcal", "x", "-o", "out", "--resume"]
        self.cli(*run, status=1)
        wanted = {"1.dcm": "1", "2.dcm": "2", "3.dcm": "3", "4.dcm": "5", "cut.dcm": ""}
        self.assertEqual(self.column("count"), wanted)
        self.save_dicom("x/cut.dcm", discs(6), series=1)
        self.assertEqual(self.cli(*run)["resumed"], 4)

    def test_named_files_of_one_series_are_one_input(self):
        for series, side in ((1, 4), (2, 6)):
            for z, pixels in enumerate(cube(side)):
                self.save_dicom(f"ct/{series}-{z:02}.dcm", pixels, series, z)
        self.save_dicom("ct/scout.dcm", cube(2)[8], series=3)
        words = ["--threshold", 0.5, "--spacing", "3,3,3", "--save-project", "d.voxcal"]
        self.cli("distance", "ct/2-07.dcm", "-o", "d.nrrd", *words)
        names = sorted(os.listdir(self.path("ct")))
        for folder in ("ct", "./ct/../ct"):
            self.cli("run", "d.voxcal", *(f"{folder}/{name}" for name in names[3:]), "-o", "out")
            self.assertEqual(
                self.column("max"), {"1-03.dcm": "2", "2-00.dcm": "9", "scout.dcm": "1"}
            )
            self.assertEqual(list(self.column("voxels").values()), ["64", "216", "4"])
        self.path("ct/cut.dcm").write_bytes(self.path("ct/scout.dcm").read_bytes()[:200])
        self.cli("run", "d.voxcal", "ct/cut.dcm", "ct/scout.dcm", "-o", "out", status=1)
        self.assertEqual(self.column("max"), {"cut.dcm": "", "scout.dcm": "1"})

    def test_steps_tuned_on_numbered_slices_take_folders_of_them(self):
        for name, side in (("a/s{}.tif", 4), ("b/one{}.tif", 6), ("b/two{}.tif", 8)):
            for z, pixels in enumerate(cube(side)):
                tifffile.imwrite(self.path("stacks/" + name.format(z)), pixels)
        self.save_volume("stacks/c1.nii", cube(10))
        self.save_volume("stacks/c2.nii", cube(12))
        self.save_dicom("stacks/a/scout/view.dcm", cube(2)[8], series=1)
        for number in (1, 2):
            tifffile.imwrite(
                self.path(f"stacks/v{number}.tif"), cube(2), imagej=True, metadata={"axes": "ZYX"}
            )
        words = ["--threshold", 0.5, "-o", "d.nrrd", "--save-project", "d.voxcal"]
        self.cli("distance", "stacks/b", "--series", 1, *words)
        run = ["run", "d.voxcal", "stacks", "-o", "out", "--resume"]
        self.cli(*run)
        wanted = {"a": "2", "a/scout": "1", "b, series 0": "3", "b, series 1": "4"}
        self.assertEqual(
            self.column("max"),
            wanted | {"c1.nii": "5", "c2.nii": "6", "v1.tif": "1", "v2.tif": "1"},
        )
        tifffile.imwrite(self.path("stacks/a/s16.tif"), cube(4)[0])
        self.assertEqual(self.cli(*run)["resumed"], 7)
        self.cli("sweep", "d.voxcal", "--series", 0, "-o", "s.csv", status=2)
        self.assertIn("another image", self.errors)

    def test_a_folder_is_its_whole_series_and_the_projects_channel(self):
        for z, pixels in enumerate(cube(8)):
            self.save_dicom(f"ct/{z}" if z < 8 else f"ct/rest/{z}", pixels, series=1, z=z)
            for channel, side in enumerate((4, 6)):
                tifffile.imwrite(self.path(f"t/a/s1_z{z}_c{channel}.tif"), cube(side)[z])
        words = ["--threshold", 0.5, "--series", 1, "--save-project", "d.voxcal"]
        self.cli("distance", "t/a", "-o", "d.nrrd", *words)
        self.cli("run", "d.voxcal", "ct", "t", "-o", "out")
        wanted = {"ct": "512", "t/a, series 1": "216"}
        self.assertEqual(self.column("voxels"), wanted)

    def test_a_calibration_goes_to_no_other_series_of_that_name(self):
        for z, pixels in enumerate(cube(4)):
            tifffile.imwrite(self.path(f"t/a/s{z}.tif"), pixels)
            tifffile.imwrite(self.path(f"t/a/b/s{z}.tif"), cube(6)[z, 1:])
            self.save_dicom(f"ct/m{z}", pixels, series=1, z=z)
        for scout in ("a", "z"):
            self.save_dicom(f"ct/{scout}", np.pad(cube(4)[8], 1 + (scout == "z")), series=1)
        for tuned, spacing, inputs, wanted in (
            ("t/a", "3,3,3", "t", {"a": "6", "a/b": "3"}),
            ("ct/z", "3,3", "ct", {"ct, series 0": "2", "ct/a": "2", "ct/z": "6"}),
            ("ct/m5", "3,3,3", "ct", {"ct, series 0": "6", "ct/a": "2", "ct/z": "2"}),
        ):
            words = ["--threshold", 0.5, "--spacing", spacing, "--save-project", "d.voxcal"]
            self.cli("distance", tuned, "-o", "d.nrrd", *words)
            self.cli("run", "d.voxcal", inputs, "-o", "out")
            self.assertEqual(self.column("max"), wanted)

    def test_a_sweep_takes_the_flags_of_a_projects_image_and_saves_all_of_it(self):
        self.save_volume("v.nii", cube(4))
        sweep = ["-o", "s.csv", "--vary", "threshold.level=0.4,0.5", "--save-project", "s.voxcal"]
        self.cli("sweep", "v.nii", "--task", "distance", "--set", "smooth.sigma=0", *sweep)
        project = json.loads(self.path("s.voxcal").read_text())
        digest = hashlib.sha256(self.path("v.nii").read_bytes()).hexdigest()
        self.assertEqual(project["items"][0]["sources"][0]["sha256"], digest)
        project["cameras"] = {"volume": {"position": [9, 0, 0], "focus": [0] * 3, "up": [0, 0, 1]}}
        self.path("s.voxcal").write_text(json.dumps(project))
        self.cli("sweep", "s.voxcal", "--spacing", "3,3,3", *sweep)
        rows = csv.DictReader(self.path("s.csv").read_text().splitlines())
        self.assertEqual([row["max"] for row in rows], ["6", "6"])
        saved = json.loads(self.path("s.voxcal").read_text())
        self.assertEqual(saved["cameras"]["volume"], project["cameras"]["volume"])

    def test_a_sweep_names_the_flags_that_its_input_has_no_use_for(self):
        record = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 4, 4], "score": 0.5}
        self.path("r.json").write_text(json.dumps([record]))
        for source, flag, value in (
            ("p.voxcal", "--task", "split"),
            ("p.voxcal", "--images", "in"),
            ("in/1.png", "--images", "in"),
            ("r.json", "--spacing", "2,2"),
            ("r.json", "--unit", "mm"),
            ("r.json", "--channel", 0),
            ("r.json", "--time", 0),
            ("r.json", "--series", 0),
            ("r.json", "--region", "0,0,9,9"),
        ):
            with self.subTest(source=source, flag=flag):
                sweep = ["sweep", source, "-o", "s.csv"]
                self.assertNotIn(flag, str(self.cli(*sweep)["notices"]))
                self.assertIn(flag, str(self.cli(*sweep, flag, value)["notices"]))

    def test_a_sweep_goes_back_to_a_projects_first_time_point(self):
        series = np.stack([cube(4), cube(8)])
        tifffile.imwrite(self.path("t.tif"), series, imagej=True, metadata={"axes": "TZYX"})
        words = ["--threshold", 0.5, "--time", 1, "--save-project", "d.voxcal"]
        self.cli("distance", "t.tif", "-o", "d.nrrd", *words)
        for flags, wanted in (([], "4"), (["--time", 0], "2")):
            self.cli(
                "sweep", "d.voxcal", "--vary", "threshold.level=0.4,0.5", "-o", "s.csv", *flags
            )
            rows = csv.DictReader(self.path("s.csv").read_text().splitlines())
            self.assertEqual({row["max"] for row in rows}, {wanted})

    def test_the_report_loads_only_its_overlays_and_names_stay_text(self):
        names = ["=1+1.png", '<script>"&#.png', os.fsdecode(b"caf\xe9.png")]
        for count, name in enumerate(names, 2):
            self.save(f"in/{name}", count)
        self.cli("run", "p.voxcal", "in", "-o", "out")
        self.assertEqual(
            set(self.column("count")), {"1.png", "'=1+1.png", names[1], r"caf\xE9.png"}
        )
        page = Page(self.path("out/report.html").read_text())
        self.assertIn("svg", page.tags)
        self.assertFalse({"script", "link"} & set(page.tags))
        self.assertEqual(page.tags.count("img"), 4)
        self.assertTrue(all(own.startswith("./results/") for own in page.addresses))
        self.assertIn("./results/%3Cscript%3E%22%26%23.png/overlay.png", page.addresses)
        version = subprocess.check_output([CLI, "--version"], text=True).strip()
        digest = hashlib.sha256(self.path("in/1.png").read_bytes()).hexdigest()
        for part in (names[1], version, digest, "Mean 2.5, SD 1.291, median 2.5; 4 inputs"):
            self.assertIn(part, page.text)

    def test_the_overlay_is_in_place(self):
        self.cli("run", "p.voxcal", "in", "-o", "out")
        picture = np.array(Image.open(self.path("out/results/1.png/overlay.png"))).astype(int)
        self.assertEqual(picture.shape, (128, 512, 3))
        ring = np.argwhere(picture[..., 2] - picture[..., 0] > 100)
        radii = np.hypot(*((ring + 0.5) * 192 / 512 - 0.5 - (24, 16)).T)
        self.assertGreater(len(ring), 130)
        self.assertLess(np.abs(radii - 8).max(), 0.6)

        volume = np.zeros((32, 16, 9), np.uint8)
        volume[24:30, 10:14, 7] = 1  # To the patient's right and front, in one slice.
        self.save_volume("v.nii", volume)
        self.cli("components", "v.nii", "-o", "c.nrrd", "--save-project", "c.voxcal")
        self.cli("run", "c.voxcal", "-o", "out")
        rows, columns = np.nonzero(np.array(Image.open(self.path("out/overlay.png"))).any(axis=2))
        self.assertEqual((columns.min(), columns.max(), rows.min(), rows.max()), (32, 127, 32, 95))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True, verbosity=2)
