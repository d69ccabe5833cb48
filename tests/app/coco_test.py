"""Has pycocotools read what rasterize and vectorize write. Usage: coco_test.py CLI DATA"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import nibabel
import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from scipy import ndimage

CLI = sys.argv[1]
DATA = Path(os.environ.get("VOXCALIPER_DATA", sys.argv[2])) / "coco"


def random_labels(seed, shape):
    """Patches with holes and islands, under labels that are not consecutive."""
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.random((4, *shape)), (0, *[seed % 4] * len(shape)))
    return np.array([0, 3, 40, 1000], np.uint16)[field.argmax(axis=0)]


class CocoTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def cli(self, *words, status=0):
        done = subprocess.run(
            [CLI, *map(str, words), "--json"], cwd=self.folder, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout) if status == 0 else done.stderr.decode()

    def picture(self, name):
        return np.array(Image.open(self.folder / name))

    def test_masks_survive_every_encoding(self):
        encodings = set()
        for seed in range(12):
            labels = random_labels(seed, (37, 53))
            Image.fromarray(labels).save(self.folder / "l.png")
            for encoding in ("auto", "polygon", "rle"):
                printed = self.cli("vectorize", "l.png", "-o", "l.json", "--as", encoding)
                self.assertEqual(printed["min_overlap"], 1)
                coco = COCO(self.folder / "l.json")
                for label, record in zip((3, 40, 1000), coco.dataset["annotations"], strict=True):
                    np.testing.assert_array_equal(coco.annToMask(record), labels == label)
                    runs = coco.annToRLE(record)
                    self.assertEqual(record["area"], coco_mask.area(runs))
                    self.assertEqual(record["bbox"], coco_mask.toBbox(runs).tolist())
                    self.assertEqual((record["iscrowd"], record["label"]), (0, label))
                    encodings.add((encoding, type(record["segmentation"])))
            self.cli("rasterize", "l.json", "-o", "back.png")
            np.testing.assert_array_equal(
                np.array([0, 3, 40, 1000])[self.picture("back.png")], labels
            )
        self.assertEqual(
            encodings, {("auto", list), ("auto", dict), ("polygon", list), ("rle", dict)}
        )

    def test_simplified_polygons_report_their_overlap(self):
        y, x = np.ogrid[:80, :90]
        disc = np.hypot(x - 40, y - 38) < 30
        Image.fromarray(disc.astype(np.uint8)).save(self.folder / "d.png")
        printed = self.cli("vectorize", "d.png", "-o", "d.json", "--tolerance", 2)
        coco = COCO(self.folder / "d.json")
        rough = coco.annToMask(coco.anns[1]) > 0
        self.assertLess(len(coco.anns[1]["segmentation"][0]), 40)
        self.assertAlmostEqual(printed["min_overlap"], (rough & disc).sum() / (rough | disc).sum())

    def test_a_volume_is_a_record_a_slice(self):
        labels = random_labels(2, (11, 9, 5))
        affine = np.diag([0.5, 0.7, 2, 1])
        nibabel.Nifti1Image(labels, affine).to_filename(self.folder / "v.nii")
        self.cli("vectorize", "v.nii", "-o", "v.json")
        coco = COCO(self.folder / "v.json")
        stacked = np.zeros_like(labels)
        for record in coco.dataset["annotations"]:
            value = (0, 3, 40, 1000)[record["instance_id"]]
            stacked[..., coco.imgs[record["image_id"]]["slice"]] += value * coco.annToMask(
                record
            ).T.astype(np.uint16)
        np.testing.assert_array_equal(stacked, labels)
        self.cli("rasterize", "v.json", "-o", "back.nii")
        np.testing.assert_allclose(nibabel.load(self.folder / "back.nii").affine, affine, atol=1e-6)

    def test_one_object_and_its_box_mask(self):
        good = {"id": 5, "image_id": 2, "category_id": 1, "segmentation": [[1, 1, 9, 1, 1, 5]]}
        images = [{"id": i, "width": 12, "height": 8} for i in (1, 2)]
        annotations = [{**good, "id": 4, "segmentation": [[1, 1, 2, 2]]}, good]
        file = {"images": images, "annotations": annotations, "categories": [{"id": 1}]}
        (self.folder / "a.json").write_text(json.dumps(file))
        printed = self.cli(
            "rasterize", "a.json", "-o", "m.png", "--annotation", 5, "--box-size", 14
        )
        self.assertIn("id 4", printed["notices"][0])
        expected = coco_mask.frPyObjects([[0, 0, 14, 0, 0, 14]], 14, 14)[0]
        np.testing.assert_array_equal(self.picture("m.png"), coco_mask.decode(expected))
        self.cli("rasterize", "a.json", "-o", "none.png", "--image", 1)
        self.assertEqual(self.picture("none.png").tolist(), [[0] * 12] * 8)
        self.assertIn("--image", self.cli("rasterize", "a.json", "-o", "m.png", status=1))
        self.assertIn(
            "no image 3", self.cli("rasterize", "a.json", "-o", "m.png", "--image", 3, status=1)
        )
        self.assertIn("is an input", self.cli("rasterize", "a.json", "-o", "a.json", status=1))

    @unittest.skipUnless(DATA.exists(), "the public data is not here")
    def test_public_annotations_equal_pycocotools(self):
        for name in ("instances_val2017_subset.json", "detections/person_ground_truth.json"):
            self.cli("rasterize", DATA / name, "-o", "runs.json")
            coco = COCO(DATA / name)
            for record in coco.dataset["annotations"]:
                runs = coco.annToRLE(record)
                record["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
            self.assertEqual(json.loads((self.folder / "runs.json").read_text()), coco.dataset)
        results = DATA / "detections/fakesegm_results_first60.json"
        self.cli("rasterize", results, "-o", "runs.json")
        self.assertEqual(
            json.loads((self.folder / "runs.json").read_text()), json.loads(results.read_text())
        )

    @unittest.skipUnless(DATA.exists(), "the public data is not here")
    def test_public_labelme_and_yolo_equal_pycocotools(self):
        labelme = DATA / "labelme/apc2016_obj3.json"
        shapes = json.loads(labelme.read_text())["shapes"]
        cases = [([labelme], [np.ravel(shape["points"]).tolist() for shape in shapes], (907, 1210))]
        for text in (DATA / "yolo/polygons").iterdir():
            image = next(DATA.glob(f"*/{text.stem}.jpg"))
            size = Image.open(image).size
            lines = [np.array(line.split()[1:], float) for line in text.read_text().splitlines()]
            rings = [(line.reshape(-1, 2) * size).ravel().tolist() for line in lines]
            cases.append(([text, "--reference", image], rings, size[::-1]))
        for words, rings, shape in cases:
            self.cli("rasterize", *words, "-o", "runs.json")
            ours = json.loads((self.folder / "runs.json").read_text())["annotations"]
            theirs = [runs["counts"].decode() for runs in coco_mask.frPyObjects(rings, *shape)]
            self.assertEqual([record["segmentation"]["counts"] for record in ours], theirs)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True, verbosity=2)
