"""Checks evaluate, nms and sweep against pycocotools. Usage: evaluation_test.py CLI DATA"""

import contextlib
import copy
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

CLI = sys.argv[1]
DATA = Path(os.environ.get("VOXCALIPER_DATA", sys.argv[2])) / "coco/detections"
WIDTH, HEIGHT = 64, 48


COCO_KEYS = ["AP", "AP50", "AP75", "AP_small", "AP_medium", "AP_large"]
COCO_KEYS += ["AR1", "AR10", "AR", "AR_small", "AR_medium", "AR_large"]


def diamond(box):
    x, y, w, h = box
    return [[x + w / 2, y, x + w, y + h / 3, x + w / 2, y + h, x, y + h / 2]]


def runs_of(polygon):
    runs = coco_mask.merge(coco_mask.frPyObjects(polygon, HEIGHT, WIDTH))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def random_set(seed, guesses=6, has_masks=True):
    """Whole coordinates and few scores, so that overlaps and scores tie. One class has no truth."""
    random = np.random.default_rng(seed)
    ids = random.permutation(30)[:7].tolist()
    truths, results = [], []
    for _ in range(45):
        image, category = ids[random.integers(6)], int(random.choice([2, 5, 11]))
        box = random.integers((0, 0, 4, 4), (40, 30, 20, 16))
        is_crowd = random.random() < 0.15
        polygon = diamond(box.tolist())
        record = {"image_id": image, "category_id": category}
        truth = {"id": len(truths) + 1, "bbox": box.tolist(), "area": 9, "iscrowd": int(is_crowd)}
        truth["segmentation"] = runs_of(polygon) if is_crowd else polygon
        truths += [{**record, **truth}] if category != 11 else []
        for _ in range(random.integers(guesses)):
            guess = (box + random.integers(-2, 3, 4)).tolist()
            mask = {"segmentation": runs_of(diamond(guess))} if has_masks else {}
            results.append(
                {**record, "bbox": guess, "score": int(random.integers(1, 9)) / 8, **mask}
            )
    random.shuffle(results)
    images = [{"id": i, "file_name": f"p{i}.png", "width": WIDTH, "height": HEIGHT} for i in ids]
    categories = [{"id": i, "name": f"c{i}"} for i in (5, 11, 2, 40)]
    return results, {"info": {}, "images": images, "annotations": truths, "categories": categories}


def crowded_set(seed):
    """One class in two images, with objects of every size and some at the ends of the ranges."""
    random = np.random.default_rng(seed)
    truths, results = [], []
    for i in range(1, 241):
        side = int(random.choice([12, 30, 32, 34, 60, 94, 96, 98]))
        box = np.array([*random.integers(0, 700, 2), side, side])
        record = {"image_id": i % 2, "category_id": 1}
        area = side * side * random.choice([1, 1, 0.7])
        truths.append(
            {**record, "id": i, "bbox": box.tolist(), "area": area, "iscrowd": int(i < 9)}
        )
        for _ in range(random.integers(3)):
            guess = (box + random.integers(-4, 5, 4)).tolist()
            results.append({**record, "bbox": guess, "score": int(random.integers(1, 60)) / 64})
    images = [{"id": i, "width": 800, "height": 800} for i in range(2)]
    return results, {"info": {}, "images": images, "annotations": truths, "categories": [{"id": 1}]}


def theirs(results, truth, kind="bbox", overlap=None, most=100):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        peer = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
        if overlap:
            peer.params.iouThrs = np.array([overlap])
        peer.params.maxDets = [1, 10, most]
        peer.evaluate()
        peer.accumulate()
        peer.summarize()
    # Its summary looks for the first number under 100 detections alone.
    precisions = peer.eval["precision"][..., 0, 2]
    peer.stats[0] = precisions[precisions > -1].mean()
    return peer


def counts_of(peer):
    """Hits, false alarms and misses, at the first overlap."""
    groups = [e for e in peer.evalImgs if e and e["aRng"] == peer.params.areaRng[0]]
    hits = sum(((e["dtMatches"][0] > 0) & ~e["dtIgnore"][0].astype(bool)).sum() for e in groups)
    counted = sum((~e["dtIgnore"][0].astype(bool)).sum() for e in groups)
    return [hits, counted - hits, sum((e["gtIgnore"] == 0).sum() for e in groups) - hits]


