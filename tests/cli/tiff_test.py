"""The descriptions of ImageJ, OME and tifffile, and plain TIFF."""

import itertools

import numpy as np
import tifffile
from case import main
from image_case import RAMP, ImageCase
from numpy.testing import assert_allclose, assert_array_equal

STACK = RAMP.astype(np.uint16)
# Channel c of time point t is 1000c + 10000t brighter.
TCZYX = np.array([[STACK + 1000 * c + 10000 * t for c in range(2)] for t in range(3)])
COLOURS = np.stack([STACK % 50, STACK % 70, STACK % 90], axis=-1).astype(np.uint8)


class TiffCase(ImageCase):
    def tiff(self, values, description=None, name="a.tif", **options):
        options = {"photometric": "minisblack", "metadata": None} | options
        tifffile.imwrite(self.folder / name, values, description=description, **options)
        return name

    def imagej(self, values, fields, **options):
        return self.tiff(values, "ImageJ=1.54f\n" + fields.replace(" ", "\n"), **options)

    def check_spacing(self, name, spacing, unit):
        info = self.cli("info", name)
        self.assertEqual(info["unit"], unit)
        assert_allclose(np.array(info["spacing"], float), np.array(spacing, float), rtol=1e-6)


class ImageJ(TiffCase):
    def test_units(self):
        for fields, density, tag, spacing, unit in (
            ("unit=um spacing=2", 20000, "CENTIMETER", [0.5, 0.5, 2], "um"),
            ("unit=micron spacing=2", 20000, "CENTIMETER", [0.5, 0.5, 2], "um"),
            ("unit=micron spacing=2", 4, "CENTIMETER", [0.25, 0.25, 2], "um"),
            (r"unit=\u03bcM zunit=nm spacing=300", 2, "NONE", [0.5, 0.5, 0.3], "um"),
            (r"unit=\u212B spacing=20", 2, "NONE", [0.05, 0.05, 2], "nm"),
            ("unit=Microns", 2, "NONE", [0.5, 0.5, None], "um"),
            ("unit=inch", 508, "INCH", [0.05, 0.05, None], "mm"),
            ("unit=inch spacing=0.5", 72, "INCH", [25.4 / 72, 25.4 / 72, 12.7], "mm"),
            ("unit=inch", 300, "INCH", [1, 1, 1], "px"),
            ("images=4", 20000, "CENTIMETER", [0.5, 0.5, None], "um"),
            ("spacing=3", 1, "NONE", [1, 1, 3], "px"),
        ):
            with self.subTest(fields):
                name = self.imagej(STACK, fields, resolution=(density,) * 2, resolutionunit=tag)
                self.check_spacing(name, spacing, unit)

    def test_every_calibration_curve(self):
        x = np.arange(10.0, 40).reshape(5, 6)
        a, b, c, d, e = 2, 0.25, 5, 50, 0.001
        line = [a, b, c, d, e]
        curves = [np.polynomial.polynomial.polyval(x, line[:n]) for n in (2, 3, 4, 5)]
        curves += [a * np.exp(b * x), a * x**b, a * np.log(b * x), d + (a - d) / (1 + (x / c) ** b)]
        curves += [b * (x - a) ** c * np.exp(-(x - a) / d), a + b * np.log(x - c)]
        curves += [c * ((x - a) / (d - x)) ** (1 / b), a * np.exp(-b * x) + c]
        curves += [a + (b - a) * np.exp(-((x - c) ** 2) / (2 * d * d))]
        curves += [a * (1 - np.exp(-b * x)) + c]
        fields = " ".join(f"c{i}={value}" for i, value in enumerate(line))
        for number, wanted in [*enumerate(curves), (21, np.log10(255 / x))]:
            with self.subTest(number):
                name = self.imagej(np.uint8(x), f"cf={number} {fields} vunit=OD")
                assert_allclose(self.voxels(name), wanted, rtol=1e-6)
        self.assertEqual(self.cli("info", name)["value_unit"], "OD")
        name = self.imagej(np.uint8(x), "cf=21 vunit=OD", photometric="miniswhite")
        assert_allclose(self.voxels(name), np.log10(255 / (255 - x)), rtol=1e-6)
        name = self.imagej(np.uint16(x), "cf=0 c0=-20 c1=1 vunit=Gy zeroclip=true")
        assert_array_equal(self.voxels(name), np.maximum(x - 20, 0))

    def test_every_order(self):
        for order in map("".join, itertools.permutations("czt")):
            with self.subTest(order):
                pages = TCZYX.transpose(*("tcz".index(axis) for axis in order[::-1]), 3, 4)
                name = self.imagej(pages, f"images=24 channels=2 slices=4 frames=3 order={order}")
                assert_array_equal(self.voxels(name, "--time", 1), TCZYX[1])

    def test_channels_that_are_one_pages_samples(self):
        deep = COLOURS.astype(np.uint16) * 300
        name = self.imagej(deep[0], "channels=3 mode=composite", photometric="rgb")
        assert_array_equal(self.voxels(name), np.moveaxis(deep[0], -1, 0))
        name = self.imagej(deep, "images=12 channels=3 slices=4", photometric="rgb")
        assert_array_equal(self.voxels(name), np.moveaxis(deep, -1, 0))

    def test_colour_pages_behind_one_directory(self):
        path = self.folder / "a.tif"
        tifffile.imwrite(path, COLOURS, imagej=True, truncate=True, metadata={"axes": "ZYXS"})
        self.cli("convert", "a.tif", "-o", "b.tif")
        assert_array_equal(tifffile.imread(self.folder / "b.tif"), COLOURS)

    def test_slices_that_kept_their_stacks_description(self):
        for kept in (STACK[0], STACK[:2]):
            assert_array_equal(self.voxels(self.imagej(kept, "images=4 slices=4")), kept)


