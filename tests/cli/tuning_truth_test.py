"""The tables that `sweep` takes as truth, and what counts against a setting."""

import json
import math

import numpy as np
import tifffile
from case import Case, main
from discs import paint, save

# x, y and radius in pixels, of 0.25 um. No disc lies where another's x and y would put it if swapped.
DISCS = [(20, 16, 8), (90, 24, 11), (44, 56, 9)]
# x, y, z and radius in pixels, in slices twice as thick.
SPHERES = [(14, 12, 6, 6), (40, 24, 15, 7)]


def fiji(scale, heading=" ,Area,Mean,X,Y", mark=","):
    rows = [
        (i + 1, math.pi * (r * scale) ** 2, 200, (x + 0.5) * scale, (y + 0.5) * scale)
        for i, (x, y, r) in enumerate(DISCS)
    ]
    return [heading.replace(",", mark)] + [mark.join(f"{n:.3f}" for n in row) for row in rows]


class Truth(Case):
    def setUp(self):
        super().setUp()
        image = paint((80, 110), DISCS)
        save(self.folder / "plain.png", image)
        self.calibrated("discs.tif", image, "YX")

    def calibrated(self, name, image, axes):
        details = {"unit": "um", "spacing": 0.5, "axes": axes}
        tifffile.imwrite(
            self.folder / name, image, imagej=True, resolution=(4, 4), metadata=details
        )

    def words(self, lines, image, *flags, name="truth.csv"):
        (self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return [
            "sweep",
            image,
            "--truth",
            name,
            "--vary",
            "circles.sensitivity=0.4,0.5",
            "-o",
            "out.csv",
            *flags,
        ]

    def check(self, lines, image="discs.tif", *flags, sized=True, objects=DISCS, name="truth.csv"):
        """The marks that the project stores are the objects."""
        (self.folder / "p.voxcal").unlink(missing_ok=True)
        keys = self.cli(*self.words(lines, image, *flags, "--save-project", "p.voxcal", name=name))
        self.assertEqual(keys["f1"], 1)
        edits = json.loads((self.folder / "p.voxcal").read_text())["items"][0]["edits"]
        axes = len(objects[0]) - 1
        marks = [[*e["points"][0][:axes], e["radius"]] for e in edits if e["action"] == "mark"]
        np.testing.assert_allclose(marks, [[*o[:-1], o[-1] * sized] for o in objects], atol=0.02)

    def test_fiji(self):
        self.check(fiji(0.25))
        self.check(fiji(0.25, " ,Area,Mean,XM,YM", "\t"), name="Results.xls")
        self.check(fiji(1), "plain.png")
        self.check(fiji(1))  # Measured with the scale removed.
        maxima = [" ,X,Y"] + [f"1,{x},{y}" for x, y, _ in DISCS]
        self.check(maxima, sized=False)

    def test_fiji_where_the_unit_is_in_doubt(self):
        typed = ["--spacing", "2,2", "--unit", "um"]
        self.assertIn("X (px)", self.refusal(*self.words(fiji(1), "plain.png", *typed)))
        self.check(fiji(1, " ,Area,Mean,X (px),Y (px)"), "plain.png", *typed)
        self.check(fiji(2), "plain.png", *typed)
        self.assertIn("--spacing", self.refusal(*self.words(fiji(1 / 72), "plain.png")))

    def test_qupath(self):
        lines = ["Image\tObject type\tCentroid X µm\tCentroid Y µm\tArea µm^2"]
        lines += ["discs.tif\tAnnotation\t13\t10\t500", "other.tif\tDetection\t3\t17\t12"]
        lines += [
            f"discs.tif\tDetection\t{(x + 0.5) / 4}\t{(y + 0.5) / 4}\t{math.pi * r * r / 16:.4f}"
            for x, y, r in DISCS
        ]
        self.check(lines, name="measurements.txt")
        self.assertIn("--spacing", self.refusal(*self.words(lines[:2], "plain.png", name="m.tsv")))
        pixels = ["Centroid X px,Centroid Y px"] + [f"{x + 0.5},{y + 0.5}" for x, y, _ in DISCS]
        self.check(pixels, sized=False)

    def test_cellprofiler(self):
        lines = ["ImageNumber,AreaShape_Area,Location_Center_X,Location_Center_Y,Location_Center_Z"]
        lines += [f"1,{math.pi * r * r},{x},{y},0" for x, y, r in DISCS]
        self.check(lines)
        self.assertIn("ImageNumber", self.refusal(*self.words([*lines, "2,50,9,9,0"], "discs.tif")))

    def test_napari_and_scikit_image(self):
        self.check(["index,axis-0,axis-1"] + [f"0,{y},{x}" for x, y, _ in DISCS], sized=False)
        timed = ["index,axis-0,axis-1,axis-2", "0,1,70,70"] + [f"0,0,{y},{x}" for x, y, _ in DISCS]
        self.check(timed, sized=False)
        self.check(
            ["area,centroid-0,centroid-1"] + [f"{math.pi * r * r},{y},{x}" for x, y, r in DISCS]
        )

    def test_units_in_headings_and_columns(self):
        self.check(
            ["x [nm],y [nm],radius [nm]"] + [f"{250 * x},{250 * y},{250 * r}" for x, y, r in DISCS]
        )
        self.check(["x,y,diameter,unit"] + [f"{x},{y},{2 * r},px" for x, y, r in DISCS])
        self.check(["x,y,radius"] + [f"{x},{y},{r / 4}" for x, y, r in DISCS])
        self.assertIn("line 3", self.refusal(*self.words(["x,y", "5,5", "500,5"], "discs.tif")))

    def test_our_own_table_from_before_the_calibration(self):
        self.cli("circles", "plain.png", "-o", "own.csv")
        lines = (self.folder / "own.csv").read_text(encoding="utf-8-sig").splitlines()
        self.assertEqual(self.cli(*self.words(lines, "discs.tif"))["f1"], 1)

    def test_volumes(self):
        z, y, x = np.indices((22, 40, 56))
        depth = np.max(
            [r - np.sqrt((x - a) ** 2 + (y - b) ** 2 + 4 * (z - c) ** 2) for a, b, c, r in SPHERES],
            axis=0,
        )
        self.calibrated(
            "spheres.tif", (40 + 160 * np.clip(depth / 2 + 0.5, 0, 1)).astype(np.uint8), "ZYX"
        )
        for heading, row, sized in (
            ("index,axis-0,axis-1,axis-2", lambda x, y, z, _: (0, z, y, x), False),
            (
                " ,Area,X,Y,Slice",
                lambda x, y, z, _: (1, 0, (x + 0.5) / 4, (y + 0.5) / 4, z + 1),
                False,
            ),
            (
                "Nb of obj. voxels,Mean,X,Y,Z",
                lambda x, y, z, r: (2 / 3 * math.pi * r**3, 9, x, y, z + 1),
                True,
            ),
            (
                "AreaShape_Center_X,AreaShape_Center_Y,AreaShape_Center_Z,AreaShape_Volume",
                lambda x, y, z, r: (x, y, z, 2 / 3 * math.pi * r**3),
                True,
            ),
        ):
            with self.subTest(heading):
                lines = [heading] + [",".join(map(str, row(*sphere))) for sphere in SPHERES]
                self.check(lines, "spheres.tif", sized=sized, objects=SPHERES)


class Fragments(Case):
    def scores(self, image, clicks, prominences):
        """The count and F1 of each prominence, with no region."""
        save(self.folder / "in.png", image)
        (self.folder / "clicks.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in clicks))
        self.cli(
            "sweep",
            "in.png",
            "--task",
            "split",
            "--truth",
            "clicks.csv",
            "--region",
            "marks",
            "--vary",
            f"split.prominence={prominences}",
            "-o",
            "out.csv",
        )
        return [(int(row["count"]), round(float(row["f1"]), 3)) for row in self.rows("out.csv")]

    def picture(self, *discs):
        return paint((80, 140), discs, ground=0, blur=0, noise=0)

    def test_the_pieces_of_a_marked_nucleus_are_false(self):
        lobed = self.picture((40, 40, 16), (56, 40, 16), (110, 40, 12))
        self.assertEqual(self.scores(lobed, [(46, 40)], "0.5,8"), [(3, 0.667), (2, 1)])

    def test_so_are_both_ends_of_a_long_one(self):
        chain = self.picture((40, 40, 14), (57, 40, 14), (74, 40, 14))
        self.assertEqual(self.scores(chain, [(57, 40)], "0.5,8"), [(3, 0.5), (1, 1)])

    def test_an_unmarked_neighbour_is_no_fragment(self):
        pair = self.picture((40, 40, 16), (70, 40, 16))
        self.assertEqual(self.scores(pair, [(43, 41)], "1,2"), [(2, 1), (2, 1)])

    def test_an_object_with_two_marks_is_neither(self):
        pair = self.picture((40, 40, 16), (62, 40, 16))
        self.assertEqual(self.scores(pair, [(41, 40), (61, 40)], "1,12"), [(2, 1), (1, 0)])


main()
