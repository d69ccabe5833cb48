"""Comparisons and margins between files that differ in grid, labels or extent."""

import nibabel
import numpy as np
from case import Case, main
from PIL import Image
from scipy import ndimage

RADIUS = np.linalg.norm(np.mgrid[:32, :32, :32] - 16, axis=0)
ORGANS = np.zeros((20, 20, 20), np.uint8)
ORGANS[2:6, 2:6, 2:6], ORGANS[8:13, 8:13, 8:13], ORGANS[15:18, 2:5, 2:5] = 1, 2, 3


def surface(mask):
    return mask & ~ndimage.binary_erosion(mask, border_value=1)


def hausdorff(a, b):
    to_a, to_b = (ndimage.distance_transform_edt(~surface(mask)) for mask in (a, b))
    return max(to_a[surface(b)].max(), to_b[surface(a)].max())


class TwoMasksTest(Case):
    def nifti(self, name, values, spacing=(1, 1, 1), origin=(0, 0, 0)):
        affine = np.diag([*spacing, 1.0])
        affine[:3, 3] = origin
        nibabel.save(nibabel.Nifti1Image(values.astype(np.uint8), affine), self.folder / name)
        return name

    def test_labels_are_compared_one_by_one(self):
        truth = self.nifti("t.nii", ORGANS)
        guess = np.where(ORGANS == 2, 0, ORGANS)
        guess[9:14, 8:13, 8:13] = 2
        guess[guess == 3] = 4
        printed = self.cli("compare", truth, self.nifti("g.nii", guess), "-o", "rows.csv")
        rows = self.rows("rows.csv")
        self.assertEqual([row["label"] for row in rows], ["1", "2", "3", "4"])
        self.assertEqual([float(row["dice"]) for row in rows], [1, 0.8, 0, 0])
        self.assertEqual(float(rows[1]["hausdorff"]), hausdorff(ORGANS == 2, guess == 2))
        self.assertAlmostEqual(printed["dice"], 1.8 / 4)
        self.assertIsNone(printed["hausdorff"])
        self.assertEqual(self.cli("compare", truth, "g.nii", "--label", 2)["dice"], 0.8)

    def test_a_file_with_one_label_is_a_mask(self):
        truth, binary = self.nifti("t.nii", ORGANS), self.nifti("b.nii", (ORGANS == 2) * 255)
        self.assertEqual(self.cli("compare", truth, binary, "--label", 2)["dice"], 1)
        self.assertAlmostEqual(self.cli("compare", truth, binary)["dice"], 250 / (216 + 125))

    def test_an_empty_prediction_scores_zero(self):
        truth, empty = self.nifti("t.nii", ORGANS), self.nifti("e.nii", ORGANS * 0)
        for pair in ((truth, empty), (empty, truth)):
            printed = self.cli("compare", *pair)
            self.assertEqual((printed["dice"], printed["hausdorff"]), (0, None))
        self.assertIsNone(self.cli("compare", empty, empty)["dice"])

    def test_two_grids_give_one_answer_in_either_order(self):
        thick, thin = np.zeros((16, 16, 5)), np.zeros((16, 16, 25))
        thick[4:12, 4:12, 2], thin[4:12, 4:12, 11] = 1, 1
        sagittal = np.zeros((4, 16, 25))
        sagittal[1:3, 4:12, 11] = 1
        first = self.nifti("thick.nii", thick, (1, 1, 5), (7, 7, 2))
        for second in (
            self.nifti("thin.nii", thin, origin=(7, 7, 0)),
            self.nifti("sagittal.nii", sagittal, (4, 1, 1), (8.5, 7, 0)),
        ):
            one, other = self.cli("compare", first, second), self.cli("compare", second, first)
            self.assertAlmostEqual(one["dice"], 1 / 3)
            for key in ("dice", "hausdorff", "hausdorff95", "mean_surface_distance"):
                self.assertAlmostEqual(one[key], other[key])

    def test_an_array_saved_without_its_geometry_is_asked_about(self):
        shifted = np.roll(ORGANS == 2, 1, axis=2)
        for spacing in ((0.8, 0.8, 2), (1, 1, 1)):
            scan = self.nifti("scan.nii", ORGANS == 2, spacing, (-100, 40, 12))
            for pair in ((scan, self.nifti("array.nii", shifted)), ("array.nii", scan)):
                self.assertIn("--match voxels", self.refusal("compare", *pair))
                printed = self.cli(
                    "compare", *pair, "--match", "voxels", "--save-project", "p.voxcal"
                )
                self.assertEqual((printed["dice"], printed["hausdorff"]), (0.8, spacing[2]))
                self.assertEqual(self.cli("run", "p.voxcal", "-o", "out")["dice"], 0.8)
                (self.folder / "p.voxcal").unlink()
        near = self.nifti("near.nii", shifted, origin=(0, 0, -1))
        self.assertEqual(self.cli("compare", self.nifti("a.nii", ORGANS == 2), near)["dice"], 1)

    def test_a_mask_with_no_spacing_takes_that_of_the_other(self):
        square = (ORGANS[:, :, 10] == 2).astype(np.uint8)
        Image.fromarray(square).save(self.folder / "a.png")
        Image.fromarray(np.roll(square, 2, axis=1)).save(self.folder / "b.png")
        self.cli("convert", "b.png", "--spacing", "0.25,0.5", "--unit", "mm", "-o", "b.nrrd")
        for pair in (("a.png", "b.nrrd"), ("b.nrrd", "a.png")):
            printed = self.cli("compare", *pair)
            self.assertEqual((printed["hausdorff"], printed["unit"]), (0.5, "mm"))
        Image.fromarray(square[::2, ::2]).save(self.folder / "half.png")
        self.assertIn("--ignore-frame", self.refusal("compare", "a.png", "half.png"))
        self.assertEqual(self.cli("compare", "a.png", "half.png", "--ignore-frame")["dice"], 0)

    def test_a_union_holds_all_of_both(self):
        first = self.nifti("a.nii", ORGANS == 2, origin=(1, 0, 0))
        second = self.nifti("b.nii", ORGANS == 2, origin=(12, 0, 0))
        self.cli("union", first, second, "-o", "u.nii")
        self.assertEqual(nibabel.load(self.folder / "u.nii").get_fdata().sum(), 250)

    def test_a_zone_with_a_hole_does_not_clear(self):
        target = self.nifti("t.nii", RADIUS <= 8)
        whole = self.cli("margin", target, self.nifti("z.nii", RADIUS <= 13), "--required", 3)
        self.assertEqual(whole["clears"], 1)
        self.assertEqual(self.cli("margin", target, "z.nii", "--required", 5)["clears"], 0)
        hollow = self.nifti("h.nii", (RADIUS <= 13) & (RADIUS > 2))
        printed = self.cli("margin", target, hollow, "--required", 3)
        self.assertEqual((printed["clears"], printed["uncovered_volume"]), (0, (RADIUS <= 2).sum()))

    def test_a_target_drawn_over_its_zone_lies_in_it(self):
        target, zone = RADIUS <= 4, RADIUS <= 11
        both = self.nifti("b.nii", np.where(target, 1, 2 * zone))
        labels = ("--label", 1, "--other-label", 2)
        least = ndimage.distance_transform_edt(~surface(zone))[surface(target)].min()
        self.assertAlmostEqual(self.cli("margin", both, both, *labels)["min"], least, 5)
        zone[16:] = False
        half = self.nifti("h.nii", np.where(target, 1, 2 * zone))
        self.assertIn("--target-in-zone", self.refusal("margin", half, half, *labels))
        for answer, outside in (("yes", 0), ("no", 1)):
            printed = self.cli("margin", half, half, *labels, "--target-in-zone", answer)
            self.assertEqual((printed["outside"], printed["clears"]), (outside, 0))

    def test_a_margin_is_not_known_past_the_border(self):
        target = self.nifti("t.nii", (RADIUS <= 5)[:, :, :19])
        zone = self.nifti("z.nii", (RADIUS <= 13)[:, :, :19])
        self.assertIn("--border", self.refusal("margin", target, zone))
        ends = self.cli("margin", target, zone, "--border", "end")
        self.assertEqual((ends["min"], ends["clears"]), (0, 0))
        self.assertEqual(self.cli("margin", target, zone, "--border", "continue")["clears"], 1)


if __name__ == "__main__":
    main()
