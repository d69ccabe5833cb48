"""PNG, JPEG, BMP, and folders of numbered slices."""

import json
import struct
import zlib

import nibabel
import numpy as np
from case import main
from image_case import RAMP, ImageCase
from numpy.testing import assert_array_equal
from PIL import Image

GREY = RAMP[0].astype(np.uint8)


class Pictures(ImageCase):
    def test_significant_bits_do_not_change_the_values(self):
        for values, bits in ((GREY.astype(np.uint16) * 1024, 12), (GREY * 4, 6)):
            Image.fromarray(values).save(self.folder / "a.png")
            stored = (self.folder / "a.png").read_bytes()
            chunk = b"sBIT" + bytes([bits])
            framed = struct.pack(">I", 1) + chunk + struct.pack(">I", zlib.crc32(chunk))
            after_header = 33
            name = self.write("a.png", stored[:after_header], framed, stored[after_header:])
            assert_array_equal(self.voxels(name), values)

    def test_a_bmp_of_single_bits(self):
        mask = np.random.default_rng(1).random((7, 43)) < 0.3
        Image.fromarray(mask).save(self.folder / "a.bmp")
        self.cli("convert", "a.bmp", "-o", "a.png")
        assert_array_equal(Image.open(self.folder / "a.png").convert("1"), mask)

    def check_as_pillow_reads(self, name):
        self.cli("convert", name, "-o", "read.png")
        with Image.open(self.folder / "read.png") as ours, Image.open(self.folder / name) as theirs:
            assert_array_equal(ours, theirs.convert("RGB"))

    def bmp(self, bits, coding, table, data, info_bytes=40):
        """Of 8 x 3 pixels. The table is a palette, or the masks of the colours."""
        info = struct.pack("<IiiHHII", info_bytes, 8, 3, 1, bits, coding, len(data))
        start = struct.pack("<III", 0, 0, 14 + info_bytes + len(table))
        return self.write("a.bmp", "BM", start, info.ljust(info_bytes, b"\0"), table, data)

    def test_a_bmp_with_a_palette_keeps_its_colours(self):
        palette = np.random.default_rng(1).bytes(1024)
        for info_bytes in (40, 124):
            self.check_as_pillow_reads(self.bmp(8, 0, palette, bytes(range(24)), info_bytes))
        runs = bytes.fromhex("0307 0003 01020300 0209 0000  08c8 0000  0004 05060708 0401 0001")
        self.check_as_pillow_reads(self.bmp(8, 1, palette, runs))

    def test_a_bmp_with_another_order_of_colours_is_refused(self):
        masks = struct.pack("<III", 0xFF, 0xFF00, 0xFF0000)
        self.assertIn("32-bit BMP", self.refusal("info", self.bmp(32, 3, masks, bytes(96))))

    def test_kinds_of_jpeg(self):
        picture = Image.fromarray(np.random.default_rng(1).integers(0, 256, (37, 43, 3), np.uint8))
        for options in ({}, {"progressive": True}, {"icc_profile": bytes(30000)}):
            picture.save(self.folder / "a.jpg", **options)
            self.check_as_pillow_reads("a.jpg")
        picture.convert("CMYK").save(self.folder / "a.jpg")
        self.check_as_pillow_reads("a.jpg")


class Slices(ImageCase):
    def slices(self, by_name, folder="stack"):
        (self.folder / folder).mkdir()
        for name, values in by_name.items():
            Image.fromarray(values).save(self.folder / folder / f"{name}.png")
        return folder

    def test_a_gap_is_a_question_with_two_answers(self):
        for step in (1, 5):
            folder = self.slices({f"s{step * z}": GREY + 10 * z for z in (1, 2, 6, 7)}, str(step))
            message = self.refusal("info", folder)
            self.assertIn(f'between "s{2 * step}.png" and "s{6 * step}.png"', message)
            self.assertIn("--gaps", message)
            for answer, numbers in {"close": (1, 2, 6, 7), "interpolate": range(1, 8)}.items():
                wanted = [GREY + 10 * z for z in numbers]
                assert_array_equal(self.voxels(folder, "--gaps", answer), wanted)

    def test_labels_are_not_blended(self):
        low, high = np.uint8(GREY > 20), np.uint8(GREY > 30) * 9
        folder = self.slices({"s0": low, "s1": low, "s4": high})
        assert_array_equal(self.voxels(folder, "--gaps", "interpolate"), [low] * 3 + [high] * 2)

    def test_even_steps_and_time_stamps_are_no_gap(self):
        names = ["s0_1203", "s5_1159", "s10_1340"]
        folder = self.slices({name: GREY + z for z, name in enumerate(names)})
        self.assertEqual(self.call("info", folder).stderr, b"")
        assert_array_equal(self.voxels(folder), [GREY, GREY + 1, GREY + 2])

    def test_wells_and_channels_are_not_stacked_on_each_other(self):
        for folder, pattern in {"wells": "well{i}_{z}", "channels": "s{z}_ch{i}"}.items():
            names = {pattern.format(i=i, z=z): GREY + 100 * i + z for i in (0, 1) for z in (0, 1)}
            self.slices(names, folder)
            self.assertIn("--series", self.refusal("info", folder))
            assert_array_equal(self.voxels(folder, "--series", 1), [GREY + 100, GREY + 101])

    def test_positions_give_the_slice_spacing(self):
        (self.folder / "stack").mkdir()
        for z in range(3):
            affine = np.eye(4)
            affine[2, 3] = 2.5 * z
            nibabel.Nifti1Image(GREY.T[..., None], affine).to_filename(
                self.folder / f"stack/{z}.nii"
            )
        self.assertEqual(self.cli("info", "stack")["spacing"], [1, 1, 2.5])

    def test_a_project_does_not_open_another_series_in_place_of_its_own(self):
        folder = self.slices({"a1": GREY, "a2": GREY})
        self.cli("distance", folder, "--threshold", 9, "-o", "a.nrrd", "--save-project", "a.voxcal")
        self.assertIn("a#.png", json.dumps(json.loads((self.folder / "a.voxcal").read_text())))
        for z in (1, 2):
            (self.folder / folder / f"a{z}.png").rename(self.folder / folder / f"b{z}.png")
        done = self.call("run", "a.voxcal", "-o", "out")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(b"no longer in it", done.stdout + done.stderr)


if __name__ == "__main__":
    main()
