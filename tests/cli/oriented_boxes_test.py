"""Oriented boxes are suppressed and matched by their true overlap."""

import numpy as np
from boxes import BoxCase, coco_truth, shares, turned
from case import main
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection

ROD = (100, 50), (80, 6)


def overlap(first, second):
    """By Qhull, from a point deep inside both."""
    hulls = ConvexHull(first), ConvexHull(second)
    planes = np.vstack([hull.equations for hull in hulls])
    rows = np.column_stack([planes[:, :2], np.ones(len(planes))])
    *inside, depth = linprog([0, 0, -1], rows, -planes[:, 2], bounds=(None, None)).x
    if depth < 1e-6:
        return 0
    both = ConvexHull(HalfspaceIntersection(planes, np.array(inside)).intersections).volume
    return both / (hulls[0].volume + hulls[1].volume - both)


class OrientedBoxesTest(BoxCase):
    def test_suppression_is_greedy_by_the_true_overlap(self):
        random = np.random.default_rng(0)
        boxes = [
            turned(random.uniform(30, (170, 70)), random.uniform((20, 8), (50, 16)), angle)
            for angle in random.uniform(0, 180, 90)
        ]
        expected: list[int] = []
        for i, box in enumerate(boxes):
            near = (k for k in expected if np.hypot(*(boxes[k] - box).mean(axis=0)) < 40)
            expected += [] if any(overlap(box, boxes[k]) > 0.2 for k in near) else [i]
        scores = [1 - i / 128 for i in range(len(boxes))]
        lines = [[0, *shares(box[::-1]), score] for box, score in zip(boxes, scores, strict=True)]
        self.write_lines("found/a.txt", lines)
        self.cli("nms", "found", "-o", "kept", "--iou", 0.2)
        kept = np.loadtxt(self.folder / "kept/a.txt")[:, -1]
        self.assertEqual(kept.tolist(), [scores[i] for i in expected])

    def test_every_format_is_matched_by_the_true_overlap(self):
        true, found = turned(*ROD, 30), turned(*ROD, 35)
        cvat = coco_truth([("a", 0, (60, 47, 80, 6))])
        cvat["annotations"][0]["attributes"] = {"rotation": 30}
        outlined = coco_truth([("a", 0, (*true.min(axis=0), *np.ptp(true, axis=0)))])
        outlined["annotations"][0]["segmentation"] = [true.ravel().tolist()]
        record = {"image_id": "a", "category_id": 1, "score": 0.9, "poly": found.ravel().tolist()}
        corners = [f"{axis}{i}" for i in range(1, 5) for axis in "xy"]
        angled = [["cx", "cy", "w", "h", "clockwise_degrees", "score"], [100, 50, 80, 6, 35, 0.9]]
        self.write_lines("found/a.txt", [[0, *shares(found), 0.9]])
        self.write_lines("truth/a.txt", [[0, *shares(true)]])
        self.write_lines("corners.csv", [[*corners, "score"], [*found.ravel(), 0.9]], ",")
        for results, truth in (
            ("found", "truth"),
            ("found", self.write("cvat.json", cvat)),
            ("found", self.write("outlined.json", outlined)),
            (self.write("found.json", [record]), "cvat.json"),
            ("corners.csv", "cvat.json"),
            (self.write_lines("angled.csv", angled, ","), "cvat.json"),
        ):
            with self.subTest(results=results, truth=truth):
                for shift, hits in ((-1e-6, 1), (1e-6, 0)):
                    least = overlap(true, found) + shift
                    self.assertEqual(self.counts(results, truth, "--match-iou", least)[0], hits)

    def test_an_angle_of_unknown_unit_is_refused(self):
        self.write("a.csv", "cx,cy,w,h,angle,score\n9,9,8,2,1.2,0.9\n")
        self.assertIn("clockwise_degrees", self.refusal("nms", "a.csv", "-o", "kept.csv"))


if __name__ == "__main__":
    main()
