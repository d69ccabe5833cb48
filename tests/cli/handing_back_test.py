"""Labels as DICOM, surfaces and outlines, read back by pydicom, trimesh and scikit-image."""

import json
import shutil
import struct
import subprocess
import unittest
import zipfile

import nibabel
import numpy as np
import pydicom
import tifffile
import trimesh
from case import main
from dicom_files import DicomCase, ct, picture
from scipy.spatial.transform import Rotation
from skimage.color import lab2rgb
from skimage.measure import points_in_poly

NAMES = ["Leber \u00e4\\x", "=rim"]
COLOURS = [(0.8, 0.2, 0.4), (0.2, 0.6, 1.0)]
TURN = Rotation.from_euler("zx", (20, 15), degrees=True).as_matrix()
# From x, y and z in voxels to LPS, for slices of 13 columns and 11 rows.
AFFINE = np.vstack([np.column_stack([TURN * [0.5, 0.75, 3], [-10, 20, 5]]), [0, 0, 0, 1]])


def filled(rings, shape):
    """By the even-odd rule, for rings whose whole numbers are the centres of pixels."""
    centres = np.indices(shape)[::-1].reshape(2, -1).T
    return sum(points_in_poly(centres, ring) for ring in rings).reshape(shape) % 2 == 1


class HandingBackTest(DicomCase):
    def setUp(self):
        super().setUp()
        self.labels = np.random.default_rng(3).choice(3, (5, 11, 13), p=[0.3, 0.55, 0.15])
        self.labels[1] = 0
        for z in range(5):
            image = ct(
                np.zeros((11, 13)),
                0,
                ImagePositionPatient=list((AFFINE @ [0, 0, z, 1])[:3].round(6)),
                ImageOrientationPatient=list(TURN.T[:2].ravel().round(8)),
                PixelSpacing=[0.75, 0.5],
                StudyInstanceUID="2.25.7",
                SpecificCharacterSet="ISO_IR 100",
                PatientName="M\u00fcller^Test",
                PatientID="42",
                SOPInstanceUID=f"2.25.{1000 + z}",
            )
            self.save(f"ct/{4 - z}.dcm", image, implicit=True)
        # Stored with its rows the other way round, as NIfTI files often are.
        flip = AFFINE @ [[1, 0, 0, 0], [0, -1, 0, 10], [0, 0, 1, 0], [0, 0, 0, 1]]
        self.write_segments("labels.seg.nrrd", self.labels[:, ::-1], flip)

    def write_segments(self, name, labels, affine):
        vectors = [f"({','.join(map(str, column))})" for column in affine[:3].T]
        lines = [
            "NRRD0004\ntype: uint8\ndimension: 3\nspace: left-posterior-superior\nencoding: raw",
            "sizes: {2} {1} {0}".format(*labels.shape),
            f"space directions: {' '.join(vectors[:3])}\nspace origin: {vectors[3]}",
        ]
        for i, (text, colour) in enumerate(zip(NAMES, COLOURS, strict=True)):
            own = {"ID": i, "LabelValue": i + 1, "Layer": 0, "Color": " ".join(map(str, colour))}
            own["Name"] = text.replace("\\", "\\\\")
            lines += [f"Segment{i}_{key}:={value}" for key, value in own.items()]
        header = "\n".join(lines) + "\n\n"
        (self.folder / name).write_bytes(header.encode() + labels.astype(np.uint8).tobytes())

    def dicom(self, *flags):
        self.cli("convert", "labels.seg.nrrd", "--reference", "ct", *flags, "-o", "out.dcm")
        made = pydicom.dcmread(self.folder / "out.dcm")
        self.assertEqual((made.PatientName, made.PatientID), ("M\u00fcller^Test", "42"))
        self.assertEqual((made.StudyInstanceUID, made.FrameOfReferenceUID), ("2.25.7", "2.25.100"))
        self.assertTrue(made.SOPInstanceUID.is_valid)
        self.assert_voxels(self.labels, "out.dcm", "--reference", "ct")
        return made

    def test_a_seg_holds_each_voxel_on_its_slice(self):
        made = self.dicom()
        found = np.zeros_like(self.labels)
        frames = zip(made.pixel_array, made.PerFrameFunctionalGroupsSequence, strict=True)
        for pixels, groups in frames:
            source = groups.DerivationImageSequence[0].SourceImageSequence[0]
            z = int(source.ReferencedSOPInstanceUID.split(".")[-1]) - 1000
            position = groups.PlanePositionSequence[0].ImagePositionPatient
            np.testing.assert_allclose(position, (AFFINE @ [0, 0, z, 1])[:3], atol=1e-5)
            found[z] += pixels * groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        np.testing.assert_array_equal(found, self.labels)
        self.assertEqual([s.SegmentLabel for s in made.SegmentSequence], ["Leber \u00e4/x", "=rim"])
        for segment, colour in zip(made.SegmentSequence, COLOURS, strict=True):
            lab = np.array(segment.RecommendedDisplayCIELabValue) / 65535 * [100, 255, 255]
            np.testing.assert_allclose(lab2rgb(lab - [0, 128, 128]), colour, atol=0.02)

    def test_a_structure_set_encloses_each_voxel(self):
        made = self.dicom("--as", "rtstruct")
        self.assertEqual(made.StructureSetROISequence[1].ROIName, "=rim")
        for label, structure in enumerate(made.ROIContourSequence, 1):
            rings = {}
            for contour in structure.ContourSequence:
                points = np.reshape(np.array(contour.ContourData, float), (-1, 3))
                voxels = nibabel.affines.apply_affine(np.linalg.inv(AFFINE), points)
                z = int(contour.ContourImageSequence[0].ReferencedSOPInstanceUID[5:]) - 1000
                np.testing.assert_allclose(voxels[:, 2], z, atol=1e-4)
                rings.setdefault(z, []).append(voxels[:, :2])
            self.assertEqual(sorted(rings), [0, 2, 3, 4])
            for z, own in rings.items():
                np.testing.assert_array_equal(filled(own, (11, 13)), self.labels[z] == label)
            np.testing.assert_allclose(
                structure.ROIDisplayColor, np.multiply(COLOURS[label - 1], 255)
            )

    @unittest.skipUnless(shutil.which("dciodvfy"), "It needs dciodvfy, of dicom3tools.")
    def test_the_standards_validator_finds_no_error(self):
        for kind, name in (("seg", "Segmentation"), ("rtstruct", "RTStructureSet")):
            self.dicom("--as", kind)
            checked = subprocess.run(
                ["dciodvfy", self.folder / "out.dcm"], capture_output=True, text=True, check=False
            )
            lines = checked.stderr.splitlines()
            self.assertIn(name, lines)
            self.assertEqual([line for line in lines if line.startswith("Error")], [])

    def test_dicom_needs_a_scan_that_holds_the_labels(self):
        out = ("-o", "out.dcm")
        self.assertIn("--reference", self.refusal("convert", "labels.seg.nrrd", *out))
        cause = self.refusal("convert", "labels.seg.nrrd", "--reference", "labels.seg.nrrd", *out)
        self.assertIn("DICOM scan", cause)
        self.save("plain.dcm", picture(np.zeros((11, 13), np.uint8)))
        tifffile.imwrite(self.folder / "flat.tif", self.labels[0].astype(np.uint8))
        cause = self.refusal("convert", "flat.tif", "--reference", "plain.dcm", *out)
        self.assertIn("position in the patient", cause)
        self.write_segments(
            "far.seg.nrrd", self.labels, AFFINE + np.outer([1, 0, 0, 0], [0, 0, 0, 90])
        )
        self.assertIn(
            "within the scan", self.refusal("convert", "far.seg.nrrd", "--reference", "ct", *out)
        )
        self.assertFalse((self.folder / "out.dcm").exists())
        cause = self.refusal("convert", "labels.seg.nrrd", "--reference", "ct", "-o", "ct/0.dcm")
        self.assertIn("input", cause)

    def test_a_scan_whose_uids_were_emptied_still_gets_its_segments(self):
        for path in (self.folder / "ct").iterdir():
            image = pydicom.dcmread(path)
            image.StudyInstanceUID = image.SeriesInstanceUID = image.SOPInstanceUID = ""
            image.save_as(path)
        studies = set()
        for kind in ("seg", "rtstruct"):
            words = ("labels.seg.nrrd", "--reference", "ct", "--as", kind, "-o", "out.dcm")
            self.assertIn(
                "frame of reference alone", " ".join(self.cli("convert", *words)["notices"])
            )
            made = pydicom.dcmread(self.folder / "out.dcm")
            self.assertTrue(made.StudyInstanceUID.is_valid)
            self.assertNotIn("ReferencedSOPInstanceUID", [each.keyword for each in made.iterall()])
            self.assert_voxels(self.labels, "out.dcm", "--reference", "ct")
            studies.add(made.StudyInstanceUID)
        self.assertEqual(len(studies), 1)

    def test_labels_beyond_the_scan_are_reported(self):
        self.write_segments("long.seg.nrrd", np.concatenate([self.labels] * 2), AFFINE)
        done = self.cli("convert", "long.seg.nrrd", "--reference", "ct", "-o", "out.dcm")
        self.assertIn("changes by over 2 %", " ".join(done["notices"]))

    def test_smooth_surfaces_are_closed_and_keep_their_size(self):
        at = np.moveaxis(np.indices((22, 60, 90)), 0, -1) * [3, 0.75, 0.5] - [31, 22.2, 22.4]
        self.write_segments("ball.seg.nrrd", np.linalg.norm(at, axis=-1) < 18, AFFINE)
        centre = (AFFINE @ [22.4 / 0.5, 22.2 / 0.75, 31 / 3, 1])[:3]
        for ending in ("stl", "ply", "glb"):
            with self.subTest(ending):
                self.cli("convert", "ball.seg.nrrd", "--smooth", "-o", f"out.{ending}")
                mesh = trimesh.load(self.folder / f"out.{ending}")
                if ending == "glb":
                    mesh = mesh.geometry[NAMES[0]]
                    mesh.merge_vertices(merge_norm=True)
                    mesh.apply_transform(
                        [[1e3, 0, 0, 0], [0, 0, -1e3, 0], [0, 1e3, 0, 0], [0, 0, 0, 1]]
                    )
                self.assertTrue(mesh.is_watertight and mesh.is_winding_consistent)
                np.testing.assert_allclose(mesh.volume, 4 / 3 * np.pi * 18**3, 0.02)
                np.testing.assert_allclose(mesh.area, 4 * np.pi * 18**2, 0.025)
                np.testing.assert_allclose(mesh.center_mass, centre, atol=0.15)
        self.assertEqual(
            self.call("convert", "ball.seg.nrrd", "--smooth", "-o", "a.nii").returncode, 2
        )

    def test_touching_segments_stay_apart_in_one_stl(self):
        labels = np.zeros((22, 60, 90), np.uint8)
        labels[4:18, 10:50, 10:45] = 1
        labels[4:18, 10:50, 45:80] = 2
        self.write_segments("pair.seg.nrrd", labels, AFFINE)
        self.cli("convert", "pair.seg.nrrd", "--smooth", "-o", "pair.stl")
        mesh = trimesh.load(self.folder / "pair.stl")
        self.assertTrue(mesh.is_watertight)
        self.assertEqual(mesh.body_count, 2)

    def test_geojson_has_simple_rings_on_the_scans_pixels(self):
        self.cli("convert", "labels.seg.nrrd", "--reference", "ct", "-o", "out.geojson")
        found = np.zeros_like(self.labels)
        for feature in json.loads((self.folder / "out.geojson").read_text())["features"]:
            geometry = feature["geometry"]
            label = NAMES.index(feature["properties"]["classification"]["name"]) + 1
            polygons = geometry["coordinates"]
            for rings in [polygons] if geometry["type"] == "Polygon" else polygons:
                for ring in rings:
                    self.assertEqual(ring[0], ring[-1])
                    self.assertEqual(len({tuple(corner) for corner in ring}), len(ring) - 1)
                outer, *holes = (filled([np.subtract(ring, 0.5)], (11, 13)) for ring in rings)
                found[geometry["plane"]["z"]] += label * (outer & (sum(holes) == 0))
        np.testing.assert_array_equal(found, self.labels)

    def test_imagej_rois_are_traced_or_composite(self):
        self.labels[1, 2:5, 3:9] = 2
        self.write_segments("labels.seg.nrrd", self.labels, AFFINE)
        self.cli("convert", "labels.seg.nrrd", "-o", "out.zip")
        found = np.zeros_like(self.labels)
        with zipfile.ZipFile(self.folder / "out.zip") as archive:
            entries = [archive.read(name) for name in archive.namelist()]
        for roi in entries:
            mark, kind, top, left, count = struct.unpack_from(">4s2xBxhh4xh", roi)
            floats, position, second = struct.unpack_from(">i16xii", roi, 36)
            start, letters = struct.unpack_from(">ii", roi, second + 16)
            self.assertEqual((mark, kind), (b"Iout", 8 if position == 2 else 1))
            rings = (
                [np.frombuffer(roi, ">i2", 2 * count, 64).reshape(2, -1).T + np.array([left, top])]
                if count
                else []
            )
            path = list(np.frombuffer(roi, ">f4", floats, 64))
            while path:
                verb = path.pop(0)
                rings += [[]] if verb == 0 else []
                if verb != 4:
                    rings[-1].append([path.pop(0), path.pop(0)])
            label = NAMES.index(roi[start : start + 2 * letters].decode("utf-16-be")) + 1
            found[position - 1] += label * filled(
                [np.subtract(ring, 0.5) for ring in rings], (11, 13)
            )
        np.testing.assert_array_equal(found, self.labels)


if __name__ == "__main__":
    main()
