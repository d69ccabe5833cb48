"""Every shape of labelme and CVAT becomes its pixels."""

import base64
import io
import json

import numpy as np
from boxes import HEIGHT, WIDTH, BoxCase, coco_truth, shares, turned
from case import main
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask


def filled(points):
    runs = coco_mask.frPyObjects([np.ravel(points).tolist()], HEIGHT, WIDTH)[0]
    return coco_mask.decode(runs)


def labelme(*shapes):
    shapes = [{"label": "cat", **shape} for shape in shapes]
    return {"shapes": shapes, "imagePath": "p.png", "imageWidth": WIDTH, "imageHeight": HEIGHT}


def mask_shape(pixels, left, top):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    points = [[left, top], [left + pixels.shape[1] - 1, top + pixels.shape[0] - 1]]
    return {
        "shape_type": "mask",
        "points": points,
        "mask": base64.b64encode(file.getvalue()).decode(),
    }


class AnnotationShapesTest(BoxCase):
    def pixels(self, content):
        self.cli("rasterize", self.write("in.json", content), "-o", "out.png")
        return np.array(Image.open(self.folder / "out.png"))

    def test_cvat_turns_a_box_clockwise_about_its_centre(self):
        file = coco_truth([("p", 0, (60, 45, 80, 10))])
        for degrees in (30, 117.5, "300"):
            file["annotations"][0].update(segmentation=[], attributes={"rotation": degrees})
            expected = filled(turned((100, 50), (80, 10), float(degrees)))
            np.testing.assert_array_equal(self.pixels(file), expected)

    def test_labelme_masks_lie_at_their_first_point(self):
        patch = np.random.default_rng(1).random((9, 14)) < 0.6
        expected = np.zeros((HEIGHT, WIDTH + 4), int)
        expected[20:29, 190:] = patch
        expected = expected[:, :WIDTH]
        for pixels in (patch, patch.astype(np.uint8), patch * np.uint8(255)):
            shape = mask_shape(pixels, 190.4, 20)
            np.testing.assert_array_equal(self.pixels(labelme(shape)), expected)
        triangle = [[3, 3], [40, 5], [9, 30]]
        parts = {**shape, "group_id": 1}, {"points": triangle, "group_id": "1", "label": "Cat"}
        np.testing.assert_array_equal(self.pixels(labelme(*parts)), expected | filled(triangle))

    def test_labelme_oriented_rectangles(self):
        corners = turned((100, 50), (60, 20), 25)
        for kind in ("oriented_rectangle", "rotation"):
            shape = {"shape_type": kind, "points": corners.tolist()}
            np.testing.assert_array_equal(self.pixels(labelme(shape)), filled(corners))

    def test_labelme_lines_and_points_are_as_wide_as_labelme_draws_them(self):
        points = [(20, 20), (120, 20), (120, 80)]
        picture = Image.new("L", (WIDTH, HEIGHT))
        ImageDraw.Draw(picture).line(points, fill=1, width=10)
        ours = self.pixels(labelme({"shape_type": "linestrip", "points": points}))
        theirs = np.array(picture)
        self.assertGreater((ours & theirs).sum() / (ours | theirs).sum(), 0.8)
        dot = self.pixels(labelme({"shape_type": "point", "points": [[50, 50]]}))
        self.assertAlmostEqual(dot.sum(), np.pi * 25, delta=4)

    def test_numbers_as_text(self):
        triangle = [[3, 3], [40.5, 5], [9, 30]]
        coco = coco_truth([("p", 0, (60, 45, 80, 10)), ("p", 1, (3, 3, 37, 27))])
        coco["annotations"][1]["segmentation"] = [np.ravel(triangle).tolist()]
        for clean, key in ((labelme({"points": triangle}), "shapes"), (coco, "annotations")):
            text = json.loads(json.dumps(clean), parse_int=str, parse_float=str)
            expected = self.pixels(clean)
            np.testing.assert_array_equal(self.pixels(text), expected)
            np.testing.assert_array_equal(self.pixels({**clean, key: text[key]}), expected)

    def test_a_part_without_area_does_not_take_its_object_with_it(self):
        file = coco_truth([("p", 0, (3, 3, 37, 27))])
        triangle = [3, 3, 40, 5, 9, 30]
        file["annotations"][0]["segmentation"] = [triangle, [50, 50, 51, 51]]
        np.testing.assert_array_equal(self.pixels(file), filled(triangle))

    def test_a_file_that_would_come_out_empty_is_refused(self):
        sizeless = coco_truth([("p", 0, (60, 45, 80, 10)), ("q", 0, (3, 3, 9, 9))])
        del sizeless["images"][1]["width"]
        for cause, content in (
            ("0 to 1", coco_truth([("p", 0, shares((60, 45, 80, 10)))])),
            ("number 1", labelme({"shape_type": "cuboid", "points": [[1, 1]] * 8})),
            ("image 2", sizeless),
        ):
            self.write("in.json", content)
            self.assertIn(cause, self.refusal("rasterize", "in.json", "-o", "out.json"))


if __name__ == "__main__":
    main()
