"""--all-times reads a long series a few times in all, not once for each time point."""

import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
from case import CLI, main
from dishes import StudyCase

COUNT = 120


def series():
    """Time point t has t + 1 bright pixels, among noise that does not compress."""
    frames = np.random.default_rng(1).integers(0, 100, (COUNT, 64, 64), np.uint8)
    for t, frame in enumerate(frames):
        frame.flat[: t + 1] = 200
    return frames


def dicom_of(pixels, kind):
    image = pydicom.Dataset()
    image.SOPClassUID, image.SeriesInstanceUID = kind, "2.25.1"
    image.set_pixel_data(pixels, "MONOCHROME2", 8)
    return image


class AllTimes(StudyCase):
    def reading_of(self, *words):
        """The bytes and calls of the program and its children, which add to the shell's."""
        if not Path("/proc/self/io").exists():
            self.skipTest("The system does not tell how much a process has read.")
        call = ["sh", "-c", '"$@" --quiet && cat /proc/$$/io', "sh", CLI, *words]
        counts = subprocess.check_output(call, cwd=self.folder).split()
        return np.array([int(counts[1]), int(counts[5])])

    def check(self, name):
        self.cli("distance", name, "--threshold", 150, "-o", "d.nrrd", "--save-project", "p.voxcal")
        once = self.reading_of("run", "p.voxcal", "-o", "one")
        every = self.reading_of("run", "p.voxcal", "-o", "out", "--all-times")
        voxels = [int(row["voxels"]) for row in self.rows("out/times.csv")]
        self.assertEqual(voxels, list(range(1, COUNT + 1)))
        extra_bytes, extra_calls = every - once
        self.assertLess(extra_bytes, COUNT / 4 * series().nbytes)
        self.assertLess(extra_calls, COUNT * COUNT)

    def test_tiff(self):
        tifffile.imwrite(self.path("t.tif"), series(), imagej=True, metadata={"axes": "TYX"})
        self.check("t.tif")

    def test_compressed_nifti(self):
        volume = series().T[:, :, None, :]
        nibabel.Nifti1Image(volume, np.eye(4)).to_filename(self.path("t.nii.gz"))
        self.check("t.nii.gz")

    def test_dicom_film(self):
        image = dicom_of(series(), pydicom.uid.UltrasoundMultiFrameImageStorage)
        image.FrameIncrementPointer, image.FrameTime = 0x00181063, 40
        image.save_as(self.path("t.dcm"), enforce_file_format=True)
        self.check("t.dcm")

    def test_dicom_files(self):
        for t, frame in enumerate(series()):
            image = dicom_of(frame, pydicom.uid.MRImageStorage)
            image.ImagePositionPatient, image.PixelSpacing = [0, 0, 0], [1, 1]
            image.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
            image.TemporalPositionIdentifier = image.InstanceNumber = t + 1
            image.save_as(self.path(f"mr/{t}.dcm"), enforce_file_format=True)
        self.check("mr")


main()
