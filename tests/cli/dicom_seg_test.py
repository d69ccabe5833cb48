"""DICOM SEG: where its frames go, and what its pixels mean."""

import io
import zlib

import numpy as np
from case import main
from dicom_files import (
    DicomCase,
    at,
    ct,
    drawn_on,
    encapsulate,
    item,
    of_segment,
    picture,
    segmentation,
    shared,
    square,
)
from PIL import Image
from pydicom import uid
from scipy import ndimage

BLOCK = square(16, 4, 10)


def blocks(heights, tilt=0, **measures):
    groups = [at(z, round(tilt * z, 6), **of_segment(1)) for z in heights]
    measured = {"SharedFunctionalGroupsSequence": shared(**measures)}
    return segmentation([BLOCK] * len(heights), groups, **measured)


class Alone(DicomCase):
    def test_a_failed_ablation_is_not_covered(self):
        target, zone = square(30, 12, 18), square(30, 4, 26)
        groups = [at(z, **of_segment(n)) for n in (1, 2) for z in range(12, 18)]
        self.save("a.dcm", segmentation([target] * 6 + [zone] * 6, groups, ("target", "zone")))
        words = ("--label", "target", "--other-label", "zone", "--required", 5)
        found = self.cli("margin", "a.dcm", "a.dcm", *words)
        self.assertLessEqual(found["min"], 1)
        self.assertLess(found["covered"], 0.5)

    def test_no_side_of_a_cropped_box_passes_for_a_border(self):
        groups = [at(z, 40, 30, **of_segment(1)) for z in range(9)]
        self.save("a.dcm", segmentation(np.ones((9, 7, 12)), groups))
        wanted = ndimage.distance_transform_edt(np.pad(np.ones((9, 7, 12)), 1))
        found = self.cli("distance", "a.dcm", "-o", "d.nrrd")
        self.assertEqual(found["max"], wanted.max())
        self.assertAlmostEqual(found["mean"], wanted[wanted > 0].mean(), 5)

    def test_frames_far_apart_are_as_thick_as_they_say(self):
        self.assertEqual(self.volume(self.save("a.dcm", blocks([0, 20], SliceThickness=2))), 144)

    def test_thin_frames_at_even_gaps_need_their_scan(self):
        self.save("a.dcm", blocks([0, 2, 4], SliceThickness=1))
        self.assertIn("--reference", self.refusal("info", "a.dcm"))
        self.scan("ct", [-2, 0, 2, 4, 6])
        self.assertEqual(self.volume("a.dcm", "--reference", "ct"), 36 * 6)

    def test_a_label_map_keeps_every_segment_but_its_background(self):
        frames = np.full((2, 16, 16), 5)
        frames[:, :3], frames[1, 8:, :2] = 0, 2
        names = {0: "liver", 2: "cyst", 5: "air"}
        image = segmentation(frames, [at(0), at(1)], names, "LABELMAP")
        image.add_new("PixelPaddingValue", "US", 5)
        self.assertEqual(self.counts(self.save("a.dcm", image)), {"liver": 96, "cyst": 16})

    def test_a_label_maps_palette_is_only_its_colours(self):
        image = segmentation([BLOCK * 2] * 2, [at(0), at(1)], {0: "none", 2: "a"}, "LABELMAP")
        image.PhotometricInterpretation = "PALETTE COLOR"
        for colour in ("Red", "Green", "Blue"):
            image.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [4, 0, 8])
            image.add_new(f"{colour}PaletteColorLookupTableData", "OW", bytes([0, 9, 200, 7]))
        self.assertEqual(self.counts(self.save("a.dcm", image)), {"a": 72})

    def test_fractions_count_above_half(self):
        frames = [BLOCK * 100 + square(16, 5, 7) * 100] * 2
        groups = [at(z, **of_segment(1)) for z in (0, 1)]
        self.assertEqual(
            self.counts(self.save("a.dcm", segmentation(frames, groups, kind="FRACTIONAL"))),
            {"a": 8},
        )


