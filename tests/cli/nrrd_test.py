"""NRRD, 3D Slicer segmentations and MetaImage, from headers that are typed here."""

import bz2
import gzip
import io
import zlib

import numpy as np
from case import main
from image_case import RAMP, ImageCase, vectors
from numpy.testing import assert_allclose, assert_array_equal

START = "NRRD0005\ntype: short\ndimension: 3\nsizes: 6 5 4\n"
BIG = RAMP.astype(">i2").tobytes()
SERIES = np.stack([RAMP, RAMP + 1000, RAMP + 2000])


class Nrrd(ImageCase):
    def test_encodings_and_skips(self):
        halves = bz2.compress(BIG[:50]) + bz2.compress(BIG[50:])
        for fields, data in {
            "Encoding: RAW": BIG,
            "encoding: bzip2": bz2.compress(BIG),
            "encoding: bz2": halves,
            "encoding: hex": BIG.hex("\n", 7).encode(),
            "encoding: raw\nbyte skip: -1": b"junk" + BIG,
            "encoding: raw\nLine Skip: 2\nByteSkip: 3": b"a\nb\nxyz" + BIG,
            "encoding: gzip\nline skip: 1\nbyte skip: 2": b"a\n" + gzip.compress(b"xy" + BIG),
            "encoding: gzip\nbyte skip: -1": gzip.compress(b"junk" + BIG),
        }.items():
            with self.subTest(fields):
                name = self.write("a.nrrd", START, "#\nEndian: big\n", fields, "\n\n", data)
                assert_array_equal(self.voxels(name), RAMP)
                self.write(name, START, "endian: big\n", fields, "\n\n", data[:-9])
                self.assertIn("cut short", self.refusal("info", name))

    def test_gzip_as_other_programs_write_it(self):
        """In members with names, of lengths that put their ends anywhere, and padded."""
        values = np.random.default_rng(1).integers(0, 255, (300, 1000), np.uint8)
        start = "NRRD0005\ntype: uchar\ndimension: 2\nsizes: 1000 300\nencoding: gzip\n\n"
        for length in (7, 29, 41, 65_450, 65_470, 300_000):
            packed = io.BytesIO()
            for first in range(0, values.size, length):
                with gzip.GzipFile("a long name " * 3, "wb", 6, packed) as member:
                    member.write(values.ravel()[first : first + length].tobytes())
            name = self.write("a.nrrd", start, packed.getvalue(), bytes(700))
            assert_array_equal(self.voxels(name).squeeze(), values)
        for place in (-5, -2, 1000):
            damaged = bytearray(packed.getvalue())
            damaged[place] ^= 1
            self.assertIn(
                "damaged", self.refusal("info", self.write("a.nrrd", start, bytes(damaged)))
            )

    def test_several_data_files(self):
        for z in range(4):
            self.write(f"s{2 * z:02}.gz", gzip.compress(RAMP[z].tobytes()))
        start = START + "endian: little\nencoding: gzip\n"
        listed = self.write("a.nhdr", start, "data file: LIST\ns06.gz\ns04.gz\ns02.gz\ns00.gz\n")
        numbered = self.write("b.nhdr", start, "Data File: s%02d.gz 0 6 2\n")
        assert_array_equal(self.voxels(listed), RAMP[::-1])
        assert_array_equal(self.voxels(numbered), RAMP)
        (self.folder / "s04.gz").unlink()
        self.assertIn('"s04.gz", is missing', self.refusal("info", numbered))

    def test_every_patient_space(self):
        for space, signs in {"RAS": [-1, -1, 1], "LAS": [1, -1, 1], "LPS": [1, 1, 1]}.items():
            for time, values in {"": RAMP, "T": SERIES}.items():
                with self.subTest(space + time):
                    axes = values.ndim
                    steps = f"space directions: {vectors(np.diag([1, 2, 3, 40][:axes]))}"
                    origin = f"space origin: {vectors([[10, 20, 30, 0][:axes]])}"
                    name = self.nrrd("a.nrrd", values, f"space: {space}{time}", steps, origin)
                    info = self.cli("info", name)
                    assert_allclose(info["origin"], np.multiply(signs, [10, 20, 30]))
                    assert_allclose(np.reshape(info["direction"], (3, 3)), np.diag(signs))
                    self.assertEqual(info["timepoints"], 3 if time else 1)

    def test_time_on_any_axis(self):
        for axis in range(4):
            kinds = ["space"] * 3
            kinds.insert(axis, "time")
            values = np.moveaxis(SERIES, 0, 3 - axis)
            name = self.nrrd("a.nrrd", values, "kinds: " + " ".join(kinds))
            assert_array_equal(self.voxels(name, "--time", 2), SERIES[2])
        for fields in (
            ["spacings: 1 1 40", 'units: "mm" "mm" "ms"'],
            ["space: LPST", "space directions: (1,0,0,0) (0,1,0,0) (0,0,0,40)"],
        ):
            info = self.cli("info", self.nrrd("film.nrrd", RAMP, *fields))
            self.assertEqual((info["size"], info["timepoints"]), ([6, 5, 1], 4))

    def test_channels_on_any_axis(self):
        for axis in range(4):
            steps = ["(1,0,0)", "(0,1,0)", "(0,0,1)"]
            steps.insert(axis, "none")
            values = np.moveaxis(SERIES, 0, 3 - axis)
            name = self.nrrd("a.nrrd", values, "space: LPS", "space directions: " + " ".join(steps))
            assert_array_equal(self.voxels(name), SERIES)
        name = self.nrrd("b.nrrd", np.moveaxis(SERIES, 0, 3), "spacings: nan 1 1 1")
        assert_array_equal(self.voxels(name), SERIES)

    def test_lengths(self):
        upright = f"space directions: {vectors(np.eye(3))}"
        for fields, spacing, unit in (
            (["spacings: 2 2 2", "units:=HU", "spacings:=9,9"], [2, 2, 2], "mm"),
            (["Spacings: 1 2 4", 'Units: "Inches" "in" "mm"'], [25.4, 50.8, 4], "mm"),
            (["spacings: 5 5 5", 'units: "Å" "angstrom" "Å"'], [0.5, 0.5, 0.5], "nm"),
            (["axis mins: 0 0 0", "axis maxs: 3 10 12"], [0.5, 2, 3], "mm"),
            (["axis mins: 0 0 0", "axis maxs: 5 8 9", "centers: node node node"], [1, 2, 3], "mm"),
            (["space: LPS", upright, 'space units: "Microns" "um" "mm"'], [1, 1, 1000], "um"),
        ):
            with self.subTest(fields):
                info = self.cli("info", self.nrrd("a.nrrd", RAMP, *fields))
                assert_allclose(info["spacing"], spacing)
                self.assertEqual(info["unit"], unit)

    def test_a_slice_in_a_space_of_three_axes(self):
        name = self.nrrd("a.nrrd", RAMP[0], "space: LPS", "space directions: (2,0,0) (0,0,3)")
        self.assertEqual(self.cli("info", name)["spacing"][:2], [2, 3])

    def test_the_unit_of_values_is_read_and_written(self):
        name = self.nrrd("a.nrrd", RAMP, "sample units: µg/ml")
        for copy in ("b.nrrd", "b.mha", "b.tif"):
            self.cli("convert", name, "-o", copy)
            self.assertEqual(self.cli("info", copy)["value_unit"], "µg/ml")


