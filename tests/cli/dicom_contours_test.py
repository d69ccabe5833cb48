"""RT Structure Sets: which voxels their contours enclose."""

import numpy as np
from case import main
from dicom_files import DicomCase, item, picture, square
from pydicom import uid


def box(low, high):
    """Around the voxels from `low` up to `high`."""
    low, high = low - 0.5, high - 0.5
    return [(low, low), (high, low), (high, high), (low, high)]


class Contours(DicomCase):
    def structures(self, contours, heights=(0, 1, 2), kind="CLOSED_PLANAR", frame=None):
        """The words that open these pairs of a height and an outline on a scan."""
        drawn = [
            item(ContourGeometricType=kind, ContourData=[c for x, y in points for c in (x, y, z)])
            for z, points in contours
        ]
        described = item(ROINumber=1, ROIName="a", ReferencedFrameOfReferenceUID=frame)
        image = picture(
            SOPClassUID=uid.RTStructureSetStorage,
            SeriesInstanceUID="2.25.3",
            Modality="RTSTRUCT",
            StructureSetROISequence=[described],
            ROIContourSequence=[item(ReferencedROINumber=1, ContourSequence=drawn)],
        )
        return self.save("rt.dcm", image), "--reference", self.scan(f"ct{len(heights)}", heights)

    def assert_filled(self, wanted, outlines, **more):
        words = self.structures([(1, outline) for outline in outlines], **more)
        self.assert_voxels([wanted * 0, wanted, wanted * 0], *words)

    def test_outlines_that_overlap_add_up(self):
        self.assert_filled(square(16, 2, 8) | square(16, 5, 12), [box(2, 8), box(5, 12)])

    def test_a_repeated_outline_or_hole_counts_once(self):
        wanted = square(16, 1, 15) - square(16, 4, 12) + square(16, 7, 9)
        outlines = [box(4, 12), box(1, 15), box(7, 9), box(1, 15)[::-1], box(4, 12)]
        self.assert_filled(wanted, outlines)

    def test_an_outline_fills_the_part_of_anothers_hole_that_it_covers(self):
        wanted = (square(16, 1, 11) - square(16, 4, 8)) | square(16, 6, 14)
        self.assert_filled(wanted, [box(1, 11), box(4, 8), box(6, 14)])

    def test_exclusive_outlines_cancel(self):
        wanted = square(16, 2, 8) ^ square(16, 5, 12)
        self.assert_filled(wanted, [box(2, 8), box(5, 12)], kind="CLOSEDPLANAR_XOR")
        self.assert_filled(square(16, 2, 8) | square(16, 5, 12), [box(2, 8), box(5, 12)])

    def test_outlines_traced_through_centres_give_their_mask_back(self):
        y, x = np.mgrid[:16, :16]
        wanted = (abs(x - 7) + abs(y - 7) <= 5) & (abs(x - 7) + abs(y - 7) >= 2)
        wanted[14, 1] = wanted[14, 10:15] = True
        diamonds = [[(7 - r, 7), (7, 7 - r), (7 + r, 7), (7, 7 + r)] for r in (5, 2)]
        self.assert_filled(wanted * 1, [*diamonds, [(1, 14)], [(10, 14), (14, 14)]])

    def test_contours_fill_the_slices_that_resampling_inserts(self):
        heights = [0, 1, 2, 3, 6, 9, 12]
        words = self.structures([(z, box(3, 9)) for z in (2, 3, 6)], heights)
        self.assert_voxels([square(16, 3, 9) * (2 <= z <= 7) for z in range(13)], *words)

    def test_contours_on_every_third_slice_leave_no_stripes_and_real_gaps_stay(self):
        words = self.structures([(z, box(3, 9)) for z in (2, 5, 8, 16)], range(19))
        wanted = [square(16, 3, 9) * (1 <= z <= 9 or z == 16) for z in range(19)]
        self.assert_voxels(wanted, *words)

    def test_each_slice_takes_only_the_nearest_of_finer_contours(self):
        contours = [(z, box(2, 12) if z % 4 else box(3, 9)) for z in range(3, 10)]
        words = self.structures(contours, [0, 4, 8, 12])
        self.assert_voxels([square(16, 3, 9) * (z in (1, 2)) for z in range(4)], *words)

    def test_contours_beyond_the_image_count(self):
        words = self.structures([(z, box(10, 20)) for z in range(1, 6)])
        self.assertEqual(self.volume(*words), 500)

    def test_another_frame_of_reference_is_a_question(self):
        words = self.structures([(1, box(3, 9))], frame="2.25.101")
        self.assertIn("frame of reference", self.refusal("info", *words))
        self.assertEqual(self.counts(*words, "--ignore-frame"), {"a": 36})

    def test_an_image_whose_gaps_are_closed_takes_no_contours(self):
        words = self.structures([(21, box(3, 9))], [0, 1, 2, 20, 21, 22])
        self.assertIn("--gaps interpolate", self.refusal("info", *words, "--gaps", "close"))
        self.assertEqual(self.counts(*words, "--gaps", "interpolate"), {"a": 36})


main()
