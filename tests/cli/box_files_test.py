"""Boxes in CSV and COCO files, however they are headed, spelt or scaled."""

import json

from boxes import NAMES, SCENE, BoxCase, coco_results, coco_truth, shares
from case import main


def ends(x, y, width, height):
    return x, y, x + width, y + height


def centred(x, y, width, height):
    return x + width / 2, y + height / 2, width, height


def as_text(value):
    return json.loads(json.dumps(value), parse_int=str, parse_float=str)


class BoxFilesTest(BoxCase):
    def setUp(self):
        super().setUp()
        self.write("truth.json", coco_truth())

    def table(self, headings, numbers_of=ends, names=NAMES, name="found.csv"):
        rows = [[f"{stem}.png", names[own], 0.9, *numbers_of(*box)] for stem, own, box in SCENE]
        return self.write_lines(name, [["image,class,score", headings], *rows], ",")

    def test_headings(self):
        for headings, numbers_of in (
            ("xcenter,ycenter,width,height", centred),
            ("X Centre (px),Y Centre (px),W (px),H (px)", centred),
            ("xc,yc,w,h,width,height", lambda *box: (*centred(*box), 200, 100)),
            ("left,top,right,bottom", ends),
            ("xtl,ytl,xbr,ybr", ends),
            ("bbox_xmin,bbox_ymin,bbox_xmax,bbox_ymax", ends),
            ("min_col,min_row,max_col,max_row", ends),
            ("bbox_x,bbox_y,bbox_width,bbox_height,width,height", lambda *box: (*box, 200, 100)),
            ("bb_left,bb_top,bb_width,bb_height", lambda *box: box),
            ("BX,BY,Width,Height,Angle", lambda *box: (*box, 45)),
            ("x1,y1,w,h", lambda *box: box),
        ):
            with self.subTest(headings):
                self.assert_perfect(self.table(headings, numbers_of), "truth.json")

    def test_frames_and_slices_are_images_of_their_own(self):
        for part in ("frame", "Frame Index", "t", "slice", "z", "patient", "well"):
            with self.subTest(part):
                head = f"image,{part},x0,y0,x1,y1"
                rows = "a.tif,1,0,0,9,9,0.9\na.tif,2,0,0,9,9,0.8\na.tif,2.0,0,0,9,9,0.7\n"
                self.write("found.csv", f"{head},score\n{rows}")
                self.assertEqual(self.cli("nms", "found.csv", "-o", "kept.csv")["kept"], 2)
                self.write("true.csv", f"{head}\na.tif,2,0,0,9,9\na.tif,3,0,0,9,9\n")
                self.assertEqual(self.counts("kept.csv", "true.csv"), [1, 1, 1])
                self.write("true.csv", "image,x0,y0,x1,y1\na.tif,0,0,9,9\n")
                self.assertIn(part, self.refusal("evaluate", "kept.csv", "--truth", "true.csv"))

    def test_a_column_that_may_name_the_image_is_not_pooled(self):
        rows = "{},x0,y0,x1,y1,score\n{},0,0,9,9,0.9\n{},0,0,9,9,0.8\n"
        self.write("a.csv", rows.format("photo", "a.jpg", "b.jpg"))
        self.assertEqual(self.cli("nms", "a.csv", "-o", "kept.csv")["kept"], 2)
        self.write("a.csv", rows.format("mouse", "left", "right"))
        self.assertIn("column mouse", self.refusal("nms", "a.csv", "-o", "kept.csv"))

    def test_coordinates_in_shares(self):
        scaled = [(stem, own, shares(box)) for stem, own, box in SCENE]
        self.assert_perfect(self.write("found.json", coco_results(scaled)), "truth.json")
        self.write("scaled.json", coco_truth(scaled))
        self.assert_perfect(self.write("pixels.json", coco_results()), "scaled.json")
        self.table("x0,y0,x1,y1", lambda *box: shares(ends(*box)))
        self.assert_perfect("found.csv", "truth.json")
        self.table("x0,y0,x1,y1", name="true.csv")
        self.assertIn("0 to 1", self.refusal("evaluate", "found.csv", "--truth", "true.csv"))

    def test_numbers_as_text(self):
        truth = coco_truth()
        truth["images"][0]["file_name"], truth["images"][1]["file_name"] = "2.png", "1.png"
        for results in (coco_results(), as_text(coco_results())):
            for annotations in (truth["annotations"], as_text(truth["annotations"])):
                self.write("truth.json", {**truth, "annotations": annotations})
                self.assert_perfect(self.write("found.json", results), "truth.json")
            self.assert_perfect("found.json", self.write("text.json", as_text(truth)))

    def test_class_names_in_another_case(self):
        self.table("x0,y0,x1,y1", names=["Cat.", "DOG"])
        self.assert_perfect("found.csv", "truth.json")
        self.assert_perfect("found.csv", self.table("x0,y0,x1,y1", name="true.csv"))
        self.assertEqual(
            self.counts("found.csv", "truth.json", "--set", "nms.score@Cat=1"), [2, 0, 2]
        )
        self.table("x0,y0,x1,y1", names=["a", "A"])
        self.table("x0,y0,x1,y1", names=["A", "a"], name="true.csv")
        self.assertEqual(self.counts("found.csv", "true.csv"), [0, 4, 4])

    def test_a_class_may_be_named_total(self):
        self.table("x0,y0,x1,y1", names=["date", "total"])
        self.assertEqual(self.cli("nms", "found.csv", "-o", "kept.csv")["kept"], 4)

    def test_files_that_do_not_go_together_are_refused(self):
        for cause, change in (
            ("numbered differently", lambda r: {"category_id": r["category_id"] - 1}),
            ("None of its records", lambda r: {"image_id": r["image_id"] + 7}),
            ("two corners", lambda r: {"bbox": ends(*r["bbox"])}),
            ("a centre", lambda r: {"bbox": centred(*r["bbox"])}),
            ("record 2", lambda r: {"score": "high"} if r["id"] == 3 else {}),
        ):
            with self.subTest(cause):
                self.write("found.json", [{**r, **change(r)} for r in coco_results()])
                self.assertIn(
                    cause, self.refusal("evaluate", "found.json", "--truth", "truth.json")
                )
        self.write("found.csv", "x0,y0,x1,y1,score\n0,0,9,9,0.9\n0,0,9 px,9,0.9\n")
        self.write("true.csv", "x0,y0,x1,y1\n0,0,9,9\n")
        self.assertIn("line 3", self.refusal("evaluate", "found.csv", "--truth", "true.csv"))
        self.table("x0,y0,x1,y1", names=["cat", "hound"])
        self.assertIn("hound", self.refusal("evaluate", "found.csv", "--truth", "truth.json"))

    def test_a_truth_may_cover_a_part_of_the_detections(self):
        others = [{**coco_results()[0], key: 9} for key in ("image_id", "category_id")]
        self.assert_perfect(self.write("found.json", coco_results() + others), "truth.json")

    def test_a_mask_that_cannot_be_read_is_not_replaced_by_its_box(self):
        truth = coco_truth()
        for record in truth["annotations"]:
            x, y, right, bottom = ends(*record["bbox"])
            record["segmentation"] = [[x, y, right, y, x, bottom]]
        truth["annotations"][2]["segmentation"] = {"size": [100, 200], "counts": [1, 2]}
        self.write("truth.json", truth)
        self.assert_perfect(self.write("found.json", coco_results()), "truth.json")
        words = "evaluate", "found.json", "--truth", "truth.json", "--type", "segm"
        self.assertIn("id 3", self.refusal(*words))


if __name__ == "__main__":
    main()