class OnItsImage(DicomCase):
    def test_frames_fill_the_slices_that_resampling_inserts(self):
        self.scan("ct", [0, 1, 2, 3, 6, 9, 12, 15])
        self.save("a.dcm", blocks([2, 3, 6, 9], SliceThickness=1))
        wanted = [BLOCK * (2 <= z <= 10) for z in range(16)]
        self.assert_voxels(wanted, "a.dcm", "--reference", "ct")

    def test_only_a_slice_that_the_scan_lacks_is_filled(self):
        self.save("a.dcm", blocks([2, 4, 8, 10], SliceThickness=2))
        self.scan("whole", range(0, 14, 2))
        self.scan("lacking", [0, 2, 4, 8, 10, 12])
        self.assertEqual(self.counts("a.dcm", "--reference", "whole"), {"a": 4 * 36})
        self.assertEqual(self.counts("a.dcm", "--reference", "lacking"), {"a": 5 * 36})

    def test_sheared_frames_follow_the_tilt(self):
        self.scan("ct", range(0, 12, 2), size=16, tilt=0.5)
        self.save("a.dcm", blocks([2, 4, 6], tilt=0.5, SliceThickness=2))
        wanted = [np.pad(BLOCK, ((z, 5 - z), (0, 0))) * (1 <= z <= 3) for z in range(6)]
        self.assert_voxels(wanted, "a.dcm", "--reference", "ct")
        self.assertEqual(self.volume("a.dcm"), 36 * 6)

    def test_cropped_and_turned_frames_go_by_their_positions(self):
        crop = np.random.default_rng(1).integers(0, 2, (3, 5))
        groups = [at(1, 9, 2, **of_segment(1)), at(2, 12, 6, **of_segment(1))]
        turned = {"SharedFunctionalGroupsSequence": shared([0, -1, 0, 1, 0, 0], SliceThickness=1)}
        self.save("a.dcm", segmentation([crop, crop], groups, **turned))
        wanted = np.zeros((4, 16, 16))
        wanted[1, 5:10, 2:5] = wanted[2, 8:13, 6:9] = np.rot90(crop)
        self.assert_voxels(wanted, "a.dcm", "--reference", self.scan("ct", range(4)))

    def test_another_frame_of_reference_is_a_question(self):
        self.scan("ct", range(4), FrameOfReferenceUID="2.25.101")
        words = (self.save("a.dcm", blocks([1, 2], SliceThickness=1)), "--reference", "ct")
        self.assertIn("--ignore-frame", self.refusal("info", *words))
        self.assertEqual(self.counts(*words, "--ignore-frame"), {"a": 72})

    def test_each_frame_of_a_cine_is_a_time_point(self):
        film = picture(np.ones((5, 16, 16), np.uint8), Modality="US", FrameTime=40)
        self.save("cine/film.dcm", film)
        groups = [item(**drawn_on(film.SOPInstanceUID, n), **of_segment(1)) for n in (4, 2)]
        unplaced = {"SharedFunctionalGroupsSequence": None}
        image = segmentation([BLOCK, square(16, 0, 2)], groups, **unplaced)
        self.save("a.dcm", image)
        for time, count in enumerate([0, 4, 0, 36, 0]):
            self.assertEqual(
                self.counts("a.dcm", "--reference", "cine", "--time", time), {"a": count}
            )
        self.assertEqual(self.cli("info", self.save("cine/a.dcm", image))["timepoints"], 5)

    def test_a_segment_that_moves_has_time_points(self):
        groups = [
            at(z, FrameContentSequence=[item(TemporalPositionIndex=time)], **of_segment(1))
            for time, z in [(2, 1), (1, 1), (1, 2)]
        ]
        self.save("a.dcm", segmentation([square(16, 1, 3), BLOCK, BLOCK], groups))
        self.assertEqual([self.counts("a.dcm", "--time", t)["a"] for t in (0, 1)], [72, 4])

    def test_frames_with_no_position_take_that_of_their_image(self):
        self.scan("ct", [4, 0, 2])
        groups = [item(**drawn_on("2.25.1000"), **of_segment(1))]
        self.save("ct/a.dcm", segmentation([BLOCK], groups, SharedFunctionalGroupsSequence=None))
        self.assert_voxels([BLOCK * 0, BLOCK * 0, BLOCK], "ct/a.dcm")

    def test_frames_beyond_the_image_are_kept(self):
        self.save("ct/0.dcm", ct(np.zeros((16, 16)), 0))
        self.save("ct/1.dcm", ct(np.zeros((16, 16)), 1))
        self.save("a.dcm", blocks(range(5), SliceThickness=1))
        found = self.cli("distance", "a.dcm", "--reference", "ct", "-o", "d.nrrd")
        self.assertEqual(found["volume"], 5 * 36)
        wanted = ndimage.distance_transform_edt([BLOCK] * 5 + [BLOCK * 0])
        self.assertAlmostEqual(found["mean"], wanted[wanted > 0].mean(), 5)


