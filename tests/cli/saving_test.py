"""What a saved project keeps, what it leaves out, and how it finds its files again."""

import hashlib
import json

from case import main
from dishes import StudyCase

EDIT = {"step": "count", "action": "add", "points": [[150, 24, 0]], "radius": 6}
UID = "2.25.31415926"


class Saving(StudyCase):
    def test_hand_work_is_not_replaced(self):
        self.dish("a.png", 1)
        box = {"category": "1", "rings": ["1 1 4 1 4 3 1 3"]}
        classes = {"categories": [{"id": "1", "name": "cell"}]}
        for work in (
            {"edits": [EDIT]},
            {"rulers": [{"from": [0, 0, 0], "to": [3, 4, 0]}]},
            {"labels": {"size": [192, 48, 1], "objects": [box]}},
        ):
            self.path("p.voxcal").unlink(missing_ok=True)
            self.tune("a.png")
            self.tune("a.png", radii=(4, 12))
            self.path("plain.voxcal").write_bytes(self.path("p.voxcal").read_bytes())
            self.change_project(
                lambda p, w=work: (p["items"][0].update(w), p.update(classes=classes))
            )
            stored = self.path("p.voxcal").read_bytes()
            for call in (
                ["circles", "a.png", "-o", "new.csv"],
                ["info", "a.png"],
                ["run", "plain.voxcal", "-o", "new"],
                ["sweep", "a.png", "-o", "new.csv"],
            ):
                self.assertIn("would be lost", self.refusal(*call, "--save-project", "p.voxcal"))
                self.assertEqual(self.path("p.voxcal").read_bytes(), stored)
                self.assertEqual(list(self.folder.glob("new*")), [])
            sweep = ["sweep", "p.voxcal", "-o", "s.csv", "--vary", "circles.max-radius=11,12"]
            for call in (["run", "p.voxcal", "-o", "out"], sweep):
                self.cli(*call, "--save-project", "p.voxcal")
                self.assertTrue(self.project()["items"][0][next(iter(work))])

    def test_corrections_follow_an_image_that_has_moved_among_the_inputs(self):
        self.dish("old/a.png", 1)
        self.tune("old/a.png")
        self.change_project(lambda project: project["items"][0].update(edits=[EDIT]))
        self.path("old").rename(self.path("new"))
        self.dish("new/other/a.png", 3)
        self.cli("run", "p.voxcal", "new", "-o", "out")
        self.assertEqual(self.column("count"), {"a.png": "2", "other/a.png": "3"})

    def test_no_uid_is_stored_and_an_old_projects_still_finds_its_series(self):
        self.dicom_cube(lambda z: f"ct/a{z}.dcm", UID)
        words = ["--threshold", 0.5, "-o", "d.nrrd", "--save-project", "p.voxcal"]
        self.cli("distance", "ct", *words)
        self.as_format_2()
        self.change_project(lambda p: p["items"][0]["sources"][0].update(series_id=f"{UID}/0"))
        self.dicom_cube(lambda z: f"ct/b{z}.dcm", "2.25.1")
        self.assertEqual(self.cli("run", "p.voxcal", "-o", "out/own")["voxels"], 512)
        self.cli("run", "p.voxcal", "ct", "-o", "out/all", "--save-project", "out/all.voxcal")
        self.cli("run", "p.voxcal", "-o", "out/own", "--save-project", "out/own.voxcal")
        for path in self.path("out").rglob("*"):
            self.assertNotIn(UID, str(path))
            self.assertFalse(path.is_file() and UID.encode() in path.read_bytes(), path)

    def test_detection_files_are_hashed_and_found_again(self):
        self.dish("data/images/a.png", 1)
        box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 4, 4]}
        truth = {
            "images": [{"id": 1, "file_name": "a.png", "width": 192, "height": 48}],
            "categories": [{"id": 1, "name": "cell"}],
            "annotations": [box | {"id": 1}],
        }
        self.path("data/truth.json").write_text(json.dumps(truth))
        self.path("data/found.json").write_text(json.dumps([box | {"score": 0.9}]))
        files = ["data/found.json", "--truth", "data/truth.json", "--images", "data/images"]
        self.cli("sweep", *files, "-o", "s.csv", "--save-project", "p.voxcal")
        for key, name in (("results", "found"), ("truth", "truth")):
            digest = hashlib.sha256(self.path(f"data/{name}.json").read_bytes()).hexdigest()
            self.assertEqual(self.project()["detections"][f"{key}_sha256"], digest)

        self.path("data").rename(self.path("moved"))
        run = ["run", "p.voxcal", "-o", "out"]
        self.assertIn("--locate", self.refusal(*run))
        printed = self.cli(*run, "--locate", "moved", "--save-project", "p.voxcal")
        self.assertEqual((printed["hits"], printed["notices"]), (1, []))
        self.path("moved/found.json").write_text(json.dumps([box | {"score": 0.8}]))
        self.assertIn('"found.json" has changed', self.cli(*run)["notices"][0])

        self.change_project(lambda project: project["detections"].update(truth=None))
        self.assertIn("curve.csv", self.visible_files())
        self.cli(*run)
        self.assertNotIn("curve.csv", self.visible_files())


main()
