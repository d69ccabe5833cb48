"""YOLO's dialects, as Ultralytics and its relatives write them."""

import os

import numpy as np
from boxes import HEIGHT, SCENE, WIDTH, BoxCase, coco_truth, shares, yolo_box
from case import main
from PIL import Image


def plain(own, box):
    return [own, *yolo_box(box)]


def scored(own, box):
    return [*plain(own, box), 0.9]


def keypoints(box, count, third):
    random = np.random.default_rng(count)
    points = np.reshape(shares(box[:2] + random.random((count, 2)) * box[2:]), (-1, 2))
    return [value for point in points for value in (*point, *third)]


class YoloTest(BoxCase):
    def setUp(self):
        super().setUp()
        self.write("truth.json", coco_truth())

    def test_keypoints_are_no_polygon(self):
        for count in (4, 5, 17):
            for flag, confidence in (([2], [0.83]), ([], [])):
                with self.subTest(count=count, flag=flag):
                    self.write_yolo(
                        "truth", lambda c, b, n=count, t=flag: plain(c, b) + keypoints(b, n, t)
                    )
                    self.write_yolo(
                        "poses",
                        lambda c, b, n=count, t=confidence: [
                            *plain(c, b),
                            *keypoints(b, n, t),
                            0.9,
                        ],
                    )
                    self.assert_perfect(self.write_yolo("found", scored), "truth")
                    self.assert_perfect("poses", "truth")
                    self.assert_perfect("poses", "truth.json")

    def test_kpt_shape_settles_keypoints_that_look_like_an_outline(self):
        self.write_yolo("set/labels", lambda c, b: [*plain(c, b), 0.9, 0.9, 0.1, 0.9])
        self.write("set/data.yaml", "kpt_shape: [2, 2]\n")
        self.assert_perfect(self.write_yolo("found", scored), "set/labels")

    def test_polygons_of_one_length_stay_polygons(self):
        def octagon(own, box):
            angles = np.arange(8) * np.pi / 4
            unit = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
            return [own, *shares(box[:2] + unit * box[2:])]

        self.assert_perfect(self.write_yolo("found", scored), self.write_yolo("truth", octagon))

    def test_the_score_may_come_first_or_before_a_track(self):
        self.write_yolo("truth", plain)
        for line_of in (
            lambda c, b: [c, 0.9, *yolo_box(b)],
            lambda c, b: [c, 0.4, *yolo_box(b)],
            lambda c, b: [*scored(c, b), b[2]],
        ):
            self.assert_perfect(self.write_yolo("found", line_of), "truth")
            self.assert_perfect("found", "truth.json")
        self.write_yolo("found", lambda c, b: [*plain(c, b), c + 1])
        self.assertIn("save_conf", self.refusal("evaluate", "found", "--truth", "truth"))

    def test_soft_suppression_lowers_the_score_where_it_stands(self):
        self.write("found/a.txt", "0 0.5 0.5 0.2 0.2 0.9 7\n0 0.5 0.5 0.2 0.2 0.8 8\n")
        self.cli("nms", "found", "-o", "kept", "--method", "soft", "--sigma", 0.5)
        kept = np.loadtxt(self.folder / "kept/a.txt")
        np.testing.assert_allclose(kept[1], [0, 0.5, 0.5, 0.2, 0.2, 0.8 * np.exp(-2), 8])

    def test_classes_go_by_their_names(self):
        self.write("truth/classes.txt", "cat\ndog\n")
        self.write_yolo("truth", plain)
        for i, (name, text) in enumerate(
            [
                ("labels/val/classes.txt", "Dog\nCAT\n"),
                ("obj.names", "dog\ncat\n"),
                ("data.yaml", "path: .\nnames:\n  1: cat  # A comment.\n  0: 'dog'\n"),
                ("data.yaml", 'nc: 2\nnames: ["dog",\n  cat]\n'),
                ("pets.yml", "names:\n- dog\n- cat\n"),
            ]
        ):
            with self.subTest(name):
                self.write(f"{i}/set/{name}", text)
                found = self.write_yolo(f"{i}/set/labels/val", lambda c, b: scored(1 - c, b))
                self.assert_perfect(found, "truth")
                self.assert_perfect(found, "truth.json")
                self.cli("nms", found, "-o", f"kept/{i}")
                self.assert_perfect(f"kept/{i}", "truth.json")

    def test_classes_in_an_unknown_order_are_refused(self):
        self.write_yolo("found", lambda c, b: scored(1 - c, b))
        self.assertIn("data.yaml", self.refusal("evaluate", "found", "--truth", "truth.json"))

    def test_subfolders(self):
        nested = [({"p": "one/a", "q": "two/a"}[stem], own, box) for stem, own, box in SCENE]
        self.write_yolo("truth", plain, nested)
        self.assert_perfect(self.write_yolo("found", scored, nested), "truth")
        self.assert_perfect("found", self.write("nested.json", coco_truth(nested)))
        self.assertEqual(self.cli("nms", "found", "-o", "kept")["kept"], 4)
        self.assert_perfect("kept", "truth")
        self.write_yolo("half", scored, nested[:2])
        self.assertEqual(self.counts("half", "truth"), [2, 0, 2])
        self.assertIn("subfolders", self.refusal("evaluate", "half/one", "--truth", "truth"))

        self.write_yolo("sites", plain, [(f"{s}s/{s}", own, box) for s, own, box in SCENE])
        self.assert_perfect(self.write_yolo("flat", scored), "sites")
        self.write_yolo("labels/val", plain)
        self.write("labels/train/r.txt", "0 0.5 0.5 0.1 0.1\n")
        self.assertIn("one split", self.refusal("evaluate", "flat", "--truth", "labels"))

    def test_sizes_come_from_the_images(self):
        self.write_yolo("truth", plain)
        self.write_yolo("found", scored, SCENE[:2])
        self.assertIsNone(self.cli("evaluate", "found", "--truth", "truth")["AR_small"])
        (self.folder / "images").mkdir()
        for name in ("p.png", "q.jpg"):
            Image.new("L", (WIDTH, HEIGHT)).save(self.folder / "images" / name)
        printed = self.cli("evaluate", "found", "--truth", "truth")
        self.assertEqual([printed[f"AR_{size}"] for size in ("small", "medium")], [0, 1])

    def test_a_file_name_that_is_not_utf8(self):
        stems = {"p": os.fsdecode(b"caf\xe9"), "q": os.fsdecode(b"caf\xe8")}
        scene = [(stems[stem], own, box) for stem, own, box in SCENE]
        self.write_yolo("truth", plain, scene)
        self.assert_perfect(self.write_yolo("found", scored, scene), "truth", "--by-image", "i.csv")
        self.assertEqual({row["image"] for row in self.rows("i.csv")}, {"caf%E9", "caf%E8"})
        self.cli("nms", "found", "-o", "kept")
        self.assert_perfect("kept", "truth")

    def test_a_line_that_cannot_be_read_is_not_passed_over(self):
        self.write_yolo("found", scored)
        self.write_yolo("truth", plain)
        self.write("truth/r.txt", "0 50 50 10 10\n")
        self.assertIn("line 1 of r.txt", self.refusal("evaluate", "found", "--truth", "truth"))

    def test_rasterize_takes_the_box_of_a_pose_or_a_prediction(self):
        Image.new("L", (WIDTH, HEIGHT)).save(self.folder / "p.png")
        expected = np.zeros((HEIGHT, WIDTH), int)
        expected[15:45, 30:70], expected[40:80, 110:170] = 1, 2
        for line_of in (scored, lambda c, b: plain(c, b) + keypoints(b, 4, [2])):
            self.write_yolo("labels", line_of)
            self.cli("rasterize", "labels/p.txt", "--reference", "p.png", "-o", "out.png")
            np.testing.assert_array_equal(Image.open(self.folder / "out.png"), expected)


if __name__ == "__main__":
    main()