class CroppedSegmentation(ImageCase):
    """A slab of 9 x 9 x 3 voxels that fills its file, at voxel 5, 6, 7 of its image."""

    def slab(self, *fields):
        place = ["space: LPS", f"space directions: {vectors(np.eye(3))}", "space origin: (5,6,7)"]
        own = ["Segment0_ID:=slab", "Segmentation_ReferenceImageExtentOffset:=5 6 7"]
        return self.nrrd("a.seg.nrrd", np.ones((3, 9, 9), np.uint8), *place, *own, *fields)

    def test_it_is_put_on_the_grid_that_it_names(self):
        grid = "-1;0;0;0;0;-1;0;0;0;0;1;0;0;0;0;1;0;19;0;20;0;21;"
        name = self.slab(f"Segmentation_ConversionParameters:=Reference image geometry|{grid}|a&")
        whole = np.zeros((22, 21, 20))
        whole[7:10, 6:15, 5:14] = 1
        assert_array_equal(self.voxels(name), whole)
        self.cli("convert", name, "--spacing", "0.5,0.5,0.5", "-o", "b.seg.nrrd")
        assert_array_equal(self.voxels("b.seg.nrrd"), whole)

    def test_its_cuts_are_edges_without_that_grid_too(self):
        self.assertEqual(self.cli("distance", self.slab(), "-o", "out.nrrd")["max"], 2)


class MetaImage(ImageCase):
    START = "NDims = 3\nDimSize = 6 5 4\nElementType = MET_SHORT\n"

    def test_byte_order_and_packing(self):
        for fields, data in {
            "BinaryDataByteOrderMSB: True": BIG,
            "ElementByteOrderMSB = True\nBinaryDataByteOrderMSB = False": RAMP.tobytes(),
            "# a note\nElementByteOrderMSB = True\nCompressedData: true": zlib.compress(BIG),
            "ElementByteOrderMSB = True\nHeaderSize = -1": b"junk" + BIG,
        }.items():
            with self.subTest(fields):
                name = self.write("a.mha", self.START, fields, "\nElementDataFile: LOCAL\n", data)
                assert_array_equal(self.voxels(name), RAMP)

    def test_several_data_files(self):
        for z in range(4):
            self.write(f"slice {z + 3}.raw", b"xy", RAMP[z].tobytes())
        listed = "LIST 2D\n" + "\n".join(f"slice {z}.raw" for z in range(3, 7))
        for files in ("slice %d.raw 3 6 1", "slice %d.raw 3", listed):
            name = self.write("a.mhd", self.START, "HeaderSize = 2\nElementDataFile = ", files)
            assert_array_equal(self.voxels(name), RAMP)
        self.write("slice 5.raw", b"xy")
        self.assertIn("cut short", self.refusal("info", name))

    def test_a_long_comment_and_an_absurd_number_of_axes(self):
        end = f"Comment = {'x' * 900}\nElementDataFile = LOCAL\n"
        assert_array_equal(self.voxels(self.write("a.mha", self.START, end, RAMP.tobytes())), RAMP)
        name = self.write("a.mha", self.START.replace("= 3", "= 999999999"), end)
        self.assertIn("NDims", self.refusal("info", name))

    def test_spacing_unit_and_intensity_function(self):
        fields = "ElementSpacing: 1 2 3\nDistanceUnits = nm\nElementToIntensityFunctionSlope = 2\n"
        fields += "ElementToIntensityFunctionOffset = -1024\nElementDataFile = LOCAL\n"
        name = self.write("a.mha", self.START, fields, RAMP.tobytes())
        info = self.cli("info", name)
        self.assertEqual((info["spacing"], info["unit"]), ([1, 2, 3], "nm"))
        assert_array_equal(self.voxels(name), 2 * RAMP - 1024)


if __name__ == "__main__":
    main()