def suppressed(results, key, limit=0.5, sigma=None, lowest=-np.inf):
    """Greedy or Gaussian suppression, one record at a time."""
    waiting, kept = dict(enumerate(copy.deepcopy(results))), {}
    while waiting := {i: r for i, r in waiting.items() if r["score"] >= lowest}:
        place = max(waiting, key=lambda i: (waiting[i]["score"], -i))
        best = kept[place] = waiting.pop(place)
        for i, other in list(waiting.items()):
            if all(other[k] == best[k] for k in ("image_id", "category_id")):
                overlap = coco_mask.iou([best[key]], [other[key]], [0])[0, 0]
                if sigma:
                    other["score"] *= np.exp(-(overlap**2) / sigma)
                elif overlap > limit:
                    del waiting[i]
    return [kept[i] for i in sorted(kept)]


class EvaluationTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def cli(self, *words, status=0):
        words = [
            part for word in words for part in (word.split() if isinstance(word, str) else [word])
        ]
        done = subprocess.run(
            [CLI, *words, "--json"], cwd=self.folder, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout) if status == 0 else done.stderr.decode()

    def write(self, results, truth):
        (self.folder / "r.json").write_text(json.dumps(results))
        (self.folder / "t.json").write_text(json.dumps(truth))
        return results, truth

    def table(self, name):
        return list(csv.DictReader((self.folder / name).read_text().splitlines()))

    def assert_ap(self, printed, peer):
        ours = [-1 if printed[k] in (None, "") else float(printed[k]) for k in COCO_KEYS]
        np.testing.assert_allclose(ours, peer.stats, rtol=0, atol=1e-9)

    def test_ap_is_pycocotools(self):
        for seed in range(24):
            # The last ones pass 100 detections in an image and class.
            results, truth = random_set(seed, 6 if seed < 21 else 90, has_masks=seed % 4 != 1)
            if seed % 4 == 2:
                results = [{k: v for k, v in r.items() if k != "bbox"} for r in results]
            self.write(results, truth)
            for kind in ("bbox", "segm"):
                printed = self.cli(f"evaluate r.json --truth t.json --type {kind} -o c.csv")
                peer = theirs(results, truth, kind)
                self.assert_ap(printed, peer)
                self.assertEqual(any("best 100" in n for n in printed["notices"]), seed >= 21)
                by_class = [float(row["AP"] or -1) for row in self.table("c.csv")[1:]]
                np.testing.assert_allclose(
                    by_class, peer.eval["precision"][..., 0, 2].mean(axis=(0, 1))
                )

    def test_twelve_numbers_at_any_count_of_detections(self):
        for seed, most in enumerate((100, 20, 300)):
            results, truth = self.write(*crowded_set(seed))
            printed = self.cli(f"evaluate r.json --truth t.json --max-detections {most} -o c.csv")
            peer = theirs(results, truth, most=most)
            self.assert_ap(printed, peer)
            self.assert_ap(self.table("c.csv")[0], peer)
        self.assertEqual([printed[k] for k in ("hits", "false_alarms", "misses")], counts_of(peer))

    def test_a_crowded_image_is_suppressed_softly(self):
        results, _ = self.write(*crowded_set(4))
        self.cli("nms r.json -o k.json --method soft --sigma 0.3 --score 0.1")
        kept = json.loads((self.folder / "k.json").read_text())
        expected = suppressed(results, "bbox", sigma=0.3, lowest=0.1)
        np.testing.assert_allclose([r["score"] for r in kept], [r["score"] for r in expected], 1e-5)

    def test_one_image_may_have_any_number_of_boxes(self):
        boxes = [[10 * (i % 200), 10 * (i // 200), 8, 8] for i in range(30_000)]
        records = [{"image_id": 0, "category_id": 1, "bbox": box, "score": 0.5} for box in boxes]
        self.write(records, {**crowded_set(0)[1], "annotations": records[::2]})
        printed = self.cli("evaluate r.json --truth t.json --set nms.method=soft")
        self.assertEqual(
            [printed[k] for k in ("hits", "false_alarms", "misses")], [15_000] * 2 + [0]
        )

    def test_the_score_cuts_the_counts_but_not_ap_or_the_curve(self):
        results, truth = self.write(*random_set(1))
        for overlap in (0.2, 0.5, 0.8):
            printed = self.cli(
                f"evaluate r.json --truth t.json --match-iou {overlap} --score 0.5",
                "--curve p.csv --by-image i.csv",
            )
            scored = [r for r in results if r["score"] >= 0.5]
            peer = theirs(scored, truth, overlap=overlap)
            hits, alarms, misses = counts_of(peer)
            self.assertEqual(
                [printed[k] for k in ("hits", "false_alarms", "misses")], [hits, alarms, misses]
            )
            self.assertAlmostEqual(printed["precision"], hits / (hits + alarms))
            self.assertAlmostEqual(printed["recall"], hits / (hits + misses))
            self.assertAlmostEqual(printed["f1"], 2 * hits / (2 * hits + alarms + misses))
            self.assert_ap(printed, theirs(results, truth))
            peer = theirs(results, truth, overlap=overlap)
            curve = [float(r["precision"]) for r in self.table("p.csv") if r["class"] == "c2"]
            np.testing.assert_allclose(curve, peer.eval["precision"][0, :, 0, 0, 2])
            errors = [int(r["false_alarms"]) + int(r["misses"]) for r in self.table("i.csv")]
            self.assertEqual((sum(errors), errors), (alarms + misses, sorted(errors, reverse=True)))

    def test_suppression_by_masks_and_softly(self):
        for seed in range(4):
            results, truth = self.write(*random_set(seed))
            self.cli("nms r.json -o k.json --overlap mask --iou 0.4")
            kept = json.loads((self.folder / "k.json").read_text())
            self.assertEqual(kept, suppressed(results, "segmentation", 0.4))
            self.assertNotEqual(kept, suppressed(results, "bbox", 0.4))
            for overlap, key in (("box", "bbox"), ("mask", "segmentation")):
                soft = f"--method soft --sigma 0.3 --score 0.1 --overlap {overlap}"
                self.cli("nms r.json -o k.json", soft)
                kept = json.loads((self.folder / "k.json").read_text())
                expected = suppressed(results, key, sigma=0.3, lowest=0.1)
                self.assertEqual([r["bbox"] for r in kept], [r["bbox"] for r in expected])
                np.testing.assert_allclose(
                    [r["score"] for r in kept], [r["score"] for r in expected], rtol=1e-5
                )
                steps = f"--set nms.method=soft --set nms.sigma=0.3 --set nms.overlap={overlap}"
                self.cli(f"nms r.json -o all.json --method soft --sigma 0.3 --overlap {overlap}")
                self.assert_ap(
                    self.cli("evaluate r.json --truth t.json --score 0.1", steps),
                    theirs(json.loads((self.folder / "all.json").read_text()), truth),
                )

    def test_yolo_gives_what_coco_does(self):
        results, truth = random_set(3)
        truth["annotations"] = [a for a in truth["annotations"] if not a["iscrowd"]]
        for i, record in enumerate(results):
            record["score"] = (i + 1) / 1024
        self.write(results, truth)
        for name in ("boxes", "polygons", "labels", "images"):
            (self.folder / name).mkdir()
        for image in truth["images"]:
            Image.new("L", (WIDTH, HEIGHT)).save(self.folder / "images" / image["file_name"])
        for name, records in (
            ("boxes", results),
            ("polygons", results),
            ("labels", truth["annotations"]),
        ):
            for record in records:
                x, y, w, h = record["bbox"]
                points = (
                    [x + w / 2, y + h / 2, w, h] if name == "boxes" else diamond(record["bbox"])[0]
                )
                shares = (np.reshape(points, (-1, 2)) / (WIDTH, HEIGHT)).ravel().tolist()
                words = [[2, 5, 11].index(record["category_id"]), *shares, record.get("score", "")]
                with (self.folder / name / f"p{record['image_id']}.txt").open("a") as file:
                    print(*words, file=file)
        for kind, found in (("bbox", "boxes"), ("segm", "polygons")):
            for known in ("t.json", "labels"):
                # Shares of 48 are rounded, which moves overlaps that equal a threshold.
                printed = self.cli(
                    f"evaluate {found} --truth {known} --type {kind} --match-iou 0.513"
                )
                expected = counts_of(theirs(results, truth, kind, 0.513))
                self.assertEqual([printed[k] for k in ("hits", "false_alarms", "misses")], expected)
        kept = self.cli("nms boxes -o kept --iou 0.513")["kept"]
        self.assertEqual(kept, len(suppressed(results, "bbox", 0.513)))
        self.assertEqual(self.cli("nms kept -o again --iou 1")["kept"], kept)
        self.assertIn("is an input", self.cli("nms boxes -o boxes", status=1))

    def test_reports_bad_records_and_evaluates_the_rest(self):
        results, truth = random_set(2, has_masks=False)
        good = results[0]
        bad = [{**good, "image_id": 99}, {**good, "image_id": 98}, {**good, "category_id": 7}]
        bad += [{**good, "bbox": [9, 9, w, 4]} for w in (-3, float("nan"), float("inf"), 123456)]
        self.write(bad + results, truth)
        text = (self.folder / "r.json").read_text().replace("123456", "1e999")
        (self.folder / "r.json").write_text(text)
        printed = self.cli("evaluate r.json --truth t.json --images .")
        self.assert_ap(printed, theirs(results, truth))
        for part in (
            "image that the ground truth does not list: 2, the first being record 0 (image 99)",
            "the ground truth does not list: 1, the first being record 2 (category 7)",
            "category that the ground truth does not list: 1,",
            "not evaluated: 1, the first being record 3",
            "finite numbers: 3, the first being record 4",
            "Some images are missing: 7",
        ):
            self.assertIn(part, " ".join(printed["notices"]))
        self.assertIn("record 4 has a box", self.cli("nms r.json -o k.json", status=1))
        for empty in ("[]", ""):
            (self.folder / "r.json").write_text(empty)
            printed = self.cli("evaluate r.json --truth t.json")
            self.assertEqual((printed["AP"], printed["recall"]), (0, 0))
            self.assertIn("empty", printed["notices"][0])
        self.assertIn("not a list", self.cli("evaluate t.json --truth t.json", status=1))
        self.cli("evaluate r.json", status=2)

    def test_a_sweep_is_its_single_runs_and_its_project_replays_the_best(self):
        _, truth = self.write(*random_set(5))
        Image.new("L", (WIDTH, HEIGHT)).save(self.folder / truth["images"][0]["file_name"])
        ranges = "--vary nms.score@c2=0:1:5 --vary nms.iou=0.2,0.9"
        best = self.cli("sweep r.json --truth t.json -o s.csv --save-project p.voxcal", ranges)
        rows = self.table("s.csv")
        self.assertEqual(
            [row["nms.score@c2"] for row in rows], ["0", "0.25", "0.5", "0.75", "1"] * 2
        )
        for row in rows:
            self.cli(
                f"nms r.json -o k.json --score 0.25 --iou {row['nms.iou']}",
                f"--set nms.score@2={row['nms.score@c2']}",
            )
            single = self.cli("evaluate k.json --truth t.json")
            self.assertEqual(float(row["f1"]), single["f1"])
            uncut = self.cli(f"evaluate r.json --truth t.json --set nms.iou={row['nms.iou']}")
            self.assertEqual(float(row["AP"]), uncut["AP"])
        self.assertEqual(best["f1"], max(float(row["f1"]) for row in rows))
        self.assertEqual(self.cli("run p.voxcal -o out")["f1"], best["f1"])
        self.assertEqual(self.cli("evaluate out/kept.json --truth t.json")["f1"], best["f1"])
        self.assertEqual([row["status"] for row in self.table("out/summary.csv")], ["ok"])
        self.assertEqual(self.cli("sweep r.json -o s.csv --set nms.method=soft")["settings"], 32)
        for wrong in ("nms.nothing", "nms.iou=0:2", "nms.iou --vary nms.iou", "nms.method=1:2"):
            self.cli("sweep r.json -o s.csv --vary", wrong, status=2)

    @unittest.skipUnless(DATA.exists(), "The public data is not here; see VOXCALIPER_DATA.")
    def test_a_real_detector(self):
        results = DATA / "person_detections.json"
        kept = [self.cli("nms", results, f"-o k.json --iou {t}")["kept"] for t in (0.3, 0.5, 0.7)]
        self.assertEqual(kept, [41, 53, 68])
        printed = self.cli("evaluate", results, "--truth", DATA / "person_ground_truth.json")
        self.assertAlmostEqual(printed["AP"], 0.789121, places=6)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
