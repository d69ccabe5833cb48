"""Which of a series' frames form an image, and in what order."""

import json
import shutil

import numpy as np
from case import main
from dicom_files import AXIAL, DicomCase, at, ct, item, picture, shared
from pydicom import uid


def flat(value):
    return np.full((4, 4), value, np.int16)


def stack(values):
    return np.stack([flat(value) for value in values])


class Passes(DicomCase):
    def add(self, value, heights, first=1, **attributes):
        for i, z in enumerate(heights):
            image = ct(flat(value), z, InstanceNumber=first + i, **attributes)
            self.save(f"ct/{value}-{i}.dcm", image)

    def assert_series(self, *wanted):
        self.assertIn(f"{len(wanted)} series", self.refusal("info", "ct"))
        for series, values in enumerate(wanted):
            self.assert_voxels(stack(values), "ct", "--series", series)

    def test_passes_whose_slices_overlap_are_series(self):
        self.add(1, [0, 2, 4], SliceThickness=2, AcquisitionTime="1015")
        self.add(2, [1, 3, 5], SliceThickness=2, AcquisitionTime="1016")
        self.assert_series([1] * 3, [2] * 3)

    def test_a_second_pass_of_several_rotations_is_one_series(self):
        for number, heights in enumerate([[0, 1], [2, 3], [4, 5], [1, 2], [3, 4]], 1):
            self.add(number, heights, AcquisitionNumber=number)
        self.assert_series([1, 1, 2, 2, 3, 3], [4, 4, 5, 5])

    def test_a_second_pass_that_only_the_instance_numbers_show(self):
        self.add(1, range(4))
        self.add(2, range(2), first=5)
        self.assert_series([1] * 4, [2] * 2)

    def test_slices_that_only_meet_or_interleave_are_one_volume(self):
        for number, heights in [(1, [0, 1, 2]), (3, [3, 4, 5]), (2, [6, 7, 8])]:
            self.add(number, heights, SliceThickness=2, AcquisitionNumber=number)
        self.assert_voxels(stack([1] * 3 + [3] * 3 + [2] * 3), "ct")
        shutil.rmtree(self.folder / "ct")
        self.add(1, [0, 4], SliceThickness=2, AcquisitionNumber=1)
        self.add(2, [2, 6], SliceThickness=2, AcquisitionNumber=2)
        self.assert_voxels(stack([1, 2, 1, 2]), "ct")

    def test_magnitude_and_phase_are_series(self):
        for value, part in enumerate("MP"):
            self.add(value, [0, 1], Modality="MR", ImageType=["ORIGINAL", "PRIMARY", part])
        self.assert_series([0, 0], [1, 1])

    def test_each_dose_is_a_series(self):
        for value in (1, 2):
            image = ct(stack([value] * 2), 0, Modality="RTDOSE", GridFrameOffsetVector=[0, 2])
            self.save(f"ct/{value}.dcm", image)
        self.assert_series([1, 1], [2, 2])

    def test_radiographs_are_not_slices(self):
        for value in (1, 2):
            self.save(f"ct/{value}.dcm", picture(flat(value), Modality="DX", InstanceNumber=value))
        self.assert_series([1], [2])

    def test_a_stored_id_names_no_patient_and_opens_no_other_series(self):
        self.add(1, range(3), SeriesInstanceUID="2.25.4242")
        self.add(2, range(2))
        words = ("--threshold", 0, "-o", "d.nrrd", "--save-project", "a.voxcal")
        self.cli("distance", "ct", "--series", 0, *words)
        self.assertNotIn(
            "2.25.4242", json.dumps(json.loads((self.folder / "a.voxcal").read_text()))
        )
        for path in self.folder.glob("ct/1-*"):
            path.unlink()
        done = self.call("run", "a.voxcal", "-o", "out")
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"no longer", done.stdout + done.stderr)