def ome(*images):
    return "<OME>" + "".join(f"<Image>{pixels}</Image>" for pixels in images) + "</OME>"


def pixels(inside, attributes="", slices=4):
    return f'<Pixels DimensionOrder="XYZCT" SizeZ="{slices}" {attributes}>{inside}</Pixels>'


class Ome(TiffCase):
    def test_units(self):
        def size(axis, value, unit):
            return f'PhysicalSize{axis}="{value}" PhysicalSize{axis}Unit="{unit}" '

        planes = "".join(
            f'<Plane TheZ="{z}" PositionZ="{9 - 2 * z}" PositionZUnit="mm"/>' for z in range(4)
        )
        for attributes, inside, spacing, unit in (
            (size("X", 1, "in") + size("Y", 1, "thou"), "", [25.4, 0.0254, None], "mm"),
            (size("X", 2, "dm") + size("Y", 2, "dm") + size("Z", 1, "km"), "", [20, 20, 1e5], "cm"),
            ('PhysicalSizeX="3"', planes, [3, 3, 2000], "um"),
        ):
            self.check_spacing(self.tiff(STACK, ome(pixels(inside, attributes))), spacing, unit)

    def test_channels_keep_their_colours(self):
        colours = [0x00FF80FF, -0x00FF0001]
        values = np.zeros((2, 4, 5), np.uint8)
        own = {"axes": "CYX", "Channel": {"Color": colours}}
        tifffile.imwrite(self.folder / "in.ome.tif", values, ome=True, metadata=own)
        self.cli("convert", "in.ome.tif", "-o", "out.ome.tif")
        with tifffile.TiffFile(self.folder / "out.ome.tif") as file:
            channels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
        self.assertEqual([channel["Color"] for channel in channels], colours)

    def test_directory_numbers_count_reduced_pages(self):
        blocks = '<TiffData IFD="0"/><TiffData IFD="2" FirstZ="1" PlaneCount="3"/>'
        self.tiff(STACK[0], ome(pixels(blocks)))
        self.tiff(STACK[0, :2, :2], append="force", subfiletype=1)
        assert_array_equal(self.voxels(self.tiff(STACK[1:], append="force")), STACK)

    def test_each_file_of_a_set_opens_its_own_image(self):
        def in_file(name):
            return pixels(f'<TiffData><UUID FileName="{name}">{name}</UUID></TiffData>')

        description = ome(in_file("1.ome.tif"), in_file("2.ome.tif"))
        self.write("set.companion.ome", description)
        self.tiff(STACK, description, "1.ome.tif")
        for own in (
            description,
            '<OME><BinaryOnly MetadataFile="set.companion.ome"/></OME>',
            '<OME><BinaryOnly MetadataFile="1.ome.tif"/></OME>',
        ):
            name = self.tiff(STACK + 7, own, "2.ome.tif")
            assert_array_equal(self.voxels(name), STACK + 7)
            assert_array_equal(self.voxels(name, "--series", 0), STACK)


class Plain(TiffCase):
    def test_only_a_microscopic_resolution_is_a_calibration(self):
        for density, tag, spacing, unit in (
            ((20000, 10000), "CENTIMETER", [0.5, 1, None], "um"),
            ((50800, 50800), "INCH", [0.5, 0.5, None], "um"),
            ((300, 300), "INCH", [1, 1, 1], "px"),
            ((200, 100), "INCH", [1, 2, 1], "px"),
        ):
            name = self.tiff(STACK, resolution=density, resolutionunit=tag)
            self.check_spacing(name, spacing, unit)

    def test_axes_without_names_are_a_question(self):
        name = self.tiff(TCZYX[0], metadata={})
        lines = self.refusal("info", name).splitlines()
        self.assertIn("--series", lines[0])
        (number,) = (line.split()[0] for line in lines if "CZYX" in line)
        assert_array_equal(self.voxels(name, "--series", number), TCZYX[0])

    def test_a_thumbnail_before_the_image_is_passed_over(self):
        self.tiff(STACK[0, :2, :2])
        assert_array_equal(self.voxels(self.tiff(STACK, append=True)), STACK)

    def test_half_floats_and_tiles_that_are_left_out(self):
        assert_array_equal(self.voxels(self.tiff(np.float16(STACK / 4))), STACK / 4)
        tile = np.ones((16, 16), np.uint8)
        name = self.tiff(iter([tile, None]), shape=(16, 32), dtype=np.uint8, tile=(16, 16))
        assert_array_equal(self.voxels(name), np.hstack([tile, 0 * tile]))


if __name__ == "__main__":
    main()
