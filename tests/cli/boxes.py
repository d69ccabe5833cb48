"""A small scene, and its files, for the tests of detections."""

import json

import numpy as np
from case import Case

WIDTH, HEIGHT = 200, 100
NAMES = ["cat", "dog"]
# The image, the class's place in NAMES, and the box's left, top, width and height.
SCENE = [
    ("p", 0, (30, 15, 40, 30)),
    ("p", 1, (110, 40, 60, 40)),
    ("q", 0, (80, 40, 44, 20)),
    ("q", 1, (30, 55, 20, 30)),
]


def coco_truth(scene=SCENE):
    stems = sorted({stem for stem, _, _ in scene})
    return {
        "images": [
            {"id": i, "file_name": f"{stem}.png", "width": WIDTH, "height": HEIGHT}
            for i, stem in enumerate(stems, 1)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(NAMES, 1)],
        "annotations": [
            {"id": i, "image_id": stems.index(stem) + 1, "category_id": own + 1, "bbox": list(box)}
            for i, (stem, own, box) in enumerate(scene, 1)
        ],
    }


def coco_results(scene=SCENE):
    return [{**record, "score": 0.9} for record in coco_truth(scene)["annotations"]]


def shares(points):
    return (np.reshape(points, (-1, 2)) / (WIDTH, HEIGHT)).ravel().tolist()


def yolo_box(box):
    x, y, width, height = box
    return shares([x + width / 2, y + height / 2, width, height])


def turned(centre, sides, degrees):
    """The corners, clockwise on the screen."""
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = (corners.real * sides[0] + 1j * corners.imag * sides[1]) / 2
    corners = corners * np.exp(1j * np.radians(degrees)) + complex(*centre)
    return np.column_stack([corners.real, corners.imag])


class BoxCase(Case):
    def write(self, name, content):
        """Text as it is, and anything else as JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def write_lines(self, name, lines, separator=" "):
        return self.write(name, "".join(separator.join(map(str, line)) + "\n" for line in lines))

    def write_yolo(self, folder, line_of, scene=SCENE):
        """`line_of` takes the class and the box."""
        for stem in {stem for stem, _, _ in scene}:
            lines = [line_of(own, box) for image, own, box in scene if image == stem]
            self.write_lines(f"{folder}/{stem}.txt", lines)
        return folder

    def counts(self, results, truth, *words):
        printed = self.cli("evaluate", results, "--truth", truth, *words)
        return [printed[key] for key in ("hits", "false_alarms", "misses")]

    def assert_perfect(self, results, truth, *words):
        self.assertEqual(self.counts(results, truth, "--match-iou", 0.99, *words), [4, 0, 0])