class Time(DicomCase):
    def test_time_follows_what_the_files_say_and_not_their_numbers(self):
        for key, values in [
            ("FrameReferenceTime", [0, 6e4, 12e4]),
            ("TriggerTime", [0, 30, 60]),
            ("AcquisitionTime", ["095959", "100000.5", "100001"]),
            ("EchoTime", [5, 10, 20]),
        ]:
            for i in range(6):
                image = ct(flat(i // 2), i % 2, InstanceNumber=9 - i, **{key: values[i // 2]})
                self.save(f"{key}/{i}.dcm", image, implicit=True)
            with self.subTest(key):
                self.assert_voxels(stack([0, 0]), key, "--time", 0)

    def test_enhanced_frames_follow_their_dimensions(self):
        frames = [(0, 1), (0, 2), (1, 2), (1, 1)]
        groups = [
            at(z, FrameContentSequence=[item(DimensionIndexValues=[z + 1, index])])
            for z, index in frames
        ]
        image = picture(
            stack([10 * index + z for z, index in frames]),
            SOPClassUID=uid.EnhancedMRImageStorage,
            SharedFunctionalGroupsSequence=shared(),
            PerFrameFunctionalGroupsSequence=groups,
        )
        self.assert_voxels(stack([20, 21]), self.save("a.dcm", image), "--time", 1)

    def nuclear(self, values, **vectors):
        more = {"SOPClassUID": uid.NuclearMedicineImageStorage, "PixelSpacing": [2, 2]}
        image = picture(stack(values), Modality="NM", **more, **vectors)
        return self.save("nm/a.dcm", image, implicit=True)

    def test_gated_spect_that_stacks_towards_the_feet(self):
        name = self.nuclear(
            range(6),
            SliceVector=[1, 2, 3] * 2,
            TimeSlotVector=[1, 1, 1, 2, 2, 2],
            SpacingBetweenSlices=-4,
            DetectorInformationSequence=[
                item(ImagePositionPatient=[1, 2, 30], ImageOrientationPatient=AXIAL)
            ],
        )
        found = self.cli("info", name)
        self.assertEqual((found["origin"], found["timepoints"]), ([1, 2, 22], 2))
        self.assert_voxels(stack([5, 4, 3]), name, "--time", 1)

    def test_detectors_are_series_and_their_frames_time_points(self):
        self.nuclear(range(6), DetectorVector=[1, 1, 1, 2, 2, 2], TimeSliceVector=[1, 2, 3] * 2)
        self.assertIn("detector 2", self.refusal("info", "nm"))
        self.assert_voxels(flat(5), "nm", "--series", 1, "--time", 2)


class Gaps(DicomCase):
    def test_a_gap_of_over_four_slices_is_a_question(self):
        self.scan("ct", [0, 1, 2, 40, 41, 42])
        self.assertIn("--gaps", self.refusal("info", "ct"))
        self.assertEqual(self.cli("info", "ct", "--gaps", "interpolate")["size"][2], 43)
        closed = self.cli("info", "ct", "--gaps", "close")
        self.assertEqual((closed["size"][2], closed["spacing"][2]), (6, 1))

    def test_thick_or_evenly_sparse_slices_are_no_gap(self):
        self.scan("thick", [0, 1, 2, 7], SliceThickness=5)
        self.assertEqual(self.cli("info", "thick")["size"][2], 8)
        self.scan("sparse", [0, 10, 20], SliceThickness=1)
        self.assertEqual(self.cli("info", "sparse")["spacing"][2], 10)
        self.scan("thin", [0, 2, 4, 10], SliceThickness=1)
        self.assertIn("gap of 6 mm", self.refusal("info", "thin"))

    def test_a_jump_in_the_numbers_of_unplaced_slices_is_a_question(self):
        for number in (1, 2, 5):
            self.save(f"ct/{number}.dcm", picture(flat(10 * number), InstanceNumber=number))
        self.assertIn("from 2 to 5", self.refusal("info", "ct"))
        self.assert_voxels(stack([10, 20, 30, 40, 50]), "ct", "--gaps", "interpolate")
        self.assert_voxels(stack([10, 20, 50]), "ct", "--gaps", "close")

    def test_a_damaged_last_slice_does_not_shorten_the_series_unasked(self):
        for i in range(4):
            self.save(f"ct/IM{i}", ct(flat(i), i))
        last = self.folder / "ct/IM3"
        whole = last.read_bytes()
        before_spacing = whole[: whole.index(b"\x28\x00\x30\x00")]
        for damaged in (b"", bytes(len(whole)), whole[:200], before_spacing):
            last.write_bytes(damaged)
            with self.subTest(len(damaged)):
                self.assertIn('"IM3"', self.refusal("info", "ct"))
                self.assert_voxels(stack(range(3)), "ct", "--gaps", "close")

    def test_an_emptied_slice_fails_its_row_of_a_study(self):
        for i in range(4):
            self.save(f"all/ct/IM{i}", ct(flat(1), i))
        self.cli("distance", "all/ct", "-o", "d.nrrd", "--save-project", "a.voxcal")
        (self.folder / "all/ct/IM3").write_bytes(b"")
        self.assertIn('"IM3"', self.refusal("run", "a.voxcal", "all", "-o", "out"))

    def test_damage_to_another_series_is_no_question(self):
        self.scan("ct", range(3))
        other = self.folder / self.save("ct/003.dcm", ct(flat(0), 3, SeriesInstanceUID="2.25.9"))
        other.write_bytes(other.read_bytes()[:-50])
        self.assertEqual(self.cli("info", "ct")["size"][2], 3)


class Slides(DicomCase):
    def test_tiles_form_planes_and_optical_paths_channels(self):
        whole = np.random.default_rng(3).integers(0, 255, (2, 3, 8, 12), np.uint8)
        planes = whole.reshape(6, 8, 12)
        tiles = [plane[y : y + 4, x : x + 4] for plane in planes for y in (0, 4) for x in (0, 4, 8)]
        image = picture(
            np.stack(tiles),
            SOPClassUID=uid.VLWholeSlideMicroscopyImageStorage,
            Modality="SM",
            DimensionOrganizationType="TILED_FULL",
            TotalPixelMatrixColumns=11,
            TotalPixelMatrixRows=7,
            TotalPixelMatrixFocalPlanes=3,
            SharedFunctionalGroupsSequence=shared(None, SpacingBetweenSlices=2),
        )
        self.assert_voxels(whole[1, :, :7, :11], self.save("a.dcm", image), "--channel", 1)

    def test_mosaics_are_refused(self):
        for kind in (["VFRAME"], ["MOSAIC", "ND"]):
            self.save("a.dcm", picture(flat(1), ImageType=["ORIGINAL", "PRIMARY", "M", *kind]))
            self.assertIn("mosaic", self.refusal("info", "a.dcm"))


main()
