"""What a DICOM image's pixels stand for: their values, units and size."""

import io

import numpy as np
import pydicom
from case import main
from dicom_files import DicomCase, ct, encapsulate, item, picture
from PIL import Image
from pydicom import uid

STORED = np.arange(24, dtype=np.uint16).reshape(4, 6) * 10


def real_world(unit, first, last, **rule):
    mapping = item(MeasurementUnitsCodeSequence=[item(CodeValue=unit)], **rule)
    mapping.add_new("RealWorldValueFirstValueMapped", "US", first)
    mapping.add_new("RealWorldValueLastValueMapped", "US", last)
    return mapping


def line(unit, first, last, slope, intercept=0):
    rule = {"RealWorldValueSlope": slope, "RealWorldValueIntercept": intercept}
    return real_world(unit, first, last, **rule)


class Values(DicomCase):
    def assert_read(self, wanted, unit, image):
        for implicit in (False, True):
            self.assert_voxels(wanted, self.save("a.dcm", image, implicit))
            self.assertEqual(self.cli("info", "a.dcm").get("value_unit") or "", unit)

    def test_dose_is_scaled_whatever_its_rescale(self):
        dose = {"Modality": "RTDOSE", "DoseGridScaling": 0.25, "DoseUnits": "GY"}
        self.assert_read(STORED / 4, "Gy", picture(STORED, RescaleSlope=1, **dose))

    def test_the_unit_is_the_one_that_the_file_names(self):
        for unit, attributes in [
            ("mg/ml", {"Modality": "CT", "RescaleType": "MGML"}),
            ("", {"Modality": "CT", "RescaleType": "US", "ImageType": ["DERIVED", "PRIMARY"]}),
            ("HU", {"Modality": "CT", "RescaleType": "US", "ImageType": ["ORIGINAL", "PRIMARY"]}),
            ("Bq/ml", {"Modality": "PT", "Units": "BQML"}),
        ]:
            image = picture(STORED, RescaleSlope=2, RescaleIntercept=0, **attributes)
            self.assert_read(2 * STORED, unit, image)

    def test_a_real_world_mapping_starts_from_the_stored_values(self):
        mappings = [line("ms", 0, 4095, 2.5, 10), line("s", 0, 4095, 0.0025)]
        image = picture(STORED, RescaleSlope=7, RealWorldValueMappingSequence=mappings)
        self.assert_read(2.5 * STORED + 10, "ms", image)

    def test_a_real_world_mapping_in_pieces(self):
        table = [float(i * i) for i in range(101)]
        mappings = [line("1", 10, 99, 0.5), real_world("1", 100, 200, RealWorldValueLUTData=table)]
        pieces = [(STORED >= 10) & (STORED < 100), (STORED >= 100) & (STORED <= 200)]
        wanted = np.select(pieces, [STORED / 2, (STORED - 100.0) ** 2], np.nan)
        self.assert_read(wanted, "", picture(STORED, RealWorldValueMappingSequence=mappings))

    def test_a_modality_table(self):
        table = item(ModalityLUTType="HU")
        table.add_new("LUTDescriptor", "US", [100, 50, 16])
        table.add_new("LUTData", "OW", (np.arange(100, dtype="<u2") ** 2).tobytes())
        wanted = np.clip(STORED - 50.0, 0, 99) ** 2
        self.assert_read(wanted, "HU", picture(STORED, ModalityLUTSequence=[table]))

    def test_parametric_maps_of_each_type(self):
        self.assert_read(STORED, "", picture(STORED, SOPClassUID=uid.ParametricMapStorage))
        for key, values in [
            ("FloatPixelData", (STORED / 7).astype("<f4")),
            ("DoubleFloatPixelData", STORED / 7),
        ]:
            layout = {"Rows": 4, "Columns": 6, "BitsAllocated": 8 * values.itemsize}
            image = picture(SOPClassUID=uid.ParametricMapStorage, **layout)
            image.update({key: values.tobytes(), "SamplesPerPixel": 1})
            self.assert_read(values, "", image)

    def test_a_palette_may_begin_anywhere(self):
        image = picture(STORED.astype(np.uint8), "PALETTE COLOR")
        for i, colour in enumerate(("Red", "Green", "Blue")):
            entries = (np.arange(100, dtype="<u2") + 50 * i) << 8
            image.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [100, 50, 16])
            image.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries.tobytes())
        self.cli("convert", self.save("a.dcm", image), "-o", "a.png")
        wanted = np.clip(STORED - 50.0, 0, 99)[..., None] + [0, 50, 100]
        np.testing.assert_array_equal(Image.open(self.folder / "a.png"), wanted)

    def test_jpeg_2000_in_colour_has_room_for_its_threads(self):
        values = (np.indices((480, 640, 3)).sum(axis=0) // 5).astype(np.uint8)
        stream = io.BytesIO()
        Image.fromarray(values).save(stream, "JPEG2000", no_jp2=True)
        image = encapsulate(picture(values, "RGB"), uid.JPEG2000Lossless, [stream.getvalue()])
        self.assertAlmostEqual(
            self.cli("info", self.save("a.dcm", image))["mean"], values.mean(), 4
        )

    def test_video_is_named_and_not_called_damaged(self):
        image = encapsulate(picture(STORED), pydicom.uid.MPEG4HP41, [bytes(16)])
        refusal = self.refusal("info", self.save("a.dcm", image))
        self.assertIn("MPEG-4", refusal)
        self.assertNotIn("damaged", refusal)

    def test_padding_is_not_blended_by_a_tilt_or_a_gap(self):
        for name, padding, declared in [
            ("low", -2000, True),
            ("high", 9000, True),
            ("unsaid", -3024, False),
        ]:
            for z in (0, 1, 2, 4, 5):
                values = np.full((16, 16), padding)
                values[4 : 8 + z, 4:12] = 40
                image = ct(values, z, 0.3 * z)
                if declared:
                    image.add_new("PixelPaddingValue", "SS", padding)
                self.save(f"{name}/{z}.dcm", image)
            with self.subTest(name):
                self.assertEqual(set(np.unique(self.voxels(name))), {padding, 40})


def region(delta, kind=1, units=3):
    scale = {"PhysicalDeltaX": delta, "PhysicalDeltaY": 2 * delta}
    named = {"PhysicalUnitsXDirection": units, "PhysicalUnitsYDirection": 3}
    return item(RegionSpatialFormat=kind, **scale, **named)


class PixelSize(DicomCase):
    def assert_size(self, wanted, unit, **attributes):
        found = self.cli("info", self.save("a.dcm", picture(STORED, **attributes)))
        self.assertEqual(found["unit"], unit)
        if wanted:
            np.testing.assert_allclose(found["spacing"][:2], wanted)

    def test_ultrasound_regions(self):
        with_doppler = [region(0.004, kind=3, units=4), region(0.02), region(0.02)]
        self.assert_size([0.2, 0.4], "mm", SequenceOfUltrasoundRegions=with_doppler)
        self.assert_size(None, "px", SequenceOfUltrasoundRegions=[region(0.02), region(0.01)])

    def test_pixels_that_are_not_square(self):
        self.assert_size([1, 1.5], "px", PixelAspectRatio=[3, 2])

    def test_a_radiograph_is_measured_at_the_patient(self):
        detector = {"Modality": "DX", "ImagerPixelSpacing": [0.15, 0.15]}
        repeated = detector | {"PixelSpacing": [0.15, 0.15]}
        distances = {"DistanceSourceToDetector": 1500, "DistanceSourceToPatient": 1000}
        self.assert_size(
            [0.12] * 2, "mm", EstimatedRadiographicMagnificationFactor=1.25, **repeated
        )
        self.assert_size([0.1] * 2, "mm", **distances, **detector)
        self.assert_size([0.13] * 2, "mm", PixelSpacing=[0.13, 0.13], **distances, **detector)
        self.assert_size([0.15] * 2, "mm", PixelSpacingCalibrationType="FIDUCIAL", **repeated)
        self.assert_size(None, "px", **repeated)

    def test_a_portal_image_is_measured_at_the_isocentre(self):
        distances = {"RTImageSID": 1600, "RadiationMachineSAD": 1000}
        self.assert_size([0.25] * 2, "mm", ImagePlanePixelSpacing=[0.4, 0.4], **distances)


main()
