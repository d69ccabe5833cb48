"""Has other libraries read what voxcaliper-cli writes: read_back_test.py PROGRAM REFERENCE_FILES"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

PROGRAM, FILES = sys.argv[1], Path(sys.argv[2])
TO_LPS = np.diag([-1, -1, 1, 1])
TURNED = nibabel.load(FILES / "turned.nii")


def read_nrrd(path):
    """Its fields, its values with x first, and its affine."""
    header, data = path.read_bytes().split(b"\n\n", 1)
    lines = [line for line in header.decode().splitlines()[1:] if not line.startswith("#")]
    fields = dict(line.replace(":=", ": ", 1).split(": ", 1) for line in lines)
    kind = {"short": "<i2", "unsigned char": "u1", "float": "<f4"}[fields["type"]]
    values = np.frombuffer(gzip.decompress(data) if fields["encoding"] == "gzip" else data, kind)
    vectors = f"{fields['space directions']} {fields['space origin']}".removeprefix("none").split()
    affine = np.eye(4)
    affine[:3] = np.transpose([json.loads(f"[{vector[1:-1]}]") for vector in vectors])
    return fields, values.reshape([int(n) for n in fields["sizes"].split()], order="F"), affine


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class ReadBack(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def convert(self, source, name, *flags):
        path = self.folder / name
        subprocess.run(
            [PROGRAM, "convert", FILES / source, "-o", path, "--quiet", *flags], check=True
        )
        return path

    def test_nifti(self):
        for name in ("a.nii", "a.nii.gz"):
            copy = nibabel.load(self.convert("turned.nii", name))
            assert_array_equal(copy.dataobj, TURNED.dataobj, strict=True)
            assert_allclose(copy.get_sform(), TURNED.affine, atol=1e-6)
            assert_allclose(copy.get_qform(), TURNED.affine, atol=1e-6)
            self.assertEqual(copy.header.get_xyzt_units()[0], "mm")
        copy = nibabel.load(self.convert("not finite.nii", "a.nii"))
        assert_array_equal(copy.get_fdata().ravel(), [1, np.inf, np.nan])

    def test_nifti_of_channels_in_microns(self):
        copy = nibabel.load(self.convert("imagej.tif", "a.nii", "--time", "1"))
        zcyx = tifffile.imread(FILES / "imagej.tif")[1]
        assert_array_equal(copy.dataobj[:, :, :, 0], zcyx.transpose(3, 2, 0, 1))
        assert_allclose(copy.header.get_zooms()[:3], [0.5, 0.75, 2], rtol=1e-6)
        self.assertEqual(copy.header.get_xyzt_units()[0], "micron")

    def test_dicom_lands_where_pydicom_puts_it(self):
        copy = nibabel.load(self.convert("series", "a.nii"))
        for path in (FILES / "series").glob("1-*"):
            image = pydicom.dcmread(path)
            x, y, z, _ = np.linalg.solve(TO_LPS @ copy.affine, [*image.ImagePositionPatient, 1])
            assert_allclose([x, y, z], [0, 0, round(z)], atol=1e-6)
            values = pydicom.pixels.apply_rescale(image.pixel_array, image)
            assert_array_equal(copy.dataobj[..., round(z)], values.T)

    def test_nrrd(self):
        fields, values, affine = read_nrrd(self.convert("turned.nii", "a.nrrd"))
        assert_array_equal(values, TURNED.dataobj, strict=True)
        assert_allclose(affine, TO_LPS @ TURNED.affine)
        self.assertEqual(fields["space"], "left-posterior-superior")
        self.assertEqual(fields["space units"], '"mm" "mm" "mm"')

    def test_slicer_segmentation(self):
        path = self.convert("segments.dcm", "a.seg.nrrd", "--reference", FILES / "series")
        fields, values, affine = read_nrrd(path)
        source = pydicom.dcmread(FILES / "segments.dcm")
        bits = pydicom.pixels.unpack_bits(source.PixelData)[:90].reshape(3, 5, 6)
        for frame, layer, z, label in [(0, 0, 0, 1), (1, 0, 2, 1), (2, 1, 2, 7)]:
            assert_array_equal(values[layer, :, :, z], label * bits[frame].T)
        self.assertEqual(np.count_nonzero(values), bits.sum())
        assert_allclose(affine @ [1, 1, 1, 1], [-9.5, 20.75, 7, 1])
        self.assertEqual(fields["Segment0_Name"], source.SegmentSequence[0].SegmentLabel)

    def test_metaimage(self):
        header, data = self.convert("turned.nii", "a.mha").read_bytes().split(b"LOCAL\n", 1)
        fields = dict(line.split(" = ") for line in header.decode().splitlines())
        axes, spacing, origin = (
            np.array(fields[key].split(), float)
            for key in ("TransformMatrix", "ElementSpacing", "Offset")
        )
        assert_array_equal(np.frombuffer(data, "<i2").reshape(4, 5, 6).T, TURNED.dataobj)
        assert_allclose(np.c_[axes.reshape(3, 3).T * spacing, origin], (TO_LPS @ TURNED.affine)[:3])
        self.assertEqual((fields["DimSize"], fields["ElementType"]), ("6 5 4", "MET_SHORT"))

    def test_imagej_tiff(self):
        with tifffile.TiffFile(self.convert("two.ome.tif", "a.tif", "--time", "2")) as copy:
            assert_array_equal(
                copy.asarray(), tifffile.imread(FILES / "imagej.tif")[2], strict=True
            )
            self.assertEqual(copy.series[0].axes, "ZCYX")
            self.assertEqual(
                (copy.imagej_metadata["unit"], copy.imagej_metadata["spacing"]), ("micron", 2)
            )
            assert_allclose(copy.pages[0].resolution, [2, 4 / 3], rtol=1e-6)

    def test_ome_tiff(self):
        with tifffile.TiffFile(self.convert("two.ome.tif", "a.ome.tif")) as copy:
            assert_array_equal(
                copy.asarray(), tifffile.imread(FILES / "imagej.tif")[0], strict=True
            )
            pixels = tifffile.xml2dict(copy.ome_metadata)["OME"]["Image"]["Pixels"]
        self.assertEqual([pixels[f"PhysicalSize{axis}"] for axis in "XYZ"], [0.5, 0.75, 2])
        self.assertEqual(pixels["PhysicalSizeZUnit"], "\u00b5m")
        self.assertEqual(pixels["Channel"][1]["Name"], "GFP")

    def test_pictures(self):
        for source in ("grey.png", "deep.png", "colour.png", "alpha.png"):
            for name in ("a.png", "a.tif"):
                with (
                    Image.open(self.convert(source, name)) as copy,
                    Image.open(FILES / source) as old,
                ):
                    assert_array_equal(np.asarray(copy), np.asarray(old), strict=True)

    def test_surfaces(self):
        ball = (
            np.linalg.norm(
                (np.indices((44, 30, 12)).T - [21.5, 14.5, 5.5]) * [0.5, 0.75, 2], axis=-1
            ).T
            < 10
        )
        nibabel.Nifti1Image(5 * ball.astype(np.uint8), TURNED.affine).to_filename(
            self.folder / "ball.nii"
        )
        centre = (TO_LPS @ TURNED.affine @ [21.5, 14.5, 5.5, 1])[:3]
        for name in ("a.stl", "a.ply"):
            mesh = trimesh.load_mesh(self.convert(self.folder / "ball.nii", name))
            self.assertTrue(mesh.is_volume)
            assert_allclose(mesh.vertices.mean(axis=0), centre, atol=1e-3)
            assert_allclose(mesh.volume, 4 / 3 * np.pi * 1000, rtol=0.02)
        assert_array_equal(mesh.metadata["_ply_raw"]["vertex"]["data"]["label"], 5)

    def test_tables(self):
        rows = read_rows(self.convert("segments.dcm", "a.csv", "--reference", FILES / "series"))
        self.assertEqual([row["name"] for row in rows], ["Gef\u00e4\u00df", "'=1+1"])
        self.assertEqual(
            [(float(row["volume"]), row["volume_unit"]) for row in rows],
            [(22.5, "mm\u00b3"), (4.5, "mm\u00b3")],
        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