class Storage(DicomCase):
    MASK = np.random.default_rng(2).integers(0, 2, (13, 21), np.uint8)

    def slide(self, frames, groups, **attributes):
        return segmentation(
            frames,
            groups,
            SharedFunctionalGroupsSequence=shared(None, PixelSpacing=[0.001, 0.001]),
            TotalPixelMatrixColumns=21,
            TotalPixelMatrixRows=13,
            **attributes,
        )

    def tiles(self, mask):
        padded = np.pad(mask, ((0, 3), (0, 3)), constant_values=1)
        return {(x, y): padded[y : y + 8, x : x + 8] for y in (0, 8) for x in (0, 8, 16)}

    def test_tiles_in_their_implicit_order(self):
        frames = [*self.tiles(self.MASK).values(), *self.tiles(1 - self.MASK).values()]
        image = self.slide(frames, None, names="ab", DimensionOrganizationType="TILED_FULL")
        self.assert_voxels(2 - self.MASK, self.save("a.dcm", image, implicit=True))

    def test_tiles_that_state_their_places(self):
        tiles = dict(reversed(self.tiles(self.MASK).items()))
        del tiles[0, 0]
        places = [
            item(
                ColumnPositionInTotalImagePixelMatrix=x + 1,
                RowPositionInTotalImagePixelMatrix=y + 1,
            )
            for x, y in tiles
        ]
        groups = [item(PlanePositionSlideSequence=[place], **of_segment(1)) for place in places]
        wanted = self.MASK.copy()
        wanted[:8, :8] = 0
        self.assert_voxels(wanted, self.save("a.dcm", self.slide(list(tiles.values()), groups)))

    def test_compressed_bits(self):
        def packed(frame):
            return np.packbits(frame, bitorder="little").tobytes()

        def run_lengths(data):
            literals = b"".join(b"\0" + bytes([byte]) for byte in data)
            return np.array([1, 64] + [0] * 14, "<u4").tobytes() + literals

        def jpeg_2000(frame):
            stream = io.BytesIO()
            Image.fromarray(frame).save(stream, "JPEG2000", no_jp2=True)
            return stream.getvalue()

        frames = np.stack([np.pad(self.MASK[:7, :7], 1), np.pad(self.MASK[6:, 9:16], 1)])
        self.scan("ct", range(2), size=9)
        for name, syntax, encode in [
            ("deflated", "1.2.840.10008.1.2.8.1", lambda f: zlib.compress(packed(f), wbits=-15)),
            ("encapsulated", "1.2.840.10008.1.2.1.98", packed),
            ("runs of bits", uid.RLELossless, lambda f: run_lengths(packed(f))),
            ("runs of bytes", uid.RLELossless, lambda f: run_lengths(f.tobytes())),
            ("JPEG 2000", uid.JPEG2000Lossless, jpeg_2000),
        ]:
            with self.subTest(name):
                image = segmentation(frames, [at(z, **of_segment(1)) for z in (0, 1)])
                self.save("a.dcm", encapsulate(image, syntax, list(map(encode, frames))))
                self.assert_voxels(frames, "a.dcm", "--reference", "ct")

    def test_a_concatenation_is_one_segmentation_and_must_be_whole(self):
        for z in range(2):
            image = blocks([z], SliceThickness=1)
            image.update({"ConcatenationUID": "2.25.7", "InConcatenationTotalNumber": 2})
            self.save(f"seg/{z}.dcm", image)
        self.assertEqual(self.counts("seg/1.dcm"), {"a": 72})
        (self.folder / "seg/0.dcm").unlink()
        self.assertIn("2 files", self.refusal("info", "seg/1.dcm"))


main()
