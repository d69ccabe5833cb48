"""NIfTI and Analyze as nibabel writes them, and sheared grids in every format."""

import nibabel
import numpy as np
from case import main
from image_case import RAMP, TO_LPS, ImageCase, vectors
from numpy.testing import assert_allclose, assert_array_equal

TURNED = np.array([[0, 0.75, 0, -10], [-0.5, 0, 0, 20], [0, 0, 2, 30], [0, 0, 0, 1]])


class Nifti(ImageCase):
    def save(self, name, image):
        image.to_filename(self.folder / name)
        return name

    def test_pairs_and_the_second_version(self):
        for kind, names in {
            nibabel.Nifti1Pair: ["a.hdr", "b.img", "c.img.gz"],
            nibabel.Nifti2Pair: ["d.hdr"],
            nibabel.Nifti2Image: ["e.nii", "f.nii.gz"],
        }.items():
            for name in names:
                for order in "<>":
                    with self.subTest(name + order):
                        header = kind.header_class(endianness=order)
                        image = kind(RAMP.T, TURNED, header, dtype=np.int16)
                        image.header.set_slope_inter(2, 5)
                        copy = self.converted(self.save(name, image))
                        assert_array_equal(copy.dataobj, 2 * RAMP.T + 5)
                        assert_allclose(copy.affine, TURNED, atol=1e-6)
        (self.folder / "a.img").unlink()
        self.assertIn('"a.img", is missing', self.refusal("info", "a.hdr"))

    def test_analyze(self):
        image = nibabel.Spm99AnalyzeImage(RAMP.T, np.diag([-0.5, 2, 3, 1]))
        image.header["vox_units"] = b"um"
        image.header.set_slope_inter(0.5)
        name = self.save("a.hdr", image)
        info = self.cli("info", name)
        self.assertEqual((info["spacing"], info["unit"]), ([0.5, 2, 3], "um"))
        assert_array_equal(self.voxels(name), RAMP / 2)

    def test_vectors_over_time_and_complex_values(self):
        values = RAMP.T[..., None, None] + np.int16([[0, 1, 2], [1000, 1001, 1002]])
        name = self.save("a.nii.gz", nibabel.Nifti2Image(values, TURNED))
        assert_array_equal(self.voxels(name, "--time", 1), values[:, :, :, 1].T)
        name = self.save("b.nii", nibabel.Nifti1Image(np.complex64(RAMP.T * (1 - 2j)), TURNED))
        assert_array_equal(self.voxels(name), [RAMP, -2 * RAMP])

    def test_each_time_point_of_a_long_gzipped_series(self):
        values = np.zeros((50, 3, 3, 40), np.uint8)
        for time in range(40):
            values[1 : time + 2, 1, 1, time] = 1
        name = self.save("a.nii.gz", nibabel.Nifti2Image(values, np.eye(4)))
        self.cli("distance", name, "--threshold", 0.5, "-o", "a.nrrd", "--save-project", "a.voxcal")
        self.cli("run", "a.voxcal", "--all-times", "-o", "out")
        (table,) = (self.folder / "out").rglob("times.csv")
        self.assertEqual([int(row["voxels"]) for row in self.rows(table)], [*range(1, 41)])

    def test_a_missing_slice_spacing_stays_unknown_in_every_format(self):
        for code in (0, 1):
            header = nibabel.Nifti1Image(RAMP.T, None).header
            header["pixdim"][1:4] = 0.5, 0.5, 0
            header["qform_code"], header["vox_offset"] = code, 352
            name = self.write("a.nii", header.binaryblock, bytes(4), RAMP.tobytes())
            self.assertEqual(self.cli("info", name)["spacing"], [0.5, 0.5, None])
        for copy in ("b.nii", "b.nrrd", "b.seg.nrrd", "b.mha", "b.tif", "b.ome.tif"):
            self.cli("convert", name, "-o", copy)
            self.assertEqual(self.cli("info", copy)["spacing"], [0.5, 0.5, None], copy)
        self.assertIn("--spacing", self.refusal("convert", name, "-o", "b.stl"))


class Shear(ImageCase):
    # In LPS: turned about z, with y leaning on x, and z on both.
    AFFINE = np.array([[0.6, -0.8, 0, 4], [0.8, 0.6, 0, 5], [0, 0, 1, 6], [0, 0, 0, 1]]) @ np.array(
        [[0.8, 0.2, -0.4, 0], [0, 0.8, 1.2, 0], [0, 0, 2, 0], [0, 0, 0, 1]]
    )

    def in_every_format(self, stem, values):
        steps, origin = self.AFFINE[:3, :3].T, self.AFFINE[:3, 3]
        nifti = nibabel.Nifti1Image(values.T, TO_LPS @ self.AFFINE)
        nifti.to_filename(self.folder / f"{stem}.nii")
        nifti.header.set_qform(nifti.affine, code=1)
        nifti.to_filename(self.folder / f"{stem} qform.nii")
        place = [f"space directions: {vectors(steps)}", f"space origin: {vectors([origin])}"]
        self.nrrd(f"{stem}.nrrd", values, "space: LPS", *place)
        spacing = np.linalg.norm(steps, axis=1)
        fields = {"NDims": [3], "DimSize": values.shape[::-1], "ElementSpacing": spacing}
        fields |= {"TransformMatrix": (steps / spacing[:, None]).flat, "Offset": origin}
        fields |= {"ElementType": ["MET_SHORT"], "ElementDataFile": ["LOCAL"]}
        lines = [f"{key} = {' '.join(map(str, value))}\n" for key, value in fields.items()]
        self.write(f"{stem}.mha", *lines, values.tobytes())
        return [stem + ending for ending in (".nii", " qform.nii", ".nrrd", ".mha")]

    def test_every_voxel_keeps_its_value_volume_and_place(self):
        for name in self.in_every_format("a", RAMP + 1):
            with self.subTest(name):
                copy = self.converted(name)
                values, affine = np.asarray(copy.dataobj), TO_LPS @ copy.affine
                steps = affine[:3, :3]
                assert_allclose(steps.T @ steps, np.diag([0.8, 0.8, 2]) ** 2, atol=1e-5)
                assert_array_equal(np.sort(values[values > 0]), RAMP.ravel() + 1)
                ramp = values[values > 0] - 1
                stored = [ramp % 10, ramp // 10 % 10, ramp // 100, np.ones_like(ramp)]
                true = np.linalg.solve(affine, self.AFFINE @ stored)[:3].T
                assert_allclose(np.argwhere(values), true, atol=0.501)

    def test_a_mask_lands_on_its_image(self):
        inside = RAMP % 10 < 3
        masks = self.in_every_format("mask", inside.astype(np.int16))
        for mask, image in zip(masks, self.in_every_format("a", RAMP - 50)[::-1], strict=True):
            self.cli("measure", mask, "--image", image, "-o", "out.csv")
            (row,) = self.rows("out.csv")
            assert_allclose(float(row["mean"]), RAMP[inside].mean() - 50, rtol=1e-6)
            assert_allclose(float(row["volume"]), inside.sum() * 0.8 * 0.8 * 2, rtol=1e-5)


if __name__ == "__main__":
    main()
